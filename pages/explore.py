"""Explore: the slider, with the metrics and gauges that follow it."""

import streamlit as st

from metrics.views.registry import review_demo
from pages.components.page import Page
from pages.components.toolbar import show_attribute_control
from pages.runtime import live

page = Page("Explore")
with page.toolbar:
    show_attribute_control(page.workspace)

page.show_slider(tall=True)
if review_demo.VIEW.applies(page.analysis):
    page.show_live_panel("review-demo", lambda: review_demo.build_card(page.analysis, page.stops))
live.mount_panel("overview", page.pack_overview())
if page.analysis.attribute is None:
    st.caption("To see fairness gauges, choose a group column, such as sex or site, under Data.")
