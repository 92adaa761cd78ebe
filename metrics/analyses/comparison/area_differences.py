"""Paired differences in AUROC and average precision."""

import math

import numpy as np

from ...core.areas import AREAS
from ...core.counts import Base
from ...core.design import InfluenceValues
from ...core.estimate import Estimate
from ...core.intervals import compute_normal_quantile
from ...core.reasons import FITTED_TIES, NO_NEGATIVES, NO_POSITIVES
from ...settings import Methods
from .pair import NOTHING_SHARED, Pair

# With at least this many informative units, the interval needs no correction for skew.
_MIN_INFORMATIVE_UNITS = 10
# Floating-point tolerance: a smaller difference is a tie.
_EPSILON = 1e-12

_FLOORED = ", with a floor on the standard error"
# Each area's name for its interval and for its test.
_METHODS = {
    "auroc": ("paired DeLong", "DeLong's test"),
    "average_precision": ("paired delta method", "delta-method z test"),
}
# The largest standard error floor, in units of one over the class size. For AUROC, a 5% test then
# needs the worse model to lose 1.5 units: three cases scored at random, as in the rule of three.
_FLOORS = {"auroc": 0.75, "average_precision": 1.1}


def estimate_area_differences(pair: Pair, methods: Methods) -> dict[str, Estimate]:
    """Estimate a minus b for each area. The result is cached, since it uses no threshold."""

    def estimate_differences() -> dict[str, Estimate]:
        return {name: _estimate_difference(pair, name, methods) for name in AREAS}

    return pair.a.get_or_compute("area differences", estimate_differences, pair, methods)


def _estimate_difference(pair: Pair, name: str, methods: Methods) -> Estimate:
    method, test = _METHODS[name]
    total_count, positives, negatives = pair.independent_units
    if not (positives and negatives):
        reason = NO_NEGATIVES if positives else NO_POSITIVES if total_count else NOTHING_SHARED
        return Estimate.from_reason(reason, level=methods.level, method=method)

    if pair.a.has_fitted_ties or pair.b.has_fitted_ties:
        return Estimate.from_reason(FITTED_TIES, level=methods.level, method=method)

    value = pair.areas[0][name] - pair.areas[1][name]
    influence, z = pair.compute_influence(name), compute_normal_quantile(methods.level)
    error, extension = math.sqrt(influence.variance), 0.0
    is_plain = methods.standard or (name == "auroc" and methods.areas == "delong")
    if not (is_plain or pair.same_order):
        # Unequal weights leave fewer effective units than people.
        table = pair.a.ranking.compute_counts(0, clustered=False)
        kish_sizes = [table.compute_kish_size(base) for base in (Base.POSITIVES, Base.NEGATIVES)]
        sizes = np.minimum((positives, negatives), kish_sizes).tolist()
        class_size = min(sizes) if name == "auroc" else sizes[0]
        if (floor := _FLOORS[name] / class_size * _compute_floor_weight(pair)) > error:
            error, method, test = floor, method + _FLOORED, test + _FLOORED
        if extension := _compute_extension(name, influence, class_size):
            extension *= (z / compute_normal_quantile(0.95)) ** 2
            method += ", widened for unsampled errors"

    # A limit that decides the test is not extended, so the interval and `p` always agree.
    low, high = value - z * error, value + z * error
    clustering = pair.cohort.design.method_suffix
    return Estimate(
        value=value,
        low=max(low - extension * (low < _EPSILON), -1.0),
        high=min(high + extension * (high > -_EPSILON), 1.0),
        level=methods.level,
        method=method + clustering,
        p=math.erfc(abs(value) / error / math.sqrt(2)) if error else float(value == 0),
        test=test + clustering,
    )


def _compute_floor_weight(pair: Pair) -> float:
    """Return the share of the floor that applies: zero unless the better model is nearly perfect.

    One wholly misranked unit lowers AUROC by one over its class size. A model that loses less than
    that may owe its lead to a sample without its rare errors, which the observed variance cannot
    show. The weight is then the share of the other model's loss that it avoids.
    """
    better_loss, worse_loss = sorted(1 - areas["auroc"] for areas in pair.areas)
    if better_loss * min(pair.independent_units[1:]) >= 1:
        return 0.0
    return 1 - better_loss / worse_loss if worse_loss > _EPSILON else 1.0


def _compute_extension(name: str, influence: InfluenceValues, class_size: float) -> float:
    """Return how far the limits of a 95% interval move outward, for a skewed difference.

    The multiples were chosen by simulation.
    """
    if name == "average_precision":
        return 1 / class_size
    return 1.5 * max(1 - influence.informative / _MIN_INFORMATIVE_UNITS, 0) / class_size
