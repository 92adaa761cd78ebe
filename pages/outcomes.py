"""Outcomes: every outcome at its own threshold, their averages, and one goal for all."""

import streamlit as st

from metrics.analyses.outcomes.summary import compute_outcome_summary
from metrics.analyses.threshold_selection.locking import restrict_goal_to_data
from metrics.api.outcomes import apply_goal, has_lock
from metrics.errors import Message
from metrics.settings import Goal
from metrics.views.elements import formats, text
from metrics.views.elements.markup import div
from metrics.views.outcomes import cards
from pages.components.page import Page
from pages.components.tabs import show_lazy_section
from pages.components.threshold_selection.editor import show_goal_editor

page = Page("Outcomes")
workspace, analysis = page.workspace, page.analysis


def use_goal(goal: Goal) -> None:
    updated = apply_goal(workspace.analysis, goal)
    workspace.settings, parts = updated.settings, updated.get_outcome_analyses().items()
    for problem, names in {
        "No threshold meets the goal for": [name for name, p in parts if p.infeasible_models],
        "Locked, so not moved:": [name for name, part in parts if has_lock(part)],
    }.items():
        if names:
            message = text.escape_widget_text(f"{problem} {formats.join_with_and(names)}.")
            st.toast(message, icon=":material/info:", duration="infinite")


def show_goal() -> None:
    goal = restrict_goal_to_data(
        page.settings.goal or Goal(), analysis.dataset, page.settings.fairness
    )
    show_goal_editor(page, goal)
    st.button("Apply to every outcome", type="primary", on_click=use_goal, args=(goal,))


with st.spinner("Evaluating every outcome"):
    summary = compute_outcome_summary(analysis)
unit = analysis.dataset.selection.unit
if warnings := [
    text.format_message(Message(t"{name}: {notice.text}"))
    for name, dataset in analysis.dataset.split_outcomes().items()
    for notice in dataset.notices
    if notice.warning and notice not in analysis.dataset.notices
]:
    with st.expander(f"Warnings on other outcomes ({len(warnings)})", icon=":material/help:"):
        st.warning("  \n".join(warnings))
page.show_slider()
with st.container(horizontal=True, vertical_alignment="center"):
    name = text.escape_widget_text(analysis.outcome)
    st.caption(f"The slider and every other page show **{name}**. Choose another at the top.")
    if st.button(f"Explore {name}", icon=":material/tune:"):
        st.switch_page("pages/explore.py")
if page.predictions.scale != "binary":
    show_lazy_section("One goal for every outcome", show_goal, "goal-for-all")
has_rivals = any(len(each.models) > 1 for each in analysis.dataset.outcomes.values())
content = div(
    "tl-stack",
    cards.build_workload_card(summary, unit),
    summary.matrix and cards.build_matrix_card(summary.matrix, unit),
    cards.build_outcomes_card(summary, analysis.outcome, with_models=has_rivals),
)
page.show_panel("outcomes", content)
