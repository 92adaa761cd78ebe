"""Row filters: parsing "age>=65", finding the rows that it excludes, and describing it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, cast

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.cohort import MISSING_GROUP, Grouping
from ..dataset.normalization import normalize_name, normalize_value
from ..errors import AmbiguousInputError, InputError, build_reading
from ..selection import Condition, Operator, Selection
from .cells.bounds import Bounds, MissingValues, find_missing_codes, parse_range, read_bounds
from .cells.column import Column
from .cells.dates import SECONDS_PER_DAY, format_date, parse_dates
from .cells.numbers import parse_numbers
from .groups import build_grouping
from .table import Table
from .text import ensure_list, format_cell, format_list, quote_text

_OPERATOR = re.compile(r"<=|>=|!=|<>|[=<>≤≥≠]")
_OPERATOR_ALIASES = {"<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_NEGATIONS = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
OPERATOR_LABELS = {"=": "is", "!=": "is not", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first"}


def parse_filters(
    expressions: Any, table: Table
) -> tuple[dict[str, tuple[str, ...]], tuple[Condition, ...]]:
    """Return `Selection.filters` and `Selection.conditions` for the columns of `table`.

    `expressions` is a string ("age>=65"), a mapping ({"site": "North"}), or a list of those.
    """
    filters: dict[str, tuple[str, ...]] = {}
    conditions, table = [], table.get_summary_table()
    for name, operator, value in _split_filters(expressions, table):
        if operator == "=":
            filters[name] = (*filters.get(name, ()), value)
            continue
        if operator == "!=":
            # Checked only here: a saved filter may later meet data that lacks the value.
            column = table.get_column(name)
            if not _has_level(column, value) and not _compare_cells(column, operator, value, None):
                raise _build_unknown_value_error(column, value, ())
        conditions.append(Condition(column=name, operator=cast(Operator, operator), value=value))
    return filters, tuple(dict.fromkeys(conditions))


def merge_filters(selection: Selection, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return `filters` and `conditions`, with those in `changes` replacing any on their columns."""
    filters, conditions = changes.get("filters", {}), changes.get("conditions", ())
    replaced = set(map(normalize_name, [*filters, *(c.column for c in conditions)]))
    kept_filters = {k: v for k, v in selection.filters.items() if normalize_name(k) not in replaced}
    kept_conditions = [c for c in selection.conditions if normalize_name(c.column) not in replaced]
    return {"filters": {**kept_filters, **filters}, "conditions": (*kept_conditions, *conditions)}


def build_filter_masks(table: Table, selection: Selection) -> list[tuple[Array, str]]:
    """Return each mask of rows that the filters exclude, with a reason that quotes no cell.

    Masks may overlap. Rows that fail a filter come before rows that cannot be compared with it.
    """

    def evaluate_column(name: str, operator: str, value: str) -> tuple[Array, Array]:
        return evaluate_filter(table.get_column(name), operator, value, selection)

    return combine_filters(table, selection, evaluate_column)


def combine_filters(
    table: Table, selection: Selection, evaluate: Callable[[str, str, str], tuple[Any, Any]]
) -> list[tuple[Any, str]]:
    """Combine the true and false masks from `evaluate`, which are arrays or engine expressions."""
    failed, unknown = [], []
    for name, values in selection.filters.items():
        is_kept = reduce(or_, (evaluate(name, "=", value)[0] for value in values))
        failed.append((~is_kept, f"Outside the filter on {table.find_column(name)}"))
    for condition in selection.conditions:
        name = table.find_column(condition.column)
        is_true, is_false = evaluate(name, condition.operator, condition.value)
        failed.append((is_false, f"Outside the filter on {name}"))
        unknown.append((~(is_true | is_false), f"No usable {name} for the filter"))
    masks: dict[str, Any] = {}
    for mask, reason in (*failed, *unknown):
        masks[reason] = masks[reason] | mask if reason in masks else mask
    return [(mask, reason) for reason, mask in masks.items()]


def describe_filters(selection: Selection) -> dict[str, str]:
    """Return the active filters by column, such as {"age": "age ≥ 65 and age < 80"}."""
    clauses = {
        name: [f"{name} is {' or '.join(value or MISSING_GROUP for value in values)}"]
        for name, values in selection.filters.items()
        if values
    }
    for condition in selection.conditions:
        clauses.setdefault(condition.column, []).append(describe_condition(condition, selection))
    return {name: " and ".join(texts) for name, texts in clauses.items()}


def describe_condition(condition: Condition, selection: Selection) -> str:
    """Return `condition` in words. An ambiguous date is followed by how it was read."""
    text = f"{condition.column} {OPERATOR_LABELS[condition.operator]} "
    text += condition.value or MISSING_GROUP
    if selection.date_order:
        starts = {order: date.low[0] for order, date in parse_date(condition.value).items()}
        if abs(starts["dmy"] - starts["mdy"]) > 0:
            text += f" ({format_date(starts[selection.date_order])})"
    return text


def _split_filters(expressions: Any, table: Table) -> Iterator[tuple[str, str, str]]:
    """Yield the column, operator and value of each filter in `expressions`."""
    if isinstance(expressions, str):
        yield _split_text(expressions, table)
    elif isinstance(expressions, Mapping):
        for key, values in expressions.items():
            name = _find_column(str(key), table)
            for value in map(format_cell, ensure_list(values)):
                if _OPERATOR.match(value) and not _has_level(table.get_column(name), value):
                    yield _split_text(name + value, table)
                else:
                    yield name, "=", value
    elif isinstance(expressions, Iterable) and not isinstance(expressions, bytes):
        for item in expressions:
            yield from _split_filters(item, table)
    elif expressions is not None:
        raise _build_syntax_error(str(expressions))


def _split_text(text: str, table: Table) -> tuple[str, str, str]:
    """Split after the longest column name, because names and values may contain operators."""
    matches = [match for index in range(len(text)) if (match := _OPERATOR.match(text, index))]
    if not matches:
        raise _build_syntax_error(text)
    match = next((m for m in reversed(matches) if table.has_column(text[: m.start()])), matches[0])
    name = _find_column(text[: match.start()].strip(), table)
    operator, value = _OPERATOR_ALIASES.get(match[0], match[0]), text[match.end() :].strip()
    if not _has_level(table.get_column(name), value):
        if operator == "=" and value.startswith(("<", ">")):
            advice = "Use <= or >=."
            raise InputError(f"The filter {quote_text(text)} has an unknown operator. {advice}")
        value = re.sub(r"""^(["'])(.*)\1$""", r"\2", value.removeprefix("=").strip())
    return name, operator, value


def _find_column(name: str, table: Table) -> str:
    if not table.has_column(name):
        choices = format_list(table.columns, 30)
        raise InputError(f"{quote_text(name)} is not a column. Choose from {choices}.")
    return table.find_column(name)


def _has_level(column: Column, value: str) -> bool:
    key = normalize_value(value) or MISSING_GROUP
    names = column.categories.names if column.categories else ()
    return key == MISSING_GROUP or key in map(normalize_value, names)


def evaluate_filter(
    column: Column, operator: str, value: str, selection: Selection
) -> tuple[Array, Array]:
    """Return masks of the rows where the comparison is true, and where it is false."""
    codes, edges = selection.missing_values, selection.bands.get(column.name, ())
    is_equality = operator in ("=", "!=")
    key = normalize_value(value) or MISSING_GROUP
    if is_equality and edges:
        bands = build_grouping(column, edges, codes)
        if key in map(normalize_value, bands.names) and (operator == "=" or key == MISSING_GROUP):
            return _compare_levels(bands, operator, key)
    # A whole day also matches the times within it, so it is never compared as text.
    if is_equality and _has_level(column, value) and not _is_day(value):
        return _compare_categories(column, operator, key, codes)
    if readings := _compare_cells(column, operator, value, codes):
        if selection.date_order is None and not np.array_equal(readings["dmy"], readings["mdy"]):
            raise build_date_question(column, value)
        is_true, is_false = readings[selection.date_order or "dmy"]
        has_equal = (is_true if operator == "=" else is_false).any()
        if not is_equality or has_equal or (operator == "!=" and column.categories is None):
            return is_true, is_false
    if operator == "!=":
        return _compare_categories(column, operator, key, codes)
    if operator == "=":
        raise _build_unknown_value_error(column, value, edges)
    raise build_type_error(column, operator, value)


def build_type_error(column: Column, operator: str, value: str) -> InputError:
    return InputError(
        f"{quote_text(column.name)} cannot be compared with {quote_text(value)} using {operator}. "
        "The column and the value must both be numbers, such as 65, or both be dates, such as "
        "2024-03-31."
    )


def _is_day(value: str) -> bool:
    """Return whether `value` names one day, in either date order."""
    day_first, month_first = parse_date(value).values()
    return bool(day_first.high[0] - month_first.low[0] == SECONDS_PER_DAY - 1)


def _compare_categories(
    column: Column, operator: str, key: str, missing_values: MissingValues
) -> tuple[Array, Array]:
    if column.categories is None and key == MISSING_GROUP:
        codes = find_missing_codes(column, missing_values)
        is_missing = (column.identities < 0) | np.isin(column.numbers.values, codes)
        levels = Grouping(is_missing.astype(np.int16), ("", MISSING_GROUP))
        return _compare_levels(levels, operator, key)
    is_true, is_false = _compare_levels(build_grouping(column, (), missing_values), operator, key)
    if operator == "!=":
        numbers = column.numbers
        is_known = ~np.isnan(numbers.values)
        # "NA" is missing among numbers, but among names it may be North America.
        if is_known.sum() > len(numbers.unreadable):
            is_known[numbers.unreadable] = True
            is_true &= is_known
    return is_true, is_false


def _compare_levels(levels: Grouping, operator: str, key: str) -> tuple[Array, Array]:
    keys = np.array([normalize_value(name) for name in levels.names])
    is_equal = (keys == key)[levels.codes]
    is_different = ((keys != key) & (keys != MISSING_GROUP))[levels.codes]
    return (is_equal, is_different) if operator == "=" else (is_different, is_equal)


def _compare_cells(
    column: Column, operator: str, value: str, missing_values: MissingValues
) -> dict[str, tuple[Array, Array]]:
    """Return the true and false masks for each date order, or {} if the types do not match."""
    if (number := parse_number(column, value)) is not None:
        cells = read_bounds(column, missing_values)
        if not np.isnan(cells.low).all():
            return dict.fromkeys(_DATE_ORDERS, compare_bounds(cells, operator, number))
    date = parse_date(value)
    if np.isnan(date["dmy"].low[0]):
        return {}
    dates = parse_dates(column.cells, missing_values or ())
    if np.isnan(dates["dmy"].low).all():
        return {}
    return {order: compare_bounds(dates[order], operator, date[order]) for order in _DATE_ORDERS}


def parse_number(column: Column, value: str) -> Bounds | None:
    """Return a number or range in the column's precision, so that a float32 0.7 equals 0.7."""
    cells = column.numbers
    number = parse_numbers(pa.chunked_array([[value]]), decimal_comma=column.comma_hint)
    if number.percent and not cells.percent:
        advice = f"Write {quote_text(value)} in its units."
        raise InputError(f"{quote_text(column.name)} is not written in percent. {advice}")
    if np.isfinite(number.values[0]):
        ends: Any = number.values[[0, 0]]
    elif not (ends := parse_range(value, is_whole=cells.are_whole, dtype=cells.values.dtype)):
        return None
    with np.errstate(over="ignore"):
        return Bounds(*np.array(ends).astype(cells.values.dtype)[:, None])


def parse_date(value: str) -> dict[str, Bounds]:
    return parse_dates(pa.chunked_array([[value]]))


def compare_bounds(cells: Bounds, operator: str, value: Bounds) -> tuple[Array, Array]:
    """A comparison is true or false only if it is so for every value that the cell can hold."""
    masks = {
        "<": cells.high < value.low,
        "<=": cells.high <= value.high,
        ">": cells.low > value.high,
        ">=": cells.low >= value.low,
    }
    masks |= {"=": masks[">="] & masks["<="], "!=": masks["<"] | masks[">"]}
    return masks[operator], masks[_NEGATIONS[operator]]


def build_date_question(column: Column, value: str) -> AmbiguousInputError:
    example, dates = value, parse_date(value)
    index = 0
    if dates["dmy"].low[0] == dates["mdy"].low[0]:
        dates = parse_dates(column.cells)
        index = int(np.argmax(np.abs(dates["dmy"].low - dates["mdy"].low) > 0))
        example = column.get_text(index)
    readings = []
    for order, label in _DATE_ORDERS.items():
        description = f"{label}: {format_date(dates[order].low[index])}"
        readings.append(build_reading(description, ["--date-order", order], date_order=order))
    question = f"For the filter on {quote_text(column.name)}, which date is {quote_text(example)}?"
    return AmbiguousInputError(question, readings)


def _build_unknown_value_error(column: Column, value: str, edges: Sequence[float]) -> InputError:
    levels = build_grouping(column, edges) if edges else column.categories
    options = "a number, a date, or a column such as a site or a split"
    advice = f"Filter on {format_list(levels.names) if levels else options}."
    return InputError(f"No row has {quote_text(value)} in {quote_text(column.name)}. {advice}")


def _build_syntax_error(text: str) -> InputError:
    return InputError(
        f"--filter takes COL=VALUE, or a comparison such as age>=65, not {quote_text(text)}. "
        'In a shell, put a comparison in quotes: "age>=65".'
    )
