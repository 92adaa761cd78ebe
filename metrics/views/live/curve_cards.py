"""Curves with an operating point that follows the threshold."""

from collections.abc import Mapping
from typing import Any

from ...core.counts import Counts
from ...core.estimate import Estimate
from ...core.registry import METRICS, SCORE_METRICS
from ...settings import Methods
from ..curves import CURVES
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import (
    build_card,
    build_figure,
    build_hint,
    build_interval_text,
    build_marker,
    build_note,
    build_term,
)
from ..elements.plot import Plot


def build_reading(thresholds: Any, counts: Counts, methods: Methods, *names: str) -> list[Tag]:
    """Return a chart's hover content. `thresholds` are formatted strings."""
    lines = [div("", "Threshold ", tag("strong", "", thresholds))]
    for metric in (METRICS[name] for name in names):
        value = formats.format_styled(metric.compute_value(counts, methods), metric.style)
        lines.append(div("", f"{metric.label} ", value))
    return lines


def build_area_summary(name: str, estimate: Estimate) -> list[Any]:
    term = build_term(SCORE_METRICS[name])
    if estimate.reason:
        return [term, " ", build_hint("not defined", estimate.reason)]
    value = span("tl-value", formats.format_number(estimate.value), data_testid=f"metric-{name}")
    return [term, " ", value, " (", build_interval_text(estimate, "number"), ")"]


def build_curve_card(
    kind: str,
    plot: Plot,
    thresholds: Any,
    counts: Counts,
    areas: Mapping[str, Estimate],
    methods: Methods,
    *,
    brief: bool = False,
    hint: str = "",
) -> Tag:
    """`thresholds` are the formatted stops, and `counts` correspond to them.

    A `brief` card moves the caption into a tooltip, followed by `hint`.
    """
    curve = CURVES[kind]
    x, y = (METRICS[name].compute_value(counts, methods) for name in (curve.x, curve.y))
    point = build_marker(plot, x, y)
    reading = build_reading(thresholds, counts, methods, curve.x, curve.y)
    figure = build_figure(plot, point, reading=reading)
    aside = build_area_summary(curve.area, areas[curve.area]) if curve.area else None
    if brief:
        title = build_hint("PR curve", f"{plot.caption} {hint}")
        return build_card(title, figure, aside=aside)
    return build_card(plot.title, figure, build_note(plot.caption), aside=aside)
