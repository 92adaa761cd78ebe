"""The round thresholds at which one model's counts may be exported.

Counts at two thresholds can be subtracted, so `MIN_CELL_SIZE` people must lie between any two. No
function here reads outcomes, so the position of a stop discloses none.
"""

import math
import sys
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np

from ..core.arrays import Array
from ..core.ranking import Ranking
from ..dataset.predictions import Predictions
from ..dataset.threshold_grid import compute_starting_threshold, find_roundest_threshold
from ..settings import Threshold
from .people import MIN_CELL_SIZE, has_enough_people

_MAX_STEPS = 100
# A bin is subdivided below the marks' step only if it has this share of all units and this count,
# so that a finer stop isolates no score.
_MIN_DENSE_SHARE, _MIN_DENSE_COUNT = 0.02, 5 * MIN_CELL_SIZE
_FINER_DIGITS = 6
# The slider offers this many digits for any scores, so they disclose nothing.
_SAFE_DIGITS = 3
# Weights that change more often than this along the scores do not come from score bands.
_MAX_BAND_EDGES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid:
    """Thresholds in the user's units, ascending."""

    # Axis ticks, at which no counts are published.
    marks: Array
    stops: Array
    # The stops that can bound a calibration bin, which may exclude the selected threshold.
    edges: Array
    # The stops and, between tied scores, the marks that flag the same units as a stop.
    histogram_edges: Array
    # Whether any score lies below the first mark, and above the last.
    open_ends: tuple[bool, bool] = (False, False)


def reveals_score(predictions: Predictions, threshold: Threshold) -> bool:
    """Return whether publishing `threshold` would disclose the score of a few people."""
    ranking, value = predictions.ranking, threshold.value
    if predictions.scale == "other" and value == compute_starting_threshold(predictions):
        # The median is one person's score, or halfway between two.
        could_be_typed = threshold.origin != "start" and _count_digits(value) <= _SAFE_DIGITS
        start, end = _find_equal_range(ranking, value)
        return not (could_be_typed or has_enough_people(ranking, start, end))
    # A threshold that was fixed in advance does not derive from these scores, even if equal to one.
    return threshold.origin != "advance" and is_individual_score(ranking, value)


def round_threshold(ranking: Ranking, value: float) -> float:
    """Return the threshold with the fewest digits that flags the same units as `value`."""
    scores, (start, _) = ranking.all_scores.scores, _find_equal_range(ranking, value)
    flagged = float(scores[start] if start < len(scores) else ranking.orient_thresholds(value))
    cleared = float(scores[start - 1]) if start else flagged - (abs(flagged) / 2 or 1)
    return min(value, find_roundest_threshold(ranking, cleared, flagged), key=_count_digits)


def select_stops(predictions: Predictions, threshold: float, requested: Iterable[float]) -> Array:
    """Return `threshold`, and each of `requested` and the round values that isolates nobody.

    `threshold` is omitted if it has 1 to 9 people on one side, or is near a review band's edge.
    """
    ranking = predictions.ranking
    boundaries, stops = _Boundaries(ranking), []
    if _has_publishable_sides(ranking, threshold) and not is_near_band_edge(ranking, threshold):
        boundaries.add(threshold)
        stops.append(threshold)
    if predictions.scale == "binary" or _has_identifying_weights(ranking):
        return np.array(stops)

    def has_exact_counts(stop: float) -> bool:
        return predictions.grid is None or bool(predictions.grid.mark_exact(np.array(stop)))

    marks, power = _compute_marks(predictions, threshold)
    candidates = [*requested, *_sort_by_roundness(marks)]
    stops += filter(boundaries.add_if_safe, filter(has_exact_counts, candidates))
    for finer in range(power, power - _FINER_DIGITS, -1):
        candidates = _sort_by_roundness(_find_quantile_multiples(ranking, finer))
        for stop in filter(has_exact_counts, candidates):
            if boundaries.is_in_dense_bin(stop) and boundaries.add_if_safe(stop):
                stops.append(stop)
    return np.unique(stops)


def is_near_band_edge(ranking: Ranking, threshold: float) -> bool:
    """Return whether 1 to 9 people lie between `threshold` and a change of sampling weight.

    With few distinct weights, an estimated count gives the observed count at each weight. So the
    edge of a review band acts as a stop.
    """
    edges, index = _find_weight_changes(ranking), _find_equal_range(ranking, threshold)[0]
    if len(edges) > _MAX_BAND_EDGES or index in edges:
        return False
    neighbours = *edges[edges < index][-1:], *edges[edges > index][:1]
    return not all(has_enough_people(ranking, *sorted([index, edge])) for edge in neighbours)


def _has_identifying_weights(ranking: Ranking) -> bool:
    """Return whether sampling weights vary other than by score bands of `MIN_CELL_SIZE` people.

    The sum of such weights between two stops would tell which of a few people are positive.
    """
    edges = _find_weight_changes(ranking)
    if len(edges) > _MAX_BAND_EDGES:
        return True
    bands = pairwise([0, *edges, len(ranking.all_scores.scores)])
    return len(edges) > 0 and not all(has_enough_people(ranking, *band) for band in bands)


def _find_weight_changes(ranking: Ranking) -> Array:
    """Return the indices into the sorted scores at which the sampling weight changes."""
    weights = ranking.ranked.design.weights
    return np.flatnonzero([] if weights is None else np.diff(weights)) + 1


def _has_publishable_sides(ranking: Ranking, threshold: float) -> bool:
    """Return whether each side of `threshold` is empty or has `MIN_CELL_SIZE` people."""
    index, size = _find_equal_range(ranking, threshold)[0], len(ranking.all_scores.scores)
    sides = (0, index), (index, size)
    return all(start == end or has_enough_people(ranking, start, end) for start, end in sides)


def build_grid(predictions: Predictions, threshold: float, stops: Array) -> Grid:
    """Return the grid of `stops`, with an axis that ignores the extreme scores."""
    ranking, (marks, _) = predictions.ranking, _compute_marks(predictions, threshold)
    scores = ranking.all_scores.scores
    mark_indices, indices = (
        np.searchsorted(scores, ranking.orient_thresholds(x)) for x in (marks, stops)
    )
    extremes = ranking.to_user_units(scores[[0, -1]])

    def is_between_ties(index: int) -> bool:
        """A mark brackets the scores on each side of it, so enough people must share each."""
        neighbours = ranking.to_user_units(scores[max(index - 1, 0) : index + 1])
        return all(has_enough_people(ranking, *_find_equal_range(ranking, x)) for x in neighbours)

    is_inner = (indices > 0) & (indices < len(scores))
    is_known = np.isin(mark_indices, list(filter(is_between_ties, [0, *indices, len(scores)])))
    return Grid(
        marks=marks,
        stops=stops,
        edges=stops[is_inner],
        histogram_edges=np.union1d(stops, marks[is_known]),
        open_ends=(bool(extremes.min() < marks[0]), bool(extremes.max() > marks[-1])),
    )


class _Boundaries:
    """The indices into the sorted scores at which counts are published."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._indices = [0, len(ranking.all_scores.scores)]

    def add(self, threshold: float) -> None:
        self._indices = sorted({*self._indices, self._find_bin(threshold)[1]})

    def add_if_safe(self, threshold: float) -> bool:
        """Add `threshold` unless it would isolate a few people. Return whether it was added."""
        parts = pairwise(self._find_bin(threshold))
        has_enough = all(has_enough_people(self._ranking, *part) for part in parts)
        checks = is_individual_score, is_near_band_edge
        if is_safe := has_enough and not any(check(self._ranking, threshold) for check in checks):
            self.add(threshold)
        return is_safe

    def is_in_dense_bin(self, threshold: float) -> bool:
        scores = self._ranking.all_scores
        above_start, _, above_end = scores.count_units_from(np.array(self._find_bin(threshold)))
        count = above_start - above_end
        return bool(count > _MIN_DENSE_SHARE * scores.total and count >= _MIN_DENSE_COUNT)

    def _find_bin(self, threshold: float) -> tuple[int, int, int]:
        """Return the index of `threshold`, between those of the boundaries on either side."""
        index = _find_equal_range(self._ranking, threshold)[0]
        upper = max(bisect_left(self._indices, index), 1)
        return self._indices[upper - 1], index, self._indices[upper]


def _compute_marks(predictions: Predictions, threshold: float) -> tuple[Array, int]:
    """Return evenly spaced round marks that ignore extreme scores, and their step's exponent."""
    ranking = predictions.ranking
    if predictions.scale == "binary":
        return np.array([threshold]), 0
    low, high = 0.0, 100.0 if predictions.scale == "percent" else 1.0
    if predictions.cohort.people >= 2 * MIN_CELL_SIZE:
        inner = np.array([MIN_CELL_SIZE - 1, int(ranking.all_scores.total) - MIN_CELL_SIZE])
        inner_scores = ranking.to_user_units(ranking.all_scores.get_score_of_unit(inner))
        ends = [*inner_scores.tolist(), threshold]
        if predictions.scale == "other":
            low, high = min(ends), max(ends)
        elif 0 < max(ends) < high / 4:
            high = max(ends)
    elif predictions.scale == "other":
        low = high = threshold
    if high / 2 - low / 2 < 1e-12 * max(abs(low), abs(high), 1e-200):
        return np.array([threshold]), 0
    is_narrow = predictions.scale == "other" and high - low < _MAX_STEPS
    if is_narrow and not (ranking.all_scores.scores % 1).any():
        # One mark for each integer score, and one beyond so that the last has a bar of its own.
        is_lower = predictions.lower_is_positive
        integers = range(math.floor(low) - is_lower, math.ceil(high) + 2 - is_lower)
        return _parse_decimals(integers, 0), 0
    min_step = high / _MAX_STEPS - low / _MAX_STEPS
    power = math.floor(math.log10(min_step) + 1e-9)
    factor = next(f for f in (1, 2, 5, 10) if f * 10.0**power >= min_step * (1 - 1e-9))
    # The ends are rounded ten times as coarsely, since they come from scores.
    end_step = factor * 10.0 ** (power + 1)
    first, last = math.floor(low / end_step + 1e-9), math.ceil(high / end_step - 1e-9)
    return _parse_decimals(range(first * 10 * factor, last * 10 * factor + 1, factor), power), power


def _find_quantile_multiples(ranking: Ranking, power: int) -> Array:
    """Return the multiples of 10**`power` on either side of each percentile of the scores."""
    scores = ranking.get_quantiles(np.linspace(0, 1, 101))
    below = {math.floor(Decimal(x).scaleb(-power)) for x in ranking.to_user_units(scores).tolist()}
    return _parse_decimals(below | {multiple + 1 for multiple in below}, power)


def _parse_decimals(multiples: Iterable[int], power: int) -> Array:
    """Return `multiples` × 10**`power` as exactly the floats that a user would type."""
    decimals = [float(f"{multiple}e{power}") for multiple in multiples]
    return np.unique(np.clip(decimals, -sys.float_info.max, sys.float_info.max))


def _sort_by_roundness(values: Array) -> list[float]:
    def compute_fineness(value: float) -> tuple[int, bool]:
        _, digits, exponent = Decimal(repr(value)).normalize().as_tuple()
        return -int(exponent), digits[-1] != 5

    return sorted(values.tolist(), key=compute_fineness)


def is_individual_score(ranking: Ranking, value: float) -> bool:
    """Return whether `value` has many digits and equals the score of 1 to 9 people."""
    start, end = _find_equal_range(ranking, value)
    is_precise_score = start < end and _count_digits(value) > _SAFE_DIGITS
    return is_precise_score and not has_enough_people(ranking, start, end)


def _find_equal_range(ranking: Ranking, value: float) -> tuple[int, int]:
    scores, oriented = ranking.all_scores.scores, ranking.orient_thresholds(value)
    return int(np.searchsorted(scores, oriented)), int(np.searchsorted(scores, oriented, "right"))


def _count_digits(value: float) -> int:
    return len(Decimal(repr(float(value))).normalize().as_tuple().digits)
