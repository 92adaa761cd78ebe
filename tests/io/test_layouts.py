"""One known sample, written as each tool writes it, gives the known scores or a question."""

import numpy as np
import pandas as pd
import pytest

from metrics.errors import AmbiguousInputError
from metrics.io import get_outcome_states, prepare, read_table
from metrics.settings import Selection
from tests.support.datasets import get_notice_text, load_dataset

ROW_COUNT = 80
OUTCOME_NAMES = ["label", "target", "y_true", "outcome", "actual", "Churn", "ground_truth", "Class"]
SCORE_NAMES = ["score", "probability", "y_prob", "pred", "risk", "p_churn", "xgb"]


def build_layouts(y, p, rng):
    """Return the columns of each layout. Layouts with several rows per case repeat the sample."""
    label, score = rng.choice(OUTCOME_NAMES), rng.choice(SCORE_NAMES)
    other = rng.choice([name for name in OUTCOME_NAMES if name != "label"])
    flag, q, index = (p >= 0.5).astype(int), np.round(1 - p, 4), np.arange(len(y))
    confidence, offset = np.maximum(p, q), rng.normal(0, 3, len(y))
    logits = np.column_stack([offset, offset + np.log(p / (1 - p))])
    names, upper = np.array(["no", "yes"]), np.array(["NEGATIVE", "POSITIVE"])
    folds = np.char.add("Fold", (index % 5 + 1).astype(str))
    twice = np.tile(index, 2)

    def format_lists(matrix):
        return [str(row) for row in np.asarray(matrix).tolist()]

    return {
        "plain": {label: y, score: p},
        "scikit-learn": {label: y, "y_pred": flag, "proba_0": q, "proba_1": p},
        "pipeline": {other: y, "label": upper[flag], "score": confidence},
        "pipeline indices": {other: y, "label": [f"LABEL_{f}" for f in flag], "score": confidence},
        "trainer": {"label_ids": y, "predictions": format_lists(logits)},
        "logit columns": {label: y, "logit_0": logits[:, 0], "logit_1": logits[:, 1]},
        "pycaret 3": {label: y, "prediction_label": flag, "prediction_score": confidence},
        "pycaret 2": {other: y, "Label": flag, "Score": confidence},
        "pycaret raw": {label: y, "prediction_score_0": q, "prediction_score_1": p},
        "weka": {"actual": names[y], "predicted": names[flag], "prediction": confidence},
        "h2o": {label: y, "predict": (p >= 0.3).astype(int), "p0": q, "p1": p},
        "autogluon": {label: names[y], "no": q, "yes": p},
        "spark": {
            "label": y * 1.0,
            "features": format_lists(rng.normal(size=(len(y), 2))),
            "rawPrediction": format_lists(logits),
            "probability": format_lists(np.column_stack([q, p])),
            "prediction": flag * 1.0,
        },
        "tidymodels": {"id": folds, ".pred_no": q, ".pred_yes": p, ".row": index, label: names[y]},
        "mlr3": {"truth": names[y], "response": names[flag], "prob.yes": p, "prob.no": q},
        "caret": {
            "obs": names[y][twice],
            "no": q[twice],
            "yes": p[twice],
            "rowIndex": twice,
            "Resample": np.char.add(folds[twice], np.repeat([".Rep1", ".Rep2"], len(y))),
        },
        "long form": {
            rng.choice(["model", "classifier", "wflow_id"]): np.repeat(["a", "b"], len(y)),
            "sample_id": twice,
            label: y[twice],
            score: np.concatenate([p, rng.random(len(y))]),
        },
        "codes": {label: [*y, -100, 1, 0], score: [*p, 0.5, 999, -1]},
    }


def add_distractors(frame, rng):
    size = len(frame)
    distractors = {
        "age": rng.integers(20, 90, size),
        "sex": rng.choice(["F", "M"], size),
        "smoker": rng.integers(0, 2, size),
        "bmi": rng.normal(27, 4, size).round(1),
        "utilisation": rng.random(size).round(3),
        "image_quality_score": rng.uniform(1, 10, size).round(1),
        "pred_spend": rng.uniform(100, 5000, size).round(1),
        "STUDYID": "ABC-01",
    }
    frame = frame.assign(**{k: v for k, v in distractors.items() if rng.random() < 0.35})
    return frame[rng.permutation(frame.columns)]


def test_every_layout_gives_the_known_sample_or_a_question():
    rng, questions, total_count = np.random.default_rng(0), [], 0
    for _ in range(8):
        y = (rng.random(ROW_COUNT) < 0.4).astype(int)
        p = np.clip(1 / (1 + np.exp(1 - 2 * y - rng.normal(size=ROW_COUNT))), 0.01, 0.99).round(4)
        for name, columns in build_layouts(y, p, rng).items():
            frame = add_distractors(pd.DataFrame(columns), rng)
            table, total_count = read_table(frame.to_csv(index=False).encode()), total_count + 1
            context = f"{name}: {list(frame.columns)}"
            try:
                dataset = prepare(table)
            except AmbiguousInputError:
                questions.append(context)
                continue
            model = next(iter(dataset.models.values()))
            repeat_count = 2 if name == "caret" else 1
            assert model.cohort.labels.tolist() == np.tile(y, repeat_count).tolist(), context
            assert model.scores == pytest.approx(np.tile(p, repeat_count), abs=1e-9), context
            assert model.cohort.people == ROW_COUNT, context
            assert prepare(table, dataset.selection).selection == dataset.selection, context
    print(f"{total_count - len(questions)} of {total_count} tables needed no question")
    assert len(questions) <= 0.15 * total_count, questions


def test_outcome_values_that_are_not_listed_are_excluded():
    text = b"grade,score\nA,.9\nB,.8\nC,.3\nD,.2\nUnknown,.5\n"
    selection = {"label": "grade", "positive": "A", "other_positives": ("B",)}

    assert load_dataset(text, **selection).cohort.labels.tolist() == [True, True, False, False]
    dataset = load_dataset(text, **selection, negatives=("D",))
    assert '"C", "Unknown"' in get_notice_text(dataset, "unknown_outcomes")
    states = get_outcome_states(read_table(text), dataset.selection)
    assert list(states.values()) == ["positive", "positive", "excluded", "negative", "excluded"]


def test_logits_are_offered_and_converted():
    text = "y,score\n1,2.5\n0,-1.5\n1,0\n"

    assert get_notice_text(load_dataset(text), "maybe_logits")
    scores = load_dataset(text, logits=True).models["score"].scores
    assert scores == pytest.approx([0.92414, 0.18243, 0.5], abs=1e-5)


def test_raw_scores_derives_nothing():
    text = "y,pred,confidence\n1,1,.9\n0,0,.8\n0,1,.6\n1,0,.7\n"

    assert load_dataset(text).models["confidence"].scores.tolist() == [0.9, 0.2, 0.6, 0.3]
    assert load_dataset(text, raw_scores=True).models["confidence"].scores.tolist() == [
        0.9,
        0.8,
        0.6,
        0.7,
    ]


def test_a_list_whose_order_the_outcomes_contradict_is_a_question():
    text = 'y,probs\ncat,"[0.1, 0.9]"\ndog,"[0.8, 0.2]"\ncat,"[0.3, 0.7]"\n'

    with pytest.raises(AmbiguousInputError, match="--score-class 1"):
        load_dataset(text, positive="cat")
    assert load_dataset(text, positive="cat", score_class="1").models["probs"].scores[0] == 0.9


def test_another_positive_class_selects_its_own_column():
    table = read_table(b"y,p_cat,p_dog,p_fox\ncat,.7,.2,.1\ndog,.1,.6,.3\nfox,.2,.3,.5\n")
    selection = prepare(table, Selection(positive="cat")).selection

    changed = Selection(**vars(selection) | {"positive": "dog", "negatives": None})
    assert prepare(table, changed).models["p_dog"].scores.tolist() == [0.2, 0.6, 0.3]


def test_stacked_models_in_different_orders_are_paired_by_key():
    text = "model,row_id,y,score\na,1,1,.9\na,2,0,.2\na,3,0,.3\nb,3,0,.4\nb,1,1,.8\n"

    model = load_dataset(text).models["b"]
    assert (model.scores.tolist(), model.scored.tolist()) == ([0.8, 0.4], [0, 2])
    assert model.cohort.rows.tolist() == [4, 3]


def test_reversal_advice_names_the_right_column():
    advice = get_notice_text(
        load_dataset("y,p0,p1\n0,.9,.1\n1,.2,.8\n", scores=("p0",)), "reversed"
    )

    assert 'use "p1"' in advice
    assert "--lower-is-positive" not in advice


def test_a_filter_answers_the_warnings_about_the_rows_that_it_excludes():
    text = "row_id,y,score,split\na,1,.9,train\na,1,.9,train\nb,0,.2,test\nc,1,.7,test\n"

    def get_kinds(split):
        notices = load_dataset(text, filters={"split": (split,)}).notices
        return {notice.kind for notice in notices if notice.export_text}

    assert {"duplicates", "training_rows"} <= get_kinds("train")
    assert not {"duplicates", "training_rows"} & get_kinds("test")


@pytest.mark.parametrize("name", ["surname", "clinic_number", "site_subject_id"])
def test_an_identifier_is_no_group_and_a_guessed_group_needs_confirming(name):
    frame = pd.DataFrame({"y": [0, 1] * 12, "score": 0.3, name: [*"abc"] * 8, "arm": [*"xxyy"] * 6})

    selection = load_dataset(frame).selection
    assert selection.groups == selection.unconfirmed_groups == ("arm",)
    assert load_dataset(frame, groups=("arm",)).selection.unconfirmed_groups == ()


def test_many_numbered_features_are_not_class_columns():
    features = np.random.default_rng(0).random((20, 250))
    frame = pd.DataFrame(features).add_prefix("f").assign(label=[0, 1] * 10, score=0.5)

    assert list(load_dataset(frame).models) == ["score"]
