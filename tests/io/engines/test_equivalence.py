"""Each engine against the in-memory route, which is the oracle."""

from functools import cache

import numpy as np
import pyarrow.parquet as pq
import pytest

import metrics
from tests.support.lazy_tables import CASES, PLAIN, assert_same_counts, build_predictions

TABLE = build_predictions()
THRESHOLDS = np.arange(101) / 100
GRID_CASES = {
    "double": {"score": "p"},
    "float32": {"score": "p.32"},
    "reversed": {"score": "p.32", "lower_is_positive": True},
    "logits": {"score": "logit", "logits": True},
    "patients": {"id": "person", "unit": "patient", "no_id": False},
}


@cache
def analyse_in_memory(case):
    return metrics.analyse(TABLE, **PLAIN | CASES[case])


def check_exact_case(table, case):
    actual, expected = metrics.analyse(table, **PLAIN | CASES[case]), analyse_in_memory(case)

    assert_same_counts(actual, expected, [*THRESHOLDS, 3, 40])
    for name, estimate in expected.metrics.items():
        values = [(e.value, e.low, e.high) for e in (actual.metrics[name], estimate)]
        assert values[0] == pytest.approx(values[1], rel=1e-6, nan_ok=True), name
    kinds = [
        {notice.kind for notice in each.notices if notice.warning} for each in (actual, expected)
    ]
    assert kinds[0] == kinds[1]


def check_grid_case(table, case):
    options = PLAIN | {"no_id": True, "threshold": 0.31415} | GRID_CASES[case]
    actual, expected = metrics.analyse(table, **options), metrics.analyse(TABLE, **options)

    grid = actual.to_dict()["models"][actual.models[0]]["score_grid"]
    assert grid["step"] == 0.01
    assert_same_counts(actual, expected, [*THRESHOLDS, 0.31415])
    for name, bound in grid["max_error"].items():
        assert 0 < abs(actual.metrics[name].value - expected.metrics[name].value) <= bound < 0.03


@pytest.mark.parametrize("case", CASES)
def test_exact_counts_match_memory(make_lazy, case):
    check_exact_case(make_lazy(TABLE), case)


@pytest.mark.parametrize("case", GRID_CASES)
def test_grid_counts_match_memory(make_lazy, set_limits, monkeypatch, case):
    set_limits(count_rows=800, sample_rows=500)
    monkeypatch.setattr("metrics.io.engines.reduction.STEP_COUNTS", (10_000, 100))
    check_grid_case(make_lazy(TABLE), case)


def test_spark_matches_memory(spark, tmp_path, set_limits, monkeypatch):
    """One test, so that parallel workers start one session between them."""
    pq.write_table(TABLE, path := tmp_path / "predictions.parquet")
    table = spark.read.parquet(str(path))
    check_exact_case(table, "combined")
    set_limits(count_rows=800, sample_rows=500)
    monkeypatch.setattr("metrics.io.engines.reduction.STEP_COUNTS", (100,))
    check_grid_case(table, "reversed")
