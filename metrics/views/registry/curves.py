"""The metrics over all thresholds: the sweep, the score distribution and the curves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...core.arrays import Array
from ...core.counts import CELLS
from ...core.tables import build_sweep_table
from ...dataset.analysis import Analysis
from ...dataset.threshold_grid import compute_slider_stops
from ...terminology import translate_key
from .. import wording
from ..blocks import Block, Heading, Table
from ..elements import formats
from ..view import Query, Section, TableBuilders, View, cache_by_grid
from .common import RATES, get_label
lazy from ...disclosure import ExportData
lazy from ..curves import CURVES, build_curve_plot, build_threshold_plot
lazy from ..elements import parts
lazy from ..elements.axis import ThresholdAxis
lazy from ..elements.markup import Tag, div
lazy from ..elements.plot import Plot
lazy from ..live.curve_cards import build_curve_card
lazy from ..report import figures, layout
lazy from ..report.slider import build_histogram

_TOO_FEW_STOPS = (
    "Counts at other thresholds could give a few people's outcomes, so the curves pass through "
    "the chosen threshold alone."
)


def compute_sweep(analysis: Analysis, thresholds: Array | None = None) -> pd.DataFrame:
    predictions = analysis.predictions
    if thresholds is None:
        thresholds = np.union1d(compute_slider_stops(predictions), [analysis.threshold.value])
    counts = predictions.ranking.compute_counts(thresholds)
    return build_sweep_table(thresholds, counts, analysis.methods)


def _serialize_curves(query: Query) -> dict[str, Any]:
    is_requested = query.includes_detail("sweep")
    return {"sweep": compute_sweep(query.analysis).to_dict("records")} if is_requested else {}


def _describe_curves(query: Query) -> Iterator[Block]:
    if not query.includes_detail("sweep"):
        return
    sweep = compute_sweep(query.analysis)
    count_columns = (formats.format_count(sweep[cell]) for cell in CELLS)
    rate_columns = (formats.format_percent(sweep[name]) for name in RATES)
    columns = [formats.format_threshold(sweep["threshold"]), *count_columns, *rate_columns]
    header = ("Threshold", *map(str.upper, CELLS), *map(get_label, RATES))
    yield Heading("Every threshold (the JSON and the CSV add intervals)")
    yield Table(header, list(zip(*columns, strict=True)), wrap=False)


def _build_live_panel(data: ExportData) -> Tag:
    stops, scale = data.grid.stops, data.current.scale
    thresholds = wording.format_score_threshold(scale, stops)
    positions = ThresholdAxis(data.grid.marks).to_position(stops)
    cards = [
        build_curve_card(key, plot, thresholds, data.stop_counts, data.estimates, data.methods)
        if key in CURVES
        else parts.build_chart_card(plot, parts.build_marker(plot, positions))
        for key, plot in _build_charts(data).items()
    ]
    has_one_point = len(stops) == 1 and scale.scale != "binary"
    note = layout.build_note(_TOO_FEW_STOPS) if has_one_point else None
    return div("", layout.arrange_in_pairs(cards), note)


def _build_static_panel(data: ExportData) -> Tag:
    return layout.arrange_in_pairs(list(map(parts.build_chart_card, _build_charts(data).values())))


def _get_table_builders(data: ExportData) -> TableBuilders:
    def build_table() -> pd.DataFrame:
        sweep = build_sweep_table(data.grid.stops, data.stop_counts, data.methods)
        return sweep.rename(columns=translate_key)

    return {"Sweep": build_table} if len(data.grid.stops) else {}


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    plots, stops, methods = {}, data.grid.stops, data.methods
    if len(stops) > 1:
        names, axis = ("recall", "precision", "specificity"), ThresholdAxis(data.grid.marks)
        plots["distribution"] = build_histogram(data)
        plots["by_threshold"] = build_threshold_plot(names, axis, stops, data.stop_counts, methods)
    if data.curve_counts is not None:
        for kind in CURVES:
            plots[kind] = build_curve_plot(kind, {data.model: data.curve_counts}, methods)
    return plots


def _annotate_charts(data: ExportData) -> dict[str, Plot]:
    position = float(ThresholdAxis(data.grid.marks).to_position(data.current.threshold))
    return {
        key: figures.mark_operating_point(plot, data, key)
        if key in CURVES
        else figures.mark_threshold(plot, data, position)
        for key, plot in _build_charts(data).items()
    }


VIEW = View(
    name="curves",
    title="Scores and curves",
    serialize=_serialize_curves,
    describe=_describe_curves,
    has_content=lambda data: data.curve_counts is not None,
    section=Section(live=_build_live_panel, without_counts=_build_static_panel),
    tables=_get_table_builders,
    charts=_annotate_charts,
)
