"""Projection of a threshold's results to a local prevalence and weekly volume.

Recall and specificity are assumed to be unchanged, and all other values are derived from them.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core import reasons
from ..core.arrays import Array, Bounds
from ..core.counts import CELLS, Counts
from ..core.estimate import Estimates
from ..core.registry import METRICS
from ..core.table_intervals import compute_proportion_interval
from ..settings import Methods, Practice
from .net_benefit import Standing, judge_estimates

NO_TRUE_POSITIVES = "No flag is right, so no number of checks finds a case."
# `crowd_size` is the smallest power of ten, from 1,000, with this many units of the rarer class.
_MIN_RARE_CLASS_COUNT = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class WorkloadProjection:
    """Arrays have one element for each confusion table."""

    prevalence: float
    weekly_volume: float
    accuracy: Estimates
    precision: Estimates
    npv: Estimates
    # The number of flags per true positive.
    needed_to_evaluate: Estimates
    # An average week's "flags", "tp", "fp", "tn" and "fn".
    weekly: dict[str, Estimates]
    # Integer counts that sum to `crowd_size`, for natural frequencies such as "8 in 1,000".
    crowd: Counts
    crowd_size: int


def project_workload(counts: Counts, practice: Practice, methods: Methods) -> WorkloadProjection:
    """Project one cohort's `counts`, at one threshold or many, to the setting in `practice`."""
    if practice.prevalence is None:
        prevalence = float(np.ravel(counts.positives / counts.total)[0])
        names = ("accuracy", "precision", "npv", "flag_rate")
        accuracy, precision, npv, flags = (
            METRICS[n].compute_estimate(counts, methods) for n in names
        )
        shares = {cell: _estimate_share_of_all(counts, cell, methods) for cell in CELLS}
    else:
        prevalence = practice.prevalence
        precision, npv = estimate_predictive_values(counts, prevalence, methods)
        shares = _estimate_local_shares(counts, prevalence, methods)
        accuracy, flags = (
            _estimate_combined_share(counts, cell, prevalence, methods) for cell in ("tn", "fp")
        )
    shares["flags"] = flags
    size = _compute_crowd_size(prevalence)
    return WorkloadProjection(
        prevalence=prevalence,
        weekly_volume=practice.weekly_volume,
        accuracy=accuracy,
        precision=precision,
        npv=npv,
        needed_to_evaluate=_take_reciprocal(precision),
        weekly={
            name: _scale_estimates(share, practice.weekly_volume) for name, share in shares.items()
        },
        crowd=_build_crowd(counts, prevalence, size),
        crowd_size=size,
    )


def estimate_predictive_values(
    counts: Counts, prevalence: Any, methods: Methods
) -> tuple[Estimates, Estimates]:
    """Estimate precision and NPV by Bayes' rule. `prevalence` broadcasts against `counts`.

    The intervals derive from those of the likelihood ratios (Mercaldo, Lau and Zhou, 2007).
    """

    def estimate_probability(name: str) -> Estimates:
        ratio = METRICS[name].compute_estimate(counts, methods)
        ratios = (ratio.value, ratio.low, ratio.high)
        value, low, high = (compute_posterior(prevalence, end) for end in ratios)
        method = f"Bayes' rule on the likelihood ratio, {ratio.method}"
        return replace(ratio, value=value, low=low, high=high, method=method)

    precision = estimate_probability("lr_positive")
    return precision, _take_complement(estimate_probability("lr_negative"))


@np.errstate(all="ignore")
def compute_posterior(prevalence: Any, likelihood_ratio: Any) -> Array:
    """Return the probability of a positive outcome, given a result with `likelihood_ratio`."""
    prior = np.asarray(prevalence)
    return 1 / (1 + (1 - prior) / (prior * likelihood_ratio))


def compare_with_baselines(workload: WorkloadProjection, break_even: Any = 0.5) -> Standing:
    """Compare the model with flagging nobody and with flagging everyone.

    A flag is worthwhile where the probability of a positive outcome exceeds `break_even`. A value
    of 0.5 compares accuracy, and the risk threshold compares net benefit.
    """

    risk, weekly = np.asarray(break_even, dtype=float), workload.weekly
    flagged, cleared = weekly["flags"].value, weekly["tn"].value + weekly["fn"].value
    against_nobody = np.where(flagged == 0, "same", judge_estimates(workload.precision, risk))
    against_everyone = np.where(cleared == 0, "same", judge_estimates(workload.npv, 1 - risk))
    return Standing(against_nobody=against_nobody, against_everyone=against_everyone)


@np.errstate(all="ignore")
def find_worthwhile_miss_costs(workload: WorkloadProjection) -> Bounds:
    """Return the range of miss costs in which the model significantly beats both baselines.

    A false positive costs 1. Below the range flagging nobody may do as well, and above it flagging
    everyone may.
    """
    precision, npv = workload.precision.low, workload.npv.low
    return (1 - precision) / precision, npv / (1 - npv)


@np.errstate(all="ignore")
def _estimate_share_of_all(counts: Counts, cell: str, methods: Methods) -> Estimates:
    effective = counts.to_effective_counts(
        lambda table: getattr(table, cell) / table.total, standard=methods.standard
    )
    bounds, method = compute_proportion_interval(getattr(effective, cell), effective.total, methods)
    fraction = getattr(counts, cell) / counts.total
    description = method + counts.describe_design_effect(standard=methods.standard)
    return Estimates.from_bounds(fraction, bounds, level=methods.level, method=description)


@np.errstate(all="ignore")
def _estimate_local_shares(
    counts: Counts, prevalence: float, methods: Methods
) -> dict[str, Estimates]:
    recall, false_positive_rate = (
        METRICS[name].compute_estimate(counts, methods)
        for name in ("recall", "false_positive_rate")
    )
    return {
        "tp": _scale_estimates(recall, prevalence),
        "fp": _scale_estimates(false_positive_rate, 1 - prevalence),
        "tn": _scale_estimates(_take_complement(false_positive_rate), 1 - prevalence),
        "fn": _scale_estimates(_take_complement(recall), prevalence),
    }


@np.errstate(all="ignore")
def _estimate_combined_share(
    counts: Counts, cell: str, prevalence: float, methods: Methods
) -> Estimates:
    """Estimate the local share of true positives plus `cell`, which is "tn" or "fp"."""

    def compute_share(c: Counts) -> Array:
        return prevalence * c.tp / c.positives + (1 - prevalence) * getattr(c, cell) / c.negatives

    # One design effect for the sum, since a patient can add to both of its parts.
    table = counts.to_effective_counts(compute_share, standard=methods.standard)
    tp, others = table.tp, getattr(table, cell)
    tp_bounds, name = compute_proportion_interval(tp, table.positives, methods)
    other_bounds, _ = compute_proportion_interval(others, table.negatives, methods)
    below, above = (
        np.hypot(
            prevalence * (a - tp / table.positives),
            (1 - prevalence) * (b - others / table.negatives),
        )
        for a, b in zip(tp_bounds, other_bounds, strict=True)
    )
    value = compute_share(counts)
    adjustment = counts.describe_design_effect(standard=methods.standard)
    return Estimates.from_bounds(
        value,
        (value - below, value + above),
        level=methods.level,
        method=f"MOVER on {name} intervals{adjustment}",
        reasons=(
            (counts.positives == 0, reasons.NO_POSITIVES),
            (counts.negatives == 0, reasons.NO_NEGATIVES),
        ),
    )


def _scale_estimates(estimates: Estimates, factor: float) -> Estimates:
    value, low, high = estimates.value, estimates.low, estimates.high
    return replace(estimates, value=value * factor, low=low * factor, high=high * factor)


def _take_complement(estimates: Estimates) -> Estimates:
    value, low, high = estimates.value, estimates.low, estimates.high
    return replace(estimates, value=1 - value, low=1 - high, high=1 - low)


@np.errstate(all="ignore")
def _take_reciprocal(precision: Estimates) -> Estimates:
    return replace(
        precision,
        value=1 / precision.value,
        low=1 / precision.high,
        high=1 / precision.low,
        reasons=((precision.value == 0, NO_TRUE_POSITIVES), *precision.reasons),
    )


def _compute_crowd_size(prevalence: float) -> int:
    rarer_share = min(prevalence, 1 - prevalence) or 1
    return 10 ** max(math.ceil(math.log10(min(_MIN_RARE_CLASS_COUNT / rarer_share, 1e12))), 3)


@np.errstate(all="ignore")
def _build_crowd(counts: Counts, prevalence: float, size: int) -> Counts:
    positives = round(prevalence * size)

    def count_flagged(class_size: int, rate: Array) -> Array:
        return np.rint(class_size * rate) if class_size else np.zeros(np.shape(rate))

    tp = count_flagged(positives, counts.tp / counts.positives)
    fp = count_flagged(size - positives, counts.fp / counts.negatives)
    return Counts.from_cells(tp, fp, size - positives - fp, positives - tp)
