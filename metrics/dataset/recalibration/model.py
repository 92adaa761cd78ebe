"""The model that a fitted mapping produces."""

from dataclasses import replace

from ...errors import Hint, InputError
from ...selection import Recalibration
from ..predictions import OutOfFold, Predictions
from ..risk_mapping import apply_mapping, get_recalibrated_name
from .fit import build_unfitted_mapping, explain_unsupported_method


def build_recalibrated_model(
    source: Predictions, mapping: Recalibration, out_of_fold: OutOfFold | None = None
) -> Predictions:
    """Apply the fitted `mapping`. Raise `InputError` if it is for another kind of score."""
    if reason := explain_unsupported_method(source, mapping.method):
        raise InputError(reason)
    if not _has_same_scale(source, mapping):
        raise InputError(
            t"The saved mapping is for scores of another scale or direction. Read them as before, "
            t"or fit a new mapping{Hint('recalibrate')}."
        )
    return Predictions(
        name=get_recalibrated_name(source.name),
        scale="probability",
        cohort=source.cohort,
        scores=apply_mapping(mapping, source.scores),
        scored=source.scored,
        source=source,
        recalibration=replace(mapping, model=source.name),
        out_of_fold=out_of_fold,
    )


def _has_same_scale(source: Predictions, mapping: Recalibration) -> bool:
    # Plain scores are read as probabilities in a sample where they happen to lie from 0 to 1.
    scales = (None, build_unfitted_mapping(source, mapping.method).full_scale)
    return mapping.full_scale in scales and mapping.lower_is_positive == source.lower_is_positive
