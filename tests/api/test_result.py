"""`metrics.analyse` and its result."""

import json

import altair as alt
import pandas as pd
import polars as pl
import pytest

import metrics
from tests.support.samples import count_at_threshold


@pytest.fixture
def result(frame):
    return metrics.analyse(frame, threshold={"risk": 0.3, "old risk": 0.2})


def test_python_and_the_command_agree(result, run_evaluate, scores_path):
    arguments = ["--threshold", "risk=0.3", "old risk=0.2", "--require", "recall>=0.5"]
    document = result.to_dict(show="decision", require="recall>=0.5")
    printed = run_evaluate(scores_path, *arguments, "--show", "decision")
    assert json.loads(json.dumps(document)) | {"data": None} == printed | {"data": None}


def test_each_model_has_its_view(result, frame):
    assert list(result) == ["risk", "old risk"]
    assert result.counts == count_at_threshold(frame, 0.3)
    assert result["old risk"].counts == count_at_threshold(frame, 0.2, "old risk")
    assert metrics.analyse(pl.from_pandas(frame), threshold=0.3).counts == result.counts


def test_a_change_leaves_the_original_alone(result):
    far = result.change(threshold=30)
    assert (result.threshold, far.threshold) == (0.3, 30)
    assert {notice.kind for notice in far.notices} == {"threshold"}
    assert far.change(threshold=0.3).notices == result.notices


def test_editing_the_frame_afterwards_changes_nothing(frame):
    before = count_at_threshold(frame, 0.4)
    result = metrics.analyse(frame)
    frame.loc[:, "risk"] = 0.0
    assert result.change(threshold=0.4).counts == before


def test_tables(result, frame):
    assert result.sweep([0.6]).iloc[0]["tp"] == count_at_threshold(frame, 0.6)["tp"]
    assert result.calibration()["size"].sum() == 400
    assert {"model", "model_low", "everyone"} <= set(result.decision_curve())
    assert len(result.cases("fp")) == result.counts["fp"]
    numbers, texts = result.tables()["Results"].iloc[0], result.results_table().iloc[0]
    limits = numbers[["Recall", "Recall_low", "Recall_high"]]
    assert texts["Recall"] == "{:.2%} (CI: {:.2%} - {:.2%})".format(*limits)


def test_charts_are_valid_altair(result):
    charts = result.charts()
    assert {"pr", "roc"} <= charts.keys()
    assert all(isinstance(chart, alt.TopLevelMixin) for chart in charts.values())
    assert charts["roc"].to_dict(validate=True)["layer"]


def test_the_report_and_the_card(result, tmp_path):
    result.export(tmp_path / "card.md")
    assert (tmp_path / "card.md").read_text(encoding="utf-8") == result.model_card()
    assert "risk is 0.3 or higher" in result.report()


def test_html_repr_has_the_counts_and_escapes_names(frame):
    name = "<img src=x onerror=alert(1)>"
    result = metrics.analyse(frame.replace("M", name).rename(columns={"risk": f"risk {name}"}))
    html = result._repr_html_()
    assert f'data-testid="count-tn">{count_at_threshold(frame, 0.5)["tn"]}<' in html
    assert "&lt;img" in html
    assert "<img" not in html
    assert "<script" not in html
    assert "Recall" in repr(result)


@pytest.mark.parametrize("labels", [[1, 1], [0, 1]])
def test_html_repr_of_two_rows(labels):
    result = metrics.analyse(pd.DataFrame({"y": labels, "prediction": [1, 1]}))
    assert "says yes" in result._repr_html_()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda frame: metrics.analyse(frame, treshold=0.2), "Did you mean threshold"),
        (lambda frame: metrics.analyse(frame, label=frame["outcome"]), "not their values"),
        (lambda frame: metrics.analyse(frame, score=frame["risk"]), "names of columns"),
        (lambda frame: metrics.analyse(frame["risk"]), "DataFrame"),
        (lambda frame: metrics.analyse(), "Name a file"),
        (lambda frame: metrics.analyse(frame)["nope"], "not a score column"),
        (lambda frame: metrics.analyse(frame).change(label="sex"), "analyse again"),
        (lambda frame: metrics.analyse(frame).what_if("luck"), "not a rate"),
        (lambda frame: metrics.analyse(frame).fairness("nope"), "nope"),
        (lambda frame: metrics.analyse(frame).retest(), "no test"),
        (lambda frame: metrics.analyse(frame, lower_is_positive=True).calibration(), "ower"),
    ],
)
def test_invalid_calls_raise_input_error(frame, mistake, message):
    with pytest.raises(metrics.InputError, match=message):
        mistake(frame)
