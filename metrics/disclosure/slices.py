"""Confirmed slices under the rules for groups, checked against every other table of an export."""

from dataclasses import dataclass, replace

import numpy as np

from ..analyses.fairness.gaps import MIN_RANKED_SIZE
from ..analyses.periods.timeline import build_timeline, can_monitor
from ..analyses.slices.search import (
    Slice,
    SliceCondition,
    SliceMetric,
    find_slices,
    mark_slice_entries,
)
from ..core.arrays import Array
from ..core.cohort import MISSING_GROUP, Grouping
from ..dataset.analysis import Analysis
from .groupings import select_withheld_by_tier
from .plan import DisclosurePlan

_PLAIN_VALUES = {MISSING_GROUP, "yes", "no", "y", "n", "true", "false", "0", "1"}


@dataclass(frozen=True, kw_only=True)
class ExportSlice:
    conditions: tuple[SliceCondition, ...]
    metric: SliceMetric
    # None if withheld. It has no held-out figures, which would divide the slice again.
    figures: Slice | None


@dataclass(frozen=True, kw_only=True)
class ExportSlices:
    slices: tuple[ExportSlice, ...]
    # Confirmed slices among too few people to describe.
    unnamed_count: int
    column_count: int


def disclose_slices(plan: DisclosurePlan) -> ExportSlices | None:
    """Return what exports may say about the slices. None if the model's counts are withheld."""
    analysis = plan.analysis
    if analysis.model in plan.omissions.counts:
        return None
    dataset, predictions, threshold = (
        analysis.dataset,
        analysis.predictions,
        analysis.threshold.value,
    )
    excluded = analysis.settings.views.exclude_from_slices
    search = find_slices(dataset, analysis.model, threshold, analysis.methods, excluded)
    if not search.columns:
        return None
    cohort, flags = predictions.cohort, predictions.mark_flagged(threshold)
    is_protected = not analysis.settings.report.full_detail
    partitions = _list_period_partitions(analysis, flags) if search.slices else []
    slices = []
    for slice_ in search.slices:
        codes = mark_slice_entries(dataset, analysis.model, slice_).astype(np.int16)
        grouping = Grouping(codes, ("rest", "slice"))
        withheld = select_withheld_by_tier(plan, grouping, partitions)
        conditions = tuple(
            _redact_condition(each, analysis) if is_protected else each
            for each in slice_.conditions
        )
        figures = None
        if not withheld["errors"].any():
            figures = replace(slice_, conditions=conditions, held_out=None, ranges=())
            partitions.append(2 * codes + flags)
        else:
            # As for a withheld group, a verdict needs enough people behind both rates.
            entries = np.flatnonzero(cohort.labels == (slice_.metric == "recall"))
            people = cohort.design.take(entries).count_people_by_code(codes[entries], 2)
            if people.min() < MIN_RANKED_SIZE:
                continue
        slices.append(ExportSlice(conditions=conditions, metric=slice_.metric, figures=figures))
    return ExportSlices(
        slices=tuple(slices),
        unnamed_count=len(search.slices) - len(slices),
        column_count=len(search.columns),
    )


def _list_period_partitions(analysis: Analysis, flags: Array) -> list[Array]:
    """Return the blocks by period and flag. Withheld periods count too, which is conservative."""
    dates, monitoring = analysis.predictions.cohort.dates, analysis.settings.monitoring
    if dates is None or not can_monitor(analysis.dataset, monitoring):
        return []
    periods = build_timeline(analysis.dataset, analysis.model, monitoring).periods
    if not periods.has_dates:
        return []
    return [2 * periods.build_grouping(dates).codes.astype(np.int32) + flags]


def _redact_condition(condition: SliceCondition, analysis: Analysis) -> SliceCondition:
    """Withhold the values of a column that may hold names, such as a clinician's or a family's."""
    selection, column = analysis.dataset.selection, condition.column
    is_attribute = column in (*(selection.groups or ()), selection.site)
    is_plain = all(value.casefold() in _PLAIN_VALUES for value in condition.values)
    is_safe = is_attribute or is_plain or not condition.is_text
    if is_safe and column not in selection.unconfirmed_groups:
        return condition
    return SliceCondition(column=column, kind=condition.kind, is_withheld=True)
