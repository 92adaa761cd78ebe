"""Find the table among the titles, blank rows and totals of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array
from ...dataset.normalization import normalize_name, normalize_whitespace
from ...errors import InputError
from ..limits import check_shape
from ..source import MemorySource, Source, build_text_column
from ..table import Contents, make_read_notice, name_columns
from ..text import MISSING_MARKERS, format_row_list, looks_numeric, quote_text
from .header import UNDER_HEADER, find_header, get_header_names

HEAD_ROWS = 200
_TAIL_ROWS = 12
_TOTAL = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|summe|gesamt|mean|average|overall)"
    r"( (rows|records|patients|cases|count|result))?:?( ?\(.*\)| n ?= ?[\d,]+)?:?"
)
# What a row of totals holds beside its label: 48, 24%, "48 positive", "n = 200" or "48/200".
_SUMMARY_VALUE = re.compile(r"(n ?= ?)?[-+]?[\d.,]+%?([ /].*)?")
_FOOTER = re.compile(
    r"```|~~~|#\s.*|\(?[\d,]+ (rows?|records?)( \w+)?[.)]?|(source|notes?):.*|[^\d:]+: .+|"
    r"\S+( \S+){3,}"
)


def read_grid(rows: Sequence[Sequence[str]], header_row: int | None = None) -> Contents:
    """Read the table in `rows` of text, which are numbered from 1."""
    check_shape(len(rows), max(map(len, rows), default=0))
    header_index = find_header(rows[:HEAD_ROWS], header_row)
    header = get_header_names(rows[: header_index + 1])
    body = zip_longest(header, *rows[header_index + 1 :], fillvalue="")
    columns = [build_text_column(cells[1:]) for cells in body]
    return apply_layout(MemorySource(columns), rows[: header_index + 1], len(columns))


def apply_layout(source: Source, top: Sequence[Sequence[str]], width: int) -> Contents:
    """Name the source's columns after the last row of `top`, and find its rows of data."""
    first_row = len(top) + 1
    header = get_header_names(top)[:width] if top else [""] * width
    columns = name_columns(header + [""] * (width - len(header)))
    if not len(source):
        return Contents(source=source, columns=columns)

    unnamed = {name: i for name, i in columns.items() if i >= len(header) or not header[i]}
    unnamed_cells = source.load_columns(list(unnamed.values()))
    for (name, i), cells in zip(unnamed.items(), unnamed_cells, strict=True):
        filled = np.flatnonzero(~_match_text(cells, ""))
        if not len(filled):
            del columns[name]
        elif i >= len(header):
            raise make_row_length_error(int(filled[0]) + first_row, len(header))

    notices = []
    titles = [n for n, row in enumerate(top[:-1], 1) if any(map(normalize_whitespace, row))]
    if top and header != [normalize_whitespace(cell) for cell in top[-1][:width]]:
        row_list = format_row_list([titles.pop(), len(top)])
        notices.append(make_read_notice(f"Read the column names from {row_list}."))
    if titles:
        text = f"Skipped {format_row_list(titles)}, above the column names."
        notices.append(make_read_notice(text))
    is_kept = np.ones(len(source), dtype=bool)

    def skip_rows(indices: Array | Sequence[int], reason: str) -> None:
        if len(indices):
            is_kept[indices] = False
            text = f"Skipped {format_row_list(np.add(indices, first_row))}: {reason}."
            export_text = f"Rows of the file were skipped: {reason}." if reason != "empty" else ""
            notices.append(make_read_notice(text, export_text=export_text))

    lead_index = min(columns.values())
    leading = _trim_cells(source.load_columns([lead_index])[0])
    empty = _find_equal_rows(source, [""] * width, leading, lead_index)
    is_kept[empty] = False
    skip_rows(empty[empty < _find_last_kept(is_kept, 1).max(initial=0)], "empty")
    skip_rows(_find_equal_rows(source, header, leading, lead_index), "the column names again")
    skip_rows(_find_units_row(source, is_kept), "units or a rule under the column names")
    skip_rows(_find_footer(source, is_kept), "a total or note below the table")
    return Contents(
        source=source,
        columns=columns,
        kept_rows=None if is_kept.all() else np.flatnonzero(is_kept),
        first_row=first_row,
        header_row=len(top),
        notices=notices,
    )


def make_row_length_error(row_number: int, name_count: int, text: str = "") -> InputError:
    return InputError(
        f"Row {row_number} has more cells than the {name_count} column names"
        f"{': ' + quote_text(text) if text else ''}. Give every column a name, and put quotes "
        "around any value that holds the separator, such as a number with a decimal comma."
    )


def _trim_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    # As signed bytes, a space, a control code and all but ASCII are 32 or less.
    texts = (np.frombuffer(part.buffers()[2] or b"", dtype=np.int8) for part in cells.chunks)
    if all(text.min(initial=127) > 32 for text in texts):
        return cells
    return pc.utf8_trim(cells, " \t\u00a0\0\x1a\ufeff")


def _match_text(cells: pa.ChunkedArray, text: str) -> Array:
    return pc.equal(_trim_cells(cells), text).to_numpy()


def _find_equal_rows(
    source: Source, row: Sequence[str], leading: pa.ChunkedArray, lead_index: int
) -> Array:
    """Return the rows equal to `row`. `leading` is the trimmed column at `lead_index`."""
    if lead_index >= len(row):
        return np.empty(0, dtype=np.intp)
    matches = np.flatnonzero(pc.equal(leading, row[lead_index]).to_numpy())
    if len(matches):
        pairs = zip(source.take(matches), row, strict=False)
        masks = [_match_text(cells, text) for cells, text in pairs]
        matches = matches[np.logical_and.reduce(masks)]
    return matches


def _read_normalized_rows(source: Source, indices: Array) -> list[list[str]]:
    columns = [column.to_pylist() for column in source.take(indices)]
    return [list(filter(None, map(normalize_name, row))) for row in zip(*columns, strict=True)]


def _find_first_kept(is_kept: Array, count: int) -> Array:
    """Return the first `count` indices where `is_kept` is true, scanning only a prefix."""
    return np.flatnonzero(is_kept[: count + len(is_kept) - np.count_nonzero(is_kept)])[:count]


def _find_last_kept(is_kept: Array, count: int) -> Array:
    return len(is_kept) - 1 - _find_first_kept(is_kept[::-1], count)[::-1]


def _find_units_row(source: Source, is_kept: Array) -> list[int]:
    first = _find_first_kept(is_kept, 1)
    rows = _read_normalized_rows(source, first)
    return first.tolist() if rows and all(map(UNDER_HEADER.fullmatch, rows[0])) else []


def _is_total(source: Source, row_index: int, row: Sequence[str]) -> bool:
    texts = (cell for cell in row if not looks_numeric(cell) and cell not in MISSING_MARKERS)
    words = [cell for cell in texts if not _SUMMARY_VALUE.fullmatch(cell)]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0]):
        return False
    # "Average" or "Total" on other rows too is a category, such as a grade or a type of surgery.
    cells = [column[0].as_py() for column in source.take(np.array([row_index]))]
    index = [normalize_name(cell) for cell in cells].index(words[0])
    return pc.sum(pc.equal(source.load_columns([index])[0], cells[index])).as_py() == 1


def _find_footer(source: Source, is_kept: Array) -> list[int]:
    indices = _find_last_kept(is_kept, _TAIL_ROWS)
    rows = _read_normalized_rows(source, indices)
    if max(map(len, rows), default=0) < 2:
        return []
    starts = Counter(row[0] for row in rows if row)
    footer = []
    for row_index, row in zip(indices[::-1], rows[::-1], strict=True):
        if row:
            is_total = _is_total(source, row_index, row)
            is_note = len(row) == 1 and _FOOTER.fullmatch(row[0])
            if starts[row[0]] > 1 or not (is_total or is_note):
                break
        footer.append(int(row_index))
    return footer[::-1]
