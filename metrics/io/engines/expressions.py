"""Engine expressions that repeat what the in-memory rules decided on each column's summary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import reduce
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from ...core.arrays import Array, find_run_starts
from ...core.cohort import MISSING_GROUP
from ...dataset.dataset import Notice
from ...dataset.normalization import normalize_value
from ...errors import Hint, InputError
from ...selection import Selection
from .. import filters, groups
from ..cells.bounds import Bounds, find_missing_codes
from ..cells.column import Column
from ..cells.missing_codes import get_finite_range
from ..cells.numbers import CELL_PADDING, parse_numbers
from ..notices import build_notice
from ..outcomes import Outcome
from ..scores import Scores, is_listed, read_scores
from ..text import MISSING_MARKERS, format_cell, format_list, quote_text
from .frame import ColumnSummary, SummaryTable, build_refusal, require_complete_summary

# A score is null if it is missing, and one of these if it is unusable for another reason.
INFINITE, UNREADABLE = float("inf"), float("-inf")


def build_lookup(summary: ColumnSummary, results: Array, dtype: Any = nw.Int32) -> nw.Expr:
    """Return an expression that gives each row the entry of `results` for its summary cell."""
    cells, expression = summary.column.cells, summary.expression
    if summary.dtype.is_temporal():
        cells = _parse_temporal(summary)
    elif summary.dtype == nw.Boolean:
        cells, expression = cells.cast(pa.int8()), expression.cast(nw.Int8)
    by_value = dict(zip(cells.to_pylist(), results.tolist(), strict=True))
    for_null = by_value.pop(None, next(iter(by_value.values())) if by_value else None)
    is_ordered = summary.dtype != nw.String
    values = sorted(by_value, key=None if is_ordered else lambda v: repr(by_value[v]))
    starts = find_run_starts(np.array([repr(by_value[value]) for value in values])).tolist()

    def build_literal(result: float | None) -> nw.Expr:
        return nw.lit(None if result != result else result, dtype)

    # A binary search over runs of equal results takes few comparisons for each row.
    def build_branch(runs: list[int], end: int) -> nw.Expr:
        if len(runs) == 1:
            return build_literal(by_value[values[runs[0]]])
        half = len(runs) // 2
        middle = runs[half]
        is_first = (
            expression < values[middle]
            if is_ordered
            else expression.is_in(values[runs[0] : middle])
        )
        first, second = build_branch(runs[:half], middle), build_branch(runs[half:], end)
        return nw.when(is_first).then(first).otherwise(second)

    if not values:
        return build_literal(for_null)
    known = build_branch(starts, len(values))
    return nw.when(expression.is_null()).then(build_literal(for_null)).otherwise(known)


def _parse_temporal(summary: ColumnSummary) -> pa.ChunkedArray:
    """Undo the cast to text that the in-memory rules need."""
    if summary.dtype == nw.Date:
        return summary.column.cells.cast(pa.date32())
    return summary.column.cells.cast(pa.timestamp("us", summary.dtype.time_zone))


def _mask_codes(summary: ColumnSummary, codes: Sequence[float]) -> nw.Expr:
    """Return the column as doubles, which hold a float32 exactly, with null for `codes`."""
    numbers = summary.expression.cast(nw.Float64)
    return nw.when(~numbers.is_in(list(codes))).then(numbers) if codes else numbers


def _list_declared_codes(summary: ColumnSummary, selection: Selection) -> list[float]:
    """Return the user's missing-value codes. A summary by bins may lack them."""
    texts = pa.chunked_array([list(selection.missing_values or ())], pa.string())
    codes = parse_numbers(texts).values.astype(summary.column.numbers.values.dtype)
    return codes[np.isfinite(codes)].tolist()


def _read_measurements(summary: ColumnSummary, selection: Selection) -> nw.Expr:
    detected = find_missing_codes(summary.column, selection.missing_values)
    return _mask_codes(summary, sorted({*detected, *_list_declared_codes(summary, selection)}))


def build_identifier(cells: nw.Expr, dtype: Any) -> nw.Expr:
    """Return the identifiers, with null for a missing one."""
    if dtype != nw.String:
        return cells
    trimmed = cells.str.strip_chars(CELL_PADDING)
    return nw.when(~trimmed.str.to_lowercase().is_in(sorted(MISSING_MARKERS))).then(trimmed)


@dataclass(frozen=True, eq=False)
class GroupRule:
    codes: nw.Expr
    names: tuple[str, ...]

    @property
    def missing_code(self) -> int:
        return len(self.names) - 1 if self.names[-1] == MISSING_GROUP else -1


def build_group_rule(
    table: SummaryTable, name: str, selection: Selection, *, is_label: bool = False
) -> GroupRule:
    """Return the groups of the column `name`. `is_label` marks a site or a fold."""
    summary, edges = table.get_summary(name), selection.bands.get(name, ())
    if is_label:
        grouping = groups.read_labels(table, name, selection)
    else:
        grouping = groups.build_grouping(summary.column, edges, selection.missing_values)
    if summary.is_complete or not summary.dtype.is_numeric():
        require_complete_summary(summary, "group")
        return GroupRule(build_lookup(summary, grouping.codes), grouping.names)
    numbers = _read_measurements(summary, selection)
    cuts = np.array(edges).astype(summary.column.numbers.values.dtype).tolist()
    band = nw.sum_horizontal((numbers >= cut).cast(nw.Int32) for cut in cuts)
    codes = nw.when(numbers.is_finite()).then(band).otherwise(len(grouping.names) - 1)
    return GroupRule(codes.cast(nw.Int32), grouping.names)


def build_filter_tests(table: SummaryTable, selection: Selection) -> list[tuple[nw.Expr, str]]:
    """Return `filters.build_filter_masks`, with an expression in place of each mask."""

    def evaluate_filter(name: str, operator: str, value: str) -> tuple[nw.Expr, nw.Expr]:
        summary = table.get_summary(name)
        if not summary.is_complete:
            tests = _compare_many_values(summary, operator, value, selection)
            return tests[0].fill_null(False), tests[1].fill_null(False)
        masks = filters.evaluate_filter(summary.column, operator, value, selection)
        return build_lookup(summary, masks[0], nw.Boolean), build_lookup(
            summary, masks[1], nw.Boolean
        )

    return filters.combine_filters(table, selection, evaluate_filter)


def _compare_many_values(
    summary: ColumnSummary, operator: str, value: str, selection: Selection
) -> tuple[Any, Any]:
    """Compare a numeric or temporal column that has too many values for a lookup."""
    cells, bounds = summary.expression, None
    if summary.dtype.is_numeric():
        cells = _read_measurements(summary, selection)
        if number := filters.parse_number(summary.column, value):
            bounds = Bounds(number.low.item(), number.high.item())
    elif summary.dtype.is_temporal():
        dates = filters.parse_date(value)
        if selection.date_order is None and abs(dates["dmy"].low - dates["mdy"].low)[0] > 0:
            raise filters.build_date_question(summary.column, value)
        date = dates[selection.date_order or "dmy"]
        cells = _encode_clock_times(cells, summary.dtype)
        if not np.isnan(date.low[0]):
            bounds = Bounds(*(_encode_seconds(end[0]) for end in (date.low, date.high)))
    else:
        require_complete_summary(summary, "filter on")
    if operator in ("=", "!=") and (normalize_value(value) or MISSING_GROUP) == MISSING_GROUP:
        is_true = cells.is_null() if operator == "=" else ~cells.is_null()
        return is_true, ~is_true
    if bounds is None:
        raise filters.build_type_error(summary.column, operator, value)
    return filters.compare_bounds(Bounds(cells, cells), operator, bounds)  # type: ignore[arg-type]


def _encode_clock_times(cells: nw.Expr, dtype: Any) -> nw.Expr:
    """Return integers such as 20240331235959, which avoid each engine's rules for time zones."""
    fields = ("year", "month", "day", *("hour", "minute", "second") * (dtype != nw.Date))
    parts = (getattr(cells.dt, field)().cast(nw.Int64) for field in fields)
    encoded = reduce(lambda total, part: total * 100 + part, parts)
    return encoded * 10**6 if dtype == nw.Date else encoded


def _encode_seconds(seconds: float) -> Any:
    return int(datetime.fromtimestamp(seconds, UTC).strftime("%Y%m%d%H%M%S"))


@dataclass(frozen=True, eq=False)
class ScoreRule:
    """One model's scores as doubles, with what `read_scores` found in the column's summary."""

    name: str
    expression: nw.Expr
    summary: Scores
    is_reversed: bool
    # The number of distinct scores, or infinity if there are too many to list.
    distinct_count: float
    # The number of rows that each of the summary's scores stands for.
    counts: Array

    @property
    def dtype(self) -> np.dtype:
        return self.summary.numbers.values.dtype

    @property
    def finite_range(self) -> tuple[float, float]:
        return get_finite_range(self.summary.numbers.values)


def build_score_rule(
    table: SummaryTable, name: str, outcome: Outcome, selection: Selection
) -> ScoreRule:
    derivation = selection.derivations.get(name)
    if derivation and derivation.kind != "grades":
        _require_own_column(table, name, outcome, selection)
        selection, derivation = replace(selection, derivations={}), None
    summary = table.get_summary(name)
    scores = read_scores(table, name, outcome, selection)
    values, transform = scores.numbers.values, scores.definition.transform
    if summary.dtype.is_numeric() and scores.flagged is None and not derivation:
        codes = scores.definition.missing_codes.get(name, ())
        numbers = _mask_codes(summary, sorted({*codes, *_list_declared_codes(summary, selection)}))
        if transform == "expit":
            expression = 1 / (1 + (-numbers.clip(-700.0, 700.0)).exp())
            expression = nw.when(~numbers.is_null()).then(expression)
        else:
            expression = nw.when(numbers.is_finite()).then(
                numbers.clip(0.0, 1.0) if transform == "clip" else numbers
            )
            expression = nw.when(~numbers.is_finite()).then(INFINITE).otherwise(expression)
        if codes:
            scores = replace(scores, notices=(build_code_notice(name, codes), *scores.notices[1:]))
    else:
        require_complete_summary(summary, "score")
        results = np.where(np.isinf(values), INFINITE, values).astype(float)
        results[scores.numbers.unreadable] = UNREADABLE
        expression = build_lookup(summary, results, nw.Float64)
    distinct_count = len(np.unique(values)) if summary.is_complete else np.inf
    is_reversed = is_listed(name, selection.lower_is_positive)
    return ScoreRule(name, expression, scores, is_reversed, distinct_count, summary.counts)


def _require_own_column(
    table: SummaryTable, name: str, outcome: Outcome, selection: Selection
) -> None:
    """Raise unless the derived score of `name` is the column itself, as for p1 beside p0."""
    sample = table.aligned_sample
    derived = read_scores(sample, name, outcome, selection).numbers.values
    written = sample.get_column(name).numbers.values
    is_known = np.isfinite(derived)
    if not np.allclose(derived[is_known], written[is_known], rtol=0, atol=1e-3):
        raise build_refusal(
            f"The score {quote_text(name)}",
            "it must be derived from several values in each row",
            t"Compute the positive class's score in the engine, or use the column as it is"
            t"{Hint('raw_scores')}.",
        )


def build_code_notice(name: str, codes: Sequence[float]) -> Notice:
    """Return the notice of missing-value `codes`, without the row count that a summary lacks."""
    fact = f"Missing-value codes in {quote_text(name)} were read as missing."
    text = f"Read {' and '.join(map(format_cell, codes))} in {quote_text(name)} as missing."
    return replace(build_notice("read", fact, warning=False), text=text)


def build_unreadable_error(table: SummaryTable, rule: ScoreRule) -> InputError:
    column: Column = table.get_column(rule.name)
    examples = dict.fromkeys(map(column.get_text, rule.summary.numbers.unreadable))
    return InputError(
        t"{quote_text(rule.name)} holds {format_list(examples, 3)}, which cannot be read as a "
        t"score. Correct or clear such cells, or choose to leave those rows out"
        t"{Hint('skip_unreadable')}."
    )
