"""Recalibrate: preview a mapping out of fold, and add it as another model."""

from dataclasses import replace
from functools import partial

import streamlit as st

from metrics.analyses.calibration import summary
from metrics.analyses.calibration.recalibration import (
    estimate_brier_change,
    estimate_calibration,
    find_recalibrated_model,
    preview_recalibration,
)
from metrics.dataset.predictions import Predictions
from metrics.dataset.recalibration.fit import explain_unsupported_method
from metrics.dataset.risk_mapping import get_recalibrated_name
from metrics.selection import Recalibration, RecalibrationMethod
from metrics.views import recalibration as view
from metrics.views.blocks import EstimateCell
from metrics.views.calibration import build_calibration_plot
from metrics.views.elements import formats, parts, text
from metrics.views.elements.markup import Tag, div, tag

from .loading.carryover import drop_thresholds
from .loading.draft import get_draft
from .page import Page


def show_recalibration_tab(page: Page) -> None:
    source, added = (
        page.predictions.source or page.predictions,
        find_recalibrated_model(page.analysis),
    )
    if reason := explain_unsupported_method(source, "logistic"):
        st.info(reason, icon=":material/info:")
        return
    methods = [m for m in view.METHOD_LABELS if not explain_unsupported_method(source, m)]
    added_method = added.recalibration.method if added and added.recalibration else None
    controls = st.container(border=True)
    method = controls.radio(
        "Map each score to a risk",
        methods,
        index=methods.index(added_method or "logistic"),
        format_func=view.METHOD_LABELS.__getitem__,
        captions=[view.METHOD_CAPTIONS[method] for method in methods],
        horizontal=True,
        key=f"recalibration-{source.name}-{added_method}",
    )
    own_threshold = page.settings.thresholds.get(get_recalibrated_name(source.name))
    is_locked = bool(added and own_threshold and own_threshold.locked)
    buttons = controls.container(horizontal=True, vertical_alignment="center")
    action_slot = buttons.container(width="content")
    if added:
        remove = partial(_set_recalibration, page, source.name, None)
        buttons.button("Remove", icon=":material/close:", on_click=remove, disabled=is_locked)
        note = "Unlock its threshold to change it." if is_locked else "Every page can use it."
        buttons.caption(text.escape_widget_text(f"{added.name} is in the list of models. {note}"))

    with st.spinner("Fitting"):
        model = added if added and method == added_method else preview_recalibration(source, method)
    mapping = model.recalibration
    selection = page.settings.selection
    is_current = (
        model is added
        and model.out_of_fold is not None
        and mapping is not None
        and ((mapping.filters, mapping.conditions) == (selection.filters, selection.conditions))
    )
    if not is_current:
        label = "Refit on these rows" if model is added else "Replace the mapping"
        action_slot.button(
            label if added else "Add as a model",
            type="secondary" if model is added else "primary",
            on_click=partial(_set_recalibration, page, source.name, method),
            disabled=is_locked,
        )
    build = partial(_build_panel, page, source, model)
    page.show_cached_panel("recalibration", build, mapping)


def _set_recalibration(page: Page, model: str, method: RecalibrationMethod | None) -> None:
    """Fit `method` to `model` and select the result. None removes its recalibration."""
    workspace, name = page.workspace, get_recalibrated_name(model)
    selection = workspace.settings.selection
    mappings = [
        m for m in selection.recalibrations if (m.outcome, m.model) != (selection.outcome, model)
    ]
    if method:
        mappings.append(Recalibration(method=method, model=model, outcome=selection.outcome))
    # A threshold on the earlier mapping's scale would flag other people.
    settings = replace(drop_thresholds(workspace.settings, name), model=name if method else model)
    workspace.settings = settings
    workspace.update_selection(recalibrations=tuple(mappings))
    # The Data page rebuilds the selection from these, as after a change of outcome.
    draft, fitted = get_draft(workspace), workspace.settings.selection.recalibrations
    draft.corrections = {**draft.corrections, "recalibrations": fitted}


def _build_panel(page: Page, source: Predictions, model: Predictions) -> Tag:
    assert model.recalibration is not None
    methods, mapping = page.methods, model.recalibration
    sides = {"Before": source, "After": model} if source.is_risk else {"After": model}
    table = view.build_comparison_table(
        {name: estimate_calibration(side, methods) for name, side in sides.items()}
    )
    rows = [[label, *map(_build_value_cell, cells)] for label, *cells in table.rows]
    is_out_of_fold = model.out_of_fold is not None
    comparison = parts.build_card(
        "Does the mapping help?",
        tag("p", "", view.describe_brier_change(estimate_brier_change(source, model, methods))),
        parts.build_table(table.header, rows, "Calibration before and after"),
        parts.build_note(view.describe_evaluation(mapping, is_out_of_fold=is_out_of_fold)),
        aside="Out of fold, by patient" if is_out_of_fold else "As fitted on other rows",
    )
    series = {name: summary.compute_calibration_plot(side, methods) for name, side in sides.items()}
    plot = parts.build_chart_card(build_calibration_plot(series, methods))
    steps = None
    if mapping.risks:
        step_table = view.build_step_table(mapping)
        steps = parts.build_table(step_table.header, step_table.format_rows(), step_table.title)
    formula = parts.build_card(
        "The mapping",
        tag("p", "", view.describe_mapping(mapping)),
        steps,
        parts.build_note(view.NOT_A_MAPPING, " The Report page exports this one, under Hand over."),
    )
    return div("tl-stack", div("tl-grid", comparison, plot), formula)


def _build_value_cell(cell: EstimateCell) -> list[Tag]:
    if cell.estimate.reason:
        return [tag("span", "tl-reason", cell.estimate.reason)]
    value = div("tl-value", formats.format_styled(cell.estimate.value, cell.style))
    return [value, parts.build_interval_text(cell.estimate, cell.style)]
