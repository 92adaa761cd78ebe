"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np
lazy from python_calamine import (
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...errors import Hint, InputError, Message
from .. import vocabulary
from ..table import Contents, make_read_notice
from ..text import find_name, format_cell, format_count, format_list, format_row_list, quote_text
from . import opendocument
from .layout import read_grid
from .xlsx import WORKBOOK_PATH, SheetXml, StrayCellError


class _UncalculatedError(InputError):
    """Formulas without cached results may hold the outcome or the score."""

    # Whether the sheet has an outcome and a score by name, unlike a summary sheet of formulas.
    has_both_roles = False


def read_workbook(file: IO[bytes], sheet: str | None, header_row: int | None = None) -> Contents:
    try:
        book = CalamineWorkbook.from_filelike(file)
    except PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error
    worksheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    sheets, read = tuple(s.name for s in worksheets), partial(_read_sheet, book, file, header_row)
    if sheet is None:
        visible = [s.name for s in worksheets if s.visible == SheetVisibleEnum.Visible]
        sheet, contents = _find_likeliest_sheet(read, visible or list(sheets))
    elif (name := find_name(sheet, sheets)) is not None:
        sheet, contents = name, read(name)
    else:
        choices = format_list(sheets)
        raise InputError(f"There is no sheet {quote_text(sheet)}. Choose from {choices}.")
    if others := [name for name in sheets if name != sheet]:
        text = f"Read the sheet {quote_text(sheet)}. The workbook also has {format_list(others)}."
        contents.notices.insert(0, make_read_notice(text))
    return replace(contents, sheets=sheets, sheet=sheet)


def _find_likeliest_sheet(
    read: Callable[[str], Contents], names: list[str]
) -> tuple[str, Contents]:
    """Return the first sheet with an outcome and a score, or else the closest to that."""
    best: tuple[tuple[int, int], str, Contents] | None = None
    errors: list[InputError] = []
    for name in names:
        try:
            contents = read(name)
        except StrayCellError:
            # This may be the sheet that the user means, so another must not stand in for it.
            raise
        except InputError as error:
            if isinstance(error, _UncalculatedError) and error.has_both_roles:
                raise
            errors.insert(0 if isinstance(error, _UncalculatedError) else len(errors), error)
            continue
        score = (_count_roles(contents.columns) * bool(len(contents.source)), len(contents.source))
        if best is None or score > best[0]:
            best = (score, name, contents)
        if score[0] == 2:
            break
    if best is None or (best[0][0] < 2 and errors and isinstance(errors[0], _UncalculatedError)):
        raise errors[0] if errors else InputError("The workbook has no sheet of data. Add one.")
    return best[1:]


def _count_roles(names: Collection[str]) -> int:
    """Return how many of an outcome and a score are among the column `names`."""
    has_label = any(vocabulary.get_label_rank(name) is not None for name in names)
    return has_label + any(map(vocabulary.is_model, names))


def _read_sheet(book: Any, file: IO[bytes], header_row: int | None, name: str) -> Contents:
    hidden_rows, uncalculated = [], []
    if zipfile.is_zipfile(file) and WORKBOOK_PATH in (archive := zipfile.ZipFile(file)).namelist():
        xml = SheetXml(archive, name)
        xml.check_extent()
        hidden_rows, uncalculated = xml.find_hidden_rows(), xml.find_uncalculated_cells()
        del xml
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged, hidden_rows = opendocument.scan_sheet(file, name)
    rows = [
        [cell.value if isinstance(cell, CellError) else format_cell(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A cell merged downwards shows its value beside each row, but stores it in the first.
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    for row_index, column_index in uncalculated:
        rows += [[] for _ in range(len(rows), row_index + 1)]
        rows[row_index] += [""] * (column_index + 1 - len(rows[row_index]))
        rows[row_index][column_index] = ""
    contents = read_grid(rows, header_row)

    kept = np.arange(len(contents.source)) if contents.kept_rows is None else contents.kept_rows
    row_numbers = kept + contents.first_row
    if uncalculated:
        row_indices, column_indices = np.transpose(uncalculated)
        # A row of formulas alone is now blank, and so is not among `row_numbers`.
        is_blank = np.array([not any(rows[index]) for index in row_indices])
        is_data = np.isin(row_indices + 1, row_numbers) | is_blank
        is_data &= row_indices + 1 >= contents.first_row
        _report_uncalculated(contents, name, set(column_indices[is_data].tolist()))
    if len(hidden := np.intersect1d(hidden_rows, row_numbers).astype(int)):
        text = Message(
            t"The analysis includes {format_count(len(hidden), 'row')} that the sheet hides "
            t"({format_row_list(hidden)}). To leave them out, set the same filter "
            t"here{Hint('filter')}."
        )
        export_text = "Rows that were hidden or filtered out in the spreadsheet are included."
        contents.notices.append(make_read_notice(text, warning=True, export_text=export_text))
    return contents


def _report_uncalculated(contents: Contents, sheet: str, column_indices: set[int]) -> None:
    """Warn of formulas without results; raise unless the outcome and score are elsewhere."""
    names = [name for name, index in contents.columns.items() if index in column_indices]
    if not names:
        return
    columns = format_list(names)
    problem = f"In the sheet {quote_text(sheet)}, formulas in {columns} have no saved result"
    advice = "Open the workbook in Excel or LibreOffice, recalculate it and save it."
    if _count_roles(names) or _count_roles(contents.columns) < 2:
        error = _UncalculatedError(f"{problem}. {advice}")
        error.has_both_roles = _count_roles(contents.columns) == 2
        raise error
    export_text = "Spreadsheet formulas without a saved result were read as blank."
    text = f"{problem}, and were read as blank. {advice}"
    contents.notices.append(make_read_notice(text, warning=True, export_text=export_text))
