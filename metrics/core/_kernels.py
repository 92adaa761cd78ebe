"""Replacements for NumPy calls, each at least twice as fast on a million rows."""

import numpy as np

from .arrays import Array, concatenate_ranges, split_blocks

_GRID_SIZE = 2**13


@np.errstate(over="ignore")
def count_above(cuts: Array, scores: Array) -> Array:
    """Return `len(cuts) - np.searchsorted(cuts, scores, side="right")`, for a few sorted `cuts`.

    A uniform grid over the cuts replaces the binary search, except in cells with several cuts.
    """

    def search(values: Array) -> Array:
        return len(cuts) - np.searchsorted(cuts, values, side="right")

    finite = cuts[np.isfinite(cuts)].astype(float)
    if len(scores) < _GRID_SIZE or not len(finite) or not 1e-300 < np.ptp(finite) < np.inf:
        return search(scores)
    origin, scale = finite[0], _GRID_SIZE / np.ptp(finite)

    def find_cells(values: Array) -> Array:
        # Rounding is monotonic, so a cut in a higher cell is above the score.
        offsets = np.subtract(values, origin, dtype=float) * scale
        return offsets.clip(0, _GRID_SIZE).astype(np.intp)

    cut_counts = np.bincount(find_cells(cuts), minlength=_GRID_SIZE + 1)
    cuts_below = np.cumsum(cut_counts) - cut_counts
    next_cut = np.append(cuts, cuts.dtype.type(np.nan))[cuts_below]
    result = np.empty(len(scores), dtype=np.int32)
    for block in split_blocks(len(scores)):
        values = scores[block]
        cells = find_cells(values)
        result[block] = len(cuts) - cuts_below[cells] - (values >= next_cut[cells])
        ambiguous = np.flatnonzero(cut_counts[cells] > 1)
        result[block][ambiguous] = search(values[ambiguous])
    return result


def argsort_stable(values: Array) -> Array:
    """Return `np.argsort(values, kind="stable")` as uint32.

    Each value becomes an integer key with the same order and its index in the lowest bits, so
    NumPy's vectorized `sort` applies. Values that differ only in those bits are sorted again.
    """
    index_mask = (1 << len(values).bit_length()) - 1
    keys = np.empty(len(values), dtype=np.int64)
    for block in split_blocks(len(values)):
        # Adding zero turns −0 into 0. Negative floats sort in reverse as integers.
        bits = np.add(values[block], 0.0, dtype=float).view(np.int64)
        bits ^= bits >> 63 & 2**63 - 1
        keys[block] = bits & ~index_mask | np.arange(block.start, block.start + len(bits))
    keys.sort()
    order = keys.astype(np.uint32) & index_mask
    ordered = values[order]
    prefixes = np.unique(keys[:-1][ordered[:-1] > ordered[1:]] & ~index_mask)
    starts = np.searchsorted(keys, prefixes)
    ends = np.searchsorted(keys, prefixes | index_mask, side="right")
    unsorted = concatenate_ranges(starts, ends - starts)
    order[unsorted] = order[unsorted][np.argsort(ordered[unsorted], kind="stable")]
    return order
