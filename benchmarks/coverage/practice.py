"""Metrics and workload projected to a local prevalence."""

from collections.abc import Iterator
from functools import partial

from numpy.random import Generator

from metrics import Methods
from metrics.analyses.workload import project_workload
from metrics.core.counts import Counts
from metrics.core.estimate import Estimates
from metrics.settings import Practice

from .grid import Setting
from .study import Trial
from .tables import draw_tables

LOCAL_PREVALENCE = 0.1


def generate_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    tables, truth = draw_tables(setting, samples, random)
    sampled = _estimate_figures(tables)
    for name, true in _estimate_figures(truth).items():
        yield name, partial(sampled.__getitem__, name), float(true.value)


def _estimate_figures(counts: Counts) -> dict[str, Estimates]:
    projection = project_workload(counts, Practice(prevalence=LOCAL_PREVALENCE), Methods())
    return {
        "Precision": projection.precision,
        "NPV": projection.npv,
        "Accuracy": projection.accuracy,
        "Flags a week": projection.weekly["flags"],
    }
