"""Fairness: gaps between groups, with their intervals."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from metrics.analyses.calibration import summary
from metrics.analyses.fairness.attribute import build_audit, get_selected_groups
from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.fairness.measures import MEASURES
from metrics.analyses.fairness.overview import compute_survey
from metrics.analyses.fairness.what_if import equalise_rate
from metrics.analyses.grouped import stack_estimates
from metrics.core.estimate import Estimate, Estimates
from metrics.core.registry import ALL_METRICS, METRICS
from metrics.dataset.analysis import compute_areas
from metrics.views import wording
from metrics.views.calibration import build_calibration_plot
from metrics.views.elements import parts
from metrics.views.elements.markup import Tag, div
from metrics.views.fairness import by_group, gap_curves, overview
from metrics.views.fairness.gauges import build_gauges
from metrics.views.fairness.what_if import build_what_if_panel
from pages.components import fairness_controls
from pages.components.controls import bind_setting
from pages.components.page import Page
from pages.components.tabs import show_lazy_section, show_lazy_tabs

_MAX_DRAWN_GROUPS = 10

page = Page("Fairness")
analysis, methods, fairness = page.analysis, page.methods, page.settings.fairness
predictions, settings, choices = page.predictions, page.settings, page.settings.views
bind = partial(bind_setting, page.workspace)
if analysis.attribute is None:
    st.info(
        "A fairness audit compares groups. Choose a group column, such as sex, age or site, "
        "under Data.",
        icon=":material/groups:",
    )
    st.stop()

page.show_slider()
with st.container(horizontal=True, vertical_alignment="bottom"):
    fairness_controls.show_attribute_controls(page.workspace)
    groups = get_selected_groups(predictions, settings.fairness)
    fairness_controls.show_reference_control(page.workspace, groups)
    fairness_controls.show_tolerance_controls(page.workspace)
    offset = fairness_controls.select_group_offset(groups)
shown = by_group.select_largest_groups(groups.sizes, skip=offset)
members = {groups.names[k]: groups.members[groups.names[k]] for k in shown}


def get_audit() -> Audit:
    compute = partial(build_audit, predictions, settings, page.stops)
    return page.get_or_compute("audit", compute, fairness, page.stops)


def show_live_panel(name: str, build: Callable[[], Tag], *inputs: object) -> None:
    page.show_live_panel(name, build, fairness, *inputs)


def show_omitted_groups() -> None:
    if omitted_count := len(groups.names) - len(shown):
        st.caption(f"{omitted_count:,} other groups are not shown.")


def show_overview_tab() -> None:
    crossed = groups.attribute not in analysis.dataset.cohort.groups

    def build_panel() -> Tag:
        return overview.build_fairness_overview(compute_survey(predictions, settings, page.stops))

    overview_key = fairness if crossed else replace(fairness, attribute=None)
    page.show_live_panel("fairness-overview", build_panel, overview_key)

    def show_findings() -> None:
        survey = compute_survey(predictions, settings, [analysis.threshold.value])
        page.show_panel("findings", overview.build_findings(survey))

    show_lazy_section("Every finding at this threshold", show_findings, "every")


def show_measures_control(label: str, field: str, **options: Any) -> list[str]:
    saved = getattr(choices, field)
    selected = bind(
        f"views.{field}",
        st.pills,
        label,
        list(MEASURES),
        selection_mode="multi",
        value=list(MEASURES if saved is None else saved),
        format_func=lambda name: MEASURES[name].label,
        wrap=True,
        **options,
    )
    return [name for name in MEASURES if name in selected]


def show_gauges_tab() -> None:
    names = show_measures_control("Measures", "gauge_measures", label_visibility="collapsed")

    def build_panel() -> Tag:
        return div("tl-five", build_gauges(get_audit(), names or list(MEASURES), skip=offset))

    show_live_panel("fairness-gauges", build_panel, names, offset)


def show_groups_tab() -> None:
    options = ["recall", *(m for m in METRICS if m != "recall"), "auroc", "average_precision"]
    name = bind(
        "views.group_metric",
        st.selectbox,
        "Metric",
        options,
        format_func=lambda metric: ALL_METRICS[metric].label,
        value=choices.group_metric if choices.group_metric in options else "recall",
        width=280,
    )

    def build_panel() -> Tag:
        counts = get_audit().counts[shown]
        areas = [compute_areas(member, methods) for member in members.values()]
        overall: Estimate | Estimates
        if name in METRICS:
            estimates = METRICS[name].compute_estimate(counts, methods)
            overall = METRICS[name].compute_estimate(page.counts, methods)
        else:
            estimates = stack_estimates([area[name] for area in areas])
            overall = analysis.compute_areas()[name]
        forest = by_group.build_forest_plot(ALL_METRICS[name], list(members), estimates, overall)
        aurocs = [area["auroc"] for area in areas]
        counts_table = by_group.build_counts_table(list(members), counts, aurocs, methods)
        return div("tl-stack", forest, counts_table)

    show_live_panel("fairness-groups", build_panel, name, offset)
    show_omitted_groups()


def select_groups_to_draw(field: str, default: list[str]) -> list[str]:
    by_attribute = getattr(choices, field)
    saved = by_attribute.get(groups.attribute, default)
    drawn = [name for name in saved if name in groups.names][:_MAX_DRAWN_GROUPS]
    drawn = default if saved and not drawn else drawn
    bind(
        f"views.{field}",
        st.multiselect,
        "Groups to draw",
        groups.names,
        key=f"{field}-{groups.attribute}",
        value=drawn,
        apply=lambda names: page.workspace.update_section(
            "views", **{field: {**by_attribute, groups.attribute: tuple(names)}}
        ),
        max_selections=_MAX_DRAWN_GROUPS,
    )
    return drawn


def show_calibration_tab() -> None:
    if reason := summary.explain_non_risk_scores(predictions):
        st.info(f"Calibration needs scores that are risks. {reason}", icon=":material/info:")
        return
    first = by_group.select_largest_groups(groups.sizes, gap_curves.MAX_LINES)
    drawn = select_groups_to_draw("calibration_groups", [groups.names[k] for k in first])

    def build_panel() -> Tag:
        rows = {n: summary.compute_calibration_summary(m, methods) for n, m in members.items()}
        series = {n: summary.compute_calibration_plot(groups.members[n], methods) for n in drawn}
        plot = replace(build_calibration_plot(series, methods), height=230) if series else None
        title = "Calibration by group"
        table = by_group.build_estimates_table(title, "Group", rows, by_group.CALIBRATION)
        return div("tl-stack", plot and parts.build_chart_card(plot), table)

    page.show_live_panel("fairness-calibration", build_panel, groups.attribute, drawn, offset)
    show_omitted_groups()


def show_gaps_tab() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rules = show_measures_control("Rules that must hold", "gap_measures")
        help_text = "The whole interval must lie within the tolerance, and not only the estimate."
        on_bound = bind("views.gaps_on_bound", st.toggle, "With confidence", help=help_text)
        fairness_controls.show_goal_button(page.workspace, groups.attribute, rules, on_bound)
    charts = st.container()
    furthest = page.get_or_compute(
        "furthest", lambda: gap_curves.select_furthest_groups(get_audit()), fairness
    )
    drawn = select_groups_to_draw("gap_groups", furthest)

    def draw_gap_plots() -> dict[str, Any]:
        return {
            m: gap_curves.build_gap_plot(get_audit(), m, page.axis, page.stops, drawn, legend=False)
            for m in MEASURES
        }

    def build_panel() -> Tag:
        plots = page.get_or_compute("gap-plots", draw_gap_plots, fairness, drawn)
        return gap_curves.build_gap_cards(
            get_audit(), plots, drawn, page.axis, page.stops, page.counts, rules, on_bound=on_bound
        )

    with charts:
        show_live_panel("fairness-gaps", build_panel, drawn, rules, on_bound)


def show_what_if_tab() -> None:
    if predictions.scale == "binary":
        message = "A yes/no prediction has no threshold to set for each group."
        st.info(message, icon=":material/info:")
        return
    rate = bind(
        "views.equalised_rate",
        st.radio,
        "What if each group had its own threshold, set to equalise",
        ["recall", "flag_rate"],
        format_func=lambda name: METRICS[name].label,
        horizontal=True,
    )
    what_if = equalise_rate(predictions, settings, rate)
    page.show_panel("what-if", build_what_if_panel(what_if, wording.get_unit_sign(predictions)))


TABS = {
    "Overview": show_overview_tab,
    "Gauges": show_gauges_tab,
    "Each group": show_groups_tab,
    "Calibration": show_calibration_tab,
    "Gaps by threshold": show_gaps_tab,
    "What if": show_what_if_tab,
}
show_lazy_tabs(TABS, key="fairness-tab")
