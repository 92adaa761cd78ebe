"""Prints, as Markdown, the size and power of paired tests at the 5% level, on synthetic data."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from metrics import Methods
from metrics.analyses.comparison.area_differences import estimate_area_differences
from metrics.analyses.comparison.joint import split_joint_table
from metrics.analyses.comparison.pair import Pair
from metrics.analyses.comparison.table_differences import COMPARED, PairedTables
from metrics.core.areas import AREAS
from metrics.core.arrays import Array
from metrics.core.cohort import Cohort
from metrics.core.registry import ALL_METRICS, METRICS
from metrics.dataset.predictions import Predictions

from .coverage.__main__ import print_row
from .coverage.grid import REPEATS, Setting
from .coverage.tables import draw_joint_tables

METHODS = (Methods(standard=True), Methods())
# A test holds its size when it rejects at most this share of true nulls (Bradley's liberal limit).
MAX_SIZE = 0.075
_THRESHOLDS = np.linspace(-10, 30, 8001)


@dataclass(frozen=True)
class Model:
    """Negatives score N(0, 1) and positives N(`shift`, `scale`²).

    A share `failure_rate` of the positives is scored as negatives are.
    """

    shift: float
    scale: float = 1.0
    failure_rate: float = 0.0

    @classmethod
    def from_auroc(cls, auroc: float) -> Model:
        return cls(2**0.5 * ndtri(auroc))

    def compute_area(self, name: str, prevalence: float) -> float:
        false_positive_rate = ndtr(-_THRESHOLDS)
        recall = (1 - self.failure_rate) * ndtr((self.shift - _THRESHOLDS) / self.scale)
        recall += self.failure_rate * false_positive_rate
        if name == "auroc":
            return float(-np.trapezoid(recall, false_positive_rate))
        flag_rate = prevalence * recall + (1 - prevalence) * false_positive_rate
        return float(-np.trapezoid(prevalence * recall / flag_rate, recall))

    def match_area(self, other: Model, name: str, prevalence: float) -> Model:
        """Return this model with the `shift` at which its area equals that of `other`."""
        target = other.compute_area(name, prevalence)
        shift = brentq(
            lambda x: replace(self, shift=x).compute_area(name, prevalence) - target, 0, 12
        )
        return replace(self, shift=shift)

    def draw_scores(self, labels: Array, noise: Array, random: Generator) -> Array:
        is_shifted = labels & (random.random(len(labels)) >= self.failure_rate)
        return np.where(is_shifted, self.shift + self.scale * noise, noise)


@dataclass(frozen=True)
class Design:
    positive_count: int
    negative_count: int
    auroc: float
    # Between the two models' scores, within a class.
    correlation: float

    def draw_pairs(
        self, a: Model, b: Model, sample_count: int, random: Generator
    ) -> Iterator[Pair]:
        labels = np.repeat([True, False], [self.positive_count, self.negative_count])
        cohort = Cohort(labels=labels)
        for _ in range(sample_count):
            noise_a, independent = random.standard_normal((2, len(labels)))
            noise_b = self.correlation * noise_a + (1 - self.correlation**2) ** 0.5 * independent
            scores = a.draw_scores(labels, noise_a, random), b.draw_scores(labels, noise_b, random)
            yield Pair(
                *(Predictions(name="score", cohort=cohort, scores=values) for values in scores)
            )

    def measure_rejections(
        self, name: str, a: Model, b: Model, sample_count: int, random: Generator
    ) -> Array:
        """Return the rejection rate of each of `METHODS`."""
        p_values = [
            [estimate_area_differences(pair, methods)[name].p for methods in METHODS]
            for pair in self.draw_pairs(a, b, sample_count, random)
        ]
        return (np.array(p_values) < 0.05).mean(axis=0)

    def measure_size(
        self, name: str, lower_auroc: float, sample_count: int, random: Generator
    ) -> Array:
        """Return the highest rejection rates over four nulls, each against a binormal model.

        The other model is binormal too, or has twice the spread, or owes 90% of its lost AUROC to
        failures. The last is also tried at `lower_auroc`, where it imitates the alternative.
        """
        prevalence = self.positive_count / (self.positive_count + self.negative_count)
        nulls = [(Model(0, scale), self.auroc) for scale in (1, 2)]
        nulls += [(Model(0, failure_rate=1.8 * (1 - x)), x) for x in (self.auroc, lower_auroc)]
        rates = []
        for shape, auroc in nulls:
            b = Model.from_auroc(auroc)
            a = shape.match_area(b, name, prevalence)
            rates.append(self.measure_rejections(name, a, b, sample_count, random))
        return np.max(rates, axis=0)

    def find_alternative(self, random: Generator) -> float:
        """Return a lower AUROC, 2.7 standard errors away, where DeLong has about 75% power."""
        auroc = self.auroc
        for _ in range(3):
            a, b = Model.from_auroc(self.auroc), Model.from_auroc(auroc)
            pairs = self.draw_pairs(a, b, 50, random)
            differences = [pair.areas[0]["auroc"] - pair.areas[1]["auroc"] for pair in pairs]
            auroc = self.auroc - 2.7 * float(np.std(differences))
        return auroc


DESIGNS = [
    Design(*class_sizes, auroc, correlation)
    for class_sizes, auroc, correlation in product(
        ((20, 80), (100, 400)), (0.85, 0.95, 0.99), (0.5, 0.9, 0.997)
    )
]
TABLE_SETTINGS = [
    Setting(size, 0.2, *rates, repeats=repeats, correlation=correlation)
    for size, rates, repeats, correlation in product(
        (100, 500, 2000), ((0.7, 0.7), (0.9, 0.9)), (None, REPEATS[0]), (0.7, 0.997)
    )
]


def print_area_tests(sample_count: int, random: Generator) -> None:
    _print_header("Area", "Positives", "AUROCs", "Correlation")
    for design in DESIGNS:
        alternative = design.find_alternative(random)
        models = Model.from_auroc(design.auroc), Model.from_auroc(alternative)
        for name in AREAS:
            size = design.measure_size(name, alternative, sample_count, random)
            power = design.measure_rejections(name, *models, sample_count, random)
            labels = design.positive_count, f"{design.auroc}, {alternative:.3f}", design.correlation
            print_row(
                (ALL_METRICS[name].label, *labels, *(f"{rate:.0%}" for rate in (*size, *power)))
            )


def measure_table_rejections(setting: Setting, sample_count: int, random: Generator) -> Array:
    """Return, by metric and method, the share of intervals that exclude the true value, and 0."""
    joint, units, population = draw_joint_tables(setting, sample_count, random)
    rates = np.empty((2, len(COMPARED), len(METHODS)))
    for (row, name), (column, methods) in product(enumerate(COMPARED), enumerate(METHODS)):
        a, b = (
            METRICS[name].compute_value(table, methods) for table in split_joint_table(population)
        )
        paired = PairedTables(joint=joint, methods=methods, independent_units=units)
        estimates = paired.estimate_differences(name)
        rates[:, row, column] = [
            np.mean((estimates.low > value) | (estimates.high < value)) for value in (a - b, 0)
        ]
    return rates


def print_table_tests(sample_count: int, random: Generator) -> None:
    """Print each metric's largest size, and its largest loss of power at a valid standard size.

    Size is the share of intervals that exclude the true difference, whether or not that is 0.
    """
    sizes, powers = [], []
    for setting in TABLE_SETTINGS:
        null_size = measure_table_rejections(setting, sample_count, random)[0]
        for gap in (0.01, 0.03, 0.1):
            size, power = measure_table_rejections(replace(setting, gap=gap), sample_count, random)
            sizes.append(np.maximum(size, null_size))
            powers.append(power)
    _print_header("Difference in")
    for row, name in enumerate(COMPARED):
        size, power = np.array(sizes)[:, row], np.array(powers)[:, row]
        loss = np.where(size[:, 0] <= MAX_SIZE, power[:, 0] - power[:, 1], -1)
        rates = (*size.max(axis=0), *power[loss.argmax()])
        print_row((METRICS[name].label, *(f"{rate:.0%}" for rate in rates)))


def _print_header(*labels: str) -> None:
    columns = (*labels, "Size, standard", "Size, default", "Power, standard", "Power, default")
    print_row(columns)
    print_row(("---",) * len(columns))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paired_tests", description=__doc__)
    parser.add_argument("--only", choices=("areas", "tables"))
    parser.add_argument("--samples", type=int, default=500, help="for each setting")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    for name, print_tests in (("areas", print_area_tests), ("tables", print_table_tests)):
        if options.only in (None, name):
            print_tests(options.samples, np.random.default_rng(options.seed))
            print()


if __name__ == "__main__":
    main()
