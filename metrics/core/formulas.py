"""Metrics of a confusion table that are more than one count over another."""

import numpy as np

from .arrays import Array
from .counts import Counts


def compute_f_score(c: Counts, beta: float = 1.0) -> Array:
    hits = (1 + beta**2) * c.tp
    return hits / (hits + beta**2 * c.fn + c.fp)


def compute_mcc(c: Counts) -> Array:
    return (c.tp * c.tn - c.fp * c.fn) / np.sqrt(c.flagged * c.cleared * c.positives * c.negatives)


def compute_kappa(c: Counts) -> Array:
    return 2 * (c.tp * c.tn - c.fp * c.fn) / (c.flagged * c.negatives + c.positives * c.cleared)


def compute_youden(c: Counts) -> Array:
    return c.tp / c.positives - c.fp / c.negatives


def compute_lr_positive(c: Counts) -> Array:
    return c.tp * c.negatives / (c.fp * c.positives)


def compute_lr_negative(c: Counts) -> Array:
    return c.fn * c.negatives / (c.tn * c.positives)


def compute_odds_ratio(c: Counts) -> Array:
    return c.tp * c.tn / (c.fp * c.fn)


def compute_lift(c: Counts) -> Array:
    return c.tp * c.total / (c.flagged * c.positives)


def compute_lr_positive_log_variance(c: Counts) -> Array:
    return 1 / c.tp - 1 / c.positives + (1 / c.fp - 1 / c.negatives)


def compute_lr_negative_log_variance(c: Counts) -> Array:
    return 1 / c.fn - 1 / c.positives + (1 / c.tn - 1 / c.negatives)


def compute_odds_ratio_log_variance(c: Counts) -> Array:
    return 1 / c.tp + 1 / c.fp + 1 / c.tn + 1 / c.fn


def compute_lift_log_variance(c: Counts) -> Array:
    return (c.fp * c.fn / c.tp + (c.tp * c.tn - c.fp * c.fn) / c.total) / (c.flagged * c.positives)
