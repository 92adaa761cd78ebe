"""Tables as CSV and Excel files in which the user's text never becomes a formula."""

import io
import math
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

lazy import pandas as pd
lazy import xlsxwriter

from ..errors import InputError

# One row of a sheet's 1,048,576 holds the header.
_EXCEL_ROWS = 1_048_575
_EXCEL_COLUMNS = 16_384
_EXCEL_DIGITS = 15
_SHEET_NAME_LENGTH = 31
_FORMULA_START = r"(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_PLAIN_NUMBER = r" *[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?%?"


def to_csv(frame: pd.DataFrame) -> bytes:
    """Return UTF-8 with a byte order mark, for Excel. Formulas get a leading apostrophe."""
    escaped = {index: _escape_formulas(cells) for index, (_, cells) in enumerate(frame.items())}
    header = _escape_formulas(pd.Series(list(map(str, frame.columns)), dtype="str")).tolist()
    text = pd.DataFrame(escaped).to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode("utf-8-sig")


def to_excel(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Return a workbook with one sheet per table. Text cells are typed, so need no apostrophe."""
    output = io.BytesIO()
    # Without in_memory, the rows would pass through temporary files.
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(output, options) as book:
        for name, frame in zip(_make_sheet_names(sheets), sheets.values(), strict=True):
            _write_sheet(book, name, frame)
    return output.getvalue()


def _escape_formulas(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    if column.dtype.kind in "biufM":
        return column
    text = column.astype("str")
    is_formula = text.str.match(_FORMULA_START, na=False)
    if not is_formula.any():
        return text
    return text.mask(is_formula & ~text.str.fullmatch(_PLAIN_NUMBER, na=False), "'" + text)


def _make_sheet_names(titles: Iterable[str]) -> list[str]:
    """Return distinct names within Excel's limits on length and characters."""
    names: dict[str, str] = {}
    for title in titles:
        stem = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", title)[:_SHEET_NAME_LENGTH]
        name = stem = stem.strip("' ") or "Sheet"
        copy = 1
        while name.casefold() in names:
            copy += 1
            name = f"{stem[: _SHEET_NAME_LENGTH - 6]} ({copy})"
        names[name.casefold()] = name
    return list(names.values())


def _write_sheet(book: Any, name: str, frame: pd.DataFrame) -> None:
    if len(frame) > _EXCEL_ROWS or len(frame.columns) > _EXCEL_COLUMNS:
        raise InputError(
            f"{len(frame):,} rows by {len(frame.columns):,} columns do not fit in an Excel sheet. "
            "Download the table as CSV."
        )
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True})
    datetime_format = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    sheet.freeze_panes(1, 0)
    for index, (header, column) in enumerate(frame.items()):
        _write_text(sheet, 0, index, str(header), bold)
        if column.dtype.kind == "f" and column.dtype.itemsize < 8:
            # Widening directly would show a float32 0.7 as 0.699999988.
            column = column.astype("str").astype(float)
        text_width = max(len(str(value)) for value in (header, *column.head(100)))
        sheet.set_column(index, index, min(text_width + 2, 60))
        for row, (value, missing) in enumerate(zip(column.tolist(), column.isna(), strict=True), 1):
            if not missing:
                _write_cell(sheet, row, index, value, datetime_format)


def _write_cell(sheet: Any, row: int, index: int, value: Any, datetime_format: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, index, value)
    elif isinstance(value, Integral) and abs(int(value)) >= 10**_EXCEL_DIGITS:
        # Excel would round away the last digits of a long identifier.
        sheet.write_string(row, index, str(value))
    elif isinstance(value, Real | Decimal) and math.isfinite(value):
        sheet.write_number(row, index, value)
    elif isinstance(value, date) and value.year >= 1900:
        cell_format = datetime_format if isinstance(value, datetime) else None
        sheet.write_datetime(row, index, value, cell_format)
    else:
        _write_text(sheet, row, index, str(value))


def _write_text(sheet: Any, row: int, index: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # Older releases of XlsxWriter take such a string for their own rich-text markup.
        sheet.write_rich_string(row, index, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, index, text, style)
