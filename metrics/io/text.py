"""Formatting and comparison of cell text."""

import datetime
import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from ..dataset.normalization import normalize_name

# In lower case. In a score they are unreadable, not missing: the formula needs correcting.
SPREADSHEET_ERRORS = frozenset(
    {"#value!", "#div/0!", "#ref!", "#name?", "#num!", "#spill!", "#calc!", "#error!"}
)
# In lower case. They mean "no value" in a label, score or identifier, but never in a group.
MISSING_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "(missing)"}
    | {"#n/a", "#null!", "<na>", "\\n", ".", "-", "--", "–", "—", "?"}
    | SPREADSHEET_ERRORS
)

_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?\s?%?")


def looks_numeric(text: str) -> bool:
    return _NUMBER.fullmatch(text.strip()) is not None


def format_cell(value: object) -> str:
    """Return `value` as a CSV file would hold it. Floats keep every digit."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def make_natural_sort_key(text: str) -> tuple[float, list[tuple[int, str]]]:
    """Return a sort key that orders "site 2" before "site 10"."""
    number = float(text) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) else np.inf
    parts = re.findall(r"([0-9]{1,18})|([^0-9]+)", normalize_name(text))
    return number, [(int(digits) if digits else 10**18, word) for digits, word in parts]


def find_name(name: str, names: Collection[str]) -> str | None:
    """Return the item of `names` that equals `name`, ignoring case and spacing if necessary."""
    key = normalize_name(name)
    return name if name in names else next((n for n in names if normalize_name(n) == key), None)


def ensure_list(value: Any) -> list[Any]:
    is_scalar = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    return [value] if is_scalar else list(value)


def quote_text(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def format_list(texts: Iterable[str], max_count: int = 12) -> str:
    texts = list(texts)
    rest = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return ", ".join(map(quote_text, texts[:max_count])) + rest


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_row_list(numbers: Iterable[int]) -> str:
    numbers = list(numbers)
    rest = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"row{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers[:5]))}{rest}"
