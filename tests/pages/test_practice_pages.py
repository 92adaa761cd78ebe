import pandas as pd
import pytest

from metrics.settings import Practice, Selection, Settings, Threshold
from tests.support.app import run_page

DEGENERATE = {
    "one class": ([1, 1, 1], [0.2, 0.6, 0.9]),
    "two rows": ([1, 0], [0.5, 0.2]),
    "constant": ([1, 0, 0], [0.3, 0.3, 0.3]),
    "yes or no": ([1, 0, 1, 0], [1, 0, 0, 1]),
    "nobody flagged": ([1, 0, 0], [1e-10, 0, 0]),
    "everybody flagged": ([1, 0, 1], [1, 0.8, 0.7]),
    "not risks": ([1, 0, 1], [-3, 250, 7]),
}


def run_on_scores(name, labels, scores, settings=None, **state):
    selection = Selection(label="y", positive="1", scores=("s",))
    settings = Settings(selection=selection, **(settings or {}))
    return run_page(name, pd.DataFrame({"y": labels, "s": scores}), settings, **state)


@pytest.mark.parametrize("data", DEGENERATE)
@pytest.mark.parametrize("name", ["calibration", "in_practice", "cases"])
def test_pages_survive_awkward_data(name, data):
    assert not run_on_scores(name, *DEGENERATE[data], study=True).error


@pytest.mark.parametrize("data", DEGENERATE)
def test_a_local_prevalence_survives_awkward_data(data):
    local = {"practice": Practice(prevalence=0.01)}

    assert not run_on_scores("in_practice", *DEGENERATE[data], local, study=True).error


def test_calibration_waits_until_percentages_are_confirmed():
    app = run_on_scores("calibration", [0, 1], [20, 80], {"thresholds": {"s": Threshold(value=50)}})
    assert "not read as risks" in app.info[0].value

    app.toggle(key="percentages").set_value(True).run()

    analysis = app.session_state.workspace.analysis
    assert not app.info
    assert analysis.predictions.scale == "percent"
    assert analysis.compute_counts().to_dict() == {"tp": 1, "fp": 0, "tn": 1, "fn": 0}


def test_local_prevalence_can_be_set_refused_and_cleared():
    app = run_on_scores("in_practice", [1, 0], [0.5, 0.2])

    for typed, expected in ((7.0, 0.07), (100.0, 0.07), (None, None)):
        app.number_input("prevalence").set_value(typed).run()
        assert app.session_state.workspace.settings.practice.prevalence == expected


def test_a_score_on_the_threshold_is_listed_as_found():
    rows = run_on_scores("cases", [1, 0], [0.5, 0.2], cell="tp").dataframe[0].value

    assert rows["s"].astype(float).tolist() == [0.5]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_wide_file_lists_the_columns_in_use_first_and_all_when_asked(tmp_path, suffix):
    labs = {f"lab_{number}": [number, number + 100] for number in range(40)}
    frame, path = pd.DataFrame(labs | {"y": [0, 1], "s": [0.9, 0.2]}), tmp_path / f"wide.{suffix}"
    getattr(frame, f"to_{suffix}")(path, index=False)
    selection = Selection(label="y", positive="1", scores=("s",), groups=("lab_30",))
    app = run_page("cases", path, Settings(selection=selection))

    def get_first_row():
        return app.dataframe[0].value.drop(columns="Row").astype(float).iloc[0].to_dict()

    assert get_first_row() == frame.loc[1, ["y", "s", *list(labs)[:15], "lab_30"]].to_dict()
    app.toggle("every-column").set_value(True).run()
    assert get_first_row() == frame.loc[1].to_dict()
