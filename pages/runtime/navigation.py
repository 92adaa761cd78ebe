"""The sidebar's navigation, which lists a page only if the loaded data supports it."""

# `dataclass` evaluates annotations, which would resolve the lazy imports.
from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import streamlit as st

lazy from metrics.dataset.analysis import Analysis

lazy from .session import get_workspace

PAGES_DIRECTORY = Path(__file__).parents[1]


@dataclass(frozen=True)
class Entry:
    """The script `pages/{name}.py`. With a predicate, it is listed only while that is true.

    Attributes
    ----------
    is_supported : callable, optional
        Whether the page can open.
    is_relevant : callable, optional
        Whether it has enough to show. If not, it still opens from "More pages".
    requirement : str
        What the page needs, which "More pages" shows while it is not listed.
    """

    name: str
    title: str
    icon: str
    is_supported: Callable[[Analysis], bool] | None = None
    needs_outcomes: bool = True
    is_relevant: Callable[[Analysis], bool] | None = None
    requirement: str = ""

    def can_open(self, analysis: Analysis | None) -> bool:
        if analysis and self.needs_outcomes and not analysis.dataset.has_outcomes:
            return False
        return not self.is_supported or bool(analysis and self.is_supported(analysis))

    def is_listed(self, analysis: Analysis | None) -> bool:
        return self.can_open(analysis) and (
            not self.is_relevant or bool(analysis and self.is_relevant(analysis))
        )


def run_navigation(sections: Mapping[str, Sequence[Entry]]) -> None:
    """Show the navigation and run the selected page. The first entry is the default page."""
    workspace = st.session_state.get("workspace")
    analysis = workspace and workspace.analysis

    def create_page(entry: Entry) -> st.Page:
        # A hidden page keeps its URL, so a link to it works once the workspace is restored.
        path = PAGES_DIRECTORY / f"{entry.name}.py"
        visibility: Literal["visible", "hidden"] = (
            "visible" if entry.is_listed(analysis) else "hidden"
        )
        return st.Page(
            path, title=entry.title, icon=f":material/{entry.icon}:", visibility=visibility
        )

    pages = {entry: create_page(entry) for entries in sections.values() for entry in entries}
    menu = {title: [pages[entry] for entry in entries] for title, entries in sections.items()}
    selected = st.navigation(menu, expanded=True)
    if workspace is None:
        # This may stop the run to query the browser, so it must follow st.navigation.
        get_workspace()
        st.rerun()
    if not any(page is selected and entry.can_open(analysis) for entry, page in pages.items()):
        # Data without outcomes has one page of results, which is the last one listed.
        listed = [page for page in pages.values() if page.visibility == "visible"]
        home = next(iter(pages.values()))
        st.switch_page(home if home in listed else listed[-1])
    unlisted = {entry: page for entry, page in pages.items() if page.visibility == "hidden"}
    if unlisted and analysis:
        _show_unlisted_pages(unlisted, analysis)
    selected.run()


def _show_unlisted_pages(pages: Mapping[Entry, st.Page], analysis: Analysis) -> None:
    with st.sidebar.popover("More pages", type="tertiary", key="more-pages"):
        for entry, page in pages.items():
            lacks_outcomes = entry.needs_outcomes and not analysis.dataset.has_outcomes
            with st.container(gap=None):
                st.page_link(page, disabled=not entry.can_open(analysis))
                st.caption("Needs an outcome column." if lacks_outcomes else entry.requirement)
