"""Every Python name that a released manual shows still exists."""

from pkgutil import resolve_name

import pytest

import metrics

MODULE_NAMES = """
    metrics:analyse metrics:explore metrics:auroc metrics:average_precision metrics:sweep
    metrics:from_counts metrics:InputError metrics:METRICS metrics.io:prepare metrics.io:read_table
    metrics.settings:Selection
"""
RESULT_NAMES = """
    threshold counts metrics notices results_table cases sweep calibration calibration_curve
    decision_curve choice goal_is_impossible stability retest pins zones practice fairness overview
    fair_ranges what_if models comparisons costs require to_dict save change tables charts export
    report model_card open
"""


@pytest.fixture(scope="module")
def result():
    return metrics.analyse(demo="nhanes", score="Logistic model", group="Sex", goal="f1")


@pytest.mark.parametrize("name", MODULE_NAMES.split())
def test_module_name_resolves(name):
    assert resolve_name(name) is not None


def test_result_has_every_documented_member(result):
    assert set(RESULT_NAMES.split()) <= set(dir(result))


def test_documented_attribute_paths_resolve(result):
    gap = result.fairness("Sex").groups["Male"].gaps["equal_opportunity"]
    corrected = result.stability(20).corrected["recall"]

    assert gap.verdict in ("within", "outside", "uncertain")
    for name in ("value", "low", "high", "method", "reason"):
        assert hasattr(corrected, name)
