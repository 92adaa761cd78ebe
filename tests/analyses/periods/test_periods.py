import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, mannwhitneyu
from sklearn.metrics import roc_auc_score

import metrics
from metrics.errors import InputError
from tests.support.periods import analyse_year, get_model_json, lower_scores, make_year

YEAR = make_year()


def get_drift(frame, **options):
    return get_model_json(analyse_year(frame, **options))["drift"]


def list_incomplete(frame, **options):
    periods = analyse_year(frame, **options).drift().periods
    return [period.label for period in periods if period.is_incomplete]


@pytest.mark.parametrize(
    ("period", "frequency"),
    [("day", "D"), ("week", "W"), ("month", "M"), ("quarter", "Q"), ("year", "Y")],
)
def test_periods_match_pandas_and_scikit_learn(period, frequency):
    frame = make_year(300, month_count=1 if period == "day" else 14)
    groups = frame.groupby(frame["date"].dt.to_period(frequency))

    periods = analyse_year(frame, period=period).drift().periods

    assert [each.start for each in periods] == [str(key.start_time.date()) for key, _ in groups]
    for actual, (_, rows) in zip(periods, groups, strict=True):
        flags, labels = rows["score"] >= 0.3, rows["y"] == 1
        assert (actual.volume, actual.counts["tp"]) == (len(rows), (flags & labels).sum())
        assert actual.metrics["flag_rate"].value == pytest.approx(flags.mean())
        ratio = labels.sum() / rows["score"].sum()
        assert actual.metrics["observed_expected"].value == pytest.approx(ratio)
        if labels.nunique() == 2:
            recall = actual.metrics["recall"]
            expected = binomtest(sum(flags & labels), sum(labels)).proportion_ci(method="wilson")
            assert (recall.low, recall.high) == pytest.approx(expected)
            assert actual.metrics["auroc"].value == pytest.approx(roc_auc_score(labels, rows.score))


def test_the_score_level_is_close_to_the_mann_whitney_share():
    frame = lower_scores(YEAR, 12)
    baseline, last = (frame["score"][frame["date"].dt.month.isin(m)] for m in ([1, 2, 3], [12]))
    expected = mannwhitneyu(last, baseline).statistic / len(last) / len(baseline)

    actual = analyse_year(frame).drift().periods[-1].metrics["score_level"]

    assert actual.value == pytest.approx(expected, abs=0.005)


def test_a_year_without_drift_has_no_finding():
    drift = get_drift(YEAR)

    assert (drift["period"], drift["found"], len(drift["tested"])) == ("month", False, 7)


def test_lower_scores_are_dated_and_attributed_to_the_scores():
    drift = get_drift(lower_scores(YEAR, 7))

    assert "since Jul 2024: recall fell" in drift["sentence"]
    assert (
        "scores shifted towards fewer flags; no shift was found in the outcomes" in drift["cause"]
    )
    assert (drift["findings"][0]["since"], drift["findings"][0]["until"]) == ("2024-07-01", None)


def test_reversed_scores_give_the_same_findings():
    frame = lower_scores(YEAR, 7)
    expected = get_drift(frame)

    actual = get_drift(frame.assign(score=-frame["score"]), lower_is_positive=True, threshold=-0.3)

    assert (actual["sentence"], actual["cause"]) == (expected["sentence"], expected["cause"])


def test_more_positives_are_attributed_to_the_outcomes():
    is_added = (YEAR["date"].dt.month >= 9) & (YEAR.index % 4 == 0)

    assert (
        "positives are more common" in get_drift(YEAR.assign(y=YEAR.y.mask(is_added, 1)))["cause"]
    )


def test_a_count_column_equals_repeated_rows():
    frame = lower_scores(make_year(100), 7).assign(n=3)
    expected = get_drift(frame.loc[frame.index.repeat(3)].drop(columns="n"))

    assert get_drift(frame, count="n")["sentence"] == expected["sentence"]


def test_copies_of_a_patient_add_no_evidence():
    frame = make_year(60).assign(patient=lambda rows: rows.index)
    copies = frame.loc[frame.index.repeat(20)]

    assert get_drift(copies, no_id=True)["found"]
    assert not get_drift(copies, id="patient")["found"]


@pytest.mark.parametrize("baseline", ["2024-07..2024-09", "2024-q3", "2024-07-15..2024-09-02"])
def test_periods_before_the_baseline_are_not_judged(baseline):
    model = get_model_json(analyse_year(lower_scores(YEAR, 7), baseline=baseline))

    assert [each["label"][:3] for each in model["periods"] if each["baseline"]] == [
        "Jul",
        "Aug",
        "Sep",
    ]
    assert model["drift"]["found"] is False


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "spring"}, "must be"),
        ({"baseline": "2024-13"}, "must be"),
        ({"baseline": "2024-05..2024-02"}, "ends before"),
        ({"baseline": "2019"}, "has no rows"),
        ({"baseline": "saved"}, "needs a saved analysis"),
        ({"outcome_delay": -1}, "zero or more"),
        ({"period": "month", "time": None, "no_time": True}, "need a time column"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        analyse_year(YEAR, **options)


def test_recent_blank_outcomes_are_marked_and_not_judged():
    is_pending = (YEAR["date"].dt.month >= 11) & (YEAR["y"] == 0) & (YEAR.index % 3 > 0)
    model = get_model_json(
        analyse_year(YEAR.assign(y=YEAR["y"].mask(is_pending)), complete_cases=True)
    )

    assert [each["label"] for each in model["periods"] if each["incomplete"]] == [
        "Nov 2024",
        "Dec 2024",
    ]
    assert model["periods"][-1]["volume"] == (YEAR["date"].dt.month == 12).sum()
    assert model["drift"]["found"] is False


def test_a_period_without_any_outcome_keeps_its_volume_and_flag_rate():
    is_last = YEAR["date"].dt.month == 12
    last = analyse_year(YEAR.assign(y=YEAR["y"].mask(is_last))).drift().periods[-1]

    assert (last.counts, last.is_incomplete) == (None, True)
    assert last.metrics["flag_rate"].value == pytest.approx((YEAR["score"][is_last] >= 0.3).mean())
    assert "No row" in last.metrics["recall"].reason


def test_outcomes_that_are_always_partly_missing_are_judged():
    assert list_incomplete(YEAR.assign(y=YEAR["y"].mask(YEAR.index % 5 == 0))) == []


def test_the_outcome_delay_excuses_outcomes_that_are_not_yet_recorded():
    frame = YEAR.assign(y=YEAR["y"].mask(YEAR["date"] > "2024-11-20", 0))

    assert "outcome delay" in get_drift(frame)["cause"]
    assert get_drift(frame, outcome_delay=40)["found"] is False
    assert list_incomplete(frame, outcome_delay=40) == ["Nov 2024", "Dec 2024"]


def test_rows_without_a_date_are_counted_and_left_out():
    drift = analyse_year(YEAR.assign(date=YEAR["date"].mask(YEAR.index < 7))).drift()

    assert (drift.undated_count, sum(each.volume for each in drift.periods)) == (7, len(YEAR) - 7)


@pytest.mark.parametrize("changes", [{"y": 0}, {"score": 0.5}, {"score": 0.0}])
def test_degenerate_data_has_no_finding(changes):
    assert not get_drift(make_year(20).assign(**changes), positive=1)["found"]


def test_stays_are_counted_by_their_first_row_and_only_one_model_drifts():
    result = metrics.analyse(demo="ward")
    drift = result["Current model"].drift()

    assert sum(period.counts["tp"] for period in drift.periods) == result.counts["tp"]
    assert (drift.findings[0].signal, drift.periods[drift.findings[0].first].start) == (
        "recall",
        "2025-09-01",
    )
    assert result["Retrained model"].drift().findings == ()


def test_a_month_with_open_stays_is_incomplete():
    starts = pd.date_range("2024-01-01", "2024-06-30", freq="12h").repeat(4)
    frame = pd.DataFrame({"stay": np.arange(len(starts)) // 4, "start": starts})
    frame["date"] = frame["start"] + pd.to_timedelta(frame.index % 4, unit="D")
    frame["event"] = (frame.pop("start") + pd.Timedelta(days=4)).where(frame["stay"] % 4 == 0)
    frame["score"] = np.random.default_rng(0).random(len(frame))

    extract = frame[frame["date"] < "2024-06-20"]

    assert list_incomplete(extract, label=None, id="stay", event_time="event") == ["Jun 2024"]


def test_the_options_are_saved():
    options = {"period": "week", "baseline": "2024-02..2024-04", "outcome_delay": 14}
    result = analyse_year(YEAR, **options)

    reopened = metrics.analyse(YEAR, analysis=result.save())

    assert json.loads(result.save())["settings"]["monitoring"].items() >= options.items()
    assert get_model_json(reopened)["drift"] == get_model_json(result)["drift"]


@pytest.mark.parametrize(
    ("first_month", "condition", "status"),
    [
        (13, "no_drift", 0),
        (7, "no_drift", 1),
        (7, "no drift in prevalence", 0),
        (7, "no_drift_in_x", 2),
    ],
)
def test_require_fails_on_drift(run_cli, first_month, condition, status):
    lower_scores(YEAR, first_month).to_csv("year.csv", index=False)
    options = "--label", "y", "--time", "date", "--period", "month", "--threshold", 0.3

    result = run_cli("evaluate", "year.csv", *options, "--require", condition)

    assert result.status == status
    assert ("recall fell" in result.err) == (status == 1)


def test_require_fails_when_nothing_can_be_judged():
    (requirement,) = analyse_year(make_year(month_count=1), period="month").require("no_drift")

    assert not requirement.holds


def test_sampling_weights_are_refused():
    frame = YEAR.assign(w=1 + YEAR.index % 3)

    assert "periods" not in get_model_json(analyse_year(frame, weight="w"))
    with pytest.raises(InputError, match="sampling weights"):
        analyse_year(frame, weight="w", period="month")
