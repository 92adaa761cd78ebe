"""The exported forest plot."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from ...core.estimate import Estimate
from ...core.metric import Metric
from ..elements.palette import COLOURS
from ..elements.plot import Plot, Scale, build_chart

MAX_ROW_COUNT = 40
_ROW_HEIGHT, _WIDTH = 22, 380

type Rows = Sequence[tuple[str, Estimate]]


def build_forest_chart(
    metric: Metric, title: str, caption: str, rows: Rows, summaries: Rows = ()
) -> Plot:
    """Draw the first `MAX_ROW_COUNT` of `rows` and then `summaries`, each a label and estimate."""
    if len(rows) > MAX_ROW_COUNT:
        caption += f" The first {MAX_ROW_COUNT} of {len(rows):,} are drawn; the table has all."
    labels, estimates = zip(*rows[:MAX_ROW_COUNT], *summaries, strict=True)
    points = np.array([(each.value, each.low, each.high) for each in estimates])
    is_summary = np.arange(len(labels)) >= len(labels) - len(summaries)
    # The interval for a new site can be extreme, so an unbounded axis follows the other rows.
    is_bounded = np.isfinite(metric.bounds).all()
    limits = points[np.isfinite(points) & (is_bounded | ~is_summary[:, np.newaxis])]
    low, high = (limits.min(), limits.max()) if len(limits) else (0, 1)
    margin = (high - low) / 20 or 0.05
    low, high = np.clip([low - margin, high + margin], *metric.bounds).tolist()
    x = Scale(metric.label, low, high, ".0%" if metric.style == "percent" else ".2~f")
    value, lows, highs = np.clip(points, low, high).T
    chart = build_chart(
        y=np.arange(len(labels)),
        label=np.array(labels),
        value=value,
        low=lows,
        high=highs,
        colour=np.where(is_summary, COLOURS["series-2"], COLOURS["accent"]),
    ).encode(alt.Y("y:O", axis=None))
    marks = chart.encode(color=alt.Color("colour:N", scale=None))
    names = chart.mark_text(align="right", x=-8, limit=190, color=COLOURS["ink"])
    return Plot(
        chart=alt.layer(
            names.encode(text="label:N"),
            marks.mark_rule(opacity=0.5, strokeWidth=6).encode(x.encode_x("low"), x2="high"),
            marks.mark_circle(opacity=1, size=70).encode(x.encode_x("value")),
        ),
        title=title,
        caption=caption,
        x=x,
        width=_WIDTH,
        height=_ROW_HEIGHT * len(labels),
    )
