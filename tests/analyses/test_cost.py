import math

import pytest

from metrics.analyses.cost import ResourceUsage, compute_footprint, find_efficient_models, sum_usage
from metrics.settings import DEFAULT_CO2E_PER_KWH, RunCost


def measure_footprint(**run):
    return compute_footprint(RunCost(**run), scored=500, co2e_per_kwh=DEFAULT_CO2E_PER_KWH)


def test_watts_and_minutes_give_energy_and_co2e():
    actual = measure_footprint(minutes=30, watts=400)

    assert (actual.total.kwh, actual.total.kg_co2e) == pytest.approx((0.2, 0.04141))
    assert (actual.per_1000.minutes, actual.per_1000.kg_co2e) == pytest.approx((60, 0.08282))


def test_measured_energy_and_a_stated_number_of_predictions_come_first():
    assert measure_footprint(minutes=30, watts=400, kwh=1, predictions=4000).per_1000.kwh == 0.25


def test_unknown_is_never_zero():
    assert (
        measure_footprint(watts=400).total
        == measure_footprint().per_1000
        == ResourceUsage(None, None, None)
    )
    assert measure_footprint(minutes=5).total == ResourceUsage(5, None, None)
    assert measure_footprint(kwh=0).total == ResourceUsage(None, 0, 0)
    assert measure_footprint(kwh=1, predictions=0).per_1000.kwh is None
    assert sum_usage([ResourceUsage(1, 2, 3), ResourceUsage(1, None, None)]) == ResourceUsage(
        2, None, None
    )


def test_efficient_models_are_those_that_none_dominates():
    co2e = {"lean": 1, "twin": 1, "best": 9, "wasteful": 9, "unknown": None, "undefined": 0}
    score = dict(zip(co2e, (0.7, 0.7, 0.9, 0.8, 0.99, math.nan), strict=True))

    assert find_efficient_models(co2e, score) == {"lean", "twin", "best"}
