"""Apply a fitted `Recalibration` to scores and thresholds."""

from decimal import ROUND_FLOOR, Decimal

import numpy as np

from ..core.arrays import Array
from ..core.logistic import expit, logit
from ..selection import Recalibration

_THRESHOLD_DIGITS = 6


def get_recalibrated_name(model: str) -> str:
    return f"{model} (recalibrated)"


def compute_predictor(mapping: Recalibration, scores: Array) -> Array:
    """Return what the slope multiplies: the logit of a risk, or else the score itself."""
    values = np.asarray(scores, dtype=float)
    if mapping.full_scale is None:
        return values
    return logit(np.clip(values / mapping.full_scale, 0, 1))


def find_steps(mapping: Recalibration, scores: Array) -> Array:
    """Return each score's index in `mapping.risks`. A score on a knot takes the higher risk."""
    sign = -1 if mapping.lower_is_positive else 1
    # A knot is rounded to the precision of the scores, as a threshold is.
    knots = np.array(mapping.knots).astype(scores.dtype)
    return np.searchsorted(sign * knots, sign * scores, side="right")


@np.errstate(over="ignore")
def apply_mapping(mapping: Recalibration, scores: Array) -> Array:
    """Return the float64 risk of each of `scores`."""
    if mapping.method == "isotonic":
        return np.array(mapping.risks)[find_steps(mapping, scores)]
    assert mapping.intercept is not None
    assert mapping.slope is not None
    return expit(mapping.intercept + mapping.slope * compute_predictor(mapping, scores))


@np.errstate(over="ignore")
def map_threshold(mapping: Recalibration, threshold: float, precision: np.dtype) -> float:
    """Return the risk of a score of dtype `precision` that equals `threshold`."""
    return float(apply_mapping(mapping, np.array([threshold]).astype(precision))[0])


def round_down_risk(risk: float) -> float:
    """Shorten a threshold, keeping six digits of its distance from 0 or 1 and its ties flagged."""
    exponent = Decimal(min(risk, 1 - risk) or 1).adjusted() + 1 - _THRESHOLD_DIGITS
    return float(Decimal(repr(risk)).quantize(Decimal(1).scaleb(exponent), ROUND_FLOOR))
