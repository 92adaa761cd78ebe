"""Data: load predictions, check the columns, and account for every row."""

from functools import partial

import streamlit as st

from metrics.render import spreadsheet
from metrics.views import flow
from metrics.views.elements.parts import build_card
from metrics.views.preview import build_preview_card
from metrics.views.registry.data import describe_selection
from metrics.views.report.layout import build_block
from pages.components.controls import show_input_errors
from pages.components.loading.columns import ColumnChoices
from pages.components.loading.draft import get_draft
from pages.components.loading.reading import show_read_options, show_sheet_and_join
from pages.components.loading.sources import show_sources
from pages.components.loading.status import show_status
from pages.components.notices import show_notices
from pages.components.page import Page

page = Page("Data", with_model=False, with_warnings=False, needs_outcomes=False)
workspace, dataset = page.workspace, page.analysis.dataset
show_sources(workspace)
draft = get_draft(workspace)
show_status(workspace, draft)

left, right = st.columns(2, gap="medium")
engine = draft.table and draft.table.engine
with left:
    if engine:
        roles = next(describe_selection(dataset.selection, ()))
        page.show_panel("roles", build_card(f"Counted in {engine}", build_block(roles)))
        st.caption("To change columns or filters, open the table again with other options.")
    else:
        show_sheet_and_join(workspace, draft)
        if draft.table is not None:
            ColumnChoices(workspace, draft.table, draft).show_controls()
        show_read_options(workspace, draft)
with right:
    if not draft.problem:
        show_notices(dataset)
        page.show_cached_panel(
            "flow", lambda: flow.build_flow_card(dataset.flows, dataset.selection.unit)
        )
        if not engine and any(item.exclusions for item in dataset.flows.values()):
            st.download_button(
                "List every row left out",
                lambda: spreadsheet.to_csv(flow.list_excluded_rows(dataset.flows)),
                "rows-left-out.csv",
                "text/csv",
                on_click="ignore",
                icon=":material/download:",
            )
    if not engine and (table := draft.table or draft.files[0].table):
        key = table.name, table.digest, table.sheet, table.header_row, table.encoding, table.columns
        with show_input_errors():
            page.show_cached_panel("preview", partial(build_preview_card, table), key)
