"""The main downloads, and the switch that decides what every export may hold."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from metrics.api.saved import document
from metrics.dataset.analysis import Analysis
from metrics.render import exports, model_card, presentation, report, spreadsheet
lazy from metrics.render.word import render_word

from ..controls import bind_setting, show_download_button
from ..page import Page
from . import banner


def show_downloads(page: Page) -> None:
    workspace = page.workspace

    def offer_download(
        label: str, render: Callable[[Analysis], Any], name: str, **options: Any
    ) -> None:
        show_download_button(label, lambda: render(workspace.analysis), name, **options)

    def render_workbook(analysis: Analysis) -> bytes:
        return spreadsheet.to_excel(exports.build_tables(analysis))

    with st.container(horizontal=True):
        offer_download("Report", report.render_report, "threshold-report.html", type="primary")
        offer_download("Presentation", presentation.render_presentation, "presentation.html")
        # The lambda defers importing python-docx until the click.
        offer_download("Word", lambda analysis: render_word(analysis), "paper.docx")
        offer_download("Model card", model_card.render_model_card, "model-card.md")
        offer_download("All tables (Excel)", render_workbook, "tables.xlsx")
        offer_download(
            "Saved analysis",
            document.dumps,
            "analysis.json",
            help="Every setting and no rows, to reopen under Data. Thresholds, filter values and "
            "group names are kept exactly, so it is for your own team.",
        )
    label = "This data is public or de-identified"
    bind_setting(workspace, "report.full_detail", st.toggle, label, key="full-detail")
    banner.show_banner(page)
