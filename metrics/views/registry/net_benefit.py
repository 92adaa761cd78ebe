"""The decision curve."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...analyses.calibration.summary import explain_non_risk_scores
from ...analyses.net_benefit import DecisionCurve, compute_model_curve
from ...dataset.analysis import Analysis
from .. import wording
from ..blocks import Block, EstimateCell, Heading, Table
from ..elements import formats
from ..view import Query, TableBuilders, View, cache_by_grid
lazy from ...disclosure import ExportData
lazy from ..elements import parts
lazy from ..elements.markup import Tag
lazy from ..elements.plot import Plot
lazy from ..net_benefit import build_benefit_card, build_decision_card, build_decision_plot
lazy from ..report import figures

_HEADINGS = {"model": "Model", "everyone": "Flag everyone", "over_everyone": "Difference"}


def compute_curve_records(analysis: Analysis) -> list[dict[str, Any]]:
    """Return the net benefits at risks from 1% to 99%."""
    predictions = analysis.predictions
    if not predictions.is_risk:
        return []
    thresholds = np.arange(1, 100) / (1 if predictions.scale == "percent" else 100)
    counts = predictions.ranking.compute_counts(thresholds)
    curve = compute_model_curve(predictions, thresholds, counts, analysis.settings)
    return [
        {"risk": risk} | {name: getattr(curve, name).get_estimate(index) for name in _HEADINGS}
        for index, risk in enumerate(curve.risks.tolist())
    ]


def build_cards(data: ExportData, *, is_live: bool) -> list[Tag]:
    """Return the cards for the report's calibration section."""
    plots = _build_charts(data).values()
    if not is_live:
        return [parts.build_chart_card(plot) for plot in plots]
    curve = _compute_export_curve(data)
    thresholds = wording.format_score_threshold(data.current.scale, data.grid.stops)
    charts = [build_decision_card(plot, curve, thresholds) for plot in plots]
    return [build_benefit_card(curve, data.methods), *charts]


def _serialize_net_benefit(query: Query) -> dict[str, Any]:
    is_requested = query.includes_detail("decision")
    return {"decision_curve": compute_curve_records(query.analysis)} if is_requested else {}


def _describe_net_benefit(query: Query) -> Iterator[Block]:
    if not query.includes_detail("decision"):
        return
    heading = "Net benefit"
    if prevalence := query.analysis.settings.practice.prevalence:
        heading += f" at the local prevalence of {formats.format_percent(prevalence)}"
    yield Heading(heading)
    rows = [
        (formats.format_percent(r["risk"], 0), *(EstimateCell(r[k], "number") for k in _HEADINGS))
        for r in compute_curve_records(query.analysis)[4::5]
    ]
    reason = explain_non_risk_scores(query.analysis.predictions)
    yield reason or Table(("Risk", *_HEADINGS.values()), rows)


def _compute_export_curve(data: ExportData) -> DecisionCurve:
    return compute_model_curve(data.current.scale, data.grid.stops, data.stop_counts, data.settings)


def _get_table_builders(data: ExportData) -> TableBuilders:
    has_curve = len(data.grid.stops) > 0 and data.current.scale.is_risk
    return {"Net benefit": partial(_build_table, data)} if has_curve else {}


def _build_table(data: ExportData) -> pd.DataFrame:
    curve, table = _compute_export_curve(data), pd.DataFrame({"threshold": data.grid.stops})
    for name, line in (("model", curve.model), ("flag_everyone", curve.everyone)):
        table[name], table[f"{name}_low"], table[f"{name}_high"] = line.value, line.low, line.high
    if curve.local_prevalence is not None:
        table["local_prevalence"] = curve.local_prevalence
    return table


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    if data.no_calibration or len(data.grid.stops) < 2:
        return {}
    curves = {data.model: _compute_export_curve(data)}
    return {"decision": build_decision_plot(curves, data.methods)}


def _annotate_charts(data: ExportData) -> dict[str, Plot]:
    return {
        key: figures.mark_threshold(
            plot, data, float(data.current.scale.to_risk(data.current.threshold))
        )
        for key, plot in _build_charts(data).items()
    }


VIEW = View(
    name="net_benefit",
    serialize=_serialize_net_benefit,
    describe=_describe_net_benefit,
    tables=_get_table_builders,
    charts=_annotate_charts,
)
