"""Tests of whether a slice has a higher error rate than the rest of its class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Array
from ...core.design import Design

# "Clearly worse" means at least this ratio of the odds of an error, inside over outside.
MIN_ODDS_RATIO = 1.5


def compute_log_likelihood_ratio(
    errors: Array | float, size: Array | float, all_errors: float, all_size: float
) -> Array:
    """Return Kulldorff's Bernoulli scan statistic, or 0 unless the slice is clearly worse."""

    def compute_term(count: Array | float) -> Array:
        return count * np.log(np.maximum(count, 1e-300))

    def compute_likelihood(error_count: Array | float, total: Array | float) -> Array:
        return compute_term(error_count) + compute_term(total - error_count) - compute_term(total)

    other_errors, other_size = all_errors - errors, all_size - size
    ratio = compute_likelihood(errors, size) + compute_likelihood(other_errors, other_size)
    is_worse = errors * (other_size - other_errors) > (
        MIN_ODDS_RATIO * other_errors * (size - errors)
    )
    return np.where(is_worse, np.maximum(ratio - compute_likelihood(all_errors, all_size), 0), 0)


@dataclass(frozen=True, eq=False)
class ErrorSample:
    """Entries of one true class: their indices, their design and which are misclassified."""

    entries: Array
    design: Design
    is_error: Array

    @cached_property
    def totals(self) -> Array:
        return self.design.get_row_totals(len(self.entries)).astype(float)

    @cached_property
    def size(self) -> float:
        return float(self.totals.sum())

    @cached_property
    def error_count(self) -> float:
        return float(self._errors.sum())

    @cached_property
    def _errors(self) -> Array:
        return self.totals * self.is_error

    @property
    def has_variation(self) -> bool:
        return bool(self.is_error.any() and not self.is_error.all())

    @cached_property
    def _residuals(self) -> Array:
        return self.is_error - self.error_count / self.size

    @cached_property
    def _binomial_variance(self) -> float:
        return self.error_count * (1 - self.error_count / self.size)

    @cached_property
    def design_effect(self) -> float:
        """The factor by which patients and weights multiply the variance of the error count."""
        variance = self.design.aggregate_influence(self._residuals).variance
        # Negative correlation within patients earns no credit.
        mean_weight = self.size / self.design.count_units(len(self.entries))
        # Rounded, since the last digits of a sum depend on the order of the rows.
        return float(f"{max(variance / self._binomial_variance, mean_weight):.9g}")

    def compute_statistic(self, is_member: Array, *, continuity: float = 0) -> float:
        """Return the scan statistic of the slice `is_member`, with Rao and Scott's correction.

        The design effect is the larger of the slice's own and that of the class: the first is
        too small where a few patients or heavy rows happen to agree.
        """
        if not self.has_variation or is_member.all():
            return 0.0
        size, errors = (float(np.sum(each * is_member)) for each in (self.totals, self._errors))

        def compute_corrected(effect: float) -> float:
            corrected = max(errors - continuity * effect, 0)
            ratio = compute_log_likelihood_ratio(corrected, size, self.error_count, self.size)
            return float(ratio) / effect

        if not self.design.needs_sandwich:
            return compute_corrected(1)
        if not compute_corrected(self.design_effect):
            return 0.0
        share = size / self.size
        variance = self.design.aggregate_influence((is_member - share) * self._residuals).variance
        own_effect = variance / (share * (1 - share) * self._binomial_variance)
        return compute_corrected(max(own_effect, self.design_effect))

    def compute_p_value(self, is_member: Array) -> float:
        """Return the one-sided p-value of the G-test with Yates's continuity correction."""
        statistic = self.compute_statistic(is_member, continuity=0.5)
        return math.erfc(math.sqrt(statistic)) / 2 if statistic else 1.0

    def compute_residuals(self, strata: Array) -> Array:
        """Return each entry's errors beyond those expected from the error rate of its stratum."""
        sizes = np.maximum(np.bincount(strata, self.totals), 1e-300)
        return self._errors - self.totals * (np.bincount(strata, self._errors) / sizes)[strata]


def adjust_weighted_holm(p_values: Sequence[float], weights: Array) -> Array:
    """Return adjusted p-values of Holm's (1979) step-down procedure with positive `weights`."""
    ratios = np.asarray(p_values) / weights
    order = np.argsort(ratios, kind="stable")
    remaining = np.cumsum(weights[order][::-1])[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(ratios[order] * remaining), 1)
    return adjusted
