"""Present: three screens for a projector, and their download as one offline file."""

import streamlit as st

from metrics.analyses.sites.summary import compute_sites, list_kinds
from metrics.dataset.locking import get_provenance
from metrics.disclosure.subgroups import build_attributes
from metrics.io.filters import describe_filters
from metrics.render.presentation import render_presentation
from metrics.views.elements.markup import Tag, div
from metrics.views.presentation.frame import build_navigation, describe_threshold
from metrics.views.presentation.groups import build_groups_screen
from metrics.views.presentation.impact import build_impact_screen
from metrics.views.presentation.sites import build_site_choice
from metrics.views.presentation.uncertainty import build_uncertainty_screen, list_caveats
from metrics.views.report.group_text import NO_GROUPS
from pages.components import local_setting
from pages.components.controls import show_download_button
from pages.components.page import Page
from pages.components.threshold_selection.pins import show_pin_form
from pages.runtime import live

page = Page("Present")
analysis, settings, threshold = page.analysis, page.settings, page.analysis.threshold


def show_options() -> None:
    # A toast would cover this form and the headline, and the pin appears on the screen anyway.
    show_pin_form(page.workspace, with_toast=False)
    with st.container(horizontal=True):
        local_setting.show_wording_inputs(page)
    with st.container(horizontal=True):
        local_setting.show_prevalence_input(page)
        local_setting.show_volume_input(page)
    show_download_button(
        "Offline presentation",
        lambda: render_presentation(page.workspace.analysis),
        "presentation.html",
        help="One file that opens without the app. It withholds what the report withholds.",
    )


def build_first_screen() -> Tag:
    pins = {pin.name: pin.value for pin in settings.pins if pin.model == analysis.model}
    slider = page.build_slider(typing=False)
    return build_impact_screen(
        slider,
        page.stops,
        page.stop_labels,
        page.counts,
        settings,
        pins,
        is_locked=threshold.locked,
    )


def build_later_screens() -> Tag:
    """Return the screens for the threshold in use. They are rebuilt when the slider is released."""
    counts, dataset = analysis.compute_counts(), analysis.dataset
    scope = describe_threshold(page.predictions, threshold.value)
    names = list(dataset.cohort.groups)
    attributes = build_attributes(analysis, names, protect=False, partitions=())
    filters = "; ".join(describe_filters(dataset.selection).values())
    sites = None
    if "site" in list_kinds(page.predictions):
        result = compute_sites(page.predictions, threshold.value, page.methods)
        sites = build_site_choice(result, dataset.selection.site or "site", settings.practice)
    caveats = list_caveats(counts, analysis.flow, get_provenance(analysis), settings, filters)
    return div(
        "",
        build_groups_screen(attributes, settings, scope, NO_GROUPS, sites=sites),
        build_uncertainty_screen(counts, scope, settings, caveats),
    )


with page.toolbar, (popover := st.popover("Set up", key="present-options", on_change="rerun")):
    if popover.open:
        show_options()

live.mount_presentation_assets()
with st.container(key="presentation"):
    inputs = settings.practice, settings.pins, threshold.locked
    page.show_live_panel("present", build_first_screen, *inputs)
    inputs_at_threshold = threshold, settings.practice, settings.fairness
    page.show_cached_panel("present-later", build_later_screens, *inputs_at_threshold)
    page.show_panel("present-navigation", build_navigation(analysis.dataset.selection.label))
