"""Interval formulas against other libraries."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest, chi2
from sklearn.metrics import fbeta_score
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.proportion import confint_proportions_2indep

from benchmarks.coverage.gaps import build_audit
from metrics import from_counts
from metrics.analyses.fairness.rates import Rate
from metrics.core import formulas
from metrics.core.counts import Counts
from metrics.core.intervals import compute_koopman_interval
from tests.support.strategies import cell_counts

PAIRS = [(56, 70, 48, 80), (9, 10, 3, 10), (5, 56, 1, 29), (1, 400, 30, 35)]


def get_bounds(estimate):
    return estimate.low, estimate.high


def build_table(hits_a, size_a, hits_b, size_b):
    return {"tp": hits_a, "fn": size_a - hits_a, "fp": hits_b, "tn": size_b - hits_b}


@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
@pytest.mark.parametrize("hits", [0, 1, 18, 25])
@pytest.mark.parametrize(("ours", "theirs"), [("wilson", "wilson"), ("clopper-pearson", "exact")])
def test_proportions_match_scipy(level, hits, ours, theirs):
    actual = from_counts(tp=hits, fn=25 - hits, fp=3, tn=4, level=level, proportions=ours)

    expected = binomtest(hits, 25).proportion_ci(level, theirs)
    assert get_bounds(actual["recall"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("pair", PAIRS)
def test_newcombe_and_koopman_match_statsmodels(pair):
    arrays = np.array(pair, dtype=float)

    difference = confint_proportions_2indep(*pair, method="newcomb")
    ratio = confint_proportions_2indep(*pair, method="score", compare="ratio", correction=False)
    a, b = (Rate(successes / size, size) for successes, size in arrays.reshape(2, 2))
    assert a.compute_difference_interval(b, 0.95) == pytest.approx(difference)
    assert compute_koopman_interval(*arrays, 0.95) == pytest.approx(ratio, rel=1e-4)


def test_koopman_is_open_on_the_side_of_a_zero_rate():
    low, high = compute_koopman_interval(
        np.array([0.0, 5]), np.array(20.0), np.array([5.0, 0]), np.array(20.0), 0.95
    )

    assert (low[0], high[1]) == (0, np.inf)
    assert high[0] == pytest.approx(1 / low[1])


@pytest.mark.parametrize("pair", PAIRS)
def test_youden_matches_agresti_caffo(pair):
    actual = from_counts(**build_table(*pair))["youden"]

    expected = confint_proportions_2indep(*pair, method="agresti-caffo")
    assert get_bounds(actual) == pytest.approx(expected)


@pytest.mark.parametrize("pair", PAIRS)
def test_the_plain_log_method_matches_statsmodels(pair):
    cells = build_table(*pair)
    actual = from_counts(**cells, ratios="log")

    theirs = Table2x2([[cells["tp"], cells["fn"]], [cells["fp"], cells["tn"]]])
    assert get_bounds(actual["lr_positive"]) == pytest.approx(theirs.riskratio_confint())
    assert get_bounds(actual["dor"]) == pytest.approx(theirs.oddsratio_confint())


@pytest.mark.parametrize(("positives", "widened"), [(5, True), (29, True), (30, False)])
def test_only_a_small_class_widens_the_log_method(positives, widened):
    cells = build_table(4, positives, 20, 100)

    default, plain = (from_counts(**cells, **m)["lr_positive"] for m in ({}, {"ratios": "log"}))

    assert (default.low < plain.low and default.high > plain.high) == widened
    assert (default == plain) != widened


def test_the_variance_of_lift_is_the_delta_methods():
    counts = Counts.from_cells(30, 20, 140, 10)

    expected = counts.compute_variance(lambda c: np.log(formulas.compute_lift(c)))
    assert formulas.compute_lift_log_variance(counts) == pytest.approx(expected)


def test_f1_maps_wilson_on_the_jaccard_index():
    jaccard = np.array(binomtest(30, 30 + 20 + 10).proportion_ci(method="wilson"))

    actual = from_counts(tp=30, fp=20, tn=140, fn=10)["f1"]

    assert get_bounds(actual) == pytest.approx(2 * jaccard / (1 + jaccard))


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_f_beta_matches_scikit_learn(beta):
    expected = fbeta_score([1, 0, 0, 1], [1, 1, 0, 0], beta=beta, sample_weight=[30, 20, 140, 10])

    actual = from_counts(tp=30, fp=20, tn=140, fn=10, beta=beta)["f_beta"]

    assert actual.value == pytest.approx(expected)


def test_equalized_odds_corrects_only_its_lower_limit():
    tables = Counts.from_cells(900, 100, 900, 100), Counts.from_cells(60, 30, 270, 40)

    actual = build_audit(tables).get_gaps("equalized_odds").estimates.get_estimate(1)

    # The recall gap is 0.3, and there is no gap in false alarms.
    corrected, plain = (
        confint_proportions_2indep(900, 1000, 60, 100, method="newcomb", alpha=alpha)
        for alpha in (0.025, 0.05)
    )
    assert get_bounds(actual) == pytest.approx((corrected[0], plain[1]))


def test_koopmans_limits_only_widen_on_fewer_units():
    random = np.random.default_rng(0)
    sizes = np.rint(10 ** random.uniform(1, 6, (2, 20_000)))
    hits = np.maximum(np.rint(sizes * random.beta(0.5, 0.5, sizes.shape)), 1)
    table = np.array([hits[0], sizes[0], hits[1], sizes[1]])
    design_effects = np.repeat(random.choice([1, 1.01, 1.5, 8], sizes.shape), 2, axis=0)

    low, high = compute_koopman_interval(*table, 0.95)

    outer_low, outer_high = compute_koopman_interval(*table / design_effects, 0.95)
    assert (low >= outer_low * (1 - 1e-9)).all()
    assert (high <= outer_high * (1 + 1e-9)).all()


def bisect_lowest_ratio(x, m, y, n, level):
    """Where the chi-squared statistic, with both rates fitted under a ratio, becomes critical."""
    with localcontext(prec=80):
        x, m, y, n = map(Decimal, (x, m, y, n))
        low, high = Decimal("1e-30"), x / m / (y / n) if y else Decimal("1e30")
        for _ in range(60):
            ratio = (low * high).sqrt()
            middle = ratio * (m + y) + x + n
            b = 2 * (x + y) / (middle + (middle**2 - 4 * ratio * (m + n) * (x + y)).sqrt())
            a = ratio * b
            variance = a * (1 - a) / m + ratio**2 * b * (1 - b) / n
            rejected = (x / m - ratio * y / n) ** 2 > Decimal(chi2.ppf(level, 1)) * variance
            low, high = (ratio, high) if rejected else (low, ratio)
    return float(low)


@given(st.tuples(*[cell_counts] * 4), st.sampled_from([1, 8]), st.sampled_from([0.5, 0.95, 0.9999]))
def test_koopman_matches_a_search_in_high_precision(cells, design_effect, level):
    x, misses, y, others = cells
    assume(x and y + others)
    table = x / design_effect, (x + misses) / design_effect, y, y + others

    low, _ = compute_koopman_interval(*np.array(table), level)

    assert low == pytest.approx(bisect_lowest_ratio(*table, level), rel=1e-6, abs=0)
