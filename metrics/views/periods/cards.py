"""The cards of the Over time page. Their arrays have one value for each slider stop."""

from functools import cache, partial
from typing import Any

import numpy as np

from ...analyses.periods.summary import list_findings, list_tested_signals
from ...analyses.periods.timeline import Timeline
from ...analyses.periods.trends import SIGNALS, Trend
from ...core.arrays import Array
from ...core.estimate import Estimates
from ...core.metric import Style
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card, build_hint, build_interval_text, build_table, build_term
from . import sentences
from .live_chart import build_trend_chart, build_volume_chart

_SUBTITLES = {
    "recall": "positives that are flagged",
    "precision": "flags that are right",
    "prevalence": "how common the outcome is",
    "auroc": "how well the scores rank",
    "observed_expected": "positives against predicted",
    "flag_rate": "how many are flagged",
    "score_level": "50% is the baseline's level",
}


def build_periods_panel(
    timeline: Timeline, trends: dict[str, Trend], stop_count: int, rows: slice
) -> Tag:
    """Return the summary, a chart for each signal and the table. `rows` selects the periods."""
    scope, labels = timeline.scope, timeline.periods.labels
    by_stop = [
        (list_findings(trends, stop), list_tested_signals(trends, stop))
        for stop in range(stop_count)
    ]
    describe_drift = cache(partial(sentences.describe_drift, scope))
    describe_finding = cache(partial(sentences.describe_finding, scope))

    def build_trend_card(name: str, trend: Trend) -> Tag:
        untested = "Not judged"
        if name == "flag_rate" and timeline.saved_profile:
            untested += ": the saved analysis has no flag rate at this threshold"
        statuses = [
            next((describe_finding(each) for each in findings if each.signal == name), None)
            or ("No change beyond chance" if name in tested else untested)
            for findings, tested in by_stop
        ]
        return build_card(
            build_term(SIGNALS[name]),
            _build_status(np.array(statuses, dtype=object), trend.changes.is_found),
            build_trend_chart(trend, SIGNALS[name], labels, rows),
            aside=_SUBTITLES[name],
        )

    summary = tag(
        "section",
        "tl-card tl-drift",
        tag("p", "tl-lead", np.array([describe_drift(*each) for each in by_stop], dtype=object)),
        tag(
            "p",
            "tl-drift-cause",
            np.array([sentences.describe_cause(*e) for e in by_stop], dtype=object),
        ),
        tag(
            "p",
            "tl-note",
            " ".join(sentences.describe_scope(scope)),
            " ",
            build_hint("How sure?", sentences.METHOD),
        ),
        data_changed=formats.select_text([bool(each[0]) for each in by_stop], "yes", "no"),
        data_testid="drift-summary",
    )
    is_baseline = scope.is_baseline
    volume = build_card(
        "Volume",
        _build_status(f"{formats.format_count(timeline.volumes.sum())} in all", False),
        build_volume_chart(timeline.volumes[rows], labels[rows], is_baseline[rows]),
        aside="how many are scored",
    )
    charts = [build_trend_card(*item) for item in trends.items()]
    return div(
        "tl-stack",
        summary,
        _build_legend(timeline, is_baseline, trends["flag_rate"].estimates.level),
        div("tl-grid", charts, volume, style={"--least": "340px"}),
        _build_period_table(timeline, trends, is_baseline, rows),
    )


def _build_status(text: Any, is_changed: Any) -> Tag:
    changed = formats.select_text(is_changed, "yes", "no")
    return div("tl-trend-status", text, data_changed=changed)


def _build_legend(timeline: Timeline, is_baseline: Array, level: float) -> Tag:
    entries = {
        "bars": f"Estimate and {formats.format_level(level)} interval",
        "band": "Baseline level",
        "baseline": "Baseline periods" * bool(is_baseline.any()),
        "change": "Changed",
        "incomplete": "Incomplete, not judged" * bool(timeline.is_incomplete.any()),
    }
    keys = [span("", text, data_key=key) for key, text in entries.items() if text]
    return div("tl-trend-key", keys, aria_hidden="true")


def _build_period_table(
    timeline: Timeline, trends: dict[str, Trend], is_baseline: Array, rows: slice
) -> Tag:
    def format_cell(estimates: Estimates, style: Style) -> Tag:
        value = span("tl-value", formats.format_styled(estimates.value, style))
        return div("tl-period-cell", value, build_interval_text(estimates, style))

    def build_row(index: int) -> list[Any]:
        note = (
            "incomplete"
            if timeline.is_incomplete[index]
            else "baseline" * is_baseline[index].item()
        )
        return [
            [timeline.periods.labels[index], div("tl-small", note)],
            formats.format_count(timeline.volumes[index]),
            *(format_cell(t.estimates[index], SIGNALS[name].style) for name, t in trends.items()),
        ]

    unit = timeline.periods.unit if timeline.periods.has_dates else "period"
    head = [unit.capitalize(), "Volume", *(build_term(SIGNALS[name]) for name in trends)]
    body = map(build_row, range(len(timeline.periods))[rows])
    return build_card(f"Each {unit}", build_table(head, body, "Periods"), classes="tl-periods")
