"""An array of 1,000 person icons, coloured by confusion-matrix cell."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.counts import Counts
from .elements import formats
from .elements.markup import Tag, tag

ICONS = 1000
# In the order drawn: those with the condition come first, and the flagged before the cleared.
ORDER = ("tp", "fn", "fp", "tn")
_COLUMNS, _ROWS = 50, 20
_WIDTH, _HEIGHT = 10, 14
_PERSON = "M5 1.2a2.1 2.1 0 1 0 .01 0zM1.5 12.6V9.4a3.5 3.3 0 0 1 7 0v3.2z"


def build_icon_array(crowd: Counts, size: int, label: str) -> Tag:
    """Draw a patterned strip for each cell and row, so that a drag redraws only changed rows."""
    ends = np.cumsum([np.nan_to_num(getattr(crowd, cell)) for cell in ORDER], axis=0) * ICONS / size
    tile = {"width": _WIDTH, "height": _HEIGHT, "patternUnits": "userSpaceOnUse"}
    patterns = [tag("pattern", "", _draw_person(c), id=f"tl-icon-{c}", **tile) for c in ORDER]
    shapes = [
        tag("g", "", _draw_strips(start, end), stroke=f"url(#tl-icon-{cell})", data_cell=cell)
        for cell, start, end in zip(ORDER, (0 * ends[0], *ends[:-1]), ends, strict=True)
    ]
    defs = tag("defs", "", patterns)
    icons = tag("g", "", shapes, stroke_width=_HEIGHT, shape_rendering="crispEdges")
    view_box = f"0 0 {_COLUMNS * _WIDTH} {_ROWS * _HEIGHT}"
    return tag("svg", "tl-icons", defs, icons, viewBox=view_box, role="img", aria_label=label)


def build_icon(cell: str) -> Tag:
    """Return one icon, for a legend."""
    view_box = f"0 0 {_WIDTH} {_HEIGHT}"
    return tag("svg", "tl-icon", _draw_person(cell), viewBox=view_box, aria_hidden="true")


def _draw_person(cell: str) -> Tag:
    return tag("path", f"tl-person-{cell}", d=_PERSON)


def _draw_strips(*ends: Any) -> Iterator[Tag]:
    """Draw the icons between two `ends` in reading order, as one thick line in each row."""
    for row in range(_ROWS):
        left, right = (np.clip(end - row * _COLUMNS, 0, _COLUMNS) * _WIDTH for end in ends)
        if np.any(left < right):
            x1, x2 = (formats.format_each(x, "{:g}".format, 0) for x in (left, right))
            middle = (row + 0.5) * _HEIGHT
            yield tag("line", "", x1=x1, x2=x2, y1=f"{middle:g}", y2=f"{middle:g}")
