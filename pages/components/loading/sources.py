"""The Data page's tabs, one for each kind of source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from metrics.api.saved import document
from metrics.core.counts import CELLS
from metrics.io import DEMOS, Table, build_counts_table, build_template_csv
from metrics.io.examples import read_counts_table
from metrics.settings import Settings
from metrics.views.elements.text import escape_widget_text
from metrics.views.wording import CELL_NAMES

from ...runtime.workspace import Workspace
from ..controls import show_download_button, show_input_errors
from ..tabs import show_lazy_tabs
from ..uploads import take_upload
from .draft import (
    Draft,
    InputFile,
    OpenAnalysis,
    add_file,
    build_fresh_settings,
    get_draft,
    load_files,
)


def show_sources(workspace: Workspace) -> None:
    sources = {
        "Upload": _show_upload,
        "Paste": _show_paste,
        "Type a 2×2 table": _show_two_by_two,
        "Demos": _show_demos,
        "Add a model": _show_add_model,
        "Open a saved analysis": _show_saved_analysis,
    }
    tabs = {title: partial(show, workspace) for title, show in sources.items()}
    show_lazy_tabs(tabs, key="source")


@contextmanager
def _show_progress() -> Iterator[Any]:
    """Yield a progress callback, and rerun the script if the block succeeds."""
    bar = st.progress(0.0)
    try:
        yield lambda fraction, description: bar.progress(fraction, escape_widget_text(description))
    finally:
        bar.empty()
    st.rerun()


def _load_own_data(workspace: Workspace, files: list[InputFile], progress: Any) -> None:
    analysis = get_draft(workspace).open_analysis
    load_files(workspace, files, analysis.saved if analysis else None, progress)


def _load_built_in(workspace: Workspace, table: Table, settings: Settings) -> None:
    """An open analysis applies to a built-in table only if it was saved with that table."""
    settings = settings.with_terms(workspace.settings.terms)
    analysis, file = get_draft(workspace).open_analysis, InputFile.from_table(table)
    if analysis and not analysis.saved.describe_mismatch(table):
        load_files(workspace, [file], analysis.saved)
    else:
        Draft(files=(file,), selection=settings.selection, settings=settings).try_load(workspace)


def _wrap_upload(upload: Any) -> InputFile:
    return InputFile(name=upload.name, content=upload.getvalue())


def _show_upload(workspace: Workspace) -> None:
    label = "Predictions: one row per case, with its outcome and score"
    files = take_upload(label, accept_multiple_files=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "CSV, TSV, Excel, Parquet, Feather, JSON, NumPy, SPSS, Stata or SAS. Files chosen "
            "together are joined. For a larger file, run `thresholdlab FILE`."
        )
        show_download_button("Template", build_template_csv, "template.csv", "text/csv")
    if files:
        with _show_progress() as progress:
            _load_own_data(workspace, list(map(_wrap_upload, files)), progress)


def _show_paste(workspace: Workspace) -> None:
    with st.form("paste", border=False):
        label = "Cells copied from a spreadsheet, with their column names"
        pasted = st.text_area(label, height=130)
        submitted = st.form_submit_button("Load the pasted table", type="primary")
    if submitted:
        with _show_progress() as progress:
            file = InputFile(name="Pasted table", content=pasted.encode())
            _load_own_data(workspace, [file], progress)


def _show_two_by_two(workspace: Workspace) -> None:
    loaded_counts = read_counts_table(workspace.table) or dict.fromkeys(CELLS, 0)
    with st.form("two-by-two", border=False):
        # An integer input would truncate 12.7 to 12, whereas `build_counts_table` rejects it.
        counts: dict[str, Any] = {
            cell: column.number_input(
                f"{CELL_NAMES[cell]} ({cell.upper()})",
                min_value=0.0,
                value=float(loaded_counts[cell]),
                step=1.0,
                format="%g",
            )
            for cell, column in zip(CELLS, st.columns(4), strict=True)
        }
        submitted = st.form_submit_button("Load these counts", type="primary")
    if submitted:
        with show_input_errors(), _show_progress():
            _load_built_in(workspace, build_counts_table(**counts), build_fresh_settings(workspace))


def _show_demos(workspace: Workspace) -> None:
    for (key, demo), column in zip(DEMOS.items(), st.columns(len(DEMOS), border=True), strict=True):
        is_clicked = column.button(demo.title, key=f"demo-{key}", width="stretch")
        column.caption(demo.description)
        if is_clicked:
            with _show_progress():
                _load_built_in(workspace, demo.load_table(), demo.settings)


def _show_add_model(workspace: Workspace) -> None:
    upload = take_upload("Another model's scores for the same rows")
    st.caption(
        "Rows are matched on a column that names each row, such as an encounter number, "
        "or by their order if you say so."
    )
    if upload:
        with _show_progress() as progress:
            add_file(workspace, _wrap_upload(upload), progress)


def _show_saved_analysis(workspace: Workspace) -> None:
    upload = take_upload("A saved analysis, from the Report page")
    st.caption("It holds settings and no data. Open it before or after loading the data.")
    if upload:
        with _show_progress() as progress:
            analysis = OpenAnalysis(name=upload.name, saved=document.loads(upload.getvalue()))
            draft = get_draft(workspace)
            if problem := load_files(workspace, draft.files, analysis.saved, progress).problem:
                workspace.draft, analysis = draft, replace(analysis, problem=problem)
            workspace.draft.open_analysis = analysis
