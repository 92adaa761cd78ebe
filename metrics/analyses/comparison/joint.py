"""The joint table of two models' flags, among positives and among negatives."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.weighting import Weighting
from .pair import Pair

# A joint table has eight cells, numbered 4 × positive + 2 × flagged by a + flagged by b.
_POSITIVE, _BY_A, _BY_B = (np.arange(8) & bit > 0 for bit in (4, 2, 1))
DISAGREE = _BY_A != _BY_B
# Row k marks the joint cells that make up one model's tp, fp, tn or fn.
TO_A, TO_B = (
    np.array([_POSITIVE & flag, ~_POSITIVE & flag, ~_POSITIVE & ~flag, _POSITIVE & ~flag], float)
    for flag in (_BY_A, _BY_B)
)


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """The units of one class, by which model flags them."""

    neither: int
    only_b: int
    only_a: int
    both: int


@dataclass(frozen=True, kw_only=True)
class Switch:
    """The changes in flags when model a replaces model b."""

    negatives: Agreement
    positives: Agreement

    @classmethod
    def from_cells(cls, cells: Array) -> Switch:
        negatives, positives = (
            Agreement(neither=neither, only_b=only_b, only_a=only_a, both=both)
            for neither, only_b, only_a, both in np.rint(cells).astype(int).reshape(2, 4).tolist()
        )
        return cls(negatives=negatives, positives=positives)


@dataclass(frozen=True, eq=False, kw_only=True)
class Joint:
    cells: Array
    # The sum over patients of the products of their eight counts. None when none repeats.
    products: Array | None
    weighting: Weighting | None = None
    # By attribute, each group's cells.
    by_group: dict[str, dict[str, Array]]


def split_joint_table(cells: Array) -> tuple[Counts, Counts]:
    """Return each model's confusion table."""
    return Counts.from_cells(*(TO_A @ cells)), Counts.from_cells(*(TO_B @ cells))


def compute_joint_table(pair: Pair, threshold_a: float, threshold_b: float) -> Joint:
    """Count the joint cells at the two thresholds. The result is cached."""
    inputs = pair, threshold_a, threshold_b
    return pair.a.get_or_compute("joint table", lambda: _count_joint_cells(*inputs), *inputs)


def _count_joint_cells(pair: Pair, threshold_a: float, threshold_b: float) -> Joint:
    cohort = pair.cohort
    cell = cohort.labels * np.uint8(4) + pair.a.mark_flagged(threshold_a) * np.uint8(2)
    cell += pair.b.mark_flagged(threshold_b)

    def count_cells_by(codes: Array) -> Array:
        code_count = int(codes.max(initial=0)) + 1
        return cohort.design.sum_by_code(codes * np.intp(8) + cell, 8 * code_count).reshape(-1, 8)

    if weighting := cohort.design.summarize_weights(cell, 8):
        # Rows of either class with the same two flags could have been sampled in each other's cell.
        largest = np.tile(weighting.largest.reshape(2, 4).max(axis=0), 2)
        largest = np.where(largest > 0, largest, cohort.design.max_weight)
        weighting = replace(weighting, largest=largest)
    return Joint(
        weighting=weighting,
        cells=cohort.design.sum_by_code(cell, 8),
        products=cohort.design.compute_products(cell, 8),
        by_group={
            attribute: {
                name: cells
                for name, cells in zip(grouping.names, count_cells_by(grouping.codes), strict=False)
                if cells.any()
            }
            for attribute, grouping in cohort.groups.items()
        },
    )
