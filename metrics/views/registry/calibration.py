"""Observed against predicted risk. The report's section also shows net benefit."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from ...analyses.calibration import summary
from ...analyses.calibration.bins import Bins
from ...dataset.analysis import Analysis
from ..blocks import Block, EstimateCell, Heading, Table, to_data_frame
from ..elements import formats
from ..view import Query, Section, TableBuilders, View, cache_by_grid
from . import net_benefit
from .common import build_metric_table, get_label
lazy from ...disclosure import ExportData
lazy from ..calibration import build_calibration_plot, build_summary_card
lazy from ..elements import parts
lazy from ..elements.markup import Tag
lazy from ..elements.plot import Plot
lazy from ..report import figures, layout

# The workbook's released headers, where they differ from the keys of `_list_bin_records`.
_WORKBOOK_HEADERS = {"from": "risk_from", "to": "risk_below", "predicted": "mean_risk"}


def compute_bin_records(analysis: Analysis) -> list[dict[str, Any]]:
    if not analysis.predictions.is_risk:
        return []
    return _list_bin_records(summary.compute_bins(analysis.predictions, analysis.methods))


def compute_curve_records(analysis: Analysis) -> list[dict[str, Any]]:
    curve = summary.compute_calibration_plot(analysis.predictions, analysis.methods).curve
    if curve is None:
        return []
    return [
        {"predicted": risk, "observed": curve.observed.get_estimate(index)}
        for index, risk in enumerate(curve.predicted.tolist())
    ]


def _list_bin_records(bins: Bins) -> list[dict[str, Any]]:
    return [
        {
            "from": float(bins.start[index]),
            "to": float(bins.end[index]),
            "size": round(bins.size[index]),
            "positives": round(bins.positives[index]),
            "predicted": float(bins.predicted[index]),
            "observed": bins.observed.get_estimate(index),
        }
        for index in range(len(bins.size))
    ]


def _serialize_calibration(query: Query) -> dict[str, Any]:
    node = {"calibration_bins": compute_bin_records(query.analysis)}
    if query.includes_detail("calibration") and query.analysis.predictions.is_risk:
        node["calibration_curve"] = compute_curve_records(query.analysis)
    return node


def _describe_calibration(query: Query) -> Iterator[Block]:
    analysis = query.analysis
    if not query.includes_detail("calibration"):
        return
    yield Heading("Calibration")
    if reason := summary.explain_non_risk_scores(analysis.predictions):
        yield reason
        if analysis.predictions.scale == "other":
            yield "--recalibrate logistic maps them to risks."
        if summary.looks_like_percentages(analysis.predictions):
            yield "If they are already risks out of 100, add --percentages."
        return
    rows = [
        (row["size"], formats.format_percent(row["predicted"]), EstimateCell(row["observed"]))
        for row in compute_bin_records(analysis)
    ]
    yield Table(("Size", "Mean risk", "Share positive"), rows)
    if not query.includes_detail("metrics"):
        estimates = summary.compute_calibration_summary(analysis.predictions, analysis.methods)
        yield build_metric_table(("observed_expected", "ece"), estimates, "Estimate")


def _build_panel(data: ExportData, *, is_live: bool) -> Tag:
    estimates = {name: data.estimates[name] for name in summary.NAMES}
    cards = [build_summary_card(estimates, data.methods, data.certain_count)]
    risks = data.current.scale.to_risk(data.grid.stops)
    for plot in _build_charts(data).values():
        markers = [parts.build_marker(plot, risks)] if is_live else []
        cards.append(parts.build_chart_card(plot, *markers))
    cards += net_benefit.build_cards(data, is_live=is_live)
    return layout.arrange_in_pairs(cards)


def _get_table_builders(data: ExportData) -> TableBuilders:
    plot = data.calibration_plot
    return {"Calibration": partial(_build_table, plot.bins)} if plot else {}


def _build_table(bins: Bins) -> pd.DataFrame:
    # With every digit of a mean, one known score would give the sum of the others.
    records = (
        record | {"predicted": float(f"{record['predicted']:.4g}")}
        for record in _list_bin_records(bins)
    )
    return to_data_frame(records).rename(columns=_WORKBOOK_HEADERS)


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    plot = data.calibration_plot
    return {"calibration": build_calibration_plot({data.model: plot}, data.methods)} if plot else {}


def _annotate_charts(data: ExportData) -> dict[str, Plot]:
    values = (
        f"{get_label(name)} {formats.format_with_interval(data.estimates[name], 'number')}."
        for name in ("calibration_intercept", "calibration_slope")
    )
    risk, line = float(data.current.scale.to_risk(data.current.threshold)), " ".join(values)
    plots = _build_charts(data).items()
    return {key: figures.mark_threshold(plot, data, risk, line) for key, plot in plots}


VIEW = View(
    name="calibration",
    title="Calibration and net benefit",
    serialize=_serialize_calibration,
    describe=_describe_calibration,
    has_content=lambda data: not data.no_calibration,
    section=Section(
        live=partial(_build_panel, is_live=True),
        without_counts=partial(_build_panel, is_live=False),
    ),
    tables=_get_table_builders,
    charts=_annotate_charts,
)
