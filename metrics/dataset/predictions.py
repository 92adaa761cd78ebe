"""One model's validated scores for a cohort."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Concatenate, Literal, Self

import numpy as np

from ..core.area_intervals import estimate_areas
from ..core.arrays import Array
from ..core.cohort import Cohort
from ..core.estimate import Estimate
from ..core.ranking import Ranking
from ..core.stays import FlooredRanking, Stays
from ..selection import Recalibration
from ..settings import Methods
from .cache import ResultCache
from .score_definition import ScoreDefinition
from .score_grid import ScoreGrid, bound_area_errors

# "binary" is a yes/no prediction, held as 0 and 1. "percent" is a probability out of 100.
Scale = Literal["probability", "percent", "binary", "other"]


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreScale:
    """A model's name and the meaning of its scores, without any row."""

    name: str
    scale: Scale = "other"
    lower_is_positive: bool = False

    @property
    def is_risk(self) -> bool:
        """Whether a score can be interpreted as the probability of the positive outcome."""
        return self.scale in ("probability", "percent") and not self.lower_is_positive

    def to_risk(self, values: Array | float) -> Array:
        """Convert scores or thresholds to probabilities between 0 and 1."""
        values = np.asarray(values, dtype=float)
        return values / 100 if self.scale == "percent" else values[()]


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each entry's risk from a mapping that was fitted without it."""

    risks: Array
    # For counted rows, the units in each fold. Both arrays then have shape (entries, folds).
    counts: Array | None = None

    def take(self, index: Array | slice) -> Self:
        return type(self)(self.risks[index], None if self.counts is None else self.counts[index])


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions(ScoreScale):
    cohort: Cohort
    scores: Array  # finite floats in the user's units and the file's own precision
    # Ascending indices into the dataset's cohort. None if the model scored every entry.
    scored: Array | None = None
    # The threshold that a review of these rows was planned for.
    planned_threshold: float | None = None
    # With an event time, each entry is a stay, and this holds its scores over time.
    stays: Stays | None = None
    # The lowest oriented score of any row, if a stay has an event but no score in its window.
    # That stay's score is the next float below, so it ranks last and is never flagged.
    floor: float | None = None
    # For a lazy table with too many distinct scores, the grid to which they were floored.
    grid: ScoreGrid | None = None
    # None for scores that were not read from a table.
    definition: ScoreDefinition | None = None
    # For a recalibrated model: the original model with all its entries, and the mapping from it.
    source: Predictions | None = None
    recalibration: Recalibration | None = None
    # None unless the mapping was fitted on some of these patients.
    out_of_fold: OutOfFold | None = None

    @property
    def calibration_sample(self) -> Predictions:
        """The risks to judge calibration by. In its own sample, a mapping fits by construction."""
        return self if self.out_of_fold is None else self._out_of_fold_predictions

    @property
    def has_fitted_ties(self) -> bool:
        """Whether isotonic steps were fitted to these outcomes, which biases the areas upwards."""
        return bool(self.out_of_fold and self.recalibration and self.recalibration.knots)

    @property
    def area_sample(self) -> Predictions:
        """The scores to compute areas from. A strictly monotonic mapping changes no rank."""
        return self.calibration_sample if self.has_fitted_ties else self

    @cached_property
    def _out_of_fold_predictions(self) -> Predictions:
        assert self.out_of_fold is not None
        cohort, risks, counts = self.cohort, self.out_of_fold.risks, self.out_of_fold.counts
        if counts is not None:
            cohort, is_used = cohort.take_outcomes(np.nonzero(counts)[0]), counts > 0
            design = replace(cohort.design, counts=counts[is_used])
            cohort, risks = replace(cohort, design=design), risks[is_used]
        return Predictions(name=self.name, scale="probability", cohort=cohort, scores=risks)

    @cached_property
    def ranking(self) -> Ranking:
        if self.floor is not None:
            return FlooredRanking(
                self.cohort, self.scores, self.floor, lower_is_positive=self.lower_is_positive
            )
        ranking = Ranking(self.cohort, self.scores, lower_is_positive=self.lower_is_positive)
        ranking.fixed_thresholds = self.grid.extra_thresholds if self.grid else ()
        return ranking

    @cached_property
    def cache(self) -> ResultCache:
        """Results derived from these predictions, which are released together with them."""
        return ResultCache(max_size=48)

    def get_or_compute[T](self, name: Hashable, compute: Callable[[], T], *inputs: object) -> T:
        return self.cache.get_or_compute(name, compute, *inputs)

    def mark_flagged(self, threshold: float) -> Array:
        """Return a mask of the entries that are flagged at `threshold`."""
        return self.ranking.oriented >= self.ranking.orient_thresholds(threshold)

    def take(self, index: Array) -> Self:
        """Return the predictions of the entries at the ascending `index`."""
        cohort = self.cohort.take(index).drop_unique_patients()
        stays = None if self.stays is None else self.stays.take(index)
        scored = index if self.scored is None else self.scored[index]
        out_of_fold = self.out_of_fold and self.out_of_fold.take(index)
        return replace(
            self,
            cohort=cohort,
            scores=self.scores[index],
            stays=stays,
            scored=scored,
            out_of_fold=out_of_fold,
        )


def cache_on_predictions[**P, T](
    function: Callable[Concatenate[Predictions, P], T],
) -> Callable[Concatenate[Predictions, P], T]:
    """Cache `function` on its first argument, keyed by all its other arguments."""

    @wraps(function)
    def get_result(predictions: Predictions, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return predictions.cache.get_or_compute(
            function, lambda: function(predictions, *args, **kwargs), args, kwargs
        )

    return get_result


@cache_on_predictions
def compute_areas(predictions: Predictions, methods: Methods) -> dict[str, Estimate]:
    return estimate_areas(predictions.area_sample.ranking, methods)


def bound_grid_errors(predictions: Predictions) -> dict[str, float]:
    """Return the most by which flooring to `predictions.grid` can have changed each area."""
    cohort = predictions.cohort
    counts = cohort.design.get_row_counts(len(cohort))
    return bound_area_errors(predictions.ranking.oriented, cohort.labels, counts)
