"""Precision and NPV against prevalence."""

from typing import Any

import altair as alt
import numpy as np

from ..analyses.calibration.summary import round_up_risk
from ..analyses.workload import WorkloadProjection, compute_posterior, estimate_predictive_values
from ..core.counts import Counts
from ..core.registry import METRICS
from ..settings import Methods, Practice
from ..terminology import translate_terms
from .curves import draw_banded_lines, format_band_note
from .elements import formats, parts
from .elements.markup import Tag, div, span, tag
from .elements.plot import Plot, Scale, draw_guide, draw_note

# Each line's name, likelihood ratio and colour, in the order of `encode_series_colour`.
_LINES = (
    ("Precision: a flag is right", "lr_positive", "accent"),
    ("NPV: an all-clear is right", "lr_negative", "series-2"),
)
# Denser at the ends, where the curvature is greatest.
_X_GRID = np.clip((1 - np.cos(np.linspace(0, np.pi, 41))) / 2, 1e-9, 1 - 1e-9)
# Likelihood ratios this close on the log scale share a drawing; the error is under a pixel.
_RATIO_STEP = 0.025
_BOX = 500


def build_prevalence_plot(counts: Counts, prevalence: float, methods: Methods) -> Plot:
    """Draw the curves for scalar `counts`. For an array, draw only the frame for live curves."""
    x = Scale("Prevalence", 0, round_up_risk(10 * prevalence or 1), format=".2~%")
    y = Scale("Chance of being right")
    xs = _X_GRID * x.high
    table = counts if counts.tp.ndim == 0 else Counts.from_cells(0, 0, 0, 0)
    estimates = estimate_predictive_values(table, xs, methods)
    lines = {
        translate_terms(name): (xs, line)
        for (name, _, _), line in zip(_LINES, estimates, strict=True)
    }
    label = f"Here: {formats.format_percent(prevalence)}"
    note = draw_note(x, y, (prevalence, 1), label, dy=-14)
    layers = [draw_guide(x, y, [prevalence] * 2, [0, 1]), *draw_banded_lines(x, y, lines), note]
    title = "The same model in other settings"
    caption = "The rarer the condition, the less a flag can be trusted."
    caption += format_band_note(1, methods)
    return Plot(chart=alt.layer(*layers), title=title, caption=caption, x=x, y=y, height=210)


def build_prevalence_card(
    counts: Counts, projection: WorkloadProjection, practice: Practice, methods: Methods
) -> Tag:
    plot = build_prevalence_plot(counts, projection.prevalence, methods)
    curves = [] if counts.tp.ndim == 0 else [_draw_moving_curves(plot, counts, methods)]
    points = [
        parts.build_marker(plot, np.array(projection.prevalence), line.value, colour)
        for line, (_, _, colour) in zip((projection.precision, projection.npv), _LINES, strict=True)
    ]
    contrast = None
    if practice.prevalence is not None:
        precision, prevalence = (
            formats.format_percent(METRICS[name].compute_value(counts, methods))
            for name in ("precision", "prevalence")
        )
        contrast = span(
            "",
            (
                translate_terms("Precision of "),
                precision,
                " in this data, at a prevalence of ",
                prevalence,
            ),
            (", becomes ", tag("strong", "", formats.format_percent(projection.precision.value))),
            f" at {formats.format_percent(projection.prevalence)}.",
            data_shown=formats.format_boolean(np.isfinite(projection.precision.value)),
        )
    figure = parts.build_figure(plot, *curves, *points)
    sentence = tag("p", "tl-says", contrast) if contrast else None
    return parts.build_card(plot.title, figure, sentence, parts.build_note(plot.caption))


def _draw_moving_curves(plot: Plot, counts: Counts, methods: Methods) -> Tag:
    assert plot.x is not None
    shapes = []
    for _, name, colour in _LINES:
        ratio = METRICS[name].compute_estimate(counts, methods)
        # Both curves are drawn as the chance of being positive, which for NPV is upside down.
        line, high = _draw_areas(np.stack([ratio.value, ratio.high]), plot.x.high, closed_at=-20)
        # The band is under one curve and over another. A mask would be slower to draw.
        over_low = tag("path", "", d=_draw_areas(ratio.low, plot.x.high, closed_at=_BOX + 20))
        clip = tag("clipPath", "", over_low, id=f"tl-band-{name}")
        band = tag("path", "tl-moving-band", d=high, clip_path=f"url(#tl-band-{name})")
        curve = tag("path", "tl-moving-line", d=line, data_testid=f"curve-{name}")
        flip = f"matrix(1 0 0 -1 0 {_BOX})" if name == "lr_positive" else None
        style = {"color": f"var(--tl-{colour})"}
        shapes.append(tag("g", "", clip, band, curve, transform=flip, style=style))
    box = {"viewBox": f"0 0 {_BOX} {_BOX}", "preserveAspectRatio": "none"}
    return div("tl-moving", tag("svg", "", shapes, **box))


@np.errstate(divide="ignore")
def _draw_areas(ratios: Any, top: float, closed_at: int) -> Any:
    """Return a path for each likelihood ratio, closed outside the frame so only the curve shows."""
    xs = np.rint(_X_GRID * _BOX).astype(int).tolist()

    def format_path(step: float) -> str:
        ys = compute_posterior(_X_GRID * top, np.exp(step * _RATIO_STEP)) * _BOX
        points = " ".join(f"{x} {y:.0f}" for x, y in zip(xs, ys.tolist(), strict=True))
        return f"M{points}h20V{closed_at}H-20V0z"

    steps = np.clip(np.log(ratios), -15, 15) / _RATIO_STEP
    return formats.select_text(np.isnan(steps), "M0 0", formats.format_each(steps, format_path, 0))
