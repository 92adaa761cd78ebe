"""From scores to a review list, and from the completed list to the analysis."""

import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from metrics import InputError, analyse, plan_review
from tests.support.app import run_page

DATA = Path(__file__).resolve().parents[2] / "data"
GENERATOR = np.random.default_rng(0)
SCORES = GENERATOR.beta(0.4, 3, 3000).round(3)
COHORT = pd.DataFrame(
    {
        "patient_id": [f"{index:06}" for index in range(3000)],
        "score": SCORES,
        "risk_band_id": (SCORES * 5).astype(int),
        "sex": GENERATOR.choice(["Female", "Male"], 3000),
    }
)
TRUTH = pd.Series(GENERATOR.random(3000) < SCORES, COHORT.patient_id)


@pytest.fixture(scope="module")
def plan():
    return plan_review(COHORT, threshold=0.2, budget=300)


def complete_list(frame):
    return frame.assign(Outcome=np.where(TRUTH[frame.patient_id], "Yes", "No"))


def compute_expected_recall(plan, frame):
    scores = COHORT.set_index("patient_id").score[frame.patient_id].to_numpy()
    weights = np.zeros(len(frame))
    for band in plan.to_dict()["bands"]:
        inside = (band["lowest_score"] <= scores) & (scores <= band["highest_score"])
        weights[inside] = band["size"] / inside.sum()
    return recall_score(frame.Outcome == "Yes", scores >= 0.2, sample_weight=weights)


def test_the_list_is_seeded_shuffled_and_blind(plan):
    frame = plan.draw_list()

    assert list(frame) == ["Item", "patient_id", "Outcome", "Review key"]
    assert frame["Review key"].str.len().nunique() == 1
    assert abs(np.corrcoef(frame.Item, SCORES[frame.patient_id.astype(int)])[0, 1]) < 0.15
    assert frame.equals(plan.draw_list())
    assert not frame.equals(plan_review(COHORT, threshold=0.2, budget=300, seed=1).draw_list())


@pytest.mark.parametrize("reviewed_count", [300, 120])
def test_the_completed_list_needs_no_option(plan, reviewed_count):
    frame = complete_list(plan.draw_list())
    frame.loc[reviewed_count:, "Outcome"] = ""

    result = analyse(frame.sort_values("patient_id").to_csv(index=False).encode())

    expected = compute_expected_recall(plan, frame[:reviewed_count])
    assert result.threshold == 0.2
    assert result.metrics["recall"].value == pytest.approx(expected)
    assert sum(result.counts.values()) == pytest.approx(3000, abs=2)
    assert result.analysis.attribute == "sex"


def test_a_saved_analysis_of_a_list_reopens(plan, tmp_path):
    frame = complete_list(plan.draw_list())
    result = analyse(frame)
    result.save(tmp_path / "saved.json")

    assert analyse(frame, analysis=tmp_path / "saved.json").counts == result.counts


def test_an_unweighted_analysis_keeps_the_weights_of_a_list(plan, run_cli, tmp_path):
    frame = complete_list(plan.draw_list())
    frame.to_csv(review := tmp_path / "review.csv", index=False)
    complete_list(COHORT).to_csv(first := tmp_path / "first.csv", index=False)
    analyse(first, threshold=0.2, no_weight=True).save(saved := tmp_path / "saved.json")
    expected = pytest.approx(compute_expected_recall(plan, frame))

    reopened = analyse(review, analysis=saved)
    retested = run_cli("evaluate", str(first), "--threshold=0.2", f"--test-on={review}")

    assert reopened.metrics["recall"].value == expected
    assert f"{expected.expected:.1%} (" in retested.out


@pytest.mark.parametrize(
    "options",
    [
        {"score": ["a", "b"], "model": "b", "threshold": 0.7},
        {"score": "a", "lower_is_positive": True, "threshold": 0.3, "prevalence": 0.3},
        {"score": "a", "unit": "patient", "threshold": 0.7},
    ],
)
def test_a_list_of_every_unit_gives_the_full_analysis(options):
    generator = np.random.default_rng(1)
    patients = generator.integers(0, 60, 120)
    scores = {name: generator.random(120).round(1).astype("float32") for name in "ab"}
    cohort = pd.DataFrame({"patient_id": patients, **scores})
    cohort.loc[:5, "b"] = np.nan
    frame = plan_review(cohort, budget=120, **options).draw_list()

    actual = analyse(frame.assign(Outcome=frame.patient_id % 3 == 0))

    expected = analyse(cohort.assign(outcome=patients % 3 == 0), **options)
    assert actual.counts == expected.counts
    assert actual.metrics["recall"].low == pytest.approx(expected.metrics["recall"].low)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda f: f.assign(Outcome=""), "Fill in"),
        (lambda f: f[:3], "those are unknown"),
        (lambda f: f.drop(columns="Outcome"), "lost its column"),
        (lambda f: pd.concat([f, f[:1]]), "repeats item 1"),
        (lambda f: f.assign(Item=f.Item[::-1].to_numpy()), "sorted separately"),
        (lambda f: f.assign(**{"Review key": f["Review key"].str[:-4]}), "changed"),
    ],
)
def test_a_damaged_list_names_the_cause(plan, edit, message):
    with pytest.raises(InputError, match=message):
        analyse(edit(complete_list(plan.draw_list())))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SCORES, {}, "either a number of charts"),
        (SCORES, {"budget": 3}, "at least 16"),
        (SCORES, {"width": 0.001}, "Reviewing all 3,000"),
        (SCORES, {"budget": 50, "threshold": 2}, "flags no row"),
        (SCORES * 900, {"budget": 50}, "expected prevalence"),
        (np.sort(SCORES), {"budget": 50}, "row numbers would reveal"),
        (COHORT, {"budget": 50, "keep": "score"}, "a reviewer may see"),
    ],
)
def test_an_impossible_plan_names_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        plan_review(data, **options).draw_list()


def test_the_workbook_keeps_text_and_returns_through_the_command_line(run_cli, tmp_path):
    source, target = tmp_path / "scores.csv", tmp_path / "review.xlsx"
    COHORT.assign(note="=1+1").to_csv(source, index=False)
    command = ["plan", str(source), "--threshold=0.2", "--budget=200", "-o", str(target)]

    planned = run_cli(*command, "--keep=patient_id", "--keep=note", "--format=json")
    book = openpyxl.load_workbook(io.BytesIO(target.read_bytes()))
    for _, patient, note, outcome, _ in book.active.iter_rows(min_row=2):
        assert (note.value, note.data_type) == ("=1+1", "s")
        outcome.value = "Yes" if TRUTH[patient.value] else "No"
    book.save(target)

    assert planned.json["budget"] == 200
    assert "may hold outcomes" in run_cli(*command).err
    recall = run_cli("evaluate", str(target), "--format=json").json["models"]["score"]["metrics"]
    assert recall["recall"]["low"] < recall_score(TRUTH, SCORES >= 0.2) < recall["recall"]["high"]


def test_the_demo_shows_the_naive_corrected_and_full_recall(run_cli):
    adults = pd.read_csv(DATA / "nhanes_diabetes.csv")
    truth, flagged = adults.Diabetes == "Yes", adults["Logistic model"] >= 0.2
    reviewed = pd.read_csv(DATA / "nhanes_review.csv")["Diabetes on review"].notna()
    full, naive = recall_score(truth, flagged), recall_score(truth[reviewed], flagged[reviewed])

    output = run_cli("evaluate", "--demo=review", "--format=markdown").out

    corrected = analyse(demo="review").metrics["recall"]
    row = output.partition("Naive and corrected")[2].partition("Recall")[2].splitlines()[0]
    assert all(f"{value:.1%}" in row for value in (naive, corrected.value, full))
    assert corrected.low < full < corrected.high < naive


def test_the_page_plans_for_a_width():
    app = run_page("plan_review", COHORT.assign(outcome=TRUTH.to_numpy()))

    app.session_state["plan-choices"] |= {"goal": "Interval width", "width": 0.001}

    assert "Raise the target" in app.run().error[0].value


def test_the_page_samples_patients():
    cohort = COHORT.assign(patient_id=np.arange(3000) // 3, outcome=TRUTH.to_numpy())
    app = run_page("plan_review", cohort)

    app.session_state["plan-choices"] |= {
        "unit": "patient",
        "goal": "Interval width",
        "width": 0.01,
    }

    assert "all 1,000" in app.run().error[0].value.replace("\\", "")
