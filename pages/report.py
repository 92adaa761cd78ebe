"""Report: export the report, its tables and its charts."""

from functools import partial

import streamlit as st

from pages.components.exports import charts, downloads, editor, rule, tables
from pages.components.page import Page
from pages.components.tabs import show_lazy_tabs

page = Page("Report")
with st.container(border=True):
    downloads.show_downloads(page)
tabs = {
    "Report": editor.show_report_editor,
    "Tables": tables.show_tables,
    "Charts": charts.show_charts,
    "Hand over": rule.show_rule,
}
show_lazy_tabs({title: partial(show, page) for title, show in tabs.items()}, key="report-tab")
