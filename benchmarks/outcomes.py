"""The speed of several outcomes beside scikit-learn, and the coverage of their averages.

Run with `python -m benchmarks.outcomes`. All data is synthetic.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

import metrics
from metrics.analyses.outcomes.summary import OutcomeSummary
from metrics.api.result import Result
from metrics.core.arrays import Array

from .speed.tables import format_duration, format_ratio, print_heading, print_row

_METRICS = ("auroc", "average_precision", "recall", "specificity", "precision", "f1")


def simulate_outcomes(
    row_count: int, outcome_count: int, rng: np.random.Generator, rows_per_patient: int = 1
) -> tuple[Array, Array]:
    """Return correlated outcomes and their risks, with prevalences from about 2% to 20%."""
    patient_count = row_count // rows_per_patient
    latent = rng.normal(size=(patient_count, 1)) + rng.normal(size=(patient_count, outcome_count))
    latent = latent.repeat(rows_per_patient, axis=0)
    noise = rng.normal(0, 0.7, latent.shape)
    risks = expit(np.linspace(-5, -2, outcome_count) + latent + noise)
    # One draw for each patient makes that patient's outcomes alike.
    draws = rng.random((patient_count, outcome_count)).repeat(rows_per_patient, axis=0)
    return (draws < risks).astype(np.int8), risks


def measure_cpu_seconds[T](job: Callable[[T], object], setup: Callable[[], T]) -> float:
    """Return the median CPU time of `job`, each time on a new result of `setup`."""

    def time_job() -> float:
        argument, start = setup(), time.process_time()
        job(argument)
        return time.process_time() - start

    return median(time_job() for _ in range(5))


def compute_reference_areas(arrays: tuple[Array, Array], averages: tuple[str | None, ...]) -> None:
    for average in averages:
        roc_auc_score(*arrays, average=average)
        average_precision_score(*arrays, average=average)


def evaluate_each_outcome(result: Result) -> None:
    for part in result.analysis.get_outcome_analyses().values():
        part.compute_areas()
        part.compute_estimates()


def benchmark_speed(row_count: int, outcome_count: int) -> None:
    print_heading(
        f"{outcome_count} outcomes of {row_count:,} rows: with intervals, and scikit-learn without",
        *("Figures", "Threshold Lab", "scikit-learn's two areas", "Speed-up"),
    )
    arrays = simulate_outcomes(row_count, outcome_count, np.random.default_rng(0))
    load = partial(metrics.analyse, *arrays, threshold=0.1)
    each, both = (
        measure_cpu_seconds(partial(compute_reference_areas, averages=averages), lambda: arrays)
        for averages in ((None,), (None, "micro"))
    )
    summary = measure_cpu_seconds(Result.summary, load)
    loading = measure_cpu_seconds(lambda _: load(), lambda: None)
    for name, own, reference in (
        ("Each outcome", measure_cpu_seconds(evaluate_each_outcome, load), each),
        ("With averages and workload, beside each outcome", summary, each),
        ("The same, beside each outcome and micro", summary, both),
        ("The same, with `analyse` of the arrays", summary + loading, both),
    ):
        print_row(name, *map(format_duration, (own, reference)), format_ratio(reference / own))


def list_estimates(summary: OutcomeSummary) -> pd.DataFrame:
    assert summary.any_flag is not None
    groups = {"macro": summary.macro, "micro": summary.micro, "any": summary.any_flag.estimates}
    return pd.DataFrame(
        [
            (f"{group} {name}", e.value, e.low, e.high)
            for group, own in groups.items()
            for name, e in own.items()
            if name in _METRICS
        ],
        columns=["name", "value", "low", "high"],
    ).set_index("name")


def benchmark_coverage(repeats: int) -> None:
    rng, coverage = np.random.default_rng(0), {}
    population = metrics.analyse(*simulate_outcomes(400_000, 5, rng), threshold=0.1)
    truth = list_estimates(population.summary())["value"]
    for row_count, rows_per_patient in ((500, 1), (3000, 1), (3000, 4)):
        patients, hits = np.arange(row_count) // rows_per_patient, []
        for _ in range(repeats):
            arrays = simulate_outcomes(row_count, 5, rng, rows_per_patient)
            sample = list_estimates(metrics.analyse(*arrays, threshold=0.1, id=patients).summary())
            hits.append(truth.between(sample["low"], sample["high"]))
        coverage[f"{row_count:,} rows, {rows_per_patient} a patient"] = np.mean(hits, axis=0)
    print_heading(f"Coverage of 95% intervals: 5 outcomes, {repeats} samples", "Figure", *coverage)
    for name, *shares in zip(truth.index, *coverage.values(), strict=True):
        print_row(name, *(f"{share:.1%}" for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--outcomes", type=int, default=14)
    parser.add_argument("--repeats", type=int, default=300, help="0 skips the coverage")
    arguments = parser.parse_args()
    benchmark_speed(arguments.rows, arguments.outcomes)
    if arguments.repeats:
        benchmark_coverage(arguments.repeats)


if __name__ == "__main__":
    main()
