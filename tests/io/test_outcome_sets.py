"""Each layout of several outcomes gives the outcomes and scores that were written."""

import numpy as np
import pandas as pd
import pytest

from metrics import InputError, analyse
from metrics.errors import AmbiguousInputError
from tests.support.outcomes import (
    CLASSES,
    FINDINGS,
    make_arrays,
    make_frame,
    make_softmax,
    to_delimited,
)

FRAME = make_frame(200)
SCORES = [f"{name}_prob" for name in FINDINGS]


def encode_csv(frame):
    return frame.to_csv(index=False).encode()


def assert_outcomes(result, labels, scores):
    """Assert that the outcomes of `result` are the columns of `labels` and `scores`, in order."""
    parts = result.outcomes.values()
    for part, y, p in zip(parts, np.asarray(labels).T, np.asarray(scores).T, strict=True):
        assert len(part.models) == 1
        np.testing.assert_array_equal(part.analysis.predictions.cohort.labels, y)
        np.testing.assert_allclose(part.analysis.predictions.scores, p)


@pytest.mark.parametrize(
    ("label", "score"),
    [
        ("{}", "{}_prob"),
        ("y_{}", "p_{}"),
        ("{}_true", "{}"),
        ("{} label", "score {}"),
        ("{}", "{}_vit"),
    ],
)
def test_columns_are_paired_by_name_in_any_order(label, score):
    labels = FRAME[FINDINGS].rename(columns=label.format)
    scores = FRAME[SCORES].set_axis([score.format(name) for name in FINDINGS], axis="columns")

    result = analyse(encode_csv(pd.concat([labels, scores.iloc[:, ::-1]], axis="columns")))

    assert list(result.outcomes) == list(labels)
    assert_outcomes(result, labels, scores)


def test_pairing_ignores_which_score_predicts_better():
    swapped = FRAME.rename(columns={"Mass_prob": "Nodule_prob", "Nodule_prob": "Mass_prob"})
    assert_outcomes(analyse(swapped), FRAME[FINDINGS], swapped[SCORES])


@pytest.mark.parametrize("frame", [FRAME, to_delimited(FRAME)])
@pytest.mark.parametrize("options", [{"label": "effusion"}, {"score": "Effusion_prob"}])
def test_one_outcome_uses_only_its_own_score(frame, options):
    result = analyse(frame, **options)

    assert_outcomes(result, FRAME[["Effusion"]], FRAME[["Effusion_prob"]])
    assert "summary" not in result.to_dict()


@pytest.mark.parametrize("delimiter", ["|", "; ", ","])
def test_delimited_cells_with_scores_named_as_the_findings(delimiter):
    frame = to_delimited(FRAME).rename(columns=lambda name: name.removesuffix("_prob"))
    frame["Finding Labels"] = frame["Finding Labels"].str.replace("|", delimiter)
    frame["No Finding"] = 1 - FRAME["Mass_prob"] ** 2

    assert_outcomes(analyse(encode_csv(frame)), FRAME[FINDINGS], FRAME[SCORES])


def test_delimited_cells_with_more_combinations_than_the_level_limit():
    names = [f"finding {letter}" for letter in "abcdefghijkl"]
    frame = make_frame(2500, names=names)
    delimited = to_delimited(frame, names)
    assert delimited["Finding Labels"].nunique() > 500

    assert_outcomes(analyse(delimited), frame[names], frame.drop(columns=names))


def test_two_files_with_the_same_column_names():
    labels = FRAME[FINDINGS].assign(image_id=range(200))
    scores = FRAME[SCORES].set_axis(FINDINGS, axis="columns").assign(image_id=range(200))

    result = analyse(encode_csv(labels), encode_csv(scores[::-1]))

    assert list(result.outcomes) == FINDINGS
    assert_outcomes(result, FRAME[FINDINGS], FRAME[SCORES])
    assert not [notice for notice in result.notices if notice.kind == "conflicts"]


def test_blanks_are_negative_only_in_rows_of_the_file_of_outcomes():
    labels = FRAME[FINDINGS].replace(0, np.nan).assign(image_id=range(200))[:190]
    scores = FRAME[SCORES].assign(image_id=range(200))

    result = analyse(encode_csv(labels), encode_csv(scores), blank_outcome="negative")

    assert_outcomes(result, FRAME[FINDINGS][:190], FRAME[SCORES][:190])


def make_chexpert():
    """Return FRAME with most negatives blank, and -1 in some rows of all but the last finding."""
    frame = FRAME.astype(float).assign(**{"No Finding": 1.0 - FRAME[FINDINGS].max(axis=1)})
    for index, name in enumerate(FINDINGS):
        is_explicit = (frame.index % 5 == index) & (name != "Mass")
        frame.loc[(frame[name] == 0) & ~is_explicit, name] = np.nan
        frame.loc[frame.index[index:60:4] if name != "Nodule" else [], name] = -1
    return frame


def test_chexpert_blanks_are_a_question():
    with pytest.raises(
        AmbiguousInputError, match=r"--blank-outcome negative.*--blank-outcome excl"
    ):
        analyse(encode_csv(make_chexpert()))


@pytest.mark.parametrize(
    ("options", "uncertain"),
    [({}, np.nan), ({"positive": [1, -1]}, 1), ({"negative": [0, -1]}, 0)],
)
def test_chexpert_uncertain_labels(options, uncertain):
    frame = make_chexpert()

    result = analyse(encode_csv(frame), blank_outcome="negative", **options)

    assert list(result.outcomes) == FINDINGS
    for name, part in result.outcomes.items():
        expected = frame[name].fillna(0).replace(-1, uncertain).dropna()
        np.testing.assert_array_equal(part.analysis.predictions.cohort.labels, expected)


def test_several_models_for_each_outcome():
    frame = FRAME.assign(**{f"{name}_vit": FRAME[f"{name}_prob"] ** 2 for name in FINDINGS})

    result = analyse(frame, model="Mass_vit")

    assert result.models == ["Mass_prob", "Mass_vit"]
    models = [each.model.name for each in result.summary().outcomes.values()]
    assert models == [f"{name}_vit" for name in FINDINGS]


@pytest.mark.parametrize("is_logit", [False, True])
def test_softmax_columns_are_exclusive_classes(is_logit):
    y_true, y_score = make_softmax(200)
    names = [f"{'logit' if is_logit else 'prob'}_{name}" for name in CLASSES]
    frame = pd.DataFrame(np.log(y_score) + 2 if is_logit else y_score, columns=names)

    result = analyse(frame.assign(diagnosis=np.take(CLASSES, y_true)))

    assert list(result.outcomes) == CLASSES
    assert_outcomes(result, np.eye(3)[y_true], y_score)


def test_arrays():
    y_true, y_score = make_arrays(100)
    assert_outcomes(analyse(y_true, y_score), y_true, y_score)
    by_output = [np.column_stack([1 - column, column]) for column in y_score.T]
    named = analyse(y_true, by_output, label=FINDINGS)
    assert list(named.outcomes) == FINDINGS
    assert_outcomes(named, y_true, y_score)
    y_true, y_score = make_softmax(100)
    assert_outcomes(analyse(y_true, y_score), np.eye(3)[y_true], y_score)


def test_arrays_of_different_shapes_are_an_error():
    y_true, y_score = make_arrays(100)
    with pytest.raises(InputError, match=r"4 outcomes, so y_score must have shape \(n, 4\)"):
        analyse(y_true, y_score[:, :3])


def test_outcomes_may_share_the_only_score():
    result = analyse("tests/data/inputs/two_outcomes.csv", label=["event", "relapsed"])
    assert [part.models for part in result.outcomes.values()] == [["decile_score"]] * 2


def test_scores_that_name_no_outcome_are_a_question():
    frame = FRAME[["Mass", "Nodule"]].assign(
        score_a=FRAME["Nodule_prob"], score_b=FRAME["Mass_prob"]
    )
    with pytest.raises(AmbiguousInputError, match=r"--score Mass=score_a Nodule=score_b"):
        analyse(frame, label=["Mass", "Nodule"])

    result = analyse(frame, label=["Mass", "Nodule"], score=["Mass=score_b", "Nodule=score_a"])

    assert_outcomes(result, FRAME[["Mass", "Nodule"]], FRAME[["Mass_prob", "Nodule_prob"]])


def test_an_outcome_without_a_score_is_an_error():
    with pytest.raises(InputError, match='No score column is named after "Mass"'):
        analyse(FRAME.drop(columns="Mass_prob"), label=["Effusion", "Mass"])


def test_covariates_with_risks_do_not_replace_a_plain_outcome():
    frame = FRAME.assign(label=FRAME["Mass"], score=FRAME["Mass_prob"] ** 2)
    assert list(analyse(frame).outcomes) == ["label"]
    with pytest.raises(AmbiguousInputError, match="--label readmitted"):
        analyse(frame.rename(columns={"label": "readmitted"}))
    with pytest.raises(AmbiguousInputError, match=r"--label label.*--label Effusion --label Mass"):
        analyse(frame.drop(columns="score"))


def test_a_review_sample_may_follow_any_outcomes_score():
    frame = make_frame(600).astype(float)
    frame.loc[(frame["Mass_prob"] < 0.2) & (frame.index % 4 > 0), FINDINGS] = np.nan
    with pytest.raises(AmbiguousInputError, match="--review-strata Mass_prob"):
        analyse(frame)


def test_several_outcomes_refuse_one_event_time():
    frame = FRAME.assign(stay=FRAME.index // 4, hour=FRAME.index % 4, onset=np.nan)
    with pytest.raises(InputError, match="One event time cannot date several outcomes"):
        analyse(frame, label=FINDINGS, id="stay", time="hour", event_time="onset")


@pytest.mark.parametrize("other", ["qsofa", "died"])
def test_a_thresholded_score_is_not_taken_for_an_outcome(other):
    points = (FRAME[SCORES] * 10).round().to_numpy().T
    columns = {"died": FRAME["Mass"], "news": points[0] >= 5, "news_score": points[0]}
    frame = pd.DataFrame({other: points[1] >= 2} | columns | {f"{other}_score": points[1]})

    with pytest.raises(AmbiguousInputError) as raised:
        analyse(frame)

    assert raised.value.readings[0].option == "--label died"


def test_a_duration_in_years_does_not_mark_the_outcome():
    names = {"Mass": "death_30d", "Nodule": "death_1y", "Mass_prob": "prob"}

    with pytest.raises(InputError, match="true outcome"):
        analyse(FRAME[list(names)].rename(columns=names))
