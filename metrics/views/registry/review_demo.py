"""The review demo's naive and corrected figures, beside those of the fully labelled cohort."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...core.estimate import Estimates
from ...core.registry import METRICS
from ...dataset.analysis import Analysis
from ...selection import NO_COLUMN
from ..blocks import Block, EstimateCell, Heading, Table
from ..elements import formats
from ..elements.markup import Tag
from ..view import Query, View
lazy from ...io.examples import DEMOS
lazy from ...io.preparation import prepare
lazy from ..elements import parts

_TITLE = "Naive and corrected figures"
_HEADER = ("Metric", "Naive: reviewed rows only", "Corrected", "Full answer")
_NAMES = ("recall", "specificity", "precision", "prevalence")
_FULL_LABEL = "Diabetes in the survey"


def _is_review_demo(analysis: Analysis) -> bool:
    demo, dataset = DEMOS["review"], analysis.dataset
    is_corrected = dataset.selection.review_strata == demo.settings.selection.review_strata
    return dataset.name == demo.title and is_corrected


def _compute_rows(analysis: Analysis, thresholds: Any) -> dict[str, list[Estimates]]:
    """Return each metric's naive, corrected and full estimates at `thresholds`."""
    table = DEMOS["review"].load_table()
    naive = replace(analysis.dataset.selection, review_strata=NO_COLUMN, complete_cases=True)
    full = replace(naive, label=_FULL_LABEL)
    datasets = prepare(table, naive), analysis.dataset, prepare(table, full)
    tables = [d.models[analysis.model].ranking.compute_counts(thresholds) for d in datasets]
    return {
        name: [METRICS[name].compute_estimate(counts, analysis.methods) for counts in tables]
        for name in _NAMES
    }


def build_card(analysis: Analysis, stops: Any) -> Tag:
    def build_cell(estimates: Estimates) -> list[Any]:
        interval = parts.build_interval_text(estimates, "percent")
        return [formats.format_percent(estimates.value), " (", interval, ")"]

    rows = [
        (METRICS[name].label, *map(build_cell, samples), formats.format_percent(full.value))
        for name, (*samples, full) in _compute_rows(analysis, stops).items()
    ]
    aside = "The rest of the app shows the corrected figures"
    return parts.build_card(_TITLE, parts.build_table(_HEADER, rows, _TITLE), aside=aside)


def _describe_demo(query: Query) -> Iterator[Block]:
    estimates = _compute_rows(query.analysis, query.analysis.threshold.value)
    rows = [
        (
            METRICS[name].label,
            *(EstimateCell(sample.get_estimate()) for sample in samples),
            formats.format_percent(full.value),
        )
        for name, (*samples, full) in estimates.items()
    ]
    yield Heading(_TITLE)
    yield Table(_HEADER, rows)


VIEW = View(
    name="review_demo", applies=_is_review_demo, describe=_describe_demo, disclose=lambda _: None
)
