"""The Fairness page."""

from dataclasses import replace

import pandas as pd
import pytest

from metrics.settings import Fairness, Selection, Settings, Threshold
from tests.support.app import run_page
from tests.support.builders import make_group_frame

TABS = ["Overview", "Gauges", "Each group", "Calibration", "Gaps by threshold", "What if"]

COLUMNS = Selection(label="y", positive="1", scores=("s",), groups=("g",), id="")


@pytest.mark.parametrize("tab", TABS)
@pytest.mark.parametrize(
    "columns",
    [
        {"y": [1, 0], "s": [0.7, 0.2], "g": ["a", "b"]},
        {"y": [1, 1, 1], "s": [0.3, 0.3, 0.3], "g": ["a", "a", "a"]},
        {"y": [1, 0, 0, 1], "s": [1, 0, 1, 0], "g": ["a", "a", "b", None]},
        {"y": [1, 0, 0, 0], "s": [-4, 2, 30, 9], "g": ["a", "a", "b", "b"]},
    ],
    ids=["two rows", "one class, score and group", "yes or no", "not risks"],
)
def test_every_tab_survives_degenerate_data(columns, tab):
    state = {"fairness-tab": tab, "every": True}

    app = run_page("fairness", pd.DataFrame(columns), Settings(selection=COLUMNS), **state)

    assert [node.label for node in app.tabs] == TABS
    assert not app.error


def test_without_groups_the_page_says_what_to_do():
    app = run_page("fairness", make_group_frame(), Settings(selection=replace(COLUMNS, groups=())))

    assert "Choose a group column" in app.info[0].value


def test_controls_change_the_settings():
    settings = Settings(
        selection=replace(COLUMNS, groups=("g", "h")), thresholds={"s": Threshold(value=0.4)}
    )
    app = run_page("fairness", make_group_frame(), settings, tolerances=True)

    app.number_input("tolerance-equal_opportunity").set_value(7).run()
    app.selectbox("reference-g").set_value(2).run()
    app.selectbox("crossed-with").set_value("h").run()

    assert app.session_state.workspace.settings.fairness == Fairness(
        crossed_with="h", references={"g": "c"}, tolerances={"equal_opportunity": 0.07}
    )
