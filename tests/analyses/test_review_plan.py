import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from metrics import Methods, sweep
from metrics.analyses import review_plan
from metrics.core.cohort import Cohort
from metrics.dataset.predictions import Predictions


def build_bands(scores, threshold, prevalence=None, **attributes):
    cohort = Cohort(labels=np.ones(len(scores), bool))
    attributes = {"scale": "probability", **attributes}
    model = Predictions(name="score", cohort=cohort, scores=scores, **attributes)
    risks = review_plan.anticipate_risks(model, prevalence, None)
    return review_plan.build_score_bands(model, threshold, risks)


SCORES = np.random.default_rng(0).beta(0.3, 3, 20_000)
BANDS = build_bands(SCORES, 0.3)


def test_a_band_that_is_exhausted_passes_its_share_to_the_others():
    shares, sizes = np.array([[0.6, 0.3, 0.1, 1e-6]]), np.array([10, 500, 500, 500])

    actual = review_plan.allocate_in_proportion(shares, sizes, 92)

    assert actual.tolist() == [[10, 60, 20, 2]]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 20), max_size=200), st.integers(16, 250))
def test_the_budget_is_spent_and_every_band_is_sampled(values, budget):
    scores = np.array([0, 20, *values]) / 20
    bands = build_bands(scores, 0.5)

    allocation = review_plan.allocate_budget(bands, budget, Methods())
    sample = allocation.draw_sample(0)

    assert len(set(sample)) == len(sample) == min(budget, len(scores))
    assert (np.bincount(bands.codes[sample]) >= np.minimum(bands.sizes, 2)).all()
    assert (bands.is_flagged[bands.codes] == (scores >= 0.5)).all()
    assert all(0 < width <= 1 for width in allocation.widths.values())


def test_random_sample_width_matches_scipy_wilson():
    bands = build_bands(np.repeat([0.1, 0.8], [8000, 2000]), 0.5)
    expected = binomtest(160, 240).proportion_ci(method="wilson")

    allocation = review_plan.allocate_budget(bands, 1000, Methods())

    assert allocation.random_widths["recall"] == pytest.approx(expected.high - expected.low)


def test_expected_widths_match_simulated_reviews():
    allocation = review_plan.allocate_budget(BANDS, 600, Methods())
    weights, tables = (BANDS.sizes / allocation.sample_sizes)[BANDS.codes], []
    for seed in range(40):
        rows = allocation.draw_sample(seed)
        labels = np.random.default_rng(seed + 100).random(600) < SCORES[rows]
        tables.append(sweep(labels, SCORES[rows], thresholds=[0.3], sample_weight=weights[rows]))

    for name, expected in allocation.widths.items():
        actual = np.mean([table[f"{name}_high"] - table[f"{name}_low"] for table in tables])
        assert actual == pytest.approx(expected, rel=0.06)
        assert actual < allocation.random_widths[name]


def test_the_budget_for_a_width_is_just_enough():
    budget = review_plan.find_budget(BANDS, 0.15, Methods())

    enough, fewer = (review_plan.allocate_budget(BANDS, n, Methods()) for n in (budget, budget - 1))

    assert max(enough.widths.values()) <= 0.15 < max(fewer.widths.values())


def test_scores_that_are_not_risks_are_planned_from_their_ranks():
    plain = build_bands(SCORES * 900, 270, 0.03, scale="other")
    mirrored = build_bands(-SCORES, -0.3, 0.03, scale="other", lower_is_positive=True)

    assert plain.prevalence == pytest.approx(0.03, rel=1e-3)
    assert (plain.codes == mirrored.codes).all()
