"""Intervals hold the truth. The whole grid is in `python -m benchmarks.coverage`."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks.coverage import (
    areas,
    calibration,
    differences,
    gaps,
    matched,
    net_benefit,
    table_metrics,
)
from benchmarks.coverage.__main__ import STUDIES
from benchmarks.coverage.grid import INDEPENDENT, REPEATS, Setting
from benchmarks.coverage.study import Study, run_study, tally_trials
from benchmarks.coverage.tables import draw_tables
from metrics import METRICS, Methods
from metrics.core.estimate import Estimates


def measure_coverage(trials, setting, samples):
    actual = tally_trials(trials(setting, samples, np.random.default_rng(1)))
    return {name: item.share for name, item in actual.items()}


@pytest.mark.parametrize("repeats", REPEATS, ids=lambda repeats: repeats.name)
@pytest.mark.parametrize(
    ("trials", "samples"),
    [
        (table_metrics.generate_trials, 3000),
        (gaps.generate_trials, 3000),
        (net_benefit.generate_trials, 3000),
        (differences.generate_table_trials, 2000),
        (areas.generate_trials, 600),
    ],
    ids=["table", "gaps", "benefit", "differences", "areas"],
)
def test_200_patients_are_covered(trials, samples, repeats):
    actual = measure_coverage(trials, Setting(200, 0.2, 0.9, 0.9, repeats), samples)

    assert min(actual.values()) >= 0.92, actual


def test_the_simulation_catches_intervals_that_ignore_patients():
    tables, truth = draw_tables(
        Setting(200, 0.2, 0.7, 0.7, REPEATS[2]), 2000, np.random.default_rng(1)
    )
    recall, methods = METRICS["recall"], Methods()

    row_wise = recall.compute_estimate(replace(tables, clusters=None), methods)

    actual = tally_trials([("recall", lambda: row_wise, recall.compute_value(truth, methods))])
    assert actual["recall"].share < 0.85


@pytest.mark.parametrize("study", [table_metrics, areas])
def test_five_expected_positives_are_covered(study):
    actual = measure_coverage(study.generate_trials, Setting(100, 0.05, 0.7, 0.7), 2000)

    assert min(actual.values()) >= 0.92, actual


@pytest.mark.parametrize(
    ("trials", "setting"),
    [
        (partial(matched.generate_trials, "recall"), Setting(50, 0.2, 0.97, 0.68)),
        (partial(matched.generate_trials, "recall"), Setting(500, 0.05, 0.98, 0.98)),
        (calibration.generate_band_trials, Setting(50, 0.76, 0.98, 0.98, REPEATS[2])),
    ],
    ids=["matched past the last positive", "matched in a steep stretch", "band with few patients"],
)
def test_the_hardest_settings_are_covered(trials, setting):
    actual = measure_coverage(trials, setting, 400)

    assert min(actual.values()) >= 0.92, actual


def test_the_grid_is_the_published_one():
    assert len(INDEPENDENT) == 75


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.name)
def test_every_study_runs_and_finds_its_truth(study):
    actual = measure_coverage(study.trials, study.settings[25], 60)

    # A wrong true value would be missed far more often than chance allows in 60 samples.
    assert min(actual.values()) > 0.8, actual


@pytest.mark.parametrize(
    ("held", "samples", "below", "in_doubt"), [(80, 100, 1, 0), (92, 1600, 0, 1), (99, 100, 0, 0)]
)
def test_only_a_setting_in_doubt_is_sampled_further(held, samples, below, in_doubt):
    def trials(setting, samples, random):
        ends = np.where(np.arange(samples) % 100 < held, 0.0, 1.0)
        yield "rigged", lambda: Estimates(value=ends, low=ends, high=ends, level=0.95, method=""), 0

    (actual,) = run_study(Study("rigged", trials, INDEPENDENT[:1], 100), seed=0)

    assert actual.mean == actual.worst.share == held / 100
    assert (actual.worst.defined_count, actual.below, actual.in_doubt) == (samples, below, in_doubt)
