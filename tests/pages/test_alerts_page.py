"""The Alerts page, and the other pages on stays."""

import pytest

from metrics.settings import Selection, Settings
from tests.support.app import run_page
from tests.support.stays import loop_over_stays, make_stays

STAYS = make_stays(60)


def test_controls_change_the_window():
    app = run_page("alerts", STAYS)

    app.number_input(key="alerts-min_lead").set_value(6).run()

    analysis = app.session_state.workspace.analysis
    assert not app.exception
    assert analysis.compute_counts().to_dict() == loop_over_stays(STAYS, 0.5, min_lead=6).counts


def test_an_impossible_window_keeps_the_data():
    app = run_page("alerts", STAYS)
    app.number_input(key="alerts-horizon").set_value(2).run()

    app.number_input(key="alerts-min_lead").set_value(6).run()

    assert "minimum lead" in app.toast[0].value
    assert app.session_state.workspace.settings.selection.min_lead == 0


@pytest.mark.parametrize(
    "frame",
    [STAYS[STAYS["onset"].isna()], STAYS[STAYS["stay"] == 0], STAYS[STAYS["hour"] == 2]],
    ids=["no events", "one stay", "one score each"],
)
def test_page_draws_where_figures_are_undefined(frame):
    selection = Selection(id="stay", time="hour", event_time="onset", min_lead=10)

    assert not run_page("alerts", frame, Settings(selection=selection)).error


@pytest.mark.parametrize("name", ["choose", "cases", "data", "fairness"])
def test_other_pages_run_on_stays(name):
    assert not run_page(name, STAYS).error
