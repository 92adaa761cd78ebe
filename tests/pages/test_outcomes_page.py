"""The Outcomes page, the switcher, and the Data page's controls for several outcomes."""

from dataclasses import replace

from tests.support.app import run_page
from tests.support.outcomes import FINDINGS, make_frame, to_delimited

FRAME = make_frame(200)


def test_the_switcher_keeps_each_threshold():
    app = run_page("outcomes", to_delimited(FRAME))
    workspace = app.session_state.workspace
    workspace.move_threshold(0.2)

    app.selectbox(key="outcome").set_value("Mass").run()
    assert (workspace.analysis.model, workspace.analysis.threshold.value) == ("Mass_prob", 0.5)
    workspace.move_threshold(0.7)
    app.selectbox(key="outcome").set_value("Effusion").run()

    assert not app.exception
    parts = workspace.analysis.get_outcome_analyses().values()
    assert [part.threshold.value for part in parts] == [0.2, 0.7, 0.5, 0.5]


def test_one_goal_moves_every_threshold_that_is_not_locked():
    app = run_page("outcomes", FRAME, **{"goal-for-all": True})
    workspace = app.session_state.workspace
    workspace.set_threshold(replace(workspace.analysis.threshold, locked=True))

    next(button for button in app.button if button.label == "Apply to every outcome").click().run()

    parts = workspace.analysis.get_outcome_analyses().values()
    assert [part.threshold.origin for part in parts] == ["start", "goal", "goal", "goal"]
    assert "Locked" in app.toast[0].value


def test_removing_outcomes_keeps_the_thresholds_of_the_rest():
    app = run_page("data", FRAME)
    workspace = app.session_state.workspace
    workspace.select_outcome("Mass")
    workspace.move_threshold(0.7)
    workspace.select_outcome("Effusion")

    app.run().multiselect(key="column-outcomes").set_value(FINDINGS[1:]).run()
    assert list(workspace.dataset.outcomes) == FINDINGS[1:]
    assert workspace.analysis.threshold.value == 0.7
    app.multiselect(key="column-outcomes").set_value(["Mass"]).run()

    assert not app.exception
    assert (list(workspace.dataset.models), workspace.analysis.threshold.value) == (
        ["Mass_prob"],
        0.7,
    )


def test_uncertain_labels_can_count_as_positive():
    frame = FRAME.astype(float).assign(Mass=FRAME["Mass"].mask(FRAME.index < 20, -1).astype(float))
    app = run_page("data", frame.to_csv(index=False).encode())

    app.radio(key="column-uncertain").set_value("positive").run()

    outcomes = app.session_state.workspace.dataset.outcomes
    assert app.radio(key="column-uncertain").value == "positive"
    assert list(outcomes["Mass"].cohort.labels) == list(frame["Mass"] != 0)
    assert list(outcomes["Nodule"].cohort.labels) == list(frame["Nodule"] == 1)
