"""Find a threshold: state a goal, read the answer, and apply it."""

from functools import partial

import streamlit as st

from metrics.analyses.threshold_selection import (
    Choice,
    OperatingPoint,
    Stability,
    compute_stability,
    select_threshold,
)
from metrics.analyses.threshold_selection.locking import restrict_goal_to_data
from metrics.settings import Goal
from metrics.views import wording
from metrics.views.elements import text
from metrics.views.elements.markup import Tag, div
from metrics.views.threshold_selection import choice as choice_view
from metrics.views.threshold_selection import goals
from metrics.views.threshold_selection.tables import list_shown_metrics

from ..page import Page
from . import editor, pins


def show_goal_tab(page: Page) -> None:
    if page.predictions.scale == "binary":
        st.info(
            "A yes/no prediction has one operating point, so there is no threshold to choose. "
            "You can still pin it for comparison, or test it on new data."
        )
        return
    settings = page.settings
    stated = settings.goal or Goal()
    goal = restrict_goal_to_data(stated, page.analysis.dataset, page.settings.fairness)
    for rule in dict.fromkeys(stated.fairness_rules):
        if rule not in goal.fairness_rules:
            message = f"{rule.attribute} has no groups to compare here, so its rule is left out."
            st.warning(text.escape_widget_text(message), icon=":material/groups:")
    editor.show_goal_editor(page, goal)
    with st.spinner("Trying every threshold"):
        criteria = page.analysis.get_criteria(goal)
        choice = select_threshold(page.predictions, criteria)
        stability = compute_stability(page.predictions, criteria)
    answer_card = choice_view.build_answer_card(choice, stability, page.predictions, settings)
    page.show_panel("answer", answer_card)
    if choice.point is not None and stability is not None:
        _show_actions(page, choice, choice.point)
        inputs = goal, settings.practice, settings.fairness
        build_details = partial(_build_details, page, choice, stability)
        page.show_live_panel("expectation", build_details, *inputs)


def _show_actions(page: Page, choice: Choice, best: OperatingPoint) -> None:
    current = page.analysis.threshold

    def format_point(point: OperatingPoint) -> str:
        label = wording.format_score_threshold(page.predictions, point.threshold)
        return text.escape_widget_text(label)

    def apply_point(point: OperatingPoint) -> None:
        page.workspace.update_settings(goal=choice.goal)
        page.workspace.set_threshold(goals.as_threshold(page.workspace.analysis, choice, point))

    with st.container(horizontal=True, vertical_alignment="center"):
        for index, point in enumerate(choice_view.list_offered_points(choice)):
            value = format_point(point)
            offer = goals.as_threshold(page.analysis, choice, point)
            is_same = current.value == offer.value and current.rationale == offer.rationale
            in_use = current.origin == "goal" and is_same
            st.button(
                f"{value} is in use" if in_use else f"Use {value} everywhere",
                key=f"use-{index}",
                icon=":material/check:" if in_use else None,
                type="primary" if choice.feasible else "secondary",
                disabled=in_use or current.locked,
                on_click=partial(apply_point, point),
            )
        names = (name for name, goal in goals.STARTING_POINTS.items() if goal == choice.goal)
        pin = partial(pins.add_pin, page.workspace, next(names, "My goal"), best.threshold)
        st.button(f"Pin {format_point(best)} for comparison", icon=":material/keep:", on_click=pin)
        if current.locked:
            st.caption("The threshold is locked. Unlock it under Lock and test.")


def _build_details(page: Page, choice: Choice, stability: Stability) -> Tag:
    names = list_shown_metrics(choice.goal, page.settings.practice)
    slider_column = pins.build_slider_column(page, names, choice.goal)
    # Cached separately, because applying the threshold changes the stops but not the plot.
    build_plot = partial(choice_view.build_stability_plot, stability, page.axis)
    plot = page.get_or_compute(
        "stability-plot", build_plot, stability.threshold, stability.selection_counts
    )
    expectation_table = choice_view.build_expectation_table(
        choice, stability, page.predictions, page.settings, beside=[slider_column]
    )
    positions = page.axis.to_position(page.stops)
    stability_card = choice_view.build_stability_card(plot, positions, page.stop_labels)
    return div("tl-table-and-chart", expectation_table, stability_card)
