import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import metrics
from metrics import Methods
from metrics.analyses import net_benefit
from metrics.core.counts import Counts
from tests.support.builders import build_predictions

METHODS = Methods()
cells = st.integers(0, 60)


def test_thirty_found_and_twenty_false_alarms_at_one_in_five():
    assert net_benefit.estimate_net_benefit(
        Counts.from_cells(30, 20, 40, 10), 0.2, METHODS
    ).value == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("name", "column"), [("adnex", "risk"), ("adnex", "risk_recalibrated"), ("readmission", "risk")]
)
def test_decision_curve_matches_dcurves(reference, name, column):
    data = reference(name)
    expected = data.expected["scores"][column]["decision_curve"]
    counts = build_predictions(data.labels, data.table[column]).ranking.compute_counts(
        expected["thresholds"]
    )

    curve = net_benefit.compute_decision_curve(counts, expected["thresholds"], METHODS)

    assert curve.model.value == pytest.approx(expected["model"], abs=1e-9)
    assert curve.everyone.value == pytest.approx(expected["treat_all"], abs=1e-9)
    assert curve.over_everyone.value == pytest.approx(curve.model.value - curve.everyone.value)


def test_flagging_everyone_has_the_wilson_interval_of_the_prevalence():
    low, high = binomtest(40, 100).proportion_ci(method="wilson")

    actual = net_benefit.estimate_flag_everyone(
        Counts.from_cells(30, 20, 40, 10), 0.2, METHODS
    ).get_estimate()

    assert (actual.low, actual.high) == pytest.approx((low - (1 - low) / 4, high - (1 - high) / 4))


@pytest.mark.parametrize("threshold", [1.0, 1.5, -0.1])
def test_a_threshold_that_is_no_risk_has_no_net_benefit(threshold):
    actual = net_benefit.estimate_net_benefit(
        Counts.from_cells(3, 2, 4, 1), threshold, METHODS
    ).get_estimate()

    assert np.isnan(actual.value)
    assert actual.reason == net_benefit.NOT_A_RISK


def test_copied_rows_count_once_for_each_patient():
    random = np.random.default_rng(0)
    risks, grid = random.random(200), np.array([0.1, 0.4, 0.7])
    labels = random.random(200) < risks
    copied = build_predictions(labels.repeat(6), risks.repeat(6), patients=np.arange(200).repeat(6))

    actual = net_benefit.estimate_net_benefit(copied.ranking.compute_counts(grid), grid, METHODS)

    once = net_benefit.estimate_net_benefit(
        build_predictions(labels, risks).ranking.compute_counts(grid), grid, METHODS
    )
    assert actual.low == pytest.approx(once.low)
    assert actual.high == pytest.approx(once.high)


@given(cells, cells, st.integers(1, 60), cells, st.floats(0, 0.999))
def test_the_interval_holds_the_value_and_is_never_empty(tp, fp, tn, fn, threshold):
    actual = net_benefit.estimate_net_benefit(
        Counts.from_cells(tp, fp, tn, fn), threshold, METHODS
    ).get_estimate()

    assert actual.low <= actual.value <= actual.high <= 1
    assert actual.low < actual.high


@pytest.mark.parametrize("size", [50, 2000])
@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.8])
def test_the_interval_covers_the_truth(size, threshold):
    shares = np.array([0.15, 0.1, 0.7, 0.05])
    truth = shares[0] - shares[1] * threshold / (1 - threshold)
    tables = Counts.from_cells(*np.random.default_rng(0).multinomial(size, shares, 5000).T)

    actual = net_benefit.estimate_net_benefit(tables, threshold, METHODS)

    assert np.mean((actual.low <= truth) & (truth <= actual.high)) > 0.92


def compute_dcurves_net_benefit(labels, flags, threshold, prevalence):
    """The formula of `dcurves.dca(prevalence=...)`, version 1.1.7."""
    tp_rate = flags[labels].mean() * prevalence
    fp_rate = flags[~labels].mean() * (1 - prevalence)
    return tp_rate - fp_rate * threshold / (1 - threshold)


def test_every_output_follows_the_local_prevalence():
    random = np.random.default_rng(0)
    risks = random.random(600)
    labels = random.random(600) < risks
    frame = pd.DataFrame({"outcome": labels.astype(int), "risk": risks})

    result = metrics.analyse(frame, threshold=0.2, prevalence=0.05, full_detail=True)

    expected = compute_dcurves_net_benefit(labels, risks >= 0.2, 0.2, 0.05)
    in_json = result.to_dict()["models"]["risk"]["metrics"]["net_benefit"]
    assert in_json["value"] == pytest.approx(expected)
    assert "local prevalence of 5%" in in_json["method"]
    assert "At the local prevalence of 5%" in result.report()
    curve = result.decision_curve()
    exported = result.tables()["Net benefit"].query("0 < threshold < 1")
    exported = exported.rename(columns={"flag_everyone": "everyone"})
    for table, thresholds in ((curve, curve["risk"]), (exported, exported["threshold"])):
        model, everyone = (
            np.array(
                [compute_dcurves_net_benefit(labels, risks >= t * k, t, 0.05) for t in thresholds]
            )
            for k in (1, 0)
        )
        assert table["model"].to_numpy() == pytest.approx(model)
        assert table["everyone"].to_numpy() == pytest.approx(everyone)
    assert curve["over_everyone"].to_numpy() == pytest.approx(curve["model"] - curve["everyone"])


@pytest.mark.parametrize("prevalence", [0.02, 0.3])
def test_intervals_at_a_local_prevalence_cover_the_truth(prevalence):
    tp, fp = np.random.default_rng(0).binomial([60, 90], [0.85, 0.2], (4000, 2)).T
    model = 0.85 * prevalence - 0.2 * (1 - prevalence) / 9
    everyone = prevalence - (1 - prevalence) / 9

    curve = net_benefit.compute_decision_curve(
        Counts.from_cells(tp, fp, 90 - fp, 60 - tp), 0.1, METHODS, prevalence
    )

    for actual, expected in ((curve.model, model), (curve.over_everyone, model - everyone)):
        assert 0.93 < np.mean((actual.low <= expected) & (expected <= actual.high)) < 0.97
    assert curve.everyone.low == pytest.approx(np.full(4000, everyone))


def test_a_local_prevalence_needs_both_classes():
    actual = net_benefit.estimate_net_benefit(
        Counts.from_cells(0, 5, 20, 0), 0.1, METHODS, 0.3
    ).get_estimate()

    assert actual.reason == "There are no positive cases."
