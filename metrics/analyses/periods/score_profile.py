"""The distribution of one model's scores in a few bins, which later scores are compared with."""

import numpy as np

from ...core.arrays import Array
from ...dataset.predictions import Predictions
from ...dataset.threshold_grid import find_roundest_threshold
from ...settings import ScoreProfile

_MAX_BIN_COUNT = 20
# An edge moves by up to a quarter of a bin, which leaves each bin at least half of this.
_PEOPLE_PER_BIN = 20


def select_bin_edges(predictions: Predictions) -> Array:
    """Return round thresholds near evenly spaced quantiles, so that none is a rare score."""
    ranking = predictions.ranking
    bin_count = min(predictions.cohort.people // _PEOPLE_PER_BIN, _MAX_BIN_COUNT)
    if predictions.scale == "binary":
        return np.array([0.5])
    shares = (np.arange(1, bin_count)[:, None] + [-0.25, 0.25]) / max(bin_count, 1)
    bounds = ranking.get_quantiles(shares.ravel()).reshape(-1, 2)
    return np.unique([find_roundest_threshold(ranking, low, high) for low, high in bounds])


def build_score_profile(predictions: Predictions, threshold: float) -> ScoreProfile | None:
    """Count the flagged units at each bin edge and at `threshold`. None with sampling weights."""
    if predictions.cohort.design.is_weighted:
        return None
    edges = np.union1d(select_bin_edges(predictions), [threshold])
    counts = predictions.ranking.compute_counts(edges, clustered=False)
    return ScoreProfile(
        total=predictions.cohort.size,
        flagged=dict(zip(edges.tolist(), counts.flagged.astype(int).tolist(), strict=True)),
        design_effect=round(compute_rank_design_effect(predictions, edges), 3),
    )


def count_bins(total: Array, flagged: Array) -> Array:
    """Convert the flagged counts at each edge to bin counts, from the least positive bin up."""
    descending = np.sort(flagged, axis=-1)[..., ::-1]
    return -np.diff(descending, prepend=np.expand_dims(total, -1), append=0, axis=-1)


def compute_ridits(bin_counts: Array) -> Array:
    """Return each bin's mid-rank, as a share of the total."""
    return (np.cumsum(bin_counts) - bin_counts / 2) / bin_counts.sum()


def compute_rank_design_effect(predictions: Predictions, edges: Array) -> float:
    """Return the factor by which repeated patients inflate the variance of a mean rank."""
    ranking, design = predictions.ranking, predictions.cohort.design
    if not design.is_clustered:
        return 1.0
    codes = np.searchsorted(np.sort(ranking.orient_thresholds(edges)), ranking.oriented, "right")
    deviations = compute_ridits(design.sum_by_code(codes, len(edges) + 1))[codes] - 0.5
    independent = design.sum_values(deviations**2)
    return max(design.aggregate_influence(deviations).variance / (independent or 1), 1)
