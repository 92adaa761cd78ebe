"""The threshold selected for a goal, and its stability under resampling."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from ...analyses.fairness.measures import MEASURES
from ...analyses.threshold_selection import Check, Choice, OperatingPoint, Stability
from ...analyses.threshold_selection.objectives import get_objective_metric_name
from ...analyses.threshold_selection.points import get_reported_metrics
from ...analyses.threshold_selection.quantities import get_quantity
from ...analyses.threshold_selection.rules import RuleCheck
from ...analyses.threshold_selection.stay_metrics import ALERT_RATE
from ...core.registry import METRICS
from ...dataset.predictions import ScoreScale
from ...settings import Constraint, FairnessRule, Settings
from .. import wording
from ..elements import formats, parts
from ..elements.axis import ThresholdAxis
from ..elements.markup import Tag, div, tag
from ..elements.palette import COLOURS
from ..elements.plot import Plot, Scale, build_chart, draw_guide, draw_note
from .goals import (
    capitalize_first,
    describe_goal,
    describe_requirements,
    format_amount,
    format_inline_label,
    join_with_and,
)
from .tables import Column, build_threshold_table, format_values, list_shown_metrics

_BARS = 30
# A limit that holds in a smaller fraction of resamples gets a warning.
_MIN_HOLD_RATE = 0.8
# A correction below this fraction of the interval's width appears only in the table.
_MIN_CORRECTION = 0.05


def describe_choice(choice: Choice, predictions: ScoreScale) -> str:
    point = choice.point
    if point is None:
        return choice.reason or ""
    threshold, counts = wording.format_score_threshold(predictions, point.threshold), point.counts
    opening = f"The best threshold is {threshold}."
    if not choice.feasible:
        opening = f"This goal is impossible: no threshold meets it. The nearest is {threshold}."
    if not counts["tp"] + counts["fp"]:
        return f"{opening} It flags nobody."
    if not counts["tn"] + counts["fn"]:
        return f"{opening} It flags everybody."
    if rate := point.estimates.get(ALERT_RATE):
        opening += f" It gives {formats.format_amount(rate.value)} alerts per 100 patient-days."
    alarms = "false alarm" if counts["fp"] == 1 else "false alarms"
    return (
        f"{opening} In this data it finds {counts['tp']:,} of {counts['tp'] + counts['fn']:,} "
        f"positives, with {counts['fp']:,} {alarms}."
    )


def _describe_reached_value(check: Check | RuleCheck, settings: Settings) -> str:
    """Describe the value that a threshold achieves for a requirement that it fails."""
    if isinstance(check, Check):
        limit = check.constraint
        metric = get_quantity(limit.metric, settings.practice)
        return format_amount(limit, format_values(limit.metric, metric, check.tested), settings)
    measure, gap = MEASURES[check.rule.measure], check.estimate
    if np.isnan(gap.value):
        return f"no way to judge {format_inline_label(measure)} by {check.rule.attribute}"
    if measure.is_ratio:
        size = f"a ratio of {formats.format_ratio(gap.value)}"
        bound = formats.format_interval(gap, "ratio")
    else:
        gap_points = np.abs([gap.value, max(-gap.low, gap.high)]) * 100
        value, furthest = formats.format_number(gap_points, 1)
        size, bound = f"a gap of {value} points", f"up to {furthest}"
    doubt = f" (possibly {bound})" * check.rule.on_bound
    groups = f"{check.group} against {check.reference}"
    return f"{size}{doubt} in {format_inline_label(measure)} for {groups}"


def describe_nearest(choice: Choice, predictions: ScoreScale, settings: Settings) -> list[str]:
    """Describe the unmet requirements of each threshold offered for an infeasible goal."""
    notes = []
    for point in list_offered_points(choice):
        if unmet := [_describe_reached_value(c, settings) for c in point.checks if not c.holds]:
            threshold = wording.format_score_threshold(predictions, point.threshold)
            clause = " everything else holds, but" * (point in choice.compromises.values())
            notes.append(f"At {threshold}{clause} you get {join_with_and(unmet)}.")
    return notes


def describe_unjudged(choice: Choice) -> list[str]:
    checks = choice.point.checks if choice.point else ()
    return [
        f"{MEASURES[check.rule.measure].label} by {check.rule.attribute} leaves out groups with "
        f"too few cases to judge: {', '.join(check.not_judged)}."
        for check in checks
        if not isinstance(check, Check) and check.not_judged
    ]


def list_offered_points(choice: Choice) -> list[OperatingPoint]:
    """The best or nearest threshold, and then any other compromise."""
    points = filter(None, [choice.point, *choice.compromises.values()])
    return list({point.threshold: point for point in points}.values())


def list_stability_sentences(
    choice: Choice, stability: Stability, predictions: ScoreScale, settings: Settings
) -> list[str]:
    """Describe the threshold's variability, the corrected estimates and any unreliable limits."""
    assert choice.point is not None
    goal = choice.goal
    bounds = [stability.threshold.low, stability.threshold.high]
    low, high = wording.format_score_threshold(predictions, bounds)
    extent = f"at {low}" if low == high else f"anywhere from {low} to {high}"
    notes = [f"Another sample of this size could put it {extent}."]
    metrics = get_reported_metrics(goal, settings.practice)
    objective = get_objective_metric_name(goal.objective)
    for name in dict.fromkeys([*(c.metric for c in goal.constraints), objective]):
        expected, seen = (
            format_values(name, metrics[name], estimates[name].value)
            for estimates in (stability.corrected, choice.point.estimates)
        )
        apparent = choice.point.estimates[name]
        correction = abs(stability.corrected[name].value - apparent.value)
        if expected != seen and correction > _MIN_CORRECTION * (apparent.high - apparent.low):
            label = format_inline_label(metrics[name])
            advice = f"expect {label} nearer {expected} than the {seen} seen here"
            notes.append(f"On new data, {advice}.")
    if stability.achievable < 0.95:
        rate = formats.format_percent(1 - stability.achievable, 0)
        notes.append(f"The goal is barely possible: no threshold met it in {rate} of resamples.")
    requirements: tuple[Constraint | FairnessRule, ...] = (*goal.constraints, *goal.fairness_rules)
    texts = describe_requirements(goal, settings)
    for requirement, text, hold_rate in zip(requirements, texts, stability.hold_rates, strict=True):
        if hold_rate < _MIN_HOLD_RATE and not requirement.on_bound:
            notes.append(
                f"{capitalize_first(text)} may well fail on new data: it held in "
                f"{formats.format_percent(hold_rate, 0)} of resamples. Asking for it with "
                "confidence leaves a margin."
            )
    return notes


def build_answer_card(
    choice: Choice, stability: Stability | None, predictions: ScoreScale, settings: Settings
) -> Tag:
    notes = describe_nearest(choice, predictions, settings) + describe_unjudged(choice)
    if stability is not None and choice.feasible:
        notes += list_stability_sentences(choice, stability, predictions, settings)
    # Youden's J means nothing to most readers until it is explained.
    objective = METRICS.get(choice.goal.objective)
    meaning = objective and f" {objective.meaning}"
    return tag(
        "section",
        "tl-card tl-answer",
        div("tl-small", "Goal: ", describe_goal(choice.goal, settings), meaning),
        tag("p", "tl-lead", describe_choice(choice, predictions), data_testid="answer"),
        tag("ul", "", [tag("li", "", sentence) for sentence in notes]) if notes else None,
        data_met="yes" if choice.feasible else "no",
    )


def build_expectation_table(
    choice: Choice,
    stability: Stability,
    predictions: ScoreScale,
    settings: Settings,
    beside: Sequence[Column] = (),
) -> Tag:
    """Show the apparent and corrected estimates, after the columns in `beside`."""
    assert choice.point is not None
    threshold = wording.format_score_threshold(predictions, choice.point.threshold)
    title = "Best for the goal" if choice.feasible else "Nearest to the goal"
    apparent = Column.from_point(title, f"{threshold}, in this data", choice.point)
    hold_rates = formats.format_percent(stability.hold_rates, 0)
    verdicts = [f"Held in {rate} of resamples" for rate in hold_rates]
    detail = f"{threshold}, corrected"
    corrected = Column("Expect on new data", detail, stability.corrected, verdicts=verdicts)
    names = list_shown_metrics(choice.goal, settings.practice)
    table = build_threshold_table([*beside, apparent, corrected], names, choice.goal, settings)
    note = parts.build_note(
        "A threshold looks its best on the data that chose it. The last column takes off that "
        "luck, measured by choosing again in resamples: random redraws of the same data. "
        "It does not allow for a different population."
    )
    aside = f"{formats.format_level(settings.methods.level)} intervals"
    return parts.build_card("What it gives", table, note, aside=aside)


def build_stability_card(plot: Plot, positions: Any, thresholds: Any) -> Tag:
    """`positions` are the axis positions of the stops, and `thresholds` their labels."""
    assert plot.x is not None
    in_view = (positions >= plot.x.low) & (positions <= plot.x.high)
    marker = parts.build_marker(plot, positions)
    aside = formats.select_text(
        in_view, "The solid line is the slider", "The slider is off this chart"
    )
    return parts.build_chart_card(plot, marker, reading=["Threshold ", thresholds], aside=aside)


def build_stability_plot(stability: Stability, axis: ThresholdAxis) -> Plot:
    """Plot a histogram of the thresholds selected in the resamples."""
    positions = axis.to_position(list(stability.selection_counts))
    selected = float(axis.to_position(stability.threshold.value))
    first, last = min(positions.min(), selected), max(positions.max(), selected)
    margin = max((last - first) * 0.15, 6 / len(axis.marks))
    start, end = max(first - margin, 0), min(last + margin, 1)
    mark_positions = axis.to_position(axis.marks)
    marks = axis.marks[(mark_positions >= start) & (mark_positions <= end)]
    ticks = ThresholdAxis(marks).select_ticks(7)
    tick_positions = axis.to_position(ticks).tolist()
    labels = dict(zip(tick_positions, formats.format_threshold(ticks), strict=True))
    frequencies = list(stability.selection_counts.values())
    counts, edges = np.histogram(positions, _BARS, (start, end), weights=frequencies)
    shares = counts / stability.resamples
    x = Scale("Threshold", start, end, labels=labels)
    y = Scale("Share of resamples", 0, float(shares.max()) * 1.18)
    low, high = axis.to_position([stability.threshold.low, stability.threshold.high])
    band = build_chart(x=low, end=high).mark_rect(color=COLOURS["accent"], opacity=0.12)
    bars = build_chart(x=edges[:-1], end=edges[1:] - (end - start) / 400, y=shares, zero=0.0)
    unit = "patients" if stability.by_patient else "rows"
    level = formats.format_level(stability.threshold.level)
    rectangles = bars.mark_rect(color=COLOURS["accent"])
    histogram = rectangles.encode(x.encode_x(), y.encode_y(), x2="end", y2="zero")
    guide = draw_guide(x, y, [selected, selected], [0, y.high])
    note = draw_note(x, y, (selected, y.high), "Chosen", dy=-7)
    chart = alt.layer(band.encode(x.encode_x(), x2="end"), histogram, guide, note)
    title = "How much the threshold wanders"
    caption = (
        f"The search was repeated in {stability.resamples:,} resamples of the {unit} "
        f"(seed {stability.seed}). The shading holds {level} of their choices."
    )
    return Plot(chart=chart, title=title, caption=caption, x=x, y=y, width=360)
