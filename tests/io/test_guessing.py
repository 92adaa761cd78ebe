import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metrics.errors import InputError
from metrics.io import find_candidates, infer_selection, prepare, read_table
from metrics.selection import NO_COLUMN, Selection
from tests.support.datasets import load_dataset

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"
VALUES = {
    "yes_no": [1, 0, 0, 1, 0, 0],
    "risk": [0.9, 0.2, 0.1, 0.7, 0.4, 0.3],
    "whole": [34, 51, 77, 60, 19, 45],
    "repeating": [1, 1, 2, 3, 3, 4],
    "word": [*"abbaab"],
}


def make_table(**kinds):
    return read_table(pd.DataFrame({name: VALUES[kind] for name, kind in kinds.items()}))


@pytest.mark.parametrize(
    "name",
    ["age", "Age (years)", "patientID", "MRN", "encounter_id", "n", "count", "weight", "year"],
)
def test_some_numbers_are_never_taken_for_a_score(name):
    table = make_table(label="yes_no", **{name: "whole"})

    assert infer_selection(table).scores is None
    with pytest.raises(InputError, match="--score"):
        prepare(table)


@pytest.mark.parametrize(
    ("kinds", "label", "scores"),
    [
        ({"predicted_label": "yes_no", "true_label": "yes_no"}, "true_label", ("predicted_label",)),
        ({"male": "yes_no", "sepsis": "yes_no", "a": "risk", "b": "risk"}, "sepsis", ("a", "b")),
        ({"died": "yes_no", "lactate": "whole", "age": "whole"}, "died", ("lactate",)),
        ({"y": "yes_no", "risk": "risk", "bmi": "whole", "model_version": "whole"}, "y", ("risk",)),
        ({"smoker": "yes_no", "died": "yes_no", "score": "risk"}, None, None),
    ],
)
def test_label_and_scores(kinds, label, scores):
    guessed = infer_selection(make_table(**kinds))

    assert (guessed.label, guessed.scores) == (label, scores)


def test_an_outcome_is_found_when_its_only_positive_is_outside_the_sample():
    frame = pd.DataFrame({"sepsis": [0] * 10_000, "risk": 0.5})
    frame.loc[700, "sepsis"] = 1

    assert prepare(read_table(frame)).cohort.labels.nonzero()[0].tolist() == [700]


@pytest.mark.parametrize(
    ("name", "kind", "role"),
    [
        ("Patient ID", "repeating", "id"),
        ("subject_id", "repeating", "id"),
        ("patient_id", "whole", None),
        ("site_id", "repeating", None),
        ("patient_age", "repeating", None),
        ("count", "whole", "count"),
        ("n", "whole", None),
        ("platelet_count", "whole", None),
    ],
)
def test_identifier_and_count(name, kind, role):
    guessed = infer_selection(make_table(label="yes_no", score="risk", **{name: kind}))

    expected = {"id": NO_COLUMN, "count": NO_COLUMN} | ({role: name} if role else {})
    assert {"id": guessed.id, "count": guessed.count} == expected


def test_a_resolved_selection_is_complete_and_stable():
    table = make_table(Label="yes_no", Score="risk", Sex="word", Age="whole")

    guessed = infer_selection(table, Selection(label=" label", lower_is_positive=True))

    assert guessed == infer_selection(table, guessed)
    assert guessed == Selection(
        label="Label",
        positive="1",
        scores=("Score",),
        groups=("Sex", "Age"),
        id=NO_COLUMN,
        count=NO_COLUMN,
        model_column=NO_COLUMN,
        site=NO_COLUMN,
        fold=NO_COLUMN,
        lower_is_positive=("Score",),
        bands={"Age": (40, 60)},
    )


def test_a_missing_column_lists_those_there_are():
    with pytest.raises(InputError, match=r'no column "risk".*"label", "score"'):
        prepare(make_table(label="yes_no", score="risk"), Selection(scores=("risk",)))


def test_candidates_leave_out_what_cannot_serve():
    frame = pd.DataFrame({"ill": [0, 1] * 300, "s": [i / 600 for i in range(600)]})
    table = read_table(frame.assign(who=[f"p{i}" for i in range(600)]))

    offered = find_candidates(table)

    assert offered["label"] == offered["count"] == offered["filters"] == ("ill",)
    assert offered["scores"] == offered["groups"] == ("ill", "s")
    assert offered["id"] == ("ill", "who")
    assert (table.count_levels("ill"), table.count_levels("who")) == ({"0": 300, "1": 300}, None)


@pytest.mark.skipif(not REFERENCE.is_dir(), reason="the reference data sets are not here")
@pytest.mark.parametrize("name", ["adnex", "asah", "compas", "readmission"])
def test_published_data_sets_need_only_their_positive_class(name):
    expected = json.loads((REFERENCE / f"{name}.expected.json").read_text())
    columns = expected["columns"]

    dataset = load_dataset(REFERENCE / f"{name}.csv", positive=columns["positive_label"])

    assert list(dataset.models) == columns["scores"]
    assert dataset.selection.id == (columns["patient_id"] or NO_COLUMN)
    assert (dataset.cohort.size, dataset.cohort.labels.sum()) == (
        expected["n"],
        expected["n_positive"],
    )
    assert dataset.cohort.people == (expected["n_patients"] or expected["n"])


def test_another_class_s_column_is_no_model_but_a_numbered_model_is():
    y, risk = [0, 1, 0, 1], np.array([0.1, 0.8, 0.4, 0.7])

    classes = read_table(pd.DataFrame({"y": y, "prob_0": 1 - risk, "prob_1": risk}))
    models = read_table(pd.DataFrame({"y": y, "score_0": risk**2, "score_1": risk}))

    assert infer_selection(classes).scores == ("prob_1",)
    assert infer_selection(models).scores == ("score_0", "score_1")
