"""Over time: each period against a baseline, and whether anything has changed."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from metrics.analyses.periods.partition import UNITS, Periods
from metrics.analyses.periods.timeline import NO_DATES, build_timeline, can_monitor
from metrics.analyses.periods.trends import compute_trends
from metrics.errors import InputError
from metrics.render.spreadsheet import to_csv
from metrics.settings import SAVED_BASELINE, Monitoring
from metrics.terminology import translate_key
from metrics.views.elements import text
from metrics.views.elements.markup import Tag
from metrics.views.periods.cards import build_periods_panel
from metrics.views.registry.periods import build_period_frame, compute_model_drift
from pages.components.controls import bind_widget, show_download_button
from pages.components.page import Page

# Each drawn period costs a path segment at every slider stop.
MAX_DRAWN_COUNT = 120

page = Page("Over time", needs_outcomes=False)
dataset, model, options = page.analysis.dataset, page.analysis.model, page.settings.monitoring


def update_options(**changes: Any) -> None:
    """Apply `changes` unless the periods cannot be built with them."""
    build_timeline(dataset, model, changed := replace(options, **changes))
    page.workspace.update_settings(monitoring=changed)


def show_controls(periods: Periods, is_baseline: Any, is_saved: bool) -> None:
    if periods.has_dates:
        bind_widget(
            st.selectbox,
            "Period",
            list(UNITS),
            key="period",
            value=periods.unit,
            apply=lambda unit: update_options(period=unit),
            format_func=str.capitalize,
            width=120,
        )
    first, last = np.flatnonzero(is_baseline)[[0, -1]].tolist()
    if len(periods) > 1 and not is_saved:
        bind_period = partial(
            bind_widget, st.selectbox, format_func=periods.labels.__getitem__, width=150
        )
        bind_period(
            "Baseline from",
            range(len(periods)),
            key=f"baseline-first-{periods.unit}",
            value=first,
            apply=lambda index: update_options(
                baseline=periods.format_range(index, max(index, last))
            ),
        )
        bind_period(
            "Baseline to",
            range(len(periods)),
            key=f"baseline-last-{periods.unit}",
            value=last,
            apply=lambda index: update_options(
                baseline=periods.format_range(min(first, index), index)
            ),
        )
    if periods.has_dates and dataset.has_outcomes:
        bind_widget(
            st.number_input,
            "Outcome delay (days)",
            key="outcome-delay",
            value=float(options.outcome_delay),
            apply=lambda days: update_options(outcome_delay=days),
            min_value=0.0,
            step=1.0,
            format="%g",
            help="How long it takes for an outcome to be known, such as 30 for readmission within "
            "30 days. More recent periods are marked and not judged.",
            width=180,
        )
    if model in options.saved_profiles and len(periods) > 1:
        own_baseline = periods.format_range(first, last)
        bind_widget(
            st.toggle,
            "Compare scores with the saved analysis",
            key="saved-baseline",
            value=is_saved,
            apply=lambda is_on: update_options(baseline=SAVED_BASELINE if is_on else own_baseline),
        )


def select_drawn_periods(labels: tuple[str, ...]) -> slice:
    stops = range(len(labels), 0, -MAX_DRAWN_COUNT)
    windows = {stop: slice(max(stop - MAX_DRAWN_COUNT, 0), stop) for stop in stops}
    if len(windows) == 1:
        return windows[len(labels)]
    stop = st.selectbox(
        "Showing",
        list(windows),
        format_func=lambda stop: f"{labels[windows[stop].start]} to {labels[stop - 1]}",
        help="The check for changes uses every period.",
        width=260,
    )
    return windows[stop]


def show_periods() -> None:
    timeline = build_timeline(dataset, model, options)
    page.show_slider()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show_controls(timeline.periods, timeline.is_baseline, timeline.saved_profile is not None)
        rows = select_drawn_periods(timeline.periods.labels)

    def build_panel() -> Tag:
        trends = compute_trends(timeline, page.stops, page.methods)
        return build_periods_panel(timeline, trends, len(page.stops), rows)

    page.show_live_panel("periods", build_panel, options, rows)

    def render_table() -> bytes:
        frame = build_period_frame(compute_model_drift(page.analysis))
        return to_csv(frame.rename(columns=translate_key))

    show_download_button(
        "Download this table",
        render_table,
        "periods.csv",
        help="For the analyst: nothing is withheld. The Report page has a version to share.",
    )


if not can_monitor(dataset, options):
    st.info(text.format_message(NO_DATES), icon=":material/info:")
    st.stop()
try:
    show_periods()
except InputError as error:
    # Saved options may not fit these rows, and the controls to change them need the periods.
    st.error(text.format_message(str(error)), icon=":material/error:")
    defaults = Monitoring(saved_profiles=options.saved_profiles)
    st.button(
        "Use the default periods",
        on_click=partial(page.workspace.update_settings, monitoring=defaults),
    )
