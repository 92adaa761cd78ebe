"""Merged cells and hidden rows of an OpenDocument sheet, which the parser does not report."""

import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, iterparse

# The first and last cell, each as a row and a column counted from 0.
CellRange = tuple[tuple[int, int], tuple[int, int]]

_MAX_SHEET_ROWS = 1 << 24
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def scan_sheet(file: IO[bytes], sheet: str) -> tuple[list[CellRange], list[int]]:
    """Return the merged ranges that span several rows, and the numbers of hidden rows."""
    merged: list[CellRange] = []
    hidden_rows: list[int] = []
    top = 0
    for row in _iter_rows(file, sheet):
        left = 0
        for cell in row:
            if (height := _read_repeat_count(cell, "rows-spanned")) > 1:
                corner = (top + height - 1, left + _read_repeat_count(cell, "columns-spanned") - 1)
                merged.append(((top, left), corner))
            left += _read_repeat_count(cell, "columns-repeated")
        bottom = top + _read_repeat_count(row, "rows-repeated")
        if row.get(f"{_TABLE}visibility") in ("filter", "collapse"):
            hidden_rows += range(top + 1, min(bottom, _MAX_SHEET_ROWS) + 1)
        top = bottom
    return merged, hidden_rows


def _iter_rows(file: IO[bytes], sheet: str) -> Iterator[Element]:
    current = None
    with zipfile.ZipFile(file).open("content.xml") as content:
        for event, element in iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                current = element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if current == sheet:
                    yield element
                element.clear()


def _read_repeat_count(element: Element, attribute: str) -> int:
    # pandas writes a span of 0 for one column.
    return max(int(element.get(f"{_TABLE}number-{attribute}", 1)), 1)
