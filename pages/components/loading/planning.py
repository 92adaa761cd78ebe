"""When the app offers to plan a review."""

import streamlit as st

lazy from metrics.dataset.analysis import Analysis
lazy from metrics.io.outcomes import NO_OUTCOME
lazy from metrics.io.unlabelled import is_filled

lazy from .draft import Draft


def _lacks_outcomes(draft: Draft | None) -> bool:
    if draft is None or draft.problem is None or draft.table is None:
        return False
    label = draft.displayed_selection.label
    return not (label and is_filled(draft.table, label))


def can_plan_review(analysis: Analysis) -> bool:
    """Return whether the pending table has no outcomes, or most of the loaded rows have none."""
    workspace = st.session_state.workspace
    if workspace.draft and workspace.draft.problem:
        return _lacks_outcomes(workspace.draft)
    flow = analysis.flow
    blank_count = sum(item.count for item in flow.exclusions if item.reason == NO_OUTCOME)
    is_unlabelled = not analysis.dataset.has_outcomes or blank_count > flow.rows_used
    has_strata = bool(analysis.dataset.selection.review_strata)
    return (is_unlabelled or has_strata) and not (workspace.table.preset or workspace.table.engine)


def show_planning_offer(draft: Draft) -> None:
    if not _lacks_outcomes(draft):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info("No outcomes yet? Scores are enough to choose which charts to review.")
        if st.button("Plan the review", type="primary", icon=":material/checklist:"):
            st.switch_page("pages/plan_review.py")
