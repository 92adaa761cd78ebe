"""Bytes to UTF-8."""

import math

lazy from charset_normalizer import from_bytes

from ...errors import Hint, InputError

_DEFAULT_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """Return `data` as UTF-8 without a byte-order mark, and the name of its original encoding."""
    # A table has too little prose for the library's statistics, which read UTF-8 "≥65" as Japanese.
    # These arguments disable them, so that the first encoding that decodes is used.
    match = from_bytes(
        data,
        cp_isolation=[encoding.lower().removesuffix("-sig")] if encoding else _DEFAULT_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        expected = f"the encoding {encoding!r}" if encoding else "a usual encoding"
        raise InputError(
            t"The file is not text in {expected}. Name its encoding{Hint('encoding')}, such as "
            t'cp1251 or shift_jis, or save it as "CSV UTF-8", Excel or Parquet.'
        )
    text = data if match.encoding == "utf_8" else str(match).encode()
    return text.removeprefix(b"\xef\xbb\xbf"), match.encoding
