"""CSV, TSV and pasted tables."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ...errors import InputError
from ..limits import LIMITS, check_shape, check_size
from ..table import Contents, make_read_notice
from ..text import format_row_list
from . import weka
from .dialects import add_row_names_header, standardize_quotes
from .header import find_header, get_header_names
from .layout import HEAD_ROWS, apply_layout, read_grid
from .text_source import BLOCK_BYTES, TextSource, mark_line_ends

# On a tie the earlier wins: commas also occur inside numbers and names.
_SEPARATORS = "\t;|,"
_HEAD_BYTES = 1 << 20

# The default of 128 KB is less than a long clinical document.
csv.field_size_limit(max(csv.field_size_limit(), BLOCK_BYTES))


def read_delimited(data: bytes, header_row: int | None = None) -> Contents:
    """Read the table in the UTF-8 text `data`."""
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    if data.count(b"\0", 0, 4096) > min(len(data), 4096) / 4:
        raise InputError(
            "The file is not plain text: it may be UTF-16 without a byte-order mark. "
            'Save it as "CSV UTF-8", Excel or Parquet.'
        )
    if weka.has_listing(data[:_HEAD_BYTES]):
        return weka.read_weka(data)
    data = add_row_names_header(standardize_quotes(data))
    line_count = sum(int(np.count_nonzero(ends)) for ends in mark_line_ends(data))
    check_shape(row_count=line_count - HEAD_ROWS)
    end = max(data.rfind(b"\n", 0, _HEAD_BYTES), data.rfind(b"\r", 0, _HEAD_BYTES))
    if end < 0:
        raise InputError("The first line is over 1 MB long. Save the table with one row per line.")
    head_lines = list(islice(io.StringIO(data[: end + 1].decode(), newline=""), 5 * HEAD_ROWS))
    separator = _find_separator(head_lines[:HEAD_ROWS])

    if separator == " " or re.search(rf'{re.escape(separator)} +"', "".join(head_lines)):
        # Arrow cannot skip the spaces before a cell.
        check_size(len(data), LIMITS.document_bytes)
        contents = read_grid(list(_read_strict_rows(data, separator)), header_row)
    else:
        contents = _read_with_arrow(data, head_lines, separator, line_count, header_row)
    decimal_comma = {";": True, ",": False}.get(separator)
    return replace(contents, decimal_commas=dict.fromkeys(contents.columns, decimal_comma))


def _read_with_arrow(
    data: bytes, head_lines: list[str], separator: str, line_count: int, header_row: int | None
) -> Contents:
    reader = csv.reader(head_lines, delimiter=separator)
    head, ends = [], []
    for row in islice(reader, HEAD_ROWS):
        check_shape(column_count=len(row))
        head.append(row)
        ends.append(reader.line_num)
    header_index = find_header(head, header_row)
    header = get_header_names(head[: header_index + 1])
    header_end = ends[header_index] if header_index >= 0 else 0
    named_count = max((i for i, cell in enumerate(header, 1) if cell.strip()), default=1)
    widths = Counter(len(row) for row in head[header_index + 1 :] if len(row) >= named_count)
    width = max(widths, key=widths.__getitem__, default=named_count)

    start = len("".join(head_lines[:header_end]).encode())
    first_row, line_count = header_index + 2, line_count - header_end
    source = TextSource(data, start, separator, width, first_row, line_count)
    last_line = data[-_HEAD_BYTES // 16 :].splitlines()[-1]
    if header_end > header_index + 1 or not source.one_line_per_row or last_line.count(b'"') % 2:
        # Arrow silently reads the rows below an unclosed quote as one cell.
        for _ in _read_strict_rows(data, separator):
            pass
    contents = apply_layout(source, head[: header_index + 1], width)
    short_indices = [i for i, cells in source.uneven.items() if len(cells) < named_count]
    short_rows = np.array(short_indices, dtype=int)
    if contents.kept_rows is not None:
        short_rows = short_rows[np.isin(short_rows, contents.kept_rows)]
    if len(short_rows):
        text = (
            "There are fewer cells than column names in "
            f"{format_row_list(short_rows + first_row)}. The last cells were taken as "
            "blank: check that the file was not cut short."
        )
        export_text = "Some rows had fewer cells than column names; the rest were taken as blank."
        contents.notices.append(make_read_notice(text, warning=True, export_text=export_text))
    return contents


def _find_separator(lines: list[str]) -> str:
    if declared := re.match(r'"?sep=([\t;|,])', lines[0], re.IGNORECASE):
        return declared[1]

    def score_evenness(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    best = max(_SEPARATORS, key=score_evenness)
    filled_count = sum(bool(line.strip()) for line in lines)
    return " " if 2 * score_evenness(best) < filled_count == score_evenness(" ") else best


def _read_strict_rows(data: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    trimmed = (line.strip(" \r\n") + "\n" for line in lines)
    row_count = 0
    try:
        for row in csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True):
            row_count += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f'Row {row_count + 1} has a quotation mark (") that is not closed where its cell ends. '
            "Remove it, or save the file again from a spreadsheet."
        ) from error
