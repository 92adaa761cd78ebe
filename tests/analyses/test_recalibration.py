"""Mappings against scikit-learn, and the out-of-fold and as-fitted evaluation of them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import metrics
from metrics.analyses.grouped import estimate_by_group, split_by_grouping
from metrics.dataset.recalibration.cross_validation import assign_folds
from metrics.errors import InputError

RECALIBRATED = "score (recalibrated)"


def generate_frame(row_count=600, seed=0):
    """Return synthetic risks that are too high and too extreme."""
    random = np.random.default_rng(seed)
    logits = random.normal(0, 2, row_count)
    outcomes = random.random(row_count) < expit(0.6 * logits - 0.8)
    split = np.where(np.arange(row_count) < row_count // 2, "train", "test")
    return pd.DataFrame({"y": outcomes * 1, "score": expit(logits), "split": split})


def recalibrate_frame(frame, method="logistic", **options):
    return metrics.analyse(frame, label="y", score="score", recalibrate=method, **options)


def get_model(result):
    return result.analysis.dataset.models[RECALIBRATED]


def fit_reference(predictor, outcomes, weights=None):
    model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-10)
    model.fit(np.c_[predictor], outcomes, weights)
    return model.intercept_[0], model.coef_[0, 0]


def get_coefficients(result):
    return result.recalibration()["intercept"], result.recalibration()["slope"]


def test_logistic_mapping_reproduces_the_adnex_reference(reference):
    adnex = reference("adnex")
    options = {"score": "risk", "positive": "Malignant", "threshold": 0.1}
    result = metrics.analyse(adnex.path, recalibrate="logistic", **options)
    node, frame = result.to_dict()["models"]["risk"]["recalibration"], adnex.table

    def map_risks(risks):
        return expit(node["intercept"] + node["slope"] * logit(risks))

    scores = result["risk (recalibrated)"].analysis.predictions.scores
    assert scores == pytest.approx(frame["risk_recalibrated"], abs=1e-7)
    assert map_risks(frame["risk"].to_numpy()) == pytest.approx(scores)
    assert node["threshold"] == pytest.approx(map_risks(0.1))
    assert node["before"]["calibration_intercept"]["value"] - node["intercept"] > 0.05


@pytest.mark.parametrize(
    ("convert", "to_predictor", "options"),
    [
        (lambda risk: risk, logit, {}),
        (lambda risk: 100 * risk, lambda score: logit(score / 100), {"percentages": True}),
        (lambda risk: 1 - risk, logit, {"lower_is_positive": True}),
        (lambda risk: 140 + 5 * logit(risk), lambda score: score, {}),
    ],
)
def test_logistic_mapping_matches_scikit_learn_on_each_scale(convert, to_predictor, options):
    frame = generate_frame()
    frame["score"] = convert(frame["score"])
    result = recalibrate_frame(frame, threshold=frame["score"][0], **options)

    expected = fit_reference(to_predictor(frame["score"]), frame["y"])
    assert get_coefficients(result) == pytest.approx(expected, rel=1e-5)
    assert result[RECALIBRATED].counts == result.counts


def test_intercept_mapping_makes_expected_equal_observed():
    frame = generate_frame()
    expected = brentq(lambda a: (expit(a + logit(frame["score"])) - frame["y"]).sum(), -5, 5)

    assert get_coefficients(recalibrate_frame(frame, "intercept")) == pytest.approx((expected, 1))


def test_isotonic_mapping_matches_scikit_learn_on_a_points_scale():
    frame = generate_frame()
    frame["score"] = np.ceil(10 * frame["score"])
    expected = IsotonicRegression().fit_transform(frame["score"], frame["y"])

    assert get_model(recalibrate_frame(frame, "isotonic")).scores == pytest.approx(
        expected, abs=5e-4
    )


def test_counts_and_sampling_weights_enter_the_fit():
    frame = generate_frame().assign(n=np.arange(600) % 5 + 1)
    expected = fit_reference(logit(frame["score"]), frame["y"], frame["n"])

    for role in ("count", "weight"):
        result = recalibrate_frame(frame, **{role: "n"})
        assert get_coefficients(result) == pytest.approx(expected, rel=1e-5)


def test_counted_rows_are_divided_among_the_folds():
    frame = pd.DataFrame({"y": [0, 1] * 3, "score": [0.1, 0.1, 0.5, 0.5, 0.9, 0.9]})
    result = recalibrate_frame(
        frame.assign(n=[900, 100, 700, 300, 400, 600]), "isotonic", count="n"
    )
    held_out = get_model(result).calibration_sample

    assert held_out.cohort.size == 3000
    assert result.recalibration()["brier_change"].value == pytest.approx(-0.13 / 3, abs=1e-3)
    assert np.unique(held_out.scores.round(1)).tolist() == [0.1, 0.3, 0.6]


def test_every_calibration_figure_is_out_of_fold_by_patient():
    frame = generate_frame().assign(patient=np.arange(600) // 3)
    result = recalibrate_frame(frame, id="patient", group="split")[RECALIBRATED]
    model = get_model(result)
    folds, expected = assign_folds(model.cohort), np.empty(600)
    for fold in range(10):
        training = frame[folds != fold]
        intercept, slope = fit_reference(logit(training["score"]), training["y"])
        expected[folds == fold] = expit(intercept + slope * logit(frame["score"][folds == fold]))
    frame["error"] = (expected - frame["y"]) ** 2

    assert frame.assign(fold=folds).groupby("patient")["fold"].nunique().max() == 1
    assert result.metrics["brier"].value == pytest.approx(frame["error"].mean(), abs=1e-7)
    assert result.metrics["brier"].value > np.mean((model.scores - frame["y"]) ** 2)
    assert result.metrics["brier"].method.endswith("out of fold")
    changes = (frame["error"] - (frame["score"] - frame["y"]) ** 2).groupby(frame["patient"]).mean()
    change, margin = result.recalibration()["brier_change"], 1.96 * changes.std(ddof=0) / 200**0.5
    assert (change.value, change.high - change.value) == pytest.approx(
        (changes.mean(), margin), 1e-4
    )
    bins = result.calibration()
    assert bins["predicted"][0] == pytest.approx(np.sort(expected)[: bins["size"][0]].mean())
    groups = split_by_grouping(model, "split", model.cohort.groups["split"])
    by_group = estimate_by_group(groups, "brier", result.analysis.methods).value.ravel()
    assert by_group == pytest.approx(frame.groupby("split")["error"].mean()[[*groups.names]])


def test_isotonic_model_is_not_said_to_rank_better_than_its_source():
    result = recalibrate_frame(generate_frame(), "isotonic")
    summary = result.recalibration()

    assert result[RECALIBRATED].metrics["auroc"] == summary["after"]["auroc"]
    assert summary["after"]["auroc"].value < summary["before"]["auroc"].value
    assert "fitted to these outcomes" in result.comparisons()[0].differences["auroc"].reason


@pytest.mark.parametrize("method", ["logistic", "isotonic"])
def test_mapping_is_applied_as_fitted_to_other_rows_and_files(method):
    frame = generate_frame()
    trained = recalibrate_frame(frame, method, filter="split=train", threshold=0.4)[RECALIBRATED]
    test_frame = frame[frame["split"] == "test"]
    by_filter = metrics.analyse(frame, analysis=trained.save(), filter="split=test")
    renamed = test_frame.rename(columns={"score": "p"})
    by_file = metrics.analyse(renamed, analysis=trained.save(), score="p", filter="split=test")
    keys = ("intercept", "slope", "knots", "risks")

    for result in (by_filter, by_file):
        assert result.recalibration()["evaluation"] == "as_fitted"
        assert [result.recalibration()[k] for k in keys] == [
            trained.recalibration()[k] for k in keys
        ]
        assert result.threshold == trained.threshold
    assert trained.retest(filter="split=test").new.counts == by_filter.counts
    assert trained.retest(renamed, "all", score="p").new.counts == by_filter.counts


def test_rows_that_were_in_the_fit_stay_out_of_fold_under_another_filter():
    frame = generate_frame()
    fitted = recalibrate_frame(frame)
    subset = metrics.analyse(frame, analysis=fitted.save(), filter="split=test")

    assert get_coefficients(subset) == get_coefficients(fitted)
    expected = get_model(fitted).calibration_sample.scores[300:]
    assert get_model(subset).calibration_sample.scores.tolist() == expected.tolist()


def test_saved_mapping_applies_without_outcomes_and_never_to_another_scale():
    frame = generate_frame()
    fitted = recalibrate_frame(frame)
    unlabelled = metrics.analyse(frame[["score"]], analysis=fitted.save())
    rescaled = metrics.analyse(frame.assign(score=frame["score"] * 500), analysis=fitted.save())

    assert get_model(unlabelled).scores.tolist() == get_model(fitted).scores.tolist()
    assert rescaled.models == ["score"]
    assert any("another scale" in notice.text for notice in rescaled.notices if notice.warning)
    assert metrics.analyse(frame, analysis=fitted.save(), recalibrate="none").models == ["score"]


def test_threshold_is_in_the_units_of_the_model_in_view():
    result = recalibrate_frame(generate_frame(), threshold=0.7)
    moved = result[RECALIBRATED].change(threshold=0.2)

    assert result[RECALIBRATED].threshold == pytest.approx(
        result.recalibration()["threshold"], 1e-5
    )
    assert "recalibration of score gives" in moved.model_card()
    assert (moved.threshold, moved["score"].threshold) == (0.2, 0.7)


@pytest.mark.parametrize(
    ("scores", "method", "message"),
    [
        (lambda frame: frame["score"].round(), "logistic", "yes/no prediction"),
        (lambda frame: frame["score"] * 500, "intercept", "not risks"),
        (lambda frame: 1 - frame["score"], "logistic", "Check its direction"),
        (lambda frame: (frame["y"] + frame["score"]) / 2, "logistic", "do not overlap"),
        (lambda frame: 0 * frame["score"] + 0.3, "isotonic", "same risk"),
    ],
)
def test_impossible_fit_names_its_cause(scores, method, message):
    with pytest.raises(InputError, match=message):
        recalibrate_frame(generate_frame().assign(score=scores), method)


def test_stays_and_a_damaged_mapping_are_refused():
    with pytest.raises(InputError, match="highest score before the event"):
        metrics.analyse(demo="ward", recalibrate="logistic")
    document = json.loads(recalibrate_frame(generate_frame(), "isotonic").save())
    document["settings"]["selection"]["recalibrations"][0]["risks"].pop()
    with pytest.raises(InputError, match="damaged"):
        metrics.analyse(generate_frame(), analysis=json.dumps(document))


def test_rows_that_placed_the_isotonic_steps_are_no_test_of_a_threshold():
    frame = generate_frame()
    saved = recalibrate_frame(frame, "isotonic")[RECALIBRATED].save()
    tuned = metrics.analyse(frame, analysis=saved, filter="split=train", threshold=0.3)
    tested = metrics.analyse(frame, analysis=tuned.save(), filter="split=test")

    assert tested.analysis.threshold.independence == "partial"


@pytest.mark.parametrize("count", [1, 3])
def test_isotonic_areas_are_out_of_fold_in_every_result(count):
    frame = generate_frame(300).assign(n=count)
    result = recalibrate_frame(frame, "isotonic", count="n", site="split")[RECALIBRATED]
    model = get_model(result)
    sample = model.calibration_sample

    expected = roc_auc_score(
        sample.cohort.labels, sample.scores, sample_weight=sample.cohort.design.counts
    )

    assert expected < roc_auc_score(frame["y"], model.scores)
    assert result.metrics["auroc"].value == pytest.approx(expected)
    assert result.comparisons()[0].sides[1].values["auroc"] == pytest.approx(expected)
    assert 0.5 < result.sites().pooled["auroc"].value < 1
