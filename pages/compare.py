"""Compare: models side by side, head to head, and by what they cost to run."""

from functools import partial
from typing import Any

import streamlit as st

from metrics.analyses.comparison.comparison import compare_models
from metrics.analyses.comparison.standings import compute_standings
from metrics.analyses.cost import compute_footprints
from metrics.analyses.fairness.overview import Scan, compute_survey
from metrics.core.registry import ALL_METRICS, HEADLINE
from metrics.dataset.analysis import Analysis
from metrics.terminology import translate_terms
from metrics.views import curves, wording
from metrics.views.comparison import costs, side_by_side
from metrics.views.comparison.head_to_head import build_head_to_head
from metrics.views.elements import text
from metrics.views.elements.markup import Tag, div, tag
from metrics.views.elements.names import abbreviate_names
from metrics.views.elements.palette import SERIES
from metrics.views.elements.parts import build_chart_card
from metrics.views.fairness.by_group import build_estimates_table
from metrics.views.fairness.overview import KEY, build_worst_gaps
from metrics.views.results import build_results_table
from pages.components import compare_costs
from pages.components.controls import bind_setting, bind_widget
from pages.components.page import Page
from pages.components.tabs import show_lazy_tabs
from pages.components.toolbar import show_attribute_control

AREAS = ("auroc", "average_precision")
MATCHES = {"Own thresholds": None, "Same recall": "recall", "Same workload": "flag_rate"}
# More controls than this would push the results off the first screen.
MAX_VISIBLE_THRESHOLDS = 10

page = Page("Compare", with_model=False)
analysis, methods, workspace = page.analysis, page.methods, page.workspace
analyses, fairness = analysis.get_model_analyses(), page.settings.fairness
choices, short_names = page.settings.views, abbreviate_names(analyses)
thresholds = [item.threshold.value for item in analyses.values()]
binary_models = [model for model, item in analyses.items() if item.predictions.scale == "binary"]


def move_threshold(model: str, value: float) -> None:
    # The step buttons add floats, and 0.21000000000000002 would clear a score of 0.21.
    workspace.move_threshold(float(f"{value:.15g}"), model)


def show_threshold_controls() -> None:
    for model, item in analyses.items():
        if model in binary_models:
            continue
        rule = f"{model} {wording.get_relation(item.predictions)}"
        bind_widget(
            st.number_input,
            f"Flag when {text.escape_widget_text(rule)}",
            key=f"threshold-{model}",
            value=float(item.threshold.value),
            apply=partial(move_threshold, model),
            step=0.01 if item.predictions.scale == "probability" else 1.0,
            format="%g",
            disabled=item.threshold.locked,
            help="Locked on the Choose page." if item.threshold.locked else None,
            width=210,
        )


def show_results_tab() -> None:
    results = build_results_table(analysis)
    areas = {model: item.compute_areas() for model, item in analyses.items()}
    results_card = side_by_side.build_results_card(list(results), results.to_numpy().tolist())
    names = [*AREAS, "accuracy_ratio"]
    areas_card = build_estimates_table("Over all thresholds", "Model", areas, names)
    page.show_panel("results", div("tl-stack", results_card, areas_card))


def select_models_to_draw() -> list[str]:
    if len(analyses) <= 3:
        return list(analyses)
    saved = choices.curve_models
    selected = (
        list(analyses)[: len(SERIES)] if saved is None else [m for m in saved if m in analyses]
    )
    bind_setting(
        workspace,
        "views.curve_models",
        st.multiselect,
        "Models to draw",
        list(analyses),
        key="curve-models",
        format_func=abbreviate_names(analyses, 16).get,
        value=selected,
        help="With three or fewer, their intervals are drawn too.",
    )
    return [model for model in analyses if model in selected]


def show_curves_tab() -> None:
    selected = {m: analyses[m].predictions for m in select_models_to_draw()}
    drawn = side_by_side.sort_for_drawing(selected)
    if not drawn:
        return
    prevalence = page.settings.practice.prevalence
    build_plots = partial(side_by_side.build_overlays, drawn, page.settings)
    plots = page.get_or_compute("overlays", build_plots, list(drawn), prevalence)
    tables = {model: analyses[model].compute_counts() for model in drawn}
    cards = [
        side_by_side.build_overlay_card(kind, plot, tables, methods)
        if kind in curves.CURVES
        else build_chart_card(plot)
        for kind, plot in plots.items()
    ]
    page.show_panel("overlays", div("tl-grid", cards))
    if others := [model for model, predictions in drawn.items() if not predictions.is_risk]:
        st.caption(
            "Calibration needs risks, and a decision curve needs risks or a yes/no rule. "
            f"These are not risks: {text.escape_widget_text(', '.join(others))}."
        )
    if len({item.flow.rows_used for item in analyses.values()}) > 1:
        st.caption("The models scored different rows. Head to head uses only those in common.")


def select_view_option(
    label: str, options: list[Any], name: str, default: Any, **extra: Any
) -> Any:
    """Draw a select box for the field `name` of `Settings.views`, and return its value."""
    value = getattr(choices, name) if getattr(choices, name) in options else default
    return bind_setting(
        workspace, f"views.{name}", st.selectbox, label, options, value=value, width=210, **extra
    )


def show_head_to_head_tab() -> None:
    names, rate = list(analyses), choices.matched_rate
    incumbent = (binary_models or names)[-1]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        select_model = partial(select_view_option, format_func=short_names.get)
        current = select_model("Current model or rule", names, "current_model", incumbent)
        new = select_model("New model", names, "new_model", names[incumbent == names[0]])
        bind_widget(
            st.selectbox,
            "Compared at",
            list(MATCHES),
            key="matched_rate",
            value=next(label for label in MATCHES if MATCHES[label] == rate),
            apply=lambda label: workspace.update_section("views", matched_rate=MATCHES[label]),
            format_func=translate_terms,
            width=210,
        )
        show_attribute_control(workspace)
    comparison = compare_models(analysis.dataset, analysis.settings, new, current, rate)
    if rate and comparison.shared and not comparison.matched:
        st.info("These two cannot be matched, so each is at its own threshold.")
    page.show_panel("head-to-head", build_head_to_head(comparison, analysis.attribute))
    if new in binary_models or current in binary_models:
        st.caption(
            "A yes/no rule has one operating point, so AUROC and PR AUC are hard on it. "
            + translate_terms("Comparing at the same recall or workload is fairer.")
        )


def show_fairness_tab() -> None:
    if analysis.attribute is None:
        st.info("To compare fairness gaps, choose a group column, such as sex, under Data.")
        return

    def get_scans(item: Analysis) -> list[Scan]:
        at = [item.threshold.value]
        compute = partial(compute_survey, item.predictions, item.settings, at)
        return page.get_or_compute("scans", lambda: compute().scans, item.model, at, fairness)

    def build_panel() -> Tag:
        cards = []
        for scans in zip(*map(get_scans, analyses.values()), strict=True):
            title = f"Worst gaps by {scans[0].audit.groups.attribute}"
            cards.append(build_worst_gaps(list(zip(analyses, scans, strict=True)), title, "Model"))
        return div("tl-stack", cards)

    page.show_cached_panel("worst-gaps", build_panel, thresholds, fairness)
    st.caption(
        f"{KEY} Each model is at its own threshold. References, tolerances and widened intervals "
        "are those of the overview under Fairness."
    )


def show_costs_tab() -> None:
    compare_costs.show_cost_inputs(workspace)
    with st.expander("Read time and energy from CodeCarbon", icon=":material/upload_file:"):
        compare_costs.show_codecarbon_import(workspace)
    with st.container(horizontal=True):
        compare_costs.show_factor_control(workspace)
        labels = {metric: ALL_METRICS[metric].label for metric in (*AREAS, *HEADLINE)}
        title = "Performance measured by"
        name = select_view_option(title, [*labels], "cost_metric", "auroc", format_func=labels.get)
    footprints = compute_footprints(analysis.dataset, analysis.settings)

    def build_panel() -> Tag:
        standings = compute_standings(analysis.dataset, analysis.settings)
        performance = {model: standing.estimates[name] for model, standing in standings.items()}
        plot = costs.build_efficiency_plot(footprints, performance, ALL_METRICS[name])
        table = costs.build_cost_card(footprints, page.settings.co2e_per_kwh)
        hint = tag("p", "tl-note", "Give a model's energy to see performance against CO₂e.")
        return div("tl-stack", table, build_chart_card(plot) if plot else hint)

    factor = page.settings.co2e_per_kwh
    page.show_cached_panel("costs", build_panel, footprints, thresholds, name, factor)


tabs = {
    "Results": show_results_tab,
    "Head to head": show_head_to_head_tab,
    "Curves": show_curves_tab,
    "Fairness": show_fairness_tab,
    "Time, energy and CO₂e": show_costs_tab,
}
if len(analyses) == 1:
    del tabs["Head to head"]
    st.info(
        "There is only one model. To compare several, choose more score columns under Data, or "
        "upload several files there: they are joined on a row identifier.",
        icon=":material/info:",
    )
is_collapsed = len(analyses) - len(binary_models) > MAX_VISIBLE_THRESHOLDS
parent = st.expander("Each model's threshold") if is_collapsed else st
with parent.container(horizontal=True, vertical_alignment="bottom"):
    show_threshold_controls()
show_lazy_tabs(tabs, key="compare-tab")
