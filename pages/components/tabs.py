"""Tabs and expanders whose content is computed only while they are open."""

from collections.abc import Callable, Mapping

import streamlit as st

from .controls import show_input_errors


def show_lazy_tabs(contents: Mapping[str, Callable[[], None]], key: str) -> None:
    tabs = st.tabs(list(contents), key=key, on_change="rerun")
    for tab, draw in zip(tabs, contents.values(), strict=True):
        if tab.open:
            with tab, show_input_errors():
                draw()


def show_lazy_section(
    title: str, draw: Callable[[], None], key: str = "", *, expanded: bool = False
) -> None:
    # A new key makes the section follow `expanded` when that changes.
    section = st.expander(title, expanded, key=key or f"{title}-{expanded}", on_change="rerun")
    if section.open:
        with section:
            draw()
