"""Several outcomes through the command line, Python and the saved analysis."""

import io

import numpy as np
import pandas as pd
import pytest

from metrics import InputError, analyse
from tests.support.outcomes import FINDINGS, make_arrays, make_frame, to_delimited

FRAME = make_frame(300)


@pytest.fixture
def path(tmp_path):
    FRAME.to_csv(tmp_path / "films.csv", index=False)
    return tmp_path / "films.csv"


def list_thresholds(result):
    return {name: part.threshold for name, part in result.outcomes.items()}


def test_each_outcome_is_the_document_of_that_outcome_alone(run_evaluate, path):
    document = run_evaluate(path, "--label", "Mass", "--label", "Nodule", "--threshold", "0.3")

    assert list(document["outcomes"]) == ["Mass", "Nodule"]
    assert {"macro", "micro", "any_flag"} <= document["summary"].keys()
    alone = run_evaluate(path, "--label", "Nodule", "--threshold", "0.3")
    assert document["outcomes"]["Nodule"].keys() == alone.keys()
    assert document["outcomes"]["Nodule"]["models"] == alone["models"]


def test_terminal_and_csv_have_every_outcome(run_cli, path):
    text = run_cli("evaluate", path, "--outcome", "Mass").out
    assert all(part in text for part in ("Outcome: Mass", "All 4 outcomes", "with no finding"))
    rows = pd.read_csv(io.StringIO(run_cli("evaluate", path, "--format", "csv").out))
    assert list(rows["outcome"].dropna().unique()) == FINDINGS
    assert "macro.auroc" in set(rows["name"])


def test_one_goal_moves_every_threshold():
    summary = analyse(FRAME, constraint="recall>=80%").summary()

    for name, result in summary.outcomes.items():
        scores = np.sort(FRAME.loc[FRAME[name] == 1, f"{name}_prob"])[::-1]
        lowest = scores[int(np.ceil(0.8 * len(scores))) - 1]
        assert result.counts.fp == np.sum((FRAME[name] == 0) & (FRAME[f"{name}_prob"] >= lowest))
        assert result.estimates["recall"].value >= 0.8


def test_a_requirement_on_an_outcome_that_is_not_in_view_sets_the_exit_status(run_cli, path):
    assert run_cli("evaluate", path, "--require", "Nodule=auroc>=0.6").status == 0
    result = run_cli("evaluate", path, "--require", "Nodule=auroc>=0.99")
    assert result.status == 1
    assert "Nodule: Nodule_prob" in result.err


def test_outcomes_that_share_a_score_keep_their_own_settings():
    frame = FRAME[["Mass", "Nodule"]].assign(score=FRAME["Mass_prob"])
    result = analyse(frame, label=["Mass", "Nodule"], threshold={"Mass": 0.2}, prevalence=0.01)

    changed = result.change(outcome="Nodule", threshold={"Nodule": 0.7})

    assert list_thresholds(changed) == {"Mass": 0.2, "Nodule": 0.7}
    prevalences = [each.analysis.settings.practice.prevalence for each in changed.outcomes.values()]
    assert prevalences == [0.01, None]


@pytest.mark.parametrize("frame", [FRAME, to_delimited(FRAME)], ids=["columns", "delimited"])
def test_saved_analysis_reopens_whole(frame):
    result = analyse(frame, threshold=["Mass=0.2", "Nodule_prob=0.7"], pin="Low=0.1", lock=True)
    result = result.change(outcome="Mass", prevalence=0.05)

    reopened = analyse(frame, analysis=result.save())

    assert reopened.analysis.outcome == "Mass"
    assert reopened.save() == result.save()
    assert reopened.summary().macro == result.summary().macro
    assert analyse(frame, analysis=result.save(), label="Nodule").threshold == 0.7


def test_saved_thresholds_apply_to_new_data_and_know_their_source():
    result = analyse(FRAME, constraint="recall>=80%")

    reopened = analyse(make_frame(300, seed=1), analysis=result.save())

    assert list_thresholds(reopened) == list_thresholds(result)
    assert {p.analysis.threshold.independence for p in reopened.outcomes.values()} == {"unchecked"}


def test_retest_uses_the_outcome_in_view():
    test = make_frame(300, seed=1)
    result = analyse(to_delimited(FRAME), outcome="Mass", threshold=0.3)

    retest = result.retest(to_delimited(test))

    assert retest.new.counts["tp"] == np.sum((test["Mass"] == 1) & (test["Mass_prob"] >= 0.3))


def test_numbered_logits_of_two_outcomes_are_not_one_softmax():
    y_true, y_score = make_arrays(200, 2)
    logits = np.log(y_score / (1 - y_score)) * [1, -1]
    y_true[:, 1] = 1 - y_true[:, 1]

    result = analyse(y_true, {"logit": logits})

    np.testing.assert_array_equal(result.outcomes["1"].analysis.predictions.scores, logits[:, 1])


def test_an_unknown_outcome_is_an_error():
    with pytest.raises(InputError, match='"Hernia" is not an outcome'):
        analyse(FRAME, outcome="Hernia")
    with pytest.raises(InputError, match="has one outcome"):
        analyse(FRAME, label="Mass").summary()


def test_a_recalibrated_model_follows_the_threshold_of_its_outcome():
    frame = FRAME.assign(Mass_prob=FRAME["Mass_prob"] * 100)

    result = analyse(frame, percentages="Mass_prob", threshold={"Mass": 30}, recalibrate="logistic")

    assert result["Mass_prob (recalibrated)"].counts == result["Mass_prob"].counts
    assert result["Mass_prob"].threshold == 30


@pytest.mark.parametrize("column", ["Effusion", "Mass", "Mass_prob"])
def test_a_saved_outcome_that_new_data_lacks_is_dropped_only_on_request(column):
    saved = analyse(FRAME, threshold={"Nodule": 0.3}).save()
    frame = make_frame(300, seed=1).drop(columns=column)
    names = [name for name in FINDINGS if name != column.removesuffix("_prob")]

    with pytest.raises(InputError, match=r"lacks the outcome or the scores.*--label Nodule"):
        analyse(frame, analysis=saved)

    thresholds = list_thresholds(analyse(frame, analysis=saved, label=names))
    assert thresholds == dict.fromkeys(names, 0.5) | {"Nodule": 0.3}


def test_new_data_without_outcomes_keeps_every_score_threshold_and_mapping():
    original = analyse(FRAME, threshold={"Mass": 0.3}, recalibrate="logistic")

    result = analyse(make_frame(300, seed=1).drop(columns=FINDINGS), analysis=original.save())

    assert len(result.models) == 2 * len(FINDINGS)
    for model in ("Mass_prob", "Mass_prob (recalibrated)"):
        assert result[model].threshold == original[model].threshold


@pytest.mark.parametrize("options", [{}, {"label": ["Mass", "Nodule"]}])
def test_a_saved_mapping_applies_where_its_outcome_is_one_of_several(options):
    original = analyse(FRAME[["Mass", "Mass_prob"]], recalibrate="logistic")

    result = analyse(make_frame(300, seed=1), analysis=original.save(), **options)

    assert result.recalibration()["slope"] == original.recalibration()["slope"]


def test_a_retest_never_substitutes_another_outcome():
    with pytest.raises(InputError, match='no column "Effusion"'):
        analyse(FRAME).retest(make_frame(300, seed=1)[["Mass", "Mass_prob"]])


def test_saved_outcomes_match_column_names_in_another_case():
    original = analyse(FRAME, threshold={"Mass": 0.3}, recalibrate="logistic")

    result = analyse(FRAME.rename(columns=str.upper), analysis=original.save())

    assert list_thresholds(result) == list_thresholds(original)
    assert result.recalibration()["slope"] == original.recalibration()["slope"]
