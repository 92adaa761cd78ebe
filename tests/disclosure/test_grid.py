"""The shared grid, checked by counting people in the rows themselves."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from metrics.disclosure import MIN_CELL_SIZE, build_export_data
from metrics.render import exports
from metrics.settings import GreyZone, Pin
from tests.support.exports import analyse_frame, make_frame

SCORES = {
    "even": lambda random, n: random.random(n),
    "piled up": lambda random, n: random.random(n) ** 12,
    "tied": lambda random, n: random.random(n).round(1),
    "single precision": lambda random, n: random.random(n).round(2).astype("float32"),
    "whole": lambda random, n: random.integers(1, 30, n).astype(float),
    "unbounded": lambda random, n: random.standard_cauchy(n) * 1e3,
}


@st.composite
def draw_analysis(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    rows = draw(st.sampled_from([2, 9, 21, 45, 200, 1500]))
    scores = SCORES[draw(st.sampled_from(list(SCORES)))](random, rows)
    frame = pd.DataFrame({"y": np.arange(rows) % 2, "score": scores})
    if per_patient := draw(st.sampled_from([0, 2, 15])):
        # A patient's rows have neighbouring scores, which is the worst case.
        frame["patient"] = scores.argsort().argsort() // per_patient
    threshold, pin, *zone = (
        float(x) for x in random.choice([*scores[:6], 0.25, 0.5, -9e9, 9e9], 4)
    )
    lower = draw(st.booleans())
    out, within = sorted(zone, reverse=lower)
    analysis = analyse_frame(
        frame,
        draw(st.sampled_from([None, threshold])),
        select={"lower_is_positive": lower},
        pins=(Pin(name="Pin", model="score", value=pin),),
        grey_zones={"score": GreyZone(rule_out=out, rule_in=within)},
    )
    return frame, analysis


def mark_flagged(frame, threshold, lower=False, column="score"):
    scores = frame[column].to_numpy()
    threshold = scores.dtype.type(threshold)
    return scores <= threshold if lower else scores >= threshold


def count_people(frame, rows):
    return frame["patient"][rows].nunique() if "patient" in frame else int(rows.sum())


@settings(max_examples=100, phases=[Phase.generate])
@given(draw_analysis())
def test_enough_people_lie_between_stops_and_beyond_them(case):
    frame, analysis = case
    shared, lower = build_export_data(analysis), analysis.predictions.lower_is_positive
    stops, threshold = shared.grid.stops.tolist(), shared.current.threshold
    flags = {stop: mark_flagged(frame, stop, lower) for stop in stops}
    at_chosen = mark_flagged(frame, threshold, lower)

    assert (at_chosen == mark_flagged(frame, analysis.threshold.value, lower)).all()
    has_small_side = any(
        0 < count_people(frame, side) < MIN_CELL_SIZE for side in (at_chosen, ~at_chosen)
    )
    assert (threshold not in stops) == (shared.current.counts is None) == has_small_side
    for one, other in pairwise(flags.values()):
        assert count_people(frame, one != other) >= MIN_CELL_SIZE
    for stop in set(stops) - {threshold}:
        assert (
            min(count_people(frame, flags[stop]), count_people(frame, ~flags[stop]))
            >= MIN_CELL_SIZE
        )
    assert shared.stop_counts.flagged.tolist() == [rows.sum() for rows in flags.values()]


@settings(max_examples=50, phases=[Phase.generate])
@given(draw_analysis())
def test_curves_pins_zones_and_calibration_keep_to_the_grid(case):
    frame, analysis = case
    shared = build_export_data(analysis)
    known = {0, len(frame), *shared.stop_counts.flagged.tolist()}

    if shared.curve_counts:
        assert set(shared.curve_counts.flagged.tolist()) == known
    assert set(shared.histogram_counts.flagged.tolist()) <= known
    assert {pin.counts["tp"] + pin.counts["fp"] for pin in shared.pins.values()} <= known
    if zones := shared.zones:
        assert zones.ruled_in.positives + zones.ruled_in.negatives in known
        assert len(frame) - zones.ruled_out.positives - zones.ruled_out.negatives in known
    if plot := shared.calibration_plot:
        for bins in (plot.bins, plot.distribution):
            assert set(len(frame) - np.cumsum(bins.size)) <= known
            assert bins.size.min() >= MIN_CELL_SIZE


def test_a_large_sample_keeps_a_fine_grid_of_round_numbers():
    stops = build_export_data(analyse_frame(make_frame(50_000), 0.2)).grid.stops
    assert set(np.arange(2, 99) / 100) <= set(stops)
    assert (stops == stops.round(3)).all()


def test_scores_piled_near_zero_still_get_a_curve():
    frame = make_frame(5_000)
    frame["score"] /= 10_000
    assert len(build_export_data(analyse_frame(frame, 0.5)).grid.stops) > 40


def test_counted_rows_are_people_too():
    frame = pd.DataFrame({"y": [0, 1, 0, 1], "score": [0.1, 0.3, 0.6, 0.9], "n": [500, 3, 40, 70]})
    sweep = exports.build_tables(analyse_frame(frame, 0.5, select={"count": "n"}))["Sweep"]
    assert (sweep["tp"] + sweep["fp"]).tolist() == [110, 70]


@pytest.mark.parametrize("second_model", [False, True])
def test_grid_is_independent_of_outcomes(second_model):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"score": random.beta(0.4, 30, 20_000)})
    if second_model:
        frame["score_b"] = frame["score"] * 1.3
    outcomes = random.random(len(frame)) < frame["score"] / 6
    original, shuffled = (
        exports.get_table_builders(analyse_frame(frame.assign(y=y.astype(int)), 0.05))["Sweep"]()[
            "threshold"
        ].tolist()
        for y in (outcomes.to_numpy(), random.permutation(outcomes))
    )
    assert original == shuffled
    assert len(original) > 40
