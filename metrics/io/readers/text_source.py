"""The cells of delimited text, parsed by Arrow."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from ...core.arrays import Array
from ...errors import InputError
from ..limits import LIMITS
from ..source import build_text_column, take_rows
from .layout import make_row_length_error

BLOCK_BYTES = 1 << 22
_SCAN_BYTES = 1 << 17
_EAGER_COLUMNS = 12
# Within both sizes, parsing every column costs less than a second pass over the text.
_NARROW_COLUMNS, _NARROW_CELLS = 32, 30_000_000


def mark_line_ends(data: bytes | pa.Buffer) -> Iterator[Array]:
    """Yield a mask per block of the bytes that end a line: LF, or CR without LF."""
    text = np.frombuffer(data, dtype=np.uint8)
    for start in range(0, len(text), _SCAN_BYTES):
        block = text[start : start + _SCAN_BYTES + 1]
        feeds, returns = block == ord("\n"), block == ord("\r")
        if returns.any():
            returns[:-1] &= ~feeds[1:]
            feeds |= returns
        yield feeds[:_SCAN_BYTES]


class TextSource:
    """Cells as text. In a wide file, columns after `_EAGER_COLUMNS` are parsed on demand."""

    def __init__(
        self, data: bytes, start: int, separator: str, width: int, first_row: int, line_count: int
    ) -> None:
        self._body = pa.py_buffer(data)[start:]
        self._separator = separator
        self._width = width
        self._first_row = first_row
        self._quoted = data.find(b'"', start) >= 0
        is_narrow = width <= _NARROW_COLUMNS and width * line_count <= _NARROW_CELLS
        eager = range(width if is_narrow else min(width, _EAGER_COLUMNS))
        columns, self.uneven = self._parse_columns(self._body, eager)
        self._columns: dict[int, pa.ChunkedArray] = dict(zip(eager, columns, strict=True))
        self.one_line_per_row = len(self) == line_count
        if len(eager) == width:
            self._body = pa.py_buffer(b"")

    def __len__(self) -> int:
        return len(self._columns[0])

    def load_columns(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        if indices := [i for i in columns if i not in self._columns]:
            parsed, _ = self._parse_columns(self._body, indices)
            self._columns.update(zip(indices, parsed, strict=True))
        return [self._columns[i] for i in columns]

    def take(self, rows: Array, columns: Sequence[int] | None = None) -> list[pa.ChunkedArray]:
        indices = columns or range(self._width)
        if len(self._columns) == self._width or not self.one_line_per_row:
            return [take_rows(column, rows) for column in self.load_columns(indices)]
        text, starts = memoryview(self._body), self._line_starts
        lines = (bytes(text[starts[i] : starts[i + 1]]).rstrip(b"\r\n") + b"\n" for i in rows)
        return self._parse_columns(pa.py_buffer(b"".join(lines)), indices)[0]

    @cached_property
    def _line_starts(self) -> Array:
        blocks = enumerate(mark_line_ends(self._body))
        ends = [np.flatnonzero(is_end) + i * _SCAN_BYTES for i, is_end in blocks]
        return np.concatenate([[-1], *ends]) + 1

    def _parse_columns(
        self, text: pa.Buffer, indices: Sequence[int]
    ) -> tuple[list[pa.ChunkedArray], dict[int, list[str]]]:
        """Return the columns at `indices`, and by index the rows whose length is not `width`."""
        if not text.size:
            return [build_text_column([]) for _ in indices], {}
        skipped: dict[int, str] = {}

        def skip_uneven_row(row: arrow_csv.InvalidRow) -> str:
            skipped[row.number - 1] = row.text
            return "skip" if len(skipped) <= LIMITS.uneven_rows else "error"

        names = [str(i) for i in range(self._width)]

        def read_csv(use_threads: bool) -> list[pa.ChunkedArray]:
            read = arrow_csv.ReadOptions(
                column_names=names, use_threads=use_threads, block_size=BLOCK_BYTES
            )
            parse = arrow_csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=self._quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if use_threads else skip_uneven_row,
            )
            convert = arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=[names[i] for i in indices],
                check_utf8=False,
            )
            return arrow_csv.read_csv(pa.BufferReader(text), read, parse, convert).columns

        # Threads lose the numbers of uneven rows, so a file that has any is read again without.
        if text.size > BLOCK_BYTES:
            with suppress(pa.ArrowInvalid):
                return read_csv(use_threads=True), {}
        try:
            columns = read_csv(use_threads=False)
        except pa.ArrowInvalid as error:
            raise InputError(
                'The rows do not line up under the column names. Look for a quotation mark (") '
                "that is never closed, or save the file again from a spreadsheet."
            ) from error
        uneven = {i: self._split_line(line, i) for i, line in skipped.items()}
        return _restore_uneven_rows(columns, indices, uneven) if uneven else columns, uneven

    def _split_line(self, line: str, row_index: int) -> list[str]:
        cells = next(csv.reader([line], delimiter=self._separator, skipinitialspace=True), [])
        if any(cell.strip() for cell in cells[self._width :]):
            raise make_row_length_error(row_index + self._first_row, self._width, line)
        return cells


def _restore_uneven_rows(
    columns: list[pa.ChunkedArray], indices: Sequence[int], uneven: dict[int, list[str]]
) -> list[pa.ChunkedArray]:
    """Insert the `uneven` rows at their indices, padded with blanks."""
    is_uneven = np.zeros(len(columns[0]) + len(uneven), dtype=bool)
    is_uneven[list(uneven)] = True
    order = np.empty(len(is_uneven), dtype=np.int64)
    order[np.argsort(is_uneven, kind="stable")] = np.arange(len(order))
    restored = []
    for column, i in zip(columns, indices, strict=True):
        extra = build_text_column(cells[i] if i < len(cells) else "" for cells in uneven.values())
        restored.append(pa.chunked_array(column.chunks + extra.chunks).take(order))
    return restored
