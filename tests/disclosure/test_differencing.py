"""The graph searches agree with exhaustive enumeration."""

from itertools import product

import numpy as np

from metrics.disclosure.differencing import find_small_cut


def test_small_cut_search_matches_enumeration():
    random, sides = np.random.default_rng(0), np.array(list(product([0, 1], repeat=9)))
    is_cut = sides[:, :4, None] != sides[:, None, 4:]
    results = []
    for _ in range(200):
        people = random.choice([0.0, 0, 3, 7, 9, 9, 12], (4, 5))
        people[:2, 2:] *= random.random((2, 3)) < 0.3
        people[2:, :2] *= random.random((2, 2)) < 0.3
        weights = (is_cut * people).sum(axis=(1, 2))
        cut_weight = people[find_small_cut(people)].sum()

        assert (cut_weight > 0) == ((weights > 0) & (weights < 10)).any()
        assert cut_weight < 10
        assert cut_weight in weights
        results.append(cut_weight > 0)
    assert set(results) == {False, True}
