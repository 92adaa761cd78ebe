"""The draft's status: loaded, or blocked by a question or an error."""

import streamlit as st

from metrics.errors import Message
from metrics.views import wording
from metrics.views.elements import text

from ...runtime.workspace import Workspace
from .draft import Draft, change_selection, close_analysis, discard_draft
from .planning import show_planning_offer


def show_status(workspace: Workspace, draft: Draft) -> None:
    _show_open_analysis(workspace, draft)
    if draft.problem is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            sample = wording.describe_denominators(workspace.analysis)
            ready = f"{workspace.dataset.name} is ready: {sample}."
            st.success(text.escape_widget_text(ready), icon=":material/check_circle:")
            if st.button("Explore it", type="primary", icon=":material/tune:"):
                next_page = "explore" if workspace.dataset.has_outcomes else "over_time"
                next_page = "outcomes" if workspace.dataset.outcomes else next_page
                st.switch_page(f"pages/{next_page}.py")
        return
    show_planning_offer(draft)
    if draft.readings:
        _show_question(workspace, draft, draft.problem)
    else:
        is_question = draft.table is not None and draft.displayed_selection.positive is None
        show_message = st.warning if is_question else st.error
        show_message(text.format_message(draft.problem), icon=":material/help:")
    with st.container(horizontal=True, vertical_alignment="center"):
        loaded = f"{workspace.dataset.name} is still loaded, as it was."
        st.caption(text.escape_widget_text(loaded), width="content")
        st.button("Go back to it", on_click=discard_draft, args=(workspace,))
        if draft.doubtful is not None:
            st.button(
                "Use this anyway", on_click=draft.accept_dataset, args=(workspace, draft.doubtful)
            )


def _show_question(workspace: Workspace, draft: Draft, question: str) -> None:
    with st.container(border=True, key="question"):
        st.markdown(f":primary[:material/help:] **{text.format_message(question)}**")
        with st.container(horizontal=True):
            for index, reading in enumerate(draft.readings):
                label = reading.description[:1].upper() + reading.description[1:]
                st.button(
                    text.escape_widget_text(label),
                    key=f"reading-{index}",
                    type="primary",
                    on_click=change_selection,
                    args=(workspace,),
                    kwargs=dict(reading.changes),
                )


def _show_open_analysis(workspace: Workspace, draft: Draft) -> None:
    if (analysis := draft.open_analysis) is None:
        return
    if draft.saved is not None:
        state = "is being applied to this data. Correct the choices below, or close it."
    elif analysis.problem:
        state = Message(
            t"is waiting for its data. Upload that now. It does not fit what is loaded: "
            t"{analysis.problem}"
        )
    elif analysis.saved.describe_mismatch(workspace.dataset):
        state = "is open. Data that you upload takes its settings and thresholds."
    else:
        state = "is open, on the data that it was saved with. New uploads take its settings too."
    with st.container(horizontal=True, vertical_alignment="center"):
        message = Message(t"The saved analysis {analysis.name} {state}")
        st.info(text.format_message(message), icon=":material/folder_open:")
        help_text = "Data that you load next starts from the default settings."
        st.button("Close the analysis", help=help_text, on_click=close_analysis, args=(workspace,))
