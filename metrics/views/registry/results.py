"""The confusion matrix and the metrics at the threshold."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from ...analyses.calibration.summary import compute_calibration_summary
from ...analyses.net_benefit import compute_net_benefit
from ...core.counts import CELLS, Counts
from ...core.estimate import Estimate
from ...core.registry import ALL_METRICS, HEADLINE, METRICS
from ...dataset.analysis import Analysis
from .. import wording
from ..blocks import Block, FormattedCell, Heading, Table
from ..elements import formats
from ..results import WITHHELD, build_result_row
from ..view import Query, Section, TableBuilders, View
from .common import build_metric_table
from .comparison import MAX_DETAILED_MODELS, build_comparison_table
lazy from ...disclosure import ExportData
lazy from ..comparison.side_by_side import build_results_card
lazy from ..elements import parts
lazy from ..elements.markup import Tag, div
lazy from ..fairness.gauges import build_gauges
lazy from ..live.matrix import build_matrix
lazy from ..live.tiles import build_metrics_card, build_more_metrics
lazy from ..report import layout, methods, privacy

_DEFAULT_METRICS = (*HEADLINE, "average_precision", "auroc")
_RISK_METRICS = ("brier", "calibration_intercept", "calibration_slope", "net_benefit")
_CELL_HEADINGS = {cell: f"{name} ({cell.upper()})" for cell, name in wording.CELL_NAMES.items()}


def compute_all_metrics(analysis: Analysis) -> dict[str, Estimate]:
    """Return every metric in the registry, for the model in view."""
    calibration_summary = compute_calibration_summary(analysis.predictions, analysis.methods)
    benefit = {"net_benefit": compute_net_benefit(analysis.predictions, analysis.settings)}
    return analysis.compute_estimates() | analysis.compute_areas() | calibration_summary | benefit


def _list_cells(counts: Counts) -> list[int]:
    return [counts.to_dict()[cell] for cell in _CELL_HEADINGS]


def _serialize_results(query: Query) -> dict[str, Any]:
    counts = query.analysis.compute_counts()
    cells: dict[str, Any] = {"counts": counts.to_dict()}
    if counts.weighting:
        cells = {
            "counts": dict(zip(CELLS, map(float, counts.cells), strict=True)),
            "observed_counts": counts.observed.to_dict(),
            "effective_sample_size": float(counts.compute_kish_size()),
        }
    return cells | {"metrics": compute_all_metrics(query.analysis)}


def _describe_results(query: Query) -> Iterator[Block]:
    analysis = query.analysis
    table, is_risk = analysis.compute_counts(), analysis.predictions.is_risk
    if table.weighting:
        rows = [["Estimated", *_list_cells(table)], ["Observed", *_list_cells(table.observed)]]
        yield Table(["Counts", *_CELL_HEADINGS.values()], rows)
        yield wording.describe_weighting(table)
    else:
        yield Table(list(_CELL_HEADINGS.values()), [_list_cells(table)])
    names = _DEFAULT_METRICS + _RISK_METRICS * is_risk
    shown_names = ALL_METRICS if query.includes_detail("metrics") else names
    header = f"Estimate and {formats.format_level(analysis.methods.level)} interval"
    yield build_metric_table(shown_names, compute_all_metrics(analysis), header)
    prevalence = analysis.settings.practice.prevalence
    if prevalence is not None and is_risk:
        yield f"Net benefit is at the local prevalence of {formats.format_percent(prevalence)}."
    yield wording.explain_accuracy(table)


def _export_results(data: ExportData) -> Iterator[Block]:
    level = formats.format_level(data.methods.level)
    yield f"Evaluated on {methods.describe_sample(data)}, with {level} confidence intervals (CI)."
    yield Table.from_frame(_build_results_table(data))
    yield _build_confusion_table(data)
    yield privacy.describe_omissions(data.omissions).get(privacy.COUNTS_HEADING, "")
    if data.estimates:
        yield Heading(f"All metrics for {data.model}")
        yield build_metrics_table(data)
    if data.comparisons:
        yield Heading("Against the other models")
        yield build_comparison_table(data)


def _build_live_panel(data: ExportData) -> Tag:
    counts = data.stop_counts
    sample = wording.describe_coverage(data.current.flow, data.settings.selection.unit)
    coverage = [parts.build_term(wording.COVERAGE), " ", sample]
    cards = div("tl-grid", build_matrix(counts, coverage), build_metrics_card(counts, data.methods))
    # Subgroup counts at two thresholds could be subtracted, so only full detail has these audits.
    audits = data.stop_audits.values()
    gauges = [div("rp-screen", build_gauges(audit, max_count=30)) for audit in audits]
    is_binary = data.current.scale.scale == "binary"
    more_metrics = build_more_metrics(counts, data.methods) if is_binary else None
    return div("tl-stack", cards, more_metrics, gauges)


def _build_fixed_panel(data: ExportData) -> list[Any]:
    if all(model.counts is None for model in data.models.values()):
        return []
    results = _build_results_table(data)
    content: list[Any] = [
        build_results_card(list(results), results.to_numpy().tolist())
        if len(results) > MAX_DETAILED_MODELS
        else layout.build_transposed_table(results, "Results")
    ]
    if data.omissions.counts.keys() - {data.model}:
        omissions = privacy.describe_omissions(data.omissions)
        content.append(layout.build_note(omissions[privacy.COUNTS_HEADING]))
    if data.current.counts is not None:
        note = layout.build_note("The table stays at each model's chosen threshold.")
        content.append(div("rp-screen", note))
    return content


def _get_table_builders(data: ExportData) -> TableBuilders:
    builders = {"Results": _build_results_sheet, "Confusion matrix": _build_confusion_table}
    if data.estimates:
        builders["All metrics"] = build_metrics_table
    return {title: partial(build, data) for title, build in builders.items()}


def _build_results_table(data: ExportData) -> pd.DataFrame:
    return pd.DataFrame(
        build_result_row(model.scale, model.threshold, model.flow, model.counts, data.methods)
        for model in data.models.values()
    )


def _build_results_sheet(data: ExportData) -> Table:
    """Return the results table with the number behind each text."""
    texts, rows = _build_results_table(data), []
    for model, row in zip(data.models.values(), texts.itertuples(index=False), strict=True):
        name, threshold, coverage, *cells = row
        if not wording.follows_yes(model.scale, model.threshold):
            threshold = FormattedCell(threshold, model.threshold)
        if counts := model.counts:
            estimates = (METRICS[key].compute_estimate(counts, data.methods) for key in HEADLINE)
            pairs = zip(cells, estimates, strict=True)
            cells = [FormattedCell(text, each.get_estimate()) for text, each in pairs]
        coverage = FormattedCell(coverage, model.flow.rows_used, {"share": model.flow.coverage})
        rows.append((name, threshold, coverage, *cells))
    return Table(list(texts.columns), rows)


def _build_confusion_table(data: ExportData) -> Table:
    rows = []
    for name, model in data.models.items():
        counts = model.counts
        cells = _list_cells(counts) if counts else [WITHHELD] * len(CELLS)
        row = {"Model": name, **dict(zip(_CELL_HEADINGS.values(), cells, strict=True))}
        if counts and counts.weighting:
            observed = zip(_CELL_HEADINGS, _list_cells(counts.observed), strict=True)
            row |= {f"Observed {cell.upper()}": count for cell, count in observed}
            row["Effective sample size"] = round(float(counts.compute_kish_size()))
        rows.append(row)
    longest_row = max(rows, key=len)
    header = list(longest_row)
    return Table(header, [[row.get(name, WITHHELD) for name in header] for row in rows])


def build_metrics_table(data: ExportData) -> Table:
    rows = []
    for name, estimate in data.estimates.items():
        metric = ALL_METRICS[name]
        text = formats.format_with_interval(estimate, metric.style)
        text += f". {estimate.reason}" if estimate.reason else ""
        rows.append((metric.label, FormattedCell(text, estimate), estimate.method))
    return Table(("Metric", "Value", "Interval method"), rows, is_rounded=True)


VIEW = View(
    name="results",
    title="Results",
    serialize=_serialize_results,
    describe=_describe_results,
    export=_export_results,
    section=Section(live=_build_live_panel, fixed=_build_fixed_panel),
    tables=_get_table_builders,
)
