"""Confusion tables, and their design effects when patients repeat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from .arrays import Array
from .reasons import CLUSTERED, CLUSTERED_CORRECTED, WEIGHTED_EFFECTIVE
from .weighting import WeightedSum, Weighting

CELLS = ("tp", "fp", "tn", "fn")
# With m patients a variance grows by 1 + this / m: about m / (m - 1) times Student's (t / z)².
_SMALL_SAMPLE_CORRECTION = 4.0
_COMPLEX_STEP = 1e-20

# A function of the four counts that does not change when all four are scaled.
type Formula = Callable[[Counts], Array]


class Base(IntEnum):
    """The units in a metric's denominator."""

    ALL = 0
    POSITIVES = 1
    NEGATIVES = 2
    FLAGGED = 3
    CLEARED = 4
    POSITIVE_OR_FLAGGED = 5


@dataclass(frozen=True, eq=False)
class Clusters:
    """For each table, the sums over patients that its sandwich variance needs."""

    products: Array  # (..., 4, 4): the sum over patients of the products of their four counts
    patients: Array  # (..., 6): how many patients contribute to each Base

    def sum_squares(self, coefficients: Array) -> Array:
        """Sum the squared combination of each patient's counts. `coefficients` is (4, ...)."""
        return np.einsum("i...,...ij,j...->...", coefficients, self.products, coefficients)


@dataclass(frozen=True, eq=False, kw_only=True)
class Counts:
    """One table, or an array of them: the four counts share one shape.

    With sampling weights the counts are estimates, and sample sizes must come from `observed`.
    """

    tp: Array
    fp: Array
    tn: Array
    fn: Array
    clusters: Clusters | None = None
    weighting: Weighting | None = None

    @classmethod
    def from_cells(cls, tp: Any, fp: Any, tn: Any, fn: Any) -> Self:
        """Convert the cells to floats, because products of large integers overflow."""
        tp, fp, tn, fn = (np.asarray(cell, dtype=float) for cell in (tp, fp, tn, fn))
        return cls(tp=tp, fp=fp, tn=tn, fn=fn)

    @classmethod
    def stack(cls, tables: Sequence[Counts]) -> Self:
        """Stack `tables` along a new first axis."""
        tp, fp, tn, fn = np.stack([table.cells for table in tables], axis=1)
        parts = [table.clusters for table in tables if table.clusters is not None]
        clusters = None
        if parts:
            products = np.stack([part.products for part in parts])
            clusters = Clusters(products, np.stack([part.patients for part in parts]))
        weighting = None
        if arrays := [vars(table.weighting).values() for table in tables if table.weighting]:
            weighting = Weighting(*(np.stack(part, axis=1) for part in zip(*arrays, strict=True)))
        return cls(tp=tp, fp=fp, tn=tn, fn=fn, clusters=clusters, weighting=weighting)

    def pool_tables(self) -> Self:
        """Sum the tables along the first axis. A patient in two of them counts as two."""
        tp, fp, tn, fn = (np.asarray(cell.sum(axis=0)) for cell in self.cells)
        clusters, weighting = self.clusters, self.weighting
        if clusters:
            clusters = Clusters(clusters.products.sum(axis=0), clusters.patients.sum(axis=0))
        if weighting:
            sums = weighting.observed.sum(axis=1), weighting.squares.sum(axis=1)
            weighting = Weighting(*sums, weighting.largest.max(axis=1))
        return type(self)(tp=tp, fp=fp, tn=tn, fn=fn, clusters=clusters, weighting=weighting)

    def __getitem__(self, index: Any) -> Self:
        """Select along the leading axes; an Ellipsis is not supported."""
        tp, fp, tn, fn = (np.asarray(cell[index]) for cell in self.cells)
        clusters = self.clusters and Clusters(
            self.clusters.products[index], self.clusters.patients[index]
        )
        weighting = self.weighting and self.weighting.map_arrays(
            lambda array: np.stack([cell[index] for cell in array])
        )
        return type(self)(tp=tp, fp=fp, tn=tn, fn=fn, clusters=clusters, weighting=weighting)

    @property
    def observed(self) -> Counts:
        """The units that were observed, without their sampling weights."""
        return Counts.from_cells(*self.weighting.observed) if self.weighting else self

    @property
    def _squares(self) -> Counts:
        """The sum of the squared weights in each cell."""
        return Counts.from_cells(*self.weighting.squares) if self.weighting else self

    @np.errstate(all="ignore")
    def compute_kish_size(self, base: Base = Base.ALL) -> Array:
        """Return Kish's effective sample size of `base`, which ignores repeated patients."""
        total = self.get_base_size(base)
        return np.where(total > 0, total * (total / self._squares.get_base_size(base)), 0)

    def combine_weights(self, combine: Formula, design_effect: Array) -> WeightedSum:
        """Return the linear combination `combine` of a weighted table's cells."""
        assert self.weighting is not None
        coefficients = combine(Counts.from_cells(*np.eye(4)))
        coefficients = coefficients.reshape(4, *[1] * np.ndim(self.tp))
        return WeightedSum(
            (coefficients * self._stacked).sum(axis=0),
            (coefficients**2 * self.weighting.squares).sum(axis=0) * design_effect,
            (coefficients * self.weighting.largest).max(axis=0) * design_effect,
        )

    @property
    def cells(self) -> tuple[Array, Array, Array, Array]:
        return self.tp, self.fp, self.tn, self.fn

    @property
    def positives(self) -> Array:
        return self.tp + self.fn

    @property
    def negatives(self) -> Array:
        return self.fp + self.tn

    @property
    def flagged(self) -> Array:
        return self.tp + self.fp

    @property
    def cleared(self) -> Array:
        return self.tn + self.fn

    @property
    def total(self) -> Array:
        return self.positives + self.negatives

    def get_base_size(self, base: Base) -> Array:
        if base is Base.POSITIVE_OR_FLAGGED:
            return self.positives + self.fp
        return getattr(self, "total" if base is Base.ALL else base.name.lower())

    def to_dict(self) -> dict[str, int]:
        """Return a single table, rounded to integers."""
        return {name: round(float(cell)) for name, cell in zip(CELLS, self.cells, strict=True)}

    def add_to_cells(self, amount: Array | float) -> Counts:
        return Counts.from_cells(*(cell + amount for cell in self.cells))

    @cached_property
    def _stacked(self) -> Array:
        return np.stack(self.cells)

    @cached_property
    def _perturbed(self) -> Counts:
        """Four tables along a new first axis, each with a complex step in one count."""
        steps = np.expand_dims(np.eye(4), tuple(range(2, self._stacked.ndim + 1))) * (
            _COMPLEX_STEP * 1j
        )
        return Counts(**dict(zip(CELLS, self._stacked[:, np.newaxis] + steps, strict=True)))

    @np.errstate(all="ignore")
    def compute_gradient(self, formula: Formula) -> Array:
        """Return the derivative of `formula` in each count, along a new first axis.

        A complex step is exact to rounding, so no formula needs its derivative written out.
        """
        return formula(self._perturbed).imag / _COMPLEX_STEP

    @np.errstate(all="ignore")
    def compute_variance(self, formula: Formula) -> Array:
        """Return the delta-method variance of `formula` for independent units."""
        return (self.compute_gradient(formula) ** 2 * self._stacked).sum(axis=0)

    @np.errstate(all="ignore")
    def compute_design_effect(
        self, formula: Formula, base: Base = Base.ALL, *, standard: bool = False
    ) -> Array:
        """Return the factor by which repeated patients multiply the variance of `formula`.

        With `standard` it is the sandwich variance over the variance for independent units.
        """
        if self.clusters is None:
            return np.ones(np.shape(self.tp))
        gradient = self.compute_gradient(formula)
        squares = gradient * gradient
        terms = squares * self._squares._stacked
        independent = terms.sum(axis=0)
        observed = self.clusters.sum_squares(gradient) / independent
        units = self.observed.get_base_size(base)
        patient_count = self.clusters.patients[..., base]
        per_patient = units / patient_count
        # At 0% or 100% there are no events, and the variance is zero but for rounding.
        has_events = independent * self.observed.total > 1e-24
        if standard:
            effect = observed * patient_count / (patient_count - 1)
            is_defined = has_events & np.isfinite(effect) & (effect > 1e-12)
            return np.where(is_defined, effect, np.fmax(per_patient, 1))
        # With few events the observed effect is noisy, so it is shrunk toward `per_patient`.
        fourth_moment = (terms**2 / np.maximum(self.observed._stacked, 1e-300)).sum(axis=0)
        events = independent**2 / fourth_moment / np.fmax(observed, 1)
        blended = (events * observed + per_patient) / (events + 1)
        # It is biased low with few patients. The correction is capped at perfect correlation.
        squared_sizes = self.clusters.sum_squares(_BASE_MASKS[base])
        if_identical = squared_sizes / self._squares.get_base_size(base)
        correction = _SMALL_SAMPLE_CORRECTION * squared_sizes / self.get_base_size(base) ** 2
        widened = np.maximum(blended, 1) * (1 + correction)
        effect = np.maximum(blended, np.minimum(widened, if_identical))
        return np.fmax(np.where(has_events & np.isfinite(effect), effect, per_patient), 1)

    def describe_clustering(self, *, standard: bool) -> str:
        """Return the `method` suffix for the design effect; empty when no patient repeats."""
        if self.clusters is None:
            return ""
        return CLUSTERED if standard else CLUSTERED_CORRECTED

    def describe_design_effect(self, *, standard: bool) -> str:
        """Return the `method` suffix for an interval on `to_effective_counts`."""
        clustering = self.describe_clustering(standard=standard)
        return WEIGHTED_EFFECTIVE * bool(self.weighting) + clustering

    def to_effective_counts(
        self, formula: Formula, base: Base = Base.ALL, *, standard: bool = False
    ) -> Counts:
        """Return the table of independent, unweighted units that gives `formula` its variance."""
        if self.clusters is None and self.weighting is None:
            return self
        effect = self.compute_design_effect(formula, base, standard=standard)
        if self.weighting:
            effect = effect * self.weighting.compute_scale(
                self._stacked,
                lambda cells: Counts.from_cells(*cells).compute_gradient(formula),
                added_rows=0 if standard else effect / 2,
            )
        return Counts.from_cells(*(cell / effect for cell in self.cells))


# For each Base, a mask of its cells.
_BASE_MASKS = [Counts.from_cells(*np.eye(4)).get_base_size(base) for base in Base]
