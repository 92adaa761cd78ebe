"""Synthetic predictions, in shapes that stress performance."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
lazy import polars

SIZES = (1_000, 100_000, 1_000_000, 10_000_000)
DEFAULT_ROW_COUNT = 1_000_000
TEMP_DIRECTORY = TemporaryDirectory(prefix="thresholdlab-speed-")


@dataclass(frozen=True)
class Shape:
    prevalence: float = 0.2
    decimals: int | None = None
    precision: str = "float64"
    groups: int = 5
    models: int = 1
    rows_per_patient: int = 1
    unused_columns: int = 0


SHAPES = {
    "plain": Shape(),
    "ties": Shape(decimals=2),
    "rare": Shape(prevalence=0.002),
    "float32": Shape(precision="float32"),
    "12-groups": Shape(groups=12),
    "30-groups": Shape(groups=30),
    "ten-models": Shape(models=10),
    "patients": Shape(rows_per_patient=8),
    "pairs": Shape(prevalence=0.5, rows_per_patient=2),
    "wide": Shape(unused_columns=200),
}


@dataclass(frozen=True)
class Case:
    name: str
    rows: int
    seed: int = 0

    @property
    def shape(self) -> Shape:
        return SHAPES[self.name]

    @property
    def tenth(self) -> Case:
        return Case(self.name, self.rows // 10, self.seed)

    def __str__(self) -> str:
        return f"{self.name}, {self.rows:,}"

    def build_frame(self) -> pd.DataFrame:
        """Return a patient, an outcome, scores, two attributes and any unused columns."""
        shape, random = self.shape, np.random.default_rng([self.seed, self.rows])
        patient_count = self.rows // shape.rows_per_patient
        patient = random.permutation(self.rows)
        if shape.rows_per_patient > 1:
            patient = random.integers(patient_count, size=self.rows)
        outcome = (random.permutation(patient_count) < shape.prevalence * patient_count)[patient]
        columns = {"patient_id": patient, "outcome": outcome.astype(np.int64)}
        shared = random.normal(size=patient_count)[patient]
        for model in range(shape.models):
            separation = 1.5 - model / 20
            noise = (shared + random.normal(size=self.rows)) / np.sqrt(2)
            evidence = separation * (noise + separation * (outcome - 0.5))
            risk = 1 / (1 + np.exp(-evidence) * (1 - shape.prevalence) / shape.prevalence)
            risk = risk if shape.decimals is None else risk.round(shape.decimals)
            columns["score" + (f"_{model + 1}" if model else "")] = risk.astype(shape.precision)
        regions = [f"Region {number + 1}" for number in range(shape.groups)]
        for attribute, names in (("region", regions), ("sex", ["Female", "Male"])):
            shares = 1 / np.arange(2, len(names) + 2)
            codes = random.choice(len(names), patient_count, p=shares / shares.sum())
            columns[attribute] = pd.Categorical.from_codes(codes[patient], names)
        for number in range(shape.unused_columns):
            columns[f"lab_{number}"] = random.integers(1000, size=self.rows, dtype=np.int16)
        return pd.DataFrame(columns)

    def get_file(self, suffix: str) -> Path:
        return _write_case(self, suffix)

    @property
    def options(self) -> dict[str, str]:
        """Repeated patients stay as rows, which is the costly way to count them."""
        return {"unit": "row"} if self.shape.rows_per_patient > 1 else {}

    @property
    def flags(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self.options.items()]


@cache
def _write_case(case: Case, suffix: str) -> Path:
    path = Path(TEMP_DIRECTORY.name) / f"{case.name}-{case.rows}-{case.seed}.{suffix}"
    if suffix == "csv":
        polars.from_pandas(case.build_frame()).write_csv(path)
    else:
        case.build_frame().to_parquet(path)
    return path
