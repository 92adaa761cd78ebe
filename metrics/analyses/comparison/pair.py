"""Two models' predictions, restricted to the units that both scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.areas import AREAS, Influence
from ...core.arrays import Array
from ...core.cohort import Cohort
from ...core.design import InfluenceValues
from ...dataset.predictions import Predictions, cache_on_predictions

NOTHING_SHARED = "The two models scored no rows in common."
# Two different models do not put this many distinct scores in the same order by chance.
_MIN_DISTINCT_SCORES = 30


@dataclass(frozen=True, eq=False)
class Pair:
    a: Predictions
    b: Predictions

    @property
    def cohort(self) -> Cohort:
        return self.a.cohort

    @cached_property
    def areas(self) -> list[dict[str, float]]:
        """Each model's areas on the shared units, or NaN if a class is empty."""
        if not all(self.independent_units):
            return [dict.fromkeys(AREAS, np.nan)] * 2
        return [
            {name: area.value for name, area in _compute_areas(m.area_sample).items()}
            for m in (self.a, self.b)
        ]

    def compute_influence(self, name: str) -> InfluenceValues:
        """Return the influence values of the difference in area `name`. Requires both classes."""
        return _compute_areas(self.a)[name].influence - _compute_areas(self.b)[name].influence

    @cached_property
    def same_order(self) -> bool:
        """Whether b is a itself, or only a rescaling of it such as a recalibration."""
        if self.a is self.b:
            return True
        first, second = self.a.ranking, self.b.ranking
        if self.areas[0]["auroc"] != self.areas[1]["auroc"]:
            return False
        steps, others = (np.sign(np.diff(r.oriented[first.order])) for r in (first, second))
        has_enough_steps = bool(np.count_nonzero(steps) >= _MIN_DISTINCT_SCORES)
        return has_enough_steps and np.array_equal(steps, others)

    @cached_property
    def same_scores(self) -> bool:
        return np.array_equal(self.a.scores, self.b.scores) and self.same_order

    @cached_property
    def independent_units(self) -> tuple[int, int, int]:
        """The numbers of distinct people in total, among positives and among negatives."""
        return _count_independent_units(self.a)


@dataclass(frozen=True, eq=False)
class _Area:
    value: float
    influence: InfluenceValues


@cache_on_predictions
def _compute_areas(model: Predictions) -> dict[str, _Area]:
    levels = model.ranking.compute_levels()
    return {name: _compute_area(model, influence(levels)) for name, influence in AREAS.items()}


def _compute_area(model: Predictions, influence: Influence) -> _Area:
    values = model.ranking.expand_influence(influence)
    return _Area(influence.value, model.cohort.design.aggregate_influence(values))


@cache_on_predictions
def _count_independent_units(predictions: Predictions) -> tuple[int, int, int]:
    cohort = predictions.cohort
    positives, negatives = (cohort.take_outcomes(m).people for m in (cohort.labels, ~cohort.labels))
    return cohort.people, positives, negatives


@cache_on_predictions
def pair_predictions(a: Predictions, b: Predictions) -> Pair:
    """Restrict `a` and `b` to the units that both scored."""
    return Pair(_restrict_to_shared(a, b.scored), _restrict_to_shared(b, a.scored))


def _restrict_to_shared(predictions: Predictions, others: Array | None) -> Predictions:
    own = predictions.scored
    if others is None or own is others:
        return predictions
    index = others if own is None else np.flatnonzero(np.isin(own, others))
    return predictions if len(index) == len(predictions.cohort) else predictions.take(index)
