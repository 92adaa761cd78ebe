"""A chart by period whose whole line follows the threshold.

A Vega chart cannot be redrawn during a drag, so each path is prepared as text for every stop.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analyses.periods.trends import Trend
from ...core.arrays import Array
from ...core.metric import Metric
from ..elements import formats
from ..elements.markup import Tag, div, span, tag

# The drawing has one horizontal unit for each period, and this many vertical ones.
_HEIGHT = 200
_MAX_TICK_COUNT, _MAX_DOT_COUNT = 4, 40
_AXIS_LIMITS = np.outer(10.0 ** np.arange(-3, 16), [1, 2, 4, 6]).ravel()


def build_trend_chart(trend: Trend, metric: Metric, labels: Sequence[str], rows: slice) -> Tag:
    """Draw the periods in `rows` with their intervals, over the baseline's band."""
    estimates, baseline, changes = trend.estimates[rows], trend.baseline, trend.changes
    # An incomplete period can be extreme, and must not flatten the others.
    values = np.vstack([estimates.value[~trend.is_incomplete[rows]], baseline.value])
    values = np.where(np.isfinite(values), values, np.nan)
    high = np.minimum(_round_up(1.15 * np.fmax.reduce(values, initial=0)), metric.bounds[1])
    # AUROC's scale starts at chance.
    low = 0.5 * (metric.style == "number" and np.fmin.reduce(values, initial=1).min() > 0.5)

    def to_y(value: Array) -> Array:
        return np.rint(_HEIGHT * np.clip((high - value) / (high - low), 0, 1))

    def format_y(value: Array) -> Any:
        return formats.format_each(np.nan_to_num(to_y(value), nan=-9), "{:.0f}".format)

    y, count = to_y(estimates.value), len(estimates.value)
    x = np.array([f"{index} " for index in range(count)], dtype=object)[:, None]
    points, is_defined = x + format_y(estimates.value), np.isfinite(y)
    follows_point = np.vstack([np.zeros_like(is_defined[:1]), is_defined[:-1]])
    line = formats.select_text(follows_point, "L", "M") + points
    bars = "M" + x + format_y(estimates.low) + "V" + format_y(estimates.high)
    band = "M-.5 " + format_y(baseline.low) + f"h{count}V" + format_y(baseline.high) + "H-.5"
    first, stop = np.clip(np.array([changes.first, changes.last + 1]) - rows.start, 0, count)
    marks = [
        _draw_columns("tl-trend-change", first, np.where(changes.is_found, stop, first)),
        tag("path", "tl-trend-band", d=band),
        tag("path", "tl-trend-level", d="M-.5 " + format_y(baseline.value) + f"h{count}"),
        tag("path", "tl-trend-bars", d=_join_segments(bars, is_defined)),
        tag("path", "tl-trend-line", d=_join_segments(line, is_defined)),
    ]
    if count <= _MAX_DOT_COUNT:
        dots = _join_segments("M" + points + "h0", is_defined)
        marks.append(tag("path", "tl-trend-dots", d=dots))
    limits = [high, (high + low) / 2, np.array(low)]
    if metric.style == "percent":
        ticks = [formats.format_each(100 * limit, "{:g}%".format) for limit in limits]
    else:
        ticks = [formats.format_each(limit, "{:g}".format) for limit in limits]
    return _build_frame(
        marks, ticks, labels[rows], trend.is_baseline[rows], trend.is_incomplete[rows]
    )


def build_volume_chart(volumes: Array, labels: Sequence[str], is_baseline: Array) -> Tag:
    high = max(float(_round_up(volumes.max())), 2)
    path = "".join(
        f"M{index - 0.35:g} {_HEIGHT}v{-_HEIGHT * volume / high:.1f}h.7V{_HEIGHT}"
        for index, volume in enumerate(volumes)
    )
    ticks = formats.format_count([high, high / 2, 0])
    bars = tag("path", "tl-trend-volume", d=path)
    return _build_frame([bars], list(ticks), labels, is_baseline, np.zeros_like(is_baseline))


def _round_up(values: Any) -> Array:
    return _AXIS_LIMITS[np.searchsorted(_AXIS_LIMITS[:-1], values)]


def _join_segments(segments: Array, is_defined: Array) -> Array:
    """Return one path for each stop, from a segment for each period and stop."""
    by_stop = formats.select_text(is_defined, segments).T.tolist()
    return np.array(["".join(parts) for parts in by_stop], dtype=object)


def _draw_columns(classes: str, first: Any, stop: Any) -> Tag:
    x, width = (formats.format_each(value, "{:g}".format) for value in (first - 0.5, stop - first))
    return tag("rect", classes, x=x, width=width, y="0", height=_HEIGHT)


def _build_frame(
    marks: list[Tag],
    ticks: list[Any],
    labels: Sequence[str],
    is_baseline: Array,
    is_incomplete: Array,
) -> Tag:
    def shade_runs(classes: str, mask: Array) -> list[Tag]:
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
        return [_draw_columns(classes, first, stop) for first, stop in edges]

    count = len(labels)
    drawing = tag(
        "svg",
        "",
        shade_runs("tl-trend-baseline", is_baseline),
        tag("path", "tl-trend-grid", d=f"M-.5 {_HEIGHT // 2}h{count}"),
        marks,
        shade_runs("tl-trend-incomplete", is_incomplete),
        viewBox=f"-.5 0 {count} {_HEIGHT}",
        preserveAspectRatio="none",
    )
    dates = [
        span("", labels[index], style={"--x": f"{(index + 0.5) / count:.4f}"})
        for index in range(0, count, -(-count // _MAX_TICK_COUNT))
    ]
    return div(
        "tl-trend",
        div("tl-trend-y", [span("", tick) for tick in ticks]),
        drawing,
        div("tl-trend-x", dates),
        # The table of periods has the same figures.
        aria_hidden="true",
        style={"--count": count},
    )
