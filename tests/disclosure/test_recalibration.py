"""A mapping and its recalibrated model add nothing that can be differenced against the report."""

import json

import numpy as np
import pytest

import metrics
from tests.disclosure.test_audit import read_case
from tests.support.audit import audit_export
from tests.support.exports import find_exports_with

RECALIBRATED = "score (recalibrated)"


def recalibrate_twin_case(method, **options):
    frame = read_case("recalibrated_twin")[["y", "score"]]
    result = metrics.analyse(frame, recalibrate=method, **options)
    return frame.assign(**{RECALIBRATED: result[RECALIBRATED].analysis.predictions.scores}), result


@pytest.mark.parametrize("model", ["score", RECALIBRATED])
@pytest.mark.parametrize(
    ("method", "threshold"),
    [("logistic", 0.3), ("isotonic", 0.3), ("isotonic", 0.5)],
)
def test_report_and_rule_together_disclose_nothing(method, threshold, model):
    frame, result = recalibrate_twin_case(method, threshold=threshold)

    assert audit_export(frame, result[model].analysis) == []


def test_knots_are_round_and_have_ten_people_between_them():
    frame, result = recalibrate_twin_case("isotonic")
    knots = json.loads(result[RECALIBRATED].rule())["rules"][0]["mapping"]["knots"]
    precise_knots = [knot for knot in knots if knot != float(f"{knot:.3g}")]

    assert len(knots) > 3
    assert np.bincount(np.digitize(frame["score"], knots)).min() >= 10
    assert not np.isin(precise_knots, frame["score"]).any()


def test_steps_are_withheld_when_the_threshold_is_a_few_people_from_a_knot():
    frame, result = recalibrate_twin_case("isotonic")
    knot, risk = (result.recalibration()[key][i] for key, i in (("knots", 3), ("risks", 4)))
    moved = result.change(threshold=np.sort(frame["score"][frame["score"] >= knot])[3])
    rule = json.loads(moved.rule())["rules"][0]

    assert rule["mapping"] is None
    assert "steps are withheld" in " ".join(rule["limits"])
    assert "Isotonic steps" not in moved.tables()
    assert str(risk) not in moved.tables()["Results"].to_string()
    assert json.loads(moved.change(full_detail=True).rule())["rules"][0]["mapping"]["knots"]


def test_neither_scale_discloses_a_threshold_that_is_one_score():
    frame = read_case("recalibrated_twin")[["y", "score"]]
    frame["score"] += np.random.default_rng(0).random(len(frame)) / 1e5
    threshold = float(frame["score"].sort_values().iloc[250])
    result = metrics.analyse(frame, recalibrate="logistic", threshold=threshold)[RECALIBRATED]
    exported = {"card": result.model_card(), "rule": result.rule(), "tables": str(result.tables())}

    assert "Calibration" not in result.tables()
    assert "out of fold" in exported["card"]
    for value in (threshold, result.threshold):
        assert find_exports_with(repr(value)[:8], exported) == []
