"""False discoveries, power and speed of the slice search, on synthetic data.

Run `python -m benchmarks.slices [null] [power] [speed] [scaling] [--runs N]`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from metrics.analyses.slices.search import Slice, find_slices
from metrics.core.arrays import Array
from metrics.io import Table, prepare, read_table
from metrics.settings import Methods, Selection

RECALL, RECALL_DROP, FALSE_ALARM_RATE = 0.8, 0.3, 0.15
# Each holds 6% of the rows: its columns, and its definition.
PLANTED: dict[str, tuple[set[str], Callable[[pd.DataFrame], pd.Series]]] = {
    "category": ({"unit_0"}, lambda frame: frame["unit_0"] == "A"),
    "number": ({"lab_0"}, lambda frame: frame["lab_0"] > 1.555),
    "two categories": (
        {"unit_0", "unit_1"},
        lambda frame: (frame["unit_0"] == "E") & (frame["unit_1"] == "C"),
    ),
    "category and number": (
        {"unit_0", "lab_0"},
        lambda frame: (frame["unit_0"] == "C") & (frame["lab_0"] > 0.524),
    ),
}
DESIGNS = ("independent", "repeated patients", "review sample")


def simulate_table(
    rng: np.random.Generator,
    row_count: int,
    prevalence: float,
    *,
    planted: str | None = None,
    design: str = "independent",
    column_count: int = 20,
) -> pd.DataFrame:
    """Return outcomes, scores and covariates. Only the `planted` slice has more errors at 0.5."""
    patients = np.arange(row_count)
    if design == "repeated patients":
        # Skewed numbers of rows, with a mean of about four.
        rates = rng.lognormal(size=row_count // 4)
        patients = rng.choice(len(rates), row_count, p=rates / rates.sum())

    def draw_uniform() -> Array:
        """Draw for each row, repeating the patient's own draw in four rows out of five."""
        own, shared = rng.random((2, row_count))
        return np.where(rng.random(row_count) < 0.8, shared[patients], own)

    columns: dict[str, object] = {"patient_id": patients}
    for index in range(column_count):
        number, kind = divmod(index, 4)
        if kind == 0:
            codes = np.searchsorted([0.06, 0.26, 0.46, 0.7], draw_uniform())
            columns[f"unit_{number}"] = pd.Categorical.from_codes(codes, list("ABCDE"))
        elif kind == 1:
            columns[f"visits_{number}"] = rng.poisson(2, row_count)[patients]
        else:
            values = rng.normal(size=row_count).round(3)[patients]
            is_missing = (kind == 3) & (draw_uniform() < 0.1)
            columns[f"lab_{2 * number + kind - 2}"] = np.where(is_missing, np.nan, values)
    frame = pd.DataFrame(columns)
    labels = draw_uniform() < prevalence
    recall = RECALL - RECALL_DROP * PLANTED[planted][1](frame).to_numpy() if planted else RECALL
    is_flagged = draw_uniform() < np.where(labels, recall, FALSE_ALARM_RATE)
    scores = (0.5 * is_flagged + 0.499 * rng.random(row_count)).round(5)
    frame = frame.assign(outcome=labels.astype(int), score=scores)
    if design == "review sample":
        frame["weight"] = np.where(is_flagged, 1, 5)
        return frame[is_flagged | (rng.random(row_count) < 0.2)]
    return frame


def search_table(table: Table) -> tuple[Slice, ...]:
    return prepare_search(table)()


def prepare_search(table: Table) -> Callable[[], tuple[Slice, ...]]:
    """Prepare `table` without reading any covariate, and return the search as a function."""
    weight = "weight" if "weight" in table.columns else ""
    selection = Selection(
        label="outcome", positive="1", scores=("score",), id="patient_id", groups=(), weight=weight
    )
    dataset = prepare(table, selection)
    return lambda: find_slices(dataset, "score", 0.5, Methods()).slices


def measure_false_discovery_rate(
    run_count: int, row_count: int, design: str, column_count: int = 20
) -> float:
    """Return the share of tables without a true slice in which any slice is reported."""
    simulate = partial(simulate_table, design=design, column_count=column_count)
    frames = (simulate(np.random.default_rng(seed), row_count, 0.2) for seed in range(run_count))
    return float(np.mean([bool(search_table(read_table(frame))) for frame in frames]))


def measure_power(run_count: int, prevalence: float, planted: str) -> float:
    """Return the share of tables whose first slice is for recall, on just the planted columns."""
    hit_count = 0
    for seed in range(run_count):
        frame = simulate_table(np.random.default_rng(seed), 20_000, prevalence, planted=planted)
        for first in search_table(read_table(frame))[:1]:
            columns = {condition.column for condition in first.conditions}
            hit_count += first.metric == "recall" and columns == PLANTED[planted][0]
    return hit_count / run_count


def measure_cpu_seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def report_speed() -> None:
    """Time the search, with the reading and parsing of its columns, against `read_csv`."""
    for design in DESIGNS[:2]:
        rng = np.random.default_rng(0)
        frame = simulate_table(rng, 100_000, 0.2, planted="category", design=design)
        with tempfile.TemporaryDirectory() as directory:
            frame.to_csv(path := Path(directory) / "synthetic.csv", index=False)
            reading = min(measure_cpu_seconds(partial(pd.read_csv, path)) for _ in range(5))
            search = min(measure_cpu_seconds(prepare_search(read_table(path))) for _ in range(5))
        print(f"{design}: search {search:.3f} s, read_csv {reading:.3f} s, {search / reading:.1f}x")


def report_scaling(row_counts: tuple[int, ...] = (100_000, 1_000_000, 10_000_000)) -> None:
    for row_count in row_counts:
        rng = np.random.default_rng(0)
        frame = simulate_table(rng, row_count, 0.2, planted="category", column_count=8)
        sort = measure_cpu_seconds(partial(np.argsort, rng.random(row_count)))
        search = measure_cpu_seconds(prepare_search(read_table(frame)))
        print(f"{row_count:,} rows, 8 columns: search {search:.2f} s, argsort {sort:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=("null", "power", "speed", "scaling"))
    parser.add_argument("--runs", type=int, default=200, help="simulations for each setting")
    options = parser.parse_args()
    parts = options.parts or ("null", "power", "speed", "scaling")
    for design in DESIGNS if "null" in parts else ():
        rate = measure_false_discovery_rate(options.runs, 5_000, design)
        print(f"No true slice, {design}: one reported in {rate:.1%}", flush=True)
    for prevalence in (0.05, 0.1, 0.2, 0.3) if "power" in parts else ():
        powers = (f"{name} {measure_power(options.runs, prevalence, name):.0%}" for name in PLANTED)
        print(f"First at prevalence {prevalence:.0%}:", ", ".join(powers), flush=True)
    if "speed" in parts:
        report_speed()
    if "scaling" in parts:
        report_scaling()


if __name__ == "__main__":
    main()
