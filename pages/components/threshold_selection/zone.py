"""Grey zone: one threshold to rule out and another to rule in."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from metrics.analyses.threshold_selection import Zones, compute_zones, suggest_grey_zone
from metrics.settings import GreyZone
from metrics.views.elements import parts
from metrics.views.elements.markup import Tag, div
from metrics.views.threshold_selection.zones import build_zones_card, build_zones_chart

from ..controls import bind_widget, show_input_errors
from ..page import Page

_TARGETS = {
    "zone-missed": "Wrongly rule out at most (% of positives)",
    "zone-alarms": "Wrongly rule in at most (% of negatives)",
}
_ENDS = {"rule_out": "Rule-out threshold", "rule_in": "Rule-in threshold"}


def show_zone_tab(page: Page) -> None:
    if page.predictions.scale == "binary":
        st.info("A grey zone needs a score. A yes/no prediction leaves nobody in between.")
        return
    st.caption(
        "One threshold rules the condition out and another rules it in. "
        "Those in between are left for a further test."
    )
    stored = page.settings.grey_zones.get(page.analysis.model)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            targets = _get_targets(page, stored)
            for key in _TARGETS:
                _show_target(page, targets, key)
            limits = stored or _suggest_zone(page, targets)
            toggle = partial(_store_zone, page, None if stored else limits)
            if stored is None:
                help_text = "A kept zone goes into the report and the saved analysis."
                st.button("Keep this zone", type="primary", help=help_text, on_click=toggle)
            else:
                st.button("Discard", icon=":material/close:", on_click=toggle)
        with st.expander("Set the two thresholds yourself"):
            for end, label in _ENDS.items():
                _show_limit_input(page, limits, end, label)
    zones = compute_zones(page.predictions, limits, page.methods)
    page.show_live_panel("zones", lambda: _build_panel(page, zones), limits)


def _get_targets(page: Page, stored: GreyZone | None) -> dict[str, float]:
    """Return the typed percentages, each raised to the error rate of `stored` if that is higher."""
    targets: dict[str, float] = st.session_state.get("zone-targets", dict.fromkeys(_TARGETS, 5.0))
    if stored is None:
        return targets
    zones = compute_zones(page.predictions, stored, page.methods)
    rates = zones.ruled_out.share_of_positives, zones.ruled_in.share_of_negatives
    return {
        key: float(np.ceil(round(rate.value * 1000, 6)) / 10)
        if round(rate.value * 100, 7) > target
        else target
        for (key, target), rate in zip(targets.items(), rates, strict=True)
    }


def _suggest_zone(page: Page, targets: dict[str, float]) -> GreyZone:
    missed, alarms = (targets[key] / 100 for key in _TARGETS)
    criteria = page.analysis.criteria
    return suggest_grey_zone(page.predictions, criteria, recall=1 - missed, specificity=1 - alarms)


def _show_target(page: Page, targets: dict[str, float], key: str) -> None:
    def set_target(value: float) -> None:
        if page.analysis.model in page.settings.grey_zones:
            _store_zone(page, _suggest_zone(page, targets | {key: value}))
        st.session_state["zone-targets"] = targets | {key: value}

    bind_widget(
        st.number_input,
        _TARGETS[key],
        key=key,
        value=targets[key],
        apply=set_target,
        min_value=0.0,
        max_value=100.0,
        step=1.0,
        format="%g",
        width=264,
    )


def _show_limit_input(page: Page, limits: GreyZone, end: str, label: str) -> None:
    def move_limit(value: float) -> None:
        _store_zone(page, replace(limits, **{end: value}))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        bind_widget(
            st.number_input,
            label,
            key=f"zone-{end}",
            value=float(getattr(limits, end)),
            apply=move_limit,
            step=float(f"{(page.stops[-1] - page.stops[0]) / 100:.0e}") or 0.01,
            format="%g",
            width=180,
        )
        if st.button("Take the slider's value", key=f"zone-{end}-from-slider"):
            with show_input_errors():
                move_limit(page.analysis.threshold.value)
                st.rerun()


def _store_zone(page: Page, limits: GreyZone | None) -> None:
    grey_zones = dict(page.settings.grey_zones)
    if limits is None:
        del grey_zones[page.analysis.model]
    else:
        # Raises if the two thresholds cross, before anything is stored.
        compute_zones(page.predictions, limits, page.methods)
        grey_zones[page.analysis.model] = limits
    page.workspace.update_settings(grey_zones=grey_zones)


def _build_panel(page: Page, zones: Zones) -> Tag:
    predictions, axis = page.predictions, page.axis
    plot = build_zones_chart(zones, axis, page.build_distribution_plot())
    slider = parts.build_marker(plot, axis.to_position(page.stops))
    chart_card = parts.build_chart_card(plot, slider, aside="The solid line is the slider")
    return div("tl-table-and-chart", build_zones_card(zones, predictions), chart_card)
