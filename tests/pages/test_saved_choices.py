"""What the user sets in the app survives later actions, and the saved analysis."""

import gc
import weakref
from dataclasses import replace

import pytest

from metrics.analyses.threshold_selection import parse_constraint
from metrics.api.saved import document
from metrics.dataset.locking import get_provenance
from metrics.io import read_table
from metrics.settings import Goal, Selection, Settings, Threshold
from pages.runtime.workspace import SecondFile
from tests.support.app import run_page
from tests.support.samples import make_predictions

# A patient's two rows agree on everything but the scores.
FRAME = make_predictions().assign(patient=lambda rows: rows.index // 2)
FRAME[["outcome", "site"]] = FRAME.groupby("patient")[["outcome", "site"]].transform("first")
SELECTION = Selection(
    label="outcome", scores=("risk", "old risk"), groups=("site",), id="patient", unit="row"
)
SETTINGS = Settings(selection=SELECTION, thresholds={"risk": Threshold(value=0.3)})


def find_widget(app, kind, label):
    return next(widget for widget in app.get(kind) if label in widget.label)


@pytest.mark.parametrize(
    ("page", "tab", "choices"),
    [
        (
            "compare",
            "Head to head",
            [
                ("selectbox", "Current model", "risk"),
                ("selectbox", "New model", "old risk"),
                ("selectbox", "Compared at", "Same recall"),
            ],
        ),
        ("compare", "Time, energy and CO₂e", [("selectbox", "Performance measured", "recall")]),
        (
            "fairness",
            "Gaps by threshold",
            [
                ("button_group", "Rules that must hold", ["equalized_odds"]),
                ("toggle", "With confidence", True),
                ("multiselect", "Groups to draw", ["South"]),
            ],
        ),
        ("fairness", "What if", [("radio", "What if", "flag_rate")]),
    ],
)
def test_a_saved_analysis_restores_the_choices_on_a_tab(page, tab, choices):
    state = {f"{page}-tab": tab}
    app = run_page(page, FRAME, SETTINGS, **state)
    for kind, label, value in choices:
        find_widget(app, kind, label).set_value(value)
    app.session_state[f"{page}-tab"] = tab
    app.run()

    settings = document.loads(document.dumps(app.session_state.workspace.analysis)).settings
    reopened = run_page(page, FRAME, settings, **state)

    for kind, label, value in choices:
        assert find_widget(reopened, kind, label).value == value


def list_test_warnings(app):
    return [warning.value for warning in app.tabs[-1].warning]


def run_lock_tab(app):
    app.session_state["choose"] = "Lock and test"
    app.run()
    assert not app.exception
    return app


@pytest.fixture
def app():
    goal = Goal(constraints=(parse_constraint("recall>=99%"),))
    app = run_page("choose", FRAME[:200], replace(SETTINGS, goal=goal), choose="Lock and test")
    app.session_state.workspace.second_file = SecondFile(read_table(FRAME[200:]))
    find_widget(app, "button", "Lock the threshold").click()
    return run_lock_tab(app)


def test_switching_unit_keeps_the_second_file_and_the_provenance(app):
    find_widget(app, "button_group", "Count").set_value("patient")
    workspace = run_lock_tab(app).session_state.workspace

    assert workspace.dataset.selection.unit == "patient"
    assert find_widget(app, "selectbox", "Score column").value == "risk"
    assert get_provenance(workspace.analysis).status == "same"
    assert list_test_warnings(app) == []


@pytest.mark.parametrize("frame", [FRAME[200:], FRAME[200:].assign(risk="x")], ids=["ok", "error"])
def test_removing_the_second_file_frees_it(app, frame):
    workspace = app.session_state.workspace
    workspace.second_file = SecondFile(read_table(frame))
    reference = weakref.ref(workspace.second_file.table)
    find_widget(run_lock_tab(app), "button", "Remove").click()

    run_lock_tab(run_lock_tab(app))

    gc.collect()
    assert reference() is None


def test_editing_the_goal_leaves_the_locked_one(app):
    app.session_state.workspace.update_settings(
        goal=Goal(constraints=(parse_constraint("recall>=5%"),))
    )
    assert any("at least 99" in caption.value for caption in run_lock_tab(app).caption)


def test_unlocking_and_moving_keeps_the_rationale_and_warns(app):
    find_widget(app, "text_input", "Why this threshold").set_value("Ward capacity")
    find_widget(app, "button", "Unlock").click()
    workspace = run_lock_tab(app).session_state.workspace

    workspace.move_threshold(0.01)
    find_widget(run_lock_tab(app), "button", "Lock the threshold").click()

    assert "changed after an earlier test" in list_test_warnings(run_lock_tab(app))[0]
    assert workspace.analysis.threshold.rationale == "Ward capacity"
