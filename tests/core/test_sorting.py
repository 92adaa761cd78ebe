"""The kernels, against the NumPy calls that they replace."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from metrics.core._kernels import argsort_stable, count_above
from metrics.core.cohort import Cohort
from metrics.core.design import Design
from metrics.core.ranking import Ranking

SIZE = 70_001
RANDOM = np.random.default_rng(0)
EVEN = RANDOM.random(SIZE)
SCORES = {
    "distinct": EVEN,
    "signed": RANDOM.normal(size=SIZE) * 1e6,
    "tied": EVEN.round(2),
    "both zeros": RANDOM.normal(size=SIZE).round(),
    "single precision": EVEN.astype(np.float32),
    "apart in the last digits": 1 - EVEN * 1e-11,
    "partly saturated": 1 / (1 + np.exp(-40 * RANDOM.normal(size=SIZE))),
    "extended precision": 1 + EVEN.astype(np.longdouble) * 1e-15,
}


@pytest.mark.parametrize("name", SCORES)
def test_the_order_is_that_of_a_stable_argsort(name):
    assert np.array_equal(argsort_stable(SCORES[name]), np.argsort(SCORES[name], kind="stable"))


@given(arrays(float, st.integers(0, 40), elements=st.floats(allow_nan=False)), st.integers(0, 99))
def test_scores_that_are_a_last_digit_apart_keep_their_order(scores, seed):
    with np.errstate(over="ignore"):
        beside = [np.nextafter(scores, end) for end in (-np.inf, np.inf)]
    scores = np.random.default_rng(seed).permutation(np.concatenate([scores, *beside]))

    assert np.array_equal(argsort_stable(scores), np.argsort(scores, kind="stable"))


@pytest.mark.parametrize("name", SCORES)
def test_counting_the_cuts_above_a_score_is_searchsorted_from_the_other_end(name):
    scores = SCORES[name]
    maximum = np.finfo(float).max if scores.dtype == float else 1e30

    for cuts in (
        np.arange(1001) / 1000,
        scores[:500],
        [-np.inf, *scores[:3], np.inf],
        [-maximum, 0.5, maximum],
        [0, 5e-324],
        [np.inf],
        [],
    ):
        cuts = np.unique(np.array(cuts, dtype=scores.dtype))
        expected = len(cuts) - np.searchsorted(cuts, scores, side="right")
        assert np.array_equal(count_above(cuts, scores), expected)


@pytest.mark.parametrize("patients", [None, np.arange(SIZE) // 3])
def test_a_large_ranking_counts_as_a_plain_comparison_does(patients):
    labels, thresholds = SCORES["signed"] > 5e5, [0, 0.3, EVEN[7], 1]

    actual = Ranking(Cohort(labels=labels, design=Design(clusters=patients)), EVEN).compute_counts(
        thresholds
    )

    assert actual.tp.tolist() == [(EVEN[labels] >= item).sum() for item in thresholds]
    assert actual.fp.tolist() == [(EVEN[~labels] >= item).sum() for item in thresholds]
