"""A table with one column for each threshold, static or following the slider."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ...analyses.threshold_selection import OperatingPoint
from ...analyses.threshold_selection.objectives import get_objective_metric_name
from ...analyses.threshold_selection.points import OperatingPoints, get_reported_metrics
from ...analyses.threshold_selection.quantities import FLAGS_PER_WEEK, LOCAL
from ...core.estimate import Estimate, Estimates
from ...core.metric import Metric
from ...settings import Goal, Practice, Settings
from .. import wording
from ..elements import formats, parts
from ..elements.markup import Tag, div, span
from .goals import capitalize_first, describe_requirements

_STANDARD_METRICS = ("recall", "specificity", "precision", "npv", "flag_rate")
_COUNT_LABELS = {"tp": "Found", "fn": "Missed", "fp": "False alarms"}


@dataclass(frozen=True, eq=False)
class Column:
    title: Any
    # Under the title, such as the threshold.
    detail: Any
    estimates: Mapping[str, Estimate | Estimates]
    counts: Mapping[str, Any] = field(default_factory=dict)
    # What to show for each of the goal's requirements.
    verdicts: Sequence[Any] = ()
    are_differences: bool = False

    @classmethod
    def from_point(cls, title: Any, detail: Any, point: OperatingPoint | OperatingPoints) -> Self:
        holds = (
            [c.holds for c in point.checks] if isinstance(point, OperatingPoint) else point.holds
        )
        return cls(title, detail, point.estimates, point.counts, [*map(build_verdict_badge, holds)])


def build_verdict_badge(holds: Any) -> Tag:
    text = formats.select_text(holds, "✓ Met", "✕ Not met")
    return span("tl-met", text, data_met=formats.format_boolean(holds))


def list_shown_metrics(goal: Goal | None, practice: Practice, *extra: str) -> list[str]:
    """Return the goal's metrics, then the standard ones, then `extra`."""
    named = []
    if goal:
        named = [*(c.metric for c in goal.constraints), get_objective_metric_name(goal.objective)]
    local = LOCAL if practice.prevalence else ()
    return list(dict.fromkeys([*named, *_STANDARD_METRICS, *local, *extra]))


def format_values(name: str, metric: Metric, values: Any) -> Any:
    if name in (FLAGS_PER_WEEK, "cost"):
        return formats.format_number(values, 1)
    return formats.format_styled(values, metric.style)


def build_threshold_table(
    columns: Sequence[Column], names: Iterable[str], goal: Goal | None, settings: Settings
) -> Tag:
    metrics = get_reported_metrics(goal, settings.practice)
    requirements = describe_requirements(goal, settings) if goal else []
    rows: list[list[Any]] = [
        [capitalize_first(text), *(c.verdicts[row] if c.verdicts else "" for c in columns)]
        for row, text in enumerate(requirements)
    ]
    for name in names:
        cells = [_build_cell(name, metrics[name], column) for column in columns]
        rows.append([parts.build_term(metrics[name]), *cells])
    for cell, label in _COUNT_LABELS.items():
        hint = parts.build_hint(label, f"Also called {wording.CELL_TERMS[cell]}.")
        cells = [
            c.counts and span("tl-value", formats.format_count(c.counts[cell])) for c in columns
        ]
        rows.append([hint, *(value or "" for value in cells)])
    head = ["", *([div("tl-column", c.title), div("", c.detail)] for c in columns)]
    table = parts.build_table(head, rows, "Thresholds side by side")
    local = None
    if (prevalence := settings.practice.prevalence) is not None:
        local = parts.build_note(
            f"The local prevalence of {formats.format_percent(prevalence)} applies to rows marked "
            "local, flags a week and cost. The other rows describe the data as it is."
        )
    return div("tl-side-by-side", table, local, style={"--columns": str(len(columns))})


def build_estimate_cell(estimate: Estimate | Estimates, formatter: Any, unit: str = "") -> Tag:
    """Return a value with its interval or, if it is undefined, the reason."""
    reason = estimate.get_reason_texts() if isinstance(estimate, Estimates) else estimate.reason
    value = span("tl-value", formatter(estimate.value), unit or None)
    interval = span("tl-range", formatter(estimate.low), " to ", formatter(estimate.high))
    is_defined = formats.format_boolean(np.isfinite(estimate.value))
    return span("tl-estimate", value, interval, span("tl-reason", reason), data_defined=is_defined)


def _build_cell(name: str, metric: Metric, column: Column) -> Any:
    if name not in column.estimates:
        return ""
    if column.are_differences and metric.style == "percent":
        return build_estimate_cell(column.estimates[name], formats.format_points, " points")

    def format_cell_values(values: Any) -> Any:
        plus = formats.select_text(np.greater(values, 0), "+") if column.are_differences else ""
        return plus + format_values(name, metric, values)

    return build_estimate_cell(column.estimates[name], format_cell_values)
