"""Small inputs that other tools get wrong."""

import math

import numpy as np
import pytest

import metrics
from metrics.core import reasons


def sweep_at(threshold, labels, scores, **options):
    return metrics.sweep(labels, scores, [threshold], **options).iloc[0]


def get_cells(row):
    return row.tp, row.fp, row.tn, row.fn


def test_a_score_on_the_threshold_is_flagged():
    assert get_cells(sweep_at(0.5, [1, 0], [0.5, 0.2])) == (1, 0, 1, 0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
@pytest.mark.parametrize("lower", [False, True])
def test_every_hundredth_meets_itself(dtype, lower):
    grid = np.arange(101) / 100

    table = metrics.sweep([1] * 101, grid.astype(dtype), grid, lower_is_positive=lower)

    assert table.tp.tolist() == [k + 1 if lower else 101 - k for k in range(101)]


def test_no_threshold_splits_a_tie():
    table = metrics.sweep([1, 0], [0.5, 0.5])

    assert (table.accuracy.max(), table.f1.max()) == pytest.approx((0.5, 2 / 3))


def test_equal_scores_have_the_prevalence_as_average_precision():
    labels = np.arange(10_000) == 0

    assert metrics.average_precision(labels, np.ones(10_000)).value == pytest.approx(0.0001)


def test_a_tiny_lead_separates_the_classes():
    labels, scores = [1, 0, 0], [1e-10, 0, 0]

    assert metrics.auroc(labels, scores).value == 1
    assert metrics.sweep(labels, scores).accuracy.max() == 1


def test_curve_and_area_use_the_named_positive_class():
    labels, scores = ["case", "control"], [0.9, 0.1]

    assert metrics.auroc(labels, scores, positive="case").value == 1
    assert get_cells(sweep_at(0.5, labels, scores, positive="case")) == (1, 0, 1, 0)


def test_reversed_scores_are_never_flipped_unasked():
    labels, scores = [0, 0, 1, 1], [0.9, 0.8, 0.2, 0.1]

    assert metrics.auroc(labels, scores).value == 0
    assert metrics.auroc(labels, scores, lower_is_positive=True).value == 1


def test_one_class_gives_reasons_in_place_of_numbers():
    actual = metrics.from_counts(tp=4, fp=0, tn=0, fn=0)
    areas = [area([1, 1], [0.2, 0.9]) for area in (metrics.auroc, metrics.average_precision)]

    assert actual["recall"].value == 1
    for undefined in (actual["specificity"], actual["mcc"], *areas):
        assert math.isnan(undefined.value)
        assert undefined.reason == reasons.NO_NEGATIVES


def test_a_rare_outcome_flatters_only_accuracy():
    actual = metrics.from_counts(tp=10, fp=990, tn=999_000, fn=0)

    shown = [f"{actual[name].value:.1%}" for name in ("accuracy", "precision", "f1")]
    assert shown == ["99.9%", "1.0%", "2.0%"]


def test_ten_of_ten_is_not_certain():
    recall = metrics.from_counts(tp=10, fp=0, tn=0, fn=0)["recall"]

    assert (recall.low, recall.high) == pytest.approx((0.722, 1), abs=5e-4)


def test_scores_out_of_100_need_no_rescaling():
    assert sweep_at(50, [0, 1], [20, 80]).accuracy == 1


def test_a_threshold_between_integers():
    assert get_cells(sweep_at(2.5, [0, 0, 1, 1, 1], [1, 2, 3, 4, 5])) == (3, 0, 2, 0)


@pytest.mark.parametrize(("right", "expected"), [(8, (0.49, 0.94)), (10, (0.72, 1))])
def test_ten_identical_rows_count_as_one_patient(right, expected):
    patients = np.repeat(np.arange(10), 10)
    labels = patients % 2 == 0

    row = sweep_at(0.5, labels, labels == (patients < right), patients=patients)

    assert (row.accuracy_low, row.accuracy_high) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("largest", range(2, 40))
def test_with_no_errors_each_patient_counts_once(largest):
    patients = np.repeat(np.arange(10), [largest, *range(1, 10)])

    row = sweep_at(0.5, patients % 2, patients % 2, patients=patients)

    assert row.accuracy_low == pytest.approx(0.7225, abs=1e-4)


def test_billions_do_not_overflow():
    small = metrics.from_counts(tp=354, fp=38, tn=80, fn=12)
    large = metrics.from_counts(tp=354 * 10**10, fp=38 * 10**10, tn=80 * 10**10, fn=12 * 10**10)

    for name, actual in large.items():
        assert (actual.low, actual.high) == pytest.approx((small[name].value,) * 2, rel=1e-4)
