"""Paired differences between models."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any

from ...analyses.comparison.comparison import Comparison, Side, compare_all, compare_models
from ...analyses.comparison.joint import Agreement, Switch
from ...core.counts import Counts
from ...core.estimate import Estimate
from ...core.registry import ALL_METRICS
from ...io.saved_format import encode_dataclasses
from ..blocks import Block, FormattedCell, Heading, Table
from ..comparison.significance import describe_tests, explain_borderline, format_p_value
from ..elements import formats
from ..results import WITHHELD
from ..serialization import serialize_estimate
from ..view import Query, Section, TableBuilders, View, cache_by_grid
from .common import get_label
lazy from ...disclosure import ExportData
lazy from ...disclosure.export_data import ModelSummary
lazy from ..comparison.head_to_head import build_differences_card, describe_switch
lazy from ..comparison.side_by_side import build_overlay_card, build_stacked_cell
lazy from ..curves import CURVES, build_curve_plot
lazy from ..elements import parts
lazy from ..elements.markup import Tag, div
lazy from ..elements.palette import SERIES
lazy from ..elements.plot import Plot
lazy from ..report import figures, layout
lazy from ..report.summary import describe_standings

COMPARED_METRICS = ("auroc", "average_precision", "recall", "specificity", "precision", "f1")
_JSON_KEYS: dict[type, str] = {
    Comparison: "a b shared matched sides switch switch_by_group",
    Side: "threshold fitted counts values",
    Switch: "negatives positives",
    Agreement: "neither only_b only_a both",
}
_CHART_KINDS = {"pr_by_model": "pr", "roc_by_model": "roc"}
# With more models than this, pairs outnumber models.
_MAX_PAIRED_MODELS = 3
# With more models than this, a document gives each a row, in place of a column or a table.
MAX_DETAILED_MODELS = 6
_SMOOTHED = " Each curve is a binormal fit with the model's AUROC, so a dot may lie off it."
UNPAIRED = (
    "Differences at the thresholds are withheld, since they could give a few people's outcomes."
)


def build_comparison_table(data: ExportData) -> Table:
    """Return the model in view minus each other model."""
    rows = []
    for pair in data.comparisons:
        gaps = pair.differences
        cells = (
            FormattedCell(format_difference(n, gaps[n]), gaps[n]) if n in gaps else WITHHELD
            for n in COMPARED_METRICS
        )
        rows.append((f"{pair.a} − {pair.b}", int(pair.shared), *cells))
    header = ("Difference", "Scored by both", *map(get_label, COMPARED_METRICS))
    return Table(header, rows, is_rounded=True)


def build_overview_table(data: ExportData) -> Table:
    """Return `build_comparison_table` for a page, where the model in view is named only once."""
    table = build_comparison_table(data)
    rows = [(pair.b, *row[1:]) for pair, row in zip(data.comparisons, table.rows, strict=True)]
    return Table((f"{data.model} minus", *table.header[1:]), rows)


def describe_overview_table(data: ExportData) -> str:
    level = formats.format_level(data.methods.level)
    note = f"Each model is at its own threshold. Parentheses hold {level} intervals, which are not "
    note += "corrected for the number of comparisons."
    return f"{note} {UNPAIRED}" if data.omissions.paired_counts else note


def format_difference(name: str, difference: Estimate) -> str:
    if ALL_METRICS[name].style != "percent" or difference.reason:
        return formats.format_with_interval(difference, "number")
    return formats.format_with_interval(difference, "points").replace(" (", " points (")


def _serialize_comparison(query: Query) -> dict[str, Any]:
    pairs = compare_all(query.analysis.dataset, query.analysis.settings, query.match)
    return {"comparisons": list(map(_serialize_pair, pairs))}


def _serialize_pair(pair: Comparison) -> dict[str, Any]:
    node = encode_dataclasses(pair, _JSON_KEYS)
    for name, difference in pair.differences.items():
        node[f"{name}_difference"] = serialize_estimate(difference, with_test=True)
    return node


def _describe_comparison(query: Query) -> Iterator[Block]:
    dataset, settings, model = query.analysis.dataset, query.analysis.settings, query.analysis.model
    if len(dataset.models) <= _MAX_PAIRED_MODELS or query.includes_detail("pairs"):
        for pair in compare_all(dataset, settings, query.match):
            yield from _describe_pair(pair)
        return
    for other in dataset.models:
        if other != model:
            yield from _describe_pair(compare_models(dataset, settings, other, model, query.match))
    yield f"Each model is compared with {model} (--model). For all, add --show pairs."


def _describe_pair(pair: Comparison) -> Iterator[Block]:
    yield Heading(f"{pair.a} minus {pair.b}", 2)
    thresholds = " and ".join(formats.format_threshold([side.threshold for side in pair.sides]))
    matched = f", matched on {get_label(pair.matched).lower()}" if pair.matched else ""
    yield f"On the {pair.shared:,} that both scored, at thresholds {thresholds}{matched}."
    differences = {name: pair.differences[name] for name in COMPARED_METRICS}
    rows = [
        (get_label(name), f"Not defined. {difference.reason}", "")
        if math.isnan(difference.value)
        else (get_label(name), format_difference(name, difference), format_p_value(difference))
        for name, difference in differences.items()
    ]
    yield Table(("Metric", "Difference", "p"), rows)
    yield from explain_borderline(differences)
    yield describe_tests(differences)
    positives, negatives = pair.switch.positives, pair.switch.negatives
    yield (
        f"Switching to {pair.a} gains {positives.only_a:,} and loses {positives.only_b:,} "
        f"positives; it adds {negatives.only_a:,} and removes {negatives.only_b:,} false alarms."
    )


def _build_section(data: ExportData) -> Any:
    points = {n: c for n in _get_curves(data) if (c := data.models[n].counts) is not None}
    cards = [
        build_overlay_card(_CHART_KINDS[key], plot, points, data.methods)
        for key, plot in _build_charts(data).items()
    ]
    content = [layout.build_bullets(describe_standings(data)), cards and div("tl-grid", cards)]
    if len(data.models) > MAX_DETAILED_MODELS:
        return [*content, _build_overview_card(data)]
    for pair in data.comparisons:
        text = UNPAIRED if pair.b in data.omissions.paired_counts else describe_switch(pair)
        content += [layout.build_paragraph(text), build_differences_card(pair)]
    return content


def _build_overview_card(data: ExportData) -> Tag:
    table = build_overview_table(data)
    rows = [
        [name, shared, *map(build_stacked_cell, cells)]
        for name, shared, *cells in table.format_rows()
    ]
    grid = parts.build_table(table.header, rows, "Paired differences")
    note = parts.build_note(describe_overview_table(data))
    return parts.build_card("Paired differences", note, grid, classes="tl-results")


def _select_drawn_models(data: ExportData) -> dict[str, ModelSummary]:
    """Return one model for each colour: the one in view, and those with the highest AUROC."""
    gaps = {pair.b: pair.differences["auroc"].value for pair in data.comparisons}
    gaps = {name: gap for name, gap in gaps.items() if not math.isnan(gap)}
    gaps[data.model] = -math.inf
    drawn = sorted(data.models, key=lambda name: gaps.get(name, math.inf))[: len(SERIES)]
    return {name: model for name, model in data.models.items() if name in drawn}


def _get_table_builders(data: ExportData) -> TableBuilders:
    return {"Model comparison": partial(build_comparison_table, data)}


def _get_curves(data: ExportData) -> dict[str, Counts]:
    """Return the curves by model. Those with counts come first, so their dots match in colour."""
    models = sorted(_select_drawn_models(data).items(), key=lambda item: item[1].counts is None)
    return {name: m.comparison_curve for name, m in models if m.comparison_curve is not None}


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    curves = _get_curves(data)
    rules = {
        name: model.counts
        for name, model in _select_drawn_models(data).items()
        if model.scale.scale == "binary" and model.counts is not None
    }
    if not curves or len(curves) + len(rules) < 2:
        return {}
    plots = {}
    for key, kind in _CHART_KINDS.items():
        plot = build_curve_plot(kind, curves, data.methods)
        if rules:
            plot = figures.add_layers(plot, figures.draw_rules(plot, kind, rules, data.methods))
        caption = plot.caption + _SMOOTHED * data.is_protected
        scope = "each model"
        if len(data.models) > len(SERIES):
            scope = f"{len(curves) + len(rules)} of {len(data.models)} models"
            caption += f" The models beside {data.model} are those with the highest AUROC."
        plots[key] = replace(plot, title=f"{plot.title} of {scope}", caption=caption)
    return plots


def _annotate_charts(data: ExportData) -> dict[str, Plot]:
    tables = [c for name in _get_curves(data) if (c := data.models[name].counts) is not None]
    colours = list(islice(cycle(SERIES), len(tables)))
    note = "Symbols mark the operating points."
    note += " Curves are smoothed for privacy (binormal fit)." * data.is_protected
    plots = {}
    for key, plot in _build_charts(data).items():
        kind = _CHART_KINDS[key]
        dots = [figures.draw_dots(plot, kind, tables, colours, data.methods)] if tables else []
        subtitle = (*_describe_areas(data, str(CURVES[kind].area)), note)
        plots[key] = replace(figures.add_layers(plot, *dots), subtitle=subtitle)
    return plots


def _describe_areas(data: ExportData, area: str) -> Iterator[str]:
    """Yield each model's rule and `area`, which for other models is from the paired comparison."""
    values = {data.model: formats.format_number(data.estimates[area].value)}
    drawn = _select_drawn_models(data)
    for pair in (pair for pair in data.comparisons if pair.b in drawn):
        counts = data.models[pair.b].counts
        has_same_rows = counts is not None and counts.observed.total == pair.shared
        scope = "" if has_same_rows else f" on {pair.shared:,} shared cases"
        values[pair.b] = formats.format_number(pair.sides[1].values[area]) + scope
    for model, value in values.items():
        yield f"{figures.describe_model(data, model)}: {get_label(area)} {value}."


VIEW = View(
    name="comparison",
    title="Model comparison",
    scope="dataset",
    serialize=_serialize_comparison,
    describe=_describe_comparison,
    has_content=lambda data: bool(data.comparisons),
    section=Section(fixed=_build_section),
    tables=_get_table_builders,
    charts=_annotate_charts,
)
