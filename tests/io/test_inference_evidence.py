"""Synthetic tables whose values settle a reading that their column names leave open."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from metrics.errors import AmbiguousInputError
from tests.support.datasets import get_notice_text, load_dataset

ROW_COUNT = 200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def y(rng):
    return (rng.random(ROW_COUNT) < 0.4).astype(int)


@pytest.fixture
def draw_scores(y, rng):
    """Return a function that draws the probabilities of one more model of `y`."""
    signal = 2 * y - 1 + rng.normal(size=ROW_COUNT)
    return lambda: expit(signal + rng.normal(0, 0.5, ROW_COUNT)).round(9)


def load_columns(columns):
    return load_dataset(pd.DataFrame(columns).to_csv(index=False))


def test_binary_column_among_models_is_a_model(y, rng, draw_scores):
    dataset = load_columns(
        {
            "Random Forest": draw_scores(),
            "Arbre": draw_scores().round(),
            "fumeur": rng.integers(0, 2, ROW_COUNT),
            "Logistique": draw_scores(),
            "target": y,
        }
    )

    assert list(dataset.models) == ["Random Forest", "Logistique", "Arbre"]
    assert '"fumeur"' in get_notice_text(dataset, "unused_columns")


def test_rank_ensemble_is_a_model_but_a_rank_is_not(y, draw_scores):
    first, second = draw_scores(), draw_scores()
    ranks = rankdata([first, second], axis=1) / ROW_COUNT
    dataset = load_columns(
        {
            "y_true": y,
            "oof_rf": first,
            "oof_knn": second,
            "oof_rank_ensemble": ranks.mean(axis=0),
            "rf_rank": ranks[0],
        }
    )

    assert list(dataset.models) == ["oof_rf", "oof_knn", "oof_rank_ensemble"]
    assert '"rf_rank"' in get_notice_text(dataset, "unused_columns")


@pytest.mark.parametrize("label", ["flood_label", "flooded"])
def test_thresholded_scores_are_not_outcomes(label, y, draw_scores):
    p = draw_scores()
    flags = {"predicted_class_threshold_0.50": p >= 0.5, "alert": p >= 0.4}

    assert load_columns({label: y, "probability": p, **flags}).selection.label == label


def test_perfectly_separated_outcome_stays_a_candidate(y, rng, draw_scores):
    smoker, p = rng.integers(0, 2, ROW_COUNT), (y + draw_scores()) / 2

    with pytest.raises(AmbiguousInputError, match="--label relapsed"):
        load_columns({"smoker": smoker, "relapsed": y, "probability": p})


def test_only_class_with_a_probability_is_positive(y, draw_scores):
    dataset = load_columns({"actual": np.array(["B", "M"])[y], "probability_M": draw_scores()})

    assert dataset.selection.positive == "M"
    assert dataset.cohort.labels.tolist() == y.tolist()


@pytest.mark.parametrize(
    ("classes", "score"),
    [
        (["B", "M"], "probability_B"),  # the outcomes contradict the name
        (["malignant", "benign"], "p_benign"),
        ([2, 1], "prob_1"),
        (["ER positive", "triple negative"], "score"),
    ],
)
def test_unclear_positive_class_is_a_question(classes, score, y, draw_scores):
    with pytest.raises(AmbiguousInputError, match="is the positive class"):
        load_columns({"actual": np.array(classes)[y], score: draw_scores()})


@pytest.mark.parametrize(
    "classes", [["1:tested_negative", "2:tested_positive"], ["Cancer absent", "Cancer present"]]
)
def test_classes_that_differ_in_yes_and_no(classes, y, draw_scores):
    dataset = load_columns({"actual": np.array(classes)[y], "score": draw_scores()})

    assert dataset.selection.positive == classes[1]


@pytest.mark.parametrize("stem", ["log_score", "joint_score"])
def test_unnormalised_class_pair_is_not_a_model(stem, y, rng, draw_scores):
    p, offset = draw_scores(), rng.normal(-12, 3, ROW_COUNT)
    pair = {f"{stem}_0": offset + np.log(1 - p), f"{stem}_1": offset + np.log(p)}

    dataset = load_columns({"actual": y, "posterior_0": 1 - p, "posterior_1": p, **pair})

    assert list(dataset.models) == ["posterior_1"]


def test_column_next_to_the_predictions_is_offered_first(y, rng, draw_scores):
    p, features = draw_scores(), {f"Type{i}": rng.integers(0, 2, ROW_COUNT) for i in range(25)}
    outputs = {"prediction_label": p.round(), "prediction_score": np.maximum(p, 1 - p)}

    with pytest.raises(AmbiguousInputError) as error:
        load_columns({**features, "Response": y, **outputs})

    assert error.value.readings[0].changes == {"label": "Response"}


@pytest.mark.parametrize("keys", [{}, {"patient": np.arange(ROW_COUNT) // 2}])
@pytest.mark.parametrize(
    ("copied", "is_reported"),
    [([3, 90, 41], False), ([40, 41, 42], True), (range(0, ROW_COUNT, 4), True)],
    ids=["few and scattered", "consecutive", "many"],
)
def test_equal_rows(keys, copied, is_reported, y, draw_scores):
    frame = pd.DataFrame({**keys, "outcome": y, "risk": draw_scores()})

    dataset = load_columns(pd.concat([frame, frame.iloc[list(copied)]]))

    assert bool(get_notice_text(dataset, "duplicates")) == is_reported
