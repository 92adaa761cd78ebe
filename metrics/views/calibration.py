"""The calibration plot, and the summary card that interprets it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import altair as alt
import numpy as np

from ..analyses.calibration.bins import Bins
from ..analyses.calibration.summary import OUT_OF_FOLD, CalibrationPlotData, round_up_risk
from ..core.estimate import Estimate
from ..core.registry import SCORE_METRICS
from ..settings import Methods
from .curves import draw_banded_lines
from .elements import parts
from .elements.formats import format_count, format_level, format_styled
from .elements.markup import Tag, div, span, tag
from .elements.palette import COLOURS
from .elements.plot import Plot, Scale, build_chart, draw_guide, draw_note, encode_series_colour
from .recalibration import NOT_A_MAPPING

_ROWS = ("observed_expected", "calibration_intercept", "calibration_slope", "ece", "brier")
# The distribution strip under the plot, as a fraction of the plot's height.
_STRIP_HEIGHT = 0.24
# With more series than this, the bins' points and bars hide the curves.
_MAX_SERIES_WITH_POINTS = 3
# A ratio or slope this near 1 is reported as close, even if its interval excludes 1.
_TOLERANCE = 0.1
# An ECE that is clearly above this shows errors that cancel out in the ratio and the slope.
_ECE_LIMIT = 0.02


def build_calibration_plot(series: Mapping[str, CalibrationPlotData], methods: Methods) -> Plot:
    """Plot `series`, by model or group. A single series also shows its risk distribution."""
    top = max(map(_compute_axis_end, series.values()))
    is_single = len(series) == 1
    x = build_risk_scale("Risk predicted by the model", top)
    y = replace(x, title="Share who really are positive", low=-_STRIP_HEIGHT * top * is_single)

    colour = encode_series_colour(list(series))
    low_note = draw_note(x, y, (0.03 * top, 0.95 * top), "Risks too low", align="left")
    high_note = draw_note(x, y, (0.97 * top, 0.05 * top), "Risks too high", align="right")
    layers = [draw_guide(x, y, [0, top], [0, top]), low_note, high_note]
    curves = {n: (f.curve.predicted, f.curve.observed) for n, f in series.items() if f.curve}
    if curves:
        layers += [layer.encode(color=colour) for layer in draw_banded_lines(x, y, curves)]
    for name, data in series.items():
        if len(series) <= _MAX_SERIES_WITH_POINTS or name not in curves:
            layers += _draw_points(name, data.bins, x, y, colour)
    caption = "On the dashed line, predicted risks come true. " + (
        "Each dot is a group with similar risks; "
        f"bars and shading are pointwise {format_level(methods.level)} intervals."
        if len(series) <= _MAX_SERIES_WITH_POINTS
        else f"Intervals are left out when more than {_MAX_SERIES_WITH_POINTS} curves are drawn."
    )
    if is_single:
        layers += _draw_distribution(next(iter(series.values())).distribution, x, y)
        caption += " The strip below shows where each class's risks lie."
    chart = alt.layer(*layers)
    return Plot(chart=chart, title="Calibration plot", caption=caption, x=x, y=y, height=290)


def build_risk_scale(title: str, top: float) -> Scale:
    ticks = np.linspace(0, top, 5).round(6).tolist()
    return Scale(title, 0, top, labels={tick: f"{tick * 100:g}%" for tick in ticks})


def describe_calibration(summary: Mapping[str, Estimate]) -> str:
    """Interpret observed / expected and the slope, in one sentence each."""
    ratio, slope = summary["observed_expected"], summary["calibration_slope"]
    if ratio.reason:
        return ratio.reason
    text = f"for every 100 positives predicted, there were {format_count(ratio.value * 100)}"
    overall = {
        "close": f"Overall, the risks are about right: {text}.",
        "above": f"Overall, the risks are too low: {text}.",
        "below": f"Overall, the risks are too high: {text}.",
        "unclear": f"There is too little data to say whether the risks are right overall: {text}.",
    }[_compare_with_one(ratio)]
    if slope.reason:
        return overall
    if slope.high < 0:
        return f"{overall} They run the wrong way: a higher risk goes with fewer positives."
    slope_text = {
        "close": "They are neither too extreme nor too cautious.",
        "above": "They are too cautious: true risks lie further apart than the model says.",
        "below": "They are too extreme: true risks lie closer together than the model says.",
        "unclear": "More data is needed to tell whether they are too extreme or too cautious.",
    }[_compare_with_one(slope)]
    are_close = _compare_with_one(ratio) == _compare_with_one(slope) == "close"
    if are_close and summary["ece"].low > _ECE_LIMIT:
        slope_text = "In some ranges they are too high and in others too low, as the plot shows."
    return f"{overall} {slope_text}"


def build_summary_card(
    summary: Mapping[str, Estimate], methods: Methods, certain_count: int = 0
) -> Tag:
    """`certain_count` is the number of risks that are exactly 0 or 1."""

    def build_row(name: str) -> list[Any]:
        estimate, metric = summary[name], SCORE_METRICS[name]
        title = parts.build_hint(metric.label, f"Interval: {estimate.method}.")
        label = [metric.label if estimate.reason else title, div("tl-small", metric.meaning)]
        if estimate.reason:
            return [label, span("tl-reason", estimate.reason)]
        text = format_styled(estimate.value, metric.style)
        value = div("tl-value", text, data_testid=f"metric-{name}")
        return [label, [value, parts.build_interval_text(estimate, metric.style)]]

    head = ["Measure", f"Value, {format_level(methods.level)} interval"]
    footnote = f"None of this depends on the threshold. {NOT_A_MAPPING}"
    if summary["brier"].method.endswith(OUT_OF_FOLD):
        footnote += " The mapping was fitted on this data, so these figures are out of fold."
    if certain_count:
        footnote += (
            f" The intercept and slope leave out risks of exactly 0% or 100% ({certain_count:,})."
        )
    lead = tag("p", "tl-in-short", describe_calibration(summary))
    table = parts.build_table(head, map(build_row, _ROWS), "Calibration measures")
    title = "Can the risks be taken at face value?"
    return parts.build_card(title, lead, table, parts.build_note(footnote))


def _compare_with_one(estimate: Estimate) -> str:
    if abs(estimate.value - 1) > _TOLERANCE and not estimate.low <= 1 <= estimate.high:
        return "above" if estimate.value > 1 else "below"
    return "close" if max(estimate.high - 1, 1 - estimate.low) <= 2 * _TOLERANCE else "unclear"


def _compute_axis_end(data: CalibrationPlotData) -> float:
    distribution, points = data.distribution, data.bins
    visible_end = distribution.end[distribution.last_visible_index]
    return round_up_risk(max(visible_end, points.predicted.max(), points.observed.high.max()))


def _draw_points(name: str, bins: Bins, x: Scale, y: Scale, colour: alt.Color) -> list[Any]:
    observed = bins.observed
    base = build_chart(
        series=name, x=bins.predicted, y=observed.value, low=observed.low, high=observed.high
    )
    base = base.encode(x.encode_x(), color=colour)
    intervals = base.mark_rule(strokeWidth=1.3).encode(y.encode_y("low"), y2="high")
    markers = base.mark_circle(size=55, opacity=1, stroke=COLOURS["paper"], strokeWidth=1)
    return [intervals, markers.encode(y.encode_y())]


def _draw_distribution(bins: Bins, x: Scale, y: Scale) -> list[Any]:
    """Draw positives above a baseline and negatives below, each scaled to its tallest bar."""
    middle, layers = y.low / 2, []
    is_visible = bins.start < x.high
    start, end = bins.start[is_visible], np.minimum(bins.end, x.high)[is_visible]
    for counts, side, colour, label in (
        (bins.positives, -1, COLOURS["tp"], "Positives"),
        (bins.size - bins.positives, 1, COLOURS["fp"], "Negatives"),
    ):
        density = counts[is_visible] / np.maximum(end - start, x.high / 100)
        height = side * 0.88 * middle * density / (density.max() or 1)
        bars = build_chart(x=start, end=end, y=middle, tip=middle + height)
        style = {"align": "right", "dx": -6, "color": colour}
        rectangles = bars.mark_rect(color=colour, opacity=0.8)
        note = draw_note(x, y, (0, middle * (1 + side * 0.35)), label, **style)
        layers += [rectangles.encode(x.encode_x(), y.encode_y(), x2="end", y2="tip"), note]
    return layers
