"""In practice: the expected workload and outcomes at a local prevalence and volume."""

from functools import partial

import streamlit as st

from metrics.views.workload import build_study_card, build_workload_panel
from pages.components import local_setting
from pages.components.page import Page
from pages.components.tabs import show_lazy_section

page = Page("In practice")
practice, predictions, methods = page.settings.practice, page.predictions, page.methods

page.show_slider()
with st.container(horizontal=True):
    local_setting.show_wording_inputs(page)
    local_setting.show_prevalence_input(page)
    local_setting.show_volume_input(page)
if predictions.cohort.design.is_clustered:
    st.caption(
        "These figures count rows, and one patient can have several. Name the unit for what a row "
        "is, such as visits or letters, or switch to Patients at the top."
    )

risks = predictions.to_risk(page.stops) if predictions.is_risk else None
build_panel = partial(build_workload_panel, page.counts, practice, methods, risks)
page.show_live_panel("practice", build_panel, practice)
if practice.prevalence is not None:
    st.caption(
        "These figures assume that the model finds and wrongly flags the same shares in your "
        "setting as in this data. A different mix of patients can change both, so check locally."
    )


def show_study_size() -> None:
    points = st.number_input(
        "Wanted margin, in percentage points either side",
        min_value=0.1,
        max_value=25.0,
        value=5.0,
        step=1.0,
        format="%g",
        width=340,
        key="margin",
        persist_state="session",
    )
    build_card = partial(build_study_card, page.counts, practice, points / 100, methods)
    page.show_live_panel("study-size", build_card, practice, points)


show_lazy_section("How large would a study need to be?", show_study_size, "study")
