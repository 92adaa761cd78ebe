"""Inference, patients, refusals and outputs of a lazy table."""

import importlib.util
import json

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import metrics
from metrics.cli.main import main
from metrics.dataset.score_grid import bound_area_errors
from metrics.errors import AmbiguousInputError, InputError
from tests.support.lazy_tables import PLAIN, assert_same_counts, build_predictions

TABLE = build_predictions(1500)
ROWS = PLAIN | {"no_id": True}
THRESHOLDS = [0.1, 0.5, 0.7]


def build_visits(row_count=1200):
    """Each patient has two rows, which are half of the table apart."""
    rng = np.random.default_rng(1)
    risk = rng.random(row_count)
    patients = np.arange(row_count) % (row_count // 2)
    outcomes = (rng.random(row_count) < risk).astype(int)
    return pd.DataFrame({"patient_id": patients, "outcome": outcomes, "risk": risk})


def to_duckdb(frame):
    return duckdb.connect().from_arrow(pa.table(frame))


def test_roles_are_inferred_from_a_table_sorted_by_outcome(make_lazy, set_limits):
    set_limits(sample_rows=100)
    table = TABLE.select(["y", "p", "sex", "age", "hospital"]).sort_by("y")
    table = table.rename_columns({"y": "outcome", "p": "risk"})

    actual, expected = metrics.analyse(make_lazy(table)), metrics.analyse(table)

    assert actual.analysis.dataset.selection.groups == ("sex", "age")
    assert_same_counts(actual, expected, THRESHOLDS)


def test_repeats_beyond_the_sample_are_found(set_limits):
    set_limits(sample_rows=100)
    visits = build_visits()

    actual, expected = metrics.analyse(to_duckdb(visits)), metrics.analyse(visits)

    assert actual.analysis.flow.patients_used == 600
    assert actual.metrics["recall"] == expected.metrics["recall"]


def test_too_many_repeated_patients_raise_a_question(set_limits):
    set_limits(sample_rows=100, count_rows=700)
    table = to_duckdb(build_visits())

    with pytest.raises(AmbiguousInputError, match=r"patient_id.*repeats") as raised:
        metrics.analyse(table)
    declined = metrics.analyse(table, no_id=True)

    assert [reading.option for reading in raised.value.readings] == ["--unit patient", "--no-id"]
    assert any(notice.kind == "repeats" and notice.warning for notice in declined.notices)
    assert (
        sum(metrics.analyse(table, unit="patient").counts[c] for c in ("tp", "fp", "tn", "fn"))
        == 600
    )


def test_an_outcome_recorded_once_fills_the_patients_rows(make_lazy):
    visits = build_visits().astype({"outcome": float})
    visits.loc[600:, "outcome"] = np.nan

    actual = metrics.analyse(make_lazy(pa.table(visits)))

    assert actual.analysis.flow.rows_used == 1200
    assert_same_counts(actual, metrics.analyse(visits), THRESHOLDS)


@pytest.mark.parametrize("unit", ["row", "patient"])
def test_exports_count_people(unit):
    visits = build_visits().assign(patient_id=np.arange(1200) % 9)

    result = metrics.analyse(to_duckdb(visits), id="patient_id", unit=unit)

    assert (
        result.tables().keys()
        == metrics.analyse(visits, id="patient_id", unit=unit).tables().keys()
    )
    assert "Sweep" not in result.tables()


def test_a_group_that_varies_within_patients_is_refused_or_dropped():
    table = to_duckdb(build_visits().assign(sex=["F"] * 610 + ["M"] * 590))

    with pytest.raises(InputError, match="differs between the rows of 590 patients"):
        metrics.analyse(table, unit="patient", group="sex")
    inferred = metrics.analyse(table, unit="patient")

    assert inferred.analysis.dataset.selection.groups == ()
    assert any("so it was not used" in notice.text for notice in inferred.notices)


def test_outcomes_that_depend_on_the_score_raise_a_question():
    visits = build_visits().drop(columns="patient_id")
    visits["outcome"] = visits["outcome"].where((visits["risk"] > 0.6) | (visits.index % 10 == 0))

    with pytest.raises(AmbiguousInputError, match=r"depends on.*--complete-cases"):
        metrics.analyse(to_duckdb(visits))


def test_training_rows_and_date_filters_are_recognised(make_lazy):
    days = pc.cast(TABLE["seen"], pa.date32())
    table = TABLE.append_column("day", days).append_column("split", [["train", "test"] * 750])
    options = ROWS | {"filter": "day>=2024-02-01"}

    actual = metrics.analyse(make_lazy(table), **options)

    assert "training_rows" in {notice.kind for notice in actual.notices}
    assert_same_counts(actual, metrics.analyse(table, **options), THRESHOLDS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weight": "copies"}, "each row's weight"),
        ({"time": "seen", "no_time": False}, "no dates"),
        ({"event_time": "seen"}, "time order"),
        ({"model_column": "hospital"}, "cannot be paired"),
        ({"label": ["y", "flag"]}, "one (outcome|name)"),
        ({"id": "person", "no_id": False, "unit": "patient", "score_roll_up": "last"}, "no order"),
        ({"score": "text score"}, "error.*cannot be read as a score"),
        ({"count": "bmi"}, "whole number"),
        ({"filter": "sex=X"}, "No row has"),
    ],
)
def test_an_unsupported_option_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        metrics.analyse(to_duckdb(TABLE), **ROWS | options)


def test_stacked_models_beyond_the_sample_are_not_pooled(set_limits):
    set_limits(sample_rows=100)
    visits = build_visits().drop(columns="patient_id")
    stacked = pd.concat([visits.assign(model=1), visits.assign(model=2)], ignore_index=True)
    options = {"label": "outcome", "score": "risk"}

    with pytest.raises(InputError, match="cannot be paired"):
        metrics.analyse(to_duckdb(stacked), **options)
    filtered = metrics.analyse(to_duckdb(stacked), filter="model=2", **options)

    assert filtered.counts == metrics.analyse(visits).counts


def test_methods_that_need_rows_are_refused():
    result = metrics.analyse(to_duckdb(TABLE), **ROWS)

    for call in (lambda: result.cases("fn"), lambda: result.retest(filter="sex=F")):
        with pytest.raises(InputError, match="only counts came back from DuckDB"):
            call()


def test_a_slice_search_is_omitted_unless_requested():
    result = metrics.analyse(to_duckdb(TABLE), **ROWS)

    assert "slices" not in result.to_dict()["models"]["p"]
    with pytest.raises(InputError, match="stayed in DuckDB"):
        result.to_dict(show="slices")


def test_unsupported_columns_matter_only_as_scores(make_lazy):
    table = pa.table({"label": [0, 1] * 20, "wait": pa.array(range(40), pa.duration("us"))})
    risks = np.linspace(0, 1, 40)

    result = metrics.analyse(make_lazy(table.append_column("score", [risks])))
    assert result.counts == {"tp": 10, "fp": 10, "tn": 10, "fn": 10}
    with pytest.raises(InputError, match=r"probability.*not numbers"):
        metrics.analyse(
            make_lazy(table.append_column("probability", [[[1 - r, r] for r in risks]]))
        )


def test_an_outlier_does_not_coarsen_the_grid(make_lazy, set_limits):
    set_limits(count_rows=1000)
    visits = build_visits(4000).drop(columns="patient_id")
    visits["risk"] = np.append(visits["risk"][1:] * 40 - 20, 1e30)

    actual = metrics.analyse(make_lazy(pa.table(visits)))

    assert actual.analysis.predictions.grid.step == 0.5
    assert_same_counts(actual, metrics.analyse(visits), [-7.5, 0, 19.5, 1e29])


def test_a_goal_selects_a_threshold_with_exact_counts(set_limits):
    set_limits(count_rows=200)
    visits = build_visits(4000).drop(columns="patient_id")
    visits["outcome"] = visits["risk"] >= 0.3141

    result = metrics.analyse(to_duckdb(visits), goal="youden", pin={"earlier": 0.3141})

    assert result.threshold == 0.3141
    assert result.counts["fp"] == result.counts["fn"] == 0


def test_a_failed_query_names_the_engine():
    table = duckdb.connect().sql("SELECT range % 2 AS y, ('x' || range)::DOUBLE AS p FROM range(9)")

    with pytest.raises(InputError, match="DuckDB could not read the table"):
        metrics.analyse(table)


def test_recalibration_needs_exact_scores(set_limits):
    options = ROWS | {"recalibrate": "logistic"}
    actual, expected = (metrics.analyse(each, **options) for each in (to_duckdb(TABLE), TABLE))
    scores = [
        np.unique(each[each.models[1]].analysis.predictions.scores) for each in (actual, expected)
    ]
    assert scores[0] == pytest.approx(scores[1])

    set_limits(count_rows=200)
    with pytest.raises(InputError, match="rounded to a grid"):
        metrics.analyse(to_duckdb(TABLE), **options)


def test_outputs_state_the_grid_and_use_only_its_thresholds(set_limits):
    set_limits(count_rows=200)
    result = metrics.analyse(to_duckdb(TABLE), **ROWS, threshold="31.4%", pin={"low": 0.123})
    expected = metrics.analyse(TABLE, **ROWS)

    assert result.analysis.predictions.grid.step > 0.01
    for text in (
        repr(result),
        result.model_card(),
        "".join(map(pd.DataFrame.to_csv, result.tables().values())),
    ):
        assert "Overall AUROC is within" in " ".join(text.split())
    for sweep in (result.sweep(), result.sweep([0.123]), result.tables()["Sweep"]):
        assert sweep["tp"].tolist() == expected.sweep(sweep["threshold"])["tp"].tolist()
    assert result.counts == expected.change(threshold=0.314).counts
    assert "not on the grid" in result.change(threshold=0.333).notices[-1].text


def test_a_saved_threshold_stays_exact_on_reordered_rows(set_limits):
    set_limits(count_rows=200)
    first = metrics.analyse(to_duckdb(TABLE), **ROWS, threshold=0.3141)

    reopened = metrics.analyse(to_duckdb(TABLE.sort_by("bmi")), analysis=first.save())
    shortened = metrics.analyse(to_duckdb(TABLE[1:]), analysis=first.save())

    assert reopened.counts == metrics.analyse(TABLE, **ROWS, threshold=0.3141).counts
    assert [any(n.kind == "saved" for n in each.notices) for each in (reopened, shortened)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("seed", range(5))
def test_area_bounds_hold_for_the_best_and_worst_orders(seed):
    rng = np.random.default_rng(seed)
    cells = rng.integers(6, size=80)
    labels = rng.random(80) < (cells + 1) / 8
    bounds = bound_area_errors(cells, labels, np.ones(80))

    for name, score in (("auroc", roc_auc_score), ("average_precision", average_precision_score)):
        offsets = [
            sign * labels * 0.4 + jitter for sign in (1, -1) for jitter in (0, rng.random(80) / 10)
        ]
        errors = [abs(score(labels, cells + offset) - score(labels, cells)) for offset in offsets]
        assert bounds[name] / 2 < max(errors) <= bounds[name] + 1e-12


@pytest.mark.parametrize("missing", [(), ("duckdb",)])
@pytest.mark.parametrize("partitions", [None, ["hospital"]])
def test_the_command_counts_parquet_past_the_row_limit(
    tmp_path, capsys, monkeypatch, set_limits, missing, partitions
):
    path = tmp_path / "run=1" / "scores [v2]"
    path.parent.mkdir()
    pq.write_to_dataset(TABLE, path, partitions) if partitions else pq.write_table(TABLE, path)
    expected = metrics.analyse(TABLE, **ROWS, filter="hospital=H1").counts
    set_limits(rows=1000, sample_rows=200)
    hide_packages(monkeypatch, missing)

    options = ["--label", "y", "--score", "p", "--no-id", "--filter", "hospital=H1"]
    assert main(["evaluate", str(path), *options, "--format", "json"]) == 0

    document = json.loads(capsys.readouterr().out)
    assert document["models"]["p"]["counts"] == expected
    assert ("Polars" if missing else "DuckDB") in document["notices"][0]["text"]


def test_without_an_engine_the_error_says_what_to_install(tmp_path, monkeypatch, set_limits):
    pq.write_table(TABLE, path := tmp_path / "scores.parquet")
    set_limits(rows=1000)
    hide_packages(monkeypatch, ("duckdb", "polars"))

    with pytest.raises(InputError, match=r"pip install.*duckdb"):
        metrics.analyse(path)


def hide_packages(monkeypatch, names):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *rest: None if name in names else find_spec(name, *rest),
    )
