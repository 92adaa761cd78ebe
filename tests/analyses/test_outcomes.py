"""Averages against scikit-learn, and their intervals against the outcomes' own."""

import numpy as np
import pytest
from sklearn import metrics as sk

from metrics import analyse
from tests.support.outcomes import FINDINGS, make_arrays, make_frame, make_softmax

THRESHOLDS = [0.2, 0.3, 0.25, 0.4]
SCORES = [f"{name}_prob" for name in FINDINGS]


def list_limits(estimates):
    return np.array([(each.value, each.low, each.high) for each in estimates.values()])


@pytest.mark.parametrize("design", [None, "weight", "count", "id"])
def test_figures_equal_scikit_learn(design):
    y_true, y_score = make_arrays()
    y_score = y_score.round(2)
    values = np.random.default_rng(1).integers(1, 90 if design == "id" else 5, size=len(y_true))
    weights = values if design in ("weight", "count") else None
    options = {design: values} if design else {}
    thresholds = dict(zip(FINDINGS, THRESHOLDS, strict=True))

    summary = analyse(y_true, y_score, label=FINDINGS, threshold=thresholds, **options).summary()

    for name, (function, predicted) in {
        "auroc": (sk.roc_auc_score, y_score),
        "average_precision": (sk.average_precision_score, y_score),
        "recall": (sk.recall_score, y_score >= THRESHOLDS),
        "precision": (sk.precision_score, y_score >= THRESHOLDS),
        "f1": (sk.f1_score, y_score >= THRESHOLDS),
    }.items():
        for average, actual in {
            None: [each.estimates[name].value for each in summary.outcomes.values()],
            "macro": summary.macro[name].value,
            "micro": summary.micro[name].value,
        }.items():
            expected = function(y_true, predicted, average=average, sample_weight=weights)
            assert actual == pytest.approx(expected, abs=1e-12)
    any_true, any_flagged = y_true.any(axis=1), (y_score >= THRESHOLDS).any(axis=1)
    estimates = summary.any_flag.estimates
    assert estimates["flag_rate"].value == pytest.approx(np.average(any_flagged, weights=weights))
    expected = sk.recall_score(any_true, any_flagged, pos_label=0, sample_weight=weights)
    assert estimates["false_positive_rate"].value == pytest.approx(1 - expected)


def test_macro_average_leaves_out_an_undefined_outcome():
    y_true, y_score = make_arrays()
    y_score[:, 0] /= 10

    macro = analyse(y_true, y_score).summary().macro["precision"]

    expected = sk.precision_score(y_true, y_score >= 0.5, average="macro", zero_division=np.nan)
    assert macro.value == pytest.approx(expected)
    assert "3 of 4 outcomes" in macro.method


@pytest.mark.parametrize(
    "options", [{}, {"id": np.arange(600) // 3}, {"weight": np.arange(600) % 4 + 1}]
)
def test_copies_of_one_outcome_add_no_information(options):
    y_true, y_score = (np.tile(array[:, :1], 5) for array in make_arrays())

    summary = analyse(y_true, y_score, threshold=0.3, **options).summary()

    own = summary.outcomes["0"].estimates
    np.testing.assert_allclose(list_limits(summary.macro), list_limits(own), atol=1e-9)
    np.testing.assert_allclose(list_limits(summary.micro), list_limits(own), atol=0.02)


def test_interval_widths_match_a_bootstrap_of_patients():
    y_true, y_score = (np.repeat(array, 3, axis=0) for array in make_arrays(400))
    summary = analyse(y_true, y_score, threshold=0.3, id=np.arange(1200) // 3).summary()

    rng, draws = np.random.default_rng(0), []
    for _ in range(400):
        rows = 3 * rng.integers(400, size=400)
        y, p = y_true[rows], y_score[rows]
        hits, ranks = (y & (p >= 0.3)).sum(axis=0), p.argsort(axis=0).argsort(axis=0)
        sizes = y.sum(axis=0)
        areas = ((ranks * y).sum(axis=0) - sizes * (sizes - 1) / 2) / (sizes * (400 - sizes))
        draws.append([(hits / sizes).mean(), hits.sum() / sizes.sum(), areas.mean()])
    estimates = summary.macro["recall"], summary.micro["recall"], summary.macro["auroc"]
    widths = [each.high - each.low for each in estimates]
    assert widths == pytest.approx(3.92 * np.std(draws, axis=0), rel=0.12)


def test_a_count_column_equals_repeated_rows():
    y_true, y_score = make_arrays(200)
    counts = np.arange(200) % 3 + 1
    counted = analyse(y_true, y_score, count=counts).summary()
    repeated = analyse(y_true.repeat(counts, axis=0), y_score.repeat(counts, axis=0)).summary()

    for average in ("macro", "micro"):
        actual, expected = (list_limits(getattr(each, average)) for each in (counted, repeated))
        np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize("unit", ["row", "patient"])
def test_outcomes_that_exclude_different_rows(unit):
    frame = make_frame().assign(patient_id=np.arange(600) // 2)
    frame.loc[:59, "Mass"] = -1
    frame.loc[580:, "Nodule_prob"] = np.nan

    summary = analyse(frame, unit=unit, threshold=0.4).summary()

    units = frame.groupby("patient_id").max() if unit == "patient" else frame
    y, p = units[FINDINGS].to_numpy(), units[SCORES].to_numpy()
    is_known = (y >= 0) & ~np.isnan(p)
    assert summary.micro["auroc"].value == pytest.approx(sk.roc_auc_score(y[is_known], p[is_known]))
    is_scored, is_flagged = ~np.isnan(p).any(axis=1), (p >= 0.4).any(axis=1)
    estimates = summary.any_flag.estimates
    assert estimates["flag_rate"].value == pytest.approx(is_flagged[is_scored].mean())
    is_normal = (y == 0).all(axis=1) & is_scored
    assert estimates["false_positive_rate"].value == pytest.approx(is_flagged[is_normal].mean())


def test_class_matrix_equals_scikit_learn():
    y_true, y_score = make_softmax(count=4)

    summary = analyse(y_true, y_score).summary()

    expected = sk.confusion_matrix(y_true, y_score.argmax(axis=1))
    np.testing.assert_array_equal(summary.matrix.counts, expected)
    assert summary.matrix.accuracy.value == pytest.approx(expected.trace() / expected.sum())
    expected = sk.roc_auc_score(y_true, y_score, multi_class="ovr")
    assert summary.macro["auroc"].value == pytest.approx(expected)
    assert analyse(*make_arrays()).summary().matrix is None


def test_scores_on_different_scales_are_not_ranked_together():
    summary = analyse(make_frame(), lower_is_positive="Mass_prob").summary()
    assert "different scales" in summary.micro["auroc"].reason
    assert summary.macro["auroc"].reason is None
