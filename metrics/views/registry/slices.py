"""Slices of the data in which a model makes clearly more errors."""

from collections.abc import Iterator
from typing import Any

from ...core.registry import METRICS
from ...dataset.analysis import Analysis
from ...errors import InputError
from ..blocks import Block, Bullets, EstimateCell, Heading, Table
from ..elements import formats
from ..view import Query, View
lazy from ...analyses.slices.covariates import has_covariates
lazy from ...analyses.slices.search import Slice, SliceSearch, find_slices
lazy from ...disclosure import ExportData
lazy from ...disclosure.slices import ExportSlices, disclose_slices
lazy from ..slices import sentences

_TITLE = "Where it fails"


def search_slices(analysis: Analysis) -> SliceSearch:
    if engine := analysis.dataset.engine:
        raise InputError(
            f"A search for slices needs the other columns, which stayed in {engine}. Load the rows "
            "that you need into memory instead."
        )
    threshold, excluded = analysis.threshold.value, analysis.settings.views.exclude_from_slices
    return find_slices(analysis.dataset, analysis.model, threshold, analysis.methods, excluded)


def _includes_search(query: Query) -> bool:
    """For a lazy table, only an explicit request runs the search, which then refuses it."""
    if query.analysis.dataset.engine:
        return "slices" in query.show
    return query.includes_detail("slices")


def _serialize_slices(query: Query) -> dict[str, Any]:
    if not _includes_search(query):
        return {}
    search, unit = search_slices(query.analysis), query.analysis.dataset.selection.unit
    return {
        "slices": [_serialize_slice(each, unit) for each in search.slices],
        "slice_search": {"columns": search.columns, "skipped": search.skipped},
    }


def _serialize_slice(slice_: Slice, unit: str) -> dict[str, Any]:
    held_out = slice_.held_out
    assert held_out is not None
    return {
        "conditions": [
            {
                "column": each.column,
                "values": each.values or None,
                "at_least": each.at_least,
                "below": each.below,
                "roll_up": each.roll_up,
            }
            for each in slice_.conditions
        ],
        "metric": slice_.metric,
        "sentence": sentences.describe_slice(slice_, unit),
        "size": slice_.size,
        "share": slice_.share,
        "error_share": slice_.error_share,
        "counts": slice_.counts,
        "metrics": slice_.metrics,
        "rest": slice_.rest,
        "held_out": {"estimate": held_out.estimate, "rest": held_out.rest, "p": held_out.p},
    }


def _describe_search(query: Query) -> Iterator[Block]:
    if not _includes_search(query):
        return
    search, unit = search_slices(query.analysis), query.analysis.dataset.selection.unit
    if not search.columns and "slices" not in query.show:
        return
    yield Heading(_TITLE)
    if search.slices:
        yield Bullets(
            [
                f"{sentences.describe_slice(each, unit)} {sentences.describe_held_out(each)}"
                for each in search.slices
            ]
        )
        yield f"{sentences.describe_method(len(search.columns))} {sentences.SELECTION_BIAS}"
    elif search.columns:
        yield f"{sentences.NO_SLICES} {sentences.describe_method(len(search.columns))}"
    else:
        yield sentences.NO_COLUMNS
    yield from sentences.describe_skipped_columns(search)


def _export_slices(data: ExportData) -> Iterator[Block]:
    result: ExportSlices = data.view_data["slices"]
    method = sentences.describe_method(result.column_count)
    threshold = formats.format_threshold(data.current.threshold)
    yield f"At the chosen threshold, {threshold}:"
    if not result.slices and not result.unnamed_count:
        yield f"{sentences.NO_SLICES} {method}"
        return
    items = [
        sentences.describe_slice(each.figures, data.settings.selection.unit)
        if each.figures
        else sentences.describe_withheld_slice(each.conditions, each.metric)
        for each in result.slices
    ]
    if count := result.unnamed_count:
        subject = "One confirmed slice has" if count == 1 else f"{count} confirmed slices have"
        items.append(f"{subject} too few people to describe.")
    yield Bullets(items)
    rows = [
        (
            sentences.describe_conditions(each.conditions),
            METRICS[each.metric].label,
            each.size,
            EstimateCell(each.metrics[each.metric]),
            EstimateCell(each.rest),
        )
        for each in filter(None, (each.figures for each in result.slices))
    ]
    if rows:
        yield Table(("Slice", "Metric", "Size", "In the slice", "Elsewhere"), rows, title="Slices")
    yield f"{method} {sentences.SELECTION_BIAS}" if rows else method
    if any(condition.is_withheld for each in result.slices for condition in each.conditions):
        yield "A column's text is quoted only if it is a confirmed group, since it may be a name."


# `--show slices` has an answer for any table, but only some tables have a section in exports.
VIEWS = [
    View(name="slice_search", serialize=_serialize_slices, describe=_describe_search),
    View(
        name="slices",
        title=_TITLE,
        applies=lambda analysis: has_covariates(analysis.dataset),
        disclose=lambda plan: disclose_slices(plan),
        export=_export_slices,
    ),
]
