import pandas as pd
import pytest

from metrics.settings import FairnessRule, Goal, Pin, Settings, Threshold
from metrics.views.threshold_selection.goals import STARTING_POINTS
from tests.support.app import run_page
from tests.support.builders import make_selection, make_visits_frame


@pytest.fixture
def visits():
    return make_visits_frame()


TABS = ["Find a threshold", "Compare pins", "Grey zone", "Lock and test"]
SPLIT = {"choose": "Lock and test", "test-source": "A split of this file"}
DEGENERATE = {
    "one class": ([1, 1, 1], [0.2, 0.5, 0.9]),
    "two rows": ([1, 0], [0.8, 0.3]),
    "constant": ([1, 0, 0, 1], [0.4] * 4),
    "yes/no": ([1, 0, 0, 1], [1, 0, 1, 0]),
    "reversed": ([1, 1, 0, 0], [-5, 3, 40, 900]),
}


def click_button(app, label):
    next(button for button in app.button if label in button.label).click().run()
    assert not app.exception
    return app.session_state.workspace


@pytest.mark.parametrize("name", DEGENERATE)
@pytest.mark.parametrize("tab", TABS)
def test_survives_degenerate_data(name, tab):
    y, s = DEGENERATE[name]
    settings = Settings(
        selection=make_selection(),
        goal=STARTING_POINTS["Find 95% of cases"],
        pins=(Pin(name="nobody", model="s", value=1e4),),
    )

    app = run_page("choose", pd.DataFrame({"y": y, "s": s}), settings, choose=tab)

    assert len(app.error) == ((name, tab) == ("one class", "Grey zone"))


@pytest.mark.parametrize("name", STARTING_POINTS)
def test_each_starting_point_applies_with_its_reason(visits, name):
    app = run_page(
        "choose", visits, Settings(selection=make_selection(), goal=STARTING_POINTS[name])
    )

    threshold = click_button(app, "everywhere").analysis.threshold

    assert (threshold.origin, threshold.rationale[:4]) == ("goal", "The ")
    assert next(button for button in app.button if "in use" in button.label).disabled


def test_a_saved_rule_on_a_column_that_has_gone_is_reported(visits):
    goal = Goal(fairness_rules=(FairnessRule(attribute="gone", measure="equalized_odds"),))

    app = run_page("choose", visits, Settings(selection=make_selection(), goal=goal))

    assert "gone" in app.warning[0].value


@pytest.mark.parametrize("unit", ["row", "patient"])
def test_a_split_warns_until_the_threshold_is_chosen_without_the_test_rows(visits, unit):
    settings = Settings(selection=make_selection(id="patient", unit=unit))
    app = run_page("choose", visits, settings, **SPLIT, **{"held-out-part": ["test"]})
    assert "test rows in view" in app.tabs[-1].warning[0].value

    workspace = click_button(app, "Set the test rows aside")
    assert workspace.analysis.flow.rows_used == 300
    assert "test rows in view" in app.tabs[-1].warning[0].value

    workspace.move_threshold(0.7)
    click_button(app.run(), "Lock the threshold")
    (overlap,) = app.tabs[-1].warning
    assert overlap.value.startswith("1 patient has rows on both sides")


def test_the_slider_sets_an_end_of_the_grey_zone_unless_the_ends_would_cross(visits):
    settings = Settings(selection=make_selection(), thresholds={"s": Threshold(value=3)})
    app = run_page("choose", visits, settings, choose="Grey zone")

    app.button(key="zone-rule_out-from-slider").click().run()
    assert "cannot lie above" in app.error[0].value
    app.button(key="zone-rule_in-from-slider").click().run()

    assert app.session_state.workspace.settings.grey_zones["s"].rule_in == 3
