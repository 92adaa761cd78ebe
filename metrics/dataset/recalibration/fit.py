"""Fit intercept-only, logistic and isotonic mappings by maximum likelihood."""

from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

import numpy as np
lazy from scipy.optimize import isotonic_regression

from ...core.arrays import Array, mark_run_starts
from ...core.logistic import Regression
from ...errors import InputError
from ...selection import Recalibration, RecalibrationMethod
from ..predictions import Predictions, cache_on_predictions
from ..risk_mapping import compute_predictor
from ..threshold_grid import find_roundest_threshold

# Knots and risks are exported, so these equal the limits of the disclosure rules.
MIN_STEP_PEOPLE, SAFE_DIGITS = 10, 3
# Further digits change no risk noticeably, and would encode more about individual outcomes.
_COEFFICIENT_DIGITS = 7
_MAX_BIN_COUNT = 1000
_NO_TREND = "The share of positives does not rise with the score. Check its direction."


def explain_unsupported_method(predictions: Predictions, method: RecalibrationMethod) -> str | None:
    """Return why `method` cannot apply to this kind of score, or None if it can."""
    if predictions.scale == "binary":
        return "A yes/no prediction has no score to map to a risk."
    if predictions.stays is not None:
        return (
            "A stay is judged by its highest score before the event, which is not known while "
            "the stay lasts, so a mapping fitted to it would not give a row's risk."
        )
    if method == "intercept" and predictions.scale == "other":
        return "An intercept alone shifts risks, and these scores are not risks. Use logistic."
    return None


def build_unfitted_mapping(predictions: Predictions, method: RecalibrationMethod) -> Recalibration:
    """Return a mapping that has only `method` and the scale and direction of the scores."""
    full_scale = {"probability": 1.0, "percent": 100.0}.get(predictions.scale)
    is_reversed = predictions.lower_is_positive
    return Recalibration(method=method, full_scale=full_scale, lower_is_positive=is_reversed)


def fit_mapping(
    predictions: Predictions,
    method: RecalibrationMethod,
    weights: Array,
    start: Recalibration | None = None,
) -> Recalibration:
    """Fit `method` with each entry counted `weights` times. Raise `InputError` without a fit.

    `start` is a fit of `method` to similar `weights`, from which an iterative fit begins.
    """
    if reason := explain_unsupported_method(predictions, method):
        raise InputError(reason)
    labels = predictions.cohort.labels
    if not (weights[labels].any() and weights[~labels].any()):
        raise InputError("The fit needs positive and negative cases.")
    mapping = build_unfitted_mapping(predictions, method)
    if method == "isotonic":
        return _fit_isotonic(mapping, predictions, weights)
    return _fit_logistic(mapping, predictions, weights, start)


def _fit_logistic(
    mapping: Recalibration, predictions: Predictions, weights: Array, start: Recalibration | None
) -> Recalibration:
    predictor = compute_predictor(mapping, predictions.scores)
    # Risks of 0 and 1 have no finite logit, and map to themselves.
    is_used = np.isfinite(predictor) & (weights > 0)
    predictor, labels, weights = (
        x[is_used] for x in (predictor, predictions.cohort.labels, weights)
    )
    if labels.all() or not labels.any():
        raise InputError("Without the risks of 0% and 100%, one class is left. Use isotonic.")
    sign, centre, spread = predictions.ranking.sign, predictor.mean(), predictor.std() or 1
    predictor = sign * (predictor - centre)
    has_slope = mapping.method == "logistic"
    if has_slope and predictor[labels].min() >= predictor[~labels].max():
        raise InputError("The scores of the two classes do not overlap, so no slope fits.")
    initial = None
    if start and start.intercept is not None and start.slope is not None:
        standardised = [start.intercept + start.slope * centre, sign * start.slope * spread]
        initial = np.array(standardised[: 1 + has_slope])
    fit = Regression(
        predictors=(predictor / spread)[np.newaxis][: int(has_slope)],
        offset=None if has_slope else predictor,
        outcomes=labels,
        weights=weights / weights.mean(),
    ).fit_coefficients(initial)
    if fit is None:
        raise InputError("The scores are too extreme or too alike for the fit to converge.")
    slope = sign * _round_digits(fit.coefficients[1] / spread if has_slope else 1.0)
    if sign * slope <= 0:
        raise InputError(_NO_TREND)
    return replace(
        mapping, intercept=_round_digits(fit.coefficients[0] - slope * centre), slope=slope
    )


def _fit_isotonic(
    mapping: Recalibration, predictions: Predictions, weights: Array
) -> Recalibration:
    edges, bins = _bin_scores(predictions)
    totals, positives = (
        np.bincount(bins, values, len(edges) + 1)
        for values in (weights, weights * predictions.cohort.labels)
    )
    used = np.flatnonzero(totals)
    fitted = isotonic_regression(positives[used] / totals[used], weights=totals[used]).x
    risks = np.array([_round_digits(risk, SAFE_DIGITS) for risk in fitted])
    is_first = mark_run_starts(risks)
    knots = edges[used[is_first][1:] - 1]
    return replace(mapping, knots=tuple(knots.tolist()), risks=tuple(risks[is_first].tolist()))


def _round_digits(value: float, digits: int = _COEFFICIENT_DIGITS) -> float:
    return float(f"{value:.{digits}g}")


@cache_on_predictions
def _bin_scores(predictions: Predictions) -> tuple[Array, Array]:
    """Return round edges that have `MIN_STEP_PEOPLE` between any two, and each entry's bin.

    This reads no outcome. Fitted to single scores, each step would start at a positive case and
    end at a negative one, so every knot would disclose two people's scores and outcomes.
    """
    ranking = predictions.ranking
    scores, design = ranking.all_scores.scores, ranking.ranked.design

    def has_enough_people(start: int, end: int) -> bool:
        return design.take(slice(start, end)).count_people(end - start) >= MIN_STEP_PEOPLE

    shares = np.linspace(
        0, 1, min(2 * predictions.cohort.size // MIN_STEP_PEOPLE, _MAX_BIN_COUNT) + 1
    )
    edges, starts = [], [0]
    for below, above in pairwise(np.unique(ranking.get_quantiles(shares))):
        edge = find_roundest_threshold(ranking, below, above)
        oriented = ranking.orient_thresholds(edge)
        start, end = int(scores.searchsorted(oriented)), int(scores.searchsorted(oriented, "right"))
        is_precise = len(Decimal(repr(edge)).normalize().as_tuple().digits) > SAFE_DIGITS
        is_individual_score = is_precise and start < end and not has_enough_people(start, end)
        if not is_individual_score and has_enough_people(starts[-1], start):
            edges.append(edge)
            starts.append(start)
    while edges and not has_enough_people(starts.pop(), len(scores)):
        edges.pop()
    bins = np.searchsorted(ranking.orient_thresholds(edges), ranking.oriented, side="right")
    return np.array(edges), bins
