"""The gaps between groups, and the clearest of them over all attributes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ...analyses.fairness.attribute import build_audit, get_selected_groups
from ...analyses.fairness.disparity import Disparity
from ...analyses.fairness.gaps import Audit, Gaps
from ...analyses.fairness.measures import MEASURES
from ...analyses.fairness.overview import AttributeSummary, FlagRatio, Overview, compute_overview
from ...dataset.analysis import Analysis
from ...io.saved_format import encode_dataclasses
from .. import wording
from ..blocks import Block, Bullets, Heading, Labelled, Table
from ..elements import formats
from ..fairness.sentences import describe_gap
from ..view import Query, Section, TableBuilders, View, cache_by_grid
from .common import get_label
lazy from ...disclosure import ExportData
lazy from ..elements.axis import ThresholdAxis
lazy from ..elements.plot import Plot
lazy from ..fairness.gap_curves import build_gap_plot, select_furthest_groups
lazy from ..report import figures, group_text, groups

_DEFAULT_MEASURES = ("demographic_parity", "equal_opportunity", "disparate_impact")
_MAX_FINDINGS = 5
_JSON_KEYS: dict[type, str] = {
    AttributeSummary: "attribute verdict worst flag_ratio",
    FlagRatio: "estimate lowest highest",
    Disparity: "attribute group reference measure estimate verdict beyond_tolerance rate rates "
    "prevalences explained",
}


def list_attributes(analysis: Analysis) -> dict[str, str | None]:
    """Map each audit's name to its group column, or to None for the selected intersection."""
    columns: dict[str, str | None] = {name: name for name in analysis.dataset.cohort.groups}
    if columns:
        selected = get_selected_groups(analysis.predictions, analysis.settings.fairness)
        columns.setdefault(selected.attribute, None)
    return columns


def _serialize_fairness(query: Query) -> dict[str, Any]:
    overview = compute_overview(query.analysis.predictions, query.analysis.settings)
    findings = [
        encode_dataclasses(g, _JSON_KEYS) | {"sentence": describe_gap(g)} for g in overview.findings
    ]
    attributes = {summary.attribute: summary for summary in overview.attributes}
    node = {"comparisons": overview.comparisons, "attributes": attributes, "findings": findings}
    return {"fairness_overview": node}


def _describe_fairness(query: Query) -> Iterator[Block]:
    analysis = query.analysis
    predictions, settings = analysis.predictions, analysis.settings
    measures = tuple(MEASURES) if query.includes_detail("groups") else _DEFAULT_MEASURES
    for attribute, column in list_attributes(analysis).items():
        audit = build_audit(predictions, settings, analysis.threshold.value, column)
        yield from _describe_audit(attribute, audit, measures)
    yield from _describe_overview(compute_overview(predictions, settings))


def _describe_audit(attribute: str, audit: Audit, measures: tuple[str, ...]) -> Iterator[Block]:
    names, has_fixed_reference = audit.groups.names, not audit.fairness.most_favoured
    reference = names[audit.reference] if has_fixed_reference else "the most-favoured group"
    yield Heading(f"Fairness by {attribute}, against {reference}")
    columns = [_format_gaps(audit.get_gaps(measure), measure) for measure in measures]
    rows = [
        (f"{name} ({size:,.0f})", *cells)
        for name, size, *cells in zip(names, audit.groups.sizes, *columns, strict=True)
        if not (has_fixed_reference and name == reference)
    ]
    header = ("Group (size)", *map(get_label, measures))
    yield Table(header, rows) if rows else "There is one group."


def _format_gaps(gaps: Gaps, measure: str) -> Iterator[str]:
    style = MEASURES[measure].style
    for index, verdict in enumerate(gaps.verdict):
        gap = gaps.estimates.get_estimate(index)
        if gaps.is_reference[index]:
            yield "The reference"
        elif math.isnan(gap.value):
            yield f"Not defined. {gap.reason}"
        else:
            mark = "*" if verdict == "uncertain" and gaps.beyond_tolerance[index] else ""
            value, label = formats.format_styled(gap.value, style), wording.VERDICTS[verdict]
            yield f"{value} {label.lower()}{mark} ({formats.format_interval(gap, style)})"


def _describe_overview(overview: Overview) -> Iterator[Block]:
    if not overview.comparisons:
        return
    yield (
        "Gaps are in points, the reference minus the group. Disparate impact is the group over the "
        "reference. * marks an estimate beyond the tolerance."
    )
    yield Heading(f"Clearest gaps, allowing for {overview.comparisons:,} comparisons")
    findings = overview.findings
    for gap in findings[:_MAX_FINDINGS]:
        yield f"{gap.attribute}, {get_label(gap.measure).lower()}: {describe_gap(gap)}"
    if len(findings) > _MAX_FINDINGS:
        yield f"The JSON lists {len(findings) - _MAX_FINDINGS:,} more."
    if not findings:
        yield "No gap is clearly outside its tolerance. That does not show that all are within."


def _export_fairness(data: ExportData) -> Iterator[Block]:
    for attribute in data.attributes:
        yield Heading(f"By {attribute.name}")
        items = [*group_text.list_headlines(attribute), group_text.describe_flag_ratio(attribute)]
        yield Bullets(list(filter(None, items)))
        for tier, part in attribute.parts.items():
            yield Labelled(group_text.TIER_HEADINGS[tier])
            if part.figures or (tier == "flags" and attribute.sizes):
                yield groups.build_group_table(attribute, tier)
            yield group_text.describe_withheld(attribute, tier)


def _get_table_builders(data: ExportData) -> TableBuilders:
    return {
        title: partial(groups.build_group_table, attribute, tier)
        for title, attribute, tier in group_text.list_group_tables(data)
    }


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    audit, stops = data.stop_audits.get(data.selected_attribute or ""), data.grid.stops
    if audit is None or len(stops) < 2:
        return {}
    axis, plots = ThresholdAxis(data.grid.marks), {}
    for name in MEASURES:
        plot = build_gap_plot(audit, name, axis, stops, select_furthest_groups(audit))
        plot = replace(plot, title=f"{plot.title} by {audit.groups.attribute}")
        position = float(axis.to_position(data.current.threshold))
        plots[name] = figures.mark_threshold(plot, data, position)
    return plots


VIEW = View(
    name="fairness",
    title="Fairness",
    serialize=_serialize_fairness,
    json_keys=_JSON_KEYS,
    describe=_describe_fairness,
    has_content=lambda data: bool(data.attributes and data.class_totals),
    export=_export_fairness,
    section=Section(fixed=lambda data: groups.build_fairness_section(data)),
    tables=_get_table_builders,
    charts=_build_charts,
)
