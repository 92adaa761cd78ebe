import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from metrics.errors import InputError
from metrics.io.cells import identifiers
from metrics.selection import NO_COLUMN
from tests.support.datasets import count_cells, get_notice_text, load_dataset, summarize_dataset


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "patient": [f"p{i}" for i in rng.integers(0, 60, 300)],
            "label": rng.choice([0, 0, 0, 1, np.nan], 300),
            "score": rng.random(300),
        }
    )
    return frame.assign(score=frame["score"].mask(rng.random(300) < 0.4))


@pytest.mark.parametrize("score_rule", ["max", "mean", "first", "last"])
@pytest.mark.parametrize("label_rule", ["any", "first", "last"])
def test_roll_up_agrees_with_pandas(visits, score_rule, label_rule):
    # A row with a blank outcome counts if another row of its patient has one.
    labelled = visits[visits.groupby("patient")["label"].transform("count") > 0]
    by_patient = labelled.groupby("patient", sort=False)
    expected = by_patient.agg({"label": label_rule, "score": score_rule}).dropna()

    dataset = load_dataset(
        visits, unit="patient", score_roll_up=score_rule, label_roll_up=label_rule
    )

    model, flow = dataset.models["score"], dataset.flows["score"]
    assert model.cohort.labels.tolist() == expected["label"].astype(bool).tolist()
    assert model.scores == pytest.approx(expected["score"].to_numpy(), rel=1e-12)
    assert model.cohort.design.clusters is None
    assert (flow.rows_read, flow.rows_used) == (300, labelled["score"].count())
    assert (flow.patients_read, flow.patients_used) == (visits["patient"].nunique(), len(expected))


def test_when_lower_is_positive_a_patient_takes_their_lowest_score():
    dataset = load_dataset(
        "patient,label,score\na,1,9\na,1,2\nb,0,7", unit="patient", lower_is_positive=True
    )

    assert dataset.models["score"].scores.tolist() == [2, 7]


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_the_mean_of_equal_scores_is_that_score(dtype):
    scores = np.append(np.arange(1, 100) / 100, 1 / 3).astype(dtype)
    repeats = 3 + np.arange(100) % 9
    frame = pd.DataFrame({"patient": range(100), "label": 1, "score": scores})

    dataset = load_dataset(
        frame.loc[frame.index.repeat(repeats)], unit="patient", score_roll_up="mean"
    )

    assert dataset.models["score"].scores.tolist() == scores.tolist()


def test_a_mean_on_the_threshold_is_flagged():
    dataset = load_dataset(
        "patient,label,score\na,1,.1\na,1,.7", unit="patient", score_roll_up="mean"
    )

    assert dataset.models["score"].mark_flagged(0.4).tolist() == [True]


@pytest.mark.parametrize("right", [8, 10])
def test_ten_patients_with_ten_rows_each(right):
    rows = [f"p{i},{i % 2},{0.9 if (i % 2) == (i < right) else 0.1}\n" for i in range(10)]
    text = "patient_id,label,score\n" + "".join(rows) * 10

    by_row, by_patient = load_dataset(text), load_dataset(text, unit="patient")

    assert (by_row.cohort.size, by_row.cohort.people) == (100, 10)
    assert np.bincount(by_row.cohort.design.clusters).tolist() == [10] * 10
    assert sum(count_cells(by_patient.models["score"], 0.5)[::2]) == right
    assert "some patients have several rows" in get_notice_text(by_row, "repeats")
    assert "too narrow" in get_notice_text(load_dataset(text, id=NO_COLUMN), "repeats")


def test_an_identifier_that_does_not_repeat_among_used_rows_leaves_them_independent():
    dataset = load_dataset("patient,label,score\na,1,.9\na,,.8\nb,0,.1\nb,0,\n")

    assert dataset.cohort.design.clusters is not None
    assert dataset.models["score"].cohort.design.clusters is None
    assert (
        load_dataset("key,label,score\n007,1,.9\n7,0,.1\n", id="key").cohort.design.clusters is None
    )


@pytest.mark.parametrize("unit", ["row", "patient"])
def test_a_row_without_an_identifier_is_its_own_patient(unit):
    dataset = load_dataset(
        "patient,label,score\na,1,.9\n a,1,.8\n,0,.1\n,0,.2\nNA,0,.3\nNA,0,.4", unit=unit
    )

    assert dataset.cohort.people == dataset.flows["score"].patients_read == 5


def test_attributes_that_conflict_are_reported_but_blanks_are_no_conflict():
    text = "patient,label,score,sex\na,1,.9,\na,0,.8,F\nb,0,.1,M\nb,0,.2,F\nc,0,.3,\n"

    dataset = load_dataset(text, unit="patient")

    assert summarize_dataset(dataset)["sex"] == ["F", "M", "(missing)"]
    assert '"sex" differs between the rows of 1 patient.' in get_notice_text(dataset, "conflicts")
    assert "outcome differs between the rows of 1 patient." in get_notice_text(dataset, "conflicts")


def test_counting_patients_needs_an_identifier():
    with pytest.raises(InputError, match="--id"):
        load_dataset("label,score\n1,.9\n0,.1", unit="patient")


@pytest.mark.parametrize(
    "written",
    [
        int,
        str,
        float,
        hex,
        lambda i: f"P{i // 2:0{1 + 2 * (i % 2)}}",
        "P{}".format,
        "{:05}".format,
        lambda i: i * 10**12 - 5,
        lambda i: i or None,
    ],
)
def test_identifier_codes_agree_with_pandas(written, monkeypatch):
    monkeypatch.setattr(identifiers, "_MAX_UNPARTITIONED_ROWS", 10)
    values = [written(int(i)) for i in np.random.default_rng(0).integers(0, 80, 200)]

    codes = identifiers.encode_identifiers(pa.chunked_array([values[:70], values[70:]]))

    actual = pd.factorize(pd.Series(codes).mask(codes < 0))[0]
    assert actual.tolist() == pd.factorize(pd.Series(values))[0].tolist()
