"""Calibration: predicted against observed risk, net benefit, and recalibration."""

import streamlit as st

from metrics.analyses import net_benefit
from metrics.analyses.calibration import summary as calibration
from metrics.dataset.recalibration.fit import explain_unsupported_method
from metrics.views import net_benefit as decision
from metrics.views.calibration import build_calibration_plot, build_summary_card
from metrics.views.elements import parts
from metrics.views.elements.markup import Tag, div
from metrics.views.elements.plot import Plot
from pages.components.controls import bind_widget
from pages.components.page import Page
from pages.components.recalibration import show_recalibration_tab
from pages.components.tabs import show_lazy_tabs

page = Page("Calibration")
predictions, methods, model = page.predictions, page.methods, page.analysis.model
prevalence = page.settings.practice.prevalence


def build_plots() -> tuple[Plot, Plot]:
    marks = page.axis.marks
    counts = predictions.ranking.compute_counts(marks)
    curve = net_benefit.compute_model_curve(predictions, marks, counts, page.settings)
    series = {model: calibration.compute_calibration_plot(predictions, methods)}
    decision_plot = decision.build_decision_plot({model: curve}, methods)
    return (build_calibration_plot(series, methods), decision_plot)


def build_panel() -> Tag:
    plot, decision_plot = page.get_or_compute("calibration-plots", build_plots, prevalence)
    curve = net_benefit.compute_model_curve(predictions, page.stops, page.counts, page.settings)
    summary = calibration.compute_calibration_summary(predictions, methods)
    certain_count = calibration.count_certain_risks(predictions)
    summary_card = build_summary_card(summary, methods, certain_count)
    marker = parts.build_marker(plot, curve.risks)
    chart_card = parts.build_chart_card(plot, marker, aside="The upright line is the slider")
    decision_card = decision.build_decision_card(decision_plot, curve, page.stop_labels)
    decision_cards = div("tl-grid", decision.build_benefit_card(curve, methods), decision_card)
    return div("tl-stack", div("tl-grid", summary_card, chart_card), decision_cards)


def show_percentage_toggle() -> None:
    """Offer that reading only where the scores fit it, and keep the way back."""
    definition, selection = predictions.definition, page.settings.selection
    if definition is None:
        return
    names, listed = (definition.list_column, *definition.columns), selection.percentages
    column = next(name for name in selection.scores or () if name in names)
    confirmed = (selection.scores or ()) if listed is True else listed or ()
    if column not in confirmed and not calibration.looks_like_percentages(predictions):
        return

    def set_percentages(is_on: bool) -> None:
        others = tuple(name for name in confirmed if name != column)
        page.workspace.update_selection(percentages=others + (column,) * is_on)

    bind_widget(
        st.toggle,
        "Read the scores as risks in percent",
        key="percentages",
        value=column in confirmed,
        apply=set_percentages,
        help="Only if 20 means a one-in-five chance. For a lab value or a points scale, use the "
        "Recalibrate tab.",
    )


def show_calibration_tab() -> None:
    if reason := calibration.explain_non_risk_scores(predictions):
        can_map = not explain_unsupported_method(predictions, "logistic")
        st.info(
            "Calibration and net benefit need scores that are risks, such as 0.2 for a one-in-five "
            f"chance. {reason}" + " The Recalibrate tab can map them to risks." * can_map,
            icon=":material/info:",
        )
    show_percentage_toggle()
    if not reason:
        page.show_slider()
        page.show_live_panel("calibration", build_panel, prevalence)


tabs = {"Measure": show_calibration_tab, "Recalibrate": lambda: show_recalibration_tab(page)}
show_lazy_tabs(tabs, key="calibration-tab")
