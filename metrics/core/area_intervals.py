"""Intervals for AUROC, average precision and the accuracy ratio."""

import math
from dataclasses import replace

import numpy as np

from ..settings import Methods
from .areas import Influence, Levels, compute_auroc_influence, compute_average_precision_influence
from .cohort import Cohort
from .estimate import Estimate
from .intervals import compute_normal_quantile, compute_wilson_interval
from .ranking import Ranking
from .reasons import NO_NEGATIVES, NO_POSITIVES

# These were chosen by simulation; docs/methods.md has the results.
# How many informative units the modelled variance is worth when blended with the observed one.
_PRIOR_FOR_AUROC, _PRIOR_FOR_PRECISION = 0.25, 0.02
_BLENDED = ", blended with a modelled variance"
# Wilson's upper limit is too low after a single error, so it counts this much more of a success.
_UPPER_PSEUDOCOUNT = 0.1
# With few positives, average precision runs high by up to this many of them.
_OPTIMISM = 0.5
# How many wholly misplaced units, of a kind that the sample happened to lack, a 95% interval
# allows for: in the smaller class, among everyone, as negatives ranked first, and as positives.
_UNSEEN_IN_CLASS, _UNSEEN_OVERALL, _UNSEEN_AT_TOP, _UNSEEN_POSITIVES = 2.0, 1.5, 1.8, 2.5


def estimate_auroc(ranking: Ranking, methods: Methods) -> Estimate:
    return _estimate_auroc(ranking, ranking.compute_levels(), methods)


def estimate_average_precision(ranking: Ranking, methods: Methods) -> Estimate:
    return _estimate_average_precision(ranking, ranking.compute_levels(), methods)


def estimate_areas(ranking: Ranking, methods: Methods) -> dict[str, Estimate]:
    levels = ranking.compute_levels()
    area = _estimate_auroc(ranking, levels, methods)
    return {
        "average_precision": _estimate_average_precision(ranking, levels, methods),
        "auroc": area,
        # The CAP curve's summary.
        "accuracy_ratio": replace(
            area, value=2 * area.value - 1, low=2 * area.low - 1, high=2 * area.high - 1
        ),
    }


def compute_area_moments(ranking: Ranking, name: str) -> tuple[float, float]:
    """Return the plain variance of "auroc" or "average_precision", and its modelled sample size."""
    if not (levels := ranking.compute_levels()).has_both_classes:
        return math.nan, math.nan
    size, negatives = _compute_independent_sizes(ranking.cohort, levels)
    if name == "auroc":
        influence = compute_auroc_influence(levels)
        size = 1 / _compute_modelled_variance(influence.value, size, negatives)
    else:
        influence = compute_average_precision_influence(levels)
    return _aggregate_influence(ranking, influence)[0], size


def _compute_modelled_variance(area: float, positives: float, negatives: float) -> float:
    """Hanley and McNeil's variance over area * (1 - area), made symmetric by Newcombe (2006)."""
    shape = (1 - area) / (2 - area) + area / (1 + area)
    return (1 + ((positives + negatives) / 2 - 1) * shape) / (positives * negatives)


def _estimate_auroc(ranking: Ranking, levels: Levels, methods: Methods) -> Estimate:
    is_plain = methods.standard or methods.areas == "delong"
    method = "DeLong" if is_plain else "score interval on DeLong's variance"
    if not levels.has_both_classes:
        return _build_undefined_estimate(levels, methods, method)
    influence = compute_auroc_influence(levels)
    area = influence.value
    if is_plain:
        variance, _ = _aggregate_influence(ranking, influence)
        margin = compute_normal_quantile(methods.level) * variance**0.5
        return _build_estimate(ranking, area, (area - margin, area + margin), methods, method)
    positives, negatives = _compute_independent_sizes(ranking.cohort, levels)
    modelled = _compute_modelled_variance(area, positives, negatives)
    unseen = _UNSEEN_IN_CLASS / min(positives, negatives)
    unseen += _UNSEEN_OVERALL / (positives + negatives)
    heavy = _UNSEEN_IN_CLASS / min(_count_at_largest_weight(ranking, levels))
    size = _compute_effective_size(ranking, influence, modelled, _PRIOR_FOR_AUROC)
    bounds, adjustments = _compute_score_bounds(
        area, size, (max(unseen, heavy), unseen), methods.level
    )
    return _build_estimate(ranking, area, bounds, methods, method + _BLENDED + adjustments)


def _estimate_average_precision(ranking: Ranking, levels: Levels, methods: Methods) -> Estimate:
    method = "score interval on the delta-method variance"
    if not levels.has_both_classes:
        return _build_undefined_estimate(levels, methods, method)
    influence = compute_average_precision_influence(levels)
    positives, _ = _compute_independent_sizes(ranking.cohort, levels)
    # A negative ranked first takes 1/k from the k-th positive's precision: a harmonic series.
    harmonic = math.log(positives) + np.euler_gamma
    heavy = _UNSEEN_IN_CLASS / _count_at_largest_weight(ranking, levels)[0]
    down = max(_UNSEEN_AT_TOP * harmonic / positives, heavy * ranking.cohort.design.is_weighted)
    unseen = down, _UNSEEN_POSITIVES / positives
    size = _compute_effective_size(ranking, influence, 1 / positives, _PRIOR_FOR_PRECISION)
    bounds, adjustments = _compute_score_bounds(
        influence.value, size, unseen, methods.level, _OPTIMISM
    )
    description = method + _BLENDED + adjustments
    return _build_estimate(ranking, influence.value, bounds, methods, description)


def _compute_effective_size(
    ranking: Ranking, influence: Influence, modelled: float, prior: float
) -> float:
    """Return the number of binomial trials with the area's variance.

    The observed variance is too small when few units are out of order, and zero when none is,
    so it is blended with `modelled`, a variance per area * (1 - area) that cannot vanish.
    """
    area, (variance, informative) = influence.value, _aggregate_influence(ranking, influence)
    if not informative or not 0 < area < 1:
        return 1 / modelled
    observed = variance / (area * (1 - area))
    return (informative + prior) / (informative * observed + prior * modelled)


def _compute_score_bounds(
    area: float, size: float, unseen: tuple[float, float], level: float, optimism: float = 0
) -> tuple[tuple[float, float], str]:
    """Return Wilson's interval, widened to cover `unseen`, and its `method` suffix.

    `unseen` is the share of the distance to 0 and to 1 that unsampled misranked units could add.
    """
    successes = area * size + np.array([-optimism * (1 - area), _UPPER_PSEUDOCOUNT])
    lows, highs = compute_wilson_interval(successes.clip(0, size), np.array(size), level)
    # As in the rule of three, the units that a sample can miss grow with the log of the error.
    down, up = -np.expm1(-np.array(unseen) * math.log(1 - level, 0.05))
    below, above = (
        _compute_soft_max(area - lows[0], down * area),
        _compute_soft_max(highs[1] - area, up * (1 - area)),
    )
    adjustments = ", widened for unsampled errors" + " and upward bias" * (optimism > 0)
    return (area - below, area + above), adjustments


def _compute_soft_max(a: float, b: float) -> float:
    """Return a smooth upper bound on `max(a, b)`: their 4-norm."""
    return float((a**4 + b**4) ** 0.25)


def _aggregate_influence(ranking: Ranking, influence: Influence) -> tuple[float, float]:
    """Return the area's variance, and the effective number of units that contribute to it."""
    if not ranking.cohort.design.needs_sandwich:
        return influence.by_level.variance, influence.by_level.informative
    design, values = ranking.ranked.design, influence.expand_to_rows(ranking.ranked.labels)
    by_unit = replace(design, clusters=None).aggregate_influence(values)
    return design.aggregate_influence(values).variance, by_unit.informative


def _count_at_largest_weight(ranking: Ranking, levels: Levels) -> tuple[float, float]:
    """Return the positives and negatives in units of the largest weight that could be misranked.

    An unsampled positive lowers an area if it has a low score, and a negative if it has a high one.
    So positives take the largest weight below the positives' median score, and negatives above it.
    """
    if not ranking.cohort.design.is_weighted:
        return levels.positives, levels.negatives
    weights = ranking.ranked.design.weights
    assert weights is not None
    median = ranking.positives.find_cut_for_weight(np.array(levels.positives / 2))
    index = np.searchsorted(ranking.all_scores.scores, median)
    return levels.positives / weights[: index + 1].max(), levels.negatives / weights[index:].max()


def _compute_independent_sizes(cohort: Cohort, levels: Levels) -> tuple[float, float]:
    """Return the effective positives and negatives if each patient's rows were identical."""
    if not cohort.design.needs_sandwich:
        return levels.positives, levels.negatives
    positive_squares, negative_squares = (
        cohort.design.aggregate_influence(in_class).variance
        for in_class in (cohort.labels, ~cohort.labels)
    )
    return levels.positives**2 / positive_squares, levels.negatives**2 / negative_squares


def _build_estimate(
    ranking: Ranking, value: float, bounds: tuple[float, float], methods: Methods, method: str
) -> Estimate:
    low = max(min(bounds[0], value), 0.0)
    high = min(max(bounds[1], value), 1.0)
    description = method + ranking.cohort.design.method_suffix
    return Estimate(value=value, low=low, high=high, level=methods.level, method=description)


def _build_undefined_estimate(levels: Levels, methods: Methods, method: str) -> Estimate:
    reason = NO_NEGATIVES if levels.positives else NO_POSITIVES
    return Estimate.from_reason(reason, level=methods.level, method=method)
