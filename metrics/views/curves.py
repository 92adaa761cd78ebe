"""PR, ROC, CAP and lift curves, and metrics against the threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np

from ..core.arrays import Array
from ..core.counts import Counts
from ..core.estimate import Estimates
from ..core.registry import METRICS
from ..settings import Methods
from ..terminology import translate_terms
from .elements import formats
from .elements.axis import ThresholdAxis
from .elements.plot import Plot, Scale, build_chart, draw_guide, draw_note, encode_series_colour

# With more curves than this, bands hide the lines.
_MAX_BANDS = 3


@dataclass(frozen=True, kw_only=True)
class Curve:
    """One metric against another, as the threshold moves."""

    title: str
    caption: str
    x: str
    y: str
    x_title: str
    y_title: str
    # The name of the area metric that summarises this curve.
    area: str | None = None


CURVES = {
    "pr": Curve(
        title="Precision–recall curve",
        caption="Finding more of the positives makes each flag less likely to be right.",
        x="recall",
        y="precision",
        x_title="Recall (positives found)",
        y_title="Precision (flags that are right)",
        area="average_precision",
    ),
    "roc": Curve(
        title="ROC curve",
        caption="Positives found against false alarms. Nearer the top left corner is better.",
        x="false_positive_rate",
        y="recall",
        x_title="False alarm rate (1 − specificity)",
        y_title="Recall (positives found)",
        area="auroc",
    ),
    "cap": Curve(
        title="CAP curve",
        caption="How many of the positives are found for the share of everyone that is flagged.",
        x="flag_rate",
        y="recall",
        x_title="Share flagged",
        y_title="Recall (positives found)",
        area="accuracy_ratio",
    ),
    "lift": Curve(
        title="Lift",
        caption="How many times more positives the flags hold than a random pick would.",
        x="flag_rate",
        y="lift",
        x_title="Share flagged",
        y_title="Lift",
    ),
}


def build_curve_plot(kind: str, series: Mapping[str, Counts], methods: Methods) -> Plot:
    """`series` holds each model's counts, at ascending or descending thresholds."""
    curve = CURVES[kind]
    first = next(iter(series.values()))
    prevalence = float(METRICS["prevalence"].compute_value(first[0], methods))
    lines = {}
    for name, counts in series.items():
        counts = counts[np.argsort(counts.flagged, kind="stable")]
        xs = METRICS[curve.x].compute_value(counts, methods)
        ys = METRICS[curve.y].compute_estimate(counts, methods)
        lines[name] = _to_steps(xs, ys) if kind == "pr" else (xs, ys)

    title, x_title, y_title = map(translate_terms, (curve.title, curve.x_title, curve.y_title))
    x, y = Scale(x_title), Scale(y_title)
    if kind == "lift":
        peak = max(np.nanmax(ys.value, initial=1) for _, ys in lines.values())
        y = Scale(y_title, 0, float(peak) * 1.08, format="~f")
    if kind in ("pr", "lift"):
        height = prevalence if kind == "pr" else 1
        guide = draw_guide(x, y, [0, 1], [height, height])
        offset = 10 if height > 0.1 else -8
        guides = [guide, draw_note(x, y, (0.02, height), "Chance", align="left", dy=offset)]
    else:
        chance_note = draw_note(x, y, (0.62, 0.54), "Chance", align="left")
        guides = [draw_guide(x, y, [0, 1], [0, 1]), chance_note]
    if kind == "cap":
        perfect_note = draw_note(x, y, (prevalence * 0.96, 0.96), "Perfect", align="left", dx=7)
        guides += [draw_guide(x, y, [0, prevalence, 1], [0, 1, 1]), perfect_note]
    chart = alt.layer(*guides, *draw_banded_lines(x, y, lines))
    caption = curve.caption + format_band_note(len(lines), methods)
    return Plot(chart=chart, title=title, caption=caption, x=x, y=y)


def build_threshold_plot(
    names: Sequence[str], axis: ThresholdAxis, thresholds: Array, counts: Counts, methods: Methods
) -> Plot:
    """`counts` correspond to the ascending `thresholds`."""
    stride = max(len(thresholds) // 250, 1)
    indexes = np.unique(np.append(np.arange(0, len(thresholds), stride), len(thresholds) - 1))
    positions = axis.to_position(thresholds[indexes])
    lines = {
        METRICS[n].label: (positions, METRICS[n].compute_estimate(counts[indexes], methods))
        for n in names
    }
    values = np.concatenate([estimates.value for _, estimates in lines.values()])
    values = values[np.isfinite(values)]
    # A ratio diverges where a cell is nearly empty, so the axis omits the top 5%.
    top = max(float(np.quantile(values, 0.95)) * 1.2, 1) if values.max(initial=0) > 1 else 1
    is_percent = all(METRICS[name].style == "percent" for name in names)
    x = Scale.from_threshold_axis(axis)
    y_title = next(iter(lines)) if len(lines) == 1 else None
    y = Scale(y_title, float(values.min(initial=0)), top, format=".0%" if is_percent else "~f")
    chart = alt.layer(*draw_banded_lines(x, y, lines, always_banded=True))
    caption = "What each threshold would give." + format_band_note(1, methods)
    return Plot(chart=chart, title="Metrics against the threshold", caption=caption, x=x, y=y)


def draw_banded_lines(
    x: Scale, y: Scale, lines: Mapping[str, tuple[Array, Estimates]], always_banded: bool = False
) -> list[Any]:
    """Draw each line over its interval band, connecting points in the given order."""
    parts = [
        (np.full(len(xs), name, dtype=object), xs, ys.value, ys.low, ys.high)
        for name, (xs, ys) in lines.items()
    ]
    series, xs, value, low, high = (np.concatenate(part) for part in zip(*parts, strict=True))
    base = build_chart(
        series=series, x=xs, y=value, low=low.clip(y.low, y.high), high=high.clip(y.low, y.high)
    ).encode(x.encode_x(), color=encode_series_colour(list(lines)))
    # `order=False` connects points in data order, which preserves vertical steps.
    layers = [base.mark_line(clip=True, order=False).encode(y.encode_y())]
    if always_banded or len(lines) <= _MAX_BANDS:
        band = base.mark_area(opacity=0.18, order=False)
        layers.insert(0, band.encode(y.encode_y("low"), y2="high"))
    return layers


def format_band_note(curve_count: int, methods: Methods) -> str:
    if curve_count > _MAX_BANDS:
        return ""
    return f" Shading is the pointwise {formats.format_level(methods.level)} interval."


def _to_steps(recall: Array, precision: Estimates) -> tuple[Array, Estimates]:
    """Extend each precision back to the previous recall, as average precision does."""
    repeated = np.repeat(np.arange(len(recall)), 2)
    return np.append(0, recall[repeated][:-1]), precision[repeated]
