"""Inputs for the local condition, unit, prevalence and weekly volume, which pages share."""

from functools import partial

import streamlit as st

from metrics.settings import Practice
from metrics.views.elements import formats

from .controls import bind_percent_input, bind_widget
from .page import Page

_WIDTH = 176


def show_wording_inputs(page: Page) -> None:
    practice = page.settings.practice
    update_practice = partial(page.workspace.update_section, "practice")
    bind_widget(
        st.text_input,
        "Condition",
        key="condition",
        value=practice.condition,
        apply=lambda value: update_practice(condition=value.strip() or Practice.condition),
        max_chars=80,
    )
    bind_widget(
        st.text_input,
        "Unit",
        key="units",
        value=practice.units,
        apply=lambda value: update_practice(units=value.strip() or Practice.units),
        max_chars=40,
        help="Who or what is counted, in the plural, such as patients, scans or letters.",
    )


def show_prevalence_input(page: Page) -> None:
    prevalence, counts = page.settings.practice.prevalence, page.counts[0]
    bind_percent_input(
        "Local prevalence (%)",
        key="prevalence",
        name="The local prevalence",
        value=prevalence,
        apply=lambda proportion: page.workspace.update_section("practice", prevalence=proportion),
        placeholder=f"{formats.format_percent(counts.positives / counts.total)} in data",
        help="How many in 100 have the condition where the model will be used.",
        width=_WIDTH,
    )


def show_volume_input(page: Page) -> None:
    bind_widget(
        st.number_input,
        "Seen each week",
        key="volume",
        value=float(page.settings.practice.weekly_volume),
        apply=lambda volume: page.workspace.update_section("practice", weekly_volume=volume),
        step=50.0,
        format="%.10g",
        width=_WIDTH,
    )
