"""Facts about an .xlsx sheet that the workbook parser does not report."""

import re
import zipfile
from pathlib import PurePosixPath
from xml.etree.ElementTree import fromstring

from ...errors import InputError
from ..limits import LIMITS
from ..text import quote_text

WORKBOOK_PATH = "xl/workbook.xml"
# The parser allocates the whole bounding rectangle of the filled cells. Above the floor, that may
# be at most this many times their number.
_MAX_SPARSITY, _SPARSITY_FLOOR = 20, 1_000_000

_FILLED_CELL = re.compile(rb'<c\b[^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>(?!</c>)')
_FORMULA_CELL = re.compile(rb"<c\b([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?")
_HIDDEN_ROW = re.compile(rb'<row\b(?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')


class StrayCellError(InputError):
    """A cell far outside the table makes a sheet too large to parse."""


class SheetXml:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._name = name
        self._workbook = archive.read(WORKBOOK_PATH)
        sheet_elements = fromstring(self._workbook).iterfind(".//{*}sheet")
        sheet = next(s for s in sheet_elements if s.get("name") == name)
        link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
        self._xml = archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))
        # Some writers put every element in a namespace prefix.
        if prefix := re.search(rb"<(\w+:)worksheet\b", self._xml[:4096]):
            self._xml = re.sub(rb"(</?)" + prefix[1], rb"\1", self._xml)

    def check_extent(self) -> None:
        """Raise StrayCellError, naming the cell, if the sheet is mostly empty and very large."""
        filled_count = self._xml.count(b"</c>")
        limit = min(LIMITS.sheet_cells, max(_SPARSITY_FLOOR, _MAX_SPARSITY * filled_count))
        # The declared range also covers cells that are only formatted, so it is an upper bound.
        declared = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"', self._xml[:4096])
        if declared and _parse_column(declared[1]) * int(declared[2]) <= limit:
            return
        last_rows = {match[1]: int(match[2]) for match in _FILLED_CELL.finditer(self._xml)}
        corners = [(row, _parse_column(letters), letters) for letters, row in last_rows.items()]
        if corners and max(corners)[0] * max(column for _, column, _ in corners) > limit:
            extremes = (max(corners), max(corners, key=lambda corner: corner[1]))
            cells = dict.fromkeys(f"{letters.decode()}{row}" for row, _, letters in extremes)
            raise StrayCellError(
                f"The sheet {quote_text(self._name)} reaches cell {' and '.join(cells)}, past the "
                f"limit of {limit:,} cells for its content. Delete stray cells, or save it as CSV."
            )

    def find_hidden_rows(self) -> list[int]:
        """Return the row numbers hidden by a filter or by hand."""
        return list(map(int, _HIDDEN_ROW.findall(self._xml))) if b"hidden=" in self._xml else []

    def find_uncalculated_cells(self) -> list[tuple[int, int]]:
        """Return the row and column indices of formulas that have no cached result."""
        formulas = _FORMULA_CELL.findall(self._xml) if b"</f>" in self._xml else []
        # XlsxWriter stores 0 as every result, and asks Excel to calculate on opening.
        recalculates_on_load = b'fullCalcOnLoad="1"' in self._workbook
        has_placeholders = recalculates_on_load and all(value == b"0" for _, value in formulas)
        references = (
            re.search(rb'\br="([A-Z]+)(\d+)"', attributes)
            for attributes, value in formulas
            # A formula whose result is empty text has the type "str".
            if has_placeholders or not (value or b't="str"' in attributes)
        )
        return [(int(match[2]) - 1, _parse_column(match[1]) - 1) for match in references if match]


def _parse_column(letters: bytes) -> int:
    """Return the column number of `letters`: A is 1, and AA is 27."""
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
