import math

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve

from metrics import InputError, Methods
from metrics.analyses.calibration import fit as calibration_fit
from metrics.analyses.calibration import summary
from metrics.core.registry import SCORE_METRICS
from tests.support.builders import build_predictions

METHODS = Methods()
FITTED = ("calibration_intercept", "calibration_slope")


def draw_sample(size, slope=1.0, seed=0, centre=-1.0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(centre, 1.5, size)
    return random.random(size) < expit(slope * log_odds), expit(log_odds)


def get_interval(estimate):
    return estimate.value, estimate.low, estimate.high


@pytest.mark.parametrize(
    ("name", "column"), [("adnex", "risk"), ("adnex", "risk_recalibrated"), ("readmission", "risk")]
)
def test_summary_matches_r_and_scikit_learn(reference, name, column):
    data = reference(name)
    expected = data.expected["scores"][column]

    actual = summary.compute_calibration_summary(
        build_predictions(data.labels, data.table[column]), METHODS
    )

    assert actual["brier"].value == pytest.approx(expected["overall"]["brier"], abs=1e-9)
    fitted = expected["calibration"]
    assert actual["observed_expected"].value == pytest.approx(fitted["observed_expected"])
    for term in ("intercept", "slope"):
        interval = (fitted[term]["estimate"], *fitted[term]["ci"])
        assert get_interval(actual[f"calibration_{term}"]) == pytest.approx(interval, abs=1e-6)


def test_a_fit_over_many_blocks_matches_statsmodels():
    labels, risks = draw_sample(100_000, slope=1.3)
    fit = sm.Logit(labels, sm.add_constant(logit(risks))).fit(disp=False)

    slope = summary.compute_calibration_summary(build_predictions(labels, risks), METHODS)[
        "calibration_slope"
    ]

    assert get_interval(slope) == pytest.approx((fit.params[1], *fit.conf_int()[1]), abs=1e-7)


def test_repeated_patients_get_the_cluster_robust_variance_of_statsmodels():
    labels, risks = (np.repeat(column, 4) for column in draw_sample(300))
    patients = np.repeat(np.arange(300), 4)
    fit = sm.Logit(labels, sm.add_constant(logit(risks))).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": patients}
    )

    actual = summary.compute_calibration_summary(
        build_predictions(labels, risks, patients=patients), METHODS
    )

    assert get_interval(actual["calibration_slope"])[1:] == pytest.approx(
        fit.conf_int()[1], abs=2e-4
    )
    assert all("repeated patients" in estimate.method for estimate in actual.values())


def test_copying_each_patients_row_adds_no_certainty():
    labels, risks = draw_sample(400)
    once = build_predictions(labels, risks)
    copied = build_predictions(labels.repeat(5), risks.repeat(5), patients=np.arange(400).repeat(5))

    for name, estimate in summary.compute_calibration_summary(copied, METHODS).items():
        expected = summary.compute_calibration_summary(once, METHODS)[name]
        assert get_interval(estimate) == pytest.approx(get_interval(expected), abs=0.02), name
    single, repeated = (
        summary.compute_calibration_plot(predictions, METHODS) for predictions in (once, copied)
    )
    assert repeated.bins.observed.low == pytest.approx(single.bins.observed.low)
    assert repeated.curve.observed.low == pytest.approx(single.curve.observed.low, abs=0.03)


@pytest.mark.parametrize("with_patients", [False, True])
def test_a_count_column_equals_repeated_rows(with_patients):
    labels, risks = draw_sample(200)
    counts = np.random.default_rng(1).integers(1, 5, 200)
    patients = {"patients": np.arange(200) // 3} if with_patients else {}
    counted = build_predictions(labels, risks, counts=counts, **patients)
    expanded = build_predictions(
        labels.repeat(counts),
        risks.repeat(counts),
        **{name: codes.repeat(counts) for name, codes in patients.items()},
    )

    for name, estimate in summary.compute_calibration_summary(counted, METHODS).items():
        assert get_interval(estimate) == pytest.approx(
            get_interval(summary.compute_calibration_summary(expanded, METHODS)[name])
        )
    assert summary.compute_bins(counted, METHODS).observed.high == pytest.approx(
        summary.compute_bins(expanded, METHODS).observed.high
    )


def test_percentages_wait_until_they_are_confirmed():
    waiting = build_predictions([0, 1], [20, 80], "other")

    assert summary.looks_like_percentages(waiting)
    reasons = {
        estimate.reason
        for estimate in summary.compute_calibration_summary(waiting, METHODS).values()
    }
    assert reasons == {summary.NOT_RISKS}
    confirmed = summary.compute_calibration_summary(
        build_predictions([0, 1], [20, 80], "percent"), METHODS
    )
    assert confirmed["brier"].value == pytest.approx(0.04)


@pytest.mark.parametrize(
    ("scores", "options", "reason"),
    [
        ([-2, 3], {"scale": "other"}, summary.NOT_RISKS),
        ([0, 1], {"scale": "binary"}, summary.YES_OR_NO),
        ([0.8, 0.2], {"lower_is_positive": True}, summary.LOWER_IS_POSITIVE),
    ],
)
def test_scores_that_are_not_risks_get_an_explanation(scores, options, reason):
    predictions = build_predictions([0, 1], scores, **options)

    assert {
        estimate.reason
        for estimate in summary.compute_calibration_summary(predictions, METHODS).values()
    } == {reason}
    with pytest.raises(InputError, match=reason):
        summary.compute_calibration_plot(predictions, METHODS)


@pytest.mark.parametrize(
    ("labels", "risks", "reason"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9], calibration_fit.SEPARATED),
        ([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9], calibration_fit.SEPARATED),
        ([1, 1, 0, 0], [0.1, 0.2, 0.7, 0.9], calibration_fit.SEPARATED),
        ([0, 1, 1, 1], [0.3, 0.3, 0.3, 0.3], calibration_fit.CONSTANT),
    ],
)
def test_a_slope_with_no_finite_value_leaves_the_intercept(labels, risks, reason):
    actual = summary.compute_calibration_summary(build_predictions(labels, risks), METHODS)

    assert actual["calibration_slope"].reason == reason
    shifted = expit(actual["calibration_intercept"].value + logit(risks))
    assert shifted.sum() == pytest.approx(sum(labels))


def test_risks_of_zero_and_one_are_left_out_of_the_fit_only():
    labels, risks = draw_sample(200)
    baseline = summary.compute_calibration_summary(build_predictions(labels, risks), METHODS)
    predictions = build_predictions([*labels, 1, 0, 1], [*risks, 0, 1, 1])

    actual = summary.compute_calibration_summary(predictions, METHODS)

    assert summary.count_certain_risks(predictions) == 3
    assert [actual[name] for name in FITTED] == [baseline[name] for name in FITTED]
    assert actual["brier"].value == pytest.approx((baseline["brier"].value * 200 + 2) / 203)


def test_the_fit_converges_on_extremely_miscalibrated_risks():
    labels, risks = draw_sample(500)
    baseline = summary.compute_calibration_summary(build_predictions(labels, risks), METHODS)

    actual = summary.compute_calibration_summary(
        build_predictions(labels, expit(logit(risks) - 60)), METHODS
    )

    assert actual[FITTED[0]].value == pytest.approx(baseline[FITTED[0]].value + 60)
    assert actual[FITTED[1]].value == pytest.approx(baseline[FITTED[1]].value)


def test_bins_and_ece_match_scikit_learn_and_scipy():
    labels, risks = draw_sample(1000, slope=0.6)
    observed, predicted = calibration_curve(labels, risks, n_bins=10, strategy="quantile")
    predictions = build_predictions(labels, risks)

    actual = summary.compute_bins(predictions, METHODS)

    assert actual.observed.value == pytest.approx(observed)
    assert actual.predicted == pytest.approx(predicted)
    interval = binomtest(int(actual.positives[3]), 100).proportion_ci(method="wilson")
    assert get_interval(actual.observed.get_estimate(3))[1:] == pytest.approx(interval)
    ece = summary.compute_calibration_summary(predictions, METHODS)["ece"]
    assert ece.value == pytest.approx(np.abs(observed - predicted).mean())


def test_a_score_on_an_edge_joins_the_bin_above_in_its_own_precision():
    predictions = build_predictions([0, 1, 1], np.array([0.1, 0.7, 0.9], dtype=np.float32))

    actual = summary.compute_bins(predictions, METHODS, [0.3, 0.5, 0.7])

    assert actual.size.tolist() == [1, 2]
    assert (actual.start.tolist(), actual.end.tolist()) == ([0, 0.7], [0.3, 1])


def test_a_plot_on_a_grid_cuts_nowhere_else():
    grid = np.arange(1, 20) / 20

    actual = summary.compute_calibration_plot(build_predictions(*draw_sample(2000)), METHODS, grid)

    assert {*actual.bins.start, *actual.distribution.start} <= {0, *grid}
    assert 5 < len(actual.bins.size) <= 11
    assert actual.bins.size.sum() == actual.distribution.size.sum() == 2000


def test_the_smooth_curve_recovers_a_bent_truth():
    random = np.random.default_rng(0)
    risks = random.random(100_000)

    curve = summary.compute_calibration_plot(
        build_predictions(random.random(100_000) < risks**2, risks), METHODS
    ).curve

    assert curve.observed.value == pytest.approx(curve.predicted**2, abs=0.015)


@given(
    st.lists(
        st.tuples(st.booleans(), st.floats(0, 1), st.integers(0, 5), st.integers(1, 4)),
        min_size=1,
        max_size=30,
    ),
    st.booleans(),
)
def test_every_result_has_an_interval_or_a_reason(rows, clustered):
    labels, risks, patients, weights = zip(*rows, strict=True)
    extra = {"patients": patients, "counts": weights} if clustered else {}
    predictions = build_predictions(labels, risks, **extra)

    for name, estimate in summary.compute_calibration_summary(predictions, METHODS).items():
        assert math.isnan(estimate.value) == bool(estimate.reason)
        if not estimate.reason:
            lowest, highest = SCORE_METRICS[name].bounds
            assert lowest <= estimate.low <= estimate.value <= estimate.high <= highest
    assert (
        summary.compute_calibration_plot(predictions, METHODS).bins.size.sum()
        == predictions.cohort.size
    )


@pytest.mark.parametrize(("size", "slope"), [(50, 1.0), (400, 0.5)])
def test_intervals_cover_the_truth(size, slope):
    truth = summary.compute_calibration_summary(
        build_predictions(*draw_sample(500_000, slope, seed=10**6)), METHODS
    )
    runs = [
        summary.compute_calibration_summary(
            build_predictions(*draw_sample(size, slope, seed)), METHODS
        )
        for seed in range(400)
    ]

    for name, true in truth.items():
        assert np.mean([run[name].low <= true.value <= run[name].high for run in runs]) > 0.92, name
