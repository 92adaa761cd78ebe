"""The names of two metrics: recall and precision, or sensitivity and PPV.

The active choice is a context variable, so concurrent sessions of one server are independent.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Terms = Literal["ml", "clinical"]

_ACTIVE_TERMS: ContextVar[Terms] = ContextVar("terms", default="ml")
_CLINICAL_NAMES = {"recall": "sensitivity", "precision": "PPV"}
_CLINICAL_NAMES |= {"Recall": "Sensitivity", "Precision": "PPV"}
_ML_NAMES = {"sensitivity": "recall", "PPV": "precision"}
# Average precision is the name of another metric.
_ML_PATTERN = re.compile(r"(?<![Aa]verage )\b(?:[Rr]ecall|[Pp]recision)\b")
_CLINICAL_PATTERN = re.compile(r"\b(?:sensitivity|PPV)\b")
# The two positions of a metric's name in the output of `describe_goal`. Column names are elsewhere.
_NAME = "(?:recall|precision|sensitivity|PPV)"
_GOAL_PATTERN = re.compile(rf"(?<=^The highest ){_NAME}\b|\b{_NAME}(?= of at (?:least|most) )")


def get_terms() -> Terms:
    return _ACTIVE_TERMS.get()


def set_terms(terms: Terms) -> None:
    """Activate `terms` for the rest of the current thread or context."""
    _ACTIVE_TERMS.set(terms)


@contextmanager
def use_terms(terms: Terms) -> Iterator[None]:
    with _ACTIVE_TERMS.set(terms):
        yield


def translate_terms(literal: str) -> str:
    """Rename recall and precision in `literal` to the active terms. Never pass user input."""
    if get_terms() == "ml":
        return literal
    return _ML_PATTERN.sub(lambda match: _CLINICAL_NAMES[match[0]], literal)


def translate_synonyms(literal: str) -> str:
    """Replace each synonym in `literal` that is the active name with the inactive name."""
    if get_terms() == "ml":
        return literal
    return _CLINICAL_PATTERN.sub(lambda match: _ML_NAMES[match[0]], literal)


def translate_rationale(rationale: str, terms: Terms) -> str:
    """Rename the metrics in a generated `rationale`, which may be in either terms, to `terms`."""
    names = _CLINICAL_NAMES if terms == "clinical" else _ML_NAMES
    return _GOAL_PATTERN.sub(lambda match: names.get(match[0], match[0]), rationale)


def translate_key(key: str) -> str:
    """Rename a column that is named after a JSON key, such as "recall_low", to the active terms."""
    name, separator, suffix = key.partition("_")
    is_renamed = name in ("recall", "precision")
    return translate_terms(name).lower() + separator + suffix if is_renamed else key
