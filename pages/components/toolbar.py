"""The row at the top of every page: the loaded data, and the controls that all pages share."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from metrics.dataset.analysis import Analysis
from metrics.io import DEMOS
from metrics.io.filters import describe_filters
from metrics.views import wording
from metrics.views.elements import formats, text
from metrics.views.elements.names import abbreviate_names

from ..runtime.workspace import Workspace
from .controls import bind_setting, bind_widget

_LEVELS = (0.8, 0.9, 0.95, 0.99)
_METHODS = {
    "proportions": ("Proportions", {"wilson": "Wilson", "clopper-pearson": "Clopper-Pearson"}),
    "f1_mcc": ("F1 and MCC", {"closed-form": "Closed form", "bootstrap": "The card's bootstrap"}),
    "areas": ("AUROC", {"score": "Score interval", "delong": "Plain DeLong"}),
}


def show_toolbar(workspace: Workspace, title: str, *, with_model: bool) -> DeltaGenerator:
    """Show the toolbar, and return a container in it for the page's own control."""
    analysis = workspace.analysis
    with st.container(horizontal=True, vertical_alignment="center", key="toolbar", gap="small"):
        st.title(title, anchor=False, width="content")
        _show_dataset_caption(analysis)
        has_repeats = analysis.flow.patients_used not in (None, analysis.flow.rows_used)
        if has_repeats and analysis.predictions.stays is None and not analysis.dataset.engine:
            _show_unit_control(workspace)
        if outcomes := analysis.dataset.outcomes:
            bind_widget(
                st.selectbox,
                "Outcome in view",
                list(outcomes),
                key="outcome",
                value=analysis.outcome,
                apply=workspace.select_outcome,
                format_func=abbreviate_names(outcomes).get,
                label_visibility="collapsed",
                icon=":material/list_alt:",
                width=230,
            )
        if with_model and len(analysis.dataset.models) > 1:
            bind_widget(
                st.selectbox,
                "Model",
                list(analysis.dataset.models),
                key="model",
                value=analysis.model,
                apply=lambda model: workspace.update_settings(model=model),
                format_func=abbreviate_names(analysis.dataset.models).get,
                label_visibility="collapsed",
                icon=":material/neurology:",
                width=230,
            )
        page_slot = st.container(horizontal=True, width="content")
        kind = "textbook intervals" if analysis.methods.standard else "intervals"
        label = f"{formats.format_level(analysis.methods.level)} {kind}"
        with (popover := st.popover(label, key="intervals", on_change="rerun")):
            if popover.open:
                _show_methods(workspace)
    show_terms_control(workspace)
    return page_slot


def show_terms_control(workspace: Workspace) -> None:
    def apply_terms(is_clinical: bool) -> None:
        workspace.settings = workspace.settings.with_terms("clinical" if is_clinical else "ml")

    bind_widget(
        st.sidebar.toggle,
        "Clinical terms",
        key="terms",
        value=workspace.settings.terms == "clinical",
        apply=apply_terms,
        help="Say sensitivity and PPV, in place of recall and precision, on every page and export.",
    )


def show_attribute_control(workspace: Workspace) -> None:
    if (attribute := workspace.analysis.attribute) is not None:
        bind_widget(
            st.selectbox,
            "Compare groups by",
            list(workspace.dataset.cohort.groups),
            key="attribute",
            value=attribute,
            apply=lambda name: workspace.update_section(
                "fairness", attribute=name, crossed_with=None
            ),
            label_visibility="collapsed",
            icon=":material/groups:",
            width=190,
        )


def _show_dataset_caption(analysis: Analysis) -> None:
    caption = f"{analysis.dataset.name} · {wording.describe_denominators(analysis)}"
    description = next(
        (d.description for d in DEMOS.values() if d.title == analysis.dataset.name), None
    )
    with st.container(gap=None, key="dataset-caption"):
        st.caption(
            text.escape_widget_text(caption + " · demo, not for clinical use" * bool(description)),
            help=description,
        )
        show_filters(analysis)


def show_filters(analysis: Analysis) -> None:
    if filters := "; ".join(describe_filters(analysis.dataset.selection).values()):
        filters = text.escape_widget_text(filters)
        st.markdown(f":small[:violet[:material/filter_alt: **Filter:** {filters}]]")


def _show_unit_control(workspace: Workspace) -> None:
    bind_widget(
        st.segmented_control,
        "Count",
        ["row", "patient"],
        key="unit",
        value=workspace.settings.selection.unit,
        apply=lambda unit: workspace.update_selection(unit=unit),
        format_func=lambda unit: f"{unit.capitalize()}s",
        label_visibility="collapsed",
        required=True,
    )


def _show_methods(workspace: Workspace) -> None:
    methods = workspace.settings.methods

    bind = partial(bind_setting, workspace)
    show_radio = partial(st.radio, horizontal=True)
    levels = sorted({*_LEVELS, methods.level})
    bind("methods.level", show_radio, "Confidence level", levels, format_func=formats.format_level)
    bind(
        "methods.standard",
        st.toggle,
        "Textbook methods",
        help="No small-sample adjustments, so that a reviewer can reproduce the figures in R.",
    )
    for name, (label, choices) in _METHODS.items():
        # Textbook methods always use plain DeLong.
        if not (methods.standard and name == "areas"):
            bind(f"methods.{name}", show_radio, label, list(choices), format_func=choices.get)
    st.caption("The first method in each row is the default. The others match published figures.")
    with st.container(horizontal=True):
        limits = {"min_value": 0.01, "max_value": 100.0, "step": 0.5}
        bind("methods.beta", st.number_input, "β in F-beta", **limits)
        bind("methods.seed", st.number_input, "Seed for resampling", min_value=0)
