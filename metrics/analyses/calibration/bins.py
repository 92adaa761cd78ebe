"""Observed against predicted risk, in bins and as a spline fitted to the bins."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.clustering import tabulate_codes
from ...core.cohort import Cohort
from ...core.counts import Counts
from ...core.estimate import Estimates
from ...core.intervals import compute_normal_quantile
from ...core.logistic import Regression, expit, logit
from ...core.reasons import CLUSTERED, WEIGHTED_EFFECTIVE
from ...core.registry import METRICS
from ...dataset.predictions import Predictions
from ...settings import Methods
from .fit import WIDENED, compute_variance_inflation

# Charts zoom in on rare outcomes, but show at least this share of the risks.
VISIBLE_SHARE = 0.999
_CURVE_POINTS = 101
# Pairs of a knot count and the number of units of the rarer class that it requires.
_EVENTS_FOR_KNOTS = ((3, 0), (4, 100), (5, 500), (7, 5000))
# Risks of exactly 0 and 1 have no logit.
_RISK_EPSILON = 1e-6


@dataclass(frozen=True, eq=False, kw_only=True)
class Bins:
    """Nonempty ranges of risk, in ascending order."""

    start: Array  # a bin holds the risks from its start up to, but not including, its end
    end: Array
    size: Array
    positives: Array
    predicted: Array  # the mean risk
    observed: Estimates  # the share that is positive
    # The number of units that are equivalent to one independent unit, pooled over the bins.
    design_effect: float = 1.0
    # Each bin's Kish sample size, which is `size` without sampling weights.
    effective_size: Array
    observed_classes: tuple[float, float]  # the observed positives and negatives of all bins
    is_weighted: bool

    @property
    def last_visible_index(self) -> int:
        return int(np.searchsorted(np.cumsum(self.size), VISIBLE_SHARE * self.size.sum()))


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibrationCurve:
    predicted: Array
    observed: Estimates


def bin_predictions(predictions: Predictions, methods: Methods, edges: Array) -> Bins:
    """Bin the scores at `edges`. A score on an edge joins the bin above, as if flagged."""
    ranking, all_scores = predictions.ranking, predictions.ranking.all_scores
    lower = np.append(-np.inf, np.unique(edges))
    first = np.searchsorted(all_scores.scores, ranking.orient_thresholds(lower), side="left")
    used = np.flatnonzero(np.diff(first, append=len(all_scores.scores)))
    above = ranking.compute_counts(lower[used], clustered=False)
    positives, negatives = (-np.diff(cell, append=0) + 0.0 for cell in (above.tp, above.fp))
    size = positives + negatives

    scores = all_scores.design.scale_values(all_scores.scores)
    predicted = predictions.to_risk(np.add.reduceat(scores, first[used], dtype=float) / size)

    counts, design_effect = Counts.from_cells(positives, negatives, 0 * size, 0 * size), 1.0
    if predictions.cohort.design.needs_sandwich:
        counts, design_effect = _tabulate_bins(ranking.ranked, first[used])
    bounds = np.clip(predictions.to_risk(np.append(lower, np.inf)), 0, 1)
    return Bins(
        start=bounds[used],
        end=bounds[used + 1],
        size=size,
        positives=positives,
        predicted=predicted,
        observed=METRICS["prevalence"].compute_estimate(counts, methods),
        design_effect=design_effect,
        effective_size=counts.compute_kish_size(),
        observed_classes=(counts.observed.positives.sum(), counts.observed.negatives.sum()),
        is_weighted=counts.weighting is not None,
    )


def _tabulate_bins(ranked: Cohort, starts: Array) -> tuple[Counts, float]:
    """Return a table for the rows from each of `starts`, and the design effect across bins."""
    bins = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(ranked)))
    codes = np.arange(2 * len(starts))[:, np.newaxis]
    in_bin = codes // 2 == np.arange(len(starts))
    counts = tabulate_codes(ranked.design, 2 * bins + ranked.labels, codes % 2 == 1, in_bin, in_bin)
    shares = counts.positives / counts.total
    residuals = ranked.labels - shares[bins]
    variance = ranked.design.aggregate_influence(residuals).variance
    independent = replace(ranked.design, clusters=None).aggregate_influence(residuals).variance
    return counts, max(variance / independent, 1.0) if independent else 1.0


def fit_smooth_curve(bins: Bins, level: float) -> CalibrationCurve | None:
    """Fit a logistic regression on a restricted cubic spline of logit(risk).

    The confidence band is pointwise. Return None with fewer than three bins, or three units in
    either class.
    """
    events = min(bins.observed_classes)
    if len(bins.size) < 3 or events < 3:
        return None
    log_odds = _compute_clipped_logit(bins.predicted)
    knots = _select_knots(bins, log_odds, events / bins.design_effect)
    # Half a unit for each coefficient, spread over the bins, keeps separated data finite.
    prior = max(len(knots), 2) / 2 / len(bins.size)
    size = bins.effective_size
    fit = Regression(
        predictors=_build_spline_basis(log_odds, knots),
        outcomes=(bins.positives * (size / bins.size) + prior / 2) / (size + prior),
        weights=(size + prior) / bins.design_effect,
    ).fit_coefficients()
    if fit is None:
        return None
    predicted = np.linspace(
        bins.predicted[0], bins.predicted[bins.last_visible_index], _CURVE_POINTS
    )
    basis = _build_spline_basis(_compute_clipped_logit(predicted), knots)
    design = np.vstack([np.ones(_CURVE_POINTS), basis])
    centre = fit.coefficients @ design
    inflation = compute_variance_inflation(fit)
    variance = np.einsum("ip,ij,jp->p", design, fit.covariance, design) * inflation
    method = "restricted cubic spline on smoothed bins, pointwise Wald"
    method += WIDENED * (inflation > 1) + WEIGHTED_EFFECTIVE * bins.is_weighted
    method += CLUSTERED * (bins.design_effect > 1)
    margin = compute_normal_quantile(level) * np.sqrt(np.maximum(variance, 0))
    bounds = expit(centre - margin), expit(centre + margin)
    observed = Estimates.from_bounds(expit(centre), bounds, level=level, method=method)
    return CalibrationCurve(predicted=predicted, observed=observed)


def _compute_clipped_logit(risks: Array) -> Array:
    return logit(np.clip(risks, _RISK_EPSILON, 1 - _RISK_EPSILON))


def _select_knots(bins: Bins, log_odds: Array, events: float) -> Array:
    """Return knots at class-balanced quantiles, so that they cover a rare outcome's risks."""
    count = max(knots for knots, min_events in _EVENTS_FOR_KNOTS if events >= min_events)
    outer = 0.1 if count == 3 else 0.05
    negatives = bins.size - bins.positives
    share = np.cumsum(bins.positives / bins.positives.sum() + negatives / negatives.sum()) / 2
    return np.unique(log_odds[np.searchsorted(share, np.linspace(outer, 1 - outer, count))])


def _build_spline_basis(x: Array, knots: Array) -> Array:
    """Return the restricted cubic spline basis of `x`, or `x` alone with fewer than 3 `knots`."""
    if len(knots) < 3:
        return x[np.newaxis]
    cubes = np.maximum(x - knots[:, np.newaxis], 0) ** 3
    terms = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, np.newaxis])
    return np.vstack([x, (terms[:-1] - terms[-1]) / (knots[-1] - knots[0])])
