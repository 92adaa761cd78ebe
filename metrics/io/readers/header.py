"""Find the row, or the two rows, that hold a table's column names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise, zip_longest

from ...dataset.normalization import normalize_name, normalize_whitespace
from ...errors import Hint, InputError
from .. import vocabulary
from ..text import MISSING_MARKERS, format_list, looks_numeric

UNDER_HEADER = re.compile(
    r"-|[-:=+ ]{3,}|\(.*\)|\[.*\]|%|units?|years?|yrs?|days?|kg|[cm]?m|mmhg|"
    r"[mµμunpk]?(g|mol|i?u)/[dm]?(l|m2)"
)


def find_header(head: Sequence[Sequence[str]], header_row: int | None = None) -> int:
    """Return the index of `header_row`, or else of the row that reads most like column names.

    A `header_row` of 0, for a table without names, gives -1.
    """
    if header_row is not None:
        is_past_end = header_row > len(head)
        if is_past_end or (header_row and not any(map(normalize_whitespace, head[header_row - 1]))):
            raise InputError(
                f"The header row is set to {header_row}, which is empty or past row {len(head)}. "
                "Give the number of the row that holds the column names."
            )
        return header_row - 1
    rows = [[normalize_whitespace(cell[:200]) for cell in row] for row in head]
    cell_counts = [sum(map(bool, row)) for row in rows]
    if not any(cell_counts):
        raise InputError("The table is empty. Check that the export finished, and save it again.")
    occurrences = Counter(cell for row in set(map(tuple, rows)) for cell in enumerate(row))

    best, best_score, data_row_count = 0, -1.0, 0
    for i, row in enumerate(rows):
        unique = {cell for j, cell in enumerate(row) if occurrences[j, cell] == 1}
        names = {
            c for c in unique if not (looks_numeric(c) or normalize_name(c) in MISSING_MARKERS)
        }
        leads_rows = i + 1 < len(rows) and cell_counts[i + 1] > 1
        score = len(names) + sum(map(vocabulary.is_known, names)) + leads_rows / 2
        if cell_counts[i] >= min(2, max(cell_counts)) and score > best_score:
            best, best_score = i, score
        # Stop once inside the data, so that a row of text further down is not taken as the header.
        is_data = cell_counts[i] >= max(2, 0.75 * max(cell_counts)) and any(map(looks_numeric, row))
        data_row_count = data_row_count + 1 if is_data else 0
        if data_row_count == 3:
            break

    best = _skip_upper_rows(rows, best)
    header = get_header_names(rows[: best + 1])
    below = next((row for row in rows[best + 1 :] if any(row)), [])
    over_numbers = [name for name, cell in zip(header, below, strict=False) if looks_numeric(cell)]
    only_numbers = over_numbers and all(map(looks_numeric, over_numbers))
    if only_numbers and not any(map(vocabulary.is_known, header)):
        raise InputError(
            t"The table starts with values ({format_list(header, 4)}) instead of column names. "
            t"Add a first row of names, such as outcome and score, or set the header row to 0"
            t"{Hint('header_row', ' ({} 0)')} to number the columns."
        )
    return best


def get_header_names(top: Sequence[Sequence[str]]) -> list[str]:
    """Return the names in the last row of `top`, with any merged headings above them."""
    lower = [normalize_whitespace(cell) for cell in top[-1]] if top else []
    upper = [normalize_whitespace(cell) for cell in top[-2]] if len(top) > 1 else []
    return _merge_header_rows(upper, lower) or lower


def _merge_header_rows(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    """Return one name per column if `upper` holds headings that span cells of `lower`."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))

    def extend_heading(left: str, cell: str) -> str:
        return cell or left

    headings = list(accumulate((above for above, _ in pairs), extend_heading))
    neighbours = zip(pairwise(headings), pairs[1:], strict=True)
    has_span = any(left and left == heading and below for (left, heading), (_, below) in neighbours)
    if not has_span or sum(map(bool, upper)) < 2 or any(map(looks_numeric, upper)):
        return None
    occurrences = Counter(lower)
    names = [
        f"{heading} {below}".strip() if below and occurrences[below] > 1 else below or above
        for heading, (above, below) in zip(headings, pairs, strict=True)
    ]
    filled = list(filter(None, names))
    return names if len(set(filled)) == len(filled) else None


def _skip_upper_rows(rows: Sequence[Sequence[str]], candidate: int) -> int:
    """Return the last row above the data if `candidate` is metadata or a spanning heading."""
    later_rows = range(candidate + 1, len(rows))
    data_start = next((i for i in later_rows if _is_data_row(rows[i], rows[i + 1 : i + 2])), 0)
    last = next((i for i in range(data_start - 1, candidate, -1) if any(rows[i])), None)
    # A number in between belongs to a first row of data that has text below it.
    if last is None or any(map(looks_numeric, rows[last - 1] if last - 1 > candidate else [])):
        return candidate
    upper, lower, data = rows[candidate], rows[last], rows[data_start:]
    cells = {(j, cell) for j, cell in enumerate(lower) if cell}
    data_cells = {(j, cell) for row in data for j, cell in enumerate(row) if cell}
    numeric_columns = {j for j, cell in enumerate(data[0]) if looks_numeric(cell)}
    if (
        cells & data_cells
        or not any(j in numeric_columns for j, _ in cells)
        or any(looks_numeric(cell) or normalize_name(cell) in MISSING_MARKERS for _, cell in cells)
        or all(UNDER_HEADER.fullmatch(normalize_name(cell)) for _, cell in cells)
    ):
        return candidate
    if _merge_header_rows(rows[last - 1], lower):
        return last
    data_columns = {j for j, cell in enumerate(data[0]) if cell}
    # pandas and R leave the first column, their index, without a name.
    names_every_column = data_columns - {0} <= {j for j, _ in cells}
    is_metadata = (
        last > candidate + 1
        or any(cell.endswith(":") or ": " in cell for cell in upper)
        or not data_columns - {0} <= {j for j, cell in enumerate(upper) if cell}
    )
    return last if names_every_column and is_metadata else candidate


def _is_data_row(row: Sequence[str], following: Sequence[Sequence[str]]) -> bool:
    """Return whether `row` has a number that is not above a column name, as metadata's can be."""
    below = following[0] if following else row
    return any(
        looks_numeric(cell)
        and (looks_numeric(under) or (any(below) and normalize_name(under) in MISSING_MARKERS))
        for cell, under in zip(row, below, strict=False)
    )
