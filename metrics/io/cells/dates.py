"""Dates as people write them, each as the interval of seconds that it covers."""

import calendar
import datetime
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array
from .bounds import Bounds

SECONDS_PER_DAY = 86_400
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>\d\d?)"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
# An offset from UTC is ignored: a row's date is the one that its file shows.
_TIME = (
    r"(?:[t ,:]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
# The only pattern whose day and month can be swapped.
_SWAPPABLE = rf"{_DAY}[-/.]{_MONTH}[-/.]{_ANY_YEAR}{_TIME}"
_PATTERNS = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_TIME}",
    _SWAPPABLE,
    rf"{_DAY}[-/. ]*{_MONTH_NAME}[-/, ]*{_ANY_YEAR}{_TIME}",
    rf"{_MONTH_NAME} {_DAY},? {_YEAR}{_TIME}",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_YEAR}[-/]{_MONTH}",
    rf"{_MONTH}[-/]{_YEAR}",
    rf"{_MONTH_NAME}[- ]{_YEAR}",
    _YEAR,
)
_MONTH_NUMBERS = {
    spelling: month.value
    for month in calendar.Month
    for spelling in (month.name.lower(), month.name[:3].lower(), f"{month:d}", f"{month:02d}")
} | {"sept": 9}


def parse_dates(cells: pa.ChunkedArray, missing_values: Sequence[str] = ()) -> dict[str, Bounds]:
    """Return the bounds of `cells` for each date order, "dmy" and "mdy".

    Where the cells settle the order, as one 25/03/2024 does, both entries hold that reading.
    """
    encoded = cells.cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    readings = {order: np.full((2, len(texts)), np.nan) for order in ("dmy", "mdy")}
    is_code = pc.is_in(texts, pa.array([code.lower() for code in missing_values], texts.type))
    pending = np.flatnonzero(~is_code.to_numpy(zero_copy_only=False))
    for pattern in _PATTERNS:
        parts = pc.extract_regex(texts.take(pending), f"^{pattern}$")
        is_match = parts.is_valid().to_numpy(zero_copy_only=False)
        if not is_match.any():
            continue
        fields = pa.Table.from_struct_array(parts.filter(is_match)).to_pandas()
        day_first = month_first = _compute_bounds(fields)
        if pattern == _SWAPPABLE:
            month_first = _compute_bounds(fields.rename(columns={"day": "month", "month": "day"}))
            is_dmy, is_mdy = ~np.isnan(day_first[0]), ~np.isnan(month_first[0])
            only_dmy, only_mdy = np.any(is_dmy & ~is_mdy), np.any(is_mdy & ~is_dmy)
            if only_dmy and only_mdy:
                # A mixed column: each cell that fits one order alone is read in that order.
                day_first = np.where(is_dmy, day_first, month_first)
                month_first = np.where(is_mdy, month_first, day_first)
            elif only_dmy or only_mdy:
                day_first = month_first = day_first if only_dmy else month_first
        readings["dmy"][:, pending[is_match]] = day_first
        readings["mdy"][:, pending[is_match]] = month_first
        pending = pending[~is_match]
    indices = encoded.indices.to_numpy()
    return {order: Bounds(*bounds[:, indices]) for order, bounds in readings.items()}


def format_date(seconds: float) -> str:
    """Return the day of a bound with its month in words, such as "3 April 2024"."""
    date = pd.Timestamp(seconds, unit="s")
    return f"{date.day} {date.month_name()} {date.year}"


def _compute_bounds(fields: pd.DataFrame) -> Array:
    """Return the first and last second of each row of `fields`, or NaN for an invalid date."""

    def get_field(name: str) -> pd.Series:
        texts = fields.get(name, pd.Series("", fields.index))
        return texts.where(texts != "").astype(float)

    year, day, hour, minute, second = map(get_field, ("year", "day", "hour", "minute", "second"))
    # A two-digit year is the latest that is at most a year ahead, so 55 in a birth date is 1955.
    next_year = datetime.date.today().year + 1
    year = year.where(fields["year"].str.len() > 2, next_year - (next_year - year) % 100)
    month = fields["month"].map(_MONTH_NUMBERS) if "month" in fields else 1
    components = pd.DataFrame({"year": year, "month": month, "day": day.fillna(1)})
    dates = pd.to_datetime(components, errors="coerce")
    if "half" in fields:
        hour = hour.where(fields["half"] == "", hour % 12 + 12 * (fields["half"] == "pm"))
    start = (dates - pd.Timestamp(0).as_unit("s")).dt.total_seconds()
    start += (3600 * hour + 60 * minute + second.fillna(0)).fillna(0)
    if "day" in fields:
        duration = np.select([second.notna(), minute.notna()], [1, 60], SECONDS_PER_DAY)
    else:
        days = dates.dt.days_in_month if "month" in fields else 365 + dates.dt.is_leap_year
        duration = SECONDS_PER_DAY * days.to_numpy(float)
    return np.array([start, start + duration - 1])
