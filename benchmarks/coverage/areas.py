"""AUROC and average precision."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from numpy.random import Generator
from sklearn.metrics import average_precision_score, roc_auc_score

from metrics import Methods
from metrics.core import area_intervals
from metrics.core.ranking import Ranking
from metrics.core.registry import ALL_METRICS

from .grid import Setting
from .rows import build_population, compute_scores, draw_samples
from .study import Trial

AREAS = {
    "auroc": (area_intervals.estimate_auroc, roc_auc_score),
    "average_precision": (area_intervals.estimate_average_precision, average_precision_score),
}


@cache
def _compute_true_areas(setting: Setting) -> dict[str, float]:
    labels, noise, weights = build_population(setting)
    scores = compute_scores(setting, labels, noise)
    return {name: area(labels, scores, sample_weight=weights) for name, (_, area) in AREAS.items()}


def get_true_areas(setting: Setting) -> dict[str, float]:
    """Return the population's AUROC and average precision, computed by scikit-learn."""
    return _compute_true_areas(replace(setting.population, gap=0.0))


def generate_trials(setting: Setting, samples: int, random: Generator) -> Iterator[Trial]:
    truth, methods = get_true_areas(setting), Methods()
    for cohort, noise in draw_samples(setting, samples, random):
        ranking = Ranking(cohort, compute_scores(setting, cohort.labels, noise))
        for name, (estimate, _) in AREAS.items():
            yield ALL_METRICS[name].label, partial(estimate, ranking, methods), truth[name]
