"""Alert burden and lead time, for data with a time and an event time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...analyses.alerts import AlertBurden, Alerts, compute_alert_burden, compute_alerts
from ...core.estimate import Estimates
from ...core.registry import METRICS
from ...dataset.analysis import Analysis
from ...disclosure.people import MIN_CELL_SIZE
from ...settings import Settings
from ..alerts.text import describe_rules, format_lead_label
from ..blocks import Block, Chart, EstimateCell, Heading, Table
from ..elements.formats import format_amount
from ..view import Query, Section, View, cache_by_grid
lazy from ...disclosure import ExportData
lazy from ...disclosure.plan import DisclosurePlan
lazy from ..alerts import cards, charts
lazy from ..elements.markup import Tag, div
lazy from ..elements.plot import Plot
lazy from ..report import figures, layout


@dataclass(frozen=True, eq=False, kw_only=True)
class AlertExport:
    # At the threshold. None if the counts there are withheld.
    alerts: Alerts | None
    # At each of the grid's stops.
    stop_burden: AlertBurden


def _compute_at_threshold(analysis: Analysis) -> Alerts:
    thresholds = np.array([analysis.threshold.value])
    return compute_alerts(analysis.predictions, thresholds, analysis.methods)


def summarize_alerts(analysis: Analysis) -> dict[str, Any]:
    """Return the JSON's `alerts`."""
    alerts = _compute_at_threshold(analysis)
    selection, beds = analysis.dataset.selection, analysis.settings.practice.ward_size
    burden, leads = alerts.burden, alerts.leads
    return {
        "horizon_hours": selection.horizon,
        "min_lead_hours": selection.min_lead,
        "snooze_hours": selection.snooze,
        "patient_days": alerts.patient_days,
        "alert_count": round(burden.total.value[0]),
        "total": burden.total.get_estimate(0),
        "per_100_patient_days": burden.per_100_days.get_estimate(0),
        "ward_size": beds,
        "per_ward_day": burden.estimate_per_ward_day(beds).get_estimate(0),
        "per_event_detected": burden.per_detection.get_estimate(0),
        "median_lead_hours": leads.median.get_estimate(0),
        "lead_quartiles_hours": [leads.lower_quartile[0], leads.upper_quartile[0]],
        "detected_ahead": [
            {"hours": hours, "share": share.get_estimate(0)}
            for hours, share in alerts.early_detection.items()
        ],
    }


def _build_tables(alerts: Alerts, settings: Settings) -> Iterator[Block]:
    burden, leads, beds = alerts.burden, alerts.leads, settings.practice.ward_size
    estimates = {
        "Alerts in all": burden.total,
        "Alerts per 100 patient-days": burden.per_100_days,
        f"Alerts a day on {beds:,g} beds": burden.estimate_per_ward_day(beds),
        "Alerts per event detected": burden.per_detection,
        "Median lead time, in hours": leads.median,
    }
    rows: list[tuple[str, Any]] = [
        (label, EstimateCell(estimate.get_estimate(0), "amount"))
        for label, estimate in estimates.items()
    ]
    yield Table(("Figure", "Estimate"), rows, title="Alerts")
    if np.isfinite(leads.lower_quartile[0]):
        lower, upper = format_amount([leads.lower_quartile[0], leads.upper_quartile[0]])
        yield f"The middle half of the detected events had {lower} to {upper} hours of warning."
    if alerts.early_detection:
        rows = [
            (format_lead_label(hours), EstimateCell(share.get_estimate(0)))
            for hours, share in alerts.early_detection.items()
        ]
        yield Table(("Warning", "Events detected"), rows, title="Lead time")


def _describe_alert_results(query: Query) -> Iterator[Block]:
    yield Heading("Alerts")
    yield describe_rules(query.analysis.dataset.selection)
    yield from _build_tables(_compute_at_threshold(query.analysis), query.analysis.settings)


def _disclose_alert_results(plan: DisclosurePlan) -> AlertExport:
    analysis, alerts = plan.analysis, None
    if analysis.model not in plan.omissions.counts:
        alerts = _compute_at_threshold(analysis)
        alerts = alerts if analysis.settings.report.full_detail else _protect_leads(alerts)
    cuts = analysis.predictions.ranking.orient_thresholds(plan.grid.stops)
    burden = compute_alert_burden(analysis.predictions, cuts, analysis.methods.level)
    return AlertExport(alerts=alerts, stop_burden=burden)


def _protect_leads(alerts: Alerts) -> Alerts:
    """Round the quantiles, each of which is one stay's lead time, and merge small bands."""
    detected, events, leads = alerts.counts.tp[0], alerts.counts.positives[0], alerts.leads
    # Each quarter then holds enough stays that no quantile or limit is an extreme one.
    scale = 1.0 if detected >= 4 * MIN_CELL_SIZE else np.nan
    reason = (np.isnan([scale]), f"Withheld: fewer than {4 * MIN_CELL_SIZE} events are detected.")
    median = replace(
        leads.median,
        value=np.rint(leads.median.value * scale),
        low=np.floor(leads.median.low * scale),
        high=np.ceil(leads.median.high * scale),
        reasons=(reason,),
    )
    shares: dict[float, Estimates] = {}
    previous = detected
    for hours, share in alerts.early_detection.items():
        count = np.rint(share.value[0] * events)
        # The first mark repeats the published recall.
        if not shares or min(count, previous - count) >= MIN_CELL_SIZE:
            shares[hours], previous = share, count
    return replace(
        alerts,
        early_detection=shares,
        leads=replace(
            leads,
            median=median,
            lower_quartile=np.rint(leads.lower_quartile * scale),
            upper_quartile=np.rint(leads.upper_quartile * scale),
        ),
    )


def _export_alerts(data: ExportData) -> Iterator[Block]:
    result: AlertExport = data.view_data["alerts"]
    yield describe_rules(data.settings.selection)
    if result.alerts is not None:
        yield from _build_tables(result.alerts, data.settings)
        if data.is_protected and np.isfinite(result.alerts.leads.median.value[0]):
            yield "Lead times are rounded to whole hours."
    rates = result.stop_burden.per_100_days.value
    if len(rates) > 1 and np.isfinite(rates).all() and data.stop_counts.positives[0]:
        yield Chart("alerts", lambda: _build_plot(data))


@cache_by_grid
def _build_plot(data: ExportData) -> Plot:
    recall = METRICS["recall"].compute_estimate(data.stop_counts, data.methods)
    rates = data.view_data["alerts"].stop_burden.per_100_days.value
    indices = np.flatnonzero(data.grid.stops == data.current.threshold)
    point = next(((rates[i], recall.value[i]) for i in indices), None)
    plot = charts.build_tradeoff_plot({data.model: (rates, recall)}, data.methods, point)
    return figures.add_subtitle(plot, data)


def _build_live_panel(data: ExportData) -> Tag:
    selection, beds = data.settings.selection, data.settings.practice.ward_size
    return div(
        "tl-grid",
        cards.build_detection_card(data.stop_counts, selection, data.methods, test_ids=False),
        cards.build_burden_card(
            data.view_data["alerts"].stop_burden, selection, beds, data.methods
        ),
    )


def _build_fixed_content(data: ExportData) -> list[Any]:
    heading = Heading("At the chosen threshold")
    return [layout.build_block(block) for block in (heading, *_export_alerts(data))]


VIEW = View(
    name="alerts",
    title="Alerts",
    applies=lambda analysis: analysis.predictions.stays is not None,
    serialize=lambda query: {"alerts": summarize_alerts(query.analysis)},
    describe=_describe_alert_results,
    disclose=_disclose_alert_results,
    export=_export_alerts,
    section=Section(live=_build_live_panel, fixed=_build_fixed_content),
)
