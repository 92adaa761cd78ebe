"""An estimate and its interval on a horizontal track.

Tracks use SVG lines because moving their ends triggers no style recalculation in the browser.
"""

from typing import Any

import numpy as np

from .formats import format_each
from .markup import Tag, tag


def format_track_position(fractions: Any, digits: int = 1) -> Any:
    """Format positions in [0, 1] as percentages of the track. NaN becomes 0."""
    return format_each(np.clip(np.nan_to_num(fractions), 0, 1) * 100, "{:g}%".format, digits)


def draw_segment(classes: str, start: Any, end: Any) -> Tag:
    return tag("line", classes, x1=start, x2=end, y1="8", y2="8")


def draw_tick(classes: str, x: Any, half_height: int = 8) -> Tag:
    return tag("line", classes, x1=x, x2=x, y1=8 - half_height, y2=8 + half_height)


def build_track(value: Any, low: Any, high: Any, *behind: Tag) -> Tag:
    axis, bar = draw_segment("tl-axis", "0", "100%"), draw_segment("tl-bar", low, high)
    return tag("svg", "tl-track", axis, behind, bar, draw_tick("", value), aria_hidden="true")


MIDDLE = draw_tick("tl-middle", "50%", half_height=5)
