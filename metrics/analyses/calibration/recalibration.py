"""A model's calibration before and after a mapping, on patients whom the mapping did not see."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.estimate import Estimate
from ...core.intervals import compute_normal_quantile
from ...dataset.analysis import Analysis
from ...dataset.predictions import Predictions, cache_on_predictions, compute_areas
from ...dataset.recalibration.cross_validation import cross_validate, predict_out_of_fold
from ...dataset.recalibration.model import build_recalibrated_model
from ...dataset.risk_mapping import map_threshold
from ...selection import Recalibration, RecalibrationMethod
from ...settings import Methods
from .summary import compute_calibration_summary

NAMES = ("observed_expected", "calibration_intercept", "calibration_slope", "ece", "brier", "auroc")


@dataclass(frozen=True, kw_only=True)
class RecalibrationResult:
    mapping: Recalibration
    # The name of the recalibrated model.
    model: str
    # The risk at the threshold of the original model.
    threshold: float
    # "as_fitted" means that no row here is known to have been in the fit.
    evaluation: Literal["out_of_fold", "as_fitted", "no_outcomes"]
    # By the entries of `NAMES`. Empty without outcomes.
    before: dict[str, Estimate]
    after: dict[str, Estimate]
    # After minus before. None unless the original scores are risks, with outcomes.
    brier_change: Estimate | None


def find_recalibrated_model(analysis: Analysis) -> Predictions | None:
    """Return the selected model if it is recalibrated, or else the recalibration of it."""
    models = analysis.dataset.models.values()
    return next((m for m in models if m.source and analysis.model in (m.name, m.source.name)), None)


def compute_recalibration(analysis: Analysis) -> RecalibrationResult | None:
    """Return the result for `find_recalibrated_model`, or None if there is no such model."""
    model = find_recalibrated_model(analysis)
    if not (model and model.source and model.recalibration):
        return None
    original, mapping = analysis.select_model(model.source.name), model.recalibration
    has_outcomes = analysis.dataset.has_outcomes
    before, after = (
        estimate_calibration(predictions, analysis.methods) if has_outcomes else {}
        for predictions in (original.model_scores, model)
    )
    return RecalibrationResult(
        mapping=mapping,
        model=model.name,
        threshold=map_threshold(mapping, original.threshold.value, model.source.scores.dtype),
        evaluation="out_of_fold" if model.out_of_fold else "as_fitted" if after else "no_outcomes",
        before=before,
        after=after,
        brier_change=estimate_brier_change(original.model_scores, model, analysis.methods)
        if has_outcomes
        else None,
    )


def estimate_calibration(predictions: Predictions, methods: Methods) -> dict[str, Estimate]:
    """Estimate each of `NAMES`, out of fold for a mapping that was fitted on these rows."""
    estimates = compute_calibration_summary(predictions, methods)
    estimates = estimates | compute_areas(predictions, methods)
    return {name: estimates[name] for name in NAMES}


def estimate_brier_change(
    source: Predictions, model: Predictions, methods: Methods
) -> Estimate | None:
    """Estimate the paired change in Brier score. None if the scores of `source` are not risks."""
    if not source.is_risk:
        return None
    sample, before = model.calibration_sample, source.to_risk(source.scores)
    if model.out_of_fold and model.out_of_fold.counts is not None:
        before = before[np.nonzero(model.out_of_fold.counts)[0]]
    cohort = sample.cohort
    changes = (sample.scores - cohort.labels) ** 2 - (before - cohort.labels) ** 2
    value = cohort.design.sum_values(changes) / cohort.total
    error = cohort.design.aggregate_influence(changes - value).variance ** 0.5 / cohort.total
    margin = compute_normal_quantile(methods.level) * error
    method = "paired Wald" + cohort.design.method_suffix
    return Estimate(
        value=value, low=value - margin, high=value + margin, level=methods.level, method=method
    )


@cache_on_predictions
def preview_recalibration(source: Predictions, method: RecalibrationMethod) -> Predictions:
    """Return the model that `method` would give. Raise `InputError` if it has no fit."""
    validation = cross_validate(source, method)
    out_of_fold = predict_out_of_fold(validation, source.scores, validation.folds)
    return build_recalibrated_model(source, validation.mapping, out_of_fold)
