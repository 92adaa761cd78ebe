"""Results by site with their pool, and by cross-validation fold with their spread."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

lazy import pandas as pd

from ...analyses.grouped import GroupEvaluation
from ...analyses.sites.pooled import PooledEstimate, Spread
from ...analyses.sites.summary import (
    HEADLINE_METRICS,
    FoldResult,
    Kind,
    SiteResult,
    compute_folds,
    compute_sites,
    list_kinds,
)
from ...core.counts import CELLS
from ...core.estimate import Estimate
from ...core.registry import ALL_METRICS
from ...dataset.analysis import Analysis
from ...terminology import translate_key
from ..blocks import Block, Chart, EstimateCell, Heading, Table, to_data_frame
from ..elements import formats
from ..serialization import serialize_estimate
from ..sites import sentences
from ..view import Query, TableBuilders, View
from .common import build_cells, get_label
lazy from ...disclosure import ExportData
lazy from ...disclosure.people import MIN_CELL_SIZE
lazy from ...disclosure.sites import ExportSites, disclose_sites
lazy from ..elements.plot import Plot
lazy from ..sites.chart import build_forest_chart

_MAX_PRINTED_COUNT = 20
_POOLED_KEYS = ("prediction_low", "prediction_high", "i_squared", "tau_squared", "site_count")


def compute_model_sites(analysis: Analysis) -> SiteResult:
    return compute_sites(analysis.predictions, analysis.threshold.value, analysis.methods)


def compute_model_folds(analysis: Analysis) -> FoldResult:
    return compute_folds(analysis.predictions, analysis.threshold.value, analysis.methods)


def _compute_result(analysis: Analysis, kind: Kind) -> SiteResult | FoldResult:
    return compute_model_sites(analysis) if kind == "site" else compute_model_folds(analysis)


def build_frame(analysis: Analysis, kind: Kind) -> pd.DataFrame:
    """Return a row for each site or fold, with its counts and every metric."""
    return to_data_frame(
        {kind: name, "size": group.size} | group.counts | group.estimates
        for name, group in _compute_result(analysis, kind).groups.items()
    )


def _serialize_sites(query: Query, kind: Kind) -> dict[str, Any]:
    result = _compute_result(query.analysis, kind)
    node = {"column": getattr(query.analysis.dataset.selection, kind), "groups": result.groups}
    if isinstance(result, FoldResult):
        return {"folds": node | {"spread": result.spread}}
    pooled = {
        name: serialize_estimate(each) | {key: getattr(each, key) for key in _POOLED_KEYS}
        for name, each in result.pooled.items()
    }
    return {"sites": node, "pooled": pooled}


def _to_prediction(pooled: PooledEstimate) -> Estimate:
    return replace(pooled, low=pooled.prediction_low, high=pooled.prediction_high)


def _describe_pooled(pooled: Mapping[str, PooledEstimate], names: Iterable[str]) -> Iterator[Block]:
    """Yield the prediction in words for the metrics `names`, and a table of all of `pooled`."""
    yield " ".join(
        sentences.describe_prediction(ALL_METRICS[n], pooled[n]) for n in names if n in pooled
    )
    rows = [
        (
            get_label(name),
            EstimateCell(each, style := ALL_METRICS[name].style),
            None if each.reason else formats.format_interval(_to_prediction(each), style),
            formats.format_percent(each.i_squared, 0),
            each.site_count,
        )
        for name, each in pooled.items()
    ]
    yield Table(
        ("Metric", "Pooled", "Next hospital", "I²", "Sites"), rows, title="Pooled over sites"
    )
    caution = sentences.describe_site_count(max(each.site_count for each in pooled.values()))
    yield f"{sentences.POOLING_METHOD} {caution}".rstrip()


def _describe_spread(spread: Mapping[str, Spread]) -> Iterator[Block]:
    def build_row(name: str, each: Spread) -> tuple[Any, ...]:
        metric, numbers = ALL_METRICS[name], [each.mean, each.minimum, each.maximum]
        texts = formats.format_styled(numbers, metric.style)
        return metric.label, *texts, sentences.format_deviation(metric, each), each.fold_count

    header = "Metric", "Mean", "Lowest", "Highest", "Standard deviation", "Folds"
    yield Table(header, [build_row(*item) for item in spread.items()], title="Spread over folds")
    yield sentences.FOLD_METHOD


def _describe_sites(query: Query, kind: Kind) -> Iterator[Block]:
    result, is_detailed = _compute_result(query.analysis, kind), query.includes_detail("groups")
    yield Heading(f"{kind.capitalize()}s, by {getattr(query.analysis.dataset.selection, kind)}")
    available = result.pooled if isinstance(result, SiteResult) else result.spread
    headlines = [name for name in HEADLINE_METRICS if name in available]
    names = list(available) if query.includes_detail("metrics") else headlines
    if isinstance(result, SiteResult):
        yield from _describe_pooled({n: result.pooled[n] for n in names}, HEADLINE_METRICS[:2])
    else:
        yield from _describe_spread({name: result.spread[name] for name in names})
    if not is_detailed and (kind == "fold" or len(result.groups) > _MAX_PRINTED_COUNT):
        yield f"Add --show groups for each {kind}."
        return
    names = headlines if is_detailed or query.is_wide else headlines[:3]
    rows = [(n, g.size, *build_cells(g.estimates, names)) for n, g in result.groups.items()]
    yield Table((kind.capitalize(), "Size", *map(get_label, names)), rows)


def _build_plot(sites: ExportSites, kind: Kind, name: str) -> Plot:
    metric = ALL_METRICS[name]
    rows = [(site, group.estimates[name]) for site, group in sites.groups.items()]
    caption, summaries = f"Bars are {formats.format_level(rows[0][1].level)} intervals.", []
    if pooled := sites.pooled.get(name):
        prediction = replace(_to_prediction(pooled), value=math.nan)
        summaries = [("Pooled", pooled), ("Next hospital", prediction)]
    caption += f" Withheld {kind}s are not drawn." * bool(sites.withheld_count)
    return build_forest_chart(metric, f"{metric.label} by {kind}", caption, rows, summaries)


def _export_sites(data: ExportData, kind: Kind) -> Iterator[Block]:
    sites: ExportSites = data.view_data[f"{kind}s"]
    threshold = formats.format_threshold(data.current.threshold)
    yield f"By {sites.column}, at the chosen threshold, {threshold}:"
    charted = tuple(dict.fromkeys(["auroc", sites.selected_metric]))
    if sites.pooled:
        yield from _describe_pooled(sites.pooled, charted)
        methods = dict.fromkeys(each.method for each in sites.pooled.values() if not each.reason)
        yield f"Pooling: {'; '.join(methods)}." if methods else ""
    if sites.spread:
        yield from _describe_spread(sites.spread)
    if sites.groups:
        for name in charted:
            yield Chart(f"{name}_by_{kind}", partial(_build_plot, sites, kind, name))
        # Precision would not fit the width of a page; the workbook has every metric.
        names = [n for n in HEADLINE_METRICS if n in sites.metrics and n != "precision"]
        rows = [(n, g.size, *build_cells(g.estimates, names)) for n, g in sites.groups.items()]
        yield Table((kind.capitalize(), "Size", *map(get_label, names)), rows, title=f"By {kind}")
    if sites.withheld_count:
        total_count = sites.withheld_count + len(sites.groups)
        yield (
            f"The figures of {sites.withheld_count:,} of the {total_count:,} {kind}s are withheld, "
            f"by the same rules as small groups, such as a count under {MIN_CELL_SIZE}."
        )
    if merged := formats.join_with_and(list(map(get_label, sites.merged_metrics))):
        subject = "every metric" if len(sites.merged_metrics) == len(sites.metrics) else merged
        yield (
            f"For {subject}, the withheld sites are pooled as one site, so that their counts "
            "cannot be worked out. Those figures differ from the app's, and describe the "
            "variation less well."
        )
    if omitted := [name for name in sites.metrics if name not in {*sites.pooled, *sites.spread}]:
        labels = formats.join_with_and(list(map(get_label, omitted)))
        yield f"The summary of {labels} is withheld too, since it could reveal their counts."


def _get_table_builders(data: ExportData, kind: Kind) -> TableBuilders:
    sites: ExportSites = data.view_data[f"{kind}s"]
    records: dict[str, list[dict[str, Any]]] = {
        f"{kind.capitalize()}s": [
            {kind: name, "size": group.size}
            | {cell: group.counts[cell] for cell in CELLS}
            | group.estimates
            for name, group in sites.groups.items()
        ],
        "Pooled over sites": [
            {"metric": get_label(name), "pooled": each}
            | {key: getattr(each, key) for key in (*_POOLED_KEYS, "method")}
            | {"withheld_sites_merged": name in sites.merged_metrics}
            for name, each in sites.pooled.items()
        ],
        "Spread over folds": [{"metric": get_label(n)} | vars(s) for n, s in sites.spread.items()],
    }

    def build_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
        return to_data_frame(rows).rename(columns=translate_key)

    return {title: partial(build_table, rows) for title, rows in records.items() if rows}


def _build_charts(data: ExportData, kind: Kind) -> dict[str, Plot]:
    sites: ExportSites = data.view_data[f"{kind}s"]
    names = dict.fromkeys(
        ["auroc", sites.selected_metric, "observed_expected", "calibration_slope"]
    )
    available = sites.metrics if sites.groups else ()
    return {f"{n}_by_{kind}": _build_plot(sites, kind, n) for n in names if n in available}


def _define_view(kind: Kind) -> View:
    return View(
        name=f"{kind}s",
        title=f"{kind.capitalize()}s",
        applies=lambda analysis: kind in list_kinds(analysis.model_scores),
        serialize=partial(_serialize_sites, kind=kind),
        json_keys={
            GroupEvaluation: "size counts metrics=estimates",
            Spread: "mean standard_deviation minimum maximum fold_count",
        },
        describe=partial(_describe_sites, kind=kind),
        disclose=lambda plan: disclose_sites(plan, kind),
        export=partial(_export_sites, kind=kind),
        tables=partial(_get_table_builders, kind=kind),
        charts=partial(_build_charts, kind=kind),
    )


VIEWS = (_define_view("site"), _define_view("fold"))
