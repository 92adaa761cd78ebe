"""The Compare page."""

import pandas as pd
import pytest

from metrics.settings import RunCost, Selection, Settings
from tests.support.app import run_page
from tests.support.builders import make_pair_frame

TABS = ["Results", "Head to head", "Curves", "Fairness", "Time, energy and CO₂e"]


def make_settings(*scores, **fields):
    columns = Selection(label="y", positive="1", scores=scores, groups=("sex",), id="")
    return Settings(selection=columns, **fields)


@pytest.mark.parametrize("tab", TABS)
@pytest.mark.parametrize(
    "columns",
    [
        {"y": [1, 0], "a": [0.7, 0.2], "b": [1, 0]},
        {"y": [1, 1], "a": [0.3, 0.3], "b": [5, 70]},
        {"y": [1, 0, 1, 0], "a": [0.7, 0.2, None, None], "b": [None, None, 0.4, 0.6]},
        {"y": [1, 0, 1], "a": [1, 1, 0], "b": [0, 0, 1]},
    ],
    ids=["two rows", "one class", "nothing shared", "two rules"],
)
def test_every_tab_survives_degenerate_data(columns, tab):
    settings = make_settings(
        "a", "b", costs={"a": RunCost(kwh=1), "b": RunCost(minutes=3, watts=20)}
    )
    state = {"compare-tab": tab, "match": "Same recall"}

    app = run_page("compare", pd.DataFrame(columns).assign(sex="F"), settings, **state)

    assert [node.label for node in app.tabs] == TABS
    assert not app.error


def test_one_model_is_told_how_to_add_another():
    app = run_page("compare", make_pair_frame(), make_settings("a"))

    assert "joined on a row identifier" in app.info[0].value


def test_a_stepped_threshold_is_the_number_shown():
    app = run_page("compare", make_pair_frame(), make_settings("a", "b"))

    app.number_input("threshold-b").set_value(0.2 + 0.01).run()

    assert app.session_state.workspace.settings.thresholds["b"].value == 0.21
