"""The Calibration page's percentage toggle and Recalibrate tab, and the pages after it."""

import numpy as np
import pytest

import metrics
from metrics.selection import Selection
from metrics.settings import Settings
from tests.analyses.test_recalibration import RECALIBRATED, generate_frame
from tests.support.app import UNCONDITIONAL_PAGES, run_page

TAB = {"calibration-tab": "Recalibrate"}


def click_button(app, label):
    next(button for button in app.button if button.label == label).click()
    for key, value in TAB.items():
        app.session_state[key] = value
    assert not app.run().exception


def test_percentages_can_be_confirmed_and_undone():
    frame = generate_frame()[["y", "score"]]
    app = run_page("calibration", frame.assign(score=100 * frame["score"]))
    workspace = app.session_state.workspace

    app.toggle(key="percentages").set_value(True).run()
    assert workspace.analysis.predictions.scale == "percent"
    app.toggle(key="percentages").set_value(False).run()
    assert workspace.analysis.predictions.scale == "other"


@pytest.mark.parametrize("convert", [lambda risk: np.ceil(10 * risk), lambda risk: 3 + 4 * risk])
def test_points_and_lab_values_are_not_offered_as_percentages(convert):
    frame = generate_frame()[["y", "score"]]
    frame["score"] = convert(frame["score"])
    app = run_page("calibration", frame)

    assert "percentages" not in [toggle.key for toggle in app.toggle]
    assert "Recalibrate" in app.info[0].value
    assert "percent" not in metrics.analyse(frame).model_card().lower()


def test_mapping_can_be_added_replaced_and_removed():
    app = run_page("calibration", generate_frame()[["y", "score"]], **TAB)
    workspace = app.session_state.workspace

    click_button(app, "Add as a model")
    assert workspace.analysis.model == RECALIBRATED
    workspace.move_threshold(0.3)
    app.radio[0].set_value("isotonic")
    app.session_state["calibration-tab"] = "Recalibrate"
    click_button(app.run(), "Replace the mapping")
    assert workspace.analysis.predictions.recalibration.method == "isotonic"
    assert RECALIBRATED not in workspace.settings.thresholds
    click_button(app, "Remove")
    assert list(workspace.dataset.models) == ["score"]


@pytest.mark.parametrize("name", UNCONDITIONAL_PAGES)
def test_every_page_runs_on_a_recalibrated_model(name):
    selection = Selection(groups=("split",), recalibrate="isotonic")
    settings = Settings(selection=selection, model=RECALIBRATED)
    app = run_page(name, generate_frame(), settings, **{"report-tab": "Hand over"})

    assert not app.error
