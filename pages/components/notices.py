"""Notices and warnings about how the data was read."""

import streamlit as st

from metrics.dataset.analysis import Analysis
from metrics.dataset.dataset import Dataset
from metrics.views.elements import text

from ..runtime.workspace import Workspace


def show_data_warnings(workspace: Workspace, *, all_models: bool) -> None:
    """Show the warnings about the loaded data, and say if newer data has not replaced it."""
    if (draft := workspace.draft) is not None and draft.problem:
        names = " + ".join(file.name for file in draft.files)
        is_same_table = draft.table is workspace.table
        subject = "Your last change" if is_same_table else names
        message = (
            f"{subject} is waiting for an answer on the Data page. Until then this page shows "
            f"{workspace.dataset.name}, as it was."
        )
        st.info(text.escape_widget_text(message), icon=":material/pending:")
    show_warnings(workspace.analysis, all_models=all_models)


def show_warnings(analysis: Analysis, *, all_models: bool = False) -> None:
    """Show the selected model's warnings, except "hard_labels", which the slider explains."""
    warnings = [
        text.format_message(notice.text)
        for notice in analysis.dataset.notices
        if notice.warning
        and (all_models or notice.model in (None, analysis.model))
        and notice.kind != "hard_labels"
    ]
    if warnings:
        st.warning("  \n".join(warnings), icon=":material/help:")


def show_notices(dataset: Dataset) -> None:
    for notice in dataset.notices:
        if notice.warning:
            st.warning(text.format_message(notice.text), icon=":material/help:")
    if messages := [text.format_message(n.text) for n in dataset.notices if not n.warning]:
        st.info("\n\n".join(messages), icon=":material/info:")
