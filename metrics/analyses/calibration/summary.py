"""Calibration metrics, and the data of the calibration plot."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.cohort import Cohort
from ...core.estimate import Estimate
from ...core.intervals import compute_normal_quantile, compute_wilson_interval
from ...dataset.predictions import Predictions, cache_on_predictions
from ...errors import InputError
from ...settings import Methods
from .bins import VISIBLE_SHARE, Bins, CalibrationCurve, bin_predictions, fit_smooth_curve
from .fit import estimate_intercept_and_slope

NAMES = ("brier", "calibration_intercept", "calibration_slope", "observed_expected", "ece")
# Without ECE, whose upward bias makes a small group look worse than a large one.
PER_GROUP_NAMES = ("observed_expected", "calibration_intercept", "calibration_slope", "brier")

YES_OR_NO = "This model answers yes or no. It gives no risks to check."
LOWER_IS_POSITIVE = "A lower score means positive here, so a score is not the risk of the outcome."
NOT_RISKS = (
    "These scores rank cases but are not on a scale of 0 to 1, so they are not read as risks."
)
OUT_OF_FOLD = ", out of fold"
NONE_EXPECTED = "Every risk is zero, so no positives are expected."

_ROUND_RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
_EFFECTIVE_WILSON = "Wilson on an effective sample size, with one extreme case added"
# A percentage is within this factor of the prevalence on average, and a points scale is no longer.
_MAX_PERCENT_ERROR, _MAX_POINTS = 3, 30
_BINS = 10
_CURVE_BINS = 100
_HISTOGRAM_BINS = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibrationPlotData:
    """Everything that a calibration chart draws for one model or group."""

    bins: Bins
    curve: CalibrationCurve | None
    distribution: Bins


def looks_like_percentages(predictions: Predictions) -> bool:
    """Return whether to offer that reading, which a points scale or a lab value seldom fits."""
    if predictions.scale != "other" or predictions.lower_is_positive:
        return False
    lowest, highest = predictions.ranking.all_scores.scores[[0, -1]]
    is_points_scale = highest <= _MAX_POINTS and not (predictions.scores % 1).any()
    if is_points_scale or not (lowest >= 0 and 1 < highest <= 100):
        return False
    total = predictions.cohort.design.sum_values
    ratio = 100 * total(predictions.cohort.labels) / total(predictions.scores.astype(float))
    return 1 / _MAX_PERCENT_ERROR <= ratio <= _MAX_PERCENT_ERROR


def explain_non_risk_scores(predictions: Predictions) -> str | None:
    """Return why the scores are not risks, or None if they are."""
    if predictions.is_risk:
        return None
    if predictions.scale == "binary":
        return YES_OR_NO
    return LOWER_IS_POSITIVE if predictions.lower_is_positive else NOT_RISKS


@cache_on_predictions
def compute_calibration_summary(predictions: Predictions, methods: Methods) -> dict[str, Estimate]:
    """Estimate the Brier score, intercept, slope, observed / expected ratio and ECE."""
    level, standard = methods.level, methods.standard
    if reason := explain_non_risk_scores(predictions):
        return dict.fromkeys(NAMES, Estimate.from_reason(reason, level=level, method=""))
    if predictions.out_of_fold:
        held_out = compute_calibration_summary(predictions.calibration_sample, methods)
        return {name: replace(e, method=e.method + OUT_OF_FOLD) for name, e in held_out.items()}
    cohort, risks = predictions.cohort, predictions.to_risk(predictions.scores)
    estimates = (
        estimate_brier(cohort, risks, level, standard=standard),
        *estimate_intercept_and_slope(cohort, risks, level, standard=standard),
        estimate_observed_expected(cohort, risks, level, standard=standard),
        estimate_ece(cohort, compute_bins(predictions, methods), level),
    )
    return dict(zip(NAMES, estimates, strict=True))


@cache_on_predictions
def compute_bins(predictions: Predictions, methods: Methods, edges: Array | None = None) -> Bins:
    """Bin the scores at `edges`, by default at the deciles. Ties are never split."""
    if reason := explain_non_risk_scores(predictions):
        raise InputError(reason)
    predictions = predictions.calibration_sample
    if edges is None:
        edges = _compute_quantile_edges(predictions, _BINS)
    return bin_predictions(predictions, methods, np.asarray(edges, dtype=float))


def compute_calibration_plot(
    predictions: Predictions, methods: Methods, grid: Array | None = None
) -> CalibrationPlotData:
    """Return the bins and curve to plot. With `grid`, use only the counts between its scores."""
    predictions = predictions.calibration_sample
    ranking = predictions.ranking
    if grid is None:
        points = compute_bins(predictions, methods)
        highest = round_up_risk(predictions.to_risk(ranking.get_quantiles(np.array(VISIBLE_SHARE))))
        steps = np.arange(1, _HISTOGRAM_BINS + (highest < 1))
        even = np.round(steps * highest * _get_maximum_risk(predictions) / _HISTOGRAM_BINS, 12)
        distribution = compute_bins(predictions, methods, even)
        edges = np.union1d(even, _compute_quantile_edges(predictions, _CURVE_BINS))
        fine = compute_bins(predictions, methods, edges)
    else:
        edges = np.unique(grid)
        fine = distribution = compute_bins(predictions, methods, edges)
        below = ranking.compute_counts(edges, clustered=False).cleared / fine.size.sum()
        decile = np.floor(below * _BINS + 1e-9)
        points = compute_bins(predictions, methods, edges[np.diff(decile, prepend=0) > 0])
    # Residuals vanish in very small bins, which would understate the correlation within patients.
    fine = replace(fine, design_effect=max(fine.design_effect, points.design_effect))
    curve = fit_smooth_curve(fine, methods.level)
    return CalibrationPlotData(bins=points, curve=curve, distribution=distribution)


def round_up_risk(risk: Any) -> float:
    """Return the smallest round risk of at least `risk`, for the end of an axis."""
    return next((end for end in _ROUND_RISKS if end >= risk), 1.0)


def count_certain_risks(predictions: Predictions) -> int:
    """Count the units with a risk of exactly 0 or 1, which the intercept and slope exclude."""
    predictions = predictions.calibration_sample
    all_scores = predictions.ranking.all_scores
    zero, top = predictions.ranking.orient_thresholds([0, _get_maximum_risk(predictions)])
    above_zero = all_scores.count_units_from(np.searchsorted(all_scores.scores, zero, side="right"))
    at_top = all_scores.count_units_from(np.searchsorted(all_scores.scores, top, side="left"))
    return int(all_scores.total - above_zero + at_top)


def _get_maximum_risk(predictions: Predictions) -> int:
    return 100 if predictions.scale == "percent" else 1


def _compute_quantile_edges(predictions: Predictions, count: int) -> Array:
    ranking, all_scores = predictions.ranking, predictions.ranking.all_scores
    weights = np.arange(1, count) * all_scores.total_weight / count
    return ranking.to_user_units(np.unique(all_scores.find_cut_for_weight(weights)))


def _build_estimate(
    cohort: Cohort, value: float, bounds: tuple[float, float], level: float, method: str
) -> Estimate:
    low = min(max(float(bounds[0]), 0.0), value)
    high = max(float(bounds[1]), value)
    description = method + cohort.design.method_suffix
    return Estimate(value=value, low=low, high=high, level=level, method=description)


def _compute_mean_interval(cohort: Cohort, mean: float, deviations: Array, level: float) -> Array:
    """Return the Wilson interval for the number of trials whose variance equals that of `mean`."""
    size, per_patient = cohort.total, cohort.design.max_weight * cohort.size / cohort.people
    # Add one patient with an extreme value, so that a sample with few large values is covered.
    variance = cohort.design.aggregate_influence(deviations).variance + per_patient**2
    effect = variance / (size * mean * (1 - mean) + per_patient)
    successes, trials = np.array(mean * size / effect), np.array(size / effect)
    return np.array(compute_wilson_interval(successes, trials, level))


def _compute_standard_error(cohort: Cohort, deviations: Array) -> float:
    """Return the standard error of a mean, from each entry's deviation from that mean."""
    correction = cohort.people / max(cohort.people - 1, 1)
    variance = cohort.design.aggregate_influence(deviations).variance
    return math.sqrt(variance * correction) / cohort.total


def estimate_brier(
    cohort: Cohort, risks: Array, level: float, *, standard: bool = False
) -> Estimate:
    errors = risks - cohort.labels
    errors *= errors
    value = cohort.design.sum_values(errors) / cohort.total
    errors -= value
    if standard:
        margin = compute_normal_quantile(level) * _compute_standard_error(cohort, errors)
        bounds = value - margin, min(value + margin, 1)
        return _build_estimate(cohort, value, bounds, level, "Wald")
    low, high = _compute_mean_interval(cohort, value, errors, level)
    return _build_estimate(cohort, value, (low, high), level, _EFFECTIVE_WILSON)


def estimate_observed_expected(
    cohort: Cohort, risks: Array, level: float, *, standard: bool = False
) -> Estimate:
    method = _EFFECTIVE_WILSON
    observed, expected = cohort.design.sum_values(cohort.labels), cohort.design.sum_values(risks)
    if expected < 1e-200:
        return Estimate.from_reason(NONE_EXPECTED, level=level, method=method)
    value = observed / expected
    residuals = -value * risks
    residuals += cohort.labels
    # With no positives the logarithm is undefined, and the default interval applies.
    if standard and observed:
        log_error = _compute_standard_error(cohort, residuals) * cohort.total / observed
        factor = math.exp(compute_normal_quantile(level) * log_error)
        bounds = value / factor, value * factor
        return _build_estimate(cohort, value, bounds, level, "delta method on the log scale")
    shares = _compute_mean_interval(cohort, observed / cohort.total, residuals, level)
    low, high = shares * cohort.total / expected
    return _build_estimate(cohort, value, (low, high), level, method)


def estimate_ece(cohort: Cohort, bins: Bins, level: float) -> Estimate:
    """Estimate the expected calibration error, with a lower limit that allows for upward bias."""
    weights = bins.size / bins.size.sum()
    value = float(weights @ np.abs(bins.observed.value - bins.predicted))
    z, observed, size = compute_normal_quantile(level), bins.observed.value, bins.effective_size

    def compute_standard_errors(share: Array) -> Array:
        return weights * np.sqrt(share * (1 - share) / size * bins.design_effect)

    # Where a bin has no true gap, the size of its gap is half-normal.
    noise = compute_standard_errors((observed + bins.predicted) / 2)
    max_bias = math.sqrt(2 / math.pi) * noise.sum()
    max_bias += z * math.sqrt(1 - 2 / math.pi) * math.hypot(*noise)
    below = max(max_bias, z * math.hypot(*compute_standard_errors(observed)))
    above = z * math.hypot(*compute_standard_errors((observed * size + 0.5) / (size + 1)))
    bounds = value - below, min(value + above, 1)
    return _build_estimate(cohort, value, bounds, level, "normal, widened for upward bias")
