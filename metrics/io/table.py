"""A table as read, before any column has a role."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from ..core.arrays import Array
from ..dataset.dataset import Dataset, Notice
from ..dataset.normalization import normalize_whitespace
from ..errors import InputError
from ..selection import Selection
from .cells.column import Column, ColumnMetadata
from .cells.numbers import decode_dictionary
from .preset import Preset
from .source import Progress, Source, take_rows
from .text import find_name, format_list, quote_text

_SAMPLE_RUNS = 8
_SAMPLE_RUN_ROWS = 250


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """The result of one format's reader."""

    source: Source
    columns: Mapping[str, int]  # each name's index in the source
    # Indices of the source's rows that hold data. None when all do.
    kept_rows: Array | None = None
    # The row number, as an editor shows it, of the source's first row.
    first_row: int = 1
    # By column, whether 1,234 has a decimal comma, where the format tells.
    decimal_commas: Mapping[str, bool | None] = field(default_factory=dict)
    metadata: Mapping[str, ColumnMetadata] = field(default_factory=dict)
    # The row number of the column names (0 if there are none), for sheets and delimited text.
    header_row: int | None = None
    # The encoding that a text file was decoded from.
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    joined_on: str | None = None
    joined_by_order: bool = False
    # For each joined table, the name that each of its columns has in this one.
    joined_names: tuple[Mapping[str, str], ...] = ()
    notices: list[Notice] = field(default_factory=list)
    preset: Preset | None = None

    @property
    def row_count(self) -> int:
        return len(self.source if self.kept_rows is None else self.kept_rows)


def make_read_notice(
    text: str, *, warning: bool = False, model: str | None = None, export_text: str = ""
) -> Notice:
    """Return a notice of something that a reader did."""
    return Notice(kind="read", text=text, warning=warning, model=model, export_text=export_text)


def name_columns(header: Iterable[str]) -> dict[str, int]:
    """Return a distinct, non-empty name for each cell of `header`, with its index."""
    names: dict[str, int] = {}
    for index, cell in enumerate(header):
        name = base = normalize_whitespace(cell) or f"Column {index + 1}"
        copy_number = 1
        while name in names:
            copy_number += 1
            name = f"{base} ({copy_number})"
        names[name] = index
    return names


class Table:
    """Named columns, each parsed on first use and then cached."""

    # The engine that holds the rows of a `LazyTable`. None for a table in memory.
    engine: str | None = None

    def __init__(self, contents: Contents, *, name: str, digest: str) -> None:
        self.name = name
        self.digest = digest
        self.columns = tuple(contents.columns)
        self.sheets = contents.sheets
        self.sheet = contents.sheet
        self.joined_on = contents.joined_on
        self.joined_by_order = contents.joined_by_order
        self.joined_names = contents.joined_names
        self.header_row = contents.header_row
        self.encoding = contents.encoding
        self.notices = tuple(contents.notices)
        self.preset = contents.preset
        self._contents = contents
        self._loaded: dict[str, Column] = {}
        if not self.columns or not len(self):
            raise InputError(
                f"{quote_text(name)} has no rows of data. It needs a row of column names, and then "
                "one row per case with its outcome and score."
            )

    def __len__(self) -> int:
        return self._contents.row_count

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self):,} rows, {len(self.columns):,} columns>"

    def get_inference_table(self) -> Table:
        """Return the rows from which to infer roles: all, unless the table is lazy."""
        return self

    def get_summary_table(self) -> Table:
        """Return a table whose columns have every value of this one's, but need not align."""
        return self

    def require_rows(self) -> None:
        """Raise `InputError` if the table is lazy."""

    def prepare_in_engine(self, selection: Selection, progress: Progress) -> Dataset:
        """Do the work of `prepare` for a table that has an `engine`."""
        raise NotImplementedError

    def has_column(self, name: str) -> bool:
        return find_name(name, self._contents.columns) is not None

    def find_column(self, name: str) -> str:
        """Return the table's spelling of `name`, ignoring case and spacing."""
        if (column := find_name(name, self._contents.columns)) is not None:
            return column
        table_name = quote_text(self.name)
        choices = format_list(self.columns, 30)
        raise InputError(f"{table_name} has no column {quote_text(name)}. Choose from {choices}.")

    def list_columns_between(self, names: Iterable[str]) -> tuple[str, ...]:
        """Return the column names from the leftmost to the rightmost of `names`."""
        indices = [self.columns.index(name) for name in names]
        return self.columns[min(indices) : max(indices) + 1] if indices else ()

    def load_columns(self, names: Iterable[str]) -> None:
        """Load the columns `names` in one pass over the file."""
        contents = self._contents
        pending = [name for name in dict.fromkeys(names) if name not in self._loaded]
        if not pending:
            return
        loaded = contents.source.load_columns([contents.columns[name] for name in pending])
        for name, cells in zip(pending, loaded, strict=True):
            cells = cells if contents.kept_rows is None else take_rows(cells, contents.kept_rows)
            self._loaded[name] = self._build_column(name, cells)

    def get_column(self, name: str) -> Column:
        name = self.find_column(name)
        self.load_columns([name])
        return self._loaded[name]

    def with_constant_column(self, name: str, value: str) -> Table:
        """Return a copy with a further column, which is in `columns` and `sample` but no row."""
        table = copy(self)
        table.columns = (*self.columns, name)
        table._contents = replace(self._contents, columns={**self._contents.columns, name: 0})

        def build_column(row_count: int) -> Column:
            return self._build_column(name, pa.chunked_array([pa.repeat(value, row_count)]))

        table._loaded = {**self._loaded, name: build_column(len(self))}
        sample_size = len(self.sample[self.columns[0]].cells)
        table.sample = {**self.sample, name: build_column(sample_size)}
        return table

    def count_levels(self, column: str) -> dict[str, int] | None:
        """Return the row count of each value, or None above `LIMITS.levels` values."""
        categories = self.get_column(column).categories
        return (
            None
            if categories is None
            else dict(zip(categories.names, categories.counts, strict=True))
        )

    def get_row_numbers(self, indices: Array) -> Array:
        """Return the row numbers that an editor or spreadsheet shows for `indices`."""
        return self._to_source_indices(indices) + self._contents.first_row

    def get_rows(self, indices: Sequence[int] | Array, names: Sequence[str] = ()) -> pd.DataFrame:
        """Return rows `indices` of the columns `names`, or of all, indexed by row number."""
        rows = np.asarray(indices, dtype=np.int64)
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self):
            raise IndexError(f"`indices` must be from 0 to {len(self) - 1}.")
        frame = pa.table(self._take_cells(rows, names)).to_pandas()
        return frame.set_axis(self.get_row_numbers(rows)).rename_axis("Row")

    @cached_property
    def sample(self) -> dict[str, Column]:
        """Evenly spaced runs of rows, because files are often sorted by outcome."""
        indices = np.arange(min(len(self), _SAMPLE_RUNS * _SAMPLE_RUN_ROWS))
        if len(indices) < len(self):
            starts = np.linspace(0, len(self) - _SAMPLE_RUN_ROWS, _SAMPLE_RUNS).astype(np.int64)
            indices = (starts[:, None] + np.arange(_SAMPLE_RUN_ROWS)).ravel()
        columns = self._take_cells(indices).items()
        return {name: self._build_column(name, decode_dictionary(cells)) for name, cells in columns}

    def _build_column(self, name: str, cells: pa.ChunkedArray) -> Column:
        contents = self._contents
        return Column(name, cells, contents.decimal_commas.get(name), contents.metadata.get(name))

    def _to_source_indices(self, indices: Array) -> Array:
        kept = self._contents.kept_rows
        return indices if kept is None else kept[indices]

    def _take_cells(self, indices: Array, names: Sequence[str] = ()) -> dict[str, pa.ChunkedArray]:
        contents, names = self._contents, names or self.columns
        columns = [contents.columns[name] for name in names]
        taken = contents.source.take(self._to_source_indices(indices), columns)
        return dict(zip(names, taken, strict=True))
