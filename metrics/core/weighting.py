"""The information in weighted counts, and confidence intervals for their ratios."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.special import betaincinv

from .arrays import Array, Bounds
from .intervals import compute_normal_quantile

GAMMA_METHOD = "gamma ratio for weighted counts"
# From this gamma shape, Paulson's approximation is within 1e-6 of the exact limit, and far faster.
_LARGE_SHAPE = 1000


class WeightedSum(NamedTuple):
    """A sum of sampling weights, the sum of their squares, and the largest possible weight."""

    total: Array
    squares: Array
    largest: Array

    @np.errstate(all="ignore")
    def fit_gamma(self, added_rows: float) -> tuple[Array, Array]:
        """Return the shape and scale that match its moments, with rows of `largest` added."""
        mean = self.total + added_rows * self.largest
        scale = np.where(mean > 0, (self.squares + added_rows * self.largest**2) / mean, 1)
        return mean / scale, scale


@dataclass(frozen=True, eq=False)
class Weighting:
    """The observed units behind estimated counts. The first axis has one element per cell."""

    observed: Array
    squares: Array  # the sum of the squared weights
    # The largest weight that an unsampled unit of the cell could have had: the largest among
    # rows of either class with the same flag.
    largest: Array

    def map_arrays(self, function: Callable[[Array], Array]) -> Self:
        return type(self)(*map(function, (self.observed, self.squares, self.largest)))

    @np.errstate(all="ignore")
    def compute_scale(
        self, cells: Array, compute_gradient: Callable[[Array], Array], added_rows: Array | float
    ) -> Array:
        """Return the weight that equals one independent unit, for a statistic of `cells`.

        That is its delta-method variance over the variance if weights were counts. Each cell gets
        `added_rows` of its largest weight, so that an empty cell still adds uncertainty.
        """
        totals = cells + added_rows * self.largest
        squares = self.squares + added_rows * self.largest**2
        slopes = compute_gradient(totals) ** 2
        as_counts = (slopes * totals).sum(axis=0)
        scale = (slopes * squares).sum(axis=0) / as_counts
        has_variance = np.isfinite(scale) & (as_counts * totals.sum(axis=0) > 1e-24)
        return np.where(has_variance, scale, squares.sum(axis=0) / totals.sum(axis=0))


@np.errstate(all="ignore")
def compute_gamma_interval(
    successes: WeightedSum, failures: WeightedSum, level: float, *, exact: bool = False
) -> Bounds:
    """Return the interval for successes / (successes + failures), as independent gamma variables.

    This follows Fay and Feuer (1997). Each sum gets half a row at its largest weight, which gives
    the Jeffreys interval for equal weights. With `exact`, only the opposing sum gets a whole row,
    which gives the Clopper-Pearson interval.
    """

    def compute_lower_limit(own: WeightedSum, other: WeightedSum) -> Array:
        shape, scale = own.fit_gamma(0 if exact else 0.5)
        other_shape, other_scale = other.fit_gamma(1 if exact else 0.5)
        odds = _compute_lower_odds(shape, other_shape, level) * scale / other_scale
        return np.where(own.total > 0, odds / (1 + odds), 0)

    return compute_lower_limit(successes, failures), 1 - compute_lower_limit(failures, successes)


def _compute_lower_odds(shape: Array, other_shape: Array, level: float) -> Array:
    """Return the lower limit of the ratio of two gamma variables with unit scale."""
    # Paulson (1942): the cube roots of both variables are nearly normal.
    a, b, z = 1 / (9 * shape), 1 / (9 * other_shape), compute_normal_quantile(level)
    spread = z * np.sqrt((1 - a) ** 2 * b + (1 - b) ** 2 * a - z * z * a * b)
    cube_root = ((1 - a) * (1 - b) - spread) / ((1 - b) ** 2 - z * z * b)
    odds = np.array(cube_root**3 * shape / other_shape)
    is_small = np.minimum(shape, other_shape) < _LARGE_SHAPE
    quantile = betaincinv(shape[is_small], other_shape[is_small], (1 - level) / 2)
    odds[is_small] = quantile / (1 - quantile)
    return odds
