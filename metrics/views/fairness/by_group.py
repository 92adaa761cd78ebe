"""Each group's own figures: a forest plot of any metric, and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...analyses.calibration.summary import PER_GROUP_NAMES
from ...core.arrays import Array
from ...core.counts import Counts
from ...core.estimate import Estimate, Estimates
from ...core.metric import Metric
from ...core.registry import ALL_METRICS, METRICS
from ...settings import Methods
from .. import wording
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card, build_hint, build_table, build_term
from ..elements.track import build_track, draw_tick, format_track_position

MAX_GROUPS = 40
CALIBRATION = PER_GROUP_NAMES
_CELLS = ("tp", "fn", "fp", "tn")
_RATIO_TICKS = np.array([0.01, 0.1, 1, 10, 100])


def select_largest_groups(sizes: Array, max_count: int = MAX_GROUPS, skip: int = 0) -> list[int]:
    """Return the ascending indexes of the `max_count` largest groups after the first `skip`."""
    return np.sort(np.argsort(-sizes, kind="stable")[skip : skip + max_count]).tolist()


def build_forest_plot(
    metric: Metric, names: Sequence[str], groups: Estimates, overall: Estimate | Estimates
) -> Tag:
    """`groups` has the groups on its first axis. A vertical line marks the `overall` value."""
    rows = build_forest_rows(metric, names, groups, {"Everyone": overall})
    aside = f"Bars are {formats.format_level(groups.level)} intervals; the dashed line is everyone"
    return build_card([build_term(metric), " by group"], rows, aside=aside)


def build_forest_rows(
    metric: Metric,
    names: Sequence[str],
    groups: Estimates,
    summaries: Mapping[str, Estimate | Estimates],
) -> Tag:
    """Return a row for each of `summaries` and `groups`. A line marks the first summary's value."""
    ticks, to_position = _build_axis(metric, groups)
    overall = next(iter(summaries.values()))
    overall_position = format_track_position(to_position(overall.value))
    line = draw_tick("tl-overall", overall_position, half_height=13)

    def format_columns(estimate: Estimate | Estimates) -> list[Any]:
        reason = (
            estimate.get_reason_texts()[()]
            if isinstance(estimate, Estimates)
            else estimate.reason or ""
        )
        ends = [np.asarray(x) for x in (estimate.value, estimate.low, estimate.high)]
        defined = formats.select_text(np.isnan(ends[0]), "no", "yes")
        texts = (formats.format_styled(x, metric.style) for x in ends)
        return [defined, reason, *texts, *(format_track_position(to_position(x)) for x in ends)]

    def build_row(
        name: Any, defined: Any, reason: Any, value: Any, low: Any, high: Any, *positions: Any
    ) -> Tag:
        return div(
            "tl-forest-row",
            name,
            span("tl-value", value),
            span("tl-range", low, " to ", high),
            build_track(positions[0], positions[1], positions[2], line),
            span("tl-reason", reason),
            data_defined=defined,
        )

    columns = format_columns(groups)
    labels = [
        span("", text, style={"--x": formats.format_position(to_position(tick))})
        for tick, text in zip(ticks, _format_tick_texts(metric, ticks), strict=True)
    ]
    rows = [build_row(tag("strong", "", n), *format_columns(e)) for n, e in summaries.items()]
    for index, name in enumerate(names):
        rows.append(build_row(span("tl-clip", name, title=name), *(c[index] for c in columns)))
    rows.append(div("tl-forest-row", div("tl-forest-axis", labels), aria_hidden="true"))
    return div("tl-forest", rows)


def build_counts_table(
    names: Sequence[str], counts: Counts, areas: Sequence[Estimate], methods: Methods
) -> Tag:
    """Size, prevalence, confusion matrix and AUROC. `counts` has a row for each group."""
    fixed = counts[:, 0] if counts.tp.ndim > 1 else counts
    prevalence = METRICS["prevalence"].compute_estimate(fixed, methods)
    cells = {cell: formats.format_count(getattr(counts, cell)) for cell in _CELLS}
    rows = [
        [
            div("tl-clip", name, title=name),
            [
                formats.format_count(fixed.total[k]),
                fixed.weighting and div("tl-small", f"{fixed.observed.total[k]:,.0f} observed"),
            ],
            build_estimate_text(prevalence.get_estimate(k), METRICS["prevalence"]),
            *(div(f"tl-tally tl-{cell}", texts[k]) for cell, texts in cells.items()),
            build_estimate_text(areas[k], ALL_METRICS["auroc"]),
        ]
        for k, name in enumerate(names)
    ]
    matrix = [build_hint(wording.CELL_NAMES[c], wording.CELL_TERMS[c].capitalize()) for c in _CELLS]
    terms = [build_term(ALL_METRICS[name]) for name in ("prevalence", "auroc")]
    head = ["Group", "Size", terms[0], *matrix, terms[1]]
    table = div("tl-tallies", build_table(head, rows, "Groups"))
    return build_card("Each group's confusion matrix", table)


def build_estimates_table(
    title: str, row_header: str, rows: Mapping[str, Mapping[str, Estimate]], metrics: Sequence[str]
) -> Tag:
    """One row for each group or model, and a column for each metric."""
    columns = {name: ALL_METRICS[name] for name in metrics}
    body = [
        [row, *(build_estimate_text(estimates[n], m) for n, m in columns.items())]
        for row, estimates in rows.items()
    ]
    table = build_table([row_header, *map(build_term, columns.values())], body, title)
    return build_card(title, table)


def build_estimate_text(estimate: Estimate, metric: Metric) -> Any:
    """Return the value with its interval, or "not defined" with the reason as a tooltip."""
    if np.isnan(estimate.value):
        return build_hint("not defined", estimate.reason)
    value = span("tl-value", formats.format_styled(estimate.value, metric.style))
    return [value, " ", span("tl-range", f"({formats.format_interval(estimate, metric.style)})")]


def _build_axis(metric: Metric, estimate: Estimates) -> tuple[Array, Any]:
    """Return the ticks, and a function from values to positions. Both are fixed for all stops."""
    if metric.style == "ratio":
        ticks = _RATIO_TICKS if estimate.value.ndim > 1 else np.array([0.25, 0.5, 1, 2, 4])
        limits = np.log(ticks[[0, -1]])
        return ticks, lambda x: np.interp(np.log(np.maximum(x, 1e-9)), limits, [0, 1])
    low, high = metric.bounds
    if not np.isfinite([low, high]).all():
        high = np.ceil(np.abs(estimate.value[np.isfinite(estimate.value)]).max(initial=1) + 0.5)
        low = -high
    return np.linspace(low, high, 5), lambda x: (np.asarray(x) - low) / (high - low)


def _format_tick_texts(metric: Metric, ticks: Array) -> list[str]:
    if metric.style == "percent":
        return list(formats.format_percent(ticks, 0))
    return [f"{tick:g}".replace("-", "−") for tick in ticks]
