"""The record of why, and when, the threshold was chosen."""

import streamlit as st

from ..runtime.workspace import Workspace
from .controls import bind_widget


def show_rationale_controls(workspace: Workspace) -> None:
    threshold = workspace.analysis.threshold

    def set_rationale(rationale: str) -> None:
        workspace.set_threshold(workspace.analysis.threshold.with_rationale(rationale.strip()))

    def set_advance_statement(is_stated: bool) -> None:
        workspace.set_threshold(workspace.analysis.threshold.with_advance_statement(is_stated))

    bind_widget(
        st.text_input,
        "Why this threshold",
        key="rationale",
        value=threshold.rationale,
        apply=set_rationale,
        placeholder="The reason goes into the report",
    )
    bind_widget(
        st.checkbox,
        "Fixed before seeing this data",
        key="in-advance",
        value=threshold.origin == "advance",
        apply=set_advance_statement,
        disabled=not threshold.can_predate_data,
        help="Exports give this as your statement.",
        wrap=True,
    )
