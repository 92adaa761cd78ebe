"""Metrics and requirement checks at given thresholds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...core.arrays import Array
from ...core.counts import CELLS
from ...core.estimate import Estimate, Estimates
from ...core.metric import TableMetric
from ...core.registry import METRICS
from ...dataset.dataset import Dataset
from ...dataset.predictions import Predictions
from ...settings import Criteria, Goal, Practice, Settings
from .constraints import Check, check_constraint, is_satisfied
from .quantities import FLAGS_PER_WEEK, LOCAL, build_cost_metric, get_quantity
from .rules import Rule, RuleCheck
from .stay_metrics import ALERT_RATE, count_at_thresholds


@dataclass(frozen=True, kw_only=True)
class OperatingPoint:
    model: str
    threshold: float
    counts: dict[str, int]
    # The registry's metrics, `flags_per_week` and, where they apply, `cost` and the local ones.
    estimates: dict[str, Estimate]
    # The goal's constraints and fairness rules, in order.
    checks: tuple[Check | RuleCheck, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class OperatingPoints:
    """Metrics at many thresholds, with a mask for each requirement of where it holds."""

    thresholds: Array
    counts: dict[str, Array]
    estimates: dict[str, Estimates]
    holds: tuple[Array, ...]


def get_reported_metrics(goal: Goal | None, practice: Practice) -> dict[str, TableMetric]:
    constrained = [constraint.metric for constraint in goal.constraints] if goal else []
    extra_names = [FLAGS_PER_WEEK, *(LOCAL if practice.prevalence else ()), *constrained]
    extra_names += [ALERT_RATE] if goal and goal.objective == "fewest_alerts" else []
    metrics = METRICS | {name: get_quantity(name, practice) for name in extra_names}
    if goal is not None and goal.objective == "cost":
        metrics["cost"] = build_cost_metric(goal.miss_cost, practice)
    return metrics


def compute_operating_point(
    predictions: Predictions, threshold: float, criteria: Criteria
) -> OperatingPoint:
    """Estimate every reported metric at `threshold`, and check the goal in `criteria`."""
    goal = criteria.goal or Goal()
    counts = count_at_thresholds(predictions, threshold)
    checks: list[Check | RuleCheck] = [
        *(check_constraint(counts, constraint, criteria) for constraint in goal.constraints),
        *(Rule(predictions, r, criteria).check_threshold(threshold) for r in goal.fairness_rules),
    ]
    return OperatingPoint(
        model=predictions.name,
        threshold=threshold,
        counts=counts.to_dict(),
        estimates={
            name: metric.compute_estimate(counts, criteria.methods).get_estimate()
            for name, metric in get_reported_metrics(goal, criteria.practice).items()
        },
        checks=tuple(checks),
    )


def compute_operating_points(
    predictions: Predictions, thresholds: Array, names: Iterable[str], criteria: Criteria
) -> OperatingPoints:
    """Estimate the metrics in `names`, and those that the goal constrains, at `thresholds`."""
    goal = criteria.goal or Goal()
    counts = count_at_thresholds(predictions, thresholds)
    metrics = get_reported_metrics(goal, criteria.practice)
    metric_names = dict.fromkeys([*names, *(constraint.metric for constraint in goal.constraints)])
    estimates = {
        name: metrics[name].compute_estimate(counts, criteria.methods) for name in metric_names
    }
    return OperatingPoints(
        thresholds=thresholds,
        counts=dict(zip(CELLS, counts.cells, strict=True)),
        estimates=estimates,
        holds=(
            *(is_satisfied(limit, estimates[limit.metric]) for limit in goal.constraints),
            *(
                Rule(predictions, rule, criteria).is_satisfied(thresholds)
                for rule in goal.fairness_rules
            ),
        ),
    )


def compute_pinned_points(dataset: Dataset, settings: Settings) -> dict[str, OperatingPoint]:
    """Return the operating point of each pin whose model is in `dataset`, by name."""
    criteria = replace(settings.criteria, goal=None)
    return {
        pin.name: compute_operating_point(dataset.models[pin.model], pin.value, criteria)
        for pin in settings.pins
        if pin.model in dataset.models
    }
