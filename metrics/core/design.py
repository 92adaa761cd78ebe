"""The sampling design: each row's count, patient and sampling weight."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
lazy from scipy.sparse import csr_array

from .arrays import Array, count_distinct
from .reasons import CLUSTERED, WEIGHTED
from .weighting import Weighting

# Outside this range, products of weighted counts lose precision.
WEIGHT_RANGE = 1e-12, 1e15


def mark_invalid_weights(weights: Array) -> Array:
    """Return a mask of the `weights` that are neither zero nor within `WEIGHT_RANGE`."""
    return ~((weights == 0) | ((weights >= WEIGHT_RANGE[0]) & (weights <= WEIGHT_RANGE[1])))


@dataclass(frozen=True, eq=False)
class InfluenceValues:
    """Independent contributions to a statistic, each of which occurs `counts` times."""

    influence: Array
    counts: Array | int = 1

    @cached_property
    def variance(self) -> float:
        return float(np.sum(self.influence**2 * self.counts))

    @property
    def informative(self) -> float:
        """Satterthwaite's effective number of contributions to `variance`."""
        if self.variance <= 1e-30:
            return 0.0
        return self.variance**2 / float(np.sum((self.influence**2) ** 2 * self.counts))

    def __sub__(self, other: Self) -> Self:
        return replace(self, influence=self.influence - other.influence)


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """Per-row sampling columns. A missing column means that each row is one independent unit.

    Statistics sum through these methods, so they need not know which columns are present.

    Attributes
    ----------
    counts : array of int, optional
        The number of identical observed units in each row, at least 1.
    clusters : array of int, optional
        A non-negative patient code for each row.
    weights : array of float, optional
        The positive sampling weight of each row's units. Unlike a count, it adds no information.
    source_max_weight : float
        The largest weight in the sample from which these rows were taken.
    """

    counts: Array | None = None
    clusters: Array | None = None
    weights: Array | None = None
    source_max_weight: float = 0.0

    @property
    def is_counted(self) -> bool:
        return self.counts is not None

    @property
    def is_clustered(self) -> bool:
        return self.clusters is not None

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None

    @property
    def needs_sandwich(self) -> bool:
        """Whether variances need each row's influence, and do not follow from totals."""
        return self.is_clustered or self.is_weighted

    @cached_property
    def max_weight(self) -> float:
        if self.weights is None:
            return 1.0
        return self.source_max_weight or float(self.weights.max(initial=0))

    @property
    def method_suffix(self) -> str:
        """The end of the name of a method whose variance comes from `aggregate_influence`."""
        return WEIGHTED * self.is_weighted + CLUSTERED * self.is_clustered

    def take(self, index: Array | slice) -> Self:
        """Return the design of the rows at `index`."""
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        columns = {name: column[index] for name, column in columns.items() if np.ndim(column)}
        return replace(self, **columns, source_max_weight=self.max_weight * self.is_weighted)

    def with_weights(self, weights: Array | None) -> Self:
        """Return the design with `weights`. Equal weights change no rate, so they are dropped."""
        is_unequal = weights is not None and len(weights) and weights.min() < weights.max()
        return replace(self, weights=weights if is_unequal else None, source_max_weight=0.0)

    def normalize_weights(self) -> Self:
        """Return the design with weights that sum to Kish's effective sample size."""
        if self.weights is None or not len(self.weights):
            return self
        totals = self.get_row_totals(len(self.weights))
        factor = float(totals.sum() / np.sum(totals * self.weights))
        max_weight = self.max_weight * factor
        return replace(self, weights=self.weights * factor, source_max_weight=max_weight)

    def drop_unique_clusters(self) -> Self:
        """Return the design without `clusters` if no cluster has more than one unit."""
        if self.clusters is None:
            return self
        unit_count = self.count_units(len(self.clusters))
        return self if count_distinct(self.clusters) < unit_count else replace(self, clusters=None)

    def get_clusters(self, row_count: int) -> Array:
        """Return each row's cluster code, which is its index in an unclustered design."""
        return np.arange(row_count) if self.clusters is None else self.clusters

    @cached_property
    def _row_totals(self) -> Array | None:
        if self.counts is None or self.weights is None:
            return self.weights if self.counts is None else self.counts
        return self.counts * self.weights

    def get_row_counts(self, row_count: int) -> Array:
        """Return the number of observed units in each row."""
        return np.broadcast_to(1, row_count) if self.counts is None else self.counts

    def get_row_totals(self, row_count: int) -> Array:
        """Return what each row contributes to a total: its count times its weight."""
        return np.broadcast_to(1, row_count) if self._row_totals is None else self._row_totals

    def count_units(self, row_count: int) -> int:
        return row_count if self.counts is None else int(self.counts.sum())

    def count_people(self, row_count: int) -> int:
        """Return the number of distinct clusters, or of units in an unclustered design."""
        if self.clusters is None:
            return self.count_units(row_count)
        return count_distinct(self.clusters)

    def count_people_by_code(self, codes: Array, code_count: int) -> Array:
        """Apply `count_people` to the rows of each code."""
        if self.clusters is None:
            return self.count_by_code(codes, code_count)
        return self.sum_by_cluster(codes, code_count).count_nonzero(axis=0).astype(float)

    def compute_person_shares(self, codes: Array, code_count: int) -> Array:
        """Return the people in each row, dividing a cluster among its rows with the same code."""
        if self.clusters is None:
            return self.get_row_counts(len(codes))
        keys = self.clusters.astype(np.intp) * code_count + codes
        return 1 / np.bincount(keys)[keys]

    def scale_values(self, values: Array) -> Array:
        """Convert per-unit `values` to each row's contribution to a total."""
        return values if self._row_totals is None else values * self._row_totals

    def sum_values(self, values: Array) -> float:
        """Return the total of per-unit `values`."""
        return float(self.scale_values(values).sum())

    def sum_by_code(self, codes: Array, code_count: int) -> Array:
        """Return the estimated total of the units with each code."""
        return np.bincount(codes, self._row_totals, code_count).astype(float)

    def count_by_code(self, codes: Array, code_count: int) -> Array:
        """Return the number of observed units with each code."""
        return np.bincount(codes, self.counts, code_count).astype(float)

    def summarize_weights(self, codes: Array, code_count: int) -> Weighting | None:
        """Summarize the weights of the rows with each code. None if unweighted."""
        if self.weights is None:
            return None
        largest = np.zeros(code_count)
        np.maximum.at(largest, codes, self.weights)
        squares = np.bincount(codes, self.scale_values(self.weights), code_count)
        return Weighting(self.count_by_code(codes, code_count), squares, largest)

    def sum_by_cluster(self, codes: Array, code_count: int) -> csr_array:
        """Return the total units by cluster and code, as a sparse matrix."""
        clusters, totals = self.get_clusters(len(codes)), self.get_row_totals(len(codes))
        shape = int(clusters.max(initial=0)) + 1, code_count
        return csr_array((totals.astype(float), (clusters, codes)), shape=shape)

    def compute_products(self, codes: Array, code_count: int) -> Array | None:
        """Sum the outer products of each cluster's totals by code. None if unclustered."""
        if self.clusters is None:
            return None
        totals = self.sum_by_cluster(codes, code_count)
        return (totals.T @ totals).toarray()

    def aggregate_influence(self, influence: Array) -> InfluenceValues:
        """Sum per-unit `influence` by cluster, for the sandwich variance."""
        if self.clusters is None:
            weighted = influence if self.weights is None else influence * self.weights
            return InfluenceValues(weighted, 1 if self.counts is None else self.counts)
        return InfluenceValues(np.bincount(self.clusters, self.scale_values(influence)))
