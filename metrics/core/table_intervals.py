"""Interval methods for metrics of a confusion table of independent units.

Each takes the table and the chosen methods, and returns the bounds, the method's name and any
adjustments that apply to some tables only.
"""

from collections.abc import Callable

import numpy as np

from ..settings import Methods
from . import formulas
from .arrays import Array, Bounds
from .counts import Counts, Formula
from .estimate import Adjustment
from .intervals import (
    compute_clopper_pearson_interval,
    compute_normal_quantile,
    compute_student_quantile,
    compute_wilson_interval,
)

BOOTSTRAP_RESAMPLES = 1000
SMALL_CLASS = 30
_SMOOTHED = ", 0.5 added to each cell because one is empty"
_WIDENED = ", widened for a small class"

type Interval = tuple[Bounds, str, *tuple[Adjustment, ...]]
type IntervalMethod = Callable[[Counts, Methods], Interval]


def compute_proportion_interval(hits: Array, trials: Array, methods: Methods) -> tuple[Bounds, str]:
    if methods.proportions == "clopper-pearson":
        return compute_clopper_pearson_interval(hits, trials, methods.level), "Clopper-Pearson"
    return compute_wilson_interval(hits, trials, methods.level), "Wilson"


def compute_f_score_interval(counts: Counts, beta: float, level: float) -> Interval:
    """F-beta is a function of J = TP / (TP + weighted errors), which is close to a proportion.

    For F1 it is exactly one: J = TP / (TP + FP + FN), and F1 = 2J / (1 + J).
    """
    miss, alarm = 2 * beta**2 / (1 + beta**2), 2 / (1 + beta**2)
    # Errors count in units of their typical weight; half an error of each kind keeps it defined.
    fn, fp = counts.fn + 0.5, counts.fp + 0.5
    typical = (miss**2 * fn + alarm**2 * fp) / (miss * fn + alarm * fp)
    errors = (miss * counts.fn + alarm * counts.fp) / typical
    jaccard_bounds = compute_wilson_interval(counts.tp, counts.tp + errors, level)
    low, high = (2 * j / (2 * j + typical * (1 - j)) for j in jaccard_bounds)
    return (low, high), "Wilson on the Jaccard index" + ", with weighted errors" * (beta != 1)


def compute_smoothed_delta_interval(formula: Formula, counts: Counts, methods: Methods) -> Interval:
    added = 0 if methods.standard else 0.5
    return compute_delta_interval(formula, counts, methods.level, added=added)


def compute_delta_interval(
    formula: Formula, counts: Counts, level: float, added: float
) -> Interval:
    """Return the delta-method interval within [−1, 1], with `added` in each cell."""
    smoothed = counts.add_to_cells(added)
    centre = formula(smoothed)
    margin = compute_normal_quantile(level) * np.sqrt(smoothed.compute_variance(formula))
    bounds = np.maximum(centre - margin, -1), np.minimum(centre + margin, 1)
    return bounds, "delta method" + f", {added:g} added to each cell" * (added > 0)


def compute_log_interval(
    formula: Formula, log_variance: Formula, counts: Counts, methods: Methods
) -> Interval:
    """The log method, with 0.5 added to each cell where an empty one leaves no interval.

    It undercovers when a class is small. There it uses Student's t, and the union of the plain
    and smoothed intervals.
    """

    def compute_bounds(smoothed: Array, quantile: Array | float) -> Bounds:
        table = counts.add_to_cells(0.5 * smoothed)
        centre, factor = formula(table), np.exp(quantile * np.sqrt(log_variance(table)))
        return centre / factor, centre * factor

    plain = log_variance(counts)
    empty = ~(np.isfinite(plain) & (plain > 0))
    smaller_class = np.minimum(counts.positives, counts.negatives)
    small = smaller_class < SMALL_CLASS
    z = compute_normal_quantile(methods.level)
    if methods.standard or methods.ratios == "log" or not small.any():
        return compute_bounds(empty, z), "log method", (empty, _SMOOTHED)
    student_quantile = compute_student_quantile(methods.level, np.maximum(smaller_class - 1, 1))
    quantile = np.where(small, student_quantile, z)
    widened_bounds = compute_bounds(empty | small, quantile)
    lows, highs = zip(compute_bounds(empty, quantile), widened_bounds, strict=True)
    widest_bounds = (np.minimum(*lows), np.maximum(*highs))
    return (widest_bounds, "log method", (empty, _SMOOTHED), (small, _WIDENED))


def compute_youden_interval(counts: Counts, methods: Methods) -> Interval:
    """Recall minus the false alarm rate is a difference of two independent proportions."""
    interval = compute_delta_interval(formulas.compute_youden, counts, methods.level, added=1)
    return interval[0], "Agresti-Caffo"


def compute_bootstrap_interval(formula: Formula, counts: Counts, methods: Methods) -> Interval:
    """Percentiles over resamples within each true class, drawn from the counts."""
    cells = np.stack(counts.cells, axis=-1).reshape(-1, 4)
    tables, inverse = np.unique(cells, axis=0, return_inverse=True)
    tail = (1 - methods.level) / 2
    bounds = np.full((len(tables), 2), np.nan)
    for row, (tp, fp, tn, fn) in enumerate(tables):
        # Seeding by table gives a threshold the same interval alone as within any sweep.
        rng = np.random.default_rng([methods.seed, *(round(n) for n in (tp, fp, tn, fn))])
        hits, alarms = _resample_count(rng, tp, tp + fn), _resample_count(rng, fp, fp + tn)
        values = formula(Counts.from_cells(hits, alarms, fp + tn - alarms, tp + fn - hits))
        if (defined := values[np.isfinite(values)]).size:
            bounds[row] = np.quantile(defined, [tail, 1 - tail])
    low, high = (side.reshape(np.shape(counts.tp)) for side in bounds[inverse.ravel()].T)
    return (low, high), f"stratified percentile bootstrap, {BOOTSTRAP_RESAMPLES:,} resamples"


def _resample_count(rng: np.random.Generator, hits: float, size: float) -> Array:
    # An effective size need not be whole.
    trials = max(round(size), 1)
    share = hits / size if size else 0
    return rng.binomial(trials, share, BOOTSTRAP_RESAMPLES) / trials * size
