"""The fast paths against slow and obvious ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from sklearn.metrics import average_precision_score, roc_auc_score

from metrics import METRICS, Methods
from metrics.core.areas import compute_auroc_influence, compute_average_precision_influence
from metrics.core.counts import Base, Counts
from metrics.core.ranking import Ranking
from tests.support.strategies import THRESHOLDS, draw_frames, expand_counts, rank_frame


def mark_cells(frame, threshold):
    y, flagged = frame.y_true, frame.y_score >= threshold
    return pd.concat([y & flagged, ~y & flagged, ~y & ~flagged, y & ~flagged], axis=1)


@given(draw_frames())
def test_counts_equal_a_direct_count(frame):
    rows = expand_counts(frame).reset_index()

    actual = rank_frame(frame).compute_counts(THRESHOLDS)

    expected = [mark_cells(rows, threshold).sum() for threshold in THRESHOLDS]
    np.testing.assert_array_equal(np.transpose(actual.cells), expected)


def assert_sums_over_patients(counts, rows, thresholds):
    for index, threshold in enumerate(thresholds):
        item = mark_cells(rows, threshold).groupby(rows.patients).sum().to_numpy()
        contributing = [
            np.count_nonzero(Counts.from_cells(*item.T).get_base_size(base)) for base in Base
        ]
        np.testing.assert_array_equal(np.transpose(counts.cells)[index], item.sum(axis=0))
        np.testing.assert_array_equal(counts.clusters.products[index], item.T @ item)
        np.testing.assert_array_equal(counts.clusters.patients[index], contributing)


@pytest.mark.parametrize("compute_counts", [Ranking.compute_counts, Ranking.compute_counts_once])
@given(draw_frames())
def test_cluster_sums_equal_sums_over_patients(compute_counts, frame):
    counts = compute_counts(rank_frame(frame), THRESHOLDS[::3])
    assume(counts.clusters is not None)

    assert_sums_over_patients(counts, expand_counts(frame).reset_index(), THRESHOLDS[::3])


@pytest.mark.parametrize("compute_counts", [Ranking.compute_counts, Ranking.compute_counts_once])
@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize("patients", [40, 90_000])
def test_cluster_sums_hold_for_many_rows_and_one_patient_with_half_of_them(
    compute_counts, lower_is_positive, patients
):
    random, size, sign = np.random.default_rng(0), 250_000, -1 if lower_is_positive else 1
    owner = np.where(random.random(size) < 0.5, 7, random.integers(patients, size=size))
    scores = random.random(size).round(3).astype(np.float32)
    rows = pd.DataFrame({"y_true": random.random(size) < scores, "y_score": scores})
    rows["patients"] = owner
    thresholds = [0.7, np.inf, 0.2, 0.7, 0.20001, -np.inf]

    ranking = rank_frame(rows.assign(y_score=sign * scores), lower_is_positive=lower_is_positive)
    counts = compute_counts(ranking, sign * np.array(thresholds))

    assert_sums_over_patients(counts, rows, thresholds)


@pytest.mark.parametrize("name", METRICS)
def test_gradients_equal_finite_differences(name):
    def formula(counts):
        return METRICS[name].compute(counts, Methods())

    cells, steps = np.array([[30.0], [20], [140], [10]]), np.eye(4) * 1e-4

    expected = (
        formula(Counts.from_cells(*cells + steps)) - formula(Counts.from_cells(*cells - steps))
    ) / 2e-4

    assert Counts.from_cells(*cells[:, 0]).compute_gradient(formula) == pytest.approx(
        expected, abs=1e-8
    )


@pytest.mark.parametrize(
    ("influence_of", "area"),
    [
        (compute_auroc_influence, roc_auc_score),
        (compute_average_precision_influence, average_precision_score),
    ],
)
@pytest.mark.parametrize("seed", range(6))
def test_influence_equals_finite_differences_of_scikit_learn(influence_of, area, seed):
    random = np.random.default_rng(seed)
    labels, weights = random.permutation(20) < 8, random.integers(1, 4, 20)
    scores = random.integers(3 + seed**2, size=20)
    ranking = rank_frame({"y_true": labels, "y_score": scores, "counts": weights})

    def compute_area(extra):
        return area(labels, scores, sample_weight=weights + extra)

    expected = (
        np.array([compute_area(step) - compute_area(-step) for step in np.eye(20) * 1e-4]) / 2e-4
    )
    if influence_of is compute_auroc_influence:
        # DeLong's variance divides by one less than the size of each class.
        size = np.where(labels, weights[labels].sum(), weights[~labels].sum())
        expected *= np.sqrt(size / (size - 1))

    influence = influence_of(ranking.compute_levels())

    assert influence.value == pytest.approx(compute_area(0))
    actual = influence.expand_to_rows(labels[ranking.order])
    assert actual == pytest.approx(np.asarray(expected)[ranking.order], abs=1e-8)
    aggregated, variance = influence.by_level, weights @ expected**2
    assert aggregated.variance == pytest.approx(variance)
    assert aggregated.informative == pytest.approx(variance**2 / (weights @ expected**4))
