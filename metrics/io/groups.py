"""Attributes as groups: categories unchanged, and numbers in bands."""

import math
from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from ..core.arrays import Array, split_blocks, take_optional
from ..core.cohort import MISSING_GROUP, Grouping
from ..dataset.dataset import Notice
from ..dataset.normalization import normalize_value
from ..errors import InputError
from ..selection import Selection
from . import vocabulary
from .cells.bounds import MAX_AGE, MissingValues, find_missing_codes, read_bounds
from .cells.column import Categories, Column
from .cells.missing_codes import describe_codes
from .limits import LIMITS
from .source import build_text_column
from .table import Table, make_read_notice
from .text import format_cell, quote_text

_MAX_UNBANDED_LEVELS = 10
_AGE_EDGES = (18.0, 40.0, 60.0, 80.0)
_PROBE_ROWS = 1 << 16


def compute_default_edges(
    table: Table, name: str, counts: Array | None = None, missing_values: MissingValues = None
) -> tuple[float, ...] | None:
    """Return the default band edges of a measurement, or None for a categorical column."""
    sample = table.sample[name]
    bounds = read_bounds(sample, missing_values)
    values = bounds.low[np.isfinite(bounds.low) & np.isfinite(sample.numbers.values)].astype(float)
    # An open-ended cell such as "90+" is a capped measurement, not a category.
    is_capped = np.isinf(bounds.low) | np.isinf(bounds.high)
    text_count = np.count_nonzero(~is_capped[sample.numbers.unreadable])
    if len(values) <= 4 * text_count or vocabulary.is_code(name):
        return None
    spellings = sample.categories.names if sample.categories else ()
    if any(text[0] == "0" and text[1:2].isdigit() for text in spellings):
        return None
    is_age = vocabulary.is_age(name) and np.mean(values < MAX_AGE) >= 0.5 and values.max() > 18
    if not is_age and len(np.unique(values)) <= _MAX_UNBANDED_LEVELS:
        return None
    # From the whole column, so that the order of the rows does not matter.
    bounds = read_bounds(table.get_column(name), missing_values)
    values = bounds.low
    if bounds.high is not values:
        values = np.where(np.isfinite(values), values, bounds.high)
    is_known = np.isfinite(values) if counts is None else np.isfinite(values) & (counts > 0)
    if not is_known.any():
        return None
    if not is_known.all():
        values, counts = values[is_known], take_optional(counts, is_known)
    low, high = float(values.min()), float(values.max())
    if is_age:
        return tuple(edge for edge in _AGE_EDGES if low < edge <= high) or None
    quartiles = np.quantile(values, [0.25, 0.5, 0.75], method="inverted_cdf", weights=counts)
    for digits in range(2, 18):
        edges = {float(f"{quartile:.{digits}g}") for quartile in quartiles}
        if len(edges) == len(set(quartiles)):
            break
    return tuple(sorted(edge for edge in edges if low < edge <= high)) or (high,)


def check_edges(name: str, edges: Sequence[float]) -> tuple[float, ...]:
    if len(edges) >= LIMITS.levels or not all(map(math.isfinite, edges)):
        raise InputError(
            f"The band edges of {quote_text(name)} must be fewer than {LIMITS.levels} ordinary "
            "numbers, such as 40, 60, 80."
        )
    return tuple(sorted({float(edge) for edge in edges}))


def build_grouping(
    column: Column, edges: Sequence[float], missing_values: MissingValues = None
) -> Grouping:
    """Return the groups of `column`. Blanks and missing-value codes form MISSING_GROUP."""
    if edges:
        return _band_column(column, edges, missing_values)
    advice = "Give band edges if it is a number, or choose another column."
    categories = _get_categories(column, advice)
    is_code = _find_code_levels(column.name, categories, missing_values)
    if not is_code.any():
        return Grouping(categories.codes, categories.names)
    is_valid = ~is_code & (np.array(categories.names) != MISSING_GROUP)
    recode = np.where(is_valid, np.cumsum(is_valid) - 1, is_valid.sum()).astype(np.int16)
    group_names = (*compress(categories.names, is_valid), MISSING_GROUP)
    return Grouping(recode[categories.codes], group_names)


def read_labels(table: Table, name: str, selection: Selection) -> Grouping:
    """Return the sites or folds in column `name`. Numbers there are labels, and are not banded."""
    _get_categories(column := table.get_column(name), "Choose another column for sites or folds.")
    # Hospital 99 is not a missing-value code unless the user declares it.
    return build_grouping(column, (), selection.missing_values or ())


def build_code_notices(table: Table, selection: Selection) -> list[Notice]:
    """Return a notice for each group or compared column in which numbers were read as missing."""
    notices = []
    compared = (condition.column for condition in selection.conditions)
    for name in dict.fromkeys([*(selection.groups or ()), *compared]):
        column = table.get_column(name)
        if codes := find_missing_codes(column, selection.missing_values):
            text, export_text = describe_codes(name, column.numbers.values, codes)
            notices.append(make_read_notice(text, export_text=export_text))
    return notices


def _find_code_levels(name: str, levels: Categories, missing_values: MissingValues) -> Array:
    """Return a mask of the `levels` that are missing-value codes."""
    column = Column(name, build_text_column(levels.names), None)
    keys = set(map(normalize_value, missing_values or ()))
    is_declared = np.array([normalize_value(level) in keys for level in levels.names])
    return is_declared | np.isin(column.numbers.values, find_missing_codes(column, missing_values))


def drop_empty_groups(groups: Grouping) -> Grouping:
    # The first rows nearly always show every group.
    if np.bincount(groups.codes[:_PROBE_ROWS], minlength=len(groups.names)).all():
        return groups
    is_present = np.bincount(groups.codes, minlength=len(groups.names)) > 0
    if is_present.all():
        return groups
    recode = (np.cumsum(is_present) - 1).astype(np.int16)
    present_names = tuple(groups.names[i] for i in np.flatnonzero(is_present))
    return Grouping(recode[groups.codes], present_names)


def _get_categories(column: Column, advice: str) -> Categories:
    if column.categories is None:
        quoted_name = quote_text(column.name)
        raise InputError(f"{quoted_name} has more than {LIMITS.levels} different values. {advice}")
    return column.categories


def _band_column(column: Column, edges: Sequence[float], missing_values: MissingValues) -> Grouping:
    bounds, unreadable = read_bounds(column, missing_values), column.numbers.unreadable
    values = bounds.low
    if not np.isfinite(values).any():
        advice = "Remove its band edges."
        raise InputError(f"{quote_text(column.name)} holds no numbers to band. {advice}")
    # In the column's precision, so that a float32 0.7 is in the band that starts at 0.7.
    with np.errstate(over="ignore"):
        cuts = np.array(edges).astype(values.dtype)
    codes = np.zeros(len(values), dtype=np.int16)
    is_whole = all(edge.is_integer() for edge in map(float, edges))
    for rows in split_blocks(len(values)):
        block = values[rows]
        # For a few edges this is several times quicker than a binary search.
        for cut in cuts:
            codes[rows] += block >= cut
        numbers = column.numbers.values[rows]
        is_whole = is_whole and not np.any(numbers > np.floor(numbers))

    names = [f"Under {format_cell(edges[0])}"]
    for low, high in pairwise(edges):
        upper = format_cell(high - 1) if is_whole else f"under {format_cell(high)}"
        names.append(upper if upper == format_cell(low) else f"{format_cell(low)} to {upper}")
    names.append(f"{format_cell(edges[-1])} and over")

    # A range such as "90+" joins the band that contains all of it.
    is_missing = ~np.isfinite(values)
    is_missing[unreadable] = False
    last_codes = np.searchsorted(cuts, bounds.high[unreadable], side="right")
    unreadable = unreadable[np.isnan(values[unreadable]) | (codes[unreadable] != last_codes)]

    # Other text, such as "Unknown", stays visible as a group of its own.
    text_codes: Array = np.empty(0, dtype=np.int16)
    if len(unreadable):
        text_cells = Column(column.name, column.cells.take(unreadable), None)
        _get_categories(text_cells, "Clean it.")
        texts = build_grouping(text_cells, (), missing_values)
        names += [name for name in texts.names if name not in (*names, MISSING_GROUP)]
        all_names = [*names, MISSING_GROUP]
        text_codes = np.array([all_names.index(name) for name in texts.names])[texts.codes]
    codes[is_missing] = len(names)
    codes[unreadable] = text_codes
    return Grouping(codes, (*names, MISSING_GROUP))
