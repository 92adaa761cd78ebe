"""`analyse(y_true, y_score)`, checked against scikit-learn."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import logit
from sklearn.metrics import confusion_matrix, roc_auc_score

import metrics

RNG = np.random.default_rng(3)
SCORES = RNG.uniform(0.02, 0.98, 80)
LABELS = (RNG.random(80) < SCORES).astype(int)
SEX = RNG.choice(["F", "M"], 80)
OFFSETS = RNG.normal(size=80)
PROBABILITIES = np.column_stack([1 - SCORES, SCORES])
ALL_CLASSES = [
    sorted(
        [{"label": "NEGATIVE", "score": 1 - score}, {"label": "POSITIVE", "score": score}],
        key=lambda record: -record["score"],
    )
    for score in SCORES
]
TOP_CLASS = [records[0] for records in ALL_CLASSES]
FORMS = {
    "array": SCORES,
    "list": SCORES.tolist(),
    "column": SCORES[:, None],
    "pandas": pd.Series(SCORES),
    "polars": pl.Series(SCORES),
    "probabilities": PROBABILITIES,
    "float32": PROBABILITIES.astype(np.float32),
    "nested lists": PROBABILITIES.tolist(),
    "probability frame": pd.DataFrame(PROBABILITIES),
    "class frame": pd.DataFrame(PROBABILITIES, columns=["0", "1"]),
    "logits": np.column_stack([OFFSETS, OFFSETS + logit(SCORES)]),
    "pipeline": TOP_CLASS,
    "pipeline frame": pd.DataFrame(TOP_CLASS),
    "pipeline top_k=1": [[record] for record in TOP_CLASS],
    "pipeline top_k=None": ALL_CLASSES,
    "pipeline LABEL_1": [
        {**record, "label": f"LABEL_{int(record['label'] == 'POSITIVE')}"} for record in TOP_CLASS
    ],
}


def assert_matches_scikit_learn(result, labels=LABELS, scores=SCORES):
    tn, fp, fn, tp = confusion_matrix(labels, scores >= 0.5).ravel()
    assert result.counts == {"tp": tp, "fp": fp, "tn": tn, "fn": fn}
    assert result.metrics["auroc"].value == pytest.approx(roc_auc_score(labels, scores))


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_scores(form):
    result = metrics.analyse(LABELS, FORMS[form])
    assert len(result.models) == 1
    assert_matches_scikit_learn(result)


def test_positive_class_selects_its_column():
    names = np.where(LABELS, "sick", "healthy")
    assert_matches_scikit_learn(metrics.analyse(names, PROBABILITIES, positive="sick"))
    result = metrics.analyse(y_true=names, y_score=PROBABILITIES, positive="healthy")
    assert_matches_scikit_learn(result, 1 - LABELS, 1 - SCORES)


def test_pipeline_with_three_classes():
    rng = np.random.default_rng(0)
    matrix, classes = rng.dirichlet([1, 1, 1], 60), ["sad", "angry", "calm"]
    outcomes = np.array([rng.choice(classes, p=row) for row in matrix])
    records = [
        [{"label": classes[index], "score": row[index]} for index in np.argsort(-row)]
        for row in matrix
    ]
    options = {"positive": "sad", "negative": ["angry", "calm"]}

    result = metrics.analyse(outcomes, records, **options)

    assert_matches_scikit_learn(result, outcomes == "sad", matrix[:, 0])
    with pytest.raises(metrics.InputError, match="top_k=None"):
        metrics.analyse(outcomes, [row[0] for row in records], **options)
    with pytest.raises(metrics.InputError, match="must use the class names"):
        metrics.analyse(np.arange(60) % 3, records, positive=0, negative=[1, 2])


def test_models_groups_and_patients():
    models = {"forest": PROBABILITIES, "bert": TOP_CLASS, "llm": ALL_CLASSES, "weak": SCORES**2}
    patients = np.arange(80) // 2
    result = metrics.analyse(LABELS, models, group={"Sex": SEX}, patients=patients)

    assert result.models == list(models)
    for name in ("forest", "bert", "llm"):
        assert_matches_scikit_learn(result[name])
    assert_matches_scikit_learn(result["weak"], scores=SCORES**2)
    assert set(result.fairness("Sex").groups) == {"F", "M"}
    expected = metrics.auroc(LABELS, SCORES, patients=patients)
    assert result.metrics["auroc"].low == pytest.approx(expected.low)


def test_saved_analysis_reopens_on_the_sources_that_the_app_receives():
    result = metrics.analyse(LABELS, {"a": PROBABILITIES, "b": TOP_CLASS}, group=SEX)
    reopened = metrics.analyse(*result.sources, analysis=result.save())
    assert_matches_scikit_learn(reopened["a"])
    assert_matches_scikit_learn(reopened["b"])


def test_later_changes_to_the_arrays_do_not_reach_the_result():
    labels, scores = pd.Series(LABELS), SCORES.copy()
    result = metrics.analyse(labels, scores)
    labels.iloc[:], scores[:] = 0, 0
    assert_matches_scikit_learn(result)


def test_retest_on_arrays():
    result = metrics.analyse(LABELS[:40], SCORES[:40], group=SEX[:40])
    retest = result.retest((LABELS[40:], SCORES[40:]))
    expected = metrics.analyse(LABELS[40:], SCORES[40:]).counts
    assert retest.new.counts == expected


@pytest.mark.parametrize("function", [metrics.analyse, metrics.auroc, metrics.sweep])
def test_different_indexes_are_refused(function):
    labels = pd.Series(LABELS)
    with pytest.raises(metrics.InputError, match="different pandas indexes"):
        function(labels, pd.Series(SCORES).sort_values())
    with pytest.raises(metrics.InputError, match="different pandas indexes"):
        function(labels, SCORES, patients=pd.Series(range(80), index=range(1, 81)))


def test_third_label_needs_an_explicit_class():
    labels, scores = ["yes", "no", "unknown", "yes"], [0.9, 0.1, 0.8, 0.7]
    with pytest.raises(metrics.InputError, match=r"'unknown'.*negative="):
        metrics.auroc(labels, scores, positive="yes")
    area = metrics.auroc(labels, scores, positive="yes", negative=["no", "unknown"])
    assert area.value == roc_auc_score([1, 0, 0, 1], scores)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ((LABELS,), {}, "two arrays y_true and y_score; got ndarray"),
        ((LABELS, SCORES[1:]), {}, "80 values but y_score has 79"),
        ((LABELS, {}), {}, "at least one model"),
        ((LABELS, np.zeros((80, 2, 2))), {}, r"got shape \(80, 2, 2\)"),
        ((LABELS, [{"risk": 1}] * 80), {}, 'keys "label" and "score"'),
        ((LABELS, SCORES), {"group": "sex"}, "group must be an array"),
        ((LABELS, SCORES), {"label": "y"}, "omit it with arrays"),
        (([], []), {}, "no rows|at least one"),
    ],
)
def test_bad_arrays(data, options, cause):
    with pytest.raises(metrics.InputError, match=cause):
        metrics.analyse(*data, **options)
