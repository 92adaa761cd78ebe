"""Paired differences where one model's threshold is fitted to match the other's rate."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from metrics import METRICS, Methods
from metrics.analyses.comparison.comparison import (
    build_paired_tables,
    compute_matching,
    find_matched_thresholds,
)
from metrics.analyses.comparison.joint import Joint
from metrics.analyses.comparison.matching import Matched, Matching
from metrics.analyses.comparison.pair import Pair
from metrics.analyses.comparison.table_differences import COMPARED, PairedTables
from metrics.core.counts import Counts
from metrics.dataset.predictions import Predictions

from .grid import Setting
from .rows import draw_pair
from .study import Trial

_METHODS = Methods()


def generate_trials(
    rate: Matched, setting: Setting, samples: int, random: Generator
) -> Iterator[Trial]:
    paired = _draw_tables(rate, setting, samples, random)
    fixed = Counts.from_cells(*setting.other.shares)

    def compute_difference(name: str, threshold: float) -> float:
        moved, metric = _compute_population_counts(setting, threshold), METRICS[name]
        return float(metric.compute_value(moved, _METHODS) - metric.compute_value(fixed, _METHODS))

    fitted = brentq(partial(compute_difference, rate), -8, 8)
    for name in COMPARED:
        if name != rate:
            yield (
                METRICS[name].label,
                partial(paired.estimate_differences, name),
                compute_difference(name, fitted),
            )


def _compute_population_counts(setting: Setting, threshold: float) -> Counts:
    recall = ndtr(ndtri(setting.recall) - threshold)
    specificity = ndtr(ndtri(setting.specificity) + threshold)
    return Counts.from_cells(*Setting(0, setting.prevalence, recall, specificity).shares)


def _draw_tables(rate: Matched, setting: Setting, samples: int, random: Generator) -> PairedTables:
    """Match thresholds in each sample, and stack the tables for vectorized estimation."""
    tables, fits = [], []
    for _ in range(samples):
        cohort, *scores = draw_pair(setting, random)
        pair = Pair(*(Predictions(name="score", cohort=cohort, scores=values) for values in scores))
        thresholds, moved = find_matched_thresholds(pair, [0.0, 0.0], rate, _METHODS)
        if moved is not None:
            tables.append(build_paired_tables(pair, thresholds, _METHODS))
            fits.append(compute_matching(tables[-1], pair, thresholds, moved, rate))
    joint = Joint(
        cells=np.array([table.joint.cells for table in tables]),
        products=np.array([table.joint.products for table in tables]) if setting.repeats else None,
        by_group={},
    )
    changes = {name: np.transpose([fit.changes[name] for fit in fits]) for name in COMPARED}
    steps = np.transpose([fit.steps for fit in fits])
    return PairedTables(
        joint=joint,
        methods=_METHODS,
        independent_units=np.transpose([table.independent_units for table in tables]),
        matching=Matching(rate=rate, steps=steps, changes=changes),
    )
