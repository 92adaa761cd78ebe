from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from benchmarks.drift import Scenario, simulate_years
from metrics.analyses.periods.change_point import compute_critical_value, detect_change_points


def compute_reference_statistic(successes, trials, start, stop):
    """The root of SciPy's G statistic, less half a count on the same scale."""
    sums = np.array([[x[:start].sum(), x[start:stop].sum()] for x in (successes, trials)])
    table = [sums[0], sums[1] - sums[0]]
    root = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic ** 0.5
    rate = sums[0].sum() / sums[1].sum()
    return root - 0.5 / (rate * (1 - rate) * sums[1].prod() / sums[1].sum()) ** 0.5


@given(st.lists(st.integers(1, 39), min_size=2, max_size=6), st.floats(1, 5))
def test_the_first_detection_matches_a_loop_over_scipy_g_tests(counts, critical_value):
    successes, trials = np.array(counts, dtype=float), np.full(len(counts), 40.0)
    expected = [
        stop - 1
        for stop in range(2, len(counts) + 1)
        for start in range(1, stop)
        if compute_reference_statistic(successes, trials, start, stop) > critical_value + 1e-7
    ]

    actual = detect_change_points(successes[:, None], trials[:, None], critical_value + 1e-7)

    assert actual.detected[actual.is_found].tolist() == expected[:1]


def test_the_critical_value_of_one_look_is_the_normal_quantile():
    expected = NormalDist().inv_cdf(0.975)

    assert compute_critical_value(3, 1, 0.05) == pytest.approx(
        expected, abs=0.04
    )  # 3 standard errors


@pytest.mark.parametrize(("trial_count", "rate", "least"), [(2000, 0.5, 0.04), (10, 0.9, 0)])
def test_binomial_series_without_a_change_exceed_it_at_the_stated_rate(trial_count, rate, least):
    trials = np.broadcast_to(trial_count * np.array([[3]] + [[1]] * 12), (13, 10_000))
    successes = np.random.default_rng(1).binomial(trials, rate)

    changes = detect_change_points(successes, trials, compute_critical_value(3, 12, 0.05))

    assert least < changes.is_found.mean() <= 0.055


def test_a_temporary_change_has_a_first_and_a_last_row():
    rates = np.array([[0.8] * 3 + [0.5] * 20 + [0.8] * 20]).T
    changes = detect_change_points(200 * rates, np.full(rates.shape, 200), 3.5)

    assert (changes.first[0], changes.last[0]) == (3, 22)
    assert (changes.before[0], changes.after[0]) == pytest.approx((0.8, 0.5))


def test_simulated_years_rarely_have_a_finding_unless_recall_falls():
    assert sum(map(bool, simulate_years(Scenario(rows_per_patient=4), 20))) <= 2
    assert sum(map(bool, simulate_years(Scenario(onset=7), 20))) >= 16
