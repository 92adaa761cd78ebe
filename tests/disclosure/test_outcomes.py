"""What the exports of several outcomes publish and withhold."""

import numpy as np
import pandas as pd
import pytest

from metrics import analyse
from tests.support.audit import find_isolated_sets
from tests.support.outcomes import FINDINGS, make_frame, make_softmax

FRAME = make_frame(1000)


def list_published(tables):
    return list(tables["Outcome counts"].dropna()["Outcome"])


def test_a_large_sample_is_published_whole():
    result = analyse(FRAME, threshold=0.3)

    tables, summary = result.tables(), result.summary()

    assert list_published(tables) == FINDINGS
    rates = tables["Outcomes at thresholds"].set_index("Outcome")
    assert rates.loc["Macro average", "Recall"] == summary.macro["recall"].value
    assert rates.loc["Any outcome", "Flag rate"] == summary.any_flag.estimates["flag_rate"].value
    assert "Every other section describes Effusion" in result.model_card()


def test_an_outcome_that_flags_a_few_people_loses_its_counts_and_the_averages():
    threshold = FRAME["Mass_prob"].nlargest(3).iloc[-1]
    result = analyse(FRAME, threshold={"Mass": threshold})

    tables = result.tables()

    assert "Mass" not in list_published(tables)
    rates = tables["Outcomes at thresholds"].set_index("Outcome")
    assert rates.loc[["Mass", "Macro average", "Micro average"], "Recall"].isna().all()
    assert "Any outcome" not in rates.index
    assert rates.loc["Mass", "Threshold"] != threshold
    assert list_published(result.change(full_detail=True).tables()) == FINDINGS


@pytest.mark.parametrize("gap", [0.002, 0.004, 0.2])
def test_twin_outcomes_cannot_be_subtracted(gap):
    thresholds = {"Nodule": 0.3, "Relapse": 0.3 + gap}
    frame = FRAME.assign(Relapse=FRAME["Nodule"], Relapse_prob=FRAME["Nodule_prob"])

    published = list_published(analyse(frame, threshold=thresholds).tables())

    flags = [frame["Nodule_prob"].to_numpy() >= thresholds[n] for n in thresholds if n in published]
    assert not list(find_isolated_sets([[flag, ~flag] for flag in flags]))
    assert ("Relapse" in published) == (gap == 0.2)


def test_an_outcome_that_lacks_one_row_does_not_reveal_it():
    frame = FRAME.assign(
        Relapse=FRAME["Effusion"].mask(FRAME.index == 0), Relapse_prob=FRAME["Mass_prob"] ** 2
    )

    areas = analyse(frame).tables()["Outcomes"].set_index("Outcome")

    assert areas.loc[["Relapse", "Macro average", "Micro average"], "Prevalence"].isna().all()


def test_a_weighted_class_matrix_is_withheld():
    result = analyse(*make_softmax(), weight=np.arange(600) % 2 + 1, threshold=0.2)
    assert result.summary().matrix is not None
    assert "Class matrix" not in result.tables()


def test_class_matrix_hides_small_cells_and_their_complements():
    y_true, y_score = make_softmax(500, count=5)
    expected = pd.crosstab(y_true, y_score.argmax(axis=1)).to_numpy()

    matrix = analyse(y_true, y_score, threshold=0.2).tables()["Class matrix"]

    actual = matrix.set_index("True class").to_numpy(float)
    is_hidden = np.isnan(actual)
    assert is_hidden[expected < 10].all()
    assert 0 < is_hidden.sum() < is_hidden.size
    np.testing.assert_array_equal(actual[~is_hidden], expected[~is_hidden])
    for row, mask in zip(expected, is_hidden, strict=True):
        assert not mask.any() or (mask.sum() > 1 and row[mask].sum() >= 10)
