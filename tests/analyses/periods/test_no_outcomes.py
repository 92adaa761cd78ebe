import inspect
import json
from pathlib import Path

import pandas as pd
import pytest

import metrics
from metrics.errors import InputError
from tests.support.periods import analyse_year, get_model_json, lower_scores, make_year

WARD_PATH = Path(__file__).parents[3] / "data" / "synthetic_ward.csv.gz"
LATER = make_year(seed=1, month_count=3)


@pytest.fixture(scope="module")
def saved():
    return analyse_year(make_year()).save()


@pytest.mark.parametrize("columns", [["date", "score"], ["score"], ["date", "y", "score"]])
def test_scores_alone_are_compared_with_the_saved_analysis(saved, columns):
    frame = LATER.assign(y=None)
    stable, shifted = (
        get_model_json(metrics.analyse(each[columns], analysis=saved))
        for each in (frame, lower_scores(frame, 1))
    )

    assert (stable["drift"]["found"], shifted["drift"]["found"]) == (False, True)
    assert stable["drift"]["tested"] == ["flag_rate", "score_level"]
    assert sum(each["flagged"] for each in stable["periods"]) == (LATER["score"] >= 0.3).sum()
    expected = (make_year()["score"] >= 0.3).mean()
    assert shifted["drift"]["baseline"]["flag_rate"]["value"] == pytest.approx(expected)
    assert not {"counts", "metrics", "fairness"} & stable.keys()


def test_the_flag_rate_is_not_judged_at_a_threshold_that_was_not_saved(saved):
    result = metrics.analyse(LATER[["date", "score"]], analysis=saved, threshold=0.3123)

    assert result.drift().tested_signals == ("score_level",)


def test_saving_again_keeps_the_first_scores_as_the_baseline(saved):
    shifted = lower_scores(LATER, 1)[["date", "score"]]
    saved_again = metrics.analyse(shifted, analysis=saved).save()

    assert metrics.analyse(shifted[1:], analysis=saved_again).drift().findings
    assert metrics.analyse(LATER, analysis=saved_again).counts["tp"] > 0


def test_the_saved_profile_has_no_individual_score(saved):
    edges = list(map(float, json.loads(saved)["models"]["score"]["profile"]["flagged"]))

    assert len(edges) >= 19
    assert all(edge == round(edge, 3) for edge in edges)


def test_a_renamed_outcome_is_still_an_error(saved):
    with pytest.raises(InputError, match="the saved outcome"):
        metrics.analyse(LATER.rename(columns={"y": "outcome"}), analysis=saved)


def test_scores_alone_use_their_own_first_months_without_a_saved_analysis(run_cli):
    lower_scores(make_year(), 7).drop(columns="y").to_csv("scores.csv", index=False)

    result = run_cli("evaluate", "scores.csv", "--time", "date", "--require", "no_drift")

    assert result.status == 1
    assert "since Jul 2024: flag rate fell" in " ".join(result.out.split())


def test_every_other_result_asks_for_outcomes():
    result = metrics.analyse(LATER, no_label=True, score="score")
    allowed = {"models", "threshold", "notices", "goal_is_impossible", "change", "require", "save"}
    allowed |= {
        "drift",
        "periods",
        "to_dict",
        "open",
        "from_sources",
        "costs",
        "zones",
        "build_query",
        "outcomes",
        "recalibration",
    }
    arguments = {"cases": ["tp"], "export": ["report.html"], "retest": [LATER]}
    members = {name for name in vars(type(result)) if name[0] != "_"} - set(vars(result))

    def read_member(name):
        member = getattr(result, name)
        return member(*arguments.get(name, ())) if inspect.ismethod(member) else member

    for name in members - allowed:
        with pytest.raises(InputError, match="no outcomes"):
            read_member(name)
    assert "Flag rate" in repr(result)


@pytest.mark.parametrize("options", [{"goal": "f1"}, {"grey_zone": "auto"}])
def test_choosing_a_threshold_asks_for_outcomes(options):
    with pytest.raises(InputError, match="no outcomes"):
        metrics.analyse(LATER, no_label=True, score="score", **options)


def test_stays_without_events_are_not_compared_with_windowed_scores():
    saved = metrics.analyse(demo="ward").save()
    rows = pd.read_csv(WARD_PATH).drop(columns="Event time")

    drift = metrics.analyse(rows, analysis=saved).drift()

    assert not drift.scope.has_saved_baseline
    assert sum(period.volume for period in drift.periods) == rows["Stay"].nunique()
    assert (drift.findings[0].signal, drift.findings[0].direction) == ("flag_rate", "down")


def test_a_second_file_without_outcomes_is_not_a_test():
    with pytest.raises(InputError, match="no outcomes"):
        analyse_year(LATER).retest(LATER.drop(columns="y"))


def test_predicted_classes_are_read_without_their_outcomes():
    names = {True: "sick", False: "well"}
    frame = LATER.assign(y=LATER["y"].eq(1).map(names), score=LATER["score"].gt(0.3).map(names))
    pending = frame.assign(y=frame["y"].mask(frame["date"] >= "2024-03-01"))
    result = analyse_year(pending, positive="sick", threshold=None)

    for each in (result, metrics.analyse(frame.drop(columns="y"), analysis=result.save())):
        periods = each.periods()
        assert periods["volume"].sum() == len(frame)
        assert periods["flagged"].sum() == frame["score"].eq("sick").sum()


def test_a_chosen_baseline_is_what_later_data_is_compared_with():
    saved = analyse_year(lower_scores(make_year(), 4), baseline="2024-Q1", period="month").save()
    next_year = LATER.assign(date=LATER["date"] + pd.DateOffset(years=1))

    for columns in (["date", "score"], ["score"], ["date", "y", "score"]):
        drift = metrics.analyse(next_year[columns], analysis=saved).drift()
        assert (drift.scope.has_saved_baseline, drift.findings) == (True, ())
