"""Markup that the report's sections share."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ..blocks import Block, Bullets, Chart, Heading, Labelled, Table
from ..elements import parts
from ..elements.markup import Tag, div, tag

_MAX_TRANSPOSED_COLUMNS = 3


def build_block(block: Block) -> Tag | None:
    match block:
        case Heading(text, level):
            return tag(f"h{level}", "", text)
        case Bullets(items):
            return build_bullets(map(_build_text, items))
        case Table(header=header, title=title):
            return div("tl-card", parts.build_table(header, block.format_rows(), title or "Table"))
        case Chart(build=build_plot):
            return parts.build_chart_card(build_plot())
    return build_paragraph(_build_text(block))


def build_paragraph(*children: Any) -> Tag:
    return tag("p", "rp-text", children)


def build_note(*children: Any) -> Tag:
    return tag("p", "tl-note", children)


def build_labelled_text(label: str, text: str) -> list[Any]:
    return [tag("strong", "", label, " "), text]


def build_bullets(items: Iterable[Any]) -> Tag | None:
    entries = [tag("li", "", item) for item in items]
    return tag("ul", "rp-list", entries) if entries else None


def build_facts(facts: Mapping[str, Any]) -> Tag:
    """Return a definition list, without the entries whose value is empty."""
    rows = [div("", tag("dt", "", k), tag("dd", "", value)) for k, value in facts.items() if value]
    return tag("dl", "rp-facts", rows)


def build_transposed_table(frame: pd.DataFrame, label: str) -> list[Tag]:
    """Return `frame` with its rows as columns, split into tables that fit the width of a page."""
    cards = []
    for start in range(0, len(frame), _MAX_TRANSPOSED_COLUMNS):
        chunk = frame[start : start + _MAX_TRANSPOSED_COLUMNS].T.reset_index()
        header, *rows = chunk.itertuples(index=False)
        cards.append(div("tl-card rp-even", parts.build_table(header, rows, label)))
    return cards


def arrange_in_pairs(cards: list[Tag]) -> Tag:
    """Put each pair of cards in its own grid, so that a page can break between pairs."""
    return div("tl-stack", [div("tl-grid", cards[i : i + 2]) for i in range(0, len(cards), 2)])


def _build_text(text: str | Labelled) -> Any:
    return build_labelled_text(text.label, text.text) if isinstance(text, Labelled) else text
