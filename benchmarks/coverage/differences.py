"""Paired differences between two models that score the same rows."""

from collections.abc import Iterator
from functools import partial

from numpy.random import Generator

from metrics import METRICS, Estimate, Methods
from metrics.analyses.comparison.area_differences import estimate_area_differences
from metrics.analyses.comparison.joint import split_joint_table
from metrics.analyses.comparison.pair import Pair
from metrics.analyses.comparison.table_differences import COMPARED, PairedTables
from metrics.core.registry import ALL_METRICS
from metrics.dataset.predictions import Predictions

from .areas import get_true_areas
from .grid import Setting
from .rows import draw_pair
from .study import Trial
from .tables import draw_joint_tables


def generate_table_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    joint, units, truth = draw_joint_tables(setting, samples, random)
    paired = PairedTables(joint=joint, methods=Methods(), independent_units=units)
    for name in COMPARED:
        a, b = (
            float(METRICS[name].compute_value(table, paired.methods))
            for table in split_joint_table(truth)
        )
        yield METRICS[name].label, partial(paired.estimate_differences, name), a - b


def generate_area_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    true_a, true_b = get_true_areas(setting), get_true_areas(setting.other)
    for _ in range(samples):
        cohort, *scores = draw_pair(setting, random)
        pair = Pair(*(Predictions(name="score", cohort=cohort, scores=values) for values in scores))
        for name in true_a:
            yield (
                ALL_METRICS[name].label,
                partial(_estimate_area, pair, name),
                true_a[name] - true_b[name],
            )


def _estimate_area(pair: Pair, name: str) -> Estimate:
    return estimate_area_differences(pair, Methods())[name]
