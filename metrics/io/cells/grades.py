"""Ordered categories, such as Low, Medium and High, as scores."""

import re

import numpy as np

from ...dataset.normalization import normalize_name
from .column import Column
from .labels import UNKNOWN_WORDS, get_class_key, get_known_classes
from .numbers import Numbers

# Each from lowest to highest. The first that contains every category of a column is used.
_SCALES = [
    scale.split(",")
    for middle in ("medium", "moderate", "intermediate", "med", "mid", "average")
    for scale in (
        f"low,{middle},high",
        f"very low,low,{middle},high,very high",
        f"none,minimal,very low,low,{middle},elevated,high,very high,critical,extreme",
    )
] + [
    ["none", "mild", "moderate", "severe", "very severe", "critical"],
    ["green", "amber", "red"],
    ["green", "yellow", "orange", "red"],
    ["very unlikely", "unlikely", "possible", "likely", "very likely"],
    ["unlikely", "possible", "probable", "definite"],
]


def _normalize_grade(text: str) -> str:
    words = re.split(r"[\s_]+|-(?=risk)", normalize_name(text))
    return " ".join(word for word in words if word != "risk")


def find_grade_order(column: Column) -> tuple[str, ...]:
    """Return the grades of `column` from lowest to highest, or () if it has no known order."""
    grades = set(map(_normalize_grade, get_known_classes(column, None).values()))
    declared_order = column.metadata.declared_order
    declared = tuple(name for name in declared_order if normalize_name(name) not in UNKNOWN_WORDS)
    scale = next((scale for scale in _SCALES if grades and grades <= set(scale)), None)
    if scale is None:
        return declared
    # The words outrank codes that run from High to Low.
    ranks = [scale.index(g) if g in scale else -1 for g in map(_normalize_grade, declared)]
    return declared if declared and ranks == sorted(ranks) else tuple(scale)


def list_grade_ranks(column: Column, order: tuple[str, ...]) -> dict[str, float]:
    """Return the rank, from 1, of each grade in `order` and each of its spellings in `column`."""
    ranks = {_normalize_grade(name): float(rank) for rank, name in enumerate(order, 1)}
    names = (*order, *(column.categories.names if column.categories else ()))
    return {name: ranks[key] for name in names if (key := _normalize_grade(name)) in ranks}


def read_grades(column: Column, order: tuple[str, ...]) -> Numbers:
    """Return each row's rank in `order`, from 1. Other known classes are unreadable."""
    categories = column.categories
    if categories is None:
        return column.numbers
    ranks = list_grade_ranks(column, order)
    known = get_known_classes(column, None)
    grades = [ranks.get(name, np.nan) for name in categories.names]
    values = np.array(grades, dtype=float)
    is_known = np.array([get_class_key(name) in known for name in categories.names])
    is_unreadable = (is_known & np.isnan(values))[categories.codes]
    return Numbers(values[categories.codes], np.flatnonzero(is_unreadable))
