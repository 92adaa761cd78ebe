"""From a file to validated predictions, beside a bare read by pandas."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from metrics.io import prepare, read_table
from metrics.io.limits import LIMITS
from metrics.settings import Selection

from .inputs import Case
from .tables import format_duration, format_ratio, measure_medians, print_heading, print_row

_BYTES_PER_CELL = 4


def _load_file(path: Path) -> None:
    prepare(read_table(path), Selection())


def benchmark_loading(cases: Sequence[Case]) -> None:
    print_heading("Loading, with the columns guessed", "Input", "CSV", "over `read_csv`", "Parquet")
    for case in cases:
        if case.rows * case.shape.unused_columns * _BYTES_PER_CELL >= LIMITS.file_bytes:
            print_row(case, "Over the size limit", "", "")
            continue
        text, parquet = case.get_file("csv"), case.get_file("parquet")
        csv_seconds, pandas_seconds, parquet_seconds = measure_medians(
            partial(_load_file, text), partial(pd.read_csv, text), partial(_load_file, parquet)
        )
        print_row(
            case,
            format_duration(csv_seconds),
            format_ratio(csv_seconds / pandas_seconds),
            format_duration(parquet_seconds),
        )
