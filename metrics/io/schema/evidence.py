"""Relations between sampled columns."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array
from .. import vocabulary
from .profile import ColumnProfile

# The rounding error of a probability that is written with two decimals.
ROUNDING_ERROR = 0.0051


def is_step_function(codes: Array, scores: Array) -> bool:
    """Return whether one threshold on `scores` separates the two classes in `codes`."""
    is_usable = (codes >= 0) & np.isfinite(scores)
    sides = [scores[is_usable & (codes == code)] for code in np.unique(codes[is_usable])]
    if len(sides) != 2:
        return False
    lower, upper = sorted(sides, key=np.mean)
    return bool(lower.max() <= upper.min() and lower.min() < upper.max())


def is_confidence(predicted: ColumnProfile, score: ColumnProfile) -> bool:
    """Return whether `score` behaves as the probability of whichever class is `predicted`.

    Such a score does not determine the class. With K classes it is at least 1/K; with two and a
    threshold t, it is at least t for one class and 1 - t for the other.
    """
    values = score.values / get_full_scale(score)
    is_usable = (predicted.codes >= 0) & np.isfinite(values)
    codes, values = predicted.codes[is_usable], values[is_usable]
    if not len(values) or values.max() > 1 + ROUNDING_ERROR:
        return False
    minima = [values[codes == code].min() for code in np.unique(codes)]
    if len(minima) == 2:
        return sum(minima) >= 1 - 2 * ROUNDING_ERROR and not is_step_function(codes, values)
    return bool(min(minima) >= 1 / max(len(minima), 2) - ROUNDING_ERROR)


def get_full_scale(score: ColumnProfile) -> int:
    """Return 100 for a probability in percent, and otherwise 1."""
    return 100 if score.column.numbers.percent or np.any(score.values > 2) else 1


def sums_to_one(matrix: Array) -> bool:
    """Return whether the complete rows of `matrix` are distributions over its columns."""
    matrix = matrix[np.isfinite(matrix).all(axis=1)]
    if not len(matrix) or matrix.min() < -ROUNDING_ERROR:
        return False
    totals, tolerance = matrix.sum(axis=1), ROUNDING_ERROR * min(matrix.shape[1], 6)
    return any(np.all(np.abs(totals / scale - 1) <= tolerance) for scale in (1, 100))


def stack_values(profiles: Sequence[ColumnProfile]) -> Array:
    return np.column_stack([profile.values for profile in profiles])


def compute_correlation(first: Array, second: Array) -> float:
    """Return Spearman's correlation over the complete pairs, or 0 where it is undefined."""
    is_usable = np.isfinite(first) & np.isfinite(second)
    ranks = []
    for values in (first[is_usable], second[is_usable]):
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            return 0.0
        ranks.append((np.cumsum(counts) - counts / 2)[codes])
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1])


def is_monotone(first: Array, second: Array) -> bool:
    """Return whether either column determines the other's order, apart from rounding."""
    return abs(compute_correlation(first, second)) > 0.999


def compute_association(first: ColumnProfile, second: ColumnProfile) -> float:
    """Return Cramér's V of two class columns: 0 if independent, 1 if one determines the other."""
    is_usable = (first.codes >= 0) & (second.codes >= 0)
    rows, columns = (np.unique(p.codes[is_usable], return_inverse=True)[1] for p in (first, second))
    counts = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1))
    if min(counts.shape) < 2:
        return 0.0
    np.add.at(counts, (rows, columns), 1)
    phi_squared = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return float(np.sqrt(max(phi_squared, 0) / (min(counts.shape) - 1)))


def is_recoding(first: ColumnProfile, second: ColumnProfile) -> bool:
    """Return whether two columns hold the same classes under different names."""
    if not (first.classes and second.classes) or first.codes.max() != second.codes.max():
        return False
    return compute_association(first, second) > 1 - 1e-9


def is_predicted_class(profile: ColumnProfile) -> bool:
    is_named = vocabulary.is_prediction(profile.name) or vocabulary.may_be_prediction(profile.name)
    return is_named and bool(profile.classes)
