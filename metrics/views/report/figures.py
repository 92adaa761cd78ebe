"""Annotations for charts that leave the report, where no marker or card surrounds them."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import altair as alt

from ...core.counts import Counts
from ...core.registry import METRICS, SCORE_METRICS
from ...disclosure import MIN_CELL_SIZE, ExportData
from ...settings import Methods
from .. import wording
from ..curves import CURVES
from ..elements import formats
from ..elements.palette import COLOURS
from ..elements.plot import Plot, build_chart, draw_note

_COARSENED = (
    f"Coarsened for privacy: at least {MIN_CELL_SIZE} people lie between any two thresholds."
)


def describe_model(data: ExportData, model: str | None = None) -> str:
    """Return the rule of `model`, which defaults to the model in view."""
    summary = data.models[model or data.model]
    return wording.describe_rule(summary.scale, summary.threshold)


def add_subtitle(plot: Plot, data: ExportData, *lines: str) -> Plot:
    """Return `plot`, which is drawn on `data.grid`, with the rule and `lines` as its subtitle."""
    is_coarsened = data.is_protected and data.current.scale.scale != "binary"
    subtitle = (f"{describe_model(data)}.", *lines, _COARSENED * is_coarsened)
    return replace(plot, subtitle=tuple(filter(None, subtitle)))


def mark_threshold(plot: Plot, data: ExportData, x: float, *lines: str) -> Plot:
    """Return `plot` with a subtitle, and a vertical line at `x` if that is on the axis."""
    assert plot.x is not None
    assert plot.y is not None
    if plot.x.low <= x <= plot.x.high:
        threshold = wording.format_score_threshold(data.current.scale, data.current.threshold)
        rule = build_chart(x=float(x)).mark_rule(color=COLOURS["ink"], strokeWidth=1.3)
        style = {"dy": -8, "color": COLOURS["ink"]}
        label = draw_note(plot.x, plot.y, (x, plot.y.high), f"Threshold {threshold}", **style)
        plot = add_layers(plot, rule.encode(plot.x.encode_x()), label)
    return add_subtitle(plot, data, *lines)


def mark_operating_point(plot: Plot, data: ExportData, kind: str) -> Plot:
    """Return the curve `kind` of the model in view, with its operating point and its area."""
    curve, counts, lines = CURVES[kind], data.current.counts, []
    if curve.area and not (area := data.estimates[curve.area]).reason:
        level, value = formats.format_level(area.level), formats.format_number(area.value)
        interval = formats.format_interval(area, "number")
        lines.append(f"{SCORE_METRICS[curve.area].label} {value} ({level} CI {interval}).")
    if counts is not None:
        plot = add_layers(plot, draw_dots(plot, kind, [counts], [COLOURS["ink"]], data.methods))
        values = (
            f"{metric.label} "
            + formats.format_styled(metric.compute_value(counts, data.methods), metric.style)
            for metric in (METRICS[curve.y], METRICS[curve.x])
        )
        lines.append(f"The dot is the operating point: {', '.join(values)}.")
    return add_subtitle(plot, data, *lines)


def draw_dots(
    plot: Plot, kind: str, tables: Sequence[Counts], colours: Sequence[str], methods: Methods
) -> Any:
    """Return a layer with a dot for each of `tables`, on the curve `kind`."""
    dots = _locate_tables(plot, kind, tables, methods, colour=list(colours))
    dots = dots.mark_point(size=110, opacity=1, stroke=COLOURS["paper"], strokeWidth=1.5)
    return dots.encode(fill=alt.Fill("colour:N", scale=None))


def draw_rules(plot: Plot, kind: str, rules: dict[str, Counts], methods: Methods) -> Any:
    """Return a layer with a symbol for each yes/no model in `rules`, which has no curve."""
    points = _locate_tables(plot, kind, list(rules.values()), methods, rule=list(rules))
    shapes = ["diamond", "square", "triangle-up", "cross", "triangle-down"]
    shape = alt.Shape("rule:N", title=None, scale={"domain": list(rules), "range": shapes})
    return points.mark_point(size=90, opacity=1, filled=True, color=COLOURS["ink"]).encode(shape)


def add_layers(plot: Plot, *layers: Any) -> Plot:
    return replace(plot, chart=reduce(operator.add, layers, plot.chart))


def _locate_tables(
    plot: Plot, kind: str, tables: Sequence[Counts], methods: Methods, **columns: Any
) -> Any:
    assert plot.x is not None
    assert plot.y is not None
    x, y = (
        [float(METRICS[name].compute_value(counts, methods)) for counts in tables]
        for name in (CURVES[kind].x, CURVES[kind].y)
    )
    return build_chart(x=x, y=y, **columns).encode(plot.x.encode_x(), plot.y.encode_y())
