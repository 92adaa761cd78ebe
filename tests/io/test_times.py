"""Time columns as people save them, and the inference of stays."""

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.errors import AmbiguousInputError, InputError
from tests.support.stays import ROLES, loop_over_stays, make_stays, to_timestamps

STAYS = make_stays(40)
DATED = to_timestamps(STAYS).rename(columns={"hour": "time"})
RULES = {"horizon": 8, "min_lead": 1, "snooze": 3}
EXPECTED = loop_over_stays(STAYS, 0.3, **RULES)


def assert_matches_loop(*sources, **options):
    result = metrics.analyse(*sources, threshold=0.3, **RULES, **options)
    alerts = result.alerts()
    assert (result.counts, alerts["alert_count"]) == (EXPECTED.counts, sum(EXPECTED.alerts))
    assert alerts["median_lead_hours"].value == np.median(EXPECTED.leads)
    return result


def convert_times(convert, convert_event=None):
    return DATED.assign(
        time=convert(DATED["time"]), onset=(convert_event or convert)(DATED["onset"])
    )


def to_csv(frame):
    return frame.sample(frac=1, random_state=0).to_csv(index=False).encode()


def list_options(*sources, **options):
    with pytest.raises(AmbiguousInputError) as error:
        metrics.analyse(*sources, **options)
    return [reading.option for reading in error.value.readings]


def to_london(times):
    """The clocks change on 31 March, during some of the stays."""
    return times.dt.tz_localize("UTC").dt.tz_convert("Europe/London")


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d%b%Y:%H:%M:%S",
    ],
)
def test_text_times_are_read_and_every_role_is_inferred(pattern):
    result = assert_matches_loop(to_csv(convert_times(lambda times: times.dt.strftime(pattern))))

    assert result.analysis.dataset.cohort.dates.min() == np.datetime64("2024-03-20")


def test_hours_are_read_and_late_scores_are_accounted_for():
    flow = assert_matches_loop(to_csv(STAYS)).analysis.flow

    late_count = (STAYS["hour"] >= STAYS["onset"]).sum()
    assert [(e.reason, e.count) for e in flow.exclusions] == [("At or after the event", late_count)]


def test_excel_dates_are_read(tmp_path):
    DATED.to_excel(tmp_path / "stays.xlsx", index=False)

    assert_matches_loop(tmp_path / "stays.xlsx")


def test_excel_serial_numbers_are_a_question():
    source = to_csv(
        convert_times(lambda t: (t - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1))
    )

    assert list_options(source) == ["--time-unit excel", "--time-unit hours"]
    assert_matches_loop(source, time_unit="excel")


def test_offsets_are_applied_across_a_clock_change():
    frame = convert_times(to_london, lambda times: to_london(times).dt.tz_convert("Asia/Kolkata"))

    assert_matches_loop(frame)
    assert_matches_loop(to_csv(frame))


def test_a_zone_on_one_column_only_is_a_question():
    source = to_csv(convert_times(to_london, lambda times: to_london(times).dt.tz_localize(None)))

    assert list_options(source) == ["--time-zone as-written", "--time-zone UTC"]
    assert_matches_loop(source, time_zone="Europe/London")


def test_ambiguous_day_and_month_is_a_question():
    frame = to_timestamps(STAYS.assign(key=STAYS["stay"], stay=0), start="2024-03-04")
    source = frame.assign(stay=frame.pop("key")).to_csv(index=False, date_format="%m/%d/%Y %H:%M")

    assert list_options(source.encode()) == ["--date-order dmy", "--date-order mdy"]
    assert_matches_loop(source.encode(), date_order="mdy")


def test_the_time_column_settles_the_order_of_event_dates():
    text = (
        "stay,time,onset,risk\n1,02/04/2024 09:00,03/04/2024 09:00,0.9\n2,25/03/2024 09:00,,0.1\n"
    )

    alerts = metrics.analyse(text.encode(), **ROLES | {"time": "time"}).alerts()

    assert alerts["median_lead_hours"].value == 24


@pytest.mark.parametrize("is_first", [False, True])
def test_events_in_a_second_file(is_first):
    events = DATED[["stay", "onset"]].dropna().drop_duplicates()
    events.loc[-1] = 999, pd.Timestamp("2024-04-01")
    sources = [to_csv(DATED.drop(columns="onset")), to_csv(events)]

    result = assert_matches_loop(*(sources[::-1] if is_first else sources))

    assert any("1 stay with an event has no score" in notice.text for notice in result.notices)


def test_events_are_joined_on_the_named_identifier():
    frame = STAYS.rename(columns={"stay": "k"})
    events = frame[["k", "onset"]].dropna().drop_duplicates()

    assert_matches_loop(frame.drop(columns="onset"), events, **ROLES | {"id": "k"})


def test_event_time_on_one_row_of_a_stay():
    assert_matches_loop(STAYS.assign(onset=STAYS["onset"].where(STAYS["hour"] == STAYS["onset"])))


def test_an_outcome_column_does_not_bring_back_late_scores():
    frame = STAYS.assign(label=STAYS["onset"].notna().astype(int))

    assert_matches_loop(frame)
    assert sum(metrics.analyse(frame, no_event_time=True).counts.values()) == len(frame)


def test_follow_up_times_of_negative_stays_are_not_events():
    frame = STAYS.assign(label=STAYS["onset"].notna().astype(int), onset=STAYS["onset"].fillna(5))

    assert_matches_loop(frame, event_time="onset")


def test_positive_stay_without_a_time_is_not_a_false_alarm():
    stay = STAYS.loc[STAYS["onset"].isna(), "stay"].iloc[0]
    frame = STAYS.assign(label=(STAYS["onset"].notna() | (STAYS["stay"] == stay)).astype(int))

    flow = metrics.analyse(frame).analysis.flow

    assert flow.exclusions[0].reason == "Positive outcome without an event time"
    assert flow.patients_used == 39


def test_a_time_with_an_unknown_name_is_a_question():
    frame = DATED.assign(label=DATED["onset"].notna()).rename(columns={"onset": "intubated"})

    assert list_options(frame) == ["--event-time intubated", "--no-event-time"]


def test_a_log_with_an_event_time_on_every_row_has_no_stays():
    frame = DATED.assign(label=DATED["onset"].notna(), onset=DATED["time"])

    result = metrics.analyse(frame.rename(columns={"onset": "event_time", "stay": "patient"}))

    assert sum(result.counts.values()) == len(frame)


def test_a_placeholder_for_no_event_is_a_question():
    frame = STAYS.fillna({"onset": -1})

    assert list_options(frame, **ROLES) == ["--missing-value -1", "--no-event-time"]
    assert_matches_loop(to_csv(frame), **ROLES, missing_value=-1)


def test_stacked_models_are_matched_by_stay():
    frame = pd.concat([STAYS.assign(model="a"), STAYS.assign(model="b", risk=STAYS["risk"] / 2)])

    result = assert_matches_loop(to_csv(frame), model_column="model", model="a")

    assert result["b"].counts == loop_over_stays(STAYS, 0.6, **RULES).counts


def test_a_single_date_column_dates_the_rows(frame):
    dates = pd.date_range("2024-01-01", periods=len(frame)).to_series(index=frame.index)

    cohort = metrics.analyse(frame.assign(seen=dates, date_of_birth=dates)).analysis.dataset.cohort

    assert (cohort.dates == dates).all()


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        (
            {"onset": STAYS["onset"].astype(object).where(STAYS.index != 3, "soon")},
            {},
            "not a time",
        ),
        ({"onset": STAYS["onset"] + STAYS["hour"]}, {}, "several times"),
        ({"onset": DATED["onset"]}, {}, "must both hold dates"),
        ({"hour": STAYS["hour"] * np.nan}, {}, '"hour" is empty'),
        ({"n": 2}, {"count": "n"}, "Counted rows"),
        ({}, {"snooze": -1}, "zero or more"),
        ({}, {"horizon": 2, "min_lead": 3}, "at least the minimum lead"),
    ],
)
def test_bad_input_names_its_cause(changes, options, message):
    with pytest.raises(InputError, match=message):
        metrics.analyse(to_csv(STAYS.assign(**changes)), **ROLES, **options)


def test_snooze_without_an_event_time_is_an_error(frame):
    with pytest.raises(InputError, match="needs an event time"):
        metrics.analyse(frame, snooze=4)


def build_visits(name, days, has_date):
    """Return 40 visits of 20 patients, with a date `days` after those that `has_date` selects."""
    index = np.arange(40)
    visits = pd.DataFrame({"patient_id": index % 20, "label": index % 4 // 3, "score": index / 41})
    visits["visit_date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(3 * index, "D")
    dates = visits.visit_date + pd.Timedelta(days=days)
    return visits.assign(**{name: dates.where(has_date(visits))})


@pytest.mark.parametrize("name", ["last_screen_date", "symptom_onset"])
def test_a_date_before_every_score_is_not_an_event_time(name):
    visits = build_visits(name, -30, lambda visits: visits.index % 3 > 0).drop(columns="patient_id")

    assert sum(metrics.analyse(visits).counts.values()) == 40


def test_an_event_time_that_would_exclude_every_positive_is_a_question():
    visits = build_visits("onset_date", -4, lambda visits: visits.label == 1)

    with pytest.raises(metrics.InputError, match="--no-event-time"):
        metrics.analyse(visits.drop(columns="patient_id"))


def test_visits_that_each_have_a_later_event_are_counted_as_rows():
    visits = build_visits("event_date", 10, lambda visits: visits.label == 1)

    assert sum(metrics.analyse(visits).counts.values()) == 40


def test_an_empty_time_column_is_named():
    text = b"stay,time,onset,score\n1,,2024-01-02,0.4\n1,,2024-01-02,0.6\n2,,,0.1\n"

    with pytest.raises(metrics.InputError, match='"time" is empty'):
        metrics.analyse(text, id="stay", time="time", event_time="onset")
