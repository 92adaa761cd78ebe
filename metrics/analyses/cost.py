"""Time, energy and CO₂e of each model's run. None means unknown, and never counts as zero."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass

from ..dataset.dataset import Dataset
from ..settings import RunCost, Settings


@dataclass(frozen=True)
class ResourceUsage:
    minutes: float | None
    kwh: float | None
    kg_co2e: float | None


@dataclass(frozen=True, kw_only=True)
class Footprint:
    predictions: int
    total: ResourceUsage
    per_1000: ResourceUsage


def compute_footprint(run: RunCost, *, scored: int, co2e_per_kwh: float) -> Footprint:
    """Compute a run's usage, preferring measured energy to an estimate from power and time."""
    kwh = run.kwh
    if kwh is None and run.watts is not None and run.minutes is not None:
        kwh = run.watts / 1000 * run.minutes / 60
    total = ResourceUsage(run.minutes, kwh, None if kwh is None else kwh * co2e_per_kwh)
    count = scored if run.predictions is None else run.predictions
    rates = (
        None if amount is None or not count else amount * 1000 / count for amount in astuple(total)
    )
    return Footprint(predictions=count, total=total, per_1000=ResourceUsage(*rates))


def compute_footprints(dataset: Dataset, settings: Settings) -> dict[str, Footprint]:
    """Return a footprint for every model, including those with no recorded cost."""
    return {
        model: compute_footprint(
            settings.costs.get(model, RunCost()),
            scored=flow.rows_used,
            co2e_per_kwh=settings.co2e_per_kwh,
        )
        for model, flow in dataset.flows.items()
    }


def sum_usage(usages: Iterable[ResourceUsage]) -> ResourceUsage:
    """Sum `usages`. An amount is unknown if it is unknown for any of them."""
    columns = list(zip(*map(astuple, usages), strict=True)) or [(None,)] * 3
    return ResourceUsage(*(None if None in column else math.fsum(column) for column in columns))


def find_efficient_models(
    co2e: Mapping[str, float | None], performance: Mapping[str, float]
) -> set[str]:
    """Return the models on the Pareto front of low `co2e` and high `performance`.

    A model is excluded if either value is unknown.
    """
    points = {
        model: (kg, performance[model])
        for model, kg in co2e.items()
        if kg is not None and not math.isnan(performance[model])
    }
    return {
        model
        for model, point in points.items()
        if not any(
            other != point and other[0] <= point[0] and other[1] >= point[1]
            for other in points.values()
        )
    }
