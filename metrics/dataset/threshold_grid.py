"""Default and round thresholds, and the grid of the slider's stops."""

import math
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..core.ranking import Ranking
from ..settings import Settings, Threshold
from .predictions import Predictions
from .risk_mapping import map_threshold, round_down_risk

STEPS = 1000
# A step that holds more than this share of the units is divided further.
_MAX_STEP_SHARE = 0.02
_MAX_DISCRETE_SCORES = 25


def get_threshold(predictions: Predictions, settings: Settings) -> Threshold:
    """Return the model's threshold in `settings`, or its starting threshold if it has none.

    A recalibrated model that has none follows the threshold of its source.
    """
    stored, source = settings.thresholds.get(predictions.name), predictions.source
    if stored is None and source and (mapping := predictions.recalibration):
        threshold = get_threshold(source, settings)
        if mapping.knots and predictions.out_of_fold and threshold.origin != "start":
            # It moves to the start of its step, which these rows determined.
            threshold = replace(threshold.move_to(threshold.value), locked=threshold.locked)
        risk = map_threshold(mapping, threshold.value, source.scores.dtype)
        return replace(threshold, value=round_down_risk(risk))
    return stored or Threshold(value=compute_starting_threshold(predictions), origin="start")


def compute_starting_threshold(predictions: Predictions) -> float:
    """Return a review's threshold, the middle of a bounded scale, or the median score."""
    if predictions.planned_threshold is not None:
        return predictions.planned_threshold
    if predictions.scale != "other":
        return 50.0 if predictions.scale == "percent" else 0.5
    ranking = predictions.ranking
    size = int(ranking.all_scores.total)
    middle = ranking.all_scores.get_score_of_unit(np.array([(size - 1) // 2, size // 2]))
    below, above = ranking.to_user_units(middle)
    # Remove the rounding error, so that the midpoint of 0.1 and 0.2 equals 0.15.
    return float(above if below == above else f"{below / 2 + above / 2:.15g}")


def compute_slider_stops(predictions: Predictions) -> Array:
    """Return ascending thresholds, in score units, that span the scores."""
    ranking = predictions.ranking
    if predictions.scale == "binary":
        return np.array([0.5])
    if predictions.scale == "other":
        even = _compute_even_stops(ranking)
    else:
        even = np.arange(STEPS + 1) / (10 if predictions.scale == "percent" else STEPS)
    stops = np.union1d(even, _subdivide_dense_steps(ranking, even)) + 0.0
    return stops if predictions.grid is None else np.unique(predictions.grid.snap_thresholds(stops))


def find_roundest_threshold(ranking: Ranking, cleared: float, flagged: float) -> float:
    """Return the threshold with the fewest digits in the oriented range (`cleared`, `flagged`]."""
    cleared, flagged = float(cleared), float(flagged)
    for threshold in ranking.fixed_thresholds:
        if ranking.orient_thresholds(threshold) == flagged:
            return threshold
    if math.isfinite(cleared) and math.isfinite(flagged):
        coarsest = -math.floor(math.log10(max(abs(cleared), abs(flagged), 1e-300)))
        for digits in range(coarsest, coarsest + 17):
            # Rounding up overflows near the largest float.
            with suppress(OverflowError):
                nearest = round(flagged, digits)
                for candidate in (nearest, round(nearest - 10.0**-digits, digits)):
                    oriented = float(ranking.orient_thresholds(ranking.sign * candidate))
                    if cleared < oriented <= flagged:
                        return ranking.sign * candidate + 0.0
    if abs(flagged) > float(np.finfo(ranking.precision).max):
        return ranking.sign * flagged
    return float(ranking.to_user_units(np.array(flagged)))


def find_threshold_flagging_nobody(ranking: Ranking) -> float:
    """Return a round threshold just beyond the most positive score."""
    lowest, highest = (float(score) for score in ranking.all_scores.scores[[0, -1]])
    is_integer_scale = highest.is_integer() and lowest.is_integer() and highest - lowest > 1
    margin = 1.0 if is_integer_scale else (highest / 50 - lowest / 50 or 0.1)
    beyond = min(highest + max(margin, abs(highest) / 500), sys.float_info.max)
    return find_roundest_threshold(ranking, highest, beyond)


def _compute_even_stops(ranking: Ranking) -> Array:
    distinct = ranking.get_distinct_scores()
    beyond = find_threshold_flagging_nobody(ranking)
    if len(distinct) <= _MAX_DISCRETE_SCORES:
        return np.union1d(ranking.to_user_units(distinct), [beyond])
    low, high = np.sort(ranking.to_user_units(distinct[[0, -1]]))
    # The smallest step of 1, 2 or 5 times a power of ten that spans the scores in STEPS steps.
    min_step = max(high / STEPS - low / STEPS, 1e-300)
    if (distinct == np.rint(distinct)).all():
        min_step = max(min_step, 1)
    power = math.floor(math.log10(min_step))
    factor = next(f for f in (1, 2, 5, 10) if f * 10.0**power >= min_step)
    step = factor * 10.0**power
    first, last = math.floor(low / step), math.ceil(high / step)
    # Parsing a decimal literal gives exactly the float that a user would type.
    decimals = [float(f"{k * factor}e{power}") for k in range(first - 1, last + 2)]
    stops = np.unique(np.clip(decimals, -sys.float_info.max, sys.float_info.max))
    # Keep a single stop that flags every row, and a single one that flags none.
    flagged = ranking.compute_counts(stops, clustered=False).flagged
    start = np.count_nonzero(flagged == flagged[0]) - 1
    return stops[start : len(stops) - np.count_nonzero(flagged == flagged[-1]) + 1]


def _subdivide_dense_steps(ranking: Ranking, even: Array) -> Array:
    """Return round thresholds between quantiles, inside steps of `even` that hold many units."""
    edges = np.sort(ranking.orient_thresholds(even))
    flagged = ranking.compute_oriented_counts(edges, clustered=False).flagged
    unit_counts = -np.diff(flagged, prepend=ranking.all_scores.total, append=0)
    is_dense = unit_counts > _MAX_STEP_SHARE * ranking.all_scores.total
    # Include the positives' quantiles, since the overall ones can skip a rare outcome.
    shares = np.linspace(0, 1, STEPS // 2 + 1)
    quantiles = ranking.get_quantiles(shares)
    if (positives := ranking.positives).total:
        units = np.rint(shares[::5] * (positives.total - 1)).astype(np.int64)
        quantiles = np.append(quantiles, positives.get_score_of_unit(units))
    quantiles = np.unique(quantiles)
    step = np.searchsorted(edges, quantiles, side="right")
    inside = np.flatnonzero((step[1:] == step[:-1]) & is_dense[step[1:]])
    thresholds = [find_roundest_threshold(ranking, quantiles[i], quantiles[i + 1]) for i in inside]
    return np.array(thresholds)
