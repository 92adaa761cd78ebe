"""Every metric of the confusion table."""

from collections.abc import Iterator
from functools import partial

from numpy.random import Generator

from metrics import METRICS, Methods

from .grid import Setting
from .study import Trial
from .tables import draw_tables


def generate_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    tables, truth = draw_tables(setting, samples, random)
    methods = Methods()
    for metric in METRICS.values():
        true_value = float(metric.compute_value(truth, methods))
        yield metric.label, partial(metric.compute_estimate, tables, methods), true_value
