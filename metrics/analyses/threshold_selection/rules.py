"""Fairness rules as constraints on the threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...core.arrays import Array, Bounds
from ...core.counts import Counts
from ...core.estimate import Estimate
from ...core.registry import METRICS
from ...dataset.predictions import Predictions
from ...errors import InputError
from ...settings import Criteria, FairnessRule
from ..fairness.gaps import MIN_WITHIN_SIZE, Audit, Gaps
from ..fairness.groups import split_by_attribute
from ..fairness.measures import MEASURES, get_tolerance_range
from ..fairness.ranges import check_rules, mark_judged_groups
from ..fairness.rates import Rate
from .resampling import Resamples

NONE_JUDGED = "No group is large enough to compare with the reference."
_MIN_SHORTFALL = 1e-6


@dataclass(frozen=True, kw_only=True)
class RuleCheck:
    rule: FairnessRule
    tolerated: tuple[float, float]
    holds: bool
    # The group with the largest shortfall, its reference group, and its gap.
    group: str
    reference: str
    estimate: Estimate
    # Groups that are too small to be judged at any threshold, and that the rule ignores.
    not_judged: tuple[str, ...]


class Rule:
    """A fairness rule, evaluated as the worst group's excess over the tolerance."""

    def __init__(self, predictions: Predictions, rule: FairnessRule, criteria: Criteria) -> None:
        if rule.measure not in MEASURES:
            raise InputError(
                f"{rule.measure!r} is not a fairness measure. Use one of: {', '.join(MEASURES)}."
            )
        self.requirement = rule
        self._ranking, self._methods = predictions.ranking, criteria.methods
        self._fairness, self._measure = criteria.fairness, MEASURES[rule.measure]
        self._groups = split_by_attribute(predictions, rule.attribute)
        self._tolerated = get_tolerance_range(rule.measure, self._fairness)
        self._judged = mark_judged_groups(self._build_audit(0.0), rule.measure)

    def compute_shortfall_bound(self, cuts: Array) -> Array:
        """Return a lower bound on the exact shortfall, which is much faster to compute."""
        tables = self._compute_tables(cuts)
        return self._compute_rate_shortfall(tables, widened=self.requirement.on_bound)

    def compute_point_shortfall(self, cuts: Array, counts: Counts) -> Array:
        return self._compute_rate_shortfall(self._compute_tables(cuts))

    def compute_exact_shortfall(self, cuts: Array) -> Array:
        gaps = self._build_audit(self._ranking.sign * cuts).get_gaps(self.requirement.measure)
        return _find_worst_shortfall(self._compute_group_shortfalls(gaps))

    def make_resample_shortfall(self, cuts: Array) -> Callable[[Resamples], Array]:
        margin: Array | float = 0.0
        if self.requirement.on_bound:
            # Assume that a resample's interval has the same margin as the observed interval.
            point_shortfall = self._compute_rate_shortfall(self._compute_tables(cuts))
            with np.errstate(invalid="ignore"):
                margin = self.compute_exact_shortfall(cuts) - point_shortfall
        attribute = self.requirement.attribute
        # Rescaling a group changes no rate, and lets the minimum sizes count observed units.
        tables, base = self._compute_tables(cuts), METRICS[self._measure.rates[0]].base
        with np.errstate(invalid="ignore"):
            ratio = tables.observed.get_base_size(base) / tables.get_base_size(base)
            scale = np.nan_to_num(ratio, nan=1)

        def compute_shortfall(resamples: Resamples) -> Array:
            cells = (cell * scale[:, np.newaxis] for cell in resamples.groups[attribute].cells)
            return self._compute_rate_shortfall(Counts.from_cells(*cells)) + margin

        return compute_shortfall

    def is_satisfied(self, thresholds: Array | float) -> Array:
        rule = self.requirement
        return check_rules(self._build_audit(thresholds), [rule.measure], on_bound=rule.on_bound)

    def check_threshold(self, threshold: float) -> RuleCheck:
        gaps = self._build_audit(threshold).get_gaps(self.requirement.measure)
        names = self._groups.names
        excess = self._compute_group_shortfalls(gaps)
        worst = int(np.argmax(excess))
        estimate = gaps.estimates.get_estimate(worst)
        if excess[worst] == -np.inf:
            estimate = Estimate.from_reason(
                NONE_JUDGED, level=estimate.level, method=estimate.method
            )
        return RuleCheck(
            rule=self.requirement,
            tolerated=self._tolerated,
            holds=bool(self.is_satisfied(threshold)),
            group=names[worst],
            reference=names[int(gaps.reference)],
            estimate=estimate,
            not_judged=tuple(compress(names, ~self._judged)),
        )

    def _build_audit(self, thresholds: Array | float | Counts) -> Audit:
        return Audit(self._groups, thresholds, self._fairness, self._methods)

    def _compute_tables(self, cuts: Array) -> Counts:
        return self._groups.compute_counts(self._ranking.sign * cuts, clustered=False)

    def _compute_group_shortfalls(self, gaps: Gaps) -> Array:
        estimates = gaps.estimates
        excess = self._compute_excess(estimates.value, estimates.value)
        if self.requirement.on_bound:
            excess = self._compute_excess(estimates.low, estimates.high)
            # With sparse counts, the exact check can fail although the interval is inside.
            excess = np.where(gaps.within, excess, np.maximum(excess, _MIN_SHORTFALL))
            excess = np.where(gaps.evidence < MIN_WITHIN_SIZE, np.inf, excess)
        return self._mask_uncompared(excess, gaps.reference)

    @np.errstate(all="ignore")
    def _compute_rate_shortfall(self, tables: Counts, *, widened: bool = False) -> Array:
        """Return the estimate's shortfall or, if `widened`, that of its unadjusted interval."""
        audit = self._build_audit(tables)
        reference = np.full(tables.tp.shape[1:], audit.reference)
        if self._fairness.most_favoured:
            reference = audit.find_most_favoured(self._measure.rates[0])
        excess = np.array(-np.inf)
        for rate in map(audit.get_rate, self._measure.rates):
            bounds = self._compute_bounds(rate, rate.select_reference(reference), widened=widened)
            excess = np.maximum(excess, self._compute_excess(*bounds))
            if widened:
                excess = np.where(rate.size < MIN_WITHIN_SIZE, np.inf, excess)
        return _find_worst_shortfall(self._mask_uncompared(excess, reference))

    def _compute_bounds(self, rate: Rate, reference: Rate, *, widened: bool) -> Bounds:
        is_ratio, level = self._measure.is_ratio, self._methods.level
        if not widened:
            value = rate.value / reference.value if is_ratio else reference.value - rate.value
            return value, value
        if is_ratio:
            return rate.compute_ratio_interval(reference, level)
        return reference.compute_difference_interval(rate, level)

    def _compute_excess(self, low: Array, high: Array) -> Array:
        return np.maximum(self._tolerated[0] - low, high - self._tolerated[1])

    def _mask_uncompared(self, excess: Array, reference: Array) -> Array:
        """Set `excess` to minus infinity for the reference and for groups that are not judged."""
        excess[~self._judged] = -np.inf
        np.put_along_axis(excess, reference[None], -np.inf, axis=0)
        return excess


def _find_worst_shortfall(by_group: Array) -> Array:
    """Return the maximum over groups, or NaN where no group is judged."""
    worst = by_group.max(axis=0)
    return np.where(worst == -np.inf, np.nan, worst)
