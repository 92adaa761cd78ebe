"""Inputs that span several blocks, against pandas and SciPy."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, rankdata

import metrics
from metrics import Methods
from metrics.analyses.calibration import summary
from metrics.analyses.fairness.groups import split_by_attribute
from metrics.analyses.threshold_selection import compute_zones
from metrics.settings import GreyZone

ROWS = 251_234


@pytest.fixture(scope="module")
def frame():
    """Some scores tie, and the patients fill several blocks."""
    random = np.random.default_rng(0)
    patient = random.integers(ROWS // 3, size=ROWS)
    risk = (random.random(ROWS // 3)[patient] + random.random(ROWS)) / 2
    outcome = random.random(ROWS // 3)[patient] < risk
    scores = {"score_a": risk.round(6), "score_b": ((3 * risk + random.random(ROWS)) / 4).round(5)}
    site = random.choice(["North", "South", "East"], ROWS)
    return pd.DataFrame({"patient_id": patient, "outcome": outcome, **scores, "site": site})


def compute_delong_by_patient(frame, score):
    """The area, and each patient's total of centred placement values, from midranks."""
    y, scores = frame.outcome.to_numpy(), frame[score].to_numpy(float)
    above, influence = rankdata(scores), np.empty(len(y))
    for own, sign in ((y, 1), (~y, -1)):
        placement = (above[own] - rankdata(scores[own])) / (~own).sum()
        influence[own] = (
            sign * (placement - placement.mean()) / np.sqrt(own.sum() * (own.sum() - 1))
        )
    area = (above[y] - rankdata(scores[y])).mean() / (~y).sum()
    return area, pd.Series(influence).groupby(frame.patient_id.to_numpy()).sum().to_numpy()


def assert_normal_interval(actual, value, influence):
    margin = norm.ppf(0.975) * np.sqrt(influence @ influence)
    assert (actual.value, actual.high - actual.value) == pytest.approx((value, margin), rel=1e-9)


@pytest.mark.parametrize("by_patient", [True, False])
def test_areas_and_their_difference_equal_delong_from_midranks(frame, by_patient):
    rows = frame if by_patient else frame.assign(patient_id=np.arange(ROWS))
    (a, of_a), (b, of_b) = (
        compute_delong_by_patient(rows, name) for name in ("score_a", "score_b")
    )

    result = metrics.analyse(rows, areas="delong")

    assert_normal_interval(result["score_a"].metrics["auroc"], a, of_a)
    assert_normal_interval(result.comparisons()[0].differences["auroc"], a - b, of_a - of_b)


@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize("precision", ["float16", "float64"])
def test_a_group_holds_exactly_its_own_rows(frame, lower_is_positive, precision):
    rows = frame.astype({"score_a": precision})
    result = metrics.analyse(
        rows, score="score_a", group="site", lower_is_positive=lower_is_positive
    )

    members = split_by_attribute(result.analysis.predictions, "site").members

    assert sorted(members) == ["East", "North", "South"]
    for name, member in members.items():
        own = rows[rows.site == name]
        actual = np.stack([member.scores, member.cohort.labels, member.cohort.design.clusters])
        expected = own[["score_a", "outcome", "patient_id"]].to_numpy(float).T
        np.testing.assert_array_equal(
            actual[:, np.lexsort(actual)], expected[:, np.lexsort(expected)]
        )
        assert member.ranking.auroc == pytest.approx(
            abs(lower_is_positive - compute_delong_by_patient(own, "score_a")[0])
        )


@pytest.mark.parametrize("edges", [[0.5], np.arange(1, 200) / 200])
def test_the_design_effect_of_bins_equals_sums_of_residuals(frame, edges):
    predictions = metrics.analyse(frame, score="score_a").analysis.predictions
    bins = np.searchsorted(edges, frame.score_a, side="right")
    residuals = frame.outcome - frame.outcome.groupby(bins).transform("mean")
    expected = (residuals.groupby(frame.patient_id).sum() ** 2).sum() / (residuals**2).sum()

    actual = summary.compute_bins(predictions, Methods(), np.array(edges))

    assert expected > 1.5
    assert actual.design_effect == pytest.approx(expected)


def test_the_top_zone_equals_the_table_at_its_threshold(frame):
    result = metrics.analyse(frame, score="score_a", threshold=0.7)

    actual = compute_zones(
        result.analysis.predictions, GreyZone(rule_out=0.3, rule_in=0.7), Methods()
    ).ruled_in.share

    expected = result.metrics["flag_rate"]
    assert (actual.low, actual.high) == pytest.approx((expected.low, expected.high), rel=1e-12)


def test_a_full_analysis_keeps_few_bytes_for_each_row(frame):
    metrics.analyse(frame[:1000], score="score_a").to_dict()
    result = metrics.analyse(frame, score="score_a")
    tracemalloc.start()
    try:
        result.to_dict()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    # At 10M rows, each byte here is 10 MB.
    assert kept / ROWS < 100
