"""Glossary: the definition and formula of each term."""

import streamlit as st

from metrics.views.glossary import build_glossary
from pages.components.page import Page

page = Page("Glossary", with_model=False)
search = st.text_input(
    "Find a term",
    placeholder="Find a term, such as AUC or grey zone",
    icon=":material/search:",
    label_visibility="collapsed",
)
page.show_panel("glossary", build_glossary(page.settings, search))
