"""The Compare page's inputs for each model's run time and energy."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from metrics.api.codecarbon import Run, find_latest_runs, read_emissions, sum_run_costs
from metrics.settings import RunCost
from metrics.views.comparison.costs import format_amount
from metrics.views.elements import text

from ..runtime.workspace import Workspace
from .controls import bind_widget, show_input_errors

# The label and placeholder of each field.
_FIELDS = {
    "minutes": ("Minutes", "minutes"),
    "kwh": ("Energy, kWh", "kWh"),
    "watts": ("or power, watts", "watts"),
    "predictions": ("Predictions made", "rows scored"),
}


def show_cost_inputs(workspace: Workspace) -> None:
    st.caption(
        "Type what each model's run took: its minutes, with the energy used or the average power. "
        "Leave blank what you do not know."
    )
    with st.container(gap="xsmall", key="run-costs"):
        for index, model in enumerate(workspace.dataset.models):
            with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
                _show_run_inputs(workspace, model, with_labels=index == 0)


def _show_run_inputs(workspace: Workspace, model: str, *, with_labels: bool) -> None:
    run = workspace.settings.costs.get(model, RunCost())
    name = text.escape_widget_text(model.strip())
    st.markdown(f"**{name}**", width=200)
    fields = st.container(
        horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall", width=560
    )
    for field, (label, placeholder) in _FIELDS.items():
        is_integer, value = field == "predictions", getattr(run, field)
        bind_widget(
            partial(fields.number_input, value=None),
            label if with_labels else f"{label}: {name}",
            key=f"cost-{field}-{model}",
            value=value if is_integer or value is None else float(value),
            apply=partial(_set_cost_field, workspace, model, field),
            min_value=0 if is_integer else 0.0,
            format="%d" if is_integer else "%g",
            placeholder=placeholder,
            label_visibility="visible" if with_labels else "collapsed",
        )


def show_factor_control(workspace: Workspace) -> None:
    bind_widget(
        st.number_input,
        "kg CO₂e per kWh",
        key="co2e-factor",
        value=float(workspace.settings.co2e_per_kwh),
        apply=lambda factor: workspace.update_settings(co2e_per_kwh=factor),
        min_value=0.0,
        step=0.01,
        format="%g",
        help="This depends on your electricity grid and the year.",
        width=170,
    )


def show_codecarbon_import(workspace: Workspace) -> None:
    upload = st.file_uploader("CodeCarbon's emissions.csv", type="csv", key="emissions")
    if upload is None:
        return
    with show_input_errors():
        runs = read_emissions(upload.getvalue())
        latest = find_latest_runs(runs, list(workspace.dataset.models))
        selected = {
            model: st.multiselect(
                f"Runs of {text.escape_widget_text(model)}",
                range(len(runs)),
                default=[runs.index(latest[model])] if model in latest else [],
                format_func=lambda index: f"{index + 1}. {_describe_run(runs[index])}",
                key=f"runs-{upload.file_id}-{model}",
            )
            for model in workspace.dataset.models
        }
        costs = {m: sum_run_costs([runs[k] for k in selected[m]]) for m in selected if selected[m]}
        st.caption(
            "Several runs of one model are added up. Time and energy are read; CO₂e is worked out "
            "with the factor below, so that all models share one."
        )
        apply = partial(_apply_runs, workspace, costs)
        st.button("Use these runs", type="primary", disabled=not costs, on_click=apply)


def _update_cost(workspace: Workspace, model: str, **changes: Any) -> None:
    costs = workspace.settings.costs
    updated_costs = {**costs, model: replace(costs.get(model, RunCost()), **changes)}
    workspace.update_settings(costs=updated_costs)


def _set_cost_field(workspace: Workspace, model: str, field: str, value: float | None) -> None:
    _update_cost(workspace, model, **{field: value})


def _apply_runs(workspace: Workspace, costs: dict[str, RunCost]) -> None:
    for model, run in costs.items():
        _update_cost(workspace, model, minutes=run.minutes, kwh=run.kwh, watts=None)


def _describe_run(run: Run) -> str:
    usage = run.usage
    amounts = {"min": usage.minutes, "kWh": usage.kwh, "kg CO₂e by CodeCarbon": usage.kg_co2e}
    known = [f"{format_amount(x)} {unit}" for unit, x in amounts.items() if x is not None]
    return " · ".join(filter(None, [run.name, run.timestamp, *known]))
