"""Connects a Streamlit session to its browser tab's workspace."""

import secrets
from copy import copy

import streamlit as st

from metrics.terminology import set_terms

from . import live, session_store, startup
from .workspace import Workspace


def get_workspace() -> Workspace:
    """Return this tab's workspace, with the threshold that the browser last reported."""
    state = st.session_state
    visitor_key = session_store.get_visitor_key(st.context.cookies)
    if "workspace" not in state:
        state.tab_id, state.workspace = _restore_tab(visitor_key)
    if visitor_key:
        session_store.SESSION_STORE.put(visitor_key, state.tab_id, state.workspace)
    set_terms(state.workspace.settings.terms)
    live.apply_cursor_report(state.workspace)
    return state.workspace


def _restore_tab(visitor_key: str | None) -> tuple[str, Workspace]:
    """Return the tab ID and the workspace for a new session."""
    tab_id, source = secrets.token_hex(8), None
    if visitor_key and (tabs := session_store.SESSION_STORE.get_tabs(visitor_key)):
        previous_id, was_unloaded = live.request_previous_tab()
        # A new tab continues from the most recent one. A reloaded tab gets only its own work.
        source = tabs.get(previous_id or next(reversed(tabs)))
        # A duplicated tab inherits the ID of a tab that is still open, and must not overwrite it.
        if previous_id and was_unloaded:
            tab_id = previous_id
    template = source or Workspace(*startup.get_initial_state(), startup.initial_cache)
    return tab_id, _copy_workspace(template)


def _copy_workspace(source: Workspace) -> Workspace:
    """Copy every mutable container, so that no tab changes another's state."""
    workspace = copy(source)
    for name, value in vars(source).items():
        if name in ("draft", "cache") or isinstance(value, dict | list | set):
            setattr(workspace, name, copy(value))
    return workspace
