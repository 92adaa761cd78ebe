"""One model's predictions, split by an attribute or by the intersection of two."""

import numpy as np

from ...core.cohort import Cohort, Grouping
from ...dataset.predictions import Predictions, cache_on_predictions
from ...errors import InputError
from ..grouped import Groups, split_by_grouping

CROSS = " × "
MAX_INTERSECTIONS = 400


@cache_on_predictions
def split_by_attribute(
    predictions: Predictions, attribute: str, crossed_with: str | None = None
) -> Groups:
    """Split `predictions` by `attribute`, or by its intersection with `crossed_with`."""
    cohort = predictions.cohort
    grouping = _get_grouping(cohort, attribute)
    if crossed_with is not None:
        grouping = _cross_groupings(grouping, _get_grouping(cohort, crossed_with))
        attribute += CROSS + crossed_with
    return split_by_grouping(predictions, attribute, grouping)


def _get_grouping(cohort: Cohort, attribute: str) -> Grouping:
    if attribute not in cohort.groups:
        names = ", ".join(map(repr, cohort.groups)) or "none"
        raise InputError(f"{attribute!r} is not one of the group columns, which are: {names}.")
    return cohort.groups[attribute]


def _cross_groupings(first: Grouping, second: Grouping) -> Grouping:
    pairs = first.codes.astype(np.int32)
    pairs *= len(second.names)
    pairs += second.codes
    is_present = np.bincount(pairs) > 0
    present = np.flatnonzero(is_present)
    if len(present) > MAX_INTERSECTIONS:
        raise InputError(
            f"Those two attributes cross into {len(present):,} groups; the limit is "
            f"{MAX_INTERSECTIONS}. Choose attributes with fewer values."
        )
    names = tuple(
        first.names[a] + CROSS + second.names[b]
        for a, b in zip(*np.divmod(present, len(second.names)), strict=True)
    )
    return Grouping((np.cumsum(is_present) - 1).astype(np.int16)[pairs], names)
