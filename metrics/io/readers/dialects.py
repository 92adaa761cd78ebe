"""Rewrite the CSV dialects of Spark and R as standard CSV, keeping their line numbers."""

import csv
import re
from itertools import islice

from ..text import looks_numeric

_PROBE_LINES = 200
_PROBE_BYTES = 1 << 20


def _compile_line_pattern(quoted_text: bytes) -> re.Pattern[bytes]:
    return re.compile(rb'(?:[^"]++|(?<![^,;|\t ])"(?:%b)*+"(?![^,;|\t \r]))*+' % quoted_text)


_DOUBLED_QUOTES = _compile_line_pattern(rb'[^"]|""')
_ESCAPED_QUOTES = _compile_line_pattern(rb'[^"\\]|\\.')


def standardize_quotes(data: bytes) -> bytes:
    r"""Replace \" with "" if more lines are well formed with backslash escapes than without.

    Standard CSV can hold \" too, as in "C:\data\".
    """
    if b"\\" not in data:
        return data
    lines = [match[0] for match in islice(re.finditer(rb'(?m)^.*\\".*', data), _PROBE_LINES)]
    escaped, doubled = (
        sum(pattern.fullmatch(line) is not None for line in lines)
        for pattern in (_ESCAPED_QUOTES, _DOUBLED_QUOTES)
    )
    if escaped <= doubled:
        return data
    return re.sub(rb'\\([\\"])', lambda match: b'""' if match[1] == b'"' else b"\\", data)


def add_row_names_header(data: bytes) -> bytes:
    """Add the header cell that R's write.table omits above its row names."""
    lines = data[:_PROBE_BYTES].splitlines()[:_PROBE_LINES]
    if len(data) > _PROBE_BYTES:
        lines = lines[:-1]
    texts = [line.decode().strip(" ") for line in lines if line.strip()]
    if len(texts) < 3 or not lines[0].strip():
        return data
    unquoted_header = re.sub(r'"[^"]*"', "", texts[0])
    separator = next((mark for mark in "\t;, " if mark in unquoted_header), None)
    # Unquoted, one more comma in each row is more often a decimal comma.
    if separator is None or (separator == "," and not all(text[0] == '"' for text in texts)):
        return data
    header, *rows = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    has_row_names = (
        all(len(row) == len(header) + 1 for row in rows)
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
        # Otherwise the first line is a title, or the second holds the column names.
        and not any(map(looks_numeric, header[:1]))
        and any(map(looks_numeric, rows[0] if rows else []))
    )
    return f'""{separator}'.encode() + data.lstrip(b" ") if has_row_names else data
