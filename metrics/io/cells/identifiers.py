"""Encode identifiers as integer codes, in less memory than one hash table takes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array, count_distinct
from .numbers import clear_missing_markers, decode_dictionary, is_text

_MAX_UNPARTITIONED_ROWS = 2_000_000


def encode_identifiers(cells: pa.ChunkedArray) -> Array:
    """Return a code per row: equal for equal identifiers, and -1 for a missing one."""
    cells = decode_dictionary(cells)
    if is_text(cells):
        numbers = _extract_serial_numbers(cells)
        if numbers is None:
            cleaned = pa.chunked_array(map(clear_missing_markers, cells.chunks), cells.type)
            return _encode_by_hashing(cleaned)
        cells = numbers
    if pa.types.is_integer(cells.type) and not cells.null_count:
        low, high = (bound.as_py() for bound in pc.min_max(cells).values())
        if low >= 0 and high < 2**63 and high - low < 2 * len(cells):
            # Serial numbers are codes already.
            parts = [(part.to_numpy() - low).astype(np.int32) for part in cells.chunks]
            return np.concatenate(parts)
    if pa.types.is_floating(cells.type):
        is_known = ~np.isnan(cells.to_numpy())
    else:
        is_known = cells.is_valid().to_numpy()
    codes = np.full(len(cells), -1, dtype=np.int32)
    known_cells = (cells if is_known.all() else cells.filter(is_known)).to_numpy()
    codes[is_known] = _encode_by_sorting(known_cells)
    return codes


def has_repeats(codes: Array) -> bool:
    """Return whether any code other than -1 occurs twice."""
    known = codes if codes.min(initial=0) >= 0 else codes[codes >= 0]
    return count_distinct(known) < len(known)


def _extract_serial_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Return the numbers in identifiers such as P0017, if the mapping is one to one."""
    match = None if cells.null_count else re.fullmatch(r"(\D*)[0-9]+", cells[0].as_py())
    if match is None:
        return None
    prefix, parts, widths, is_padded = match[1].encode(), [], set(), False
    for digits in filter(len, cells.chunks):
        if prefix:
            if not pc.all(pc.starts_with(digits, prefix)).as_py():
                return None
            digits = pc.binary_slice(digits.cast(pa.large_binary()), len(prefix), 1 << 30)
            digits = digits.view(pa.large_string())
        lengths = pc.binary_length(digits)
        widths |= {bound.as_py() for bound in pc.min_max(lengths).values()}
        if max(widths) > 18 or not pc.all(pc.ascii_is_decimal(digits)).as_py():
            return None
        has_leading_zero = pc.and_(pc.starts_with(digits, "0"), pc.greater(lengths, 1))
        is_padded = is_padded or pc.any(has_leading_zero).as_py()
        parts.append(digits.cast(pa.int64()))
    # "007" and "7" are two patients.
    return None if is_padded and len(widths) > 1 else pa.chunked_array(parts)


def _encode_by_sorting(values: Array) -> Array:
    order = np.argsort(values)
    values = values[order]
    codes = np.zeros(len(values), dtype=np.int32)
    codes[order[1:]] = np.cumsum(values[1:] != values[:-1], dtype=np.int32)
    return codes


def _encode_by_hashing(cells: pa.ChunkedArray) -> Array:
    if len(cells) <= _MAX_UNPARTITIONED_ROWS:
        return _hash_cells(cells)
    # Partitioning by the last byte keeps each hash table small.
    chunk_partitions = [_extract_last_bytes(part) % 16 for part in cells.chunks if len(part)]
    partitions = np.concatenate(chunk_partitions)
    codes, code_count = np.empty(len(cells), dtype=np.int32), 0
    for partition in range(16):
        is_member = partitions == partition
        if is_member.any():
            own_codes = _hash_cells(cells.filter(is_member))
            codes[is_member] = np.where(own_codes < 0, -1, own_codes + code_count)
            code_count += int(own_codes.max()) + 1
    return codes


def _extract_last_bytes(cells: pa.Array) -> Array:
    last = pc.binary_slice(cells.fill_null("?").cast(pa.large_binary()), -1)
    return np.frombuffer(last.buffers()[2], dtype=np.uint8, count=len(cells))


def _hash_cells(cells: pa.ChunkedArray) -> Array:
    parts = cells.dictionary_encode().chunks
    return np.concatenate([part.indices.fill_null(-1).to_numpy() for part in parts])
