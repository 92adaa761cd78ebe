"""The exported rule, run in DuckDB, SQLite and Python, against the product's own flags."""

import json
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

import metrics
from metrics.cli.main import main

ROW_COUNT = 160
HOSTILE_NAMES = [
    'a"b',
    "x'); DROP TABLE predictions; --",
    '"""\\',
    "{0} %s ? :1 $1",
    "select",
    "tl_score",
    "TL_FLAG",
    "риск 风险 😀",
    "*/ # coding: utf-16",
]


def generate_logits(seed=0):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 2, ROW_COUNT)
    return logits, (random.random(ROW_COUNT) < expit(0.7 * logits - 0.4)).astype(int)


def run_engines(result, table):
    """Return the outputs for the Arrow `table` by engine, without their prefix."""
    query, module, rows = result.rule("sql"), {"__name__": "rule"}, table.to_pylist()
    table = table.append_column("row_order", pa.array(range(len(table))))
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("predictions", table)
        outputs = {"duckdb": database.sql(query).df().sort_values("row_order")}
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_pandas().to_sql("predictions", database, index=False)
        outputs["sqlite"] = pd.read_sql(query, database).sort_values("row_order")
    exec(result.rule("python"), module)
    outputs["python"] = pd.DataFrame(module["decide_rows"](rows))
    names = [*(rule["outputs"] for rule in json.loads(result.rule())["rules"])]
    names = [name for outputs in names for name in outputs]
    return {
        engine: frame[names].rename(columns=lambda name: name[2:].lstrip("_"))
        for engine, frame in outputs.items()
    }


def spread_to_rows(predictions, values, table, patient_column=None):
    """Return each entry's value at the table's rows, with NaN where the product has none."""
    rows = predictions.cohort.rows
    by_row = np.full(len(table), np.nan)
    by_row[slice(None) if rows is None else rows] = values
    if patient_column is None:
        return by_row
    patients = table[patient_column].to_pandas()
    by_patient = pd.Series(by_row).groupby(patients).transform("max")
    return np.where(patients.isna(), by_row, by_patient)


def assert_rule_matches(result, table, patient_column=None):
    analysis = result.analysis
    predictions = analysis.predictions
    expected = {"flag": predictions.mark_flagged(result.threshold)}
    if mapping := json.loads(result.rule())["rules"][0]["mapping"]:
        expected["risk"] = analysis.dataset.models[result.recalibration()["model"]].scores
        assert mapping["method"] == result.recalibration()["method"]
    for engine, outputs in run_engines(result, table).items():
        for name, values in expected.items():
            by_row = spread_to_rows(predictions, values, table, patient_column)
            np.testing.assert_allclose(
                outputs[name].astype(float), by_row, atol=1e-5, err_msg=engine
            )


def assert_test_cases_pass(result):
    """Run the cases that each file carries, and check that they cover both sides."""
    module = {"__name__": "__main__"}
    exec(result.rule("python"), module)
    assert {0, 1, None} == {next(iter(expected.values())) for _, expected in module["TEST_CASES"]}
    query = result.rule("sql").replace("SELECT * FROM predictions", "SELECT * FROM tl_test_cases")
    with closing(sqlite3.connect(":memory:")) as database:
        frames = [duckdb.sql(query).df(), pd.read_sql(query, database)]
    for frame in frames:
        for name in frame.filter(regex="_expected$"):
            actual = frame[name.removesuffix("_expected")]
            pd.testing.assert_series_equal(
                actual, frame[name], check_names=False, check_dtype=False, atol=1e-6
            )


@settings(max_examples=20, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    name=st.sampled_from(HOSTILE_NAMES),
    dtype=st.sampled_from([np.float32, np.float64]),
    reading=st.sampled_from(["risk", "logits", "percentages", "lower_is_positive", "lab"]),
    method=st.sampled_from([None, "logistic", "isotonic"]),
    is_recalibrated_in_view=st.booleans(),
    digits=st.sampled_from([1, 2, 17]),
    seed=st.integers(0, 99),
)
def test_rule_flags_the_rows_that_the_product_flags(
    name, dtype, reading, method, is_recalibrated_in_view, digits, seed
):
    logits, outcomes = generate_logits(seed)
    scales = {
        "risk": expit(logits),
        "percentages": 100 * expit(logits),
        "lab": 1e4 * np.exp(logits),
    }
    scores = scales.get(reading, logits if reading == "logits" else -logits)
    scores = scores.round(digits).astype(dtype)
    # The threshold is one row's score as typed, and two rows are one bit to either side of it.
    pivot = np.sort(scores)[40 + seed % 80]
    scores[:5] = (
        pivot,
        *(np.nextafter(pivot, dtype(end)) for end in (-np.inf, np.inf)),
        np.nan,
        np.inf,
    )
    threshold = float(str(pivot))
    table = pa.table({"y": outcomes, name: scores})
    options = {reading: True} if reading not in ("risk", "lab") else {}
    result = metrics.analyse(
        table.to_pandas(),
        label="y",
        score=name,
        threshold=round(expit(threshold), digits) if reading == "logits" else threshold,
        recalibrate=method,
        no_missing_values=True,
        **options,
    )
    if method and is_recalibrated_in_view:
        result = result[f"{name} (recalibrated)"]

    assert_rule_matches(result, table)


def build_derived_table(kind):
    logits, outcomes = generate_logits()
    risks = expit(logits).round(1)
    three_logits = np.column_stack([-logits, logits, 0 * logits]).round(1)
    classes = np.where(outcomes, "dog", np.where(np.arange(ROW_COUNT) % 2, "cat", "fox"))
    match kind:
        case "confidence":
            columns = {"prediction_label": (risks > 0.5) * 1}
            columns["prediction_score"] = np.maximum(risks, 1 - risks).round(1)
        case "softmax" | "value":
            values = three_logits if kind == "softmax" else softmax(three_logits, axis=1)
            prefix = "logit" if kind == "softmax" else "prob"
            columns = {f"{prefix}_{c}": values[:, i] for i, c in enumerate(["cat", "dog", "fox"])}
            return pa.table({"label": classes, **columns})
        case "grades":
            columns = {"risk": np.array(["Low", "medium ", "HIGH"])[np.digitize(risks, [0.3, 0.7])]}
        case "words":
            columns = {"prediction": np.where(risks > 0.5, "Yes", "No")}
        case "booleans":
            columns = {"prediction": risks > 0.5}
        case "formatted":
            columns = {"risk": [f"{100 * risk:.1f} %".replace(".", ",") for risk in risks]}
        case "codes":
            columns = {"risk": np.where(np.arange(ROW_COUNT) % 9, risks, 999)}
    return pa.table({"label": outcomes, **columns})


@pytest.mark.parametrize(
    ("kind", "method", "options"),
    [
        ("confidence", "confidence", {"threshold": 0.2, "recalibrate": "logistic"}),
        ("softmax", "softmax", {"positive": "dog", "threshold": 0.3}),
        ("value", "value", {"positive": ["dog", "fox"], "threshold": 0.3}),
        ("grades", "lookup", {"threshold": 2, "recalibrate": "isotonic"}),
        ("words", "lookup", {}),
        ("booleans", "lookup", {}),
        ("formatted", "number", {"threshold": 30, "recalibrate": "intercept"}),
        ("codes", "number", {"threshold": 0.3, "grey_zone": "0.1,0.6"}),
    ],
)
def test_rule_repeats_the_derivation_of_a_score(kind, method, options):
    table = build_derived_table(kind)
    result = metrics.analyse(table.to_pandas(), label="label", **options)

    assert json.loads(result.rule())["rules"][0]["score"]["method"] == method
    assert_rule_matches(result, table)
    assert_test_cases_pass(result)


@pytest.mark.parametrize(
    ("roll_up", "reading"),
    [("max", "lower_is_positive"), ("mean", ""), ("mean", "logits"), ("first", ""), ("last", "")],
)
def test_rule_rolls_rows_up_to_patients(roll_up, reading):
    logits, outcomes = generate_logits()
    scores = {"logits": logits, "lower_is_positive": expit(-logits)}.get(reading, expit(logits))
    scores = np.where(np.arange(ROW_COUNT) % 11 == 3, np.nan, scores.round(1))
    patients = [None if index % 13 == 12 else f"P{index // 2}" for index in range(ROW_COUNT)]
    # In float64, this patient's mean is just below the threshold.
    scores[:2] = 0.1, 0.7
    table = pa.table({"y": outcomes, "score": scores, "patient's id": patients})
    result = metrics.analyse(
        table.to_pandas(),
        label="y",
        score="score",
        id="patient's id",
        unit="patient",
        score_roll_up=roll_up,
        threshold=0.4,
        recalibrate="logistic",
        **{reading: True} if reading else {},
    )

    assert_rule_matches(result, table, "patient's id")
    assert_test_cases_pass(result)


def test_zones_have_the_sizes_that_the_product_reports():
    logits, outcomes = generate_logits()
    table = pa.table({"y": outcomes, "score": -logits.round(1)})
    result = metrics.analyse(table.to_pandas(), lower_is_positive=True, grey_zone=(1.0, -0.5))
    zones = {name: getattr(result.zones(), name) for name in ("ruled_out", "grey", "ruled_in")}

    for outputs in run_engines(result, table).values():
        sizes = outputs["zone"].value_counts().to_dict()
        assert sizes == {name: zone.positives + zone.negatives for name, zone in zones.items()}


def test_each_outcome_has_its_own_threshold_and_mapping():
    (first, effusion), (second, mass) = generate_logits(1), generate_logits(2)
    columns = {"Effusion": effusion, "Mass": mass}
    table = pa.table(columns | {"Effusion_prob": expit(first), "Mass_prob": expit(second)})
    result = metrics.analyse(
        table.to_pandas(), label=list(columns), constraint="recall>=80%", recalibrate="logistic"
    )
    reopened = metrics.analyse(table.to_pandas(), analysis=result.save())

    assert reopened.rule() == result.rule()
    for outputs in run_engines(result, table).values():
        for name, part in result.analysis.get_outcome_analyses().items():
            expected = part.predictions.mark_flagged(part.threshold.value)
            risks = part.dataset.models[f"{name}_prob (recalibrated)"].scores
            assert outputs[f"flag_{name.lower()}"].tolist() == expected.tolist()
            assert outputs[f"risk_{name.lower()}"].tolist() == pytest.approx(risks)


def test_sqlite_gives_no_decision_for_text_and_fails_without_the_column():
    logits, outcomes = generate_logits()
    query = metrics.analyse(pd.DataFrame({"y": outcomes, "score": logits}), threshold=-1).rule(
        "sql"
    )
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame({"score": ["NA", "0.5", "-2"]}).to_sql("predictions", database)
        assert [row[-1] for row in database.execute(query)] == [None, 1, 0]
        database.execute("ALTER TABLE predictions RENAME score TO other")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(query)


def test_rule_states_what_it_leaves_to_the_engineer():
    stays = metrics.analyse(demo="ward", snooze=6)
    logits, outcomes = generate_logits()
    lists = pd.DataFrame({"label": outcomes, "probs": [[1 - p, p] for p in expit(logits)]})
    vectors = metrics.analyse(lists.assign(age=range(ROW_COUNT)), filter="age>=20")

    assert "snooze of 6 hours is not applied" in str(json.loads(stays.rule())["rules"][0]["limits"])
    limits = " ".join(json.loads(vectors.rule())["rules"][0]["limits"])
    assert 'Pass their items as "probs[0]" and "probs[1]"' in limits
    assert "applies no filter" in limits
    assert_test_cases_pass(vectors)


def test_report_command_writes_each_language(tmp_path):
    paths = [tmp_path / f"rule.{suffix}" for suffix in ("json", "sql", "py")]
    outputs = [argument for path in paths for argument in ("-o", str(path))]

    assert main(["report", "--demo", "nhanes", *outputs]) == 0
    result = metrics.analyse(demo="nhanes")
    expected = [result.rule(language) for language in ("json", "sql", "python")]
    assert [path.read_text("utf-8") for path in paths] == expected
