"""Numeric cells as closed intervals, so that "90+" and "40 to 59" compare with plain numbers."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...dataset.normalization import normalize_name
from .. import vocabulary
from .column import Column
from .numbers import parse_numbers

# As in `Selection`: codes besides the detected ones. An empty tuple turns detection off.
type MissingValues = tuple[str, ...] | None

_NUMBER = r"-?\d+(?:\.\d+)?"
_LOW, _HIGH = rf"(?P<low>{_NUMBER})", rf"(?P<high>{_NUMBER})"
_ABOVE, _BELOW = rf"(?P<above>{_NUMBER})", rf"(?P<below>{_NUMBER})"
_RANGE_PATTERNS = (
    rf"{_LOW} ?(?:\+|plus|(?:and|or|&) (?:over|older|above|more|up))",
    rf"(?:>=|≥) ?{_LOW}",
    rf"(?:>|over|above|older than|more than) ?{_ABOVE}",
    rf"{_HIGH} (?:and|or|&) (?:under|younger|below|less)",
    rf"(?:<=|≤) ?{_HIGH}",
    rf"(?:<|under|below|younger than|less than) ?{_BELOW}",
    rf"{_LOW} ?(?:-|–|to|\.\.) ?{_HIGH}",
    rf"{_LOW} to under {_BELOW}",
    rf"\[{_LOW} ?[-,] ?{_BELOW}\)",
)
_YEARS = re.compile(r" ?(?:years?|yrs?|y)(?: old)?\b")
MAX_AGE = 130
# MIMIC writes ages over 89 as about 300, so a missing-value code must be larger than that.
_MIN_HIGH_AGE_CODE = 500
_MAX_AGE_CODE_COUNT = 4


@dataclass(frozen=True, eq=False)
class Bounds:
    """The least and greatest value that each cell can stand for. NaN where it is unknown."""

    low: Array
    high: Array


def parse_range(text: str, *, is_whole: bool, dtype: np.dtype) -> tuple[float, float] | None:
    """Return the closed interval that `text` names, such as "90+", "<1" or "40-59", or None.

    With `is_whole`, ">89" starts at 90; otherwise at the next `dtype` value after 89.
    """
    text = _YEARS.sub("", normalize_name(text))
    match = next(filter(None, (re.fullmatch(pattern, text) for pattern in _RANGE_PATTERNS)), None)
    if match is None:
        return None
    with np.errstate(over="ignore"):
        ends = {name: dtype.type(float(number)) for name, number in match.groupdict().items()}
    low, high = ends.get("low", -np.inf), ends.get("high", np.inf)
    if "above" in ends:
        low = np.floor(ends["above"]) + 1 if is_whole else np.nextafter(ends["above"], np.inf)
    if "below" in ends:
        high = np.ceil(ends["below"]) - 1 if is_whole else np.nextafter(ends["below"], -np.inf)
    return (float(low), float(high)) if low <= high else None


def read_bounds(column: Column, missing_values: MissingValues = None) -> Bounds:
    """Return the bounds of every cell. Missing-value codes and other text are NaN."""
    numbers = column.numbers
    low = high = numbers.values
    if codes := find_missing_codes(column, missing_values):
        low = high = np.where(np.isin(low, np.array(codes, dtype=low.dtype)), np.nan, low)
    if len(numbers.unreadable):
        texts = Column(column.name, column.cells.take(numbers.unreadable), None).categories
        if texts is not None:
            parse = partial(parse_range, is_whole=numbers.are_whole, dtype=low.dtype)
            ranges = [parse(name) or (np.nan, np.nan) for name in texts.names]
            low, high = low.copy(), high.copy()
            low[numbers.unreadable], high[numbers.unreadable] = np.array(ranges)[texts.codes].T
    return Bounds(low, high)


def find_missing_codes(column: Column, missing_values: MissingValues = None) -> tuple[float, ...]:
    """Return the numbers in `column` that mean missing: `missing_values`, and impossible ages."""
    if not (missing_values or vocabulary.is_age(column.name)):
        return ()
    values = column.numbers.values
    declared = parse_numbers(pa.chunked_array([list(missing_values or ())], pa.string())).values
    codes = {float(code) for code in declared if np.any(values == float(code))}
    if missing_values != () and vocabulary.is_age(column.name):
        outside = set(np.unique(values[(values < 0) | (values >= MAX_AGE)]).tolist()) - codes
        # Standardised ages, or ages in days, have many values outside the range.
        is_code = (v.is_integer() and not 0 <= v < _MIN_HIGH_AGE_CODE for v in outside)
        if len(outside) <= _MAX_AGE_CODE_COUNT and all(is_code):
            inside = values[(values >= 0) & (values < MAX_AGE)]
            # -1 beside 0 and 1 is a recoded category.
            if len(inside) and inside.max() > 2:
                codes |= outside
    return tuple(sorted(codes))
