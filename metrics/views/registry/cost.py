"""The time, energy and CO₂e of each model's run."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ...analyses.cost import (
    Footprint,
    ResourceUsage,
    compute_footprints,
    find_efficient_models,
    sum_usage,
)
from ...core.registry import METRICS
from ...dataset.analysis import Analysis
from ..blocks import Block, Heading, Table
from ..view import Query, Section, TableBuilders, View, cache_by_grid
lazy from ...disclosure import ExportData
lazy from ..comparison.costs import build_cost_card, build_cost_table, build_efficiency_plot
lazy from ..elements import parts
lazy from ..elements.plot import Plot
lazy from ..report import figures

_JSON_KEYS: dict[type, str] = {ResourceUsage: "minutes kwh kg_co2e"}


def _compute_costs(analysis: Analysis) -> tuple[dict[str, Footprint], Collection[str]]:
    """Return each model's footprint, and the models that are efficient for their AUROC."""
    footprints = compute_footprints(analysis.dataset, analysis.settings)
    co2e = {name: footprint.total.kg_co2e for name, footprint in footprints.items()}
    auroc = {name: analysis.select_model(name).compute_areas()["auroc"].value for name in co2e}
    return footprints, find_efficient_models(co2e, auroc)


def _serialize_model(query: Query) -> dict[str, Any]:
    footprints, efficient = _compute_costs(query.analysis)
    footprint = footprints[query.analysis.model]
    is_efficient = query.analysis.model in efficient if efficient else None
    usage = {"total": footprint.total, "per_1000": footprint.per_1000}
    return {"cost": {"predictions": footprint.predictions, **usage, "efficient": is_efficient}}


def _serialize_total(query: Query) -> dict[str, Any]:
    footprints = compute_footprints(query.analysis.dataset, query.analysis.settings)
    return {"total_cost": sum_usage(footprint.total for footprint in footprints.values())}


def _describe_cost(query: Query) -> Iterator[Block]:
    if not query.analysis.settings.costs:
        return
    (footprints, efficient), rows = _compute_costs(query.analysis), []
    for name, footprint in footprints.items():
        total = footprint.total
        amounts = (total.minutes, total.kwh, total.kg_co2e, footprint.per_1000.kg_co2e)
        cells = ("" if amount is None else f"{amount:,.4g}" for amount in amounts)
        rows.append((name, *cells, "yes" if name in efficient else ""))
    header = ("Model", "Minutes", "kWh", "kg CO₂e", "kg per 1,000", "Efficient for its AUROC")
    yield Heading("Time, energy and CO₂e", 2)
    yield Table(header, rows)


def _has_costs(data: ExportData) -> bool:
    return any(run.total != ResourceUsage(None, None, None) for run in data.footprints.values())


def _export_cost(data: ExportData) -> list[Block]:
    factor = f"CO₂e is kWh × {data.settings.co2e_per_kwh:g} kg per kWh. A blank is unknown."
    return [build_cost_table(data.footprints), factor]


def _build_section(data: ExportData) -> Any:
    charts = map(parts.build_chart_card, _build_charts(data).values())
    return [build_cost_card(data.footprints, data.settings.co2e_per_kwh), *charts]


def _get_table_builders(data: ExportData) -> TableBuilders:
    return {"Cost": partial(build_cost_table, data.footprints)}


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    metric = METRICS["f1"]
    estimates = {
        name: metric.compute_estimate(model.counts, data.methods).get_estimate()
        for name, model in data.models.items()
        if model.counts is not None
    }
    footprints = {name: data.footprints[name] for name in estimates}
    plot = build_efficiency_plot(footprints, estimates, metric) if len(estimates) > 1 else None
    rules = tuple(f"{figures.describe_model(data, name)}." for name in estimates)
    return {"cost": replace(plot, subtitle=rules)} if plot else {}


VIEWS = (
    View(name="model_cost", serialize=_serialize_model, json_keys=_JSON_KEYS),
    View(
        name="cost",
        title="Cost",
        scope="dataset",
        serialize=_serialize_total,
        json_keys=_JSON_KEYS,
        describe=_describe_cost,
        has_content=_has_costs,
        export=_export_cost,
        section=Section(fixed=_build_section),
        tables=_get_table_builders,
        charts=_build_charts,
    ),
)
