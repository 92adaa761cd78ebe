"""Cases: the rows behind each cell of the matrix."""

import math
from functools import partial
from typing import Any

import streamlit as st

from metrics import InputError
from metrics.analyses import cases
from metrics.render import spreadsheet
from metrics.views import wording
from metrics.views.cases import (
    MEANINGS,
    ORDERS,
    build_case_table,
    convert_numeric_columns,
    describe_extent,
    find_long_text_columns,
    parse_sortable_columns,
    select_leading_columns,
)
from metrics.views.elements import text
from metrics.views.live.matrix import build_matrix
from pages.components.controls import show_download_button
from pages.components.page import Page
from pages.components.slices import show_slice_filter
lazy from metrics.analyses.slices.search import mark_slice_entries

ROWS_PER_PAGE = 100
# Writing a workbook takes several seconds for each million cells.
MAX_EXCEL_CELLS = 1_000_000
LIST_HEIGHT = 400

page = Page("Cases")
analysis, table = page.analysis, page.workspace.table
table.require_rows()
threshold = analysis.threshold.value
page.show_slider()

# Fixed widths make the two wrap, where columns would squeeze them.
top = st.container(horizontal=True, gap="medium")
left, right = top.container(width=560), top.container(width=400)
with left:
    page.show_live_panel("matrix", lambda: build_matrix(page.counts))
with right:
    select: Any = partial(st.segmented_control, required=True, wrap=True, persist_state="session")
    format_cell, format_order = wording.CELL_NAMES.__getitem__, ORDERS.__getitem__
    # Not the widget's default, because opening a slice also sets it.
    st.session_state.setdefault("cell", "fn")
    cell = select("Show", list(MEANINGS), format_func=format_cell, key="cell")
    order = select(
        "Order", list(ORDERS), default="confident", format_func=format_order, key="order"
    )

entries = cases.find_cell_entries(page.predictions, threshold, cell, order)
if slice_ := show_slice_filter(page.workspace):
    entries = entries[mark_slice_entries(analysis.dataset, analysis.model, slice_)[entries]]
name = wording.CELL_NAMES[cell]
if not len(entries):
    st.info(f"No case falls under “{name}” at this threshold.", icon=":material/info:")
    st.stop()


def render_csv() -> bytes:
    return spreadsheet.to_csv(build_case_table(analysis, table, entries))


def render_excel() -> bytes:
    rows = build_case_table(analysis, table, entries)
    frame = convert_numeric_columns(rows, analysis.dataset.selection.id)
    return spreadsheet.to_excel({name: frame})


with right:
    downloads = st.container(horizontal=True)
    stem = f"{name.lower().replace(' ', '-')}-at-{threshold:.10g}"
    stem += "-in-slice" if slice_ else ""
    fraction = len(entries) / len(page.predictions.cohort)
    is_too_large = fraction * len(table) * len(table.columns) > MAX_EXCEL_CELLS
    for kind, build, suffix in (("CSV", render_csv, "csv"), ("Excel", render_excel, "xlsx")):
        is_disabled = is_too_large and kind == "Excel"
        help_text = "Too many rows for a workbook. Use CSV." if is_disabled else None
        with downloads:
            file_name = f"{stem}.{suffix}"
            show_download_button(
                f"Download {kind}", build, file_name, disabled=is_disabled, help=help_text
            )
    st.caption("Downloads hold every column of these rows, identifiers included.")

view = (analysis.model, threshold, cell, order, slice_ and slice_.ranges, len(entries))
# The pager is below the table, because the table's toolbar covers whatever is above it.
heading, listing = st.container(), st.container()
with st.container(horizontal=True, horizontal_alignment="center"):
    page_count = math.ceil(len(entries) / ROWS_PER_PAGE)
    # A new key goes back to the first page whenever the list changes.
    page_number = st.pagination(page_count, key=f"page-{view}", width=340) if page_count > 1 else 1
start = (page_number - 1) * ROWS_PER_PAGE
visible = entries[start : start + ROWS_PER_PAGE]
extent = describe_extent(analysis, start + 1, start + len(visible), len(entries))
heading.markdown(f"**{name}.** {MEANINGS[cell]} {text.escape_widget_text(extent)}")
columns, all_columns = select_leading_columns(analysis, table.columns), list(table.columns)
if columns != all_columns and right.toggle(
    f"List all {len(all_columns):,} columns, not just {len(columns):,}",
    key="every-column",
    persist_state="session",
):
    columns = all_columns
try:
    build_rows = partial(build_case_table, analysis, table, visible, columns)
    rows = page.get_or_compute("cases", build_rows, view, page_number, len(columns))
except InputError as error:
    # Rows of a Parquet file are read from disk, where it may have changed since loading.
    st.error(text.escape_widget_text(str(error)), icon=":material/error:")
    st.stop()
rows, number_formats = parse_sortable_columns(rows)
config = {name: st.column_config.NumberColumn(format=f) for name, f in number_formats.items()}
show_rows: Any = partial(st.dataframe, rows, hide_index=True, placeholder="", column_config=config)
if note_columns := find_long_text_columns(rows):
    table_area, reading_area = listing.columns([3, 2])
    with table_area:
        event = show_rows(
            height=LIST_HEIGHT,
            key=f"rows-{view}-{page_number}",
            on_select="rerun",
            selection_mode="single-row-required",
        )
    index = min(next(iter(event.selection.rows), 0), len(rows) - 1)
    with reading_area.container(height=LIST_HEIGHT, border=True, key="reading-pane"):
        st.caption(f"Row {rows.iloc[index, 0]}. Select another at the left edge of the table.")
        for column in note_columns:
            st.markdown(f"**{text.escape_widget_text(column)}**")
            st.text(rows[column].fillna("").iloc[index] or "(blank)")
else:
    with listing:
        show_rows()
