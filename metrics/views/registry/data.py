"""The source, the roles of its columns and the notices from reading it."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...dataset.dataset import Notice
from ...io.filters import describe_filters
from ...selection import Selection
from ...version import __version__
from ..blocks import Block, Heading, Table
from ..elements import formats
from ..results import build_results_table
from ..view import Query, View
from .common import NOTICE_KEYS


def describe_selection(selection: Selection, notices: Iterable[Notice]) -> Iterator[Block]:
    def format_group(name: str) -> str:
        edges = selection.bands.get(name)
        return f"{name} (cut at {', '.join(formats.format_threshold(edges))})" if edges else name

    classes = f"positive: {', '.join([selection.positive or '', *selection.other_positives])}"
    if selection.negatives:
        classes += f"; negative: {', '.join(selection.negatives)}"
    counting = f"counting {selection.unit}s"
    if selection.unit == "patient":
        counting += f"; score {selection.score_roll_up}, outcome {selection.label_roll_up}"
    no_identifier = "none; each row is a different patient"
    roles = {
        "Outcome": f"{selection.label} ({classes})" if selection.label else "none",
        "Scores": ", ".join(selection.scores or ()),
        "Model names": selection.model_column,
        "Groups": ", ".join(map(format_group, selection.groups or ())) or "none",
        "Stay" if selection.event_time else "Patient": f"{selection.id} ({counting})"
        if selection.id
        else no_identifier,
        "Site": selection.site,
        "Fold": selection.fold,
        "Time": selection.time,
        "Event time": selection.event_time,
        "Count": selection.count,
        "Sampling weight": selection.weight,
        "Review strata": selection.review_strata,
        "Filter": "; ".join(describe_filters(selection).values()),
        "Missing-value codes": ", ".join(selection.missing_values or ()),
        "Sheet": selection.sheet,
        "Header row": selection.header_row and str(selection.header_row),
        "Encoding": selection.encoding,
        "Joined on": "row order" if selection.join_by_order else selection.join_on,
    }
    if selection.outcomes:
        roles["Outcome"] = ", ".join(each.name for each in selection.outcomes)
        roles["Scores"] = ", ".join(
            dict.fromkeys(c for e in selection.outcomes for c in e.scores or ())
        )
    yield Table(("Role", "Columns used"), [(role, used) for role, used in roles.items() if used])
    yield from map(format_notice, notices)


def format_notice(notice: Notice) -> str:
    return f"{'Warning' if notice.warning else 'Note'}: {notice.text}"


def _serialize_data(query: Query) -> dict[str, Any]:
    analysis, dataset = query.analysis, query.analysis.dataset
    return {
        "version": __version__,
        "data": {"name": dataset.name, "sha256": dataset.digest},
        "rows_read": analysis.flow.rows_read,
        "columns": dataset.selection,
        "methods": analysis.methods,
        "notices": analysis.list_notices(),
    }


def _describe_data(query: Query) -> Iterator[Block]:
    dataset = query.analysis.dataset
    yield Heading(dataset.name, 1)
    yield from describe_selection(dataset.selection, query.analysis.list_notices())
    if query.is_wide and dataset.has_outcomes and not dataset.outcomes:
        yield Heading("Results", 2)
        yield Table.from_frame(build_results_table(query.analysis))


VIEW = View(
    name="data",
    scope="dataset",
    needs_outcomes=False,
    serialize=_serialize_data,
    json_keys=NOTICE_KEYS,
    describe=_describe_data,
)
