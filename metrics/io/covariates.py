"""Read the columns that have no role as covariates: quantile bins, categories and missingness."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core._kernels import argsort_stable
from ..core.arrays import Array, compute_running_total, find_run_starts
from ..core.cohort import MISSING_GROUP
from ..dataset.covariates import Covariate, SkipReason
from ..errors import InputError
from ..selection import Selection
from . import vocabulary
from .cells.bounds import parse_range, read_bounds
from .cells.column import Column
from .cells.dates import SECONDS_PER_DAY
from .cells.numbers import is_text
from .groups import build_grouping
from .limits import LIMITS
from .schema.profile import ColumnProfile, get_profiles
from .schema.roles import ROLES
from .table import Table
from .text import format_cell
from .times import get_filled_cells, read_times

# A level has at least this many people, so that its name or bound is not one person's value.
_MIN_PEOPLE = 10
_QUANTILES = (0.02, *np.linspace(0.05, 0.95, 19), 0.98)
# A bin edge is the roundest number within this distance of its quantile.
_QUANTILE_TOLERANCE = 0.01
# The windows of dates adjoin, so that the start of a year is always an edge.
_DATE_TOLERANCE = 0.025
# Up to this many distinct numbers, each frequent one is a level.
_MAX_DISCRETE_COUNT = 30
_MAX_MEAN_TEXT_LENGTH = 80
_COLUMNS_PER_READ = 32
_RARE_VALUE = "(rare)"


@dataclass(frozen=True, eq=False)
class TableCovariates:
    """The `CovariateSource` of a table. It reads no column until a search asks for it."""

    table: Table
    # The label and score columns of the table's other outcomes.
    outcome_columns: frozenset[str] = frozenset()

    def screen_columns(self, selection: Selection) -> dict[str, SkipReason | None]:
        reserved = _list_reserved_columns(selection) | self.outcome_columns
        names = [name for name in self.table.columns if name not in reserved]
        return {name: _screen_column(get_profiles(self.table)[name]) for name in names}

    def read_covariates(
        self, names: Sequence[str], selection: Selection, rows: Array | None, people: Array | None
    ) -> Iterator[Covariate | SkipReason]:
        reader = _Reader(self.table, selection, slice(None) if rows is None else rows, people)
        for batch in batched(names, _COLUMNS_PER_READ, strict=False):
            self.table.load_columns(batch)
            yield from map(reader.read_column, batch)


def _list_reserved_columns(selection: Selection) -> set[str]:
    """Return the columns whose role describes the outcome, a model or the sampling."""
    # The times of a stay's rows depend on when its event happened.
    searchable = {"groups", "site"} | (set() if selection.event_time else {"time"})
    roles = (role for field, role in ROLES.items() if field not in searchable)
    names = {name for role in roles for name in role.get_columns(selection)}
    names.update(*(derivation.columns for derivation in selection.derivations.values()))
    return names


def _screen_column(profile: ColumnProfile) -> SkipReason | None:
    name, column = profile.name, profile.column
    if vocabulary.is_personal(name) or vocabulary.is_unnamed(name):
        return "identifier"
    if vocabulary.is_identifier(name) and not profile.is_fractional:
        # "admission_type_id" is a category; "encounter_id" and "patient_id" are not.
        is_category = profile.level_count <= min(len(column.cells) / 20, LIMITS.levels / 5)
        if vocabulary.is_patient(name) or not is_category:
            return "identifier"
    if vocabulary.get_label_rank(name) == vocabulary.TRUTH_RANK:
        return "outcome"
    if vocabulary.is_model(name) and (vocabulary.is_prediction(name) or profile.is_probability):
        return "score"
    if profile.is_fold:
        return "identifier"
    if profile.is_numeric or not is_text(cells := get_filled_cells(column)):
        return None
    mean_length = pc.mean(pc.utf8_length(cells)).as_py() or 0
    is_unique = column.distinct_count > 0.9 * len(cells) and not profile.is_date
    return "text" if is_unique or mean_length > _MAX_MEAN_TEXT_LENGTH else None


@dataclass(frozen=True, eq=False)
class _Reader:
    table: Table
    selection: Selection
    rows: Array | slice
    people: Array | None

    def read_column(self, name: str) -> Covariate | SkipReason:
        profile, loaded = get_profiles(self.table)[name], self.table.get_column(name)
        # A copy, so that the table does not retain the parsed values of every column.
        column = Column(name, loaded.cells, loaded.comma_hint, loaded.metadata)
        try:
            if profile.is_date:
                return self._read_dates(name)
            if _is_measurement(profile):
                return self._read_numbers(column)
            return self._read_categories(column)
        except InputError:
            # Dates or numbers that are mixed with arbitrary text, or dates of ambiguous order.
            return "text"

    def _read_dates(self, name: str) -> Covariate:
        days = np.floor(read_times(self.table, name, self.selection).seconds / SECONDS_PER_DAY)
        days = days[self.rows]
        windows = _find_edge_windows(*self._count_people(days), _DATE_TOLERANCE)
        edges = tuple(sorted({_round_date(*window) for window in windows}))
        count = len(edges) + 1
        codes = np.where(np.isnan(days), count, np.searchsorted(edges, days, side="right"))
        return Covariate(
            name=name,
            kind="date",
            codes=codes.astype(np.int16),
            level_count=count + 1,
            ordered_count=count,
            edges=edges,
            values={count: MISSING_GROUP},
        )

    def _read_numbers(self, column: Column) -> Covariate | SkipReason:
        missing_values = self.selection.missing_values
        numbers = read_bounds(column, missing_values).low[self.rows]
        distinct, cumulative = self._count_people(numbers)
        is_whole = bool(np.all(distinct == np.floor(distinct)))
        if is_whole and self._is_serial_number(column, distinct):
            return "identifier"
        windows = _find_edge_windows(distinct, cumulative)
        edges = tuple(sorted({_round_number(*window) for window in windows}))
        if not edges:
            return self._read_categories(column)
        grouping, count = build_grouping(column, edges, missing_values), len(edges) + 1
        codes = grouping.codes[self.rows]
        starts = np.r_[0, np.searchsorted(distinct, np.array(edges, distinct.dtype)), len(distinct)]
        # The level of a range such as "90+" has no single value.
        has_ranges = np.bincount(grouping.codes[column.numbers.unreadable], minlength=count) > 0
        is_single = (np.diff(starts) == 1) & ~has_ranges[:count]
        values = {int(i): format_cell(distinct[starts[i]]) for i in np.flatnonzero(is_single)}
        return Covariate(
            name=column.name,
            kind="number",
            codes=codes,
            level_count=len(grouping.names),
            ordered_count=count,
            edges=edges,
            values=values | dict(enumerate(grouping.names[count:], count)),
            is_whole=is_whole,
        )

    def _read_categories(self, column: Column) -> Covariate | SkipReason:
        if column.categories is None:
            column = _pool_rare_values(column)
        grouping = build_grouping(column, (), self.selection.missing_values)
        codes = grouping.codes[self.rows]
        people = np.bincount(codes, self.people, len(grouping.names)).round(6)
        names = [
            name
            for name, count in zip(grouping.names, people, strict=True)
            if count >= _MIN_PEOPLE and name != _RARE_VALUE
        ]
        ordered = _order_categories(column, [name for name in names if name != MISSING_GROUP])
        names = [*ordered, *(name for name in names if name not in ordered)]
        indices = {name: index for index, name in enumerate(names)}
        recode = np.array([indices.get(name, len(names)) for name in grouping.names], np.int16)
        is_filled = np.array(grouping.names) != MISSING_GROUP
        if 2 * people[is_filled & (recode < len(names))].sum() < people[is_filled].sum():
            return "text"
        return Covariate(
            name=column.name,
            kind="category",
            codes=recode[codes],
            level_count=len(names),
            ordered_count=len(ordered),
            values=dict(enumerate(names)),
        )

    def _count_people(self, values: Array) -> tuple[Array, Array]:
        """Return the distinct finite `values`, and the people below each and below infinity."""
        is_known = np.isfinite(values)
        known = values[is_known]
        if self.people is None:
            known.sort()
            totals = np.arange(len(known) + 1)
        else:
            order = argsort_stable(known)
            known, totals = known[order], compute_running_total(self.people[is_known][order])
        starts = find_run_starts(known)
        # Rounding removes the dependence of a floating-point sum on the order of the rows.
        return known[starts], totals[np.append(starts, len(known))].round(4)

    def _is_serial_number(self, column: Column, distinct: Array) -> bool:
        """Return whether integers number the rows, or are a recoding of the patient identifier."""
        if len(distinct) <= _MAX_DISCRETE_COUNT:
            return False
        if len(distinct) == len(column.numbers.values[self.rows]):
            return True
        if not self.selection.id:
            return False
        patients = self.table.get_column(self.selection.id).identities[self.rows]
        if np.count_nonzero(np.bincount(patients + 1)) != len(distinct):
            return False
        numbers, by_patient = column.numbers.values[self.rows], np.empty(patients.max() + 2)
        by_patient[patients] = numbers
        return np.array_equal(by_patient[patients], numbers)


def _is_measurement(profile: ColumnProfile) -> bool:
    column = profile.column
    if not profile.is_numeric or pa.types.is_boolean(column.cells.type):
        return False
    is_code = vocabulary.is_code(profile.name) and not profile.is_fractional
    return not is_code and not column.metadata.value_labels


def _pool_rare_values(column: Column) -> Column:
    """Replace all but the most frequent values, so that a list of codes fits `LIMITS.levels`."""
    cells = get_filled_cells(column).cast(pa.large_string())
    values, counts = pc.value_counts(cells).flatten()
    is_frequent = pc.or_(pc.greater(counts, len(cells) // (LIMITS.levels - 2)), values.is_null())
    pooled = pc.if_else(pc.is_in(cells, values.filter(is_frequent)), cells, _RARE_VALUE)
    return Column(column.name, pooled, None)


def _order_categories(column: Column, names: list[str]) -> list[str]:
    """Return the `names` that have an order: a declared one, or that of ranges such as "40-59"."""
    if declared := column.metadata.declared_order:
        return [name for name in declared if name in names]
    ranges = {name: parse_range(name, is_whole=False, dtype=np.dtype(float)) for name in names}
    known = {name: bounds for name, bounds in ranges.items() if bounds}
    return sorted(known, key=known.__getitem__) if 2 * len(known) > len(names) else []


def _find_edge_windows(
    distinct: Array, cumulative: Array, tolerance: float = _QUANTILE_TOLERANCE
) -> Iterator[tuple[float, float]]:
    """Yield intervals (low, high] of values, in each of which one bin edge is to be placed.

    `cumulative` has the people below each of `distinct`, and then the total.
    """

    def find_index(person_count: float) -> int:
        return min(max(bisect_right(cumulative, person_count) - 1, 0), len(distinct) - 1)

    total = cumulative[-1]
    if total < 2 * _MIN_PEOPLE:
        return
    margin = max(tolerance * total, _MIN_PEOPLE / 2)
    if len(distinct) <= _MAX_DISCRETE_COUNT:
        is_frequent = np.diff(cumulative) >= max(margin / 2, _MIN_PEOPLE)
        spans = [(index, index) for index in np.flatnonzero(is_frequent).tolist()]
    else:
        spans = [
            (find_index(q * total - margin), find_index(q * total + margin)) for q in _QUANTILES
        ]
    for first, last in spans:
        windows = [(first, last)]
        if first == last:
            # A frequent value gets an edge on each side.
            following = find_index(cumulative[first + 1] + _MIN_PEOPLE - 1e-3)
            windows = [(max(first - 1, 0), first), (first, following)]
        for low, high in windows:
            if low < high:
                # Through text, so that a float32 0.7 is 0.7.
                yield float(str(distinct[low])), float(str(distinct[high]))


def _round_number(low: float, high: float) -> float:
    """Return a number in (`low`, `high`] with the fewest significant digits."""
    if low < 0 <= high:
        return 0.0
    coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 17):
        for candidate in (round(low / 2 + high / 2, digits), round(high, digits)):
            if low < candidate <= high:
                return candidate
    return high


def _round_date(low: float, high: float) -> float:
    """Return a day in (`low`, `high`]: the first of a year, or else of a month, if there is one."""
    last = np.datetime64(int(high), "D")
    starts = (last.astype(f"datetime64[{unit}]").astype(last.dtype).astype(int) for unit in "YM")
    return float(next((day for day in starts if day > low), (low + high + 1) // 2))
