"""The graph searches agree with SciPy's, and thinning the grid needs few of them."""

from unittest import mock

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

import metrics
from metrics.disclosure import differencing, models


def test_components_match_scipy():
    random = np.random.default_rng(0)
    for node_count in random.integers(1, 60, 300):
        edges = random.random((node_count, node_count)) < random.uniform(0, 2) / node_count
        _, expected = connected_components(edges, directed=False)
        np.testing.assert_array_equal(differencing._label_components(edges), expected)


def test_determined_cells_are_those_between_strong_components():
    random, results = np.random.default_rng(0), set()
    for row_count, column_count in random.integers(1, 20, (300, 2)):
        has_value = random.random((2, row_count, column_count)) < random.uniform(0.05, 0.4)
        residual = np.zeros((row_count + column_count,) * 2, dtype=bool)
        residual[:row_count, row_count:] = has_value[0]
        residual[row_count:, :row_count] = has_value[1].T
        _, components = connected_components(residual, connection="strong")
        expected = [
            [
                components[row] != components[row_count + column]
                and has_value[:, row, column].any()
                and has_value[:, row].any(axis=1).all()
                and has_value[:, :, column].any(axis=1).all()
                for column in range(column_count)
            ]
            for row in range(row_count)
        ]
        actual = differencing.find_determined_cells(has_value.astype(float))
        np.testing.assert_array_equal(actual, expected)
        results.add(actual.any())
    assert results == {False, True}


def test_thinning_checks_each_model_a_fixed_number_of_times_and_leaves_no_small_cut():
    random, row_count = np.random.default_rng(0), 2000
    signal = random.normal(size=row_count)
    scores = {
        f"score_{index}": 1 / (1 + np.exp(-signal - random.normal(0, 0.3, row_count)))
        for index in range(12)
    }
    frame = pd.DataFrame({"label": signal > random.normal(size=row_count), **scores})
    analysis = metrics.analyse(frame, label="label", score=list(scores)).analysis
    cohort, (_, *others) = analysis.dataset.cohort, analysis.get_model_analyses().values()
    # Each of these splits off three people from one bin, so each costs a stop.
    order = np.argsort(scores["score_0"])
    partitions = [models.partition_by_flag(other) for other in others]
    stops = np.sort(scores["score_0"])[20::20]
    for start in range(103, 1900, 200):
        partitions.append(1 + np.isin(np.arange(row_count), order[start:]))

    with mock.patch.object(models, "find_small_cut", wraps=models.find_small_cut) as search:
        kept = models.thin_stops(analysis, stops, partitions)

    removed_count = len(stops) - len(kept)
    assert removed_count >= 9
    assert search.call_count <= 2 * len(partitions) + removed_count
    bins = models.partition_by_stops(analysis, kept)
    assert not any(models.find_isolated_cells(cohort, bins, other).any() for other in partitions)
