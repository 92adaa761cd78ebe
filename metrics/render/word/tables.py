"""Word tables whose columns fit the page, so that no word or interval is broken."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from ...core.arrays import Array
from ...views.blocks import Table
from .markup import add_element, add_text, clean_text
from .template import CELL_PADDING, TABLE_FONT_SIZE

# The header, then the body.
type Rows = list[list[str]]

_INTERVAL = re.compile(r" (\([^()\s]+ to [^()\s]+\):?)")
_WORD = re.compile(r"\([^()\s]+ to [^()\s]+\):?|[^ \n]+")
_NUMBER = re.compile(r"[-+−<>]?[\d.,]+%?(?: points)?(?: \(.*| to .*)?|–|Withheld|Reference")
# In points. A longer word, such as a hash, may break.
_MAX_WORD_WIDTH = 110
_INDENT = 8
# A longer table may run over the end of a page.
_MAX_UNBROKEN_ROWS = 16
# Upper bounds on Arial's character widths, in ems. Other characters take 0.58.
_EMS = dict.fromkeys(" .,:;()[]/!'-fijlrtI", 0.34) | dict.fromkeys("%@mwMW", 0.95)


def split_columns(table: Table, page_width: float) -> Iterator[Rows]:
    """Yield parts of `table` that fit `page_width` points. Each repeats the first column."""
    rows = [list(map(str, table.header)), *table.format_rows()]
    minimum = _measure_columns(rows)[0]
    for part_count in range(1, max(len(minimum), 2)):
        parts = [[0, *part] for part in np.array_split(np.arange(1, len(minimum)), part_count)]
        if all(minimum[part].sum() <= page_width for part in parts):
            break
    for part in parts:
        yield [[row[index] for index in part] if len(row) > 1 else row for row in rows]


def add_table(
    document: Document, rows: Rows, page_width: float, title: str, *, has_note: bool
) -> None:
    minimum, maximum = _measure_columns(rows)
    widths = maximum * page_width / maximum.sum()
    if maximum.sum() > page_width:
        # Share the spare width equally, so that short cells such as counts are the last to wrap.
        widths, spare = minimum.copy(), page_width - minimum.sum()
        for rank, index in enumerate(np.argsort(maximum - minimum)):
            extra = min(maximum[index] - minimum[index], spare / (len(widths) - rank))
            widths[index] += extra
            spare -= extra
    table = document.add_table(0, len(widths), "Paper Table")
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    add_element(table._tbl.tblPr, "tblCaption", val=clean_text(title))
    description = f"{len(rows) - 1} rows, with the columns: {'; '.join(rows[0])}"
    add_element(table._tbl.tblPr, "tblDescription", val=clean_text(description))
    body = [row for row in rows[1:] if len(row) == len(widths)]
    is_numeric = [
        index > 0 and _is_numeric([row[index] for row in body]) for index in range(len(widths))
    ]
    has_subheadings = len(body) < len(rows) - 1
    for row_index, texts in enumerate(rows):
        row = table.add_row()
        properties, cells = row._tr.get_or_add_trPr(), row.cells
        add_element(properties, "cantSplit")
        if row_index == 0:
            add_element(properties, "tblHeader")
        if is_subheading := len(texts) < len(widths):
            cells = (cells[0].merge(cells[-1]),)
        is_heading, remaining_count = is_subheading or row_index == 0, len(rows) - 1 - row_index
        is_kept = (
            is_heading or len(rows) <= _MAX_UNBROKEN_ROWS or min(row_index, remaining_count) <= 2
        )
        for index, (cell, text) in enumerate(zip(cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            # Assigning by name would search the styles once for each cell.
            paragraph._p.style = "TableHeading" if is_heading else "TableText"
            layout = paragraph.paragraph_format
            layout.keep_with_next = (is_kept if remaining_count else has_note) or None
            if is_numeric[index]:
                layout.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            elif index == 0 and has_subheadings and not is_heading:
                layout.left_indent = Pt(_INDENT)
            is_wrapped = widths[index] < maximum[index] - 0.01
            add_text(paragraph, _INTERVAL.sub(r"\n\1", text) if is_wrapped else text)


def _is_numeric(texts: Sequence[str]) -> bool:
    """Return whether most cells that are not blank are numbers, or placeholders for them."""
    return 2 * sum(bool(_NUMBER.fullmatch(text)) for text in texts) > sum(map(bool, texts))


def _measure_columns(rows: Rows) -> tuple[Array, Array]:
    """Return each column's width in points with every possible line break, and with none."""
    columns = list(zip(*(row for row in rows if len(row) == len(rows[0])), strict=True))
    words = [[word for text in column for word in _WORD.findall(text)] for column in columns]
    minimum = np.minimum([_measure_longest(column) for column in words], _MAX_WORD_WIDTH)
    maximum = np.array([_measure_longest("\n".join(column).split("\n")) for column in columns])
    padding = 2 * CELL_PADDING.pt + _INDENT * (np.arange(len(columns)) == 0)
    return minimum + padding, np.minimum(maximum, 3.5 * _MAX_WORD_WIDTH) + padding


def _measure_longest(texts: Sequence[str]) -> float:
    def measure_character(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.0
        return _EMS.get(character, 0.76 if character.isupper() else 0.58)

    # The margin allows for bold headers.
    ems = max((sum(map(measure_character, text)) for text in set(texts)), default=0)
    return 1.04 * TABLE_FONT_SIZE * ems
