"""The simulation settings in which every interval is evaluated."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from metrics.core.arrays import Array

SIZES = (50, 100, 500, 2000)
PATIENTS = (50, 200, 1000)
PREVALENCES = (0.05, 0.2, 0.5, 0.76)
OPERATING_POINTS = ((0.7, 0.7), (0.9, 0.9), (0.97, 0.68), (0.5, 0.99), (0.98, 0.98))
MIN_EXPECTED_COUNT = 5


@dataclass(frozen=True)
class Repeats:
    """The number of rows per patient, and their intraclass correlations."""

    name: str
    rows: tuple[int, ...]  # equally likely
    # Correlation, within a patient, of the normal variables behind labels and behind scores.
    labels: float
    scores: float


REPEATS = (
    Repeats("3 rows", (3,), labels=1, scores=0.5),
    Repeats("10 rows", (10,), labels=1, scores=0.3),
    Repeats("3 to 10 rows", tuple(range(3, 11)), labels=0.6, scores=0.8),
    Repeats("1 to 20 rows", (1, 1, 1, 1, 2, 2, 3, 4, 6, 20), labels=0.3, scores=0.3),
)


@dataclass(frozen=True)
class Setting:
    size: int  # patients
    prevalence: float
    recall: float
    specificity: float
    repeats: Repeats | None = None
    shape: str = "normal"
    # How much lower recall and specificity are in the other group, or for the other model.
    # In the calibration study, any gap means that the risks are distorted.
    gap: float = 0.0
    gap_in_specificity: bool = True
    # Between two models' scores, within a class.
    correlation: float = 0.7

    def __str__(self) -> str:
        suffix = f" × {self.repeats.name}" if self.repeats else ""
        text = f"{self.size:,}{suffix}, {self.prevalence}, ({self.recall}, {self.specificity})"
        text += "" if self.shape == "normal" else f", {self.shape}"
        text += f", gap {self.gap}" if self.gap else ""
        return text + ("" if self.gap_in_specificity else " in recall")

    @property
    def other(self) -> Setting:
        specificity = self.specificity - self.gap * self.gap_in_specificity
        return Setting(
            self.size,
            self.prevalence,
            self.recall - self.gap,
            specificity,
            self.repeats,
            self.shape,
        )

    @property
    def population(self) -> Setting:
        """This setting without its sample design, on which true values do not depend."""
        return replace(self, size=0, repeats=None)

    @property
    def shares(self) -> Array:
        """The probabilities of TP, FP, TN and FN."""
        positive, negative = self.prevalence, 1 - self.prevalence
        tp, tn = positive * self.recall, negative * self.specificity
        return np.array([tp, negative - tn, tn, positive - tp])


def _cross_settings(sizes: tuple[int, ...], repeats: tuple[Repeats | None, ...]) -> list[Setting]:
    return [
        Setting(size, prevalence, *point, repeats=design)
        for size, prevalence, point, design in product(
            sizes, PREVALENCES, OPERATING_POINTS, repeats
        )
        if size * min(prevalence, 1 - prevalence) >= MIN_EXPECTED_COUNT
    ]


INDEPENDENT = _cross_settings(SIZES, (None,))
CLUSTERED = _cross_settings(PATIENTS, REPEATS)
# For studies that are not vectorized: a quarter of CLUSTERED, cycling through REPEATS.
CLUSTERED_IN_TURN = [
    replace(setting, repeats=REPEATS[index % len(REPEATS)])
    for index, setting in enumerate(_cross_settings(PATIENTS, (None,)))
]


def expand_shapes(settings: list[Setting], *shapes: str) -> list[Setting]:
    return [replace(setting, shape=shape) for setting in settings for shape in shapes]


def expand_gaps(settings: list[Setting]) -> list[Setting]:
    """Return each setting with no gap, a gap in both rates, and a gap in recall alone."""
    return [
        replace(setting, gap=gap, gap_in_specificity=both)
        for setting in settings
        for gap, both in ((0.0, True), (0.1, True), (0.1, False))
    ]


def alternate_gaps(settings: list[Setting]) -> list[Setting]:
    # The period differs from those of the grid, so that every design meets both cases.
    return [replace(setting, gap=0.1 * (index % 7 % 2)) for index, setting in enumerate(settings)]
