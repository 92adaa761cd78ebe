"""What the Python functions accept, and what they say about the rest."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

import metrics
from metrics import InputError

LABELS = [0, 1, 0, 1, 1, 0]
SCORES = [0.1, 0.7, 0.7, 0.9, 0.3, 0.2]
WORDS = ["yes" if label else "no" for label in LABELS]


def assert_agrees_with_scikit_learn(labels, scores, **options):
    row = metrics.sweep(labels, scores, [0.7], **options).iloc[0]
    assert (row.tp, row.fp, row.tn, row.fn) == (2, 1, 2, 1)
    for ours, theirs in [
        (metrics.auroc, roc_auc_score),
        (metrics.average_precision, average_precision_score),
    ]:
        assert ours(labels, scores, **options).value == pytest.approx(theirs(LABELS, SCORES))


@pytest.mark.parametrize(
    "labels",
    [
        LABELS,
        tuple(map(bool, LABELS)),
        np.array(LABELS) * 2 - 1,
        np.array(LABELS, dtype=np.uint8),
        np.array(LABELS, dtype=float)[:, None],
        *(pd.Series(LABELS, dtype=kind) for kind in ("Int64", "boolean", "category", object)),
        pd.Series(LABELS, dtype="int8[pyarrow]", index=range(6, 0, -1)),
        pl.Series(LABELS),
        pl.Series(LABELS).cast(pl.Boolean),
    ],
)
def test_plain_labels_in_any_container(labels):
    assert_agrees_with_scikit_learn(labels, SCORES)


@pytest.mark.parametrize(
    "labels",
    [
        WORDS,
        np.array(WORDS),
        *(pd.Series(WORDS, dtype=kind) for kind in ("str", "string", "category")),
        *(pl.Series(WORDS, dtype=kind) for kind in (pl.String, pl.Categorical)),
        ["no", "yes", "unsure", "yes", "yes", "no"],
    ],
)
def test_worded_labels_in_any_container(labels):
    assert_agrees_with_scikit_learn(labels, SCORES, positive="yes", negative=["no", "unsure"])


def test_zero_can_be_the_positive_label():
    assert_agrees_with_scikit_learn(1 - np.array(LABELS), SCORES, positive=0)


@pytest.mark.parametrize(
    "scores",
    [
        *(np.array(SCORES, dtype=kind) for kind in ("float16", "float32", "longdouble")),
        *(
            pd.Series(SCORES, dtype=kind)
            for kind in ("Float64", "Float32", "float32[pyarrow]", "category", object)
        ),
        pd.DataFrame({"score": SCORES}),
        pl.Series(SCORES, dtype=pl.Float32),
        pl.Series(map(str, SCORES)).cast(pl.Decimal(3, 2)),
    ],
)
def test_scores_in_any_container(scores):
    assert_agrees_with_scikit_learn(LABELS, scores)


@pytest.mark.parametrize(
    "patients",
    [
        ["a", "a", "b", "b", None, None],
        ["a", "a", "b", "b", np.nan, np.nan],
        pd.Series([7, 7, 8, 8, None, None], dtype="Int64"),
        pd.Series([2**60, 2**60, 2**60 + 1, 2**60 + 1, None, None], dtype="Int64"),
        pl.Series([2**60, 2**60, 2**60 + 1, 2**60 + 1, None, None]),
        pl.Series(["a", "a", "b", "b", None, None]),
    ],
)
def test_a_row_without_an_identifier_is_its_own_patient(patients):
    actual, expected = (
        metrics.sweep(LABELS, SCORES, [0.25, 0.8], patients=item)
        for item in (patients, [0, 0, 1, 1, 2, 3])
    )

    pd.testing.assert_frame_equal(actual, expected)


def test_a_count_of_zero_drops_the_row():
    counts = np.array([1] * 6 + [0], dtype=np.float16)

    assert_agrees_with_scikit_learn([*LABELS, 0], [*SCORES, 1.0], counts=counts)


def test_thresholds_from_scikit_learn_give_its_curve():
    false_alarms, recall, thresholds = roc_curve(LABELS, SCORES)

    table = metrics.sweep(LABELS, SCORES, thresholds)

    assert table.recall.tolist() == pytest.approx(recall)
    assert table.false_positive_rate.tolist() == pytest.approx(false_alarms)


@pytest.mark.parametrize("thresholds", [[], 0.5, [0.9, 0.1, 0.9]])
@pytest.mark.parametrize("options", [{}, {"patients": [0, 0, 1, 1, 2, 2], "f1_mcc": "bootstrap"}])
def test_a_sweep_has_one_row_per_threshold_in_the_order_given(thresholds, options):
    table = metrics.sweep(LABELS, SCORES, thresholds, **options)

    assert table.threshold.tolist() == np.atleast_1d(thresholds).tolist()
    assert list(table)[:7] == ["threshold", "tp", "fp", "tn", "fn", "accuracy", "accuracy_low"]


def test_the_callers_arrays_are_left_alone():
    scores, patients = np.array(SCORES), np.array([5, 5, 3, 3, 9, 9])
    scores.flags.writeable = patients.flags.writeable = False

    assert_agrees_with_scikit_learn(LABELS, scores, patients=patients)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_true": [], "y_score": []}, "There are no rows"),
        ({"y_true": [], "y_score": [], "positive": "yes"}, "There are no rows"),
        ({"y_true": [0, 1, 1]}, "y_true has 3 values but y_score has 2"),
        ({"y_true": ["a", "b"]}, "positive=. y_true holds 'a', 'b'"),
        ({"y_true": [1, 2]}, "Say which label is positive"),
        ({"y_true": [0.2, 0.8], "y_score": [0, 1]}, "y_true holds 0.2, 0.8"),
        ({"positive": "1"}, "positive='1' is not in y_true, which holds 0, 1"),
        ({"positive": [0, 1]}, "positive= takes one label"),
        ({"y_true": [1, None]}, "y_true is missing at position 1"),
        ({"y_true": ["a", np.nan], "positive": "a"}, "y_true is missing at position 1"),
        ({"y_true": pd.Series([True, None], dtype="boolean")}, "missing at position 1"),
        ({"y_true": pd.Series(["a", None], dtype="category")}, "missing at position 1"),
        ({"y_true": pl.Series([True, None])}, "missing at position 1"),
        ({"y_true": "outcome"}, "y_true must be a list, array or column, not str"),
        ({"y_score": [0.1, None]}, "y_score holds nan at position 1"),
        ({"y_score": [0.1, np.inf]}, "y_score holds inf at position 1"),
        ({"y_score": pd.Series([0.1, None], dtype="Float64")}, "nan at position 1"),
        ({"y_score": pl.Series([0.1, None])}, "nan at position 1"),
        ({"y_score": np.ma.masked_equal([0.1, -9], -9)}, "y_score has masked values"),
        ({"y_score": [0.1, "high"]}, "'high'"),
        ({"y_score": pd.to_datetime(["2020", "2021"])}, "y_score must hold real numbers"),
        ({"y_score": [[0.8, 0.2], [0.1, 0.9]]}, "pass the positive class's column"),
        ({"y_score": [[0.8], [0.1, 0.9]]}, "its entries differ in length"),
        ({"patients": [1]}, "y_true has 2 values but patients has 1"),
        ({"counts": [1, 0.5]}, "counts must be whole and zero or more, not 0.5"),
        ({"counts": [0, 0]}, "Every count is zero"),
        ({"thresholds": [np.nan]}, "thresholds holds nan"),
        ({"thresholds": [[0.1, 0.2]]}, "thresholds must be a flat list"),
        ({"level": 95}, "between 0.5 and 0.9999, not 95"),
        ({"proportions": "wald"}, "Use wilson or clopper-pearson"),
        ({"pos_label": 1}, "Unknown option 'pos_label'. The options are positive, negative"),
    ],
)
def test_bad_input_says_what_is_wrong(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        metrics.sweep(**{"y_true": [0, 1], "y_score": [0.2, 0.8]} | changes)


@pytest.mark.parametrize("bad", [-1, 2.5, None, "many", [1, 2], np.inf, 10**400])
def test_a_bad_count_is_named(bad):
    with pytest.raises(InputError, match="fp"):
        metrics.from_counts(tp=1, fp=bad, tn=1, fn=1)


def test_importing_metrics_loads_nothing_heavy():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import sys, metrics; print(*sys.modules)"],
        cwd=Path(metrics.__file__).parents[1],
        text=True,
    )

    assert not {"streamlit", "altair", "pandas", "scipy"} & set(loaded.split())
