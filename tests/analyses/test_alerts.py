"""Stays, alerts and lead times, against a plain loop and the sepsis reference set."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import metrics
from metrics.analyses.alerts import compute_alert_burden, compute_alerts
from metrics.settings import Methods
from tests.support.stays import ROLES, loop_over_stays, make_stays, to_timestamps

RULES = {"horizon": 12, "min_lead": 2, "snooze": 4}


@pytest.fixture(scope="module")
def stays():
    return make_stays()


@pytest.fixture(scope="module")
def result(stays):
    return metrics.analyse(stays, **ROLES, **RULES, threshold=0.3)


@pytest.mark.parametrize("has_timestamps", [False, True])
def test_sepsis_reference_is_reproduced_exactly(reference, has_timestamps):
    _, table, expected = reference("sepsis")
    if has_timestamps:
        table = to_timestamps(table, ("hour", "onset_hour")).sample(frac=1, random_state=0)
    for case in expected["settings"]:
        options = {name: case[name] for name in ("score", "threshold", *RULES)}
        actual = metrics.analyse(table, id="stay", time="hour", event_time="onset_hour", **options)

        alerts = actual.alerts()
        assert actual.counts == case["counts"]
        assert actual.analysis.flow.rows_used == case["rows_used"]
        assert alerts["alert_count"] == case["alert_count"]
        assert alerts["median_lead_hours"].value == case["median_lead_hours"]


# Few distinct values, so that times tie and events fall on the edges of windows.
_rows = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4)), min_size=1, max_size=9)
_stays = st.lists(st.tuples(st.none() | st.integers(0, 11), _rows), min_size=1, max_size=6)


@settings(max_examples=80)
@given(_stays, st.none() | st.integers(3, 6), st.integers(0, 3), st.integers(0, 4), st.booleans())
def test_every_threshold_matches_the_loop(stays, horizon, min_lead, snooze, is_reversed):
    records = [(i, h, onset, risk) for i, (onset, rows) in enumerate(stays) for h, risk in rows]
    frame = pd.DataFrame(records, columns=["stay", "hour", "onset", "risk"], dtype=float)
    assume((~(frame["hour"] >= frame["onset"])).any())
    sign, rules = (
        -1 if is_reversed else 1,
        {"horizon": horizon, "min_lead": min_lead, "snooze": snooze},
    )
    # Tenths of an hour are inexact in binary, which must not move a row across an edge.
    table = frame.assign(
        hour=frame["hour"] / 10, onset=frame["onset"] / 10, risk=sign * (frame["risk"] + 2)
    )
    tenths = {name: value and value / 10 for name, value in rules.items()}
    model = metrics.analyse(
        table, **ROLES, **tenths, lower_is_positive=is_reversed
    ).analysis.predictions
    thresholds = np.arange(-1, 6)

    actual = compute_alerts(model, sign * (thresholds + 2.0), Methods())

    cuts = model.ranking.orient_thresholds(sign * (thresholds + 2.0))
    marked = sum(model.stays.mark_alerts(i, cuts).sum(axis=0) for i in range(len(model.stays)))
    for i, threshold in enumerate(thresholds):
        expected = loop_over_stays(frame, threshold, **rules)
        assert actual.counts[i].to_dict() == expected.counts
        assert actual.burden.total.value[i] == marked[i] == sum(expected.alerts)
        quartiles = np.quantile(expected.leads or [np.nan], [0.25, 0.5, 0.75]) / 10
        leads = actual.leads
        assert [leads.lower_quartile[i], leads.median.value[i], leads.upper_quartile[i]] == (
            pytest.approx(quartiles, nan_ok=True)
        )


def test_stays_that_span_several_blocks_match_the_loop():
    frame = make_stays(2500)
    actual = metrics.analyse(frame, **ROLES, snooze=3, threshold=0.1).alerts()

    assert len(frame) > 2**15
    assert actual["alert_count"] == sum(loop_over_stays(frame, 0.1, snooze=3).alerts)


def test_ratio_intervals_match_the_sandwich_variance_by_stay(stays, result):
    expected, usable = loop_over_stays(stays, 0.3, **RULES), stays[~(stays.hour >= stays.onset)]
    alerts, actual = np.array(expected.alerts), result.alerts()
    extra = np.average(alerts, weights=alerts)
    denominators = {
        "per_100_patient_days": usable.groupby("stay").size().to_numpy() / 2400,
        "per_event_detected": np.array(expected.detected, float),
        "total": np.full(len(alerts), 1 / len(alerts)),
    }
    for name, values in denominators.items():
        ratio = alerts.sum() / values.sum()
        variance = np.var(alerts - ratio * values, ddof=1) * len(alerts)
        limits = [
            stats.gamma.ppf(tail, mean**2 / spread, scale=spread / mean) / values.sum()
            for tail, mean, spread in (
                (0.025, alerts.sum(), variance),
                (0.975, alerts.sum() + extra, variance + extra**2),
            )
        ]

        assert [actual[name].value, actual[name].low, actual[name].high] == pytest.approx(
            [ratio, *limits]
        )
    assert actual["per_ward_day"].value == pytest.approx(actual["per_100_patient_days"].value * 0.3)


@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
def test_median_interval_matches_scipy(stays, level):
    # Irregular times make every order statistic distinct.
    frame = stays.assign(onset=stays["onset"] + stays["stay"] / 400)
    model = metrics.analyse(frame, **ROLES).analysis.predictions
    thresholds = np.linspace(0.05, 0.75, 15)

    actual = compute_alerts(model, thresholds, Methods(level=level)).leads.median

    for i, threshold in enumerate(thresholds):
        leads = loop_over_stays(frame, threshold).leads
        low, high = stats.quantile_test(leads).confidence_interval(level)
        expected = np.nan_to_num(low), np.nan_to_num(high, nan=np.inf)
        assert (actual.low[i], actual.high[i]) == pytest.approx(expected)


def test_share_detected_ahead_is_of_all_events(stays, result):
    expected = loop_over_stays(stays, 0.3, **RULES)
    events = expected.counts["tp"] + expected.counts["fn"]

    actual = {row["hours"]: row["share"].value for row in result.alerts()["detected_ahead"]}

    assert actual == {h: sum(lead >= h for lead in expected.leads) / events for h in (2, 4, 8)}


def test_no_alert_has_an_upper_limit_and_no_lead_time(result):
    actual = result.change(threshold=1).alerts()

    assert (actual["total"].low, actual["total"].high) == pytest.approx(
        (0, stats.gamma.ppf(0.975, 1))
    )
    assert actual["per_event_detected"].reason == actual["median_lead_hours"].reason is not None


def test_empty_window_is_missed_in_every_analysis(stays):
    frame = stays.assign(risk=stays["risk"].where(stays.index > 0, 0), other=stays["risk"] / 2)
    result = metrics.analyse(
        frame, **ROLES | {"score": ["risk", "other"]}, min_lead=10, threshold=0
    )
    expected = loop_over_stays(frame, 0, min_lead=10).counts

    document = result.to_dict(show=["all"])

    assert expected["fn"] > 0
    assert document["models"]["risk"]["counts"] == result.change(threshold=-5).counts == expected
    assert sum(g.counts["fn"] for g in result.fairness().groups.values()) == expected["fn"]
    assert np.isfinite(result.metrics["brier"].value)
    assert "A ward with 30 occupied beds would get about" in result.change(threshold=0.3).report()


def _list_points(stays, **rules):
    """Return the loop's result at every threshold that flags other rows."""
    return [loop_over_stays(stays, threshold, **rules) for threshold in stays["risk"].unique()]


def test_goals_match_an_exhaustive_search():
    frame, rules = make_stays(30, seed=1).round({"risk": 2}), {"horizon": 12, "snooze": 4}
    points, result = _list_points(frame, **rules), metrics.analyse(frame, **ROLES, **rules)
    events, days = result.counts["tp"] + result.counts["fn"], result.alerts()["patient_days"]

    early = result.change(constraint="detected_4h>=80%")
    quiet = result.change(constraint="alerts_per_100_days<=60")

    in_time = [p for p in points if sum(lead >= 4 for lead in p.leads) >= 0.8 * events]
    assert early.alerts()["alert_count"] == min(sum(p.alerts) for p in in_time)
    assert early.choice().feasible
    affordable = [p for p in points if 100 * sum(p.alerts) / days <= 60]
    assert quiet.counts["tp"] == max(p.counts["tp"] for p in affordable)
    assert quiet.alerts()["per_100_patient_days"].value <= 60
    assert 0 < quiet.stability(50).hold_rates[0] <= 1
    assert [r.holds for r in quiet.require("alerts_per_100_days<=60", "detected_8h>=1")] == [
        True,
        False,
    ]


def test_alert_goal_without_stays_names_the_cause(frame):
    with pytest.raises(metrics.InputError, match="Alerts need the time"):
        metrics.analyse(frame, constraint="alerts_per_100_days<=20")


def test_export_holds_no_time_and_no_small_band(stays):
    frame = to_timestamps(stays.assign(onset=stays["onset"] + 0.37), start="2019-03-20")
    result = metrics.analyse(frame, **ROLES, threshold=0.2)
    events = result.counts["tp"] + result.counts["fn"]

    tables = result.tables()

    assert "2019-" not in result.report() + result.model_card()
    assert result.alerts()["median_lead_hours"].value % 1 > 0
    assert (tables["Alerts"].iloc[-1, 1:] % 1 == 0).all()
    counts = np.rint(tables["Lead time"]["Events detected"].to_numpy() * events)
    assert 1 < len(counts) < len(result.alerts()["detected_ahead"])
    assert -np.diff(counts, append=0).max() >= 10


def test_lead_time_of_few_events_is_not_exported():
    result = metrics.analyse(make_stays(60), **ROLES, threshold=0.3)

    assert np.isnan(result.tables()["Alerts"].iloc[-1, 1])
    assert np.isfinite(result.change(full_detail=True).tables()["Alerts"].iloc[-1, 1])


def test_saved_analysis_keeps_the_alert_settings(stays, result):
    original = result.change(ward_size=12, constraint="detected_4h>=50%")

    reopened = metrics.analyse(stays, analysis=original.save())

    assert reopened.to_dict()["models"] == original.to_dict()["models"]
    assert reopened.alerts()["snooze_hours"] == 4


def test_burden_never_falls_with_the_threshold(result):
    cuts = np.linspace(1, 0, 101)
    totals = compute_alert_burden(result.analysis.predictions, cuts, 0.95).total.value

    assert (np.diff(totals) >= 0).all()
