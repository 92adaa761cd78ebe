"""Fairness gaps and ratios between a group and a reference of twice its size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from metrics import Methods
from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.fairness.measures import MEASURES
from metrics.analyses.grouped import Groups
from metrics.core.cohort import Cohort
from metrics.core.counts import Counts
from metrics.core.estimate import Estimates
from metrics.dataset.predictions import Predictions
from metrics.settings import Fairness

from .grid import Setting
from .study import Trial
from .tables import draw_tables

# The audit receives precomputed tables, so the groups supply only their names.
_EMPTY = Predictions(name="score", cohort=Cohort(labels=np.zeros(0, bool)), scores=np.zeros(0))
_GROUPS = Groups(attribute="group", members={"reference": _EMPTY, "other": _EMPTY})
_COMPETITOR_COUNT = 4


def generate_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    reference = draw_tables(replace(setting, size=2 * setting.size), samples, random)
    group = draw_tables(setting.other, samples, random)
    sampled, truth = (build_audit(pair) for pair in zip(reference, group, strict=True))
    for name, measure in MEASURES.items():
        yield (
            measure.label,
            partial(_estimate_gap, sampled, name),
            float(_estimate_gap(truth, name).value),
        )


def generate_most_favoured_trials(
    setting: Setting, samples: int, random: Generator
) -> Iterator[Trial]:
    """Yield trials against the most favoured of four identical groups, which is the worst case."""
    competitors = [draw_tables(setting, samples, random) for _ in range(_COMPETITOR_COUNT)]
    tables, truths = zip(competitors[0], draw_tables(setting.other, samples, random), strict=True)
    names = (*_GROUPS.names, *map(str, range(1, _COMPETITOR_COUNT)))
    sampled = Audit(
        Groups(attribute="group", members=dict.fromkeys(names, _EMPTY)),
        Counts.stack([*tables, *(table for table, _ in competitors[1:])]),
        Fairness(most_favoured=True),
        Methods(),
    )
    population = build_audit(truths)
    for name, measure in MEASURES.items():
        against_itself, against_competitor = population.get_gaps(name).estimates.value
        truth = np.where(sampled.get_gaps(name).is_reference[1], against_itself, against_competitor)
        yield measure.label, partial(_estimate_gap, sampled, name), truth


def _estimate_gap(audit: Audit, name: str) -> Estimates:
    return audit.get_gaps(name).estimates[1]


def build_audit(tables: tuple[Counts, ...]) -> Audit:
    fairness = Fairness(references={"group": "reference"})
    return Audit(_GROUPS, Counts.stack(tables), fairness, Methods())
