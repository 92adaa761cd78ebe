"""Parquet files, read by column on demand."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet as pq

from ...core.arrays import Array
from ...errors import InputError
from ..cells.numbers import is_text
from ..limits import LIMITS, check_shape, check_size
from ..source import build_text_column, to_supported_type
from ..table import Contents, name_columns
from ..text import quote_text
from .nested import Leaf, list_leaves
from .typed import get_metadata

_BATCH_ROWS = 1 << 16


def read_parquet(file: Path | bytes, *, keep_open: bool = True) -> Contents:
    """Without `keep_open`, each read reopens `file`: a directory may hold thousands of them."""
    source = _ParquetSource(file, keep_open)
    columns = name_columns(leaf.name for leaf in source.leaves)
    metadata = {
        name: get_metadata(source.read_column(source.leaves[index].column_index))
        for name, index in columns.items()
        if getattr(source.schema.field(source.leaves[index].column_index).type, "ordered", False)
    }
    return Contents(source=source, columns=columns, metadata=metadata)


class _ParquetSource:
    def __init__(self, file: Path | bytes, keep_open: bool) -> None:
        self._file = file.absolute() if isinstance(file, Path) else file
        # An open handle still reads the original after the path is deleted or renamed over.
        self._handle = self._open_handle() if keep_open else None
        self._version: tuple[int, int] | None = None
        self._metadata: Any = None
        # One reader serves every rerun of a page.
        self._lock = threading.Lock()
        with self._open_reader() as reader:
            self.schema: pa.Schema = reader.schema_arrow
            self._metadata = metadata = reader.metadata
        check_shape(metadata.num_rows, len(self.schema))
        if len(set(self.schema.names)) < len(self.schema):
            raise InputError("Two columns of the Parquet file share a name. Rename one of them.")
        groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        check_size(sum(group.total_byte_size for group in groups), LIMITS.file_bytes)
        self._starts = np.cumsum([0] + [group.num_rows for group in groups])
        self.leaves = list_leaves(self.schema, self.read_column)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read_column(self, index: int) -> pa.ChunkedArray:
        """Return the top-level column at `index`, with its stored type."""
        with self._open_reader() as reader:
            name = self.schema.names[index]
            return reader.read([name]).column(name)

    def load_columns(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        groups = list(range(len(self._starts) - 1))
        loaded = (self._read_leaves([self.leaves[i]], groups, None)[0] for i in columns)
        return list(map(_compact_cells, loaded))

    def take(self, rows: Array, columns: Sequence[int] | None = None) -> list[pa.ChunkedArray]:
        leaves = [self.leaves[i] for i in columns] if columns else self.leaves
        unique_rows, order = np.unique(rows, return_inverse=True)
        row_groups = np.searchsorted(self._starts, unique_rows, side="right") - 1
        groups, rank = np.unique(row_groups, return_inverse=True)
        offsets = np.append(0, np.cumsum(np.diff(self._starts)[groups]))
        relative_rows = unique_rows - self._starts[row_groups] + offsets[rank]
        loaded = self._read_leaves(leaves, groups.tolist(), relative_rows)
        return [cells.take(order) for cells in loaded]

    def _read_leaves(
        self, leaves: list[Leaf], groups: list[int], rows: Array | None
    ) -> list[pa.ChunkedArray]:
        """Read `leaves` in batches, which bounds memory and checks the decompressed size."""
        names = [self.schema.field(leaf.column_index).name for leaf in leaves]
        unique_names = list(dict.fromkeys(names))
        parts: list[list[pa.Array]] = [[] for _ in leaves]
        start = size = 0
        with self._open_reader() as reader:
            for batch in reader.iter_batches(_BATCH_ROWS, groups, unique_names, len(names) > 1):
                end = start + len(batch)
                if rows is not None:
                    low, high = np.searchsorted(rows, [start, end])
                    batch = batch.take(rows[low:high] - start)
                batch.validate(full=True)
                for part, leaf, name in zip(parts, leaves, names, strict=True):
                    part += to_supported_type(
                        leaf.extract_cells(pa.chunked_array([batch[name]]))
                    ).chunks
                start, size = end, size + batch.nbytes
                check_size(size, LIMITS.file_bytes)
                if rows is not None and end > rows[-1]:
                    break
            if sum(map(len, parts[0])) != len(self if rows is None else rows):
                raise pa.ArrowInvalid("fewer rows than the file declares")
            return [pa.chunked_array(part) if part else build_text_column([]) for part in parts]

    def _open_handle(self) -> pa.NativeFile:
        file = self._file
        return pa.OSFile(str(file)) if isinstance(file, Path) else pa.BufferReader(file)

    @contextmanager
    def _open_reader(self) -> Iterator[Any]:
        """Yield a `ParquetFile`. Raise InputError if the file changed since the first read."""
        try:
            with self._lock:
                handle = self._handle or self._open_handle()
                self._check_version(handle)
                try:
                    yield pq.ParquetFile(handle, metadata=self._metadata, pre_buffer=False)
                finally:
                    self._check_version(handle)
        except FileNotFoundError as error:
            raise self._build_changed_error() from error
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError("The Parquet file is damaged. Export or copy it again.") from error

    def _check_version(self, handle: pa.NativeFile) -> None:
        if isinstance(self._file, Path):
            status = os.fstat(handle.fileno())
            version = (status.st_size, status.st_mtime_ns)
            self._version = self._version or version
            if version != self._version:
                raise self._build_changed_error()

    def _build_changed_error(self) -> InputError:
        assert isinstance(self._file, Path)
        return InputError(
            f"{quote_text(self._file.name)} has changed since it was loaded, so its rows may no "
            "longer match the analysis. Load it again."
        )


def _compact_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return `cells` in the smallest integer or dictionary type that holds them."""
    if pa.types.is_integer(cells.type):
        for data_type in (pa.int8(), pa.int32()):
            with suppress(pa.ArrowInvalid):
                return cells.cast(data_type)
    elif is_text(cells) and len(cells[:_BATCH_ROWS].unique()) <= LIMITS.levels:
        cells = pa.chunked_array([part.dictionary_encode() for part in cells.chunks])
    if pa.types.is_dictionary(cells.type) and all(len(p.dictionary) < 2**7 for p in cells.chunks):
        with suppress(pa.ArrowInvalid):
            shared = cells.unify_dictionaries()
            if len(shared.chunk(0).dictionary) < 2**7:
                return shared.cast(pa.dictionary(pa.int8(), cells.type.value_type))
    return cells
