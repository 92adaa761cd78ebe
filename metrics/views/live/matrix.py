"""The confusion matrix card."""

from typing import Any

import numpy as np

from ...core.counts import Counts
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card
from ..elements.track import format_track_position
from ..wording import CELL_NAMES, CELL_TERMS, describe_weighting


@np.errstate(all="ignore")
def build_matrix(counts: Counts, aside: Any = None, *, test_ids: bool = True) -> Tag:
    """Pass `test_ids=False` for a second matrix on the same page."""
    observed = counts.observed if counts.weighting else None

    def build_cell(name: str, total_name: str) -> Tag:
        count = getattr(counts, name)
        fraction = count / getattr(counts, total_name)
        test_id = f"count-{name}" if test_ids else None
        return tag(
            "td",
            f"tl-cell tl-{name}",
            span("tl-cell-name", CELL_NAMES[name], title=CELL_TERMS[name]),
            span("tl-count", formats.format_count(count), data_testid=test_id),
            observed
            and span("tl-small", formats.format_count(getattr(observed, name)), " observed"),
            span("tl-small", formats.format_percent(fraction), f" of {total_name}"),
            div("tl-share", style={"background-size": format_track_position(fraction)}),
        )

    def build_row(name: str, total_name: str, *cells: str) -> Tag:
        size = span("tl-small", formats.format_count(getattr(counts, total_name)))
        header = tag("th", "", span("", name, " ", size), scope="row")
        return tag("tr", "", header, [build_cell(cell, total_name) for cell in cells])

    heads = [tag("th", "", name, scope="col") for name in ("Flagged", "Cleared")]
    head = tag("thead", "", tag("tr", "", tag("td"), heads))
    positive_row = build_row("Positive", "positives", "tp", "fn")
    negative_row = build_row("Negative", "negatives", "fp", "tn")
    grid = tag("table", "tl-matrix", head, tag("tbody", "", positive_row, negative_row))
    note = observed and tag("p", "tl-note", describe_weighting(counts), data_testid="weighting")
    title = "Estimated confusion matrix" if observed else "Confusion matrix"
    return build_card(title, grid, note, aside=aside, classes="tl-matrix-card")
