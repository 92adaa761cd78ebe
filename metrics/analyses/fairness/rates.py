"""Rates by group, and an exact check of verdicts that are based on sparse counts."""

from dataclasses import dataclass, field

import numpy as np

from ...core.arrays import Array, Bounds
from ...core.intervals import (
    compute_clopper_pearson_interval,
    compute_koopman_interval,
    compute_wilson_interval,
)
from ...core.weighting import WeightedSum, compute_gamma_interval

# With fewer successes or failures than this, Wilson limits can undercover badly.
_MIN_DENSE_COUNT = 10
# Exact limits are conservative, so the check uses this multiple of the nominal error rate.
_ERROR_RATE_FACTOR = 1.5


@dataclass(frozen=True, eq=False)
class Rate:
    """One rate for every group."""

    value: Array
    size: Array  # the effective sample size
    # With sampling weights, the successes and failures from which the limits follow.
    parts: tuple[WeightedSum, WeightedSum] | None = None
    _limits: dict[float, Bounds] = field(default_factory=dict)

    def select_reference(self, reference: Array) -> Rate:
        def select(array: Array) -> Array:
            return np.take_along_axis(array, reference[None], 0)

        successes, failures = self.parts or (None, None)
        parts = None
        if successes and failures:
            parts = WeightedSum(*map(select, successes)), WeightedSum(*map(select, failures))
        return Rate(select(self.value), select(self.size), parts)

    def compute_limits(self, level: float) -> Bounds:
        if self.parts is None:
            return compute_wilson_interval(*self.table, level)
        if level not in self._limits:
            low, high = compute_gamma_interval(*self.parts, level)
            self._limits[level] = np.minimum(low, self.value), np.maximum(high, self.value)
        return self._limits[level]

    @np.errstate(all="ignore")
    def compute_difference_interval(self, other: Rate, level: float) -> Bounds:
        """Return the limits of this rate minus `other`, by Newcombe's (1998) method 10."""
        a, b = self.value, other.value
        (a_low, a_high), (b_low, b_high) = self.compute_limits(level), other.compute_limits(level)
        return a - b - np.hypot(a - a_low, b_high - b), a - b + np.hypot(a_high - a, b - b_low)

    @np.errstate(all="ignore")
    def compute_ratio_interval(self, other: Rate, level: float) -> Bounds:
        """Return the limits of this rate over `other`: Koopman's, or MOVER-R with weights."""
        if self.parts is None:
            return compute_koopman_interval(*self.table, *other.table, level)

        def compute_lower_limit(numerator: Rate, denominator: Rate) -> Array:
            # The root of Donner and Zou's (2012) quadratic, in the form without cancellation.
            a, low = numerator.value, numerator.compute_limits(level)[0]
            b, high = denominator.value, denominator.compute_limits(level)[1]
            constant = low * (2 * a - low)
            root = np.sqrt(np.maximum((a * b) ** 2 - constant * high * (2 * b - high), 0))
            return np.where(low > 0, constant / (a * b + root), 0)

        return compute_lower_limit(self, other), 1 / compute_lower_limit(other, self)

    @property
    def table(self) -> tuple[Array, Array]:
        return self.value * self.size, self.size

    @property
    def sparse(self) -> Array:
        return np.minimum(self.value, 1 - self.value) * self.size < _MIN_DENSE_COUNT

    def compute_exact_margins(self, mask: Array, level: float) -> tuple[Array, Array, Array]:
        """Return the rate and its lower and upper Clopper-Pearson margins, where `mask` is True."""
        value, size = (np.broadcast_to(x, mask.shape)[mask] for x in (self.value, self.size))
        # Neighbouring thresholds repeat the same few small tables, and exact limits are slow.
        tables, inverse = np.unique(value * size + 1j * size, return_inverse=True)
        low, high = compute_clopper_pearson_interval(tables.real, tables.imag, level)
        return value, value - low[inverse], high[inverse] - value


def check_exact_limits(
    rate: Rate, reference: Rate, tolerated: tuple[float, float], level: float, *, is_ratio: bool
) -> tuple[Array, Array]:
    """Return masks of where exact limits permit the verdicts "within" and "outside".

    Newcombe's and Koopman's intervals can report one flag among six people as a disparity. Where
    counts are sparse, Clopper-Pearson limits combined by Newcombe's rule must therefore agree.
    """
    sparse = rate.sparse | reference.sparse
    level = 1 - _ERROR_RATE_FACTOR * (1 - level)
    a, a_down, a_up = rate.compute_exact_margins(sparse, level)
    b, b_down, b_up = reference.compute_exact_margins(sparse, level)

    def compute_excess_bounds(edge: float) -> tuple[Array, Array]:
        """Return confidence limits for the excess of the group's rate over the tolerance `edge`."""
        scale, shift = (edge, 0) if is_ratio else (1, edge)
        excess = a - scale * b - shift
        return excess - np.hypot(a_down, scale * b_up), excess + np.hypot(a_up, scale * b_down)

    lower, upper = map(compute_excess_bounds, tolerated)
    within, outside = np.ones((2, *sparse.shape), dtype=bool)
    within[sparse] = (lower[0] >= 0) & (upper[1] <= 0)
    outside[sparse] = (lower[1] < 0) | (upper[0] > 0)
    return within, outside
