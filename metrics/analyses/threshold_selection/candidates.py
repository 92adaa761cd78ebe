"""Candidate thresholds, one for each distinct confusion table, and their ranking."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array
from ...dataset.predictions import Predictions
from ...dataset.threshold_grid import (
    compute_starting_threshold,
    find_roundest_threshold,
    find_threshold_flagging_nobody,
)
from ...settings import Goal
from .constraints import ROUNDING
from .stay_metrics import LEAD_HOURS


def list_candidate_cuts(predictions: Predictions, goal: Goal | None = None) -> Array:
    """Return each candidate's lowest flagged oriented score, descending from infinity."""
    ranking = predictions.ranking
    if predictions.scale == "binary":
        return ranking.orient_thresholds([compute_starting_threshold(predictions)])
    distinct = ranking.get_distinct_scores()
    for constraint in goal.constraints if goal else ():
        if predictions.stays is not None and constraint.metric in LEAD_HOURS:
            # An earlier, lower score of a stay that is already detected can add lead time.
            peaks = predictions.stays.event_stays.compute_peaks(LEAD_HOURS[constraint.metric])
            distinct = np.union1d(distinct, peaks[np.isfinite(peaks)])
    return np.append(distinct, distinct.dtype.type(np.inf))[::-1]


def get_candidate_threshold(predictions: Predictions, cuts: Array, index: int) -> float:
    """Return the roundest threshold, in score units, that flags the same rows as `cuts[index]`."""
    ranking = predictions.ranking
    if predictions.scale == "binary":
        return compute_starting_threshold(predictions)
    if predictions.stays is not None:
        # Any lower row score would add alerts without changing the table.
        scores = predictions.stays.distinct_scores
        position = int(np.searchsorted(scores, cuts[index]))
        if position == len(scores):
            highest = float(scores[-1])
            return find_roundest_threshold(ranking, highest, highest + (abs(highest) / 50 or 1))
        cleared = scores[position - 1] if position else -np.inf
        return find_roundest_threshold(ranking, cleared, cuts[index])
    if index == 0:
        return find_threshold_flagging_nobody(ranking)
    if index < len(cuts) - 1:
        return find_roundest_threshold(ranking, cuts[index + 1], cuts[index])
    if predictions.scale == "other":
        return float(ranking.to_user_units(cuts[-1]))
    # The end of the scale also flags every row of new data.
    top = 100.0 if predictions.scale == "percent" else 1.0
    return top if predictions.lower_is_positive else 0.0


def to_sort_key(values: Array) -> Array:
    """Replace NaN with infinity, so that undefined values rank last."""
    return np.where(np.isnan(values), np.inf, values)


def to_shortfall(signed: Array) -> Array:
    """Return 0 where a requirement holds, infinity where `signed` is NaN, and else `signed`."""
    return np.where(signed <= ROUNDING, 0, to_sort_key(signed))


def mark_best(keys: Sequence[Array]) -> Array:
    """Return a mask of the lexicographic minima of `keys` along the last axis."""
    is_best = np.ones(keys[0].shape, dtype=bool)
    for key in keys:
        lowest = key.min(axis=-1, keepdims=True, where=is_best, initial=np.inf)
        # Equal fractions can differ in the last digit.
        is_best &= key <= lowest + ROUNDING / 100 * np.abs(np.nan_to_num(lowest)).clip(1, 1e100)
    return is_best


def find_top_candidates(keys: Sequence[Array], indices: Array, count: int) -> Array:
    """Return up to `count` of `indices` that rank first by `keys`."""
    for key in keys:
        values = key[indices]
        if len(indices) <= count:
            break
        tied = indices[values == values.min()]
        if len(tied) < count:
            return indices[np.argpartition(values, count)[:count]]
        indices = tied
    return indices[:count]
