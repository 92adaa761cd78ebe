"""Confusion tables with the sums over patients that their variances need."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
lazy from scipy.sparse import csr_array

from .arrays import Array, compute_running_total, find_run_starts
from .cohort import Cohort
from .counts import Base, Clusters, Counts
from .design import Design
from .weighting import Weighting

# Maps a patient's (tp, fp, positives, negatives) to their (tp, fp, tn, fn).
_TO_CELLS = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, -1, 0, 1], [-1, 0, 1, 0]], dtype=float)
_PRODUCTS_TO_CELLS = np.kron(_TO_CELLS, _TO_CELLS).T
_PATIENTS_PER_BLOCK = 4096


def tabulate_codes(
    design: Design, codes: Array, positive: Array, flagged: Array, included: Array | bool = True
) -> Counts:
    """Return confusion tables whose cells are unions of row `codes`.

    The masks `positive` and `flagged` have shape (code, table). A code is left out of a table
    where `included` is false.
    """
    cell_masks = positive & flagged, ~positive & flagged, ~positive & ~flagged, positive & ~flagged
    membership = [mask & included for mask in cell_masks]
    code_count, table_count = membership[0].shape
    totals = design.sum_by_code(codes, code_count)
    tables = Counts.from_cells(*(totals @ mask for mask in membership))
    if by_code := design.summarize_weights(codes, code_count):
        sides = [membership[0] | membership[1], membership[2] | membership[3]]
        largest = np.max(sides * by_code.largest[:, np.newaxis], axis=1)
        largest = np.where(largest > 0, largest, largest[::-1])
        sums = by_code.observed @ membership, by_code.squares @ membership
        tables = replace(tables, weighting=Weighting(*sums, largest.repeat(2, axis=0)))
    if not design.is_clustered:
        return tables
    by_cluster = design.sum_by_cluster(codes, code_count)
    tp, fp, tn, fn = cells = [by_cluster @ csr_array(mask) for mask in membership]
    products = np.empty((table_count, 4, 4))
    for i, j in combinations_with_replacement(range(4), 2):
        products[:, i, j] = products[:, j, i] = (cells[i] * cells[j]).sum(axis=0)
    sizes = map(Counts(tp=tp, fp=fp, tn=tn, fn=fn).get_base_size, Base)
    patients = np.stack([(size > 0).sum(axis=0) for size in sizes], axis=-1)
    return replace(tables, clusters=Clusters(products, patients))


class ClusterMoments:
    """Running sums that give `Clusters` at any threshold, for rows flagged in numbered steps.

    Flagging a row changes only its own patient's counts. So one pass in patient order finds each
    row's increment to the products of those counts, and a cumulative sum serves every threshold.
    """

    def __init__(self, clusters: Array, row_steps: Array, steps: Cohort) -> None:
        """`steps` has, in flagging order, the label and units of the rows in each step."""
        # One integer sort orders the rows by patient, then by step.
        shift = len(steps).bit_length()
        keys = clusters.astype(np.int64) << shift | row_steps
        keys.sort()
        edges = np.append(find_run_starts(keys >> shift), len(keys))
        keys &= (1 << shift) - 1

        # Each class has its own part of `_sums`, led by a zero.
        positive_rank = np.cumsum(steps.labels, dtype=np.int32)
        self._negative_offset = int(positive_rank[-1]) + 1
        negative_rank = np.cumsum(~steps.labels, dtype=np.int32) + self._negative_offset
        targets = np.where(steps.labels, positive_rank, negative_rank)
        units = steps.design.get_row_totals(len(steps))
        # No row adds more than its units times twice its patient's units.
        limit = 2.0 * len(keys) * np.diff(edges).max() * float(units.max()) ** 2
        dtype = np.uint32 if limit < 2**32 and units.dtype.kind != "f" else float
        self._sums = np.zeros((4, len(steps) + 2), dtype)
        sizes = np.empty((2, len(edges) - 1))
        for start in range(0, len(edges) - 1, _PATIENTS_PER_BLOCK):
            bounds = edges[start : start + _PATIENTS_PER_BLOCK + 1]
            index = keys[bounds[0] : bounds[-1]]
            increments, sizes[:, start : start + _PATIENTS_PER_BLOCK] = _compute_increments(
                steps.labels[index], units[index], bounds - bounds[0]
            )
            target = targets[index].astype(np.intp)
            for sums, values in zip(self._sums, increments.astype(dtype), strict=True):
                np.add.at(sums, target, values)
        for part in np.split(self._sums, [self._negative_offset], axis=1):
            np.cumsum(part, axis=1, out=part)

        self._size_products = [np.sum(a * b) for a, b in combinations_with_replacement(sizes, 2)]
        self._patient_counts = sizes.shape[1], *np.count_nonzero(sizes, axis=1)
        first, last = keys[edges[:-1]].astype(np.int32), keys[edges[1:] - 1].astype(np.int32)
        self._first_steps, self._last_steps = np.sort(first), np.sort(last)
        self._first_steps_without_positives = np.sort(first[sizes[0] == 0])

    def get_clusters(self, step_count: Array, positive_step_count: Array) -> Clusters:
        """Return the sums after `step_count` steps, of which `positive_step_count` are positive."""
        negative_index = self._negative_offset + step_count - positive_step_count
        tp_tp, fp_by_tp, tp_pos, tp_neg = self._sums[:, positive_step_count]
        tp_by_fp, fp_fp, fp_pos, fp_neg = self._sums[:, negative_index]
        tp_fp = fp_by_tp / 2 + tp_by_fp / 2
        pos_pos, pos_neg, neg_neg = self._size_products
        products = _stack_columns(
            *(tp_tp, tp_fp, tp_pos, tp_neg),
            *(tp_fp, fp_fp, fp_pos, fp_neg),
            *(tp_pos, fp_pos, pos_pos, pos_neg),
            *(tp_neg, fp_neg, pos_neg, neg_neg),
        )
        patient_count, with_positives, _ = self._patient_counts
        # A wider key would make searchsorted convert the whole searched array.
        key = np.asarray(step_count, dtype=self._first_steps.dtype)
        patients = _stack_columns(
            *self._patient_counts,
            np.searchsorted(self._first_steps, key),
            patient_count - np.searchsorted(self._last_steps, key),
            with_positives + np.searchsorted(self._first_steps_without_positives, key),
        )
        return Clusters((products @ _PRODUCTS_TO_CELLS).reshape(*key.shape, 4, 4), patients)


def _compute_increments(labels: Array, units: Array, edges: Array) -> tuple[Array, list[Array]]:
    """Return each row's four increments, and each patient's positives and negatives.

    The rows of each patient lie between `edges`, in flagging order. A row's units multiply its
    patient's tp before plus after it (for a positive, the growth of tp²), the same for fp, and the
    patient's two class sizes.
    """
    lengths, sizes = np.diff(edges), []
    factors = np.empty((4, len(labels)))
    for index, in_class in enumerate((labels, ~labels)):
        running = compute_running_total(units * in_class)
        sizes.append(np.diff(running[edges]))
        factors[index] = running[:-1] + running[1:] - np.repeat(2 * running[edges[:-1]], lengths)
        factors[index + 2] = np.repeat(sizes[-1], lengths)
    return factors * units, sizes


def _stack_columns(*columns: Array | float | np.number) -> Array:
    return np.stack(np.broadcast_arrays(*columns), axis=-1)
