"""Alerts: how early the warnings come, and how often they interrupt the ward."""

import numpy as np
import streamlit as st

from metrics.analyses import alerts
from metrics.core.arrays import Array
from metrics.core.registry import METRICS
from metrics.dataset.predictions import Predictions
from metrics.dataset.threshold_grid import compute_slider_stops
from metrics.views.alerts import cards, charts
from metrics.views.elements.markup import Tag, div
from metrics.views.elements.palette import get_series_name
from pages.components.controls import bind_setting, bind_widget
from pages.components.page import Page

_EXAMPLES_PER_CLASS = 3
_INPUT_WIDTH = 176

page = Page("Alerts")
workspace, methods, dataset = page.workspace, page.methods, page.analysis.dataset
selection, beds = dataset.selection, page.settings.practice.ward_size


def show_hours_input(field: str, label: str, explanation: str, **options: object) -> None:
    value = getattr(selection, field)
    bind_widget(
        st.number_input,
        f"{label} (hours)",
        key=f"alerts-{field}",
        value=None if value is None else float(value),
        apply=lambda hours: workspace.update_selection(**{field: hours}),
        min_value=0.0,
        step=1.0,
        format="%g",
        help=explanation,
        width=_INPUT_WIDTH,
        **options,
    )


def compute_tradeoff(predictions: Predictions, thresholds: Array) -> charts.Tradeoff:
    cuts = predictions.ranking.orient_thresholds(thresholds)
    counts = predictions.ranking.compute_oriented_counts(cuts)
    rates = alerts.compute_alert_burden(predictions, cuts, methods.level).per_100_days.value
    return rates, METRICS["recall"].compute_estimate(counts, methods)


def build_tradeoff_card() -> Tag:
    def build_plot() -> charts.Plot:
        curves = {
            name: compute_tradeoff(model, compute_slider_stops(model))
            for name, model in dataset.models.items()
        }
        return charts.build_tradeoff_plot(curves, methods)

    colours = {name: get_series_name(i) for i, name in enumerate(dataset.models)}
    points = {colours[page.analysis.model]: compute_tradeoff(page.predictions, page.stops)}
    for name, threshold in other_thresholds.items():
        points.setdefault(
            colours[name], compute_tradeoff(dataset.models[name], np.array(threshold))
        )
    plot = page.get_or_compute("alert-tradeoff", build_plot)
    return charts.build_tradeoff_card(plot, points, page.stop_labels)


def build_alerts_panel() -> Tag:
    result = alerts.compute_alerts(page.predictions, page.stops, methods)
    has_tradeoff = result.patient_days > 0 and result.counts.positives[0] > 0
    return div(
        "tl-stack",
        cards.build_summary(result, beds),
        div(
            "tl-grid",
            div(
                "tl-stack",
                cards.build_detection_card(result.counts, selection, methods),
                cards.build_burden_card(result.burden, selection, beds, methods),
            ),
            build_tradeoff_card() if has_tradeoff else None,
        ),
        div(
            "tl-grid",
            cards.build_lead_card(result),
            cards.build_early_detection_card(result, methods),
        ),
    )


def build_stays_panel() -> Tag:
    indices = alerts.select_example_stays(page.predictions, _EXAMPLES_PER_CLASS, seed)
    rows = page.predictions.cohort.rows
    assert rows is not None
    if selection.id:
        names = map(workspace.table.get_column(selection.id).get_text, rows[indices])
    else:
        names = map("Row {}".format, workspace.table.get_row_numbers(rows[indices]))
    examples = dict(zip(indices.tolist(), names, strict=True))
    return charts.build_stays_card(page.predictions, examples, page.stops)


page.show_slider()
with st.container(horizontal=True):
    show_hours_input(
        "horizon",
        "Horizon",
        "A flag earlier than this before the event does not count as detecting it.",
        placeholder="No limit",
    )
    show_hours_input(
        "min_lead", "Minimum lead", "A flag closer to the event than this is too late to act on."
    )
    show_hours_input("snooze", "Snooze", "How long a stay is silent after each of its alerts.")
    bind_setting(
        workspace,
        "practice.ward_size",
        st.number_input,
        "Occupied beds",
        value=float(beds),
        min_value=1.0,
        step=1.0,
        format="%g",
        width=_INPUT_WIDTH,
    )

other_thresholds = {
    name: view.threshold.value
    for name, view in page.analysis.get_model_analyses().items()
    if name != page.analysis.model
}
page.show_live_panel("alerts", build_alerts_panel, beds, other_thresholds)
seed = st.session_state.get("example-seed", methods.seed)
page.show_live_panel("alert-stays", build_stays_panel, seed)
st.button(
    "Show other stays",
    icon=":material/shuffle:",
    on_click=lambda: st.session_state.update({"example-seed": seed + 1}),
)
