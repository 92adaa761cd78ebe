"""A model's figures by period, and whether they have drifted."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

lazy import pandas as pd

from ...analyses.periods.summary import DriftResult, Finding, PeriodResult, compute_drift
from ...analyses.periods.timeline import PeriodScope, can_monitor
from ...analyses.periods.trends import SIGNALS
from ...core.estimate import Estimate
from ...dataset.analysis import Analysis
from ..blocks import Block, Bullets, Chart, EstimateCell, Heading, Labelled, Table, to_data_frame
from ..elements import formats
from ..periods import sentences
from ..view import Query, View
lazy from ...disclosure import ExportData
lazy from ...disclosure.periods import ExportDrift, disclose_periods
lazy from ..periods.chart import build_period_plot

_TITLE = "Over time"
_MAX_PRINTED_COUNT = 24


def compute_model_drift(analysis: Analysis) -> DriftResult:
    return compute_drift(analysis.dataset, analysis.model, analysis.settings)


def _build_table(drift: DriftResult) -> Table:
    names = list(drift.baseline)
    rows = [
        (
            _format_label(drift.scope, index, each.label),
            each.volume,
            *_build_cells(each.metrics, names),
        )
        for index, each in enumerate(drift.periods)
    ]
    return Table(("Period", "Volume", *(SIGNALS[name].label for name in names)), rows)


def build_period_frame(drift: DriftResult) -> pd.DataFrame:
    return to_data_frame(
        {"start": each.start, "baseline": each.is_baseline, "incomplete": each.is_incomplete}
        | {"volume": each.volume, "flagged": each.flagged}
        | {name: each.metrics[name] for name in drift.baseline}
        for each in drift.periods
    )


def _format_label(scope: PeriodScope, index: int, label: str) -> str:
    if scope.is_incomplete[index]:
        return f"{label} (incomplete)"
    return f"{label} (baseline)" if scope.is_baseline[index] else label


def _build_cells(estimates: Mapping[str, Estimate], names: Sequence[str]) -> list[Any]:
    return [EstimateCell(estimates[n], SIGNALS[n].style) if n in estimates else None for n in names]


def _describe_findings(drift: DriftResult | ExportDrift) -> Iterator[Block]:
    scope, findings, tested = drift.scope, drift.findings, drift.tested_signals
    verdict = sentences.describe_drift(scope, findings, tested)
    yield f"{verdict} {sentences.describe_cause(findings, tested)}".rstrip()
    if len(findings) > 1:
        describe = partial(sentences.describe_finding, scope)
        yield Bullets(
            [Labelled(f"{SIGNALS[f.signal].label}:", f"{describe(f)}.") for f in findings]
        )
    yield " ".join([*sentences.describe_scope(scope), sentences.METHOD])


def _serialize_periods(query: Query) -> dict[str, Any]:
    drift = compute_model_drift(query.analysis)
    scope, findings, tested = drift.scope, drift.findings, drift.tested_signals

    def serialize_finding(finding: Finding) -> dict[str, Any]:
        indices = {"since": finding.first, "until": finding.last, "detected": finding.detected}
        return {
            "metric": finding.signal,
            "direction": finding.direction,
            "before": finding.before,
            "after": finding.after,
        } | {key: None if i is None else drift.periods[i].start for key, i in indices.items()}

    return {
        "periods": drift.periods,
        "drift": {
            "period": scope.unit if drift.periods[0].start else None,
            "found": bool(findings) if tested else None,
            "sentence": sentences.describe_drift(scope, findings, tested),
            "cause": sentences.describe_cause(findings, tested),
            "findings": list(map(serialize_finding, findings)),
            "tested": tested,
            "saved_baseline": scope.has_saved_baseline,
            "baseline": drift.baseline,
            "undated": drift.undated_count,
        },
    }


def _describe_timeline(query: Query) -> Iterator[Block]:
    drift = compute_model_drift(query.analysis)
    yield Heading(_TITLE)
    yield from _describe_findings(drift)
    table = _build_table(drift)
    if query.includes_detail("periods") or query.is_wide or not drift.scope.has_outcomes:
        yield Table(table.header, table.rows, wrap=False)
        return
    # Intervals for every signal would not fit a terminal.
    rows = [
        (label, volume, *(formats.format_styled(c.estimate.value, c.style) for c in cells))
        for label, volume, *cells in table.rows[-_MAX_PRINTED_COUNT:]
    ]
    yield Table([name.replace("Observed / expected", "O/E") for name in table.header], rows)
    yield "Add --show periods for every period, with intervals."


def _export_periods(data: ExportData) -> Iterator[Block]:
    drift: ExportDrift = data.view_data["periods"]
    scope = drift.scope
    yield f"At the chosen threshold, {formats.format_threshold(data.current.threshold)}:"
    yield from _describe_findings(drift)
    if any(p.estimates and not scope.is_incomplete[p.index] for p in drift.periods):
        yield Chart("periods", partial(build_period_plot, drift, data.methods.level))
    rows = [
        (
            _format_label(scope, period.index, scope.labels[period.index]),
            period.size,
            *_build_cells(period.estimates, drift.signals),
        )
        for period in drift.periods
    ]
    if rows:
        header = scope.unit.capitalize(), "Size", *(SIGNALS[name].label for name in drift.signals)
        yield Table(header, rows, title="Periods")
        yield "The table counts only cases with an outcome."
    if drift.has_withheld_periods:
        yield (
            f"Blank cells and missing {scope.unit}s are withheld, by the same rules as small "
            "groups. A longer period withholds less."
        )


VIEW = View(
    name="periods",
    title=_TITLE,
    applies=lambda analysis: can_monitor(analysis.dataset, analysis.settings.monitoring),
    needs_outcomes=False,
    serialize=_serialize_periods,
    json_keys={
        PeriodResult: "start label volume flagged counts metrics "
        "baseline=is_baseline incomplete=is_incomplete"
    },
    describe=_describe_timeline,
    disclose=lambda plan: disclose_periods(plan),
    export=_export_periods,
)
