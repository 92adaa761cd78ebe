"""Parse a column as numbers, in any locale's notation."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array
from ..text import MISSING_MARKERS, SPREADSHEET_ERRORS

_PLAIN = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_DECIMAL_COMMA = r"(?i)^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+(e[-+]?\d+)?$"
_COMMA_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
POINT_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+$"
CELL_PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"
_SPACE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$"


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Array  # floats; NaN where a cell is missing or unreadable
    # Indices of text that is neither a number nor a missing marker.
    unreadable: Array = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    percent: bool = False
    decimal_comma: bool = False

    @property
    def are_whole(self) -> bool:
        return np.array_equal(self.values, np.floor(self.values), equal_nan=True)


def parse_numbers(cells: pa.ChunkedArray, *, decimal_comma: bool | None = None) -> Numbers:
    """Parse `cells`. `decimal_comma` resolves values such as 1,234 if no other cell does."""
    cells = decode_dictionary(cells)
    if pa.types.is_floating(cells.type):
        return Numbers(cells.to_numpy())
    if not is_text(cells):
        return Numbers(_cast_to_floats(cells))
    with suppress(pa.ArrowInvalid):
        return Numbers(_parse_plain_floats(cells))
    if decimal_comma and not _match_substring(cells[:200], ".").any():
        with suppress(pa.ArrowInvalid):
            # Points become commas too, which fails the cast and leaves them to `_parse_formatted`.
            swapped = pa.chunked_array(map(_swap_marks, cells.chunks), cells.type)
            return Numbers(_parse_plain_floats(swapped), decimal_comma=True)
    return _parse_formatted(cells, decimal_comma)


def _parse_plain_floats(cells: pa.ChunkedArray) -> Array:
    """Parse `cells`; raise ArrowInvalid unless each is a plain number or empty."""
    if not pc.min(pc.binary_length(cells)).as_py():
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    # A failing cast is slow, so try a few cells before the whole column.
    cells[:200].cast(pa.float64())
    return _cast_to_floats(cells)


def _swap_marks(cells: pa.Array) -> pa.Array:
    validity, offsets, data = cells.buffers()
    swapped = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    buffers = [validity, offsets, swapped]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)


def _cast_to_floats(cells: pa.ChunkedArray) -> Array:
    """Cast `cells` chunk by chunk, which halves the peak memory."""
    values, start = np.empty(len(cells)), 0
    for part in cells.chunks:
        values[start : start + len(part)] = part.cast(pa.float64(), safe=False).to_numpy(False)
        start += len(part)
    return values


def decode_dictionary(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def clear_missing_markers(
    cells: pa.ChunkedArray, markers: frozenset[str] = MISSING_MARKERS
) -> pa.ChunkedArray:
    """Return trimmed `cells`, with nulls for `markers`."""
    trimmed = pc.utf8_trim(cells, CELL_PADDING)
    cells = cells if trimmed.equals(cells) else trimmed
    is_marker = pc.is_in(pc.ascii_lower(cells), pa.array(sorted(markers), cells.type))
    return pc.if_else(is_marker, None, cells) if pc.any(is_marker).as_py() else cells


def match_pattern(cells: pa.ChunkedArray, pattern: str) -> Array:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy()


def _match_substring(cells: pa.ChunkedArray, text: str) -> Array:
    return pc.match_substring(cells, text).fill_null(False).to_numpy()


def _parse_formatted(cells: pa.ChunkedArray, comma_hint: bool | None) -> Numbers:
    cells = clear_missing_markers(cells, MISSING_MARKERS - SPREADSHEET_ERRORS)
    with suppress(pa.ArrowInvalid):
        return Numbers(_parse_plain_floats(cells))
    is_filled = cells.is_valid().to_numpy()

    if not pc.all(pc.string_is_ascii(cells)).as_py():
        # Normalising would turn 10² into 102.
        cells = pc.utf8_normalize(pc.replace_substring_regex(cells, r"\p{No}", "?"), "NFKC")
        cells = pc.replace_substring_regex(cells, "^[−–]", "-")
    has_percent_sign = pc.ends_with(cells, "%").fill_null(False).to_numpy()
    if has_percent_sign.any():
        cells = pc.utf8_rtrim(cells, "% ")
    is_spaced = match_pattern(cells, _SPACE_THOUSANDS)
    if is_spaced.any():
        cells = pc.if_else(is_spaced, pc.replace_substring_regex(cells, "[ '’]", ""), cells)
    cells, decimal_comma = _resolve_commas(cells, comma_hint)

    is_readable = match_pattern(cells, _PLAIN)
    values = pc.if_else(is_readable, cells, None).cast(pa.float64()).to_numpy()
    # 83% beside 0.83 could be either scale, so the rarer form is unreadable. Zero suits both.
    is_nonzero = is_readable & (values != 0)
    has_percent = has_percent_sign[is_readable].any()
    percent = bool(has_percent and 2 * has_percent_sign[is_nonzero].sum() >= is_nonzero.sum())
    is_readable = is_readable & ~(is_nonzero & (has_percent_sign != percent))
    unreadable = np.flatnonzero(is_filled & ~is_readable)
    return Numbers(np.where(is_readable, values, np.nan), unreadable, percent, decimal_comma)


def _resolve_commas(cells: pa.ChunkedArray, hint: bool | None) -> tuple[pa.ChunkedArray, bool]:
    """Return `cells` with decimal points, and whether they had decimal commas.

    Cells that could mean two numbers become unreadable.
    """
    if not _match_substring(cells, ",").any():
        return cells, False
    as_decimal = match_pattern(cells, _DECIMAL_COMMA)
    as_thousands = match_pattern(cells, _COMMA_THOUSANDS)
    has_point = _match_substring(cells, ".")
    only_decimal = (as_decimal & ~as_thousands).any()
    only_thousands = (as_thousands & ~as_decimal).any()
    if not only_thousands and has_point.any():
        is_plain = has_point & match_pattern(cells, _PLAIN)
        only_thousands = (is_plain & ~match_pattern(cells, POINT_THOUSANDS)).any()
    if only_decimal or (hint and not only_thousands):
        rewritten = pc.replace_substring(cells, ".", "") if has_point.any() else cells
        is_ambiguous = match_pattern(cells, POINT_THOUSANDS) if has_point.any() else has_point
        cells = pc.if_else(as_decimal, pc.replace_substring(rewritten, ",", "."), cells)
        return pc.if_else(is_ambiguous, "?", cells), bool(as_decimal.any())
    if only_thousands or hint is False:
        return pc.if_else(as_thousands, pc.replace_substring(cells, ",", ""), cells), False
    return cells, False
