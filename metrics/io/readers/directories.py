"""One table stored as a directory of part files, as Spark, Dask, DuckDB and Arrow write it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...dataset.dataset import Notice
from ...errors import InputError, Message
from ..limits import check_shape
from ..source import take_rows
from ..table import Contents, make_read_notice, name_columns
from ..text import format_count, format_list, make_natural_sort_key, quote_text

# part-00000-<uuid>, part.0, data_0, <uuid>-0, 000000_0, and test-00000-of-00002.
_PART_NAME = re.compile(
    r"(part|data|chunk)[-_.]\d|[0-9a-f]{8}[-0-9a-f]{24}|\d+[._]|(?P<split>.+)-\d+-of-\d+"
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Beside these, the data files include superseded or unfinished versions of rows.
_UNSAFE_ENTRIES = {
    "_delta_log": "a Delta Lake table",
    ".hoodie": "a Hudi table",
    "_temporary": "the output of a job that has not finished",
}


def select_parts[P: PurePath](name: str, paths: Iterable[P]) -> list[P]:
    """Return the data files among the relative `paths`, or raise unless they form one table."""
    paths = list(paths)
    for entry in {segment for path in paths for segment in path.parts} & _UNSAFE_ENTRIES.keys():
        raise InputError(
            f"{quote_text(name)} is {_UNSAFE_ENTRIES[entry]}, so its files may hold outdated rows "
            "or lack some. Export the table to a new Parquet file or directory."
        )
    parts = [path for path in paths if not any(map(_is_hidden, path.parts))]
    parts.sort(key=lambda path: make_natural_sort_key(path.as_posix()))
    if not parts or (len(parts) > 1 and not _is_one_table(parts)):
        raise InputError(
            f"{quote_text(name)} holds "
            f"{format_list(path.as_posix() for path in parts) or 'no file'}, not the parts of one "
            "table. Choose one table's file, or its directory of part files."
        )
    return parts


def _is_hidden(segment: str) -> bool:
    return segment.startswith((".", "_")) and "=" not in segment


def _is_one_table(parts: Sequence[PurePath]) -> bool:
    """Separate files such as train.parquet and test.parquet must not be pooled."""
    layouts = set()
    for path in parts:
        keys = tuple(_parse_partitions(path))
        match = _PART_NAME.match(path.name)
        if not keys and not match:
            return False
        directories = tuple(segment for segment in path.parent.parts if "=" not in segment)
        layouts.add((directories, keys, match and match["split"]))
    return len(layouts) == 1


def _parse_partitions(path: PurePath) -> dict[str, str | None]:
    """Return the Hive partition values in the directories of `path`, such as site=North."""
    pairs = (segment.split("=", 1) for segment in path.parent.parts if "=" in segment)
    return {unquote(key): None if text == _NULL_PARTITION else unquote(text) for key, text in pairs}


def warn_if_part(path: Path) -> list[Notice]:
    """Return a warning if `path` is one of several part files of a table."""
    is_partition = "=" in path.parent.name
    is_part = re.match(r"part[-.]\d", path.name) and len(list(path.parent.glob("part[-.]*"))) > 1
    if not is_part and not (is_partition and _PART_NAME.match(path.name)):
        return []
    text = "The file is one part of a partitioned table, so only that part's rows are evaluated."
    message = f"{text} Name the directory to read all."
    return [make_read_notice(message, warning=True, export_text=text)]


def concatenate_parts(parts: Mapping[PurePath, Contents]) -> Contents:
    """Stack `parts`, adding their partition columns. Rows are numbered from 1."""
    source = _PartsSource(parts)
    check_shape(len(source), len(source.names))
    notices = [make_read_notice(f"Read {format_count(len(parts), 'part file')} as one table.")]
    for path, part in parts.items():
        exported = (notice for notice in part.notices if notice.export_text)
        notices += [replace(n, text=Message(t"{path.name}: {n.text}")) for n in exported]
    first = next(iter(parts.values()))
    return Contents(
        source=source,
        columns=name_columns(source.names),
        decimal_commas=first.decimal_commas,
        metadata=first.metadata,
        encoding=first.encoding,
        notices=notices,
    )


class _PartsSource:
    def __init__(self, parts: Mapping[PurePath, Contents]) -> None:
        self._parts = list(parts.values())
        self._partitions = [_parse_partitions(path) for path in parts]
        names = [name for part in self._parts for name in part.columns]
        self.names = list(dict.fromkeys([*names, *self._partitions[0]]))
        self._starts = np.cumsum([0, *(part.row_count for part in self._parts)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def load_columns(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        parts = [self._read_part(index, None, columns) for index in range(len(self._parts))]
        return [_concatenate_cells(cells) for cells in zip(*parts, strict=True)]

    def take(self, rows: Array, columns: Sequence[int] | None = None) -> list[pa.ChunkedArray]:
        columns = columns or range(len(self.names))
        part_indices = np.searchsorted(self._starts, rows, side="right") - 1
        parts = [
            self._read_part(index, rows[part_indices == index] - self._starts[index], columns)
            for index in np.unique(part_indices).tolist() or [0]
        ]
        order = np.argsort(np.argsort(part_indices, kind="stable"))
        return [_concatenate_cells(cells).take(order) for cells in zip(*parts, strict=True)]

    def _read_part(
        self, index: int, rows: Array | None, columns: Sequence[int]
    ) -> list[pa.ChunkedArray]:
        part, names = self._parts[index], [self.names[i] for i in columns]
        stored = {name: part.columns[name] for name in names if name in part.columns}
        if not stored:
            loaded = []
        elif rows is not None:
            source_rows = rows if part.kept_rows is None else part.kept_rows[rows]
            loaded = part.source.take(source_rows, list(stored.values()))
        else:
            loaded = part.source.load_columns(list(stored.values()))
            loaded = (
                loaded if part.kept_rows is None else [take_rows(c, part.kept_rows) for c in loaded]
            )
        cells = dict(zip(stored, loaded, strict=True))
        for name in set(names) - cells.keys():
            value = pa.scalar(self._partitions[index].get(name), pa.large_string())
            constant = pa.repeat(value, part.row_count if rows is None else len(rows))
            cells[name] = pa.chunked_array([constant])
        return [cells[name] for name in names]


def _concatenate_cells(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Concatenate one column's parts, whose types can differ, as when a part is all null."""
    filled = [cells for cells in parts if cells.null_count < len(cells)] or parts[:1]
    data_types = {cells.type for cells in filled}
    if len(data_types) == 1:
        data_type = data_types.pop()
    elif all(map(pa.types.is_integer, data_types)):
        data_type = pa.int64()
    elif all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in data_types):
        data_type = pa.float64()
    else:
        data_type = pa.large_string()
    chunks = [
        chunk.cast(data_type) if chunk.null_count < len(chunk) else pa.nulls(len(chunk), data_type)
        for cells in parts
        for chunk in cells.chunks
    ]
    return pa.chunked_array(chunks, data_type)
