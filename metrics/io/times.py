"""Read a time column: timestamps, dates as text, or a number of hours."""

import zoneinfo
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from ..core.arrays import Array
from ..errors import AmbiguousInputError, Hint, InputError, build_reading
from ..selection import Selection
from . import vocabulary
from .cells.column import Column
from .cells.dates import SECONDS_PER_DAY, format_date, parse_dates
from .cells.numbers import clear_missing_markers, is_text, match_pattern, parse_numbers
from .table import Table
from .text import MISSING_MARKERS, SPREADSHEET_ERRORS, quote_text

# The value of `Selection.time_zone` that compares clock times and ignores any offset.
AS_WRITTEN = "as-written"
# By `Selection.time_unit`: its description, its length in seconds, and its value on 1 January 1970.
TIME_UNITS = {
    "hours": ("Hours", 3600, None),
    "minutes": ("Minutes", 60, None),
    "seconds": ("Seconds", 1, None),
    "days": ("Days", SECONDS_PER_DAY, None),
    "excel": ("Excel dates", SECONDS_PER_DAY, 25569),
    "unix": ("Seconds since 1970", 1, 0),
    "unix-ms": ("Milliseconds since 1970", 1e-3, 0),
}
# From 1980 to 2100, in seconds since 1970.
_PLAUSIBLE_DATES = (3.15e8, 4.1e9)
# A formula error is not a blank: as an event time, it would turn an event into none.
_BLANKS = (MISSING_MARKERS - SPREADSHEET_ERRORS) | {"nat"}
_CLOCK = r"[Tt ,:]+\d\d?:\d\d"
_OFFSET = r"(?i)(?:z|utc|gmt|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)$"
_ORDER_PATTERNS = {
    "dmy": r"^(1[3-9]|[23]\d)[-/.]\d\d?[-/.]\d\d",
    "mdy": r"^\d\d?[-/.](1[3-9]|[23]\d)[-/.]\d\d",
}
_SAMPLE_SIZE = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class Times:
    """Whole seconds for each row, NaN where blank. Dates count from 1970 on the file's clock."""

    seconds: Array
    is_calendar: bool
    # Seconds ahead of UTC, NaN where a cell states no zone. None if no cell does.
    offsets: Array | None = None

    @property
    def is_known(self) -> Array:
        return ~np.isnan(self.seconds)

    def to_dates(self) -> Array:
        return to_dates(self.seconds)


def to_dates(seconds: Array) -> Array:
    """Convert `seconds` since 1970 to datetime64, and NaN to NaT."""
    return seconds.astype("datetime64[s]")


def get_filled_cells(column: Column, missing_values: tuple[str, ...] = ()) -> pa.ChunkedArray:
    """Return the cells of `column`, with null for every blank."""
    cells = column.cells
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if is_text(cells):
        cells = clear_missing_markers(cells, _BLANKS)
    elif pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    if not missing_values:
        return cells
    texts, codes = (
        pc.replace_substring_regex(values.cast(pa.large_string()), r"( 00:00:00)?(\.0+)?$", "")
        for values in (cells, pa.array(missing_values))
    )
    return pc.if_else(pc.is_in(texts, codes), None, cells)


def holds_dates(column: Column) -> bool:
    """Return whether most of the first filled cells of `column` are calendar dates."""
    cells = get_filled_cells(column).drop_null()[:_SAMPLE_SIZE]
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return True
    if not len(cells) or not (is_text(cells) or pa.types.is_integer(cells.type)):
        return False
    numbers = parse_numbers(cells, decimal_comma=column.comma_hint)
    if len(numbers.unreadable) <= len(cells) / 2:
        # A number is a date only as 20240131, or as 2024 in a column of years.
        is_year = "year" in vocabulary.get_words(column.name)
        low, high = (1900, 2100) if is_year else (19000101, 21000101)
        if not np.all((numbers.values >= low) & (numbers.values <= high)):
            return False
    elif not match_pattern(cells, r"\d{4}|\d[-/.].*\d\d").any():
        return False
    return bool(np.mean(~np.isnan(parse_dates(cells)["dmy"].low)) > 0.5)


# By column, the settings that it was last read with, and the result.
_CACHE: WeakKeyDictionary[Column, tuple[object, Times]] = WeakKeyDictionary()


def read_times(table: Table, name: str, selection: Selection) -> Times:
    """Parse the column `name`. Raise `InputError` if a cell is unreadable or ambiguous."""
    column, codes = table.get_column(name), selection.missing_values or ()
    key = (codes, selection.date_order, selection.time_unit, selection.time, selection.event_time)
    if column in _CACHE and _CACHE[column][0] == key:
        return _CACHE[column][1]
    cells = get_filled_cells(column, codes)
    if pa.types.is_temporal(cells.type):
        times = _read_typed(cells)
    elif holds_dates(Column(name, cells.drop_null()[:_SAMPLE_SIZE], column.comma_hint)):
        times = _read_dates(table, column, cells, selection)
    else:
        times = _read_numbers(column, cells, selection)
    is_unreadable = ~np.isfinite(times.seconds) & cells.is_valid().to_numpy()
    for index in np.flatnonzero(is_unreadable)[:1]:
        raise InputError(
            t"Row {table.get_row_numbers(np.array(index))} of {quote_text(name)} holds "
            t"{quote_text(column.get_text(index))}, which is not a time. Write a date such as "
            t"2024-03-31 14:00 or a number of hours, or declare it missing{Hint('missing_value')}."
        )
    _CACHE[column] = key, times
    return times


def _count_seconds(cells: pa.ChunkedArray) -> Array:
    values = cells.to_numpy()
    origin = np.datetime64(0, "s") if values.dtype.kind == "M" else np.timedelta64(0, "s")
    return np.floor((values - origin) / np.timedelta64(1, "s"))


def _read_typed(cells: pa.ChunkedArray) -> Times:
    if pa.types.is_time(cells.type):
        # A time of day without a date cannot be ordered across midnight.
        return Times(seconds=np.full(len(cells), np.nan), is_calendar=False)
    seconds = _count_seconds(cells)
    if not getattr(cells.type, "tz", None):
        return Times(seconds=seconds, is_calendar=not pa.types.is_duration(cells.type))
    clock = _count_seconds(pc.local_timestamp(cells))
    return Times(seconds=clock, is_calendar=True, offsets=clock - seconds)


def _read_iso(cells: pa.ChunkedArray) -> Times | None:
    """Use Arrow's fast parser, which needs ISO text with a zone in every cell or in none."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so try a sample first.
            cells.drop_null()[:_SAMPLE_SIZE].cast(kind)
            seconds = _count_seconds(cells.cast(kind))
            if not kind.tz:
                return Times(seconds=seconds, is_calendar=True)
            texts = pc.replace_substring_regex(cells, r"(Z|[-+][\d:]+)$", "", max_replacements=1)
            clock = _count_seconds(texts.cast(pa.timestamp("us")))
            return Times(seconds=clock, is_calendar=True, offsets=clock - seconds)
    return None


def _read_dates(
    table: Table, column: Column, cells: pa.ChunkedArray, selection: Selection
) -> Times:
    cells = cells.cast(pa.large_string())
    if times := _read_iso(cells):
        return times
    # Days and times of day each have few distinct values, so they are parsed separately.
    days = pc.replace_substring_regex(cells, f"{_CLOCK}.*", "")
    clocks = pc.extract_regex(cells, rf"(?P<clock>{_CLOCK}(?::\d\d)?)(?:\.\d+)?(?P<suffix>.*)")
    parts = [pc.struct_field(clocks, name).fill_null("") for name in ("clock", "suffix")]
    epoch, separator = (pa.scalar(text, cells.type) for text in ("1970-01-01", ""))
    clocks = pc.binary_join_element_wise(epoch, *parts, separator)
    seconds = parse_dates(clocks)["dmy"].low
    readings = {order: bounds.low + seconds for order, bounds in parse_dates(days).items()}
    order: str = selection.date_order or "dmy"
    differing = np.flatnonzero(np.abs(readings["dmy"] - readings["mdy"]) > 0)
    if len(differing) and not selection.date_order:
        orders = _list_evident_orders(table, {column.name, selection.time, selection.event_time})
        if len(orders) != 1:
            index = differing[0]
            choices = [
                build_reading(
                    f"{label}: {format_date(readings[key][index])}",
                    ["--date-order", key],
                    date_order=key,
                )
                for key, label in (("dmy", "Day first"), ("mdy", "Month first"))
            ]
            example = quote_text(column.get_text(index))
            question = f"In {quote_text(column.name)}, which date is {example}?"
            raise AmbiguousInputError(question, choices)
        order = orders[0]
    return Times(seconds=readings[order], is_calendar=True, offsets=_parse_offsets(parts[1]))


def _list_evident_orders(table: Table, names: set[str | None]) -> list[str]:
    """Return each date order that a day above 12 in one of the columns `names` proves."""
    columns = [get_filled_cells(table.get_column(name)) for name in names if name]
    return [
        order
        for order, pattern in _ORDER_PATTERNS.items()
        if any(is_text(cells) and match_pattern(cells, pattern).any() for cells in columns)
    ]


def _parse_offsets(suffixes: pa.ChunkedArray) -> Array | None:
    encoded = suffixes.combine_chunks().dictionary_encode()
    parts = pc.extract_regex(encoded.dictionary, _OFFSET)
    if parts.null_count == len(parts):
        return None
    hours, minutes = (
        pc.utf8_lpad(pc.struct_field(parts, name), 1, "0").cast(pa.float64()).to_numpy(False)
        for name in ("hours", "minutes")
    )
    signs = np.where(pc.struct_field(parts, "sign").to_numpy(False) == "-", -1, 1)
    return (signs * (3600 * hours + 60 * minutes))[encoded.indices.to_numpy()]


def _read_numbers(column: Column, cells: pa.ChunkedArray, selection: Selection) -> Times:
    values = parse_numbers(cells, decimal_comma=column.comma_hint).values.astype(float)
    unit = selection.time_unit or _infer_unit(column.name, values[np.isfinite(values)])
    if unit not in TIME_UNITS:
        raise InputError(f"The time unit must be one of {', '.join(TIME_UNITS)}, not {unit!r}.")
    _, length, origin = TIME_UNITS[unit]
    return Times(seconds=np.rint((values - (origin or 0)) * length), is_calendar=origin is not None)


def _infer_unit(name: str, values: Array) -> str:
    """Return "hours", unless the column's `name` or `values` suggest another unit: then ask."""
    words = {word.removesuffix("s") + "s" for word in vocabulary.get_words(name)}
    if not len(values) or words & {"hours", "hrs"}:
        return "hours"
    low, high = _PLAUSIBLE_DATES
    units = [
        unit
        for unit, (_, length, origin) in TIME_UNITS.items()
        if unit in words
        or (
            origin is not None
            and low <= (values.min() - origin) * length <= (values.max() - origin) * length <= high
        )
    ]
    if not units:
        return "hours"
    readings = [
        build_reading(TIME_UNITS[unit][0], ["--time-unit", unit], time_unit=unit)
        for unit in (*units, "hours")
    ]
    raise AmbiguousInputError(f"What do the numbers in {quote_text(name)} count?", readings)


def align_times(times: Times, events: Times, selection: Selection) -> tuple[Array, Array]:
    """Return the seconds of `times` and `events` on one clock, so that they can be subtracted."""
    names = f"{quote_text(selection.time or '')} and {quote_text(selection.event_time or '')}"
    if not times.is_known.any():
        raise InputError(
            f"The time column {quote_text(selection.time or '')} is empty. Fill it in."
        )
    if times.is_calendar != events.is_calendar and events.is_known.any():
        raise InputError(f"{names} must both hold dates, or both hold hours. Convert one of them.")
    zone = selection.time_zone
    if zone == AS_WRITTEN or not times.is_calendar:
        return times.seconds, events.seconds
    pair = [
        replace(t, offsets=np.full(len(t.seconds), np.nan)) if t.offsets is None else t
        for t in (times, events)
    ]
    offsets = np.concatenate([t.offsets[t.is_known] for t in pair if t.offsets is not None])
    if not zone and np.isnan(offsets).any() and np.any(np.abs(offsets) > 0):
        readings = [
            build_reading(text, ["--time-zone", value], time_zone=value)
            for text, value in (("On the same clock as the others", AS_WRITTEN), ("UTC", "UTC"))
        ]
        question = f"Only some times in {names} state a zone. Which zone are the rest in?"
        raise AmbiguousInputError(question, readings)
    first, second = (_to_utc(t, zone) for t in pair)
    return first, second


def _to_utc(times: Times, zone: str | None) -> Array:
    assert times.offsets is not None
    local = times.seconds
    if zone:
        try:
            tzinfo = zoneinfo.ZoneInfo(zone)
        except KeyError, ValueError, OSError:
            raise InputError(
                t"{quote_text(zone)} is not a time zone{Hint('time_zone')}. Use a name such as "
                t"Europe/London, UTC or {AS_WRITTEN}."
            ) from None
        # A clock time that occurs twice when summer time ends is taken as the first.
        index = pd.DatetimeIndex(times.to_dates()).tz_localize(
            tzinfo, ambiguous=np.ones(len(local), dtype=bool), nonexistent="shift_forward"
        )
        local = _count_seconds(pa.chunked_array([pa.array(index)]))
    return np.where(np.isnan(times.offsets), local, times.seconds - times.offsets)


def get_stay_codes(table: Table, name: str | None) -> Array:
    """Return a code from 0 for each row's stay. A row without an identifier has its own."""
    if not name:
        return np.arange(len(table))
    identities = table.get_column(name).identities
    return np.where(identities < 0, identities.max() + 1 + np.arange(len(table)), identities)


def reduce_by_code(function: np.ufunc, codes: Array, values: Array) -> Array:
    """Reduce `values` for each code with `np.fmin` or `np.fmax`. An absent code gives NaN."""
    result = np.full(int(codes.max()) + 1, np.nan)
    function.at(result, codes, values.astype(float, copy=False))
    return result
