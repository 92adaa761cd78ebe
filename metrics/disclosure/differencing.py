"""What two published partitions of the same people disclose when their counts are combined.

A partition assigns each entry a block code, and an export gives the counts of each block. Two
partitions form a bipartite graph: blocks are nodes, and each nonempty intersection is an edge.

An export of 50 models checks 5,000 graphs of a few nodes each. `scipy.sparse.csgraph` takes longer
to convert such a graph than NumPy takes to search it, so it serves only as the tests' oracle.
"""

import math

import numpy as np

from ..core.arrays import Array
from ..core.cohort import Cohort
from .people import MIN_CELL_SIZE, is_small_count


def count_people(cohort: Cohort, rows: Array, columns: Array) -> Array:
    """Return the number of distinct people in each intersection of two partitions."""
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    size = shape[0] * shape[1]
    keys = rows.astype(np.int64) * shape[1] + columns
    return cohort.design.count_people_by_code(keys, size).reshape(shape)


def count_outcomes(cohort: Cohort, rows: Array, columns: Array) -> Array:
    """Return the entries in each intersection, with shape (outcome, row, column)."""
    shape = 2, int(rows.max()) + 1, int(columns.max()) + 1
    keys = (cohort.labels.astype(np.int64) * shape[1] + rows) * shape[2] + columns
    return np.bincount(keys, minlength=math.prod(shape)).astype(float).reshape(shape)


def find_small_cut(people: Array) -> Array:
    """Return a mask of intersections that form a cut of 1 to 9 people, if one exists.

    Subtracting the column blocks from the row blocks on one side of a cut leaves only the people
    on the cut. The search is exact: it contracts only nodes that no small cut separates.
    """
    # A small cut consists of small intersections.
    if not is_small_count(people).any():
        return np.zeros(people.shape, dtype=bool)
    row_count, column_count = people.shape
    weights = np.zeros((row_count + column_count,) * 2)
    weights[:row_count, row_count:] = people
    weights += weights.T
    nodes = np.arange(len(weights))
    while weights.any():
        if (is_small := is_small_count(weights.sum(axis=1))).any():
            inside = nodes == np.argmax(is_small)
            return (inside[:row_count, None] != inside[row_count:]) & (people > 0)
        inseparable = (weights > 0) & ~is_small_count(weights)
        if not inseparable.any():
            inseparable = _find_inseparable_pairs(weights)
        components = _label_components(inseparable)
        contraction = np.eye(components.max() + 1)[components]
        weights, nodes = contraction.T @ weights @ contraction, components[nodes]
        np.fill_diagonal(weights, 0)
    return np.zeros(people.shape, dtype=bool)


def _label_components(edges: Array) -> Array:
    """Number the connected components of an adjacency matrix, in the order of their first nodes."""
    is_adjacent = edges | edges.T | np.eye(len(edges), dtype=bool)
    labels = nodes = np.arange(len(edges))
    while True:
        # Each node takes the lowest label among its neighbours, and then that node's own label.
        lowest = np.where(is_adjacent, labels, len(nodes)).min(axis=1)
        if (lowest == labels).all():
            return np.cumsum(labels == nodes)[labels] - 1
        labels = lowest[lowest]


def _find_inseparable_pairs(weights: Array) -> Array:
    """Return node pairs with a connectivity of at least `MIN_CELL_SIZE`.

    In a maximum adjacency ordering, a node's weight to the earlier nodes is a lower bound on its
    connectivity to the previous node (the lemma behind the Stoer-Wagner algorithm).
    """
    pairs = np.zeros(weights.shape, dtype=bool)
    attachment, previous = np.zeros(len(weights)), 0
    for _ in weights:
        node = int(np.argmax(attachment))
        pairs[previous, node] = attachment[node] > 0 and not is_small_count(attachment)[node]
        attachment += weights[node]
        attachment[node], previous = -np.inf, node
    return pairs


def find_determined_cells(counts: Array) -> Array:
    """Return a mask of intersections whose values follow from both partitions but from neither one.

    `counts` has shape (binary value, row, column). A value can change, with every block's sum
    intact, only if its edge lies on a cycle of the residual graph.
    """
    has_value = counts > 0
    is_acyclic = ~_mark_strongly_connected(has_value[0], has_value[1])
    is_mixed = has_value.any(axis=2).all(axis=0)[:, None] & has_value.any(axis=1).all(axis=0)
    return is_acyclic & is_mixed & has_value.any(axis=0)


def _mark_strongly_connected(forward: Array, backward: Array) -> Array:
    """Return which pairs of a row and a column have a path each way.

    Both masks have shape (row, column). Edges of `forward` leave a row, and of `backward` a column.
    """
    if forward.shape[0] < forward.shape[1]:
        return _mark_strongly_connected(backward.T, forward.T).T
    # Paths alternate between the two sides, so the transitive closure of the smaller one suffices.
    to_column, to_row = forward.astype(float), backward.T.astype(float)
    paths = np.sign(to_row @ to_column + np.eye(len(to_row)))
    while ((longer := np.sign(paths @ paths)) != paths).any():
        paths = longer
    return (to_column @ paths > 0) & (paths @ to_row > 0).T


def join_unpublished_blocks(counts: Array) -> Array:
    """Return `counts` with row 0 and column 0 inseparable: neither block's sum is published."""
    joined = counts.copy()
    joined[..., 0, 0] = MIN_CELL_SIZE
    return joined
