"""The calibration intercept and slope (Cox, 1958), fitted without a penalty."""

import math
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...core.cohort import Cohort
from ...core.estimate import Estimate
from ...core.intervals import compute_normal_quantile
from ...core.logistic import Fit, Regression, logit
from ...core.reasons import NO_NEGATIVES, NO_POSITIVES

ONLY_CERTAINTIES = "Every score is 0% or 100%, and the fit needs risks in between."
ONE_CLASS_BETWEEN = "Leaving out risks of 0% and 100%, which cannot be fitted, leaves one class."
CONSTANT = "Everybody has the same risk, so there is no slope to fit."
SEPARATED = "The scores separate the two classes completely, so the slope has no finite value."
NO_FIT = "The risks are too extreme or too alike for the fit to settle."

_METHOD = "logistic regression, Wald"
WIDENED = ", widened for a small sample"
_START_BINS = 4096
_FIRST_ROWS = 4096
# Where the information, the sum of risk × (1 − risk), is below the minimum, the variance is
# multiplied by 1 + _WIDENING / information. The constants were chosen by simulation.
_MIN_INFORMATION, _WIDENING = 30, 0.3
# The same for a sandwich variance, which is biased downwards with few patients.
_MIN_PATIENTS, _PATIENT_WIDENING = 25, 3.5


def estimate_intercept_and_slope(
    cohort: Cohort, risks: Array, level: float, *, standard: bool = False
) -> tuple[Estimate, Estimate]:
    """Estimate the calibration intercept, with the slope fixed at 1, and the slope.

    Risks of 0 and 1 have no finite logit and are excluded.
    """
    clustering = cohort.design.method_suffix

    def build_undefined(reason: str) -> Estimate:
        return Estimate.from_reason(reason, level=level, method=_METHOD + clustering)

    def build_estimate(model: Regression, fit: Fit | None, index: int, robust: bool) -> Estimate:
        if fit is None:
            return build_undefined(NO_FIT)
        value, variance = float(fit.coefficients[index]), float(fit.covariance[index, index])
        design = fitted_rows.design
        inflation, name = 1.0 if standard else compute_variance_inflation(fit), _METHOD
        # With little information, overdispersion can be present although the slope is near 1.
        if (robust and not standard) or inflation > 1 or design.needs_sandwich:
            influence = design.aggregate_influence(model.compute_influence(fit, index))
            sandwich = influence.variance * fitted_rows.people / max(fitted_rows.people - 1, 1)
            # With sampling weights, the model-based variance is not that of the estimate.
            if standard or design.is_weighted or sandwich > variance:
                variance, name = sandwich, name + " with the sandwich variance"
            if design.needs_sandwich and not standard:
                deficit = 1 / max(influence.informative, 1) - 1 / _MIN_PATIENTS
                inflation = max(inflation, 1 + _PATIENT_WIDENING * deficit)
        margin = compute_normal_quantile(level) * math.sqrt(variance * inflation)
        name += WIDENED * (inflation > 1) + clustering
        low, high = value - margin, value + margin
        return Estimate(value=value, low=low, high=high, level=level, method=name)

    fitted_rows, log_odds = _select_finite_logits(cohort, risks)
    if reason := _explain_undefined_fit(cohort, fitted_rows):
        return build_undefined(reason), build_undefined(reason)

    centre = float(log_odds.mean())
    log_odds -= centre
    binned = _bin_log_odds(fitted_rows, log_odds)
    exact = (log_odds, fitted_rows.labels, fitted_rows.design.get_row_totals(len(fitted_rows)))
    if reason := _explain_undefined_slope(fitted_rows.labels, log_odds):
        slope = build_undefined(reason)
    else:
        model = _build_slope_regression(*exact)
        start = _build_slope_regression(*binned).fit_coefficients()
        fit = model.fit_coefficients(start.coefficients if start else None)
        slope = build_estimate(model, fit, 1, robust=False)

    model = _build_intercept_regression(*exact)
    start = _build_intercept_regression(*binned).fit_coefficients()
    fit = model.fit_coefficients(start.coefficients if start else None)
    # Risks that are too extreme understate how much outcomes vary, and so would Wald's variance.
    shift = build_estimate(model, fit, 0, robust=slope.high < 1)
    value, low, high = (end - centre for end in (shift.value, shift.low, shift.high))
    return replace(shift, value=value, low=low, high=high), slope


def compute_variance_inflation(fit: Fit) -> float:
    """Return the small-sample factor for the Wald variance, or 1 if none is needed."""
    information = float(np.linalg.inv(fit.covariance)[0, 0])
    return 1 + _WIDENING / max(information, 0.1) * (information < _MIN_INFORMATION)


def _build_slope_regression(log_odds: Array, outcomes: Array, weights: Array) -> Regression:
    return Regression(predictors=log_odds[np.newaxis], outcomes=outcomes, weights=weights)


def _build_intercept_regression(log_odds: Array, outcomes: Array, weights: Array) -> Regression:
    no_predictors = np.empty((0, len(log_odds)))
    return Regression(predictors=no_predictors, outcomes=outcomes, weights=weights, offset=log_odds)


def _select_finite_logits(cohort: Cohort, risks: Array) -> tuple[Cohort, Array]:
    is_finite = (risks > 0) & (risks < 1)
    rows = cohort.take_outcomes(is_finite)
    return replace(rows, design=rows.design.normalize_weights()), logit(risks[is_finite])


def _explain_undefined_fit(cohort: Cohort, fitted_rows: Cohort) -> str | None:
    if not cohort.labels.any():
        return NO_POSITIVES
    if cohort.labels.all():
        return NO_NEGATIVES
    if not len(fitted_rows):
        return ONLY_CERTAINTIES
    return ONE_CLASS_BETWEEN if fitted_rows.labels.all() or not fitted_rows.labels.any() else None


def _explain_undefined_slope(labels: Array, log_odds: Array) -> str | None:
    if log_odds.min() == log_odds.max():
        return CONSTANT
    # The classes nearly always overlap within the first rows, which avoids a full pass.
    for part in (slice(_FIRST_ROWS), slice(None)):
        positives, negatives = log_odds[part][labels[part]], log_odds[part][~labels[part]]
        if _has_lower_value(positives, negatives) and _has_lower_value(negatives, positives):
            return None
    return SEPARATED


def _has_lower_value(values: Array, others: Array) -> bool:
    return bool(values.min(initial=np.inf) < others.max(initial=-np.inf))


def _bin_log_odds(cohort: Cohort, log_odds: Array) -> tuple[Array, Array, Array]:
    """Return binned log odds, outcomes and weights, whose fit is a start for the exact fit."""
    lowest = log_odds.min()
    width = (log_odds.max() - lowest) / _START_BINS or 1
    index = 2 * ((log_odds - lowest) / width).astype(np.intp) + cohort.labels
    units = cohort.design.sum_by_code(index, 2 * _START_BINS + 2)
    totals = np.bincount(index, cohort.design.scale_values(log_odds))
    used = np.flatnonzero(units)
    return totals[used] / units[used], used & 1, units[used]
