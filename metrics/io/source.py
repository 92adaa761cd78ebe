"""Column storage behind a `Table`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array
from .text import format_cell

type Progress = Callable[[float, str], object]


def ignore_progress(fraction: float, text: str) -> None:
    """The default `Progress` callback."""


class Source(Protocol):
    """Columns by index, so that unused ones need not be parsed."""

    def __len__(self) -> int: ...

    def load_columns(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        """Return all rows of `columns`."""

    def take(self, rows: Array, columns: Sequence[int] | None = None) -> list[pa.ChunkedArray]:
        """Return `rows` of `columns`, or of every column if that is None."""


class MemorySource:
    def __init__(self, columns: Iterable[pa.ChunkedArray | pa.Array]) -> None:
        self._columns = [to_supported_type(column) for column in columns]

    def __len__(self) -> int:
        return len(self._columns[0]) if self._columns else 0

    def load_columns(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        return [self._columns[i] for i in columns]

    def take(self, rows: Array, columns: Sequence[int] | None = None) -> list[pa.ChunkedArray]:
        loaded = self.load_columns(columns or range(len(self._columns)))
        return [take_rows(cells, rows) for cells in loaded]


def take_rows(cells: pa.ChunkedArray, rows: Array) -> pa.ChunkedArray:
    """Return `cells[rows]`, chunk by chunk: Arrow's `take` first copies the whole column."""
    order = np.argsort(rows, kind="stable")
    sorted_rows, parts, start = rows[order], [], 0
    for chunk in cells.chunks:
        low, high = np.searchsorted(sorted_rows, [start, start + len(chunk)])
        if high > low:
            parts.append(chunk.take(sorted_rows[low:high] - start))
        start += len(chunk)
    taken = pa.chunked_array(parts, cells.type)
    return taken if np.array_equal(sorted_rows, rows) else taken.take(np.argsort(order))


def build_text_column(values: Iterable[object]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array([format_cell(value) for value in values], pa.large_string())])


def to_supported_type(column: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray:
    """Cast `column` to booleans, integers, floats, text or a dictionary of text."""
    if isinstance(column, pa.Array):
        column = pa.chunked_array([column])
    data_type, types = column.type, pa.types
    if types.is_dictionary(data_type):
        if types.is_string(data_type.value_type) or types.is_large_string(data_type.value_type):
            return column
        column = column.cast(
            pa.dictionary(data_type.index_type, _get_supported_type(data_type.value_type))
        )
        return column.cast(column.type.value_type)
    try:
        if is_list_type(data_type) and types.is_floating(data_type.value_type):
            return _format_lists(column)
        return column.cast(_get_supported_type(data_type))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return build_text_column(column.to_pylist())


def is_list_type(data_type: pa.DataType) -> bool:
    return isinstance(data_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _format_lists(lists: pa.ChunkedArray) -> pa.ChunkedArray:
    """Format lists of floats as "[0.1, 0.9]", which `Column.vectors` parses without loss."""
    joined = pc.binary_join(lists.cast(pa.large_list(pa.string())), ", ")
    return pc.binary_join_element_wise("[", joined, "]", "").cast(pa.large_string())


def _get_supported_type(data_type: pa.DataType) -> pa.DataType:
    types = pa.types
    predicates = (types.is_boolean, types.is_integer, types.is_floating, types.is_string)
    return data_type if any(test(data_type) for test in predicates) else pa.large_string()
