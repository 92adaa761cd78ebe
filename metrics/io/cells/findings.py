"""Cells that list several findings, such as "Effusion|Mass"."""

from collections.abc import Collection

import numpy as np

from ...core.arrays import Array
from ...dataset.normalization import normalize_whitespace
from ..text import MISSING_MARKERS, format_cell
from . import labels
from .column import Column

DELIMITERS = ("|", ";", ",")
_BLANK_KEYS = (MISSING_MARKERS | labels.UNKNOWN_WORDS) - {"none", "nil"}


def split_cells(column: Column, delimiter: str) -> list[dict[str, str] | None]:
    """Return the findings, by class key, of each distinct cell of `column`. None is a blank."""

    def split_text(text: str) -> dict[str, str] | None:
        if labels.get_class_key(text) in _BLANK_KEYS:
            return None
        # A list that Python or JSON wrote has brackets and quotes.
        names = (normalize_whitespace(part).strip("[]{}'\" ") for part in text.split(delimiter))
        return {labels.get_class_key(name): name for name in names if name}

    if delimiter not in column.findings:
        texts = map(format_cell, (*column.encoded[1].to_pylist(), None))
        column.findings[delimiter] = list(map(split_text, texts))
    return column.findings[delimiter]


def list_findings(column: Column, delimiter: str) -> dict[str, str]:
    """Return the spelling of every finding in `column`, by class key."""
    return {**cell for cell in split_cells(column, delimiter) if cell}


def encode_states(column: Column, delimiter: str, keys: Collection[str]) -> Array:
    """Return POSITIVE for each row that lists one of `keys`, else NEGATIVE, or MISSING if blank."""
    states = [
        labels.MISSING if cell is None else not cell.keys().isdisjoint(keys)
        for cell in split_cells(column, delimiter)
    ]
    return np.array(states, dtype=np.int8)[column.encoded[0]]
