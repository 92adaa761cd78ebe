"""Compare pins: name thresholds and see them beside the slider's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from metrics.analyses.threshold_selection import compute_pinned_points
from metrics.analyses.threshold_selection.points import compute_operating_points
from metrics.settings import Goal, Pin
from metrics.views.elements import text
from metrics.views.elements.markup import Tag, div
from metrics.views.threshold_selection import pins as pins_view
from metrics.views.threshold_selection.tables import Column

from ...runtime.workspace import Workspace
from ..controls import bind_widget
from ..page import Page


def show_pin_form(workspace: Workspace, *, with_toast: bool = True) -> None:
    def pin_threshold() -> None:
        name, value = st.session_state["pin-name"], workspace.analysis.threshold.value
        add_pin(workspace, name, value, with_toast=with_toast)

    with (
        st.form("new-pin", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Name", key="pin-name", placeholder="Such as: Screening", width=300)
        st.form_submit_button("Pin this threshold", icon=":material/keep:", on_click=pin_threshold)


def show_pins_tab(page: Page) -> None:
    show_pin_form(page.workspace)
    if not page.settings.pins:
        st.caption("Pin a threshold, then move the slider to compare it with others.")
    inputs = page.settings.pins, page.settings.practice, page.analysis.threshold.locked
    page.show_live_panel("pins", lambda: _build_comparison(page), *inputs)
    if page.settings.pins:
        with st.expander("Rename or remove pins"):
            for pin in page.settings.pins:
                _show_pin_editor(page.workspace, pin)


def add_pin(workspace: Workspace, name: str, value: float, *, with_toast: bool = True) -> None:
    pins, model = workspace.settings.pins, workspace.analysis.model
    name = name.strip() or "Candidate"
    if (pin := Pin(name=name, model=model, value=value)) not in pins:
        pin = replace(pin, name=_make_unique_name(name, pins))
        workspace.update_settings(pins=(*pins, pin))
    if with_toast:
        st.toast(text.escape_widget_text(f"Pinned as {pin.name}."), icon=":material/keep:")


def build_slider_column(page: Page, names: Sequence[str], goal: Goal | None = None) -> Column:
    criteria = page.analysis.get_criteria(goal)
    points = compute_operating_points(page.predictions, page.stops, names, criteria)
    return Column.from_point("On the slider", page.stop_labels, points)


def _make_unique_name(name: str, pins: Sequence[Pin]) -> str:
    used_names = {pin.name for pin in pins}
    numbered = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(candidate for candidate in numbered if candidate not in used_names)


def _build_comparison(page: Page) -> Tag:
    pins = compute_pinned_points(page.analysis.dataset, page.settings)
    slider_column = build_slider_column(page, pins_view.list_pin_metrics(page.settings.practice))
    swatch_title = [pins_view.build_swatch("ink"), slider_column.title]
    slider_column = replace(slider_column, title=swatch_title)
    pins_card = pins_view.build_analysis_pins_card(page.analysis, pins, beside=[slider_column])
    pins_chart = pins_view.build_pins_chart(page.get_curve("pr", width=360), pins, slider_column)
    return div("tl-table-and-chart" if len(pins) < 4 else "tl-stack", pins_card, pins_chart)


def _show_pin_editor(workspace: Workspace, pin: Pin) -> None:
    pins = workspace.settings.pins
    index, others = pins.index(pin), tuple(other for other in pins if other != pin)

    def rename_pin(name: Any) -> None:
        renamed = replace(pin, name=_make_unique_name(name.strip() or pin.name, others))
        workspace.update_settings(pins=(*others[:index], renamed, *others[index:]))

    with st.container(horizontal=True, vertical_alignment="center"):
        bind_widget(
            st.text_input,
            f"Name of pin {index + 1}",
            key=f"pin-{index}",
            value=pin.name,
            apply=rename_pin,
            label_visibility="collapsed",
            width=300,
        )
        remove = partial(workspace.update_settings, pins=others)
        key = f"unpin-{index}"
        st.button("Remove", key=key, icon=":material/close:", type="tertiary", on_click=remove)
        st.caption(text.escape_widget_text(f"{pin.value:.15g} on {pin.model}"))
