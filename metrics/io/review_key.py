"""The key on each row of a review list, which holds what a reviewer must not see.

A key is masked, not encrypted: it cannot be read by eye, and needs no second file to decode.
"""

import base64
import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import PositiveInt, TypeAdapter

# The format's version. It also stops a spreadsheet from reading a key as a number or formula.
KEY_PREFIX = "TL1"
_CHECKSUM_BYTES = 8


class ListHeader(NamedTuple):
    """What all keys of one list share. Each repeats it, so that any row may be deleted."""

    sample_digest: str
    population_size: PositiveInt
    threshold: float
    models: tuple[str, ...]  # the planned model is first
    lower_is_positive: tuple[str, ...]
    percentages: tuple[str, ...]
    groups: tuple[str, ...]
    unconfirmed_groups: tuple[str, ...]


class ReviewKey(NamedTuple):
    header: ListHeader
    item: int
    band: int
    band_size: PositiveInt
    patient: int | None  # None unless patients repeat
    scores: tuple[float | None, ...]
    groups: tuple[str | None, ...]


_ADAPTER = TypeAdapter(ReviewKey)


def encode_keys(keys: Sequence[ReviewKey]) -> list[str]:
    """Return texts of equal length, in which equal fields leave no equal characters."""
    payloads = [_ADAPTER.dump_json(key) for key in keys]
    length, texts = max(map(len, payloads)), []
    for payload in payloads:
        checksum = _compute_checksum(padded := payload.ljust(length))
        masked = checksum + _apply_mask(padded, checksum)
        texts.append(KEY_PREFIX + base64.urlsafe_b64encode(masked).decode())
    return texts


def decode_key(text: str) -> ReviewKey:
    """Return the key in `text`. Raise ValueError if it was changed."""
    masked = base64.urlsafe_b64decode(text.removeprefix(KEY_PREFIX))
    checksum = masked[:_CHECKSUM_BYTES]
    payload = _apply_mask(masked[_CHECKSUM_BYTES:], checksum)
    if _compute_checksum(payload) != checksum:
        raise ValueError("The key's checksum does not match its content.")
    return _ADAPTER.validate_json(payload)


def _compute_checksum(payload: bytes) -> bytes:
    return hashlib.shake_256(payload).digest(_CHECKSUM_BYTES)


def _apply_mask(data: bytes, seed: bytes) -> bytes:
    mask = hashlib.shake_256(seed).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))
