"""Gaps between each group and the reference group, at one threshold or many."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Array, Bounds
from ...core.counts import Base, Counts
from ...core.estimate import Estimates, Reasons
from ...core.intervals import compute_bonferroni_level
from ...core.registry import METRICS
from ...core.weighting import GAMMA_METHOD
from ...settings import Fairness, Methods
from ..grouped import Groups
from .measures import MEASURES, get_tolerance_range
from .rates import Rate, check_exact_limits

# The minimum effective sample size of a rate for the verdict "within".
MIN_WITHIN_SIZE = 10
# The minimum size of the most favoured group, unless every group is smaller.
MIN_RANKED_SIZE = 30
# Floating-point tolerance, so that a gap of exactly 0.1 is within ±0.1.
_EPSILON = 1e-12

_EMPTY_BASE_REASONS = {
    Base.ALL: "is empty",
    Base.POSITIVES: "has no positive cases",
    Base.NEGATIVES: "has no negative cases",
    Base.FLAGGED: "has nobody flagged",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Gaps:
    """One measure. Arrays have groups along the first axis and thresholds along any other."""

    estimates: Estimates
    tolerated: tuple[float, float]
    reference: Array  # the reference group's index at each threshold
    is_reference: Array
    # The smaller of the effective sample sizes of the group's rate and the reference's.
    evidence: Array
    sizes: Array
    # False where counts are sparse and exact limits do not support that verdict.
    may_be_within: Array
    may_be_outside: Array

    def _exceeds_tolerance(self, low: Array, high: Array) -> Array:
        return (low < self.tolerated[0] - _EPSILON) | (high > self.tolerated[1] + _EPSILON)

    @property
    def beyond_tolerance(self) -> Array:
        """A mask of the point estimates that lie outside the tolerance."""
        return self._exceeds_tolerance(self.estimates.value, self.estimates.value)

    @property
    def outside(self) -> Array:
        low, high = self.estimates.low, self.estimates.high
        return self.may_be_outside & self._exceeds_tolerance(high, low)

    @property
    def within(self) -> Array:
        value, low, high = self.estimates.value, self.estimates.low, self.estimates.high
        is_judged = np.isfinite(value) & (self.evidence >= MIN_WITHIN_SIZE)
        return is_judged & self.may_be_within & ~self._exceeds_tolerance(low, high)

    @property
    def verdict(self) -> Array:
        return np.select([self.within, self.outside], ["within", "outside"], "uncertain")

    @property
    @np.errstate(all="ignore")
    def severity(self) -> Array:
        """The gap's size as a multiple of the tolerance, on the log scale for a ratio."""
        value, (lowest, highest) = self.estimates.value, self.tolerated
        return np.abs(np.log(value) / np.log(highest) if lowest > 0 else value / highest)

    @property
    @np.errstate(all="ignore")
    def more_needed(self) -> Array:
        """The approximate number of further units that would settle an uncertain verdict.

        Assumes a constant gap and a reference group that grows in proportion. NaN where the verdict
        is settled or the gap is undefined, and infinite where the gap equals the tolerance.
        """
        estimates, (lowest, highest) = self.estimates, self.tolerated
        value = estimates.value
        upward = (estimates.high - value) / (np.where(value < lowest, lowest, highest) - value)
        downward = (value - estimates.low) / (value - np.where(value > highest, highest, lowest))
        # Margins shrink with the square root of the size. A margin that points away is negative.
        growth = np.maximum(np.fmax(upward, downward) ** 2, MIN_WITHIN_SIZE / self.evidence)
        # Where only the exact check fails, the interval implies no growth, so assume 50%.
        growth = np.where(growth > 1, growth, 1.5)
        is_settled = self.within | self.outside | ~np.isfinite(value)
        return np.where(is_settled, np.nan, np.maximum(np.ceil(self.sizes * (growth - 1)), 1))


class Audit:
    """One attribute's confusion counts at `thresholds`, with gaps computed on demand."""

    def __init__(
        self, groups: Groups, thresholds: Any, fairness: Fairness, methods: Methods
    ) -> None:
        self.groups, self.fairness, self.methods = groups, fairness, methods
        self.reference = groups.find_reference(fairness.references.get(groups.attribute))
        # `thresholds` may be precomputed counts, such as those of resamples.
        self.counts = (
            thresholds if isinstance(thresholds, Counts) else groups.compute_counts(thresholds)
        )
        self._rates: dict[str, Rate] = {}
        self._gaps: dict[tuple[str, float], Gaps] = {}

    def get_gaps(self, name: str, level: float | None = None) -> Gaps:
        key = name, level or self.methods.level
        if key not in self._gaps:
            self._gaps[key] = self._compute_gaps(*key)
        return self._gaps[key]

    @np.errstate(all="ignore")
    def _compute_gaps(self, name: str, level: float) -> Gaps:
        measure = MEASURES[name]
        rates = [self.get_rate(rate) for rate in measure.rates]
        reference = np.full(rates[0].value.shape[1:], self.reference)
        stated_level, suffix = level, ""
        if self.fairness.most_favoured:
            reference = self.find_most_favoured(measure.rates[0])
            # Selecting the highest rate biases it upwards, so correct for the selection.
            level, suffix = self._correct_level(level, len(self.groups.names) - 1, "reference")
        pairs = [(rate, rate.select_reference(reference)) for rate in rates]
        reasons = self._list_reasons(measure.rates, pairs)

        if measure.is_ratio:
            ((rate, reference_rate),) = pairs
            value = rate.value / reference_rate.value
            bounds = rate.compute_ratio_interval(reference_rate, level)
            reasons += ((reference_rate.value == 0, "The reference group has nobody flagged."),)
            method = "Koopman"
        elif len(pairs) == 1:
            value, bounds = _compute_difference(*pairs[0], level)
            method = "Newcombe"
        else:
            value, bounds = _compute_largest_gap(pairs, level)
            method, suffix = "Newcombe", ", Bonferroni over two gaps" + suffix
        method = self._name_method(method, suffix)

        limits = get_tolerance_range(name, self.fairness)
        # The exact checks take the same Bonferroni correction as the intervals.
        pair_level, is_ratio = compute_bonferroni_level(level, len(pairs)), measure.is_ratio
        checks = np.array(
            [check_exact_limits(*pair, limits, pair_level, is_ratio=is_ratio) for pair in pairs]
        )
        column = (-1, *[1] * reference.ndim)
        return Gaps(
            estimates=Estimates.from_bounds(
                value, bounds, level=stated_level, method=method, reasons=reasons
            ),
            tolerated=limits,
            reference=reference,
            is_reference=np.arange(len(value)).reshape(column) == reference,
            evidence=np.min([np.minimum(a.size, b.size) for a, b in pairs], axis=0),
            sizes=self.groups.sizes.reshape(column),
            may_be_within=np.logical_and.reduce(checks[:, 0]),
            may_be_outside=np.logical_or.reduce(checks[:, 1]),
        )

    def _name_method(self, unweighted: str, suffix: str) -> str:
        counts, standard = self.counts, self.methods.standard
        if counts.weighting and not standard:
            return (
                f"MOVER on the {GAMMA_METHOD}{suffix}{counts.describe_clustering(standard=False)}"
            )
        return unweighted + suffix + counts.describe_design_effect(standard=standard)

    def _correct_level(self, level: float, candidate_count: int, choice: str) -> tuple[float, str]:
        """Return the Bonferroni level for a choice among candidates, and its `method` suffix."""
        if self.methods.standard or candidate_count < 2:
            return level, ""
        suffix = f", widened for the choice of {choice} (Bonferroni)"
        return compute_bonferroni_level(level, candidate_count), suffix

    def mark_large_enough(self, rate: str) -> Array:
        """Return a mask of the groups whose denominator for `rate` is large enough to rank them."""
        return self.counts.observed.get_base_size(METRICS[rate].base) >= MIN_RANKED_SIZE

    def find_most_favoured(self, rate: str) -> Array:
        """Return the index of the large group with the highest `rate`, or else the reference."""
        is_eligible = self.mark_large_enough(rate)
        best = np.where(is_eligible, self.get_rate(rate).value, -1).argmax(axis=0)
        return np.where(is_eligible.any(axis=0), best, self.reference)

    @np.errstate(all="ignore")
    def estimate_flag_ratio(self) -> tuple[Estimates, Array, Array]:
        """Return the lowest flag rate over the highest among large groups, and the two indices."""
        rate, is_eligible = self.get_rate("flag_rate"), self.mark_large_enough("flag_rate")
        lowest = np.where(is_eligible, rate.value, 2).argmin(axis=0)
        highest = self.find_most_favoured("flag_rate")
        lowest_rate, highest_rate = rate.select_reference(lowest), rate.select_reference(highest)
        group_count, level = int(is_eligible.sum(axis=0).max()), self.methods.level
        too_few = np.full(lowest.shape, group_count < 2)
        # Selecting the extremes exaggerates their ratio, so correct for the number of pairs.
        corrected_level, suffix = self._correct_level(level, math.comb(group_count, 2), "groups")
        low, high = lowest_rate.compute_ratio_interval(highest_rate, corrected_level)
        ratio = Estimates.from_bounds(
            np.where(too_few, np.nan, (lowest_rate.value / highest_rate.value)[0]),
            (low[0], np.minimum(high[0], 1)),
            level=level,
            method=self._name_method("Koopman", suffix),
            reasons=(
                (too_few, f"Fewer than two groups have {MIN_RANKED_SIZE} or more members."),
                (highest_rate.value[0] == 0, "Nobody in the larger groups is flagged."),
            ),
        )
        return ratio, lowest, highest

    def get_rate(self, name: str) -> Rate:
        if name not in self._rates:
            metric = METRICS[name]
            size = metric.to_effective_counts(self.counts, self.methods).get_base_size(metric.base)
            if self.counts.weighting:
                size = np.minimum(size, self.counts.observed.get_base_size(metric.base))
            parts = metric.compute_weighted_parts(self.counts, self.methods)
            self._rates[name] = Rate(metric.compute_value(self.counts, self.methods), size, parts)
        return self._rates[name]

    @staticmethod
    def _list_reasons(names: tuple[str, ...], pairs: list[tuple[Rate, Rate]]) -> Reasons:
        return tuple(
            (rate.size == 0, f"{subject} {_EMPTY_BASE_REASONS[METRICS[name].base]}.")
            for name, pair in zip(names, pairs, strict=True)
            for subject, rate in zip(("This group", "The reference group"), pair, strict=True)
        )


def _compute_difference(rate: Rate, reference: Rate, level: float) -> tuple[Array, Bounds]:
    bounds = reference.compute_difference_interval(rate, level)
    return reference.value - rate.value, bounds


def _compute_largest_gap(pairs: list[tuple[Rate, Rate]], level: float) -> tuple[Array, Bounds]:
    """Return the largest absolute gap among `pairs`, and its confidence limits.

    Either gap can raise the lower limit by chance, so that limit takes a Bonferroni correction. The
    upper limit fails only if that of the truly larger gap does, so it needs none.
    """
    gaps = [_compute_difference(*pair, level) for pair in pairs]
    corrected_level = compute_bonferroni_level(level, len(pairs))
    widened = [_compute_difference(*pair, corrected_level)[1] for pair in pairs]
    lower = np.max([np.maximum(np.maximum(low, -high), 0) for low, high in widened], axis=0)
    upper = np.max([np.maximum(-low, high) for _, (low, high) in gaps], axis=0)
    return np.max([np.abs(value) for value, _ in gaps], axis=0), (lower, upper)
