import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import metrics
from metrics.analyses.comparison.matching import find_matching_threshold
from metrics.api.inputs import build_ranking
from tests.support.analyses import compare_all, compare_models, compute_standings
from tests.support.builders import analyse_pair, make_pair_frame

MCNEMAR = {"all_rows": "accuracy", "positives_only": "recall", "negatives_only": "specificity"}


def stack_estimates(comparison):
    return np.array([(d.value, d.low, d.high) for d in comparison.differences.values()])


@pytest.mark.parametrize("areas", ["score", "delong"])
@pytest.mark.parametrize("name", ["asah", "compas", "adnex"])
def test_paired_delong_and_mcnemar_match_r(reference, name, areas):
    data = reference(name)
    for expected in data.expected["comparisons"].values():
        scores = {side: data.table[expected[side]] for side in "ab"}
        frame = pd.DataFrame({"y": data.labels.astype(int), **scores})
        for at in expected["mcnemar"]:
            analysis = analyse_pair(frame, (at["threshold_a"], at["threshold_b"]), areas)

            actual = compare_models(analysis, "a", "b")

            area, delong = actual.differences["auroc"], expected["delong"]
            interval = delong["difference"], *delong["ci"]
            assert (area.value, area.low, area.high) == pytest.approx(interval, abs=1e-9)
            assert area.p == pytest.approx(delong["p"], rel=1e-6, abs=0)
            for rows, metric in MCNEMAR.items():
                p = actual.differences[metric].p
                assert p == pytest.approx(at[rows]["p_exact"], rel=1e-6, abs=0)
            assert actual.switch.positives.only_a == at["positives_only"]["only_a_correct"]
            assert actual.switch.negatives.only_a == at["negatives_only"]["only_b_correct"]


@pytest.mark.parametrize("other", ["a", "b"], ids=["itself", "a copy"])
def test_a_model_differs_from_itself_by_zero(other):
    frame = make_pair_frame()
    actual = compare_models(analyse_pair(frame.assign(b=frame.a)), "a", other)

    assert not stack_estimates(actual).any()
    assert {d.p for d in actual.differences.values()} == {1, None}


def test_two_perfect_models_still_have_wide_intervals():
    frame = pd.DataFrame({"y": [0, 0, 1, 1], "a": [0.1, 0.2, 0.8, 0.9], "b": [0.2, 0.1, 0.9, 0.8]})

    value, low, high = stack_estimates(compare_models(analyse_pair(frame), "a", "b")).T

    assert not value.any()
    assert (low < -0.2).all()
    assert (high > 0.2).all()


def test_differences_use_only_the_rows_that_both_scored():
    frame = make_pair_frame()
    frame.loc[:199, "a"] = frame.loc[1200:, "b"] = np.nan
    both, analysis = frame.dropna(), analyse_pair(frame, (0.4, 0.6))

    actual = compare_models(analysis, "a", "b")

    assert actual.shared == len(both) == 1000
    assert [standing.flow.rows_used for standing in compute_standings(analysis).values()] == [
        1300,
        1200,
    ]
    for name, score in {
        "auroc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
    }.items():
        expected = score(both.y, both.a) - score(both.y, both.b)
        assert actual.differences[name].value == pytest.approx(expected)
    for name, score in {"precision": sk.precision_score, "mcc": sk.matthews_corrcoef}.items():
        expected = score(both.y, both.a >= 0.4) - score(both.y, both.b >= 0.6)
        assert actual.differences[name].value == pytest.approx(expected)


@pytest.mark.parametrize("match", [None, "recall"])
def test_models_with_no_rows_in_common_say_so(match):
    frame = make_pair_frame()
    frame.loc[:699, "a"] = frame.loc[700:, "b"] = np.nan

    (actual,) = compare_all(analyse_pair(frame), match)

    assert actual.shared == 0
    assert all("no rows in common" in d.reason for d in actual.differences.values())


def test_the_recall_interval_is_bonett_and_prices():
    frame = make_pair_frame()
    cases = frame[frame.y == 1]
    a, b, size = cases.a >= 0.5, cases.b >= 0.5, len(cases) + 2
    gained, lost = ((a & ~b).sum() + 1) / size, ((b & ~a).sum() + 1) / size
    half_width = 1.959964 * math.sqrt((gained + lost - (gained - lost) ** 2) / size)

    actual = compare_models(analyse_pair(frame), "a", "b").differences["recall"]

    assert (actual.low, actual.high) == pytest.approx(
        (gained - lost - half_width, gained - lost + half_width)
    )


def test_repeating_each_patient_adds_no_evidence():
    frame = make_pair_frame()
    repeated = frame.rename_axis("patient").reset_index().loc[frame.index.repeat(3)]

    once = compare_models(analyse_pair(frame), "a", "b")
    thrice = compare_models(analyse_pair(repeated, id="patient"), "a", "b")

    assert stack_estimates(thrice) == pytest.approx(stack_estimates(once), abs=1e-4)
    assert thrice.differences["recall"].p == pytest.approx(once.differences["recall"].p, 1e-6, 0)


def test_a_count_column_equals_writing_the_rows_out():
    frame = make_pair_frame()
    counted = frame.assign(n=1 + frame.index % 3)

    weighted = compare_models(analyse_pair(counted, count="n"), "a", "b", "recall")
    written = compare_models(
        analyse_pair(frame.loc[frame.index.repeat(counted.n)]), "a", "b", "recall"
    )

    assert stack_estimates(weighted) == pytest.approx(stack_estimates(written))
    assert weighted.switch == written.switch


def test_lower_is_positive_mirrors_the_scores():
    frame = make_pair_frame()
    mirrored = analyse_pair(frame.assign(a=-frame.a), (-0.5, 0.5), lower_is_positive=("a",))

    expected = stack_estimates(compare_models(analyse_pair(frame), "a", "b", "flag_rate"))

    assert stack_estimates(compare_models(mirrored, "a", "b", "flag_rate")) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("match", ["recall", "flag_rate"])
def test_a_score_is_matched_to_a_yes_no_rule(match, order):
    frame = make_pair_frame()
    frame["b"] = (frame.b >= 0.6).astype(int)

    actual = compare_models(analyse_pair(frame), *order, match)

    assert [side.fitted for side in actual.sides] == [name == "a" for name in order]
    among = frame[frame.y == 1] if match == "recall" else frame
    assert (among.a >= actual.sides[order.index("a")].threshold).sum() == among.b.sum()


def test_gains_and_losses_by_group_match_a_count_by_hand():
    frame = make_pair_frame()
    actual = compare_models(analyse_pair(frame, groups=("sex",)), "a", "b")

    lost = frame[(frame.y == 1) & (frame.a < 0.5) & (frame.b >= 0.5)].sex.value_counts()
    by_sex = actual.switch_by_group["sex"]
    assert {name: switch.positives.only_b for name, switch in by_sex.items()} == lost.to_dict()


@given(st.lists(st.integers(0, 6), min_size=1, max_size=12), st.floats(0, 1))
def test_no_threshold_comes_nearer_the_target(scores, target):
    scores = np.array(scores, dtype=float)

    threshold = find_matching_threshold(
        build_ranking(np.ones(len(scores)), scores), "recall", target
    )

    nearest = min(abs((scores >= t).mean() - target) for t in range(8))
    assert abs((scores >= threshold).mean() - target) == pytest.approx(nearest)


levels = st.sampled_from([0.1, 0.4, 0.5, 0.9])


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(0, 1), levels, levels, st.integers(0, 4)), max_size=10),
    st.sampled_from([None, "recall", "flag_rate"]),
    st.sampled_from(["", "patient"]),
)
def test_any_small_table_gives_coherent_differences(rows, match, identifier):
    frame = pd.DataFrame([(1, 0.5, 0.4, 0), *rows], columns=["y", "a", "b", "patient"])
    analysis = analyse_pair(frame, id=identifier)

    for actual in compare_models(analysis, "a", "b", match).differences.values():
        assert math.isnan(actual.value) == bool(actual.reason)
        assert actual.reason or (
            actual.low <= actual.value <= actual.high and actual.low < actual.high
        )
    forward, backward = (
        stack_estimates(compare_models(analysis, *order)) for order in ("ab", "ba")
    )
    assert forward == pytest.approx(-backward[:, [0, 2, 1]], nan_ok=True)


@pytest.mark.parametrize("order", [["every", "first"], ["first", "every"]])
def test_patients_who_repeat_under_one_model_only_are_compared_on_their_shared_rows(order):
    random = np.random.default_rng(0)
    outcome = random.random(200) < 0.4
    every, first = outcome + random.normal(size=(2, 200))
    first[100:] = np.nan
    frame = pd.DataFrame({"outcome": outcome, "every": every, "first": first})
    frame["patient_id"] = np.tile(random.permutation(100), 2)

    actual, expected = (
        metrics.analyse(rows, score=order, threshold=0.5).comparisons()[0].differences
        for rows in (frame, frame[:100])
    )

    assert actual == expected
