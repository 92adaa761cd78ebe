"""Normalization of text, for comparing column names and values."""

import re
import unicodedata
from collections.abc import Collection

_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff\x1a"))
_LABEL_WORDS = frozenset(
    {"y", "ytrue", "true", "truth", "ground", "gt", "gold", "actual", "observed", "label", "labels"}
    | {"outcome", "target", "has", "is"}
)
_NO_FINDING = ("no finding", "no findings", "no abnormality", "normal", "healthy", "none")


def normalize_whitespace(text: str) -> str:
    """Collapse whitespace and remove invisible characters."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def normalize_name(text: str) -> str:
    """Return a key that ignores case, spacing and Unicode form."""
    return unicodedata.normalize("NFKC", normalize_whitespace(text)).casefold().replace("−", "-")


def normalize_value(text: str) -> str:
    """Return the key of `normalize_name`, without a full stop that follows a letter."""
    key = normalize_name(text)
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def split_words(name: str) -> tuple[str, ...]:
    """Split a name such as "patientID" or "Patient ID" into lower-case words."""
    spaced = normalize_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced))


def find_most_similar(name: str, names: Collection[str]) -> str:
    """Return `name` if it is in `names`, or else the first item with the fewest differing words."""
    if name in names:
        return name
    words = set(split_words(name))
    return min(names, key=lambda other: len(words ^ set(split_words(other))))


def means_no_finding(name: str) -> bool:
    """Return whether the outcome `name`, such as "No Finding", is the absence of the others."""
    return " ".join(remove_label_words(split_words(name))) in _NO_FINDING


def remove_label_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return what a column of outcomes is about: "effusion" for "y_true_effusion"."""
    return tuple(word for word in words if word not in _LABEL_WORDS)
