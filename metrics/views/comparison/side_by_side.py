"""Every model's own results: the card's table, and overlaid curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...analyses.calibration import summary
from ...analyses.net_benefit import DecisionCurve, compute_model_curve
from ...core.counts import Counts
from ...core.downsampling import select_curve_thresholds
from ...core.registry import HEADLINE, METRICS
from ...dataset.predictions import Predictions
from ...dataset.threshold_grid import compute_slider_stops
from ...settings import Methods, Settings
from ..calibration import build_calibration_plot
from ..curves import CURVES, build_curve_plot
from ..elements.markup import Tag, span
from ..elements.palette import get_series_name
from ..elements.parts import (
    build_card,
    build_chart_card,
    build_hint,
    build_marker,
    build_note,
    build_table,
    build_term,
)
from ..elements.plot import Plot
from ..net_benefit import build_decision_plot
from ..wording import COVERAGE

_RISKS = np.arange(1000) / 1000


def build_results_card(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Tag:
    """Lay out the rows of `build_results_table`, with each interval under its estimate."""
    terms = {METRICS[name].label: build_term(METRICS[name]) for name in HEADLINE}
    terms[COVERAGE.also_called] = build_hint(COVERAGE.also_called, COVERAGE.meaning)
    body = [
        [model, threshold, *map(build_stacked_cell, cells)] for model, threshold, *cells in rows
    ]
    grid = build_table([terms.get(name, name) for name in head], body, "Results")
    note = "Each model is at its own threshold, on the rows that it scored."
    return build_card("Results", grid, build_note(note), classes="tl-results")


def build_stacked_cell(text: str) -> list[Any]:
    """Put the parenthesis that ends `text`, such as an interval, under the rest."""
    value, opening, rest = text.partition(" (")
    return [span("tl-value", value), span("tl-range", opening + rest)]


def sort_for_drawing(models: Mapping[str, Predictions]) -> dict[str, Predictions]:
    """Put the models that appear in most charts first, so that each keeps one colour."""
    return dict(sorted(models.items(), key=lambda m: (not m[1].is_risk, m[1].scale != "binary")))


def build_overlays(models: Mapping[str, Predictions], settings: Settings) -> dict[str, Plot]:
    """PR and ROC curves, and calibration and decision curves for the models that have them."""
    methods = settings.methods
    rankings = {name: model.ranking for name, model in models.items()}
    series = {n: r.compute_oriented_counts(select_curve_thresholds(r)) for n, r in rankings.items()}
    plots = {kind: build_curve_plot(kind, series, methods) for kind in ("pr", "roc")}
    if risk_models := {name: model for name, model in models.items() if model.is_risk}:
        binned = {n: summary.compute_calibration_plot(m, methods) for n, m in risk_models.items()}
        plots["calibration"] = build_calibration_plot(binned, methods)
    decisions = {
        name: compute_model_decision_curve(model, settings)
        for name, model in models.items()
        if model.is_risk or model.scale == "binary"
    }
    if decisions:
        plots["decision"] = build_decision_plot(decisions, methods)
    return plots


def compute_model_decision_curve(model: Predictions, settings: Settings) -> DecisionCurve:
    """Return the decision curve. A yes/no rule flags the same cases at every risk threshold."""
    is_binary = model.scale == "binary"
    thresholds = _RISKS if is_binary else compute_slider_stops(model)
    counts = model.ranking.compute_counts(np.full(len(_RISKS), 0.5) if is_binary else thresholds)
    return compute_model_curve(model, thresholds, counts, settings)


def build_overlay_card(
    kind: str, plot: Plot, tables: Mapping[str, Counts], methods: Methods
) -> Tag:
    """Show one of `CURVES`, with a marker at each model's counts in `tables`."""
    curve = CURVES[kind]
    dots = []
    for index, counts in enumerate(tables.values()):
        x, y = (METRICS[name].compute_value(counts, methods) for name in (curve.x, curve.y))
        dots.append(build_marker(plot, x, y, colour=get_series_name(index)))
    return build_chart_card(plot, *dots, aside="Dots mark each model's threshold")
