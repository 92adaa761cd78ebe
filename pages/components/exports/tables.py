"""Any table of the report: to copy into Word, or as a file."""

import re
from functools import partial
from pathlib import Path

import streamlit as st

from metrics.render import exports, spreadsheet
from metrics.views.elements.markup import Raw, tag

from ..controls import show_download_button
from ..page import Page

_COPY = (
    tag("button", "", "Copy for Word", type="button"),
    tag("script", "", Raw((Path(__file__).parent / "copy.js").read_text("utf-8"))),
)


def show_tables(page: Page) -> None:
    builders = exports.get_table_builders(page.analysis)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.selectbox("Table", builders, key="table", persist_state="session", width=300)
        table = page.get_or_compute("table", builders[title], title, page.settings)
        tables, stem = {title: table}, re.sub(r"\W+", "-", title.lower()).strip("-")
        show_download_button("CSV", lambda: spreadsheet.to_csv(table), f"{stem}.csv")
        show_download_button("Excel", lambda: spreadsheet.to_excel(tables), f"{stem}.xlsx")
        texts = {title: exports.build_text_table(page.analysis, title)}
        render_word = partial(exports.to_word, texts)
        show_download_button("For Word", render_word, f"{stem}.html", help="Open it from Word.")
    st.iframe(exports.to_word(texts, *_COPY), height=560, alt="The table")
