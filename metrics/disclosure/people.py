"""Counts of people: patients if there is an identifier, and units otherwise."""

from ..core.arrays import Array
from ..core.ranking import Ranking

MIN_CELL_SIZE = 10
# Floating-point tolerance for sums of fractions of a patient.
_EPSILON = 1e-6
# A prefix of this length nearly always has enough distinct patients, and is faster to check.
_PREFIX_LENGTH = 500


def is_small_count(person_count: Array) -> Array:
    """Return a mask of `0 < person_count < MIN_CELL_SIZE`."""
    return (person_count > 0) & (person_count < MIN_CELL_SIZE - _EPSILON)


def has_enough_people(ranking: Ranking, start: int, end: int) -> bool:
    """Return whether the sorted scores `start:end` belong to at least `MIN_CELL_SIZE` people."""
    stops = min(start + _PREFIX_LENGTH, end), end
    parts = (ranking.ranked.design.take(slice(start, stop)) for stop in stops)
    return any(
        part.count_people(stop - start) >= MIN_CELL_SIZE
        for part, stop in zip(parts, stops, strict=True)
    )
