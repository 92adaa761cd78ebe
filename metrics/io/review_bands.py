"""Score bands within which the share of labelled rows is constant."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import xlogy

from ..core.arrays import Array, compute_running_total

# Smaller shifts in recall or specificity than this do not justify a question.
_MIN_RATE_SHIFT = 0.01
# The drop in log-likelihood that bounds a 95% confidence set for a change point.
_CHANGE_POINT_MARGIN = -np.log(1 - 0.95**0.5)


@dataclass(frozen=True, eq=False)
class ReviewBands:
    edges: Array  # ascending; each band starts at an edge
    # Whether weighting the bands could move recall or specificity by `_MIN_RATE_SHIFT`.
    is_material: bool
    # The penalized log-likelihood gained over one band, which ranks several score columns.
    evidence: float = 0.0


def find_review_bands(
    scores: Array, is_labelled: Array, is_positive: Array, counts: Array
) -> ReviewBands:
    """Find the scores at which the labelled share changes, by binary segmentation.

    A split must gain more likelihood than the modified BIC's penalty for a change point (Zhang
    and Siegmund, 2007), so labels that are missing at random give one band. The edges do not
    depend on `is_positive`.
    """
    distinct, codes = np.unique(scores, return_inverse=True)
    rows, labelled, positives = (
        np.bincount(codes, counts * mask) for mask in (True, is_labelled, is_positive)
    )
    running_rows, running_labelled = compute_running_total(rows), compute_running_total(labelled)
    # The criterion is asymptotic, and would split a very small table by chance.
    penalty = 1.5 * np.log(max(running_rows[-1], 100))

    def compute_likelihood(start: Array | int, stop: Array | int) -> Array:
        size = running_rows[stop] - running_rows[start]
        successes = running_labelled[stop] - running_labelled[start]
        failures = size - successes
        return xlogy(successes, successes / size) + xlogy(failures, failures / size)

    def find_edges(start: int, stop: int) -> list[float]:
        candidates = np.arange(start + 1, stop)
        likelihoods = compute_likelihood(start, candidates) + compute_likelihood(candidates, stop)
        if likelihoods.max(initial=-np.inf) <= compute_likelihood(start, stop) + penalty:
            return []
        is_plausible = likelihoods >= likelihoods.max() - _CHANGE_POINT_MARGIN
        edge = _find_roundest_edge(distinct, candidates[is_plausible], likelihoods[is_plausible])
        split = int(np.searchsorted(distinct, edge))
        return [*find_edges(start, split), edge, *find_edges(split, stop)]

    edges = np.array(find_edges(0, len(distinct)), dtype=distinct.dtype)
    splits = np.searchsorted(distinct, edges)
    bounds = np.r_[0, splits, len(distinct)]
    shares = np.diff(running_labelled[bounds]) / np.diff(running_rows[bounds])
    gain = compute_likelihood(bounds[:-1], bounds[1:]).sum() - compute_likelihood(0, len(distinct))
    evidence = float(gain - penalty * len(splits))
    if not shares.all():
        return ReviewBands(edges, True, evidence)
    weights = np.repeat(1 / shares, np.diff(bounds))
    shifts = (
        np.abs(np.cumsum(units * weights) / (units @ weights) - np.cumsum(units) / units.sum())
        for units in (positives, labelled - positives)
        if units.any()
    )
    is_material = any(shift.max() >= _MIN_RATE_SHIFT for shift in shifts)
    return ReviewBands(edges, is_material, evidence)


@np.errstate(over="ignore")
def _find_roundest_edge(distinct: Array, splits: Array, likelihoods: Array) -> float:
    """Return the shortest decimal that lies just below one of `distinct[splits]`.

    Review rules use round thresholds. Among equally short decimals, the likeliest is returned.
    """
    below, above = distinct[splits - 1], distinct[splits]
    for digits in range(-6, 16):
        edges = (np.floor(above.astype(float) * 10.0**digits + 1e-6) / 10.0**digits).astype(
            above.dtype
        )
        if (is_between := (below < edges) & (edges <= above)).any():
            return edges[is_between][np.argmax(likelihoods[is_between])]
    return above[np.argmax(likelihoods)]
