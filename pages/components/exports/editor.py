"""The report's options, beside a preview."""

from functools import partial

import streamlit as st

from metrics.render import report
from metrics.views import wording
from metrics.views.elements import text

from ..controls import bind_setting
from ..page import Page
from ..rationale import show_rationale_controls

_PAPERS = {"auto": "The printer's", "a4": "A4", "letter": "Letter"}
# With more rows, rendering the preview would delay the downloads.
_MAX_PREVIEW_ROWS = 100_000


def show_report_editor(page: Page) -> None:
    left, right = st.container(key="report-editor").columns([1, 2.2], gap="medium")
    with left:
        _show_options(page)
    with right:
        _show_preview(page)


def _show_options(page: Page) -> None:
    workspace, options = page.workspace, page.settings.report

    bind = partial(bind_setting, workspace)

    titles = report.list_section_titles(page.analysis)

    def include_sections(keys: list[str]) -> None:
        is_all = set(keys) == set(titles)
        workspace.update_section("report", sections=None if is_all else tuple(keys))

    bind("report.title", st.text_input, "Title")
    placeholder = "Where the data is from, and who decides"
    bind("report.notes", st.text_area, "Notes", placeholder=placeholder)
    rule = wording.describe_rule(page.predictions, page.analysis.threshold.value)
    st.markdown(f"**{text.escape_widget_text(rule)}**")
    show_rationale_controls(workspace)
    included = titles if options.sections is None else options.sections
    bind(
        "report.sections",
        st.pills,
        "Sections",
        list(titles),
        value=[key for key in titles if key in included],
        apply=include_sections,
        selection_mode="multi",
        format_func=titles.get,
        wrap=True,
    )
    bind(
        "report.paper",
        st.segmented_control,
        "Paper size",
        list(_PAPERS),
        format_func=_PAPERS.get,
        required=True,
        help="For a PDF, open the downloaded report and print it.",
    )


def _show_preview(page: Page) -> None:
    is_large = len(page.predictions.cohort) > _MAX_PREVIEW_ROWS
    if is_large and not st.toggle("Show a preview", key="preview", persist_state="session"):
        return
    with st.container(border=True):
        st.iframe(report.render_report(page.analysis), height=720, alt="Preview of the report")
