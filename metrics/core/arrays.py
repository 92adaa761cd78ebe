"""Array types and small helpers that the statistics share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Bounds = tuple[Array, Array]

_BLOCK_SIZE = 2**15


def mark_run_starts(sorted_values: Array) -> Array:
    """Return a mask of the first element of each run of equal values."""
    is_first = np.ones(len(sorted_values), dtype=bool)
    is_first[1:] = sorted_values[1:] != sorted_values[:-1]
    return is_first


def find_run_starts(sorted_values: Array) -> Array:
    return np.flatnonzero(mark_run_starts(sorted_values))


def compute_running_total(values: Array) -> Array:
    """Return cumulative sums in which element k is the sum of the first k `values`."""
    return np.cumulative_sum(values, dtype=float, include_initial=True)


def split_blocks(size: int, at_least: int = 0) -> list[slice]:
    """Return consecutive slices of `range(size)`, to bound the memory of temporary arrays."""
    step = max(_BLOCK_SIZE, at_least)
    return [slice(first, first + step) for first in range(0, size, step)]


def count_distinct(codes: Array) -> int:
    return int(np.count_nonzero(mark_run_starts(np.sort(codes))))


def concatenate_ranges(starts: Array, lengths: Array) -> Array:
    """Return `range(start, start + length)` for each pair, concatenated."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def take_optional(values: Array | None, index: Array | slice) -> Array | None:
    return None if values is None else values[index]
