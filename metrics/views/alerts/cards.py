"""The cards on detection, warning time and workload. Each follows the threshold."""

from itertools import pairwise
from typing import Any

import numpy as np

from ...analyses.alerts import AlertBurden, Alerts
from ...core.counts import Counts
from ...core.estimate import Estimates
from ...core.registry import METRICS
from ...selection import Selection
from ...settings import Methods
from ..elements import formats, parts
from ..elements.formats import format_amount
from ..elements.markup import Tag, div, span, tag
from ..elements.track import build_track, draw_segment, format_track_position
from .text import describe_snooze, describe_window, format_hours, format_lead_label


def build_summary(alerts: Alerts, beds: float) -> Tag:
    counts, median = alerts.counts, alerts.leads.median.value
    daily = alerts.burden.estimate_per_ward_day(beds).value
    detected = [formats.format_count(counts.tp), " of ", formats.format_count(counts.positives)]
    return tag(
        "p",
        "tl-alert-summary",
        ["The model warns before ", tag("strong", "", detected), " events"],
        span(
            "",
            [", typically ", tag("strong", "", format_hours(median)), " ahead"],
            data_shown=formats.format_boolean(counts.tp > 0),
        ),
        ". ",
        span(
            "",
            f"A ward with {beds:,g} occupied beds would get about ",
            tag("strong", "", format_amount(daily), " alerts a day"),
            ".",
            data_shown=formats.format_boolean(np.isfinite(daily)),
        ),
        data_testid="alert-summary",
    )


def _build_tile(value: Any, label: Any, *details: Any, test_id: str | None) -> Tag:
    value = span("tl-value", value, data_testid=test_id)
    return div("tl-figure-tile", value, span("", label), details)


def _build_range(estimates: Estimates, formatter: Any) -> list[Tag]:
    """Return the interval, or the reason where there is none."""
    reasons, ends = estimates.get_reason_texts(), map(formatter, (estimates.low, estimates.high))
    shown = formats.format_boolean(reasons == "")
    return [
        span("tl-range", next(ends), " to ", next(ends), title=estimates.method, data_shown=shown),
        span("tl-reason", reasons),
    ]


def build_detection_card(
    counts: Counts, selection: Selection, methods: Methods, *, test_ids: bool = True
) -> Tag:
    def build_tile(cell: str, label: str, metric: str, is_complement: bool = False) -> Tag:
        share = METRICS[metric].compute_estimate(counts, methods)
        of = " of events" if metric == "recall" else " of event-free stays"
        values = np.array([share.value, share.low, share.high])
        value, low, high = formats.format_percent(
            1 - values[[0, 2, 1]] if is_complement else values
        )
        interval = [span("", tag("strong", "", value), of), span("tl-range", low, " to ", high)]
        count = formats.format_count(getattr(counts, cell))
        return _build_tile(count, label, interval, test_id=f"count-{cell}" if test_ids else None)

    tiles = [
        build_tile("tp", "events detected", "recall"),
        build_tile("fn", "events missed", "recall", is_complement=True),
        build_tile("fp", "stays falsely alarmed", "specificity", is_complement=True),
        build_tile("tn", "stays left quiet", "specificity"),
    ]
    note = (
        f"An event is detected if its stay is flagged {describe_window(selection)}. "
        "A false alarm is a flagged stay that has no event."
    )
    return _build_tile_card("Who is warned about", tiles, note, methods)


def build_burden_card(
    burden: AlertBurden, selection: Selection, beds: float, methods: Methods
) -> Tag:
    per_day = parts.build_hint(
        "per 100 patient-days", "One patient watched for 24 hours is a patient-day."
    )
    tiles = [
        _build_tile(formatter(rate.value), label, _build_range(rate, formatter), test_id=test_id)
        for test_id, label, rate, formatter in (
            (
                "alerts-ward",
                f"a day on {beds:,g} beds",
                burden.estimate_per_ward_day(beds),
                format_amount,
            ),
            ("alerts-rate", per_day, burden.per_100_days, format_amount),
            ("alerts-per-detection", "per event detected", burden.per_detection, format_amount),
            ("alerts-total", "in all", burden.total, formats.format_count),
        )
    ]
    note = f"{describe_snooze(selection)} True and false alerts both count."
    return _build_tile_card("How many alerts", tiles, note, methods)


def _build_tile_card(title: str, tiles: list[Tag], note: str, methods: Methods) -> Tag:
    return parts.build_card(
        title,
        div("tl-figure-tiles tl-alert-tiles", tiles),
        tag("p", "tl-note", note),
        aside=f"{formats.format_level(methods.level)} intervals",
    )


def build_lead_card(alerts: Alerts) -> Tag:
    leads, marks = alerts.leads, list(alerts.early_detection)
    quartiles = [format_amount(leads.lower_quartile), " to ", format_amount(leads.upper_quartile)]
    tiles = [
        _build_tile(
            format_amount(leads.median.value),
            parts.build_hint("hours' warning, typically", "The median, over the detected events."),
            _build_range(leads.median, format_amount),
            test_id="median-lead",
        ),
        _build_tile(
            quartiles,
            parts.build_hint("hours for the middle half", "The lower and upper quartiles."),
            test_id="lead-quartiles",
        ),
    ]
    shares = np.array([share.value for share in alerts.early_detection.values()])
    counts = np.rint(-np.diff(np.nan_to_num(shares), axis=0, append=0) * alerts.counts.positives)
    widths = format_track_position(counts / np.maximum(counts.max(axis=0), 1), 0)
    labels = [
        f"{format_amount(start)} to {format_hours(end)}" if start else f"Under {format_hours(end)}"
        for start, end in pairwise(marks)
    ]
    rows = [
        _build_row(
            label,
            formats.format_count(count),
            tag("svg", "tl-track", draw_segment("tl-bar", "0", width), aria_hidden="true"),
        )
        for label, count, width in zip(
            [*labels, f"{format_hours(marks[-1])} or more"], counts, widths, strict=True
        )
    ]
    return parts.build_card(
        "How much warning",
        div("tl-figure-tiles tl-alert-tiles", tiles),
        div("tl-metrics tl-lead-rows", rows),
        tag("p", "tl-note", "Detected events, by the time from the first flag to the event."),
    )


def build_early_detection_card(alerts: Alerts, methods: Methods) -> Tag:
    rows = [
        _build_row(
            format_lead_label(hours),
            formats.format_percent(share.value),
            build_track(*format_track_position(np.array([share.value, share.low, share.high]))),
            parts.build_interval_text(share, "percent"),
        )
        for hours, share in alerts.early_detection.items()
    ]
    return parts.build_card(
        "Detected in time",
        div("tl-metrics tl-early-rows", rows),
        tag("p", "tl-note", "The share of all events, missed ones included."),
        aside=f"{formats.format_level(methods.level)} intervals",
        classes="tl-metrics-card",
    )


def _build_row(label: str, value: Any, *rest: Tag) -> Tag:
    return div("tl-metric", span("", label), span("tl-value", value), rest)
