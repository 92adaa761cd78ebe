"""The metrics that a goal can use: the registry's, and those that depend on `Practice`."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.metric import TableMetric
from ...core.registry import METRICS
from ...core.table_intervals import Interval, compute_proportion_interval
from ...errors import InputError
from ...settings import Methods, Practice
from ..workload import compute_posterior
from .stay_metrics import STAY_METRICS

FLAGS_PER_WEEK = "flags_per_week"
# For each metric at the local prevalence: its registry name, and the likelihood ratio to use.
LOCAL = {"local_precision": ("precision", "lr_positive"), "local_npv": ("npv", "lr_negative")}
# Prevalence does not depend on the threshold, so it cannot be constrained.
CONSTRAINT_METRICS = (
    *(name for name in METRICS if name != "prevalence"),
    FLAGS_PER_WEEK,
    *LOCAL,
    *STAY_METRICS,
)


def get_quantity(name: str, practice: Practice) -> TableMetric:
    """Return the metric that a constraint on `name` limits."""
    if name not in CONSTRAINT_METRICS:
        raise InputError(
            f"There can be no limit on {name!r}. Use one of: {', '.join(CONSTRAINT_METRICS)}."
        )
    if name in STAY_METRICS:
        return STAY_METRICS[name]
    if name in LOCAL:
        return _adjust_to_prevalence(*LOCAL[name], practice.prevalence)
    return _build_flags_per_week(practice) if name == FLAGS_PER_WEEK else METRICS[name]


def build_cost_metric(miss_cost: float, practice: Practice) -> TableMetric:
    """Return the metric of error cost per 100 units, where a false positive costs 1."""
    prevalence = practice.prevalence
    terms: list[_Term] = [
        (
            100 * miss_cost * (prevalence or 1),
            lambda c: (c.fn, c.positives if prevalence else c.total),
        ),
        (100 * (1 - (prevalence or 0)), lambda c: (c.fp, c.negatives if prevalence else c.total)),
    ]
    return _build_weighted_sum(
        terms,
        needs=METRICS["youden" if prevalence else "accuracy"].needs,
        label="Cost per 100",
        formula="100 × (cost of a miss × share missed + share falsely flagged)",
        meaning="What the mistakes cost for every 100 checked, counted in false alarms.",
        better="lower",
    )


def _build_flags_per_week(practice: Practice) -> TableMetric:
    prevalence, volume = practice.prevalence, practice.weekly_volume
    terms: list[_Term] = [(volume, lambda c: (c.flagged, c.total))]
    if prevalence:
        terms = [
            (volume * prevalence, lambda c: (c.tp, c.positives)),
            (volume * (1 - prevalence), lambda c: (c.fp, c.negatives)),
        ]
    return _build_weighted_sum(
        terms,
        needs=METRICS["youden" if prevalence else "accuracy"].needs,
        label="Flags a week",
        formula="volume × (prevalence × recall + (1 − prevalence) × false alarm rate)",
        meaning="How many are flagged in an average week, at your volume and prevalence.",
        better=None,
    )


def _adjust_to_prevalence(name: str, ratio_name: str, prevalence: float | None) -> TableMetric:
    ratio, label = METRICS[ratio_name], "NPV" if name == "npv" else name
    meaning = f"{METRICS[name].meaning} Worked out for your local prevalence."
    metric = replace(METRICS[name], label=f"Local {label}", also_called="", meaning=meaning)
    if prevalence is None:
        return metric

    def compute_predictive_value(likelihood_ratio: Array) -> Array:
        positive = compute_posterior(prevalence, likelihood_ratio)
        return 1 - positive if name == "npv" else positive

    def compute_interval(counts: Counts, methods: Methods) -> Interval:
        ends, method, *adjustments = ratio.interval(counts, methods)
        low, high = map(compute_predictive_value, ends[::-1] if name == "npv" else ends)
        return (low, high), f"Bayes' rule on the likelihood ratio, {method}", *adjustments

    return replace(
        metric,
        compute=lambda counts, methods: compute_predictive_value(ratio.compute(counts, methods)),
        interval=compute_interval,
        needs={**METRICS["youden"].needs, **metric.needs},
        base=ratio.base,
        parts=None,
    )


# A weight, and a function that returns the successes and trials of the proportion it multiplies.
_Term = tuple[float, Callable[[Counts], tuple[Array, Array]]]


def _build_weighted_sum(terms: list[_Term], **metric_fields: Any) -> TableMetric:
    def compute_value(counts: Counts, _: Methods) -> Array:
        return np.sum([weight * np.divide(*rate(counts)) for weight, rate in terms], axis=0)

    def compute_interval(counts: Counts, methods: Methods) -> Interval:
        # Margins add in quadrature, as in Newcombe's interval.
        below = above = np.zeros(())
        for weight, rate in terms:
            successes, trials = rate(counts)
            (low, high), method = compute_proportion_interval(successes, trials, methods)
            below = np.hypot(below, weight * (successes / trials - low))
            above = np.hypot(above, weight * (high - successes / trials))
        value = compute_value(counts, methods)
        return (value - below, value + above), method + " limits combined" * (len(terms) > 1)

    return TableMetric(
        compute=compute_value,
        interval=compute_interval,
        bounds=(0, math.inf),
        style="number",
        **metric_fields,
    )
