"""Downsampling of thresholds that preserves the shape of every curve."""

import numpy as np

from .arrays import Array
from .ranking import Ranking

_UNIFORM_STEPS = 200
_GEOMETRIC_STEPS = 60


def select_curve_thresholds(ranking: Ranking) -> Array:
    """Return descending oriented scores, starting with infinity.

    Between neighbours, neither class gains more than about 1/200 of its units, other than in a
    tie. Precision moves fastest among the first few flags, so those are sampled more finely.
    """
    samples = []
    for scores in (ranking.all_scores, ranking.positives):
        if (last := scores.total - 1) >= 0:
            geometric_steps = np.geomspace(1, max(last, 1), _GEOMETRIC_STEPS)
            from_top = np.append(np.linspace(0, last, _UNIFORM_STEPS + 1), geometric_steps)
            samples.append(
                scores.get_score_of_unit(np.rint(last - from_top).clip(0).astype(np.int64))
            )
    all_scores = ranking.all_scores.scores
    # The score just above each sampled positive is the corner where the curve turns.
    above = all_scores.take(np.searchsorted(all_scores, samples[-1], side="right"), mode="clip")
    ascending = np.unique(np.concatenate([*samples, above]))
    return np.append(ascending, np.array(np.inf, dtype=ascending.dtype))[::-1]
