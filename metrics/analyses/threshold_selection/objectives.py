"""The objectives that are optimised among the thresholds that meet the constraints."""

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.metric import TableMetric
from ...core.registry import METRICS
from ...errors import InputError
from ...settings import Goal, Methods, Practice
from .quantities import build_cost_metric, get_quantity
from .stay_metrics import ALERT_RATE

_COUNT_OBJECTIVES = {
    "fewest_false_alarms": "specificity",
    "fewest_misses": "recall",
    "fewest_alerts": ALERT_RATE,
}
OBJECTIVES = (*_COUNT_OBJECTIVES, "cost", *(name for name in METRICS if METRICS[name].better))


def get_objective_metric_name(objective: str) -> str:
    """Return the name of the metric in which `objective` is reported."""
    if objective not in OBJECTIVES:
        raise InputError(f"{objective!r} is not an objective. Use one of: {', '.join(OBJECTIVES)}.")
    return _COUNT_OBJECTIVES.get(objective, objective)


def get_objective_metric(goal: Goal, practice: Practice) -> TableMetric:
    name = get_objective_metric_name(goal.objective)
    return (
        build_cost_metric(goal.miss_cost, practice)
        if name == "cost"
        else get_quantity(name, practice)
    )


def compute_loss(goal: Goal, counts: Counts, methods: Methods, practice: Practice) -> Array:
    """Return the objective as a value to minimise, or NaN where it is undefined."""
    if goal.objective == "fewest_alerts":
        # Alerts never fall as the threshold falls, so the flagged stays rank candidates alike.
        return counts.flagged
    if goal.objective in _COUNT_OBJECTIVES:
        # Unlike the rates, the counts are defined when a class is empty.
        return counts.fn if goal.objective == "fewest_misses" else counts.fp
    metric = get_objective_metric(goal, practice)
    value = metric.compute_value(counts, methods)
    return value if metric.better == "lower" else np.negative(value)
