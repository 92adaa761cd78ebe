"""The default paired AUROC test against plain DeLong, on synthetic scores."""

import numpy as np
import pytest

from benchmarks.paired_tests import Design, Model
from metrics import Methods
from metrics.analyses.comparison.area_differences import estimate_area_differences


@pytest.mark.parametrize("name", ["auroc", "average_precision"])
def test_power_is_kept_for_highly_correlated_models(name):
    models = Model.from_auroc(0.85), Model.from_auroc(0.845)

    standard, default = Design(100, 400, 0.85, 0.997).measure_rejections(
        name, *models, 100, np.random.default_rng(0)
    )

    assert standard > 0.35
    assert default >= standard - 0.05


def test_size_is_held_near_auroc_one_where_delong_fails():
    binormal = Model.from_auroc(0.99)
    with_failures = Model(0, failure_rate=0.018).match_area(binormal, "auroc", 0.2)

    standard, default = Design(100, 400, 0.99, 0.9).measure_rejections(
        "auroc", with_failures, binormal, 300, np.random.default_rng(0)
    )

    assert standard > 0.15
    assert default <= 0.05


def test_the_floor_is_named_exactly_when_it_changes_p_and_the_interval_agrees_with_p():
    models = Model.from_auroc(0.97), Model.from_auroc(0.92)
    floor_count = 0
    for pair in Design(30, 60, 0.97, 0.9).draw_pairs(*models, 100, np.random.default_rng(0)):
        standard = estimate_area_differences(pair, Methods(standard=True))
        for name, actual in estimate_area_differences(pair, Methods()).items():
            floor_count += (is_floored := actual.p != standard[name].p)
            assert ("floor" in actual.test) == ("floor" in actual.method) == is_floored
            assert (actual.low > 0 or actual.high < 0) == (actual.p < 0.05)
    assert 0 < floor_count < 200
