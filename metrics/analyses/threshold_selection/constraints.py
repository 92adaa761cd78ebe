"""Parsing and checking of constraints on a metric."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.estimate import Estimate, Estimates
from ...core.intervals import compute_normal_quantile
from ...core.registry import SCORE_METRICS
from ...dataset.predictions import Predictions
from ...errors import InputError
from ...settings import Constraint, Criteria, Methods, Practice
from .quantities import FLAGS_PER_WEEK, get_quantity
from .resampling import Resamples
from .stay_metrics import StayMetric, count_at_cuts

# Floating-point tolerance, so that 19 / 20 satisfies a limit of 0.95.
ROUNDING = 1e-12

_PATTERN = re.compile(
    r"(?P<name>[a-z][a-z0-9_ ]*?)(?:[_ ](?P<end>low|high))?\s*(?P<relation>>=|<=)\s*"
    r"(?P<limit>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<percent>%?)"
)
_METRIC_ALIASES = {"sensitivity": "recall", "ppv": "precision", "fpr": "false_positive_rate"}


@dataclass(frozen=True, kw_only=True)
class Check:
    constraint: Constraint
    estimate: Estimate
    # The value that is compared with the limit: the estimate, or one of its confidence limits.
    tested: float
    # An undefined value never holds.
    holds: bool


def parse_constraint(text: str, *, areas: bool = False) -> Constraint:
    """Parse text such as "recall>=0.95", "recall_low>=90%" or "flags_per_week<=40".

    With `areas`, also accept metrics that do not depend on the threshold, as in "auroc>=0.8".
    """
    match = _PATTERN.fullmatch(text.strip().lower().replace("≥", ">=").replace("≤", "<="))
    if match is None:
        raise InputError(
            f"Cannot read {text!r} as a limit. Write a metric, >= or <=, and a number, "
            "such as recall>=0.95, recall_low>=90% or flags_per_week<=40."
        )
    name = "_".join(match["name"].split())
    name = _METRIC_ALIASES.get(name, name)
    is_area = areas and name in SCORE_METRICS
    metric = SCORE_METRICS[name] if is_area else get_quantity(name, Practice())
    is_minimum = match["relation"] == ">="
    conservative_end = "low" if is_minimum else "high"
    if match["end"] not in (None, conservative_end):
        raise InputError(
            f"{text!r} would pass more easily the less data there is. "
            f"With {match['relation']}, use {name}_{conservative_end}."
        )
    lowest, highest = metric.bounds
    if match["percent"] and highest != 1:
        raise InputError(f"{metric.label} is not a percentage. Leave the % out of {text!r}.")
    limit = float(match["limit"])
    if match["percent"]:
        # Remove the rounding error of the division, so that 99.9% equals 0.999.
        limit = float(f"{limit / 100:.15g}")
    if not lowest <= limit <= highest:
        span = f"from {lowest:g} to {highest:g}" if highest == 1 else "from 0 upwards"
        hint = f" For a percentage, write {limit:g}%." if 1 < limit <= 100 else ""
        raise InputError(f"{metric.label} runs {span}, so {text!r} is out of range.{hint}")
    return Constraint(
        metric=name, relation=">=" if is_minimum else "<=", limit=limit, on_bound=bool(match["end"])
    )


def check_constraint(counts: Counts, constraint: Constraint, criteria: Criteria) -> Check:
    """Check `constraint` on the confusion counts at one threshold."""
    metric = get_quantity(constraint.metric, criteria.practice)
    estimates = metric.compute_estimate(counts, criteria.methods)
    tested = float(get_tested_value(constraint, estimates))
    holds = bool(is_satisfied(constraint, estimates))
    return Check(
        constraint=constraint, estimate=estimates.get_estimate(), tested=tested, holds=holds
    )


def get_tested_value(constraint: Constraint, estimates: Estimates) -> Array:
    if not constraint.on_bound:
        return estimates.value
    return estimates.low if constraint.relation == ">=" else estimates.high


def is_satisfied(constraint: Constraint, estimates: Estimates) -> Array:
    return _compute_shortfall(constraint, get_tested_value(constraint, estimates)) <= ROUNDING


def _compute_shortfall(constraint: Constraint, value: Array) -> Array:
    excess = (value - constraint.limit) / max(abs(constraint.limit), 1)
    return -excess if constraint.relation == ">=" else excess


class Limit:
    """A constraint on a metric, evaluated as a shortfall at each candidate threshold."""

    def __init__(
        self, predictions: Predictions, constraint: Constraint, criteria: Criteria
    ) -> None:
        self.requirement = constraint
        self._predictions, self._methods = predictions, criteria.methods
        self._metric = get_quantity(constraint.metric, criteria.practice)
        # Express a shortfall in flags per week as a share of the volume, like that of a rate.
        volume = criteria.practice.weekly_volume
        is_workload = constraint.metric == FLAGS_PER_WEEK
        self._weight = max(abs(constraint.limit), 1) / volume if is_workload else 1

    def _compute_weighted_shortfall(self, value: Array) -> Array:
        return _compute_shortfall(self.requirement, value) * self._weight

    def compute_point_shortfall(self, cuts: Array, counts: Counts) -> Array:
        """Return the point estimate's shortfall, a lower bound on the exact shortfall."""
        return self._compute_weighted_shortfall(self._metric.compute_value(counts, self._methods))

    def compute_exact_shortfall(self, cuts: Array) -> Array:
        return self._compute_tested_shortfall(count_at_cuts(self._predictions, cuts), self._methods)

    def _compute_tested_shortfall(self, counts: Counts, methods: Methods) -> Array:
        estimates = self._metric.compute_estimate(counts, methods)
        return self._compute_weighted_shortfall(get_tested_value(self.requirement, estimates))

    def make_resample_shortfall(self, cuts: Array) -> Callable[[Resamples], Array]:
        if isinstance(self._metric, StayMetric):
            return self._make_parametric_shortfall(cuts)
        if not self.requirement.on_bound:
            return lambda resamples: self.compute_point_shortfall(cuts, resamples.overall)
        # A bootstrap within each resample would take minutes.
        methods = replace(self._methods, f1_mcc="closed-form")
        counts = count_at_cuts(self._predictions, cuts)
        if counts.weighting:
            # Assume that a resample's interval has the same margin as the observed interval.
            exact = self._compute_tested_shortfall(counts, methods)
            with np.errstate(invalid="ignore"):
                margin = exact - self.compute_point_shortfall(cuts, counts)
            return lambda resamples: self.compute_point_shortfall(cuts, resamples.overall) + margin
        effective_fraction = self._metric.to_effective_counts(counts, methods).total / counts.total

        def compute_shortfall(resamples: Resamples) -> Array:
            cells = (cell * effective_fraction for cell in resamples.overall.cells)
            return self._compute_tested_shortfall(Counts.from_cells(*cells), methods)

        return compute_shortfall

    def _make_parametric_shortfall(self, cuts: Array) -> Callable[[Resamples], Array]:
        """Draw the metric from its confidence distribution, since a resample holds no times."""
        counts, methods = count_at_cuts(self._predictions, cuts), self._methods
        estimates = self._metric.compute_estimate(counts, methods)
        below, above = estimates.value - estimates.low, estimates.high - estimates.value
        tested = get_tested_value(self.requirement, estimates)
        rng, z = np.random.default_rng(methods.seed), compute_normal_quantile(methods.level)

        def compute_shortfall(resamples: Resamples) -> Array:
            deviates = rng.standard_normal((len(resamples.overall.tp), 1)) / z
            errors = deviates * np.where(deviates < 0, below, above)
            return self._compute_weighted_shortfall(tested + errors)

        return compute_shortfall
