"""Lock and test: fix the threshold, then try it on a second file or on a split."""

from dataclasses import replace
from functools import partial

import streamlit as st

from metrics.api.provenance.independence import reference_sample
from metrics.api.provenance.retest import run_test
from metrics.dataset.dataset import Dataset
from metrics.dataset.locking import apply_locked_criteria, build_split_selection, lock_threshold
from metrics.errors import InputError
from metrics.io import Table, prepare, vocabulary
from metrics.settings import Selection
from metrics.views import wording
from metrics.views.elements import text
from metrics.views.flow import build_flow_card
from metrics.views.threshold_selection import retest as retest_view
from metrics.views.threshold_selection.goals import describe_goal

from ..page import Page
from ..rationale import show_rationale_controls
from .second_file import get_file_result, load_second_file

_MAX_SPLIT_LEVELS = 30


def show_lock_tab(page: Page) -> None:
    st.caption(
        "A fair test uses patients who played no part in choosing the threshold. "
        "Lock it first, so that the result cannot steer the choice."
    )
    _show_lock(page)
    if engine := page.workspace.table.engine:
        st.info(
            f"A test needs rows, and only counts came back from {engine}. Save the analysis, and "
            "open it on the test data."
        )
        return
    source = st.segmented_control(
        "Test it on",
        ["A second file", "A split of this file"],
        default="A second file",
        required=True,
        key="test-source",
        persist_state="session",
    )
    (_show_second_file if source == "A second file" else _show_split)(page)


def _show_lock(page: Page) -> None:
    workspace, threshold = page.workspace, page.analysis.threshold

    def unlock_threshold() -> None:
        workspace.set_threshold(workspace.analysis.threshold.unlock())

    def set_lock() -> None:
        workspace.set_threshold(lock_threshold(workspace.analysis))

    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        if threshold.locked:
            st.button("Unlock", icon=":material/lock_open:", on_click=unlock_threshold)
        else:
            st.button(
                "Lock the threshold", icon=":material/lock:", type="primary", on_click=set_lock
            )
        show_rationale_controls(workspace)
    settings = apply_locked_criteria(page.analysis).settings
    if settings.goal is not None:
        state = "Locked with the goal" if threshold.locked else "Locking also fixes the goal"
        st.caption(text.escape_widget_text(f"{state}: {describe_goal(settings.goal, settings)}"))


def _show_second_file(page: Page) -> None:
    workspace, dataset = page.workspace, load_second_file(page)
    if dataset is not None and workspace.second_file is not None:
        table = workspace.second_file.table
        _show_test(page, None, table, dataset, (workspace.dataset.name, table.name))


def _show_split(page: Page) -> None:
    table, selection = page.workspace.table, page.workspace.dataset.selection
    columns = page.get_or_compute("split-columns", lambda: _list_split_columns(table, selection))
    if not columns:
        st.info("No column divides this file into parts. Add one, such as a split, site or year.")
        return
    with st.container(horizontal=True):
        help_text = "Best is a column that marks the rows held out, or else a site or a year."
        column = st.selectbox(
            "Split by", columns, key="split-by", help=help_text, persist_state="session", width=240
        )
        filtered = selection.filters.get(column, ())
        values = list(table.count_levels(column) or ())
        options = [value for value in values if value not in filtered]
        held_out = st.multiselect(
            "Test on", options, key=f"held-out-{column}", persist_state="session", width=320
        )
    if not held_out:
        return
    remaining = filtered or [value for value in values if value not in held_out]
    if not remaining:
        raise InputError("Leave at least one value out of the test, to choose the threshold on.")
    first, second = (
        _prepare_test_data(page, table, build_split_selection(page.analysis, column, part))
        for part in (remaining, held_out)
    )
    if not filtered:
        help_text = "Every page then uses only the other rows. Undo it with the filter under Data."
        hold_out = partial(_hold_out_rows, page, first)
        st.button("Set the test rows aside", help=help_text, on_click=hold_out)
    names = (f"{column}: {', '.join(remaining)}", f"{column}: {', '.join(held_out)}")
    _show_test(page, first, table, second, names)


def _list_split_columns(table: Table, selection: Selection) -> list[str]:
    """Return the columns to split by, with filtered ones first, then those named like a split."""
    used = {selection.label, selection.id, selection.count, *(selection.scores or ())}
    columns = [
        name
        for name, sample in table.sample.items()
        if name not in used
        and sample.categories is not None
        and len(sample.categories.names) <= _MAX_SPLIT_LEVELS
        and len(table.count_levels(name) or ()) > 1
    ]
    return sorted(columns, key=lambda n: (n not in selection.filters, not vocabulary.is_split(n)))


def _hold_out_rows(page: Page, remaining: Dataset) -> None:
    threshold = page.analysis.threshold
    source = threshold.source or reference_sample(page.analysis.dataset, page.analysis.model)
    # Keeping the source means that locking the same threshold again still warns.
    page.workspace.set_threshold(replace(threshold.unlock(), source=source))
    page.workspace.set_dataset(page.workspace.table, remaining, page.workspace.settings)


def _prepare_test_data(page: Page, table: Table, selection: Selection) -> Dataset:
    if table is page.workspace.table and selection == page.workspace.dataset.selection:
        return page.workspace.dataset
    return page.get_or_compute("split-data", lambda: prepare(table, selection), selection)


def _show_test(
    page: Page, original: Dataset | None, table: Table, dataset: Dataset, names: tuple[str, str]
) -> None:
    """Show the test on `dataset`. `original` is the rest of a split, and None for a second file."""
    workspace, threshold = page.workspace, page.analysis.threshold

    compute = partial(run_test, page.analysis, workspace.table, (table, dataset), original)
    if original is None:
        result = get_file_result(page, "retest", compute, threshold)
    else:
        selections = dataset.selection, original.selection
        result = page.get_or_compute("retest", compute, threshold, selections)
    notices = [item for item in result.notices if original is None and item.kind != "hard_labels"]
    warnings = [*retest_view.list_test_warnings(result), *(n.text for n in notices if n.warning)]
    for warning in warnings:
        st.warning(text.format_message(warning), icon=":material/warning:")
    for notice in notices:
        if not notice.warning:
            st.caption(text.format_message(notice.text))
    if threshold.locked:
        workspace.set_threshold(workspace.analysis.threshold.with_trial(result.sample))
        original_flow = (original or workspace.dataset).flows[page.analysis.model]
        flows = (original_flow, dataset.flows[result.new.model])
        first, second = (
            f"{name} · {wording.describe_sample(flow, dataset.selection.unit)}"
            for name, flow in zip(names, flows, strict=True)
        )
        settings = apply_locked_criteria(page.analysis).settings
        card = retest_view.build_retest_card(result, (first, second), page.predictions, settings)
        page.show_panel("retest", card)
    else:
        st.info("Lock the threshold to see the test. Tuning it on the test data would spoil it.")
    if result.flow and result.flow.exclusions:
        page.show_panel("test-rows", build_flow_card({names[1]: result.flow}))
