"""Paired intervals against the known truth of two correlated binormal models."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr

from metrics.core.cohort import Cohort
from metrics.core.design import Design
from metrics.dataset.analysis import Analysis
from metrics.dataset.dataset import Dataset
from metrics.dataset.predictions import Predictions
from metrics.settings import Selection, Settings, Threshold
from tests.support.analyses import compare_models

SHIFTS = {"a": 2.0, "b": 1.4}
SETTINGS = Settings(thresholds=dict.fromkeys(SHIFTS, Threshold(value=1)))
SAMPLES = 250


def draw_analysis(random, people, visits):
    patients = np.repeat(np.arange(people), visits)
    labels = (random.random(people) < 0.3)[patients]
    noise = 0.8 * random.normal(size=(2, people))[:, patients]
    noise += 0.6 * random.normal(size=noise.shape)
    cohort = Cohort(labels=labels, design=Design(clusters=patients if visits > 1 else None))
    scores = {"a": noise[0], "b": 0.6 * noise[0] + 0.8 * noise[1]}
    models = {
        name: Predictions(name=name, cohort=cohort, scores=scores[name] + shift * labels)
        for name, shift in SHIFTS.items()
    }
    dataset = Dataset(
        name="synthetic", digest="", selection=Selection(), cohort=cohort, models=models, flows={}
    )
    return Analysis(dataset, SETTINGS)


@pytest.mark.parametrize("match", [None, "recall"])
@pytest.mark.parametrize(("people", "visits"), [(50, 1), (1000, 1), (100, 5)])
def test_intervals_cover_the_truth(people, visits, match):
    random, (a, b) = np.random.default_rng(people), SHIFTS.values()
    # To match b's recall, a's threshold rises by the difference between their SHIFTS.
    threshold = 1 + a - b if match else 1
    truth = {
        "auroc": ndtr(a / 2**0.5) - ndtr(b / 2**0.5),
        "recall": ndtr(a - threshold) - ndtr(b - 1),
        "specificity": ndtr(threshold) - ndtr(1),
    }

    comparisons = [
        compare_models(draw_analysis(random, people, visits), "a", "b", match)
        for _ in range(SAMPLES)
    ]

    for name, value in truth.items():
        is_covered = [
            c.differences[name].low <= value <= c.differences[name].high for c in comparisons
        ]
        assert np.mean(is_covered) >= 0.92, name


def test_a_matched_interval_is_as_wide_as_a_bootstrap_that_matches_again():
    random = np.random.default_rng(0)
    analysis = draw_analysis(random, 20_000, 1)
    labels, (a, b) = analysis.dataset.cohort.labels, analysis.dataset.models.values()

    def compute_specificity_gain(rows):
        positives, negatives = rows[labels[rows]], rows[~labels[rows]]
        threshold = np.quantile(a.scores[positives], (b.scores[positives] < 1).mean())
        return (a.scores[negatives] < threshold).mean() - (b.scores[negatives] < 1).mean()

    gains = [compute_specificity_gain(random.integers(20_000, size=20_000)) for _ in range(600)]

    actual = compare_models(analysis, "a", "b", "recall").differences["specificity"]
    assert (actual.low, actual.high) == pytest.approx(np.quantile(gains, [0.025, 0.975]), abs=0.002)


def test_a_matched_interval_changes_sign_when_the_models_are_swapped():
    analysis = draw_analysis(np.random.default_rng(0), 200, 1)
    a, b = analysis.dataset.models.values()
    rule = replace(b, scores=(b.scores >= 1).astype(float), scale="binary")
    analysis = replace(analysis, dataset=replace(analysis.dataset, models={"a": a, "b": rule}))

    forward, backward = (
        compare_models(analysis, *order, "recall").differences for order in ("ab", "ba")
    )

    for name, actual in forward.items():
        assert (actual.low, actual.high) == pytest.approx(
            (-backward[name].high, -backward[name].low)
        )
