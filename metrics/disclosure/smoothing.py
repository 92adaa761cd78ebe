"""Curves for comparing models, from which no count can be recovered."""

import numpy as np
lazy from scipy.special import ndtr, ndtri

from ..core.counts import Counts
from ..core.ranking import Ranking

_POINT_COUNT = 120
_SLOPE_RANGE = 0.3, 3.0


def fit_binormal_curve(ranking: Ranking) -> Counts:
    """Return fractional tables along the binormal ROC curve that has the model's AUROC.

    The model is probit(TPR) = a + b * probit(FPR), with AUROC = Φ(a / sqrt(1 + b²)). Beyond the
    class totals, the curve holds only the AUROC to three decimals and b to one.
    """
    quantiles = ranking.get_quantiles(np.linspace(0, 1, 201))
    counts = ranking.compute_oriented_counts(quantiles, clustered=False)
    positives, negatives = counts.positives[0], counts.negatives[0]
    probits = ndtri([counts.tp / positives, counts.fp / negatives])
    probits = probits[:, np.isfinite(probits).all(axis=0)]
    slope = 1.0
    if probits.size and np.ptp(probits, axis=1).all():
        slope = round(float(np.clip(probits[0].std() / probits[1].std(), *_SLOPE_RANGE)), 1)
    auroc = np.clip(round(ranking.auroc, 3), 0.0001, 0.9999)
    # Even steps on the probit scale are densest at the ends, where the curves bend most.
    limit = -ndtri(0.5 / (negatives + 1))
    steps = np.r_[-np.inf, np.linspace(-limit, limit, _POINT_COUNT), np.inf]
    recall = ndtr(ndtri(auroc) * np.hypot(1, slope) + slope * steps)
    tp, fp = positives * recall, negatives * ndtr(steps)
    return Counts.from_cells(tp, fp, negatives - fp, positives - tp)
