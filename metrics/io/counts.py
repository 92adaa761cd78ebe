"""Read a count column, in which each row stands for several."""

import numpy as np

from ..core.arrays import Array
from ..errors import Hint, InputError
from .cells.numbers import POINT_THOUSANDS, is_text, match_pattern
from .limits import LIMITS
from .table import Table
from .text import quote_text


def read_counts(table: Table, name: str) -> Array:
    column = table.get_column(name)
    values = column.numbers.values.astype(float, copy=False)
    is_invalid = ~(np.isfinite(values) & (values >= 0) & (values == np.floor(values)))
    if is_text(column.cells):
        # 1.000 is 1 or 1000, depending on the locale.
        is_invalid |= match_pattern(column.cells, POINT_THOUSANDS)
        if column.numbers.decimal_comma:
            is_invalid |= match_pattern(column.cells, r",\d{3}$")
    if is_invalid.any() or column.numbers.percent:
        first = np.array([is_invalid.argmax()])
        raise InputError(
            f"Row {table.get_row_numbers(first)[0]} of the count column {quote_text(name)} holds "
            f"{quote_text(column.get_text(first[0]))}. Write each count as a whole number, zero or "
            "more, in plain digits. Sampling weights cannot be used as counts."
        )
    if values.max() > LIMITS.total_count or not 0 < values.sum() <= LIMITS.total_count:
        raise InputError(
            t"The counts in {quote_text(name)} must add up to between 1 and "
            t"{LIMITS.total_count:,}. Check that it is the right column{Hint('count')}."
        )
    return values.astype(np.int64)
