"""Where it fails: confirmed slices with more misses or false alarms, each opening its cases."""

import streamlit as st

from metrics.views.elements import text
from metrics.views.registry.slices import search_slices
from metrics.views.slices import sentences
from metrics.views.slices.cards import build_slice_card
from pages.components.controls import bind_setting
from pages.components.page import Page
from pages.components.slices import open_slice_cases

page = Page("Where it fails")
page.show_slider()
with st.spinner("Searching the columns"):
    search = search_slices(page.analysis)

excluded = [name for name, reason in search.skipped.items() if reason == "excluded"]
if search.columns or excluded:
    bind_setting(
        page.workspace,
        "views.exclude_from_slices",
        st.multiselect,
        "Columns not to search",
        sorted([*search.columns, *excluded]),
        value=excluded,
        placeholder="None",
        help="Leave out what is recorded after the outcome, such as the length of stay.",
        width=420,
    )

if not search.slices:
    message = sentences.NO_SLICES if search.columns else sentences.NO_COLUMNS
    st.info(message, icon=":material/info:")
for index, slice_ in enumerate(search.slices):
    row = st.container(
        border=True, horizontal=True, vertical_alignment="center", key=f"slice-row-{index}"
    )
    with row.container():
        unit = page.analysis.dataset.selection.unit
        page.show_panel(f"slice-{index}", build_slice_card(slice_, unit))
    label = f"See {sentences.ERROR_NAMES[slice_.metric]}"
    if row.button(label, key=f"open-slice-{index}", width=150):
        open_slice_cases(page.workspace, slice_)

if search.columns:
    bias = f" {sentences.SELECTION_BIAS}" if search.slices else ""
    method = sentences.describe_method(len(search.columns))
    st.caption(f"{method}{bias} The search runs again when you release the slider.")
for line in sentences.describe_skipped_columns(search):
    st.caption(text.escape_widget_text(line))
