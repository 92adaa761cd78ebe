"""The controls that decide how files become one table. They work even when reading fails."""

from functools import partial

import streamlit as st

from ...runtime.workspace import Workspace
from ..controls import bind_widget
from ..tabs import show_lazy_section
from .draft import Draft, change_selection

_AUTOMATIC = ""
_BY_ORDER = ""
_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Western European (cp1252)",
    "mac_roman": "Western European, Mac (mac_roman)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1255": "Hebrew (cp1255)",
    "cp1256": "Arabic (cp1256)",
    "cp1257": "Baltic (cp1257)",
    "cp874": "Thai (cp874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (cp949)",
}


def show_sheet_and_join(workspace: Workspace, draft: Draft) -> None:
    first, *rest = draft.files
    if len(first.sheets) > 1:
        bind_widget(
            st.selectbox,
            "Sheet",
            first.sheets,
            key="sheet",
            value=first.table.sheet if first.table else first.options.get("sheet"),
            apply=lambda sheet: change_selection(workspace, sheet=sheet),
        )
    if rest and all(file.table for file in draft.files):
        assert first.table is not None
        selection = draft.selection
        key = _BY_ORDER if selection.join_by_order else selection.join_on
        bind_widget(
            st.selectbox,
            "Join the files on",
            list(dict.fromkeys([*first.table.columns, key or _BY_ORDER, _BY_ORDER])),
            key="join",
            value=key,
            apply=lambda name: change_selection(
                workspace, join_on=name or None, join_by_order=name == _BY_ORDER
            ),
            format_func=lambda name: name or "(row order)",
            index=None if key is None else 0,
        )


def show_read_options(workspace: Workspace, draft: Draft) -> None:
    """Show the header row and encoding, for the formats that have them."""
    files = [file for file in draft.files if file.content is not None]
    has_failed = any(file.table is None for file in files)
    tables = [file.table for file in files if file.table is not None]
    has_header = has_failed or any(table.header_row is not None for table in tables)
    has_encoding = has_failed or any(table.encoding for table in tables)
    if has_header or has_encoding:
        is_set = any(file.options.keys() - {"sheet"} for file in files)
        show = partial(_show_options, workspace, draft, has_header, has_encoding)
        show_lazy_section("How to read the file", show, expanded=has_failed or is_set)


def _show_options(workspace: Workspace, draft: Draft, has_header: bool, has_encoding: bool) -> None:
    file = next(file for file in draft.files if file.content is not None)
    header_row, encoding = file.options.get("header_row"), file.options.get("encoding", _AUTOMATIC)
    detected_row = file.table.header_row if file.table else None
    detected_encoding = file.table.encoding if file.table and not encoding else None
    labels = _ENCODINGS | {_AUTOMATIC: "Automatic"}
    if detected_encoding:
        labels[_AUTOMATIC] += f": {_ENCODINGS.get(detected_encoding, detected_encoding)}"
    with st.container(horizontal=True):
        if has_header:
            bind_widget(
                partial(st.number_input, value=None),
                "Row of the column names",
                key="header-row",
                value=detected_row if header_row is None else header_row,
                apply=lambda row: change_selection(workspace, header_row=row),
                min_value=0,
                step=1,
                placeholder="Automatic",
                help="As your spreadsheet numbers it. 0 means that the file has no column names.",
            )
        if has_encoding:
            bind_widget(
                st.selectbox,
                "Encoding",
                list(dict.fromkeys([_AUTOMATIC, *_ENCODINGS, encoding])),
                key="encoding",
                value=encoding,
                apply=lambda name: change_selection(workspace, encoding=name or None),
                format_func=lambda name: labels.get(name, name),
                accept_new_options=True,
                help="Change it if letters look wrong. You can also type an encoding's name.",
            )
