"""A locked threshold is tested on data that is prepared like the first, against the locked goal."""

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.api.provenance.retest import prepare_test_data
from metrics.dataset.analysis import Analysis
from metrics.io import prepare, read_table
from metrics.settings import Selection, Settings
from tests.support.samples import count_at_threshold

OPTIONS = {"label": "outcome", "score": "risk", "threshold": 0.3, "lock": True}


@pytest.fixture
def first(frame):
    return frame[:200].assign(age=np.arange(200) % 60 + 30)


@pytest.fixture
def second(frame):
    return frame[200:].assign(age=np.arange(200) % 50 + 40)


@pytest.mark.parametrize(
    ("cohort_filter", "test_filter", "query"),
    [
        ("sex=F", None, "sex == 'F'"),
        ("age>=65", None, "age >= 65"),
        ("sex=F", "age<65", "sex == 'F' and age < 65"),
        ("age>=65", "age<65", "age < 65"),
        (["sex=F", "age>=65"], ["all", "site!=North"], "site != 'North'"),
    ],
)
def test_the_second_file_is_filtered(first, second, cohort_filter, test_filter, query):
    result = metrics.analyse(first, **OPTIONS, filter=cohort_filter).retest(second, test_filter)
    assert result.new.counts == count_at_threshold(second.query(query), 0.3)


def test_a_comparison_selects_the_test_rows_of_the_same_file(first):
    result = metrics.analyse(first, **OPTIONS, filter="age<65").retest(filter="age>=65")
    assert result.new.counts == count_at_threshold(first.query("age >= 65"), 0.3)
    assert result.independence == "separate"


def test_a_filter_that_cannot_be_applied_is_never_dropped(first, second):
    result = metrics.analyse(first, **OPTIONS, filter="sex=F")
    with pytest.raises(metrics.InputError, match='no column "sex"'):
        result.retest(second.drop(columns="sex"))
    with pytest.raises(metrics.InputError, match="Female"):
        result.retest(second.replace({"F": "Female", "M": "Male"}))


def test_unscored_rows_are_reported(run_cli, run_evaluate, first, second):
    first.to_csv("first.csv", index=False)
    second.assign(risk=second["risk"].mask(second.index < 217)).to_csv("second.csv", index=False)
    arguments = ["first.csv", "--score", "risk", "--test-on", "second.csv"]

    (exclusion,) = run_evaluate(*arguments)["models"]["risk"]["retest"]["excluded"]

    assert (exclusion["reason"], exclusion["count"]) == ("No score", 17)
    assert "Left out 17: No score" in run_cli("evaluate", *arguments).out


@pytest.mark.parametrize("coding", [{0: 1, 1: 2}, {0: "Well", 1: "Ill"}])
def test_a_differently_coded_outcome_is_a_question(run_cli, run_evaluate, first, second, coding):
    first.to_csv("first.csv", index=False)
    second.assign(outcome=second["outcome"].map(coding)).to_csv("second.csv", index=False)
    arguments = ["first.csv", "--score", "risk", "--threshold", 0.3, "--test-on", "second.csv"]

    refused = run_cli("evaluate", *arguments)
    answered = run_evaluate(*arguments, "--test-option", f"positive={coding[1]}")

    assert refused.status == 2
    assert "--test-option positive=" in refused.err
    assert answered["models"]["risk"]["retest"]["new"]["counts"] == count_at_threshold(second, 0.3)


def test_the_second_file_has_the_encoding_of_the_first(first, second):
    def encode_rows(rows):
        recoded = rows.assign(outcome=rows["outcome"].map({0: "здоров", 1: "болен"}))
        return recoded.to_csv(index=False).encode("cp1251")

    result = metrics.analyse(encode_rows(first), **OPTIONS, positive="болен", encoding="cp1251")

    assert result.retest(encode_rows(second)).new.counts == count_at_threshold(second, 0.3)


def test_the_outcome_classes_apply_to_a_file_with_fewer_values(first, second):
    def grade_outcomes(rows, positive_values):
        values = np.resize(positive_values, len(rows))
        return rows.assign(outcome=np.where(rows["outcome"], values, "Well"))

    selection = Selection(
        label="outcome", positive="Severe", other_positives=("Mild",), scores=("risk",)
    )
    table = read_table(grade_outcomes(first, ["Severe", "Mild", "Moderate"]))
    analysis = Analysis(prepare(table, selection), Settings())

    dataset = prepare_test_data(
        analysis, table, read_table(grade_outcomes(second, ["Severe", "Mild"]))
    )

    assert dataset.selection.other_positives == ("Mild",)


def test_yes_and_no_need_no_question(first, second):
    recoded = second.assign(outcome=second["outcome"].map({0: "No", 1: "Yes"}))
    assert metrics.analyse(first, **OPTIONS).retest(recoded).new.counts == count_at_threshold(
        second, 0.3
    )


def test_another_models_scores_are_not_taken_for_a_missing_column(first, second):
    result = metrics.analyse(first, **{**OPTIONS, "score": ["risk", "old risk"]})
    with pytest.raises(metrics.InputError, match='no column "risk"'):
        result.retest(second.drop(columns="risk"))


def test_the_goal_is_judged_with_the_locked_settings(first, second):
    locked = metrics.analyse(first, **OPTIONS, constraint="flags_per_week<=40", weekly_volume=500)
    (check,) = locked.change(weekly_volume=10).retest(second).new.checks
    assert not check.holds


def test_tuning_after_a_test_is_not_a_clean_pass(first, second):
    locked = metrics.analyse(first, **OPTIONS)
    assert not locked.retest(second).is_compromised
    assert not locked.change(unlock=True).change(lock=True).retest(second).is_compromised

    tuned = locked.change(unlock=True, threshold=0.1, lock=True)

    assert tuned.retest(second).is_compromised
    assert tuned.retest(second, "sex=F").is_compromised


def test_a_saved_analysis_remembers_its_tests(run_cli, first, second):
    first.to_csv("first.csv", index=False)
    second.to_csv("second.csv", index=False)
    command = ["evaluate", "first.csv", "--test-on", "second.csv", "--resamples", 0, "--lock"]
    goal = ["--score", "risk", "--constraint", "recall>=90%"]

    failed = run_cli(*command, *goal, "--threshold", 0.5, "--save-analysis", "a.json").out
    tuned = run_cli(*command, "--analysis", "a.json", "--unlock", "--threshold", 0.05).out

    assert "Not met in the test" in failed
    assert "changed after an earlier test" in tuned
    assert "not an independent test" in tuned


def test_copied_rows_are_counted_without_an_identifier():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"outcome": random.integers(0, 2, 600), "risk": random.random(600)})

    overlap = metrics.analyse(rows[:300], **OPTIONS).retest(rows[260:]).overlap

    assert (overlap.is_found, overlap.shared_count, overlap.total_count) == (True, 40, 340)


@pytest.mark.parametrize("decimals", [1, 2, 3, 4])
def test_rounded_scores_of_independent_samples_are_not_taken_for_copies(decimals):
    random = np.random.default_rng(decimals)
    risks = random.beta(2, 5, 3000).round(decimals)
    rows = pd.DataFrame({"outcome": random.random(3000) < risks, "risk": risks})

    result = metrics.analyse(rows[:2000], **OPTIONS).retest(rows[2000:])

    assert result.overlap.shared_count > 0
    assert (result.is_compromised, result.independence) == (False, "unchecked")
