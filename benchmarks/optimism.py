"""Bias and error of the apparent and the optimism-corrected estimates.

Scores are normal in each class, so the true recall and specificity of any threshold are known.
Run with `python -m benchmarks.optimism`.
"""

import argparse
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from metrics.analyses.threshold_selection import (
    compute_stability,
    parse_constraint,
    select_threshold,
)
from metrics.analyses.threshold_selection.points import get_reported_metrics
from metrics.core.arrays import Array
from metrics.core.cohort import Cohort
from metrics.core.counts import Counts
from metrics.core.design import Design
from metrics.dataset.analysis import Analysis
from metrics.dataset.dataset import Dataset
from metrics.dataset.predictions import Predictions
from metrics.settings import Goal, Selection, Settings

PREVALENCE = 0.3
# The gap between the classes' means, in standard deviations: an AUROC of 0.80.
SEPARATION = 1.19


def _build_goal(text: str) -> Goal:
    return Goal(objective="fewest_false_alarms", constraints=(parse_constraint(text),))


# Each goal, and the metric that threshold selection biases.
GOALS = {
    "Best Youden": (Goal(objective="youden"), "youden"),
    "Best F1": (Goal(objective="f1"), "f1"),
    "Best MCC": (Goal(objective="mcc"), "mcc"),
    "A miss costs 5": (Goal(objective="cost", miss_cost=5), "cost"),
    "Recall ≥ 90%": (_build_goal("recall>=0.9"), "recall"),
    "Lower bound of recall ≥ 80%": (_build_goal("recall_low>=0.8"), "recall"),
}
# Patients, and rows from each.
SIZES = ((100, 1), (400, 1), (2000, 1), (100, 4))


@dataclass(frozen=True)
class Outcome:
    """Errors are estimate minus truth, one for each sample in which the goal could be met."""

    apparent: Array
    corrected: Array
    covered: Array


def draw_sample(patients: int, rows_per_patient: int, random: np.random.Generator) -> Analysis:
    """A patient's rows share their outcome and half the variance of their scores."""
    patient = random.permutation(patients * rows_per_patient) % patients
    labels = (random.random(patients) < PREVALENCE)[patient]
    noise = (random.normal(size=patients)[patient] + random.normal(size=len(patient))) / np.sqrt(2)
    cohort = Cohort(
        labels=labels, design=Design(clusters=patient if rows_per_patient > 1 else None)
    )
    model = Predictions(name="score", cohort=cohort, scores=noise + SEPARATION * labels)
    dataset = Dataset(
        name="synthetic",
        digest="",
        selection=Selection(),
        cohort=cohort,
        models={"score": model},
        flows={},
    )
    return Analysis(dataset, Settings())


def compute_true_table(threshold: float) -> Counts:
    fn = PREVALENCE * NormalDist(SEPARATION).cdf(threshold)
    tn = (1 - PREVALENCE) * NormalDist().cdf(threshold)
    return Counts.from_cells(PREVALENCE - fn, 1 - PREVALENCE - tn, tn, fn)


def simulate_goal(name: str, size: tuple[int, int], samples: int, resamples: int) -> Outcome:
    goal, metric = GOALS[name]
    random, rows = np.random.default_rng(size), []
    for _ in range(samples):
        analysis = draw_sample(*size, random)
        choice = select_threshold(analysis.predictions, analysis.get_criteria(goal))
        if not choice.feasible:
            continue
        resampled = compute_stability(
            analysis.predictions, analysis.get_criteria(goal), resamples=resamples
        )
        assert choice.point is not None
        assert resampled is not None
        measure = get_reported_metrics(goal, analysis.settings.practice)[metric]
        truth = measure.compute_value(compute_true_table(choice.point.threshold), analysis.methods)
        apparent, corrected = choice.point.estimates[metric], resampled.corrected[metric]
        covered = corrected.low <= truth <= corrected.high
        rows.append((apparent.value - truth, corrected.value - truth, covered))
    return Outcome(*np.array(rows).T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=300)
    parser.add_argument("--resamples", type=int, default=200)
    options = parser.parse_args()
    print("| Goal | Patients × rows | Bias | Corrected bias | Error | Corrected error | Coverage |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name in GOALS:
        for size in SIZES:
            outcome = simulate_goal(name, size, options.samples, options.resamples)
            errors = (outcome.apparent, outcome.corrected)
            cells = [f"{error.mean():+.4f}" for error in errors]
            cells += [f"{np.abs(error).mean():.4f}" for error in errors]
            row = (name, f"{size[0]:,} × {size[1]}", *cells, f"{outcome.covered.mean():.1%}")
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
