"""The cards of the Outcomes page."""

from collections.abc import Mapping
from typing import Any

from ...analyses.outcomes.combined import ClassMatrix
from ...analyses.outcomes.summary import OutcomeSummary
from ...core.estimate import Estimate
from ...core.registry import ALL_METRICS
from ..elements import formats, parts
from ..elements.markup import Tag, div, span, tag
from ..elements.track import build_track, format_track_position
from . import tables

_COLUMNS = (*tables.OVERALL_METRICS, *tables.THRESHOLD_METRICS)


def build_workload_card(summary: OutcomeSummary, unit: str) -> Tag | None:
    """Return the combined workload, or None where every unit has a finding."""
    if (any_flag := summary.any_flag) is None:
        return None
    estimates = any_flag.estimates
    if reason := estimates["flag_rate"].reason:
        return parts.build_card("Flagged for any outcome", parts.build_note(reason))
    if summary.matrix and estimates["false_positive_rate"].reason:
        return None
    captions = {
        "flag_rate": f"of all {unit}s",
        "false_positive_rate": f"of {unit}s with no finding",
        "recall": f"of {unit}s with a finding",
    }
    tiles = [_build_tile(estimates[name], text) for name, text in captions.items()]
    return parts.build_card(
        "Flagged for at least one outcome",
        div("tl-outcome-tiles", tiles),
        map(parts.build_note, tables.list_workload_notes(summary, any_flag, unit)),
    )


def _build_tile(estimate: Estimate, caption: str) -> Tag | None:
    if estimate.reason:
        return None
    value = span("tl-value", formats.format_percent(estimate.value))
    track = build_track(*map(format_track_position, (estimate.value, estimate.low, estimate.high)))
    return div(
        "", tag("p", "", value, " ", caption), track, parts.build_interval_text(estimate, "percent")
    )


def build_outcomes_card(summary: OutcomeSummary, selected: str, *, with_models: bool) -> Tag:
    """Return the table of outcomes, in which the one named `selected` is marked."""
    rows: list[list[Any]] = []
    for name, result in summary.outcomes.items():
        label = span("tl-selected" * (name == selected), name)
        model = span("tl-small", result.model.name) if with_models else None
        threshold = tables.format_threshold(result)
        rows.append([[label, model], *_build_cells(result.estimates, threshold)])
    for name, estimates in tables.list_averages(summary).items():
        rows.append([span("tl-average", name), *_build_cells(estimates, "")])
    head: list[Any] = [parts.build_term(ALL_METRICS[name]) for name in _COLUMNS]
    head.insert(len(tables.OVERALL_METRICS), "Threshold")
    return parts.build_card(
        f"{len(summary.outcomes)} outcomes, each at its own threshold",
        parts.build_table(["Outcome", *head], rows, "Outcomes"),
        map(parts.build_note, tables.list_table_notes(summary)),
        classes="tl-outcomes",
    )


def _build_cells(estimates: Mapping[str, Estimate], threshold: str) -> list[Any]:
    cells: list[Any] = []
    for name in _COLUMNS:
        estimate, style = estimates[name], ALL_METRICS[name].style
        value = span(
            "tl-value", formats.format_styled(estimate.value, style), title=estimate.reason
        )
        cells.append(
            [value, None if estimate.reason else parts.build_interval_text(estimate, style)]
        )
    cells.insert(len(tables.OVERALL_METRICS), span("tl-value", threshold))
    return cells


def build_matrix_card(matrix: ClassMatrix, unit: str) -> Tag:
    """Return the matrix, with each cell shaded by its share of the true class."""
    rows = []
    for index, (name, counts) in enumerate(zip(matrix.classes, matrix.counts, strict=True)):
        shares = counts / (counts.sum() or 1)
        cells = [
            span(
                "tl-class-cell " + ("tl-tp" if column == index else "tl-fp"),
                formats.format_count(count),
                style={"--x": formats.format_position(share)},
                title=f"{formats.format_percent(share)} of {name}",
            )
            for column, (count, share) in enumerate(zip(counts, shares, strict=True))
        ]
        rows.append([name, *cells])
    return parts.build_card(
        "True class against highest-scoring class",
        parts.build_table(["True class", *matrix.classes], rows, "Class matrix"),
        parts.build_note(tables.describe_matrix(matrix, unit)),
        classes="tl-classes",
    )
