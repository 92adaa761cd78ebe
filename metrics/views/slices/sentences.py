"""Slices in words."""

import datetime
from collections.abc import Iterator, Sequence

from ...analyses.slices.scanning import MAX_PAIRED_COLUMNS
from ...analyses.slices.search import Slice, SliceCondition, SliceMetric, SliceSearch
from ...core.cohort import MISSING_GROUP
from ...core.registry import METRICS
from ...dataset.covariates import SkipReason
from ...io.text import format_cell, format_list
from ..elements import formats
from ..threshold_selection.goals import format_inline_label

ERROR_NAMES: dict[SliceMetric, str] = {"recall": "misses", "false_positive_rate": "false alarms"}
NO_COLUMNS = "The table has no other column to search for slices."
NO_SLICES = (
    "No slice was confirmed to have clearly more misses or false alarms than the rest. "
    "A small slice or a small gap can go undetected."
)
SELECTION_BIAS = (
    "The figures include the patients on whom each slice was found, so they may overstate its gap."
)
_SKIP_REASONS: dict[SkipReason, str] = {
    "excluded": "by your choice",
    "identifier": "identifiers",
    "text": "free text or unreadable values",
    "constant": "no two frequent values",
    "outcome": "copies of the outcome",
    "score": "model outputs or their copies",
}


def describe_conditions(conditions: Sequence[SliceCondition]) -> str:
    """Return text such as "age is 80 or more and ward is ICU"."""
    return " and ".join(
        " ".join(filter(None, (each.roll_up, each.column, _describe_values(each))))
        for each in conditions
    )


def _describe_values(condition: SliceCondition) -> str:
    low, high, values = condition.at_least, condition.below, condition.values
    if condition.is_withheld:
        return "has a value that is withheld"
    if values == (MISSING_GROUP,):
        return "is missing"
    if values:
        return f"is {values[0]}" if len(values) == 1 else f"is {values[0]} to {values[-1]}"
    if low is None and high is None:
        return "is not missing"
    if high is None:
        return f"is {_format_bound(low)} or {'later' if condition.kind == 'date' else 'more'}"
    if condition.is_whole:
        last = format_cell(float(high) - 1)
        return f"is {last} or less" if low is None else f"is {_format_bound(low)} to {last}"
    upper = f"{'before' if condition.kind == 'date' else 'under'} {_format_bound(high)}"
    return f"is {upper}" if low is None else f"is from {_format_bound(low)} to {upper}"


def _format_bound(bound: float | str | None) -> str:
    if not isinstance(bound, str):
        return format_cell(bound)
    date = datetime.date.fromisoformat(bound)
    return f"{date.day} {date:%B %Y}"


def describe_slice(slice_: Slice, unit: str) -> str:
    where = describe_conditions(slice_.conditions)
    return f"Where {where}, {describe_gap(slice_)}; {describe_size(slice_, unit)}."


def describe_gap(slice_: Slice) -> str:
    estimate = formats.format_with_interval(slice_.metrics[slice_.metric], "percent")
    rest = formats.format_percent(slice_.rest.value)
    return f"{_get_subject(slice_.metric)} is {estimate}, against {rest} elsewhere"


def describe_size(slice_: Slice, unit: str) -> str:
    share, error_share = formats.format_percent([slice_.share, slice_.error_share], 0)
    errors = ERROR_NAMES[slice_.metric]
    subject = f"these {slice_.size:,} {unit}s"
    return f"{subject} are {share} of the data and hold {error_share} of all {errors}"


def describe_held_out(slice_: Slice) -> str:
    assert slice_.held_out is not None
    estimate = formats.format_with_interval(slice_.held_out.estimate, "percent")
    rest = formats.format_percent(slice_.held_out.rest.value)
    return f"In the half that confirmed it: {estimate}, against {rest}."


def describe_withheld_slice(conditions: Sequence[SliceCondition], metric: SliceMetric) -> str:
    direction = "lower" if metric == "recall" else "higher"
    return (
        f"Where {describe_conditions(conditions)}, {_get_subject(metric)} is clearly {direction} "
        "than elsewhere. Its figures are withheld."
    )


def _get_subject(metric: SliceMetric) -> str:
    return "the " * (metric != "recall") + format_inline_label(METRICS[metric])


def describe_method(column_count: int) -> str:
    scope = f"{column_count:,} columns were searched, alone and in pairs"
    if column_count == 1:
        scope = "One column was searched"
    elif column_count > MAX_PAIRED_COLUMNS:
        scope += f" of the {MAX_PAIRED_COLUMNS} strongest"
    return (
        f"{scope}. Each slice was found on a random half of the patients and confirmed on the "
        "other half, allowing for the number of slices tested."
    )


def describe_skipped_columns(search: SliceSearch) -> Iterator[str]:
    for reason, label in _SKIP_REASONS.items():
        if names := [name for name, each in search.skipped.items() if each == reason]:
            yield f"Not searched ({label}): {format_list(names, 12)}."
