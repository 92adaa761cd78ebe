"""A `method` text names an adjustment exactly when that adjustment was applied."""

import html

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import metrics
from metrics.core.counts import Counts


def make_frame(row_count, seed=0):
    """Synthetic risks of two models; those of `a` are too extreme. Patients have two rows."""
    random = np.random.default_rng(seed)
    log_odds, noise = 1.5 * random.normal(size=(2, row_count))
    return pd.DataFrame(
        {
            "outcome": (random.random(row_count) < expit(log_odds)).astype(int),
            "a": expit(3 * log_odds),
            "b": expit(log_odds + noise),
            "site": random.choice(["x", "y", "z"], row_count),
            "patient": np.arange(row_count) // 2,
        }
    )


def collect_estimates(frame, **options):
    result = metrics.analyse(
        frame, label="outcome", score=["a", "b"], group="site", threshold=0.5, **options
    )
    differences = result.comparisons()[0].differences
    gaps = {
        (group, measure): gap.estimate
        for group, item in result.fairness().groups.items()
        for measure, gap in item.gaps.items()
    }
    return {**result.metrics, **gaps} | {("difference", k): v for k, v in differences.items()}


@pytest.mark.parametrize("options", [{"no_id": True, "most_favoured": True}, {"id": "patient"}])
@pytest.mark.parametrize("row_count", [30, 1000])
def test_an_interval_that_differs_from_the_textbook_has_a_different_label(row_count, options):
    frame = make_frame(row_count)

    default = collect_estimates(frame, **options)
    standard = collect_estimates(frame, methods="standard", **options)

    adjusted = [
        name
        for name, item in default.items()
        if not np.allclose(
            (item.low, item.high), (standard[name].low, standard[name].high), equal_nan=True
        )
    ]
    assert len(adjusted) > 5
    assert [name for name in adjusted if default[name].method == standard[name].method] == []


def test_each_table_of_an_array_names_only_its_own_adjustments():
    counts = Counts.from_cells([80, 8, 80], [20, 20, 0], [80, 80, 100], [20, 2, 20])

    estimates = metrics.METRICS["lr_positive"].compute_estimate(counts, metrics.Methods())

    assert [estimates.get_estimate(index).method for index in range(3)] == [
        "log method",
        "log method, widened for a small class",
        "log method, 0.5 added to each cell because one is empty",
    ]


def test_the_calibration_intercept_names_the_sandwich_variance():
    estimates = collect_estimates(make_frame(1000), no_id=True)

    assert "sandwich" in estimates["calibration_intercept"].method


@pytest.mark.parametrize("methods", ["default", "standard"])
def test_the_report_names_the_method_of_every_interval_and_test(methods):
    result = metrics.analyse(
        make_frame(1000),
        label="outcome",
        score=["a", "b"],
        group="site",
        no_id=True,
        methods=methods,
    )
    differences = result.comparisons()[0].differences.values()
    expected = {item.method for item in (*result.metrics.values(), *differences)}
    expected |= {item.test for item in differences if item.test} | {"Newcombe", "Koopman"}

    text = html.unescape(result.report())

    paragraph = text[text.index("We evaluated") :].partition("Analyses used")[0]
    assert {method for method in expected if f"({method})" not in paragraph} == set()
