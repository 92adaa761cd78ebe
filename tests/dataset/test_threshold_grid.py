"""The slider's stops suit the data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from metrics.core.cohort import Cohort
from metrics.core.design import Design
from metrics.dataset.predictions import Predictions
from metrics.dataset.threshold_grid import (
    compute_slider_stops,
    compute_starting_threshold,
    find_roundest_threshold,
    find_threshold_flagging_nobody,
)

NOISE = np.random.default_rng(0).standard_normal(20_000)
RISKS = 1 / (1 + np.exp(-NOISE))
SPREAD_OUT = {
    "probabilities": (RISKS, "probability"),
    "piled near 0": (RISKS * 1e-6, "probability"),
    "piled near 1": (1 - RISKS * 1e-6, "probability"),
    "piled at both ends": (1 / (1 + np.exp(-8 * NOISE)), "probability"),
    "percentages": (100 * RISKS, "percent"),
    "float32": (RISKS.astype(np.float32), "probability"),
    "float32 piled near 0": ((RISKS * 1e-6).astype(np.float32), "probability"),
    "float16": (RISKS.astype(np.float16), "probability"),
    "float16 logits": ((4 * NOISE).astype(np.float16), "other"),
    "logits": (4 * NOISE, "other"),
    "lab values": (np.exp(3 + 2 * NOISE).round(2), "other"),
    "one wild value": (np.append(NOISE, 1e12), "other"),
    "far from zero": (1e12 + NOISE, "other"),
    "huge": (NOISE * 1e307, "other"),
    "tiny": (NOISE * 1e-305, "other"),
}
any_scores = st.sampled_from([16, 32, 64]).flatmap(
    lambda width: arrays(
        f"float{width}",
        st.integers(1, 60),
        elements=st.floats(allow_nan=False, allow_infinity=False, width=width),
        fill=st.nothing(),
    )
)
both_directions = pytest.mark.parametrize("lower", [False, True])


def make_predictions(scores, scale="other", lower=False, labels=None, weights=None):
    scores = np.asarray(scores)
    labels = np.arange(len(scores)) % 3 == 0 if labels is None else labels
    cohort = Cohort(labels=labels, design=Design(counts=weights))
    return Predictions(name="s", cohort=cohort, scores=scores, scale=scale, lower_is_positive=lower)


def count_flagged_at_stops(predictions):
    return predictions.ranking.compute_counts(compute_slider_stops(predictions)).flagged


@both_directions
@pytest.mark.parametrize("kind", SPREAD_OUT)
def test_stops_cross_all_scores_in_small_steps(kind, lower):
    predictions = make_predictions(*SPREAD_OUT[kind], lower)
    size = len(predictions.scores)

    flagged = count_flagged_at_stops(predictions)

    assert (flagged.min(), flagged.max()) == (0, size)
    assert np.abs(np.diff(flagged)).max() <= 0.02 * size
    assert len(flagged) <= 1700


@pytest.mark.parametrize(("scale", "top"), [("probability", 1), ("percent", 100)])
def test_risks_stop_at_every_thousandth_as_typed(scale, top):
    typed = [float(f"{k * top}e-3") for k in range(1001)]

    assert compute_slider_stops(make_predictions(RISKS * top, scale)).tolist() == typed


@pytest.mark.parametrize(("lower", "expected"), [(False, range(1, 12)), (True, range(11))])
def test_a_ten_point_scale_stops_at_each_point_and_one_beyond(lower, expected):
    predictions = make_predictions(np.arange(100) % 10 + 1.0, lower=lower)

    assert compute_slider_stops(predictions).tolist() == list(expected)


def test_whole_scores_get_whole_stops():
    assert compute_slider_stops(make_predictions(np.arange(18.0, 91))).tolist() == list(
        range(18, 92)
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_narrow_floats_stop_at_the_decimals_they_name(dtype):
    stops = compute_slider_stops(make_predictions(np.array([0.1, 0.7, 2.3], dtype=dtype)))

    assert stops[:3].tolist() == [0.1, 0.7, 2.3]


def test_a_yes_no_model_has_one_stop():
    assert compute_slider_stops(make_predictions([0.0, 1, 1], "binary")).tolist() == [0.5]


@both_directions
@pytest.mark.parametrize("score", [0.0, 7.0, -0.3, 1e300, 1e-300])
def test_constant_scores_flag_everybody_or_nobody(score, lower):
    assert sorted(count_flagged_at_stops(make_predictions([score] * 5, lower=lower))) == [0, 5]


def test_a_rare_outcome_in_a_pile_is_crossed_in_small_steps():
    scores = np.sort(RISKS) * 1e-6
    predictions = make_predictions(scores, "probability", labels=scores > scores[-41])

    true_positives = predictions.ranking.compute_counts(compute_slider_stops(predictions)).tp

    assert set(true_positives) == set(range(41))


def test_counts_give_the_stops_of_the_expanded_rows():
    scores, weights = np.exp(3 * NOISE[:300]), np.arange(300) % 7 + 1
    counted = make_predictions(scores, weights=weights)
    expanded = make_predictions(
        scores.repeat(weights), labels=counted.cohort.labels.repeat(weights)
    )

    assert compute_slider_stops(counted).tolist() == compute_slider_stops(expanded).tolist()
    assert compute_starting_threshold(counted) == compute_starting_threshold(expanded)


@given(any_scores, st.booleans())
def test_any_scores_get_finite_ascending_stops(scores, lower):
    predictions = make_predictions(scores, lower=lower)
    stops, flagged = compute_slider_stops(predictions), count_flagged_at_stops(predictions)
    # No finite threshold lies beyond the largest float.
    at_limit = np.abs(scores.astype(float)).max() == np.finfo(float).max

    assert np.isfinite([*stops, compute_starting_threshold(predictions)]).all()
    assert (stops[1:] > stops[:-1]).all()
    assert flagged.max() == len(scores)
    assert at_limit or flagged.min() == 0
    assert (
        at_limit
        or not predictions.mark_flagged(find_threshold_flagging_nobody(predictions.ranking)).any()
    )


@both_directions
@pytest.mark.parametrize(
    ("scores", "scale", "expected"),
    [
        ([0.1, 0.2], "probability", 0.5),
        ([10.0, 20], "percent", 50),
        ([0.0, 1], "binary", 0.5),
        ([3.0, 9, 400], "other", 9),
        ([-5, 0.1, 0.2, 7], "other", 0.15),
        (np.float32([0.7, 0.7, 3]), "other", 0.7),
    ],
)
def test_the_start_is_one_half_or_the_median(scores, scale, expected, lower):
    assert compute_starting_threshold(make_predictions(scores, scale, lower)) == expected


@pytest.mark.parametrize(
    ("cleared", "flagged", "expected"),
    [(0.1873, 0.2214, 0.2), (0.2, 0.2214, 0.22), (-3.2, 41.0, 40), (1e-11, 1e-10, 1e-10)],
)
def test_the_roundest_threshold_lies_between_two_scores(cleared, flagged, expected):
    ranking = make_predictions([cleared, flagged]).ranking

    assert find_roundest_threshold(ranking, cleared, flagged) == expected
