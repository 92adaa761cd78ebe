"""Calendar periods: which one each row is in, their names, and the baseline among them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Array
from ...core.cohort import MISSING_GROUP, Grouping
from ...errors import InputError
from ...settings import PeriodUnit

MAX_PERIOD_COUNT = 1200
ALL_ROWS = "All rows"
_MIN_AUTOMATIC_COUNT, _MAX_AUTOMATIC_COUNT = 6, 60
_DATE = re.compile(r"(?P<year>\d{4})(-Q(?P<quarter>[1-4])|-\d\d(-\d\d)?)?")


@dataclass(frozen=True)
class UnitRule:
    """A period is `length` steps of the NumPy type `dtype`, counted from `origin`."""

    dtype: str
    length: int
    origin: int
    per_year: int
    # The default baseline, in periods.
    baseline_count: int
    label_format: str


UNITS: dict[PeriodUnit, UnitRule] = {
    "day": UnitRule("datetime64[D]", 1, 0, 365, 28, "{0.day} {0:%b %Y}"),
    # Day 4 after the epoch is a Monday, which starts an ISO week.
    "week": UnitRule("datetime64[D]", 7, 4, 52, 13, "{0.day} {0:%b %Y}"),
    "month": UnitRule("datetime64[M]", 1, 0, 12, 3, "{0:%b %Y}"),
    "quarter": UnitRule("datetime64[M]", 3, 0, 4, 2, "Q{quarter} {0:%Y}"),
    "year": UnitRule("datetime64[Y]", 1, 0, 1, 1, "{0:%Y}"),
}


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods that have rows, in order. Data without dates is one period that starts at NaT."""

    unit: PeriodUnit
    starts: Array  # datetime64[D]

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def has_dates(self) -> bool:
        return not np.isnat(self.starts[0])

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if not self.has_dates:
            return (ALL_ROWS,)
        label_format = UNITS[self.unit].label_format
        days = self.starts.tolist()
        return tuple(label_format.format(day, quarter=(day.month + 2) // 3) for day in days)

    def format_range(self, first: int, last: int) -> str:
        """Return the days of periods `first` to `last`, as text for `select_baseline`."""
        rule = UNITS[self.unit]
        stop = (self.starts[last:].astype(rule.dtype).view(np.int64) + rule.length).view(rule.dtype)
        return f"{self.starts[first]}..{stop[0] - np.timedelta64(1, 'D')}"

    def build_grouping(self, dates: Array) -> Grouping:
        """Return each row's period. Rows without a date have the last code."""
        codes = np.zeros(len(dates), dtype=int)
        if self.has_dates:
            codes = np.searchsorted(self.starts, dates.astype(self.starts.dtype), "right") - 1
            codes[np.isnat(dates)] = len(self)
        return Grouping(codes.astype(np.int16), (*self.labels, MISSING_GROUP))

    def select_baseline(self, text: str | None) -> Array:
        """Return a mask of the periods that overlap the range `text`, by default the earliest."""
        if text is None:
            count = min(UNITS[self.unit].baseline_count, max(len(self) // 2, 1))
            return np.arange(len(self)) < count
        first, last = floor_dates(np.array(parse_date_range(text)), self.unit)
        mask = (self.starts >= first) & (self.starts <= last)
        if not mask.any():
            raise InputError(
                f"The baseline {text!r} has no rows. The periods run from {self.labels[0]} to "
                f"{self.labels[-1]}."
            )
        return mask


def find_periods(dates: Array, unit: PeriodUnit | None) -> Periods:
    """Return the periods of `dates`. With `unit` None, the span of the dates decides it."""
    days = np.unique(dates[~np.isnat(dates)].astype("datetime64[D]"))
    if not len(days):
        return Periods("month", np.array(["NaT"], dtype="datetime64[D]"))
    starts = {name: np.unique(floor_dates(days, name)) for name in UNITS}
    if unit is None:
        short: list[PeriodUnit] = ["month", "week"]
        unit = next((u for u in short if len(starts[u]) >= _MIN_AUTOMATIC_COUNT), "day")
        long: list[PeriodUnit] = [unit, "quarter"]
        unit = next((u for u in long if len(starts[u]) <= _MAX_AUTOMATIC_COUNT), "year")
    if len(starts[unit]) > MAX_PERIOD_COUNT:
        raise InputError(
            f"The data has rows in {len(starts[unit]):,} {unit}s; the limit is "
            f"{MAX_PERIOD_COUNT:,}. Choose a longer period, or filter the dates."
        )
    return Periods(unit, starts[unit])


def floor_dates(dates: Array, unit: PeriodUnit) -> Array:
    """Return the first day of the period of each of `dates`."""
    rule = UNITS[unit]
    steps = dates.astype(rule.dtype).astype(np.int64)
    steps -= (steps - rule.origin) % rule.length
    return steps.astype(rule.dtype).astype("datetime64[D]")


def parse_date_range(text: str) -> tuple[np.datetime64, np.datetime64]:
    """Return the first and last day of "FIRST..LAST", or of one year, quarter, month or day."""
    first, _, last = text.upper().replace(" ", "").partition("..")
    try:
        days = _parse_span(first)[0], _parse_span(last or first)[1]
    except ValueError:
        raise InputError(
            'The baseline must be "saved", a period such as 2024, 2024-Q1, 2024-01 or 2024-01-31, '
            f"or a range such as 2024-01..2024-03; got {text!r}."
        ) from None
    if days[0] > days[1]:
        raise InputError(f"The baseline {text!r} ends before it starts.")
    return days


def _parse_span(text: str) -> tuple[np.datetime64, np.datetime64]:
    if (match := _DATE.fullmatch(text)) is None:
        raise ValueError(text)
    if match["quarter"]:
        start, length = np.datetime64(f"{match['year']}-{3 * int(match['quarter']) - 2:02}"), 3
    else:
        start, length = np.datetime64(text), 1
    unit = np.datetime_data(start.dtype)[0]
    stop = start + np.timedelta64(length, unit)  # type: ignore[call-overload]
    return start.astype("datetime64[D]"), stop.astype("datetime64[D]") - np.timedelta64(1, "D")
