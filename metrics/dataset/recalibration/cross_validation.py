"""Risks from mappings that were fitted without the patient's own rows."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...core.cohort import Cohort
from ...errors import InputError
from ...selection import Recalibration, RecalibrationMethod
from ..predictions import OutOfFold, Predictions, cache_on_predictions
from ..risk_mapping import apply_mapping
from .fit import fit_mapping

FOLD_COUNT = 10


@dataclass(frozen=True, eq=False)
class CrossValidation:
    # Fitted on every entry.
    mapping: Recalibration
    # By fold, fitted on the other folds.
    fold_mappings: list[Recalibration]
    # The result of `assign_folds`.
    folds: Array


def assign_folds(cohort: Cohort) -> Array:
    """Return each entry's fold, which a patient's rows share, stratified by outcome.

    A counted row without an identifier holds different people. The result is then the number of
    its units in each fold, with shape (entries, folds).
    """
    design, rng = cohort.design, np.random.default_rng(0)
    if design.counts is not None and not design.is_clustered:
        return rng.multinomial(design.counts.astype(np.int64), np.full(FOLD_COUNT, 1 / FOLD_COUNT))
    patients = np.unique(design.get_clusters(len(cohort)), return_inverse=True)[1]
    has_positive = np.bincount(patients, cohort.labels) > 0
    order = rng.permutation(len(has_positive))
    order = order[np.argsort(has_positive[order], kind="stable")]
    folds = np.empty(len(order), dtype=np.int8)
    folds[order] = np.arange(len(order)) % FOLD_COUNT
    return folds[patients]


@cache_on_predictions
def cross_validate(predictions: Predictions, method: RecalibrationMethod) -> CrossValidation:
    """Fit `method` on all entries and without each fold. Raise `InputError` if a fit fails."""
    design = predictions.cohort.design
    totals = design.get_row_totals(len(predictions.cohort)).astype(float)
    mapping = fit_mapping(predictions, method, totals)
    if method == "isotonic" and not mapping.knots:
        raise InputError(
            "The isotonic fit gives everybody the same risk. There are too few people, or the "
            "share of positives does not rise with the score."
        )
    folds, fold_mappings = assign_folds(predictions.cohort), []
    for fold in range(FOLD_COUNT):
        held_out_share = folds == fold if folds.ndim == 1 else folds[:, fold] / design.counts
        weights = totals * (1 - held_out_share)
        try:
            fold_mappings.append(fit_mapping(predictions, method, weights, start=mapping))
        except InputError as error:
            message = "The mapping cannot be judged out of fold, because a fold has no fit."
            raise InputError(f"{message} {error}") from None
    return CrossValidation(mapping, fold_mappings, folds)


def predict_out_of_fold(validation: CrossValidation, scores: Array, folds: Array) -> OutOfFold:
    """Map `scores` without their `folds`. Fold -1, for an unseen patient, takes the full fit."""
    mappings = validation.fold_mappings
    if folds.ndim == 2:
        # The last column holds the units of a row that no fit saw.
        mappings = [*mappings, validation.mapping][: folds.shape[1]]
        return OutOfFold(np.column_stack([apply_mapping(m, scores) for m in mappings]), folds)
    risks = apply_mapping(validation.mapping, scores)
    for fold, mapping in enumerate(mappings):
        risks[folds == fold] = apply_mapping(mapping, scores[folds == fold])
    return OutOfFold(risks)
