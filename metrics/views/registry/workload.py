"""The weekly workload at the local prevalence and volume, and the size of a validation study."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...analyses.study_size import STUDY_SIZE_METRICS, compute_study_size
from ...analyses.workload import (
    compare_with_baselines,
    find_worthwhile_miss_costs,
    project_workload,
)
from ...core.counts import CELLS, Counts
from ...core.estimate import Estimate
from ...dataset.analysis import Analysis
from ...settings import Practice, Settings
from .. import wording
from ..blocks import Block, EstimateCell, FormattedCell, Heading, Table
from ..elements import formats
from ..view import Query, Section, TableBuilders, View, cache_by_grid
from .common import get_label
lazy from ...disclosure import ExportData
lazy from ..elements.markup import Tag, div
lazy from ..elements.plot import Plot
lazy from ..prevalence import build_prevalence_plot
lazy from ..report import layout
lazy from ..workload import build_workload_panel

_WEEKLY_LABELS = {"flags": "Flags", **wording.CELL_NAMES}


def summarize_workload(analysis: Analysis, margin: float) -> dict[str, Any]:
    """Return the JSON's `practice`. Study sizes are for an interval of ± `margin`."""
    counts = analysis.compute_counts()
    practice, methods = analysis.settings.practice, analysis.methods
    projection = project_workload(counts, practice, methods)
    standing = compare_with_baselines(projection)
    crowd = {cell: float(getattr(projection.crowd, cell)) for cell in CELLS}
    sizes = {
        n: compute_study_size(counts, practice, n, margin, methods) for n in STUDY_SIZE_METRICS
    }
    return {
        "prevalence": projection.prevalence,
        "weekly_volume": projection.weekly_volume,
        "accuracy": projection.accuracy.get_estimate(),
        "precision": projection.precision.get_estimate(),
        "npv": projection.npv.get_estimate(),
        "needed_to_evaluate": projection.needed_to_evaluate.get_estimate(),
        "weekly": {name: count.get_estimate() for name, count in projection.weekly.items()},
        "crowd": {"size": projection.crowd_size, **crowd},
        "accuracy_against": {
            "flag_nobody": str(standing.against_nobody) or None,
            "flag_everyone": str(standing.against_everyone) or None,
        },
        "worthwhile_miss_costs": list(map(float, find_worthwhile_miss_costs(projection))),
        "margin": margin,
        "study_size": {name: size.total.get_estimate() for name, size in sizes.items()},
    }


def _describe_workload(query: Query) -> Iterator[Block]:
    practice = query.analysis.settings.practice
    options = (practice.prevalence, practice.weekly_volume, query.margin)
    has_defaults = options == (None, Practice.weekly_volume, Query.margin)
    if has_defaults and not query.includes_detail("practice"):
        return
    summary = summarize_workload(query.analysis, query.margin)
    yield Heading("In practice")
    yield (
        f"Checking {practice.weekly_volume:,.12g} {practice.units} a week, of whom "
        f"{formats.format_percent(summary['prevalence'])} have {practice.condition}:"
    )
    cells: dict[str, Any] = {}
    for key, label in _WEEKLY_LABELS.items():
        cells[f"{label}, a week"] = _format_number(summary["weekly"][key], 1)
    for name in ("precision", "npv"):
        cells[get_label(name)] = EstimateCell(summary[name])
    cells["Flags to check for each case found"] = _format_number(summary["needed_to_evaluate"], 1)
    for name, size in summary["study_size"].items():
        label = f"Study size: {get_label(name)} ±{query.margin * 100:g} points"
        cells[label] = _format_number(size, 0)
    for name, verdict in summary["accuracy_against"].items():
        cells[f"Accuracy against: {name.replace('_', ' ')}"] = verdict or "not defined"
    yield Table(("Figure", "Estimate"), list(cells.items()))


def _format_number(estimate: Estimate, digits: int) -> str:
    value, low, high = formats.format_number([estimate.value, estimate.low, estimate.high], digits)
    return estimate.reason or f"{value} ({low} to {high})"


def _build_live_panel(data: ExportData) -> Tag:
    scale, practice = data.current.scale, data.settings.practice
    risks = scale.to_risk(data.grid.stops) if scale.is_risk else None
    prevalence = project_workload(data.stop_counts[0], practice, data.methods).prevalence
    source = "as in the data" if practice.prevalence is None else "as given for the local setting"
    sentence = f"At a prevalence of {formats.format_percent(prevalence)}, {source}."
    panel = build_workload_panel(data.stop_counts, practice, data.methods, risks)
    return div("", layout.build_paragraph(sentence), panel)


def _get_table_builders(data: ExportData) -> TableBuilders:
    counts = data.current.counts
    return {} if counts is None else {"Weekly impact": partial(_build_table, counts, data.settings)}


def _build_table(counts: Counts, settings: Settings) -> Table:
    projection, rows = project_workload(counts, settings.practice, settings.methods), []
    for key, label in _WEEKLY_LABELS.items():
        count = projection.weekly[key].get_estimate()
        values = (count.value, count.low, count.high)
        rows.append((label, *(FormattedCell(formats.format_number(v, 1), v) for v in values)))
    volume, prevalence = projection.weekly_volume, formats.format_percent(projection.prevalence)
    heading = f"Of {volume:,.12g} {settings.practice.units} a week, {prevalence} positive"
    return Table((heading, "Average", "Low", "High"), rows, is_rounded=True)


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    counts = data.current.counts
    if counts is None or not (counts.positives and counts.negatives):
        return {}
    prevalence = project_workload(counts, data.settings.practice, data.methods).prevalence
    return {"prevalence": build_prevalence_plot(counts, prevalence, data.methods)}


VIEW = View(
    name="impact",
    title="Local impact",
    serialize=lambda query: {"practice": summarize_workload(query.analysis, query.margin)},
    describe=_describe_workload,
    has_content=lambda data: data.current.counts is not None,
    section=Section(live=_build_live_panel),
    tables=_get_table_builders,
    charts=_build_charts,
)
