"""Widgets that are bound to a setting, and the display of input errors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any

import streamlit as st

from metrics.errors import InputError
from metrics.terminology import get_terms, use_terms
from metrics.views.elements import text

from ..runtime.streamlit_internals import is_widget_mounted
lazy from ..runtime.workspace import Workspace


@contextmanager
def show_input_errors() -> Iterator[None]:
    """Catch `InputError` and show its message."""
    try:
        yield
    except InputError as error:
        st.error(text.format_message(str(error)), icon=":material/error:")


def show_download_button(
    label: str,
    render: Callable[[], str | bytes],
    file_name: str,
    mime: str | None = None,
    **options: Any,
) -> None:
    """Show a button that calls `render` only when clicked."""
    # Streamlit calls it in another thread, which does not inherit the active terms.
    render = use_terms(get_terms())(render)
    st.download_button(
        label, render, file_name, mime, icon=":material/download:", on_click="ignore", **options
    )


def enter_page(title: str) -> None:
    """Record the current page. After a page change, every bound widget needs its value again.

    So it does after a change of terms, because the browser identifies an option by its label.
    """
    if st.session_state.get("current-page") != (page := (title, get_terms())):
        st.session_state["current-page"], st.session_state["initialised-keys"] = page, set()


def bind_widget(
    widget: Callable[..., Any],
    label: str,
    *args: Any,
    key: str,
    value: Any,
    apply: Callable[[Any], object],
    **options: Any,
) -> None:
    """Show a widget with `value`, and pass a change to `apply` before the next script run.

    The settings remain the only state, so a value survives a page change, a reload and a saved
    analysis. The widget reverts to `value` if `apply` raises `InputError`, or if it is a number
    input without a `placeholder` and was emptied.
    """
    is_required = False
    if widget is st.number_input:
        # With any other default, Streamlit turns an emptied input into its minimum, or 0.
        options["value"], is_required = None, "placeholder" not in options

    # Callbacks run before the script activates the terms.
    @use_terms(get_terms())
    def handle_change() -> None:
        new_value = st.session_state[key]
        if new_value is None and is_required:
            return
        try:
            apply(new_value)
        except InputError as error:
            st.toast(text.format_message(str(error)), icon=":material/error:", duration="long")

    initialised_keys = st.session_state.setdefault("initialised-keys", set())
    # Streamlit sends an assigned value in one run only. A widget that mounts after a later run,
    # as on a slow connection, would report its default as the user's edit.
    is_initialised = key in initialised_keys and key in st.session_state and is_widget_mounted(key)
    if not is_initialised or st.session_state[key] != value:
        st.session_state[key] = value
        initialised_keys.add(key)
    widget(label, *args, key=key, on_change=handle_change, **options)


def bind_setting(
    workspace: Workspace, path: str, widget: Callable[..., Any], *args: Any, **options: Any
) -> Any:
    """Bind a widget to the setting at `path`, such as "methods.level", and return its value.

    `options` may override the `key`, `value` and `apply` of `bind_widget`.
    """
    section, name = path.split(".")

    def set_field(value: Any) -> None:
        value = tuple(value) if isinstance(value, list) else value
        workspace.update_section(section, **{name: value})

    key = name if section == "views" else f"{section}-{name}"
    value = attrgetter(path)(workspace.settings)
    options = {"key": key, "value": value, "apply": set_field} | options
    bind_widget(widget, *args, **options)
    return options["value"]


def bind_session_value(
    widget: Callable[..., Any],
    label: str,
    choices: Sequence[Any],
    *,
    key: str,
    default: Any,
    **options: Any,
) -> Any:
    """Show a select box or multiselect whose value lasts for the session, and return it."""
    values = st.session_state.setdefault("session-values", {})
    value = values.get(key, default)
    if widget is st.selectbox and value not in choices:
        value = default
    bind_widget(
        widget,
        label,
        choices,
        key=key,
        value=value,
        apply=partial(values.__setitem__, key),
        **options,
    )
    return value


def bind_percent_input(
    label: str,
    *,
    value: float | None,
    apply: Callable[[Any], object],
    name: str,
    unit: str = "%",
    **options: Any,
) -> None:
    """Show a proportion, strictly between 0 and 1, in a number input that runs from 0 to 100.

    `value` and the argument of `apply` are proportions. The range error calls the setting `name`
    and gives its numbers as typed, followed by `unit`.
    """

    def apply_percent(percent: float | None) -> None:
        if percent is not None and not 0 < percent < 100:
            limits = f"above 0{unit} and below 100{unit}"
            raise InputError(f"{name} must be {limits}; got {percent:g}{unit}.")
        apply(None if percent is None else float(f"{percent / 100:.12g}"))

    bind_widget(
        st.number_input,
        label,
        value=None if value is None else round(value * 100.0, 10),
        apply=apply_percent,
        min_value=0.0,
        max_value=100.0,
        step=1.0,
        format="%g",
        **options,
    )
