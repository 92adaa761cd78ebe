"""A preview of the first rows of a table."""

import pandas as pd

from ..io import Table
from .elements import parts
from .elements.markup import Tag

_MIN_ROWS, _MAX_ROWS = 3, 50
# A browser lays out every cell, so a wide table shows fewer rows.
_MAX_CELLS = 1000


def build_preview_card(table: Table) -> Tag:
    row_count = max(min(_MAX_CELLS // len(table.columns), _MAX_ROWS), _MIN_ROWS)
    frame = table.get_rows(range(min(row_count, len(table))))
    rows = [["" if pd.isna(x) is True else str(x) for x in row] for row in frame.itertuples()]
    grid = parts.build_table(["Row", *frame.columns], rows, "The first rows")
    aside = f"The first {len(rows):,} of {len(table):,} rows"
    return parts.build_card(table.name, grid, aside=aside, classes="tl-preview")
