"""The controls that filter the rows to a cohort."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from metrics.errors import AmbiguousInputError, InputError
from metrics.io import Table, groups
from metrics.io.filters import (
    OPERATOR_LABELS,
    build_filter_masks,
    describe_condition,
    parse_filters,
)
from metrics.selection import Condition, Selection
from metrics.views.elements import text

from ...runtime.workspace import Workspace
from ..controls import bind_widget, show_input_errors
from .draft import change_selection, get_draft

# With more values than this, a numeric or date column opens on a comparison.
_MAX_LISTED_COUNT = 12
_OPERATOR_NAMES = OPERATOR_LABELS | {
    "<": "under <",
    "<=": "at most ≤",
    ">": "over >",
    ">=": "at least ≥",
}


def show_filters(workspace: Workspace, table: Table, selection: Selection) -> None:
    for name in selection.filters:
        _show_value_picker(workspace, table, selection, name)
    if selection.conditions:
        with st.container(horizontal=True):
            for index, condition in enumerate(selection.conditions):
                st.button(
                    text.escape_widget_text(describe_condition(condition, selection)),
                    key=f"condition-{index}",
                    icon=":material/close:",
                    help="Remove this filter",
                    on_click=_remove_condition,
                    args=(workspace, condition),
                )
    _show_new_filter(workspace, table, selection)


def _show_new_filter(workspace: Workspace, table: Table, selection: Selection) -> None:
    # New keys empty the controls once a filter has been added or removed.
    suffix = f"{len(selection.filters)}-{len(selection.conditions)}"
    left, right = st.columns([3, 2])
    key, hint = f"filter-column-{suffix}", "A site, an age, a date…"
    name = left.selectbox("Filter on", table.columns, index=None, key=key, placeholder=hint)
    if name is None:
        return
    levels = _list_levels(table, selection, name)
    first_cells = map(table.get_column(name).get_text, range(min(len(table), 20)))
    examples = [cell for cell in first_cells if cell]
    is_ordered = any(cell[0].isdigit() for cell in examples)
    has_few_levels = 0 < len(table.count_levels(name) or ()) <= _MAX_LISTED_COUNT
    is_listed = has_few_levels and name not in selection.bands
    operator = right.selectbox(
        "Comparison",
        list(_OPERATOR_NAMES),
        index=list(_OPERATOR_NAMES).index(">=" if is_ordered and not is_listed else "="),
        format_func=_OPERATOR_NAMES.__getitem__,
        key=f"filter-operator-{name}",
    )
    if operator == "=" and levels:
        if name not in selection.filters:
            _show_value_picker(workspace, table, selection, name)
        return
    with st.form("new-filter", border=False), show_input_errors():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if operator == "!=" and levels:
                value = st.selectbox("Value", levels, index=None, placeholder="Choose one")
            else:
                example = f"Such as {examples[0]}" if examples else None
                value = st.text_input("Value", key=f"filter-value-{suffix}", placeholder=example)
            is_submitted = st.form_submit_button("Add the filter", type="primary")
        if is_submitted and value:
            _add_filter(workspace, table, f"{name}{operator}{value}")
            st.rerun()


def _show_value_picker(workspace: Workspace, table: Table, selection: Selection, name: str) -> None:
    selected = list(selection.filters.get(name, ()))
    bind_widget(
        st.multiselect,
        f"Keep rows whose {text.escape_widget_text(name)} is",
        list(dict.fromkeys([*_list_levels(table, selection, name), *selected])),
        key=f"filter-{name}",
        value=selected,
        apply=partial(_set_values, workspace, name),
        placeholder="Anything",
    )


def _list_levels(table: Table, selection: Selection, name: str) -> list[str]:
    """Return the bands or values of a column. The list is empty if there are too many."""
    try:
        edges = selection.bands.get(name, ())
        levels = groups.build_grouping(table.get_column(name), edges, selection.missing_values)
    except InputError:
        return []
    return list(groups.drop_empty_groups(levels).names)


def _set_values(workspace: Workspace, name: str, values: Iterable[str]) -> None:
    filters = {**get_draft(workspace).selection.filters, name: tuple(values)}
    change_selection(workspace, filters={k: v for k, v in filters.items() if v})


def _add_filter(workspace: Workspace, table: Table, expression: str) -> None:
    """Raise InputError, and change nothing, if `expression` cannot be applied to `table`."""
    selection = get_draft(workspace).selection
    filters, conditions = parse_filters(expression, table)
    with suppress(AmbiguousInputError):
        build_filter_masks(table, replace(selection, filters=filters, conditions=conditions))
    conditions = tuple(dict.fromkeys([*selection.conditions, *conditions]))
    change_selection(workspace, filters={**selection.filters, **filters}, conditions=conditions)


def _remove_condition(workspace: Workspace, condition: Condition) -> None:
    conditions = get_draft(workspace).selection.conditions
    change_selection(workspace, conditions=tuple(c for c in conditions if c != condition))
