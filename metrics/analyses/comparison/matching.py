"""The threshold that gives a target recall or flag rate, and its sampling variability."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.ranking import Ranking, SortedScores
from ...core.registry import METRICS
from ...dataset.threshold_grid import find_roundest_threshold, find_threshold_flagging_nobody
from ...errors import InputError
from ...settings import Methods

Matched = Literal["recall", "flag_rate"]
# The points at which the curve is evaluated, as signed fractions of the matched rate's margin.
OFFSETS = np.sin(np.pi / 8 * np.array([-4, -3, -2, -1, 1, 2, 3, 4]))
# The share of cleared units assumed flagged when the whole margin lies past the last positive.
_EXTRAPOLATION_SHARE = 0.5


@dataclass(frozen=True, kw_only=True)
class Matching:
    """The effect of fitting one threshold so that the two models agree on `rate`."""

    rate: Matched
    # With `OFFSETS` along the first axis: the change in the difference in `rate`, and in that of
    # each metric.
    steps: Array
    changes: dict[str, Array]


def get_denominator_scores(ranking: Ranking, rate: Matched) -> SortedScores:
    """Return the scores of the units in the denominator of `rate`."""
    if rate not in ("recall", "flag_rate"):
        raise InputError(f"Thresholds can be matched on 'recall' or 'flag_rate', not {rate!r}.")
    return ranking.positives if rate == "recall" else ranking.all_scores


def find_matching_threshold(ranking: Ranking, rate: Matched, target: float) -> float | None:
    """Return the strictest threshold whose `rate` is nearest `target`, or None if undefined.

    Tied scores cannot be split, so the rate may differ from `target`.
    """
    units = get_denominator_scores(ranking, rate)
    if not units.total or math.isnan(target):
        return None
    target_count = min(max(target, 0), 1) * units.total_weight
    score = units.find_cut_for_weight(np.array(target_count))
    with_tie, without_tie = (units.scores.searchsorted(score, side) for side in ("left", "right"))
    excess = units.sum_weights_from(with_tie) - target_count
    deficit = target_count - units.sum_weights_from(without_tie)
    first = with_tie if excess <= deficit else without_tie
    if first == len(units.scores):
        return find_threshold_flagging_nobody(ranking)
    flagged, all_scores = units.scores[first], ranking.all_scores.scores
    below = np.searchsorted(all_scores, flagged)
    cleared = float(all_scores[below - 1]) if below else -math.inf
    return find_roundest_threshold(ranking, cleared, float(flagged))


@np.errstate(all="ignore")
def compute_metric_changes(
    margin: float,
    ranking: Ranking,
    threshold: float,
    rate: Matched,
    names: Iterable[str],
    methods: Methods,
) -> dict[str, Array]:
    """Return the change in each metric when `rate` moves by each of `OFFSETS` × `margin`."""
    units = get_denominator_scores(ranking, rate)
    current = ranking.compute_counts(threshold, clustered=False)
    targets = METRICS[rate].compute_value(current, methods) + OFFSETS * margin
    clipped = targets.clip(0, 1)
    # Rounded away from the threshold.
    flagged = np.where(OFFSETS < 0, np.floor(clipped * units.total), np.ceil(clipped * units.total))
    lowest = units.find_cut_for_weight(flagged * (units.total_weight / units.total))
    near = ranking.compute_oriented_counts(np.where(flagged, lowest, np.inf), clustered=False)
    # Past the last positive, the data does not determine the threshold.
    far = ranking.compute_oriented_counts(-np.inf * OFFSETS, clustered=False)
    share = _EXTRAPOLATION_SHARE * np.abs(targets - clipped) / margin
    cells = (a + share * (b - a) for a, b in zip(near.cells, far.cells, strict=True))
    shifted = Counts.from_cells(*cells)
    return {
        n: METRICS[n].compute_value(shifted, methods) - METRICS[n].compute_value(current, methods)
        for n in names
    }
