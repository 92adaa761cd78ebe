"""A threshold's reported provenance is either computed or declared by the user."""

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.dataset.locking import get_provenance

COLUMNS = {"label": "outcome", "score": "risk", "no_groups": True}


def get_status(result):
    return get_provenance(result.analysis).status


def reopen_analysis(data, result, **options):
    return metrics.analyse(data, analysis=result.save(), **options)


@pytest.fixture
def visits(frame):
    return frame.assign(patient_id=frame.index // 2)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "same"),
        ({"unit": "patient"}, "same"),
        ({"filter": {"sex": "F"}}, "same"),
        ({"lower_is_positive": True}, "same"),
        ({"filter": {"site": ["North", "South"]}}, "partial"),
        # Other rows, but of some of the same patients.
        ({"filter": {"site": "South"}}, "partial"),
    ],
)
def test_another_view_of_the_same_patients_is_not_new_data(visits, options, expected):
    original = metrics.analyse(
        visits, **COLUMNS, id="patient_id", unit="row", filter={"site": "North"}, goal="youden"
    )
    assert get_status(reopen_analysis(visits, original, **options)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_status_follows_the_sets_of_rows(frame, seed):
    random = np.random.default_rng(seed)
    first, second = (
        set(random.choice(["North", "South", "East"], random.integers(1, 3))) for _ in range(2)
    )
    original = metrics.analyse(frame, **COLUMNS, filter={"site": sorted(first)}, threshold=0.3)

    status = get_status(reopen_analysis(frame, original, filter={"site": sorted(second)}))

    assert status == ("same" if second <= first else "partial" if first & second else "separate")


def test_ten_added_rows_are_not_called_new_data_in_any_output(
    run_cli, run_evaluate, frame, tmp_path
):
    frame.to_csv("first.csv", index=False)
    pd.concat([frame, frame[:10].assign(risk=0.4321)]).to_csv("longer.csv", index=False)
    run_evaluate("first.csv", "--score", "risk", "--threshold", 0.3, "--save-analysis", "a.json")
    arguments = ["longer.csv", "--analysis", "a.json"]

    model = run_evaluate(*arguments)["models"]["risk"]
    run_cli("report", *arguments, "-o", "card.md", "-o", "report.html")

    assert (model["origin"], model["provenance"]["status"]) == ("manual", "unchecked")
    exports = ((tmp_path / name).read_text("utf-8") for name in ("card.md", "report.html"))
    for output in (run_cli("evaluate", *arguments).out, *exports):
        assert "was not checked" in " ".join(output.split())
        assert "in advance" not in output
        assert "Chosen on other data" not in output


def test_returning_to_the_original_data_restores_the_status(frame):
    original = metrics.analyse(frame[:200], **COLUMNS, goal="youden")
    assert (
        get_status(reopen_analysis(frame[:200][::-1], reopen_analysis(frame[200:], original)))
        == "same"
    )


def test_a_statement_covers_only_the_rows_that_it_was_made_for(frame):
    stated = metrics.analyse(
        frame, **COLUMNS, filter={"part": "b"}, threshold=0.3, fixed_in_advance=True
    )
    assert get_status(reopen_analysis(frame, stated, filter={"sex": "F"})) == "advance"
    assert get_status(reopen_analysis(frame, stated, filter={"part": ["a", "b"]})) == "unchecked"
    assert get_status(stated.change(threshold=0.4)) == "same"


def test_a_goal_can_be_stated_to_predate_only_other_rows(frame):
    original = metrics.analyse(frame[:200], **COLUMNS, goal="youden")
    assert get_status(reopen_analysis(frame[200:], original, fixed_in_advance=True)) == "advance"
    with pytest.raises(metrics.InputError, match="not fixed in advance"):
        original.change(fixed_in_advance=True)


def test_choosing_again_after_viewing_the_held_out_rows_is_recorded(frame):
    original = metrics.analyse(frame, **COLUMNS, filter={"part": "a"}, threshold=0.3)
    viewed = reopen_analysis(frame, original, filter={"part": "b"})
    moved = reopen_analysis(frame, viewed, filter={"part": "a"}, threshold=0.2)

    assert get_status(viewed) == "separate"
    assert get_status(reopen_analysis(frame, moved, filter={"part": "b"})) == "tuned"


@pytest.mark.parametrize("move", [{"threshold": 0.4}, {"goal": "f1"}])
def test_moving_the_threshold_keeps_a_typed_rationale(frame, move):
    result = metrics.analyse(frame, **COLUMNS, threshold=0.3, rationale="Ward capacity")
    assert result.change(**move).analysis.threshold.rationale == "Ward capacity"


def test_moving_the_threshold_drops_the_description_of_a_goal(frame):
    result = reopen_analysis(frame, metrics.analyse(frame, **COLUMNS, goal="f1"))
    assert result.analysis.threshold.rationale == "The highest F1 Score."
    assert result.change(threshold=0.4).analysis.threshold.rationale == ""
