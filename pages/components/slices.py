"""Passes a slice from Where it fails to Cases."""

import streamlit as st

from metrics.views.elements import text
lazy from metrics.analyses.slices.search import Slice
lazy from metrics.views.slices.sentences import describe_conditions

from ..runtime.navigation import PAGES_DIRECTORY
from ..runtime.workspace import Workspace

_KEY = "open-slice"


def open_slice_cases(workspace: Workspace, slice_: Slice) -> None:
    """Switch to the Cases page, at the errors of `slice_`."""
    st.session_state[_KEY] = _get_scope(workspace), slice_
    st.session_state["cell"] = "fn" if slice_.metric == "recall" else "fp"
    st.switch_page(PAGES_DIRECTORY / "cases.py")


def show_slice_filter(workspace: Workspace) -> Slice | None:
    """Return the open slice, and show a button that closes it. Other rows or models close it."""
    scope, slice_ = st.session_state.get(_KEY, (None, None))
    if scope != _get_scope(workspace):
        st.session_state.pop(_KEY, None)
        return None
    where = text.escape_widget_text(describe_conditions(slice_.conditions))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/filter_alt: Listing only cases where **{where}**.", width="content")
        st.button("List all cases", on_click=lambda: st.session_state.pop(_KEY, None))
    return slice_


def _get_scope(workspace: Workspace) -> tuple[object, ...]:
    return workspace.dataset.digest, workspace.dataset.selection, workspace.analysis.model
