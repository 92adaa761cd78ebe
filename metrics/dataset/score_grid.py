"""The grid to which a large table's scores were floored, and the error that this can cause."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array


@dataclass(frozen=True, kw_only=True)
class ScoreGrid:
    """The multiples of `factor * 10**exponent`, and `extra_thresholds`, in the scores' units."""

    factor: int
    exponent: int
    extra_thresholds: tuple[float, ...] = ()

    @classmethod
    def from_span(cls, span: float, step_count: int, extra: tuple[float, ...]) -> ScoreGrid:
        """Return the finest grid, in steps of 1, 2 or 5, that covers `span` in `step_count`."""
        min_step = max(span / step_count, 1e-20)
        exponent = math.floor(math.log10(min_step))
        factor = next(f for f in (1, 2, 5, 10) if float(f"{f}e{exponent}") >= min_step)
        return cls(factor=factor, exponent=exponent, extra_thresholds=extra)

    @property
    def step(self) -> float:
        return float(f"{self.factor}e{self.exponent}")

    @property
    def fraction(self) -> tuple[float, float]:
        """The step as a ratio of whole numbers. Dividing last gives the float that a user types."""
        return self.factor * 10.0 ** max(self.exponent, 0), 10.0 ** max(-self.exponent, 0)

    def snap_thresholds(self, thresholds: Array) -> Array:
        """Move each of `thresholds` that is not on the grid to the nearest multiple of the step."""
        numerator, denominator = self.fraction
        nearest = np.rint(thresholds / self.step) * numerator / denominator + 0.0
        return np.where(np.isin(thresholds, self.extra_thresholds), thresholds, nearest)

    def mark_exact(self, thresholds: Array) -> Array:
        """Return a mask of the `thresholds` at which the counts are those of the true scores."""
        return self.snap_thresholds(thresholds) == thresholds


def bound_area_errors(oriented: Array, labels: Array, counts: Array) -> dict[str, float]:
    """Return the most by which the true AUROC and average precision differ from the grid's.

    Flooring loses only the order within each grid cell, so each bound follows from the best and
    the worst order there.
    """
    cells = np.unique(-oriented, return_inverse=True)[1]
    positives, negatives = (np.bincount(cells, counts * side) for side in (labels, ~labels))
    if not (positives.any() and negatives.any()):
        return {"auroc": 0.0, "average_precision": 0.0}
    auroc_error = positives @ negatives / (2 * positives.sum() * negatives.sum())
    tp, fp = positives.cumsum(), negatives.cumsum()
    tp, fp, negatives, positives = (part[positives > 0] for part in (tp, fp, negatives, positives))
    tied, best = tp / (tp + fp), tp / (tp + fp - negatives)
    # After the cell's negatives, precision is concave in the rank: the chord lies below it.
    first_tp = tp - positives + 1
    worst = (first_tp / (first_tp + fp) + tied) / 2
    precision_error = max(positives @ (best - tied), positives @ (tied - worst)) / positives.sum()
    return {"auroc": float(auroc_error), "average_precision": float(precision_error)}
