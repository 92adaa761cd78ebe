"""The score distributions of the two outcomes: positives above the line, negatives below."""

from dataclasses import replace
from itertools import compress

import altair as alt
import numpy as np

from ..core.arrays import Array
from ..core.counts import Counts
from .elements import formats
from .elements.axis import ThresholdAxis
from .elements.palette import COLOURS
from .elements.plot import Plot, Scale, build_chart

_MAX_BARS = 100
# A peak lower than this fraction of the other is under two pixels high behind the slider.
_MIN_VISIBLE_HEIGHT = 1 / 25
# Each side of the baseline is at least this fraction of the higher peak, to fit its label.
_MIN_SIDE_HEIGHT = 0.4


def select_bar_edges(axis: ThresholdAxis, sample_size: float) -> Array:
    """Return evenly spaced marks, with fewer bars for a smaller `sample_size`."""
    bars = min(_MAX_BARS, max(25, sample_size**0.5))
    strides = (1, 2, 4, 5, 10, 20, 25, 40, 50, 100)
    stride = next(n for n in strides if len(axis.marks) <= n * bars + 1)
    # Remaining marks join the last bar, because one case in a narrow bar would be a spike.
    return np.union1d(axis.marks[: max(len(axis.marks) - stride, 1) : stride], axis.marks[-1:])


def build_distribution_plot(
    axis: ThresholdAxis,
    edges: Array,
    counts: Counts,
    *,
    lower_is_positive: bool = False,
    open_ends: tuple[bool, bool] = (False, False),
) -> Plot:
    """`counts` correspond to the ascending `edges`. Both outcomes share one scale, unless one
    would be invisible. That one is magnified, and its label on the y axis gives the factor.

    `open_ends` says whether scores lie below the axis, and above it. The bin at an open end has no
    width, and so no density: the caption gives its counts in place of a bar.
    """
    x = Scale.from_threshold_axis(axis, "Score")
    is_closed = ~np.array(open_ends)
    positions = np.union1d(inner := axis.to_position(edges), np.array([0.0, 1.0])[is_closed])
    densities, tails = [], []
    for flagged, total in ((counts.tp, counts.positives), (counts.fp, counts.negatives)):
        below = flagged if lower_is_positive else total - flagged
        tails.append((below[0], total[0] - below[-1]))
        cumulative = np.interp(positions, inner, below)
        cumulative[[0, -1]] = np.where(is_closed, [0, total[0]], cumulative[[0, -1]])
        densities.append(np.diff(cumulative) / np.diff(positions))
    heights = np.array(densities) / np.max(densities, initial=1e-300)
    factors = [_select_magnification(peak) for peak in heights.max(axis=1, initial=0)]
    heights *= np.array(factors)[:, np.newaxis]
    y = _build_outcome_scale(heights.max(axis=1, initial=0), factors)
    layers, gap = [], np.minimum(np.diff(positions) * 0.06, 0.002)
    for cell, ends in (("tp", heights[0]), ("fp", -heights[1])):
        bars = build_chart(x=positions[:-1] + gap, end=positions[1:] - gap, y=ends, zero=0.0)
        bars = bars.mark_rect(color=COLOURS[cell])
        layers.append(bars.encode(x.encode_x(), y.encode_y(), x2="end", y2="zero"))
    relations = ("up to", "above") if lower_is_positive else ("below", "from")
    tail_rows = zip(relations, edges[[0, -1]], *tails, strict=True)
    undrawn = "".join(
        f" Not drawn, since they run off the axis: scores {relation} "
        f"{formats.format_threshold(edge)} ({positives:,.0f} positive, {negatives:,.0f} negative)."
        for relation, edge, positives, negatives in compress(tail_rows, open_ends)
    )
    scaling = ", on one scale"
    if max(factors) > 1:
        magnified = "Positives" if factors[0] > 1 else "Negatives"
        scaling = f". {magnified} are magnified {max(factors):,} times, or they would not show"
    caption = (
        f"Positives are above the line and negatives below{scaling}. "
        "The less they overlap, the better any threshold can do." + undrawn
    )
    return Plot(chart=alt.layer(*layers), title="Score distributions", caption=caption, x=x, y=y)


def _select_magnification(peak: float) -> int:
    """Return 1 for a visible `peak`, or the largest of 2, 5, 10, 20, ... that fits its side."""
    if not 0 < peak < _MIN_VISIBLE_HEIGHT:
        return 1
    limit = _MIN_SIDE_HEIGHT / peak
    power: int = 10 ** int(np.log10(limit))
    return max(step * power for step in (1, 2, 5) if step * power <= limit)


def _build_outcome_scale(peaks: Array, factors: list[int]) -> Scale:
    """`peaks` and `factors` are those of the positives, then the negatives."""
    top, bottom = np.maximum(peaks, _MIN_SIDE_HEIGHT).tolist() if peaks.all() else (1.0, 1.0)
    positive, negative = (
        name + f", magnified ×{factor:,}" * (factor > 1)
        for name, factor in zip(("Positive", "Negative"), factors, strict=True)
    )
    return Scale(
        None, -1.04 * bottom, 1.04 * top, labels={top / 2: positive, -bottom / 2: negative}
    )


def to_backdrop(plot: Plot) -> Plot:
    """Remove the axes and padding, so that the bars can be stretched behind the slider."""
    bare = plot.chart.copy(deep=True)
    for layer in bare.layer:
        layer.encoding.x["axis"] = layer.encoding.y["axis"] = None
    return replace(plot, chart=bare.properties(padding=0, view={"stroke": None}), width=1000)
