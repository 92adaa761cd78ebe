from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest

import metrics
from metrics.analyses.threshold_selection import compute_zones
from metrics.dataset.cache import ResultCache
from metrics.disclosure import plan_disclosure
from metrics.settings import Fairness, GreyZone, Settings, Threshold


def build_settings(tolerance):
    return Settings(
        thresholds={"score": Threshold(value=0.5)},
        fairness=Fairness(tolerances={"equal_opportunity": tolerance}),
    )


def test_equal_settings_share_a_result_and_a_nested_change_does_not():
    cache = ResultCache()
    first = cache.get_or_compute("name", object, build_settings(0.1))

    assert cache.get_or_compute("name", object, build_settings(0.1)) is first
    assert cache.get_or_compute("name", object, build_settings(0.2)) is not first
    assert cache.get_or_compute("other", object, build_settings(0.1)) is not first


def test_long_arrays_with_the_same_repr_have_different_keys():
    cache, values = ResultCache(), np.zeros(5000)
    changed = values.copy()
    changed[2500] = 1
    first = cache.get_or_compute("name", object, values)

    assert repr(changed) == repr(values)
    assert cache.get_or_compute("name", object, changed) is not first
    assert cache.get_or_compute("name", object, values.copy()) is first


def test_the_least_recently_used_result_of_the_same_name_is_evicted():
    cache = ResultCache(max_size=2)
    other = cache.get_or_compute("other", object)
    first, second, _, _ = (cache.get_or_compute("name", object, key) for key in (1, 2, 1, 3))

    assert cache.get_or_compute("name", object, 1) is first
    assert cache.get_or_compute("name", object, 2) is not second
    assert cache.get_or_compute("other", object) is other


def test_none_is_cached_and_an_exception_is_not():
    cache = ResultCache()
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute("name", lambda: 1 / 0)

    assert cache.get_or_compute("name", lambda: None) is None
    assert cache.get_or_compute("name", object) is None


def test_threads_that_miss_together_return_one_result():
    cache, barrier = ResultCache(), Barrier(4, timeout=30)

    def compute():
        barrier.wait()
        return object()

    with ThreadPoolExecutor(4) as executor:
        results = set(executor.map(lambda _: cache.get_or_compute("name", compute), range(4)))

    assert len(results) == 1


def test_many_grey_zones_do_not_evict_the_disclosure_plan():
    scores = np.linspace(0, 1, 100)
    analysis = metrics.analyse(np.arange(100) % 2, scores).analysis
    plan = plan_disclosure(analysis)

    for rule_out in scores[:60]:
        limits = GreyZone(rule_out=rule_out, rule_in=0.9)
        compute_zones(analysis.predictions, limits, analysis.methods)

    assert plan_disclosure(replace(analysis)) is plan
