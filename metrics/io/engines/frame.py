"""A lazy table behind Narwhals, and the bounded queries that describe it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...errors import InputError
from ..cells.column import Column
from ..limits import LIMITS, check_shape
from ..readers.typed import read_arrow
from ..source import to_supported_type
from ..table import Table, name_columns
from ..text import quote_text

_ENGINE_NAMES = {"duckdb": "DuckDB", "polars": "Polars", "pyspark": "Spark"}
# The sample is extended this many times, for columns with at most this many values in it.
_SAMPLE_ROUNDS, _MAX_SAMPLED_LEVELS = 4, 20
# Bins of a numeric summary are 0.05% wide, for magnitudes from exp(-30) to exp(30).
_BINS_PER_LOG, _MAX_LOG = 2000, 30
_MAX_SUMMARY_CELLS = 100_000
_CHECKSUM_MODULUS = 65_521


@contextmanager
def translate_engine_errors(engine: str) -> Iterator[None]:
    """Raise `InputError` for a failed query. The engines share no exception class."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{engine} could not read the table: {cause}") from error


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    """Values that stand for a whole column, so that the rules for cells can run on them.

    If `is_complete`, `column` has every distinct value, in proportion to its frequency. Otherwise
    it has the extremes of narrow bins of a number, or only the sample of any other type.
    """

    column: Column
    counts: Array  # the number of rows that each cell stands for
    is_complete: bool
    expression: nw.Expr
    dtype: Any  # of Narwhals


class EngineFrame:
    """A lazy table with positional column names, since engines differ in how they quote others."""

    def __init__(self, native: Any, name: str | None = None) -> None:
        self.engine = _ENGINE_NAMES[type(native).__module__.split(".")[0].lstrip("_")]
        self.name = name or f"{self.engine} table"
        with translate_engine_errors(self.engine):
            names = nw.from_native(native).collect_schema().names()
            self.aliases = {name: f"c{index}" for name, index in name_columns(names).items()}
            aliases = list(self.aliases.values())
            if self.engine == "Spark":
                # Narwhals would read a dot in a name as access to a field.
                frame = nw.from_native(native.toDF(*aliases))
            else:
                frame = nw.from_native(native).rename(dict(zip(names, aliases, strict=True)))
            schema = frame.collect_schema()
            cells = {alias: _normalize_cells(alias, schema[alias]) for alias in aliases}
            self.skipped_columns = [n for n, alias in self.aliases.items() if cells[alias] is None]
            self.rows = frame.select(
                **{alias: cell for alias, cell in cells.items() if cell is not None}
            )
            self.schema = self.rows.collect_schema()
        check_shape(column_count=len(names))
        self.aliases = {n: alias for n, alias in self.aliases.items() if alias in self.schema}
        self.row_count, self.digest = self._compute_digest()
        self.sample = self._read_sample()
        self._summaries: dict[str, ColumnSummary] = {}

    def run_query(self, query: nw.LazyFrame[Any]) -> pa.Table:
        with translate_engine_errors(self.engine):
            options = {"engine": "streaming"} if self.engine == "Polars" else {}
            table = query.collect(backend="pyarrow", **options).to_native()
        # Polars returns views, which few Arrow functions accept.
        fields = [
            field.with_type(pa.large_string()) if pa.types.is_string_view(field.type) else field
            for field in table.schema
        ]
        return table.cast(pa.schema(fields))

    def collect_row(self, query: nw.LazyFrame[Any]) -> dict[str, Any]:
        return self.run_query(query).to_pylist()[0]

    def _compute_digest(self) -> tuple[int, str]:
        """Return the row count, and a hash of checksums that do not depend on the row order."""
        checksums = {}
        for alias, dtype in self.schema.items():
            cells = nw.col(alias)
            if dtype.is_numeric() or dtype == nw.Boolean:
                cells = (cells.cast(nw.Float64).abs().clip(0.0, 1e9) * 1e9).floor()
                # `clip` turns null into a bound in some engines.
                cells = nw.when(~nw.col(alias).is_null()).then(cells)
            else:
                cells = cells.str.len_chars() if dtype == nw.String else cells.dt.ordinal_day()
            checksums[alias] = (cells.cast(nw.Int64) % _CHECKSUM_MODULUS).sum().cast(nw.Int64)
        totals = self.collect_row(self.rows.select(row_count=nw.len(), **checksums))
        content = repr([list(self.aliases), list(totals.values())])
        return totals["row_count"], hashlib.sha256(content.encode()).hexdigest()

    def _read_sample(self) -> Table:
        """Return the first rows, and rows with categories that those lack: tables are sorted."""
        cells = self.run_query(self.rows.head(LIMITS.sample_rows))
        for _ in range(_SAMPLE_ROUNDS if self.row_count > LIMITS.sample_rows else 0):
            is_unseen = [
                ~nw.col(alias).is_null() & ~nw.col(alias).is_in(seen.to_pylist())
                if len(seen)
                else ~nw.col(alias).is_null()
                for alias, dtype in self.schema.items()
                if len(seen := cells[alias].unique().drop_null()) <= _MAX_SAMPLED_LEVELS
                and not dtype.is_temporal()
            ]
            if not is_unseen:
                break
            others = self.rows.filter(nw.any_horizontal(is_unseen, ignore_nulls=True))
            if not len(added := self.run_query(others.head(LIMITS.sample_rows // 2))):
                break
            cells = pa.concat_tables([cells, added], promote_options="default")
        contents = read_arrow(cells.rename_columns(list(self.aliases)))
        return Table(contents, name=self.name, digest=self.digest)

    def summarize_column(self, name: str, weight: nw.Expr | None = None) -> ColumnSummary:
        """Return the summary of the column `name`. With `weight`, a row counts that many times."""
        name = self.sample.find_column(name)
        if weight is not None:
            return self._query_summary(name, weight)
        if name not in self._summaries:
            self._summaries[name] = self._query_summary(name, nw.lit(1))
        return self._summaries[name]

    def _query_summary(self, name: str, weight: nw.Expr) -> ColumnSummary:
        alias, sampled = self.aliases[name], self.sample.get_column(name)
        rows = self.rows.select(value=nw.col(alias), size=weight.cast(nw.Int64))
        dtype, size = self.schema[alias], nw.col("size").sum().cast(nw.Int64)
        max_count = 4 * LIMITS.levels
        if sampled.distinct_count <= max_count:
            distinct = self.run_query(rows.group_by("value").agg(size).head(max_count + 1))
            if len(distinct) <= max_count:
                counts = distinct["size"].to_numpy()
                scale = min(1, _MAX_SUMMARY_CELLS / counts.sum())
                copies = np.ceil(counts * scale).clip(1).astype(np.int64)
                index = np.repeat(np.arange(len(counts)), copies)
                column = Column(name, to_supported_type(distinct["value"]).take(index), None)
                return ColumnSummary(column, (counts / copies)[index], True, nw.col(alias), dtype)
        if dtype.is_numeric():
            cells, counts = self._query_bins(rows)
        else:
            cells, counts = sampled.cells, np.ones(len(sampled.cells))
        column = Column(name, cells, None)
        column.categories = None
        return ColumnSummary(column, counts, False, nw.col(alias), dtype)

    def _query_bins(self, rows: nw.LazyFrame[Any]) -> tuple[pa.ChunkedArray, Array]:
        """Return the least and greatest value of each logarithmic bin, with their row counts."""
        value = nw.col("value")
        number = value.cast(nw.Float64)
        magnitude = number.abs().clip(float(np.exp(-_MAX_LOG)), float(np.exp(_MAX_LOG)))
        keys = {
            "bin": (magnitude.log() * _BINS_PER_LOG).floor(),
            "is_negative": number < 0,
            "is_finite": number.is_finite(),
        }
        bins = self.run_query(
            rows.with_columns(**keys)
            .group_by(*keys)
            .agg(nw.col("size").sum().cast(nw.Int64), low=value.min(), high=value.max())
        )
        cells = pa.chunked_array([*bins["low"].chunks, *bins["high"].chunks])
        return cells, np.tile(bins["size"].to_numpy() / 2, 2)


def _normalize_cells(alias: str, dtype: Any) -> nw.Expr | None:
    """Return the column as numbers, booleans, text or dates, with null for NaN. None otherwise."""
    cells = nw.col(alias)
    if dtype.is_float():
        return cells.fill_nan(None)
    if dtype.is_decimal() or dtype in (nw.Int128, nw.UInt128):
        return cells.cast(nw.Float64)
    if dtype.is_integer() or dtype in (nw.Boolean, nw.String, nw.Date, nw.Datetime):
        return cells
    # Unknown covers UUIDs, which often identify patients.
    is_skipped = dtype.is_nested() or dtype in (nw.Binary, nw.Duration, nw.Object)
    return None if is_skipped else cells.cast(nw.String)


class SummaryTable(Table):
    """The sample of `frame`, except that `get_column` returns the summary of the whole column.

    Its columns do not align, so it suits only rules that read one column at a time.
    """

    def __init__(self, frame: EngineFrame, weight: nw.Expr | None = None) -> None:
        vars(self).update(vars(frame.sample))
        self.aligned_sample = frame.sample
        self._frame, self._weight = frame, weight
        self._summaries: dict[str, ColumnSummary] = {}

    def get_summary(self, name: str) -> ColumnSummary:
        if name not in self._summaries:
            self._summaries[name] = self._frame.summarize_column(name, self._weight)
        return self._summaries[name]

    def get_column(self, name: str) -> Column:
        return self.get_summary(name).column


def build_refusal(subject: str, cause: str, remedy: Any = "") -> InputError:
    """Return the error for `subject`, which cannot run in an engine."""
    remedy = remedy or "Load the rows that you need into memory instead."
    return InputError(t"{subject} cannot be used with a lazy table: {cause}. {remedy}")


def require_complete_summary(summary: ColumnSummary, role: str) -> None:
    if not summary.is_complete:
        raise build_refusal(
            f"The {role} {quote_text(summary.column.name)}",
            f"it has more than {4 * LIMITS.levels:,} different values that are not numbers",
            "Convert or filter it in the engine first.",
        )
