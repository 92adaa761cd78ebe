"""The second file of Lock and test: its upload, and corrections to how it is read."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from metrics.api.provenance.retest import (
    ALL_ROWS,
    match_columns,
    prepare_test_data,
    read_test_table,
)
from metrics.dataset.dataset import Dataset
from metrics.errors import AmbiguousInputError, InputError
from metrics.io import Table, infer_selection
from metrics.io.cells import labels
from metrics.settings import Selection
from metrics.views.elements import text

from ...runtime.workspace import SecondFile, Workspace
from ..controls import bind_widget
from ..page import Page
from ..uploads import take_upload

_WIDTH = 200


def load_second_file(page: Page) -> Dataset | None:
    """Draw the upload and its controls, and return the prepared data if there is any."""
    workspace = page.workspace
    if upload := take_upload("A file with the same outcome and score, from other patients"):
        content = upload.getvalue()
        table = read_test_table(content, workspace.dataset.selection, name=upload.name)
        retained_content = content if table.sheets or table.encoding else None
        workspace.second_file = SecondFile(table, retained_content)
    if (file := workspace.second_file) is None:
        return None

    def prepare_file() -> Dataset | InputError:
        try:
            return prepare_test_data(
                page.analysis, workspace.table, file.table, file.filters, file.changes
            )
        except InputError as error:
            return error

    prepared = get_file_result(page, "dataset", prepare_file)
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{text.escape_widget_text(file.table.name)}**", width="stretch")
            if file.content is not None:
                _show_reader_controls(workspace, file.table)
            remove = partial(setattr, workspace, "second_file", None)
            st.button("Remove", type="tertiary", icon=":material/close:", on_click=remove)
        if isinstance(prepared, Dataset):
            _show_controls(workspace, file, prepared.selection)
            return prepared
        selection = get_file_result(page, "guess", lambda: _guess_columns(page, file))
        _show_controls(workspace, file, selection)
        if isinstance(prepared, AmbiguousInputError):
            st.info(text.format_message(prepared.question), icon=":material/help:")
            for reading in prepared.readings:
                apply_reading = partial(_update_selection, workspace, **reading.changes)
                st.button(text.escape_widget_text(reading.description), on_click=apply_reading)
            return None
    raise prepared


def get_file_result[T](page: Page, name: str, compute: Callable[[], T], *inputs: object) -> T:
    """Cache `compute()` on the second file, so that the result is freed with the file."""
    file, dataset = page.workspace.second_file, page.workspace.dataset
    assert file is not None
    context = dataset.digest, dataset.selection, page.analysis.model, page.methods
    return file.results.get_or_compute(name, compute, *context, *inputs, max_size=1)


def _guess_columns(page: Page, file: SecondFile) -> Selection:
    """Return what the controls show for a file that cannot be prepared yet."""
    selection = page.analysis.dataset.selection
    # The positive value stays empty until it is chosen, so that choosing it is a change.
    positive = file.changes.get("positive")
    with suppress(InputError):
        selection = match_columns(
            page.analysis, selection, page.workspace.table, file.table, file.changes
        )
        unfiltered = replace(selection, positive=positive, filters={}, conditions=())
        guessed = infer_selection(file.table, unfiltered)
        selection = replace(selection, label=guessed.label)
    return replace(selection, positive=positive)


def _update_selection(workspace: Workspace, **changes: Any) -> None:
    """Correct fields of the second file's selection. Another outcome column resets its values."""
    assert workspace.second_file is not None
    label_fields = ("positive", "other_positives", "negatives", "score_class")
    outdated = label_fields if "label" in changes else ()
    retained = {k: v for k, v in workspace.second_file.changes.items() if k not in outdated}
    workspace.second_file = replace(workspace.second_file, changes=retained | changes)


def _set_reader_option(workspace: Workspace, name: str, value: Any) -> None:
    file = workspace.second_file
    assert file is not None
    options = {**file.reader_options, name: value}
    table = read_test_table(
        file.content, workspace.dataset.selection, name=file.table.name, **options
    )
    workspace.second_file = replace(file, table=table, reader_options=options)


def _show_reader_controls(workspace: Workspace, table: Table) -> None:
    def show_control(widget: Any, label: str, name: str, *args: Any, **options: Any) -> None:
        apply, value = partial(_set_reader_option, workspace, name), getattr(table, name)
        bind_widget(widget, label, *args, key=f"test-{name}", value=value, apply=apply, **options)

    with st.popover("Layout", type="tertiary", icon=":material/tune:"):
        if len(table.sheets) > 1:
            show_control(st.selectbox, "Sheet", "sheet", table.sheets)
        if table.header_row is not None:
            show_control(st.number_input, "Header row", "header_row", min_value=0)
        if table.encoding is not None:
            show_control(st.text_input, "Encoding", "encoding")


def _show_controls(workspace: Workspace, file: SecondFile, selection: Selection) -> None:
    table = file.table

    change = partial(_update_selection, workspace)

    def set_positives(values: list[str]) -> None:
        change(positive=next(iter(values), None), other_positives=tuple(values[1:]), negatives=None)

    def set_score(name: str | None) -> None:
        change(scores=(name,) if name else None)

    def set_filters(values: list[str]) -> None:
        assert workspace.second_file is not None
        workspace.second_file = replace(workspace.second_file, filters=(ALL_ROWS, *values))

    def show_control(widget: Any, label: str, options: Any, **extra: Any) -> None:
        bind_widget(widget, label, options, key=f"test-{label}", width=_WIDTH, **extra)

    def select_one(label: str, options: Any, value: str | None, apply: Any) -> None:
        value = value if value in options else None
        show_control(st.selectbox, label, options, value=value, apply=apply, index=None)

    def select_many(label: str, options: Any, values: Any, apply: Any, **extra: Any) -> None:
        values = [value for value in values if value in options]
        show_control(st.multiselect, label, options, value=values, apply=apply, **extra)

    outcomes: list[str] = []
    with suppress(InputError):
        outcomes = list(labels.get_label_classes(table.get_column(selection.label or "")).values())
    positives = [selection.positive, *selection.other_positives]
    others = [value for value in outcomes if value not in positives]
    filters = _format_filters(selection) if file.filters is None else file.filters[1:]
    with st.container(horizontal=True, vertical_alignment="top"):
        select_one(
            "Outcome column", table.columns, selection.label, lambda name: change(label=name)
        )
        select_many("Positive values", outcomes, positives, set_positives)
        if len(outcomes) > 2 and selection.positive is not None:
            select_many(
                "Negative values",
                others,
                others if selection.negatives is None else selection.negatives,
                lambda values: change(negatives=tuple(values)),
                help="Rows with any other outcome are left out.",
            )
        score = next(iter(selection.scores or ()), None)
        select_one("Score column", table.columns, score, set_score)
        select_many(
            "Filter",
            list(dict.fromkeys([*filters, *_format_filters(workspace.dataset.selection)])),
            filters,
            set_filters,
            accept_new_options=True,
            placeholder="All rows",
            help="Starts as the first file's filter. Type another, such as site=North or age>=65.",
        )
    bind_widget(
        st.checkbox,
        "Leave out rows whose score is not a number",
        key="test-skip-unreadable",
        value=selection.skip_unreadable,
        apply=lambda is_checked: change(skip_unreadable=is_checked),
    )


def _format_filters(selection: Selection) -> list[str]:
    """Return the filters of `selection` as the user would type them."""
    return [
        *(f"{name}={value}" for name, values in selection.filters.items() for value in values),
        *(f"{item.column}{item.operator}{item.value}" for item in selection.conditions),
    ]
