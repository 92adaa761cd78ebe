"""Peak memory and time to analyse a synthetic Parquet file through DuckDB.

    python -m benchmarks.large_tables [--rows 100000000]

Each case runs in a fresh process, and its counts are checked against a plain SQL query.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import duckdb

import metrics

THRESHOLD = 0.314159
ROWS_PER_PATIENT = 5
MEMORY_GOAL_GB = 1.0
# A patient's rows are far apart, which is the worst order for a roll-up.
_GENERATE = """
COPY (
    SELECT patient_id, ['F', 'M'][1 + patient_id % 2] AS sex, (18 + patient_id % 73)::INT AS age,
        pow(hash(i) / 2 ** 64, 3) AS p, (hash(-i - 1) / 2 ** 64 < p)::TINYINT AS y
    FROM (SELECT range AS i, (range * 7919 % {patient_count}) AS patient_id FROM range({row_count}))
) TO '{path}'
"""
# By name: the options of `analyse`, and the query for the same units.
CASES: dict[str, tuple[dict[str, Any], str]] = {
    "no identifier": ({}, "SELECT y, p FROM source"),
    "rolled up to patients": (
        {"id": "patient_id", "unit": "patient"},
        "SELECT max(y) AS y, max(p) AS p FROM source GROUP BY patient_id",
    ),
}


def connect_duckdb(directory: Path) -> duckdb.DuckDBPyConnection:
    settings = {"memory_limit": "400MB", "temp_directory": str(directory / "spill")}
    connection = duckdb.connect(config={**settings, "preserve_insertion_order": False})
    return connection.execute("SET enable_progress_bar = false")


def run_case(path: Path, name: str) -> dict[str, Any]:
    options, units = CASES[name]
    source = connect_duckdb(path.parent).read_parquet(str(path))
    table = source if options else source.select("y, p, sex, age")
    start, cpu_start = time.perf_counter(), time.process_time()
    result = metrics.analyse(table, label="y", score="p", threshold=THRESHOLD, **options)
    document = result.to_dict()["models"]["p"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    measurements = {
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(time.process_time() - cpu_start, 1),
        # macOS reports bytes, and Linux kibibytes.
        "peak_gb": round(peak * (1 if sys.platform == "darwin" else 1024) / 1e9, 2),
        "count_rows": len(result.analysis.dataset.cohort),
        "score_grid": document.get("score_grid"),
    }
    query = f"SELECT sum(y), count(*) - sum(y) FROM ({units}) WHERE p >= {THRESHOLD}::DOUBLE"
    relation = source.query("source", query)
    assert relation is not None
    assert [(result.counts["tp"], result.counts["fp"])] == relation.fetchall()
    return measurements


def write_table(path: Path, row_count: int) -> None:
    patient_count = row_count // ROWS_PER_PATIENT
    query = _GENERATE.format(row_count=row_count, patient_count=patient_count, path=path)
    connect_duckdb(path.parent).execute(query)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    row_count, peaks = parser.parse_args().rows, []
    with (
        tempfile.TemporaryDirectory() as directory,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        path = Path(directory) / "predictions.parquet"
        pool.submit(write_table, path, row_count).result()
        for name in CASES:
            measurements = pool.submit(run_case, path, name).result()
            print(f"{row_count:,} rows, {name}: {measurements}", flush=True)
            peaks.append(measurements["peak_gb"])
    return int(max(peaks) >= MEMORY_GOAL_GB)


if __name__ == "__main__":
    sys.exit(main())
