"""Detection against alert burden, and single stays over time."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np

from ...analyses.alerts import require_stays
from ...core.arrays import Array
from ...core.estimate import Estimates
from ...core.stays import SECONDS_PER_HOUR
from ...dataset.predictions import Predictions
from ...settings import Methods
from ..curves import draw_banded_lines, format_band_note
from ..elements import formats, parts
from ..elements.formats import format_amount
from ..elements.markup import Tag, div, span, tag
from ..elements.plot import Plot, Scale, build_chart
from .text import format_hours

# The alerts per 100 patient-days, and the share of events detected, along the thresholds.
type Tradeoff = tuple[Array, Estimates]

# A longer stay shows its last rows only.
_MAX_DRAWN_ROWS = 240
_WIDTH, _HEIGHT = 1000, 100


def build_tradeoff_plot(
    curves: Mapping[str, Tradeoff], methods: Methods, point: tuple[float, float] | None = None
) -> Plot:
    """Plot detection against burden, up to where every model nears its highest detection."""
    limits = [
        rates[recall.value >= 0.95 * recall.value.max()].min(initial=np.inf)
        for rates, recall in curves.values()
    ]
    limit = min(1.5 * max(limits), max(rates.max() for rates, _ in curves.values()))
    x = Scale("Alerts per 100 patient-days", 0, float(limit) if limit > 0 else 1.0, format=",~f")
    y = Scale("Events detected")
    lines = {}
    for name, (rates, recall) in curves.items():
        order = np.lexsort((recall.value, rates))
        # One point past the axis carries the line to its edge.
        order = order[: np.count_nonzero(rates <= x.high) + 1]
        lines[name] = np.minimum(rates[order], x.high), recall[order]
    layers = draw_banded_lines(x, y, lines)
    if point:
        dot = build_chart(x=point[0], y=point[1]).mark_circle(size=130, opacity=1, clip=True)
        layers.append(dot.encode(x.encode_x(), y.encode_y()))
    return Plot(
        chart=alt.layer(*layers),
        title="Detection against alert burden",
        caption="Detecting more events costs more alerts. Nearer the top left corner is better. "
        "A dot marks a model's threshold." + format_band_note(len(curves), methods),
        x=x,
        y=y,
    )


def build_tradeoff_card(plot: Plot, points: Mapping[str, Tradeoff], thresholds: Any) -> Tag:
    """Mark `points`, by colour name. The first has one value for each of `thresholds`."""
    assert plot.x is not None
    markers = [
        parts.build_marker(plot, np.minimum(rates, plot.x.high), recall.value, colour)
        for colour, (rates, recall) in points.items()
    ]
    rates, recall = next(iter(points.values()))
    reading = [
        div("", "Threshold ", tag("strong", "", thresholds)),
        div("", formats.format_percent(recall.value), " detected"),
        div("", format_amount(rates), " alerts per 100 patient-days"),
    ]
    aside = formats.select_text(rates > plot.x.high, "The slider is off this chart")
    return parts.build_chart_card(plot, *markers, reading=reading, aside=aside)


def build_stays_card(predictions: Predictions, names: Mapping[int, str], stops: Array) -> Tag:
    """Draw the stays whose indices are the keys of `names`. It shows rows, so no export may."""
    stays, sign = require_stays(predictions), predictions.ranking.sign
    scores = sign * np.concatenate([stays.scores[stays.get_rows(index)] for index in names])
    low = 0 if predictions.is_risk else scores.min()
    y = Scale(None, float(low), float(scores.max()) if scores.max() > low else float(low) + 1)
    charts = [_draw_stay(predictions, index, name, stops, y) for index, name in names.items()]
    keys = [
        span("tl-stay-key", span(f"tl-swatch tl-swatch-{kind}"), label)
        for kind, label in (
            ("score", f"Score, from {y.low:.3g} to {y.high:.3g}"),
            ("threshold", "Threshold"),
            ("alert", "Alert"),
            ("window", "Detection window"),
            ("event", "Event"),
        )
    ]
    return parts.build_card(
        "A few stays over time",
        div("tl-stay-keys", keys),
        div("tl-stays", charts),
        aside="For the analyst: never exported",
    )


def _draw_stay(predictions: Predictions, index: int, name: str, stops: Array, y: Scale) -> Tag:
    stays, ranking = require_stays(predictions), predictions.ranking
    rows, cuts, drawn = stays.get_rows(index), ranking.orient_thresholds(stops), -_MAX_DRAWN_ROWS
    is_alert, start = stays.mark_alerts(index, cuts), stays.times[rows.start]
    hours = (stays.times[rows] - start)[drawn:] / SECONDS_PER_HOUR
    event = (stays.event_times[index] - start) / SECONDS_PER_HOUR
    x = Scale(None, hours[0], max(np.fmax(hours[-1], event), hours[0] + 1))

    def to_x(values: Any) -> Any:
        return formats.format_each(x.to_position(values).clip(0, 1) * _WIDTH, "{:g}".format, 0)

    def to_y(values: Any) -> Any:
        return formats.format_each(
            (1 - y.to_position(values).clip(-0.05, 1.05)) * _HEIGHT, "{:g}".format, 1
        )

    points = to_x(hours) + " " + to_y(ranking.sign * stays.scores[rows][drawn:])
    # A segment of zero length with round caps is a dot that does not stretch with the chart.
    dots = np.array(["".join(("M" + points + "h0")[mask]) for mask in is_alert[drawn:].T], object)
    shapes, is_flagged = [], ranking.oriented[index] >= cuts
    verdict = formats.select_text(is_flagged, "No event: false alarm", "No event, no alert")
    if stays.has_event[index]:
        verdict = formats.select_text(is_flagged, "Event detected", "Event missed")
        left, right, end = to_x([event - stays.horizon, event - stays.min_lead, event])
        shapes = [
            tag("path", "tl-stay-window", d=f"M{left} 0H{right}V{_HEIGHT}H{left}Z"),
            tag("path", "tl-stay-event", d=f"M{end} 0V{_HEIGHT}"),
        ]
    chart = tag(
        "svg",
        "",
        shapes,
        tag("path", "tl-stay-score", d="M" + "L".join(points) + "h0"),
        tag("line", "tl-stay-threshold", x1="0", x2=_WIDTH, y1=to_y(stops), y2=to_y(stops)),
        tag("path", "tl-stay-alerts", d=dots),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        preserveAspectRatio="none",
        aria_hidden="true",
    )
    counts = is_alert.sum(axis=0)
    total = formats.format_count(counts) + formats.select_text(counts == 1, " alert", " alerts")
    return div(
        "tl-stay",
        div("tl-stay-line", tag("strong", "", name), span("", verdict)),
        chart,
        div(
            "tl-stay-line tl-small",
            span("", format_amount(x.low)),
            total,
            span("", format_hours(x.high)),
        ),
    )
