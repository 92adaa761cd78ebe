"""Index the units of several outcomes together, although each may exclude different rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import Array
from ...core.cohort import Cohort
from ...core.design import Design
from ...dataset.analysis import Analysis
from ...dataset.predictions import Predictions


class Alignment:
    """Every unit that has at least one of the outcomes of `analyses`.

    Attributes
    ----------
    indices : list of array or slice
        For each outcome, the unit of each entry of its predictions.
    design : Design
        The units' counts and patients. It has no weights, since those can differ by outcome.
    """

    def __init__(self, analyses: Sequence[Analysis]) -> None:
        dataset = analyses[0].dataset
        self.predictions = [analysis.predictions for analysis in analyses]
        self._identities = dataset.identities
        self._is_by_patient = dataset.selection.unit != "row"
        keys = [self._build_keys(each.cohort) for each in self.predictions]
        is_same = all(np.array_equal(keys[0], other) for other in keys[1:])
        self._keys = keys[0] if is_same and not self._is_by_patient else _sort_distinct(keys)
        self.indices = list(map(self._find_keys, keys))

        counts = clusters = None
        cohorts = [each.cohort for each in self.predictions]
        if any(cohort.design.is_counted for cohort in cohorts):
            counts = self.merge_values([c.design.get_row_counts(len(c)) for c in cohorts])
        if self._identities is not None and not self._is_by_patient:
            patients = self._identities[self._keys >> 32]
            clusters = np.where(patients < 0, patients.max() + np.cumsum(patients < 0), patients)
        self.design = Design(counts=counts, clusters=clusters).drop_unique_clusters()

    def __len__(self) -> int:
        return len(self._keys)

    def _build_keys(self, cohort: Cohort) -> Array:
        """Return a key for each entry: its table row and copy number, or its negated patient."""
        rows = np.arange(len(cohort)) if cohort.rows is None else cohort.rows.astype(np.int64)
        keys = rows << 32
        if self._identities is None:
            return keys
        # A counted row without an identifier is split into consecutive copies.
        positions = np.arange(len(rows))
        keys += positions - np.maximum.accumulate(positions * (np.diff(rows, prepend=-1) != 0))
        patients = self._identities[rows]
        return np.where(patients < 0, keys, -1 - patients) if self._is_by_patient else keys

    def _find_keys(self, keys: Array) -> Array | slice:
        return slice(None) if np.array_equal(keys, self._keys) else self._keys.searchsorted(keys)

    def expand_values(self, predictions: Predictions, values: Array, fill: float) -> Array:
        """Return `values`, one for each entry of `predictions`, by unit. Others take `fill`."""
        keys = self._build_keys(predictions.cohort)
        index = self._find_keys(keys)
        if isinstance(index, slice):
            return values
        is_unit = self._keys.take(index, mode="clip") == keys
        expanded = np.full(len(self), fill, dtype=values.dtype)
        expanded[index[is_unit]] = values[is_unit]
        return expanded

    def stack_values(self, values: Sequence[Array], fill: float) -> Array:
        """Return each outcome's `values` by outcome and unit, with `fill` where it has no entry."""
        stacked = np.full((len(values), len(self)), fill, dtype=np.result_type(*values))
        for row, index, own in zip(stacked, self.indices, values, strict=True):
            row[index] = own
        return stacked

    def merge_values(self, values: Sequence[Array]) -> Array:
        """Return the largest of the outcomes' non-negative `values` for each unit."""
        return self.stack_values(values, 0).max(axis=0)

    @cached_property
    def labels(self) -> Array:
        """By outcome and unit, 1 for positive, 0 for negative and -1 for excluded."""
        return self.stack_values([p.cohort.labels.astype(np.int8) for p in self.predictions], -1)

    @cached_property
    def weights(self) -> list[Array]:
        """For each outcome, the sampling weight of each entry."""
        designs = ((each.cohort.design, len(each.cohort)) for each in self.predictions)
        return [np.broadcast_to(1.0, n) if d.weights is None else d.weights for d, n in designs]

    @cached_property
    def weighted_design(self) -> Design | None:
        """`design` with the sampling weights, or None if a unit's weight differs by outcome."""
        if not any(each.cohort.design.is_weighted for each in self.predictions):
            return self.design
        merged = self.merge_values(self.weights)
        pairs = zip(self.indices, self.weights, strict=True)
        is_shared = all(np.allclose(merged[index], own, atol=0) for index, own in pairs)
        return self.design.with_weights(merged) if is_shared else None

    @property
    def has_one_scale(self) -> bool:
        """Whether the scores of different outcomes can be ranked together."""
        return len({(each.scale, each.lower_is_positive) for each in self.predictions}) == 1

    def compute_variances(self, influence: Array) -> Array:
        """Return the variance of the sum of each row of `influence`, which has weights applied."""
        return np.array([self.design.aggregate_influence(row).variance for row in influence])


def _sort_distinct(keys: Sequence[Array]) -> Array:
    ordered = np.sort(np.concatenate(keys))
    return ordered[np.diff(ordered, prepend=ordered[0] - 1) > 0]
