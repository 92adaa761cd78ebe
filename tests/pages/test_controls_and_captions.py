"""Controls and captions agree with the results beside them."""

import pandas as pd
import pytest

from app import NAVIGATION
from metrics import analyse
from metrics.core.registry import METRICS
from metrics.settings import GreyZone, Settings, Threshold
from pages.runtime import live
from tests.support.app import run_page
from tests.support.exports import make_frame

ENTRIES = [entry for entries in NAVIGATION.values() for entry in entries]
TWO_BY_TWO = pd.DataFrame({"y": [1, 0, 0, 1], "prediction": [1, 1, 0, 0], "count": [40, 9, 80, 7]})


@pytest.fixture
def panels(monkeypatch):
    mounted = {}
    monkeypatch.setattr(
        live, "mount_panel", lambda name, data: mounted.update({name: data.decode()})
    )
    return mounted


@pytest.fixture
def scores():
    return make_frame(200).round(2)[["y", "score"]]


def submit_counts(app, *counts):
    for box, count in zip(app.number_input, counts, strict=False):
        box.set_value(count)
    app.session_state.source = "Type a 2×2 table"
    return next(b for b in app.button if b.label == "Load these counts").click().run()


def test_typed_counts_must_be_whole_and_are_shown_again(scores):
    app = submit_counts(run_page("data", scores, source="Type a 2×2 table"), 12.7, 7, 71, 4)
    assert "TP must be a whole number" in app.error[0].value
    assert app.session_state.workspace.analysis.flow.rows_used == 200

    workspace = submit_counts(app, 12, 7, 71, 4).session_state.workspace
    reopened = run_page("data", workspace=workspace, source="Type a 2×2 table")

    assert [box.value for box in reopened.number_input][:4] == [12, 7, 71, 4]
    assert not any("scores" in warning.value for warning in reopened.warning)


def test_explore_shows_every_metric_of_a_two_by_two_table(panels):
    run_page("explore", TWO_BY_TWO)

    assert [name for name in METRICS if f"metric-{name}" not in panels["overview"]] == []


def test_a_two_by_two_table_has_no_chart_against_the_threshold():
    app = run_page("curves", TWO_BY_TWO)

    assert not app.tabs
    assert not any("click" in caption.value for caption in app.caption)


def test_locked_curves_do_not_offer_a_click(scores, panels):
    explore = run_page("explore", scores)
    workspace = explore.session_state.workspace
    assert "click to set it" in panels["overview"]

    workspace.set_threshold(Threshold(value=0.5, locked=True))
    explore.run()

    assert "click to set it" not in panels["overview"]
    assert "locked" in run_page("curves", workspace=workspace).caption[-1].value


def test_the_grey_zone_limits_hold_for_the_zone_in_view(scores):
    positives = scores["score"][scores["y"] == 1]
    settings = Settings(grey_zones={"score": GreyZone(rule_out=0.4, rule_in=0.99)})

    app = run_page("choose", scores, settings, choose="Grey zone")

    missed = 100 * (positives < 0.4).mean()
    assert 5 < missed <= app.number_input(key="zone-missed").value < missed + 0.1
    assert app.number_input(key="zone-alarms").value == 5

    app.session_state.choose = "Grey zone"
    app.number_input(key="zone-missed").set_value(5.0).run()

    zone = app.session_state.workspace.settings.grey_zones["score"]
    assert (positives < zone.rule_out).mean() <= 0.05


def list_pages(frame):
    analysis = analyse(frame).analysis
    return {e.name for e in ENTRIES if e.name != "plan_review" and e.is_listed(analysis)}


def test_navigation_lists_only_pages_with_something_to_show(scores):
    two_columns = list_pages(scores)
    with_more = list_pages(scores.assign(sex=["F", "M"] * 100, score_b=scores["score"] ** 2))

    assert with_more >= two_columns | {"fairness", "compare"}
    assert not two_columns & {"fairness", "compare", "alerts", "over_time"}
    assert two_columns - list_pages(TWO_BY_TWO) == {"curves", "calibration", "choose"}


def test_a_page_that_can_be_unlisted_says_what_it_needs():
    conditional = [entry for entry in ENTRIES if entry.is_supported or entry.is_relevant]

    assert [entry.name for entry in conditional if not entry.requirement] == []
