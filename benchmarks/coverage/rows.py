"""Synthetic labels and scores. A score of 0 or more is flagged, at the setting's error rates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import log_ndtr, ndtr, ndtri

from metrics.core.arrays import Array
from metrics.core.cohort import Cohort
from metrics.core.design import Design

from .grid import Setting

_QUANTILES = 50_000


@dataclass(frozen=True)
class Shape:
    """The distribution of scores within each class."""

    transform: Callable[[Array], Array] = np.asarray  # increasing; applied to a normal variable
    positive_spread: float = 1.0
    graded: bool = False


SHAPES = {
    "normal": Shape(),
    "wide": Shape(positive_spread=2),
    "graded": Shape(graded=True),
    "skewed": Shape(transform=lambda z: -log_ndtr(-z), positive_spread=3),
    "heavy-tailed": Shape(transform=np.sinh),
    "bounded": Shape(transform=ndtr, positive_spread=0.5),
    "contaminated": Shape(transform=lambda z: np.where(np.abs(z) > ndtri(0.995), 3 * z, z)),
    "logistic": Shape(transform=lambda z: log_ndtr(z) - log_ndtr(-z), positive_spread=1.5),
    "two-peaked": Shape(transform=lambda z: z + 2 * np.tanh(4 * (z - 0.5))),
}
# No constant of an interval was chosen on these, so they test the choice.
HELD_OUT = ("logistic", "two-peaked")
TUNED_ON = tuple(name for name in SHAPES if name not in HELD_OUT)


def draw_cohort(setting: Setting, random: Generator) -> Cohort:
    size, patients, correlation = setting.size, None, 0.0
    if setting.repeats:
        patients = np.repeat(np.arange(size), random.choice(setting.repeats.rows, size))
        correlation = setting.repeats.labels
    labels = _draw_normal(size, patients, correlation, random) < ndtri(setting.prevalence)
    return Cohort(labels=labels, design=Design(clusters=patients))


def draw_noise(setting: Setting, cohort: Cohort, random: Generator) -> Array:
    """Draw a standard normal variable per row, which sets its quantile within its class."""
    correlation = setting.repeats.scores if setting.repeats else 0
    return _draw_normal(cohort.people, cohort.design.clusters, correlation, random)


def draw_samples(
    setting: Setting, samples: int, random: Generator
) -> Iterator[tuple[Cohort, Array]]:
    for _ in range(samples):
        cohort = draw_cohort(setting, random)
        yield cohort, draw_noise(setting, cohort, random)


def draw_pair(setting: Setting, random: Generator) -> tuple[Cohort, Array, Array]:
    """Draw a cohort, with correlated scores from `setting` and from `setting.other`."""
    cohort = draw_cohort(setting, random)
    noise, own = (draw_noise(setting, cohort, random) for _ in range(2))
    other = setting.correlation * noise + (1 - setting.correlation**2) ** 0.5 * own
    labels = cohort.labels
    return (
        cohort,
        compute_scores(setting, labels, noise),
        compute_scores(setting.other, labels, other),
    )


def compute_scores(setting: Setting, labels: Array, noise: Array) -> Array:
    shape = SHAPES[setting.shape]
    transformed = shape.transform(noise)
    missed, cleared = shape.transform(ndtri([1 - setting.recall, setting.specificity]))
    scores = np.where(labels, shape.positive_spread * (transformed - missed), transformed - cleared)
    return np.clip(np.floor(scores), -3, 2) if shape.graded else scores


def build_population(setting: Setting) -> tuple[Array, Array, Array]:
    """Return labels, noise and weights on a quantile grid per class, to compute true values."""
    labels = np.repeat([True, False], _QUANTILES)
    noise = np.tile(ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES), 2)
    return labels, noise, np.where(labels, setting.prevalence, 1 - setting.prevalence) / _QUANTILES


def _draw_normal(size: int, patients: Array | None, correlation: float, random: Generator) -> Array:
    own = random.standard_normal(size)
    if patients is None:
        return own
    return correlation**0.5 * own[patients] + (1 - correlation) ** 0.5 * random.standard_normal(
        len(patients)
    )
