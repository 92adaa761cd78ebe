"""Calibration summaries, of true risks and, in a setting with a gap, of distorted ones."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from metrics import Estimate, Methods
from metrics.analyses.calibration import summary
from metrics.analyses.calibration.fit import estimate_intercept_and_slope
from metrics.core.arrays import Array
from metrics.core.cohort import Cohort
from metrics.core.registry import ALL_METRICS
from metrics.dataset.predictions import Predictions

from .grid import Setting
from .rows import build_population, compute_scores, draw_samples
from .study import Trial

# Distorted risks are too high and too extreme, as after overfitting.
_SHIFT, _SLOPE = 0.5, 1.3
_BAND_POSITIONS = {"A tenth along": 0.1, "Halfway along": 0.5, "Nine tenths along": 0.9}


def generate_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    """Yield trials of the summaries that have a closed form."""
    truth, methods = _compute_true_summary(setting.population), Methods()
    for cohort, risks in _draw_risks(setting, samples, random):
        estimates = {
            "brier": partial(summary.estimate_brier, cohort, risks, methods.level),
            "observed_expected": partial(
                summary.estimate_observed_expected, cohort, risks, methods.level
            ),
            "ece": partial(_estimate_ece, cohort, risks, methods),
        }
        for name, estimate in estimates.items():
            yield ALL_METRICS[name].label, estimate, truth[name]


def fit_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    """Yield trials of the calibration intercept and slope, which need a logistic fit."""
    truth = _compute_true_summary(setting.population)
    for cohort, risks in _draw_risks(setting, samples, random):
        fitted = estimate_intercept_and_slope(cohort, risks, Methods().level)
        for index, name in enumerate(("calibration_intercept", "calibration_slope")):
            yield ALL_METRICS[name].label, partial(fitted.__getitem__, index), truth[name]


def generate_band_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    """Yield trials of the smoothed curve's confidence band at each of `_BAND_POSITIONS`."""
    for cohort, risks in _draw_risks(setting, samples, random):
        if curve := summary.compute_calibration_plot(
            _build_predictions(cohort, risks), Methods()
        ).curve:
            predicted = logit(curve.predicted)
            truth = expit((predicted - _SHIFT) / _SLOPE if setting.gap else predicted)
            for name, share in _BAND_POSITIONS.items():
                index = round(share * (len(truth) - 1))
                yield name, partial(curve.observed.get_estimate, index), truth[index]


def _build_predictions(cohort: Cohort, risks: Array) -> Predictions:
    return Predictions(name="risk", cohort=cohort, scores=risks, scale="probability")


def _draw_risks(
    setting: Setting, samples: int, random: Generator
) -> Iterator[tuple[Cohort, Array]]:
    for cohort, noise in draw_samples(setting, samples, random):
        yield cohort, expit(_compute_log_odds(setting, cohort.labels, noise))


def _estimate_ece(cohort: Cohort, risks: Array, methods: Methods) -> Estimate:
    bins = summary.compute_bins(_build_predictions(cohort, risks), methods)
    return summary.estimate_ece(cohort, bins, methods.level)


def _compute_log_odds(setting: Setting, labels: Array, noise: Array) -> Array:
    """Apply Bayes' rule for two normal classes of equal variance."""
    positive_mean, negative_mean = ndtri(setting.recall), -ndtri(setting.specificity)
    evidence = (positive_mean - negative_mean) * (
        compute_scores(setting, labels, noise) - (positive_mean + negative_mean) / 2
    )
    true = logit(setting.prevalence) + evidence
    return _SHIFT + _SLOPE * true if setting.gap else true


@cache
def _compute_true_summary(setting: Setting) -> dict[str, float]:
    labels, noise, weights = build_population(setting)
    log_odds = _compute_log_odds(setting, labels, noise)
    errors, order = expit(log_odds) - labels, np.argsort(log_odds)
    decile = np.minimum(np.cumsum(weights[order]) * 10, 9).astype(int)
    ece = np.abs(np.bincount(decile, (weights * errors)[order])).sum()
    return {
        "brier": weights @ errors**2,
        "calibration_intercept": brentq(lambda a: weights @ (expit(a + log_odds) - labels), -9, 9),
        "calibration_slope": 1 / _SLOPE if setting.gap else 1,
        "observed_expected": setting.prevalence / (weights @ expit(log_odds)),
        "ece": ece if setting.gap else 0,
    }
