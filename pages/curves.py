"""Curves: every threshold at once."""

import streamlit as st

from metrics.core.registry import HEADLINE, METRICS
from metrics.views import curves
from metrics.views.elements.markup import Tag, div
from metrics.views.elements.parts import build_chart_card, build_marker
from metrics.views.live import curve_cards, tiles
from metrics.views.live.overview import describe_curve_click
from pages.components.controls import bind_session_value
from pages.components.page import Page
from pages.components.tabs import show_lazy_tabs

page = Page("Curves")
page.show_slider()


def build_curves_panel() -> Tag:
    areas = page.analysis.compute_areas()
    cards = [
        curve_cards.build_curve_card(
            kind, page.get_curve(kind), page.stop_labels, page.counts, areas, page.methods
        )
        for kind in curves.CURVES
    ]
    return div("tl-grid", cards)


def build_threshold_panel(names: list[str]) -> Tag:
    stops, counts, methods = page.stops, page.counts, page.methods
    plot = curves.build_threshold_plot(names, page.axis, stops, counts, methods)
    reading = curve_cards.build_reading(page.stop_labels, counts, methods, *names)
    others = [name for name in METRICS if name not in HEADLINE or name in names]
    marker = build_marker(plot, page.axis.to_position(stops))
    metrics_card = tiles.build_metrics_card(
        counts, methods, names=others, title="At this threshold"
    )
    return div("tl-grid", build_chart_card(plot, marker, reading=reading), metrics_card)


def show_threshold_tab() -> None:
    names = bind_session_value(
        st.multiselect,
        "Metrics to draw",
        list(METRICS),
        default=["recall", "precision", "specificity"],
        format_func=lambda name: METRICS[name].label,
        max_selections=8,
        key="drawn-metrics",
    )
    if names:
        page.show_live_panel("by-threshold", lambda: build_threshold_panel(names), names)
    else:
        st.info("Choose at least one metric to draw.")


def show_curves() -> None:
    page.show_live_panel("curves", build_curves_panel)


if len(page.stops) == 1:
    # With one operating point, there is nothing to plot against the threshold.
    show_curves()
else:
    tabs = {
        "PR, ROC, CAP and lift": show_curves,
        "Metrics against the threshold": show_threshold_tab,
    }
    show_lazy_tabs(tabs, key="curves")
    st.caption(describe_curve_click(page.analysis))
