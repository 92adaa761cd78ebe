import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit

import metrics
from metrics.analyses.sites.pooled import LINEARISED, TOO_FEW_SITES, pool_sites
from metrics.analyses.sites.summary import list_metrics, split_by_kind
from metrics.core.pooling import Effects, fit_random_effects
from metrics.core.registry import ALL_METRICS
from metrics.settings import Methods
from tests.support.sites import expand_tables, make_sites

TABLES = {
    "A": (80, 30, 170, 20),
    "B": (45, 60, 140, 35),
    "C": (90, 20, 80, 10),
    "D": (60, 45, 255, 40),
}


def pool_slowly(values, variances):
    """Return the mean, its limits, the prediction limits and I², by direct maximisation."""

    def compute_deviance(tau_squared):
        weights = 1 / (variances + tau_squared)
        residuals = values - np.average(values, weights=weights)
        return -np.log(weights).sum() + np.log(weights.sum()) + weights @ residuals**2

    grid = np.append(0, np.geomspace(1e-7, 1e3, 400))
    best = np.argmin(list(map(compute_deviance, grid)))
    bounds = grid[max(best - 1, 0)], grid[best + 1]
    tau_squared = optimize.minimize_scalar(
        compute_deviance, bounds=bounds, options={"xatol": 1e-12}
    ).x
    weights, degrees = 1 / (variances + tau_squared), len(values) - 1
    mean = np.average(values, weights=weights)
    variance = max(weights @ (values - mean) ** 2 / degrees, 1) / weights.sum()
    typical = degrees / (np.sum(1 / variances) - np.sum(variances**-2.0) / np.sum(1 / variances))
    limits = [
        stats.t.interval(0.95, degrees, mean, np.sqrt(variance + t)) for t in (0, tau_squared)
    ]
    return np.array([mean, *limits[0], *limits[1]]), tau_squared / (tau_squared + typical)


def get_limits(pooled):
    return [pooled.value, pooled.low, pooled.high, pooled.prediction_low, pooled.prediction_high]


def pool_frame(frame, **options):
    return (
        metrics.analyse(frame, label="y", score="score", site="hospital", **options).sites().pooled
    )


def test_pooled_auroc_matches_metafor(reference):
    directory = reference("compas").path.parent
    source = json.loads((directory / "pooling.expected.json").read_text())
    expected, score = source["pooled"], source["score"]

    result = metrics.analyse(
        directory / source["file"], label="two_year_recid", score=score, site=source["site"]
    )
    actual = result.to_dict()["models"][score]["pooled"]["auroc"]

    keys = "value", "low", "high", "prediction_low", "prediction_high"
    limits = [expected["estimate"], *expected["ci"], *expected["prediction_interval"]]
    # metafor stops iterating when tau squared changes by less than 1e-5.
    assert [actual[key] for key in keys] == pytest.approx(limits, abs=1e-4)
    assert actual["tau_squared"] == pytest.approx(expected["tau_squared"], abs=5e-5)
    assert actual["i_squared"] == pytest.approx(expected["i_squared"], abs=2e-3)


@pytest.mark.parametrize("site_count", [2, 3, 8, 200])
def test_each_column_matches_direct_maximisation(site_count):
    rng = np.random.default_rng(site_count)
    variances = rng.lognormal(-3, 1.5, (site_count, 12))
    values = rng.normal(1, np.sqrt(variances + np.linspace(0, 0.5, 12) ** 2))
    excluded = np.full((1, 12), np.nan)

    fit = fit_random_effects(
        Effects(np.vstack([values, excluded]), np.vstack([variances, excluded]))
    )

    margins = fit.compute_margins(0.95)
    actual = np.array([fit.mean, *(fit.mean + sign * m for m in margins for sign in (-1, 1))])
    for column in range(12):
        limits, i_squared = pool_slowly(values[:, column], variances[:, column])
        assert actual[:, column] == pytest.approx(limits, abs=1e-4)
        assert fit.i_squared[column] == pytest.approx(i_squared, abs=1e-4)


def test_table_metrics_are_pooled_on_their_textbook_scales():
    tp, fp, tn, fn = np.array(list(TABLES.values()), dtype=float).T
    recall, alarm_rate = tp / (tp + fn), fp / (fp + tn)
    youden = recall - alarm_rate
    youden_variance = recall * (1 - recall) / (tp + fn) + alarm_rate * (1 - alarm_rate) / (fp + tn)
    cases = {
        "recall": (expit, logit(recall), 1 / tp + 1 / fn),
        "precision": (expit, np.log(tp / fp), 1 / tp + 1 / fp),
        "dor": (np.exp, np.log(tp * tn / fp / fn), 1 / tp + 1 / fp + 1 / tn + 1 / fn),
        "youden": (np.tanh, np.arctanh(youden), youden_variance / (1 - youden**2) ** 2),
    }

    pooled = pool_frame(expand_tables(TABLES))

    for name, (invert, values, variances) in cases.items():
        limits, i_squared = pool_slowly(values, variances)
        assert get_limits(pooled[name]) == pytest.approx(invert(limits), rel=1e-5)
        assert pooled[name].i_squared == pytest.approx(i_squared, abs=1e-5)


def test_score_metrics_match_a_pool_of_each_sites_standard_interval():
    result = metrics.analyse(make_sites(), methods="standard").sites()
    z = stats.norm.ppf(0.975)

    for name, invert in {
        "auroc": expit,
        "observed_expected": np.exp,
        "calibration_slope": np.positive,
    }.items():
        value, high = np.array(
            [(g.estimates[name].value, g.estimates[name].high) for g in result.groups.values()]
        ).T
        values, errors = {
            "auroc": (logit(np.minimum(value, 0.999)), (high - value) / (value * (1 - value)) / z),
            "observed_expected": (np.log(value), np.log(high / value) / z),
            "calibration_slope": (value, (high - value) / z),
        }[name]
        assert get_limits(result.pooled[name]) == pytest.approx(
            invert(pool_slowly(values, errors**2)[0]), rel=1e-5
        )


def test_a_zero_cell_is_corrected_and_a_site_without_positives_is_left_out():
    frame = expand_tables(TABLES | {"no misses": (12, 5, 20, 0), "no positives": (0, 5, 20, 0)})
    tp, _, _, fn = np.array([*TABLES.values(), (12.5, 0, 0, 0.5)]).T

    pooled = pool_frame(frame, methods="standard")

    assert get_limits(pooled["recall"]) == pytest.approx(
        expit(pool_slowly(np.log(tp / fn), 1 / tp + 1 / fn)[0]), rel=1e-5
    )
    assert [pooled[name].site_count for name in ("recall", "auroc", "specificity")] == [5, 5, 6]


def test_many_small_sites_are_not_pulled_towards_one_half():
    rng = np.random.default_rng(0)
    quantiles = np.arange(0.5, 200) / 200
    hits = stats.binom.ppf(quantiles, 8, 0.9).astype(int)
    alarms = rng.permutation(stats.binom.ppf(quantiles, 20, 0.2).astype(int))
    frame = expand_tables(
        {
            f"H{i}": (tp, fp, 20 - fp, 8 - tp)
            for i, (tp, fp) in enumerate(zip(hits, alarms, strict=True))
        }
    )
    analysis = metrics.analyse(frame).analysis
    sites = split_by_kind(analysis.predictions, "site")

    for name, truth in {"recall": 0.9, "dor": 36, "lr_negative": 0.125}.items():
        default, standard = (
            pool_sites(sites, name, Methods(standard=is_standard), 0.5)[1].get_estimate()
            for is_standard in (False, True)
        )
        assert default.low < truth < default.high
        assert LINEARISED in default.method
        assert not standard.low < truth < standard.high


def test_one_site_with_a_value_gives_a_reason():
    pooled = pool_frame(expand_tables({"A": (20, 5, 20, 5), "B": (0, 5, 20, 0)}))

    assert np.isnan(pooled["recall"].value)
    assert pooled["recall"].reason == TOO_FEW_SITES
    assert pooled["specificity"].value == pytest.approx(0.8)


@pytest.mark.parametrize(("site_count", "size"), [(2, 200), (12, 6)])
def test_every_metric_is_ordered_and_in_range_and_a_sweep_equals_single_thresholds(
    site_count, size
):
    analysis = metrics.analyse(make_sites(site_count, size), site="hospital").analysis
    sites, thresholds = split_by_kind(analysis.predictions, "site"), [0, 0.1, 0.5, 0.9, 1]

    for name in list_metrics(analysis.predictions):
        estimates, pooled = pool_sites(sites, name, analysis.methods, thresholds)
        lower, upper = ALL_METRICS[name].bounds
        chain = np.array(
            [
                pooled.prediction.low,
                pooled.mean.low,
                pooled.mean.value,
                pooled.mean.high,
                pooled.prediction.high,
            ]
        )
        chain = chain[:, pooled.site_count > 1]
        assert ((lower <= chain) & (chain <= upper)).all(), name
        assert (chain[:-1] <= chain[1:]).all(), name
        assert (pooled.site_count == (~np.isnan(estimates.value)).sum(axis=0)).all(), name
        single = pool_sites(sites, name, analysis.methods, 0.5)[1].get_estimate()
        swept = pooled.get_estimate(len(pooled.site_count) // 2)
        assert get_limits(swept) == pytest.approx(get_limits(single), rel=1e-6, nan_ok=True), name


def test_flagging_everyone_pools_to_full_recall():
    assert pool_frame(make_sites(3, 50), threshold=0)["recall"].value == 1


def test_equivalent_tables_pool_alike():
    frame = expand_tables(TABLES)
    counted = frame.value_counts().reset_index(name="n")
    blank = pd.concat([frame, expand_tables({None: (5, 50, 5, 50)})])
    expected = pool_frame(frame)

    for actual in (
        pool_frame(counted, count="n"),
        pool_frame(blank),
        pool_frame(frame.assign(score=1 - frame["score"]), lower_is_positive=True),
        pool_frame(frame.assign(score=100 * frame["score"]), percentages=True),
    ):
        for name in ("recall", "mcc", "auroc"):
            assert get_limits(actual[name]) == pytest.approx(get_limits(expected[name]))


def test_weights_change_the_estimate_and_their_scale_changes_nothing():
    frame = expand_tables(TABLES)
    weights = np.where(frame["score"] < 0.5, 4.0, 1.0)

    first, second = (pool_frame(frame.assign(w=weights * k), weight="w") for k in (1, 1000))

    # Four times the misses divide every site's odds by four.
    assert logit(first["recall"].value) == pytest.approx(
        logit(pool_frame(frame)["recall"].value) - np.log(4), abs=0.03
    )
    for name in first:
        assert get_limits(first[name]) == pytest.approx(
            get_limits(second[name]), rel=1e-5, nan_ok=True
        ), name


def test_the_same_patients_at_every_site_add_no_precision():
    frame = expand_tables(dict.fromkeys("ABCD", TABLES["A"]))
    frame["patient"] = frame.groupby("hospital").cumcount()

    pooled = pool_frame(frame, id="patient", unit="row", methods="standard")["recall"]

    error = (logit(pooled.high) - logit(pooled.value)) / stats.t.ppf(0.975, 3)
    assert error == pytest.approx(np.sqrt(1 / 80 + 1 / 20), rel=0.01)
    assert "several sites" in pooled.method
