"""What must hold for every metric in the registry, on any input."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metrics
from metrics import METRICS
from metrics.analyses import net_benefit
from metrics.analyses.calibration import summary
from metrics.analyses.comparison.area_differences import estimate_area_differences
from metrics.analyses.comparison.joint import compute_joint_table
from metrics.analyses.comparison.pair import Pair
from metrics.analyses.comparison.table_differences import COMPARED, PairedTables
from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.fairness.groups import split_by_attribute
from metrics.analyses.fairness.measures import MEASURES
from metrics.core import area_intervals
from metrics.core.cohort import Cohort, Grouping
from metrics.core.counts import Counts
from metrics.core.design import Design
from metrics.core.registry import ALL_METRICS
from metrics.core.tables import estimate_table_metrics
from metrics.dataset.analysis import compute_areas
from metrics.dataset.predictions import Predictions
from metrics.settings import Fairness
from tests.support.strategies import (
    THRESHOLDS,
    cell_counts,
    draw_frames,
    expand_counts,
    methods,
    rank_frame,
)

AREAS = (metrics.auroc, metrics.average_precision)


def assert_valid_estimate(name, actual, bounds):
    lowest, highest = bounds
    assert math.isfinite(actual.value) != bool(actual.reason), name
    if math.isnan(actual.value):
        assert math.isnan(actual.low), name
        assert math.isnan(actual.high), name
    else:
        assert lowest <= actual.low <= actual.value <= actual.high <= highest, name


def compute_results(frame, thresholds=THRESHOLDS, **options):
    """Every number that the Python functions give, the thresholds apart."""
    table = metrics.sweep(**frame, thresholds=thresholds, **options).drop(columns="threshold")
    return np.append(table, list_limits(area(**frame, **options) for area in AREAS))


def list_limits(estimates):
    return [(item.value, item.low, item.high) for item in estimates]


def build_model(frame, scores):
    """Scores read as risks, with two groups that do not depend on the order of the rows."""
    ranking = rank_frame(frame)
    site = Grouping(np.rint(frame.y_score.to_numpy() * 5).astype(int) % 2, ("a", "b"))
    cohort = replace(ranking.cohort, groups={"site": site})
    return Predictions(name="risk", cohort=cohort, scores=scores.to_numpy(), scale="probability")


def estimate_all_metrics(frame, methods):
    predictions = build_model(frame, frame.y_score)
    counts = predictions.ranking.compute_counts(0.5)
    actual = estimate_table_metrics(counts, methods) | compute_areas(predictions, methods)
    actual |= summary.compute_calibration_summary(predictions, methods)
    actual["net_benefit"] = net_benefit.estimate_net_benefit(counts, 0.5, methods).get_estimate()
    assert actual.keys() == ALL_METRICS.keys()
    return actual


def estimate_gaps(frame, methods):
    groups = split_by_attribute(build_model(frame, frame.y_score), "site")
    audit = Audit(groups, 0.5, Fairness(), methods)
    return {name: audit.get_gaps(name).estimates.get_estimate(-1) for name in MEASURES}


def estimate_differences(frame, methods):
    pair = Pair(
        build_model(frame, frame.y_score), build_model(frame, (frame.y_score * 3).round(1) % 1)
    )
    joint, units = compute_joint_table(pair, 0.5, 0.5), pair.independent_units
    paired = PairedTables(joint=joint, methods=methods, independent_units=units)
    return estimate_area_differences(pair, methods) | {
        name: paired.estimate_difference(name) for name in COMPARED
    }


FAMILIES = {estimate_all_metrics: ALL_METRICS, estimate_gaps: MEASURES, estimate_differences: {}}


def assert_same(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-7, atol=1e-9)


@settings(max_examples=200)
@given(st.tuples(*[cell_counts] * 4), methods)
def test_any_table_has_sound_estimates(cells, methods):
    for name, actual in estimate_table_metrics(Counts.from_cells(*cells), methods).items():
        assert_valid_estimate(name, actual, METRICS[name].bounds)


@pytest.mark.parametrize("family", FAMILIES)
@given(draw_frames(), methods)
def test_any_rows_have_sound_estimates(family, frame, methods):
    for name, actual in family(frame, methods).items():
        assert_valid_estimate(
            name, actual, FAMILIES[family][name].bounds if FAMILIES[family] else (-2, 2)
        )


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=40)
@given(draw_frames(), st.integers(0, 100))
def test_shuffling_or_expanding_the_rows_changes_no_estimate(family, frame, seed):
    first, *others = (
        list_limits(family(rows, metrics.Methods()).values())
        for rows in (frame, frame.sample(frac=1, random_state=seed), expand_counts(frame))
    )

    for other in others:
        np.testing.assert_allclose(first, other, rtol=1e-5, atol=1e-6)


@given(draw_frames())
def test_no_default_interval_has_zero_width(frame):
    table = metrics.sweep(**frame, thresholds=THRESHOLDS)

    for name in METRICS:
        finite = table[np.isfinite(table[name])]
        assert (finite[f"{name}_low"] < finite[f"{name}_high"]).all(), name
    for area in AREAS:
        actual = area(**frame)
        assert actual.reason or actual.low < actual.high


@settings(max_examples=50)
@given(draw_frames(), st.integers(0, 100))
def test_a_sweep_of_counts_equals_that_of_the_shuffled_rows(frame, seed):
    assert_same(
        compute_results(frame),
        compute_results(expand_counts(frame).sample(frac=1, random_state=seed)),
    )


@settings(max_examples=50)
@given(draw_frames())
def test_lower_is_positive_mirrors_the_scores(frame):
    mirrored = frame.assign(y_score=-frame.y_score)

    assert_same(
        compute_results(frame), compute_results(mirrored, -THRESHOLDS, lower_is_positive=True)
    )


@given(draw_frames())
def test_one_row_per_patient_gives_the_ordinary_intervals(frame):
    # The functions notice that nobody repeats, so the cohorts are built by hand.
    ordinary, clustered = (
        Predictions(
            name="score",
            cohort=Cohort(labels=frame.y_true.to_numpy(), design=Design(clusters=patients)),
            scores=frame.y_score.to_numpy(),
        ).ranking
        for patients in (None, np.arange(len(frame)))
    )

    def get_bounds(ranking):
        options, counts = metrics.Methods(), ranking.compute_counts(THRESHOLDS)
        actual = [metric.compute_estimate(counts, options) for metric in METRICS.values()]
        actual += [area_intervals.estimate_auroc(ranking, options)]
        actual += [area_intervals.estimate_average_precision(ranking, options)]
        return np.hstack([side for item in actual for side in (item.low, item.high)])

    assert_same(get_bounds(ordinary), get_bounds(clustered))


@given(draw_frames(), st.integers(0, 100))
def test_group_counts_add_up(frame, seed):
    whole = rank_frame(frame)
    site = Grouping(np.random.default_rng(seed).integers(3, size=len(frame)), ("a", "b", "c"))
    cohort = Cohort(labels=whole.cohort.labels, design=whole.cohort.design, groups={"site": site})
    predictions = Predictions(name="score", cohort=cohort, scores=frame.y_score.to_numpy())

    by_group = split_by_attribute(predictions, "site").compute_counts(THRESHOLDS)

    assert_same(np.sum(by_group.cells, axis=1), whole.compute_counts(THRESHOLDS).cells)


@given(draw_frames(), methods, st.integers(0, len(THRESHOLDS) - 1))
@settings(max_examples=30)
def test_a_threshold_alone_equals_its_row_of_a_sweep(frame, methods, index):
    ranking = rank_frame(frame)
    alone = estimate_table_metrics(ranking.compute_counts(THRESHOLDS[index]), methods)

    for name, actual in alone.items():
        swept = (
            METRICS[name]
            .compute_estimate(ranking.compute_counts(THRESHOLDS), methods)
            .get_estimate(index)
        )
        assert_same([actual.value, actual.low, actual.high], [swept.value, swept.low, swept.high])
        assert actual.reason == swept.reason


@pytest.mark.parametrize("name", METRICS)
def test_a_higher_level_gives_a_wider_interval(name):
    narrow, wide = (
        metrics.from_counts(tp=30, fp=20, tn=140, fn=10, level=level)[name] for level in (0.9, 0.99)
    )

    assert wide.low < narrow.low < narrow.high < wide.high


@pytest.mark.parametrize("area", AREAS)
def test_a_perfect_areas_interval_follows_the_level(area):
    lows = [
        area(np.arange(60) >= 30, np.arange(60), level=level).low for level in (0.8, 0.95, 0.99)
    ]

    assert 1 > lows[0] > lows[1] + 0.01 > lows[2] + 0.02
