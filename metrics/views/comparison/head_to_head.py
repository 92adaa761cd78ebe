"""One model against another: reclassified cases and paired differences."""

import math
from collections.abc import Mapping
from typing import Any

from ...analyses.comparison.comparison import Comparison
from ...analyses.comparison.joint import Switch
from ...analyses.comparison.pair import NOTHING_SHARED
from ...core.estimate import Estimate
from ...core.metric import Metric
from ...core.registry import ALL_METRICS, METRICS
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card, build_hint, build_note, build_table, build_term
from ..elements.track import MIDDLE, build_track, format_track_position
from ..fairness.what_if import format_change
from .significance import describe_tests, explain_borderline, format_p_value, is_borderline

_SWITCHED = {
    "Newly found": "Positives that only the new model flags.",
    "Newly missed": "Positives that only the current model flags.",
    "False alarms avoided": "Negatives that only the current model flags.",
    "New false alarms": "Negatives that only the new model flags.",
}
_P_VALUE_HINT = (
    "How often chance alone would give so large a difference. "
    "Nothing is corrected for looking at several metrics."
)


def describe_switch(comparison: Comparison) -> str:
    if not comparison.shared:
        return NOTHING_SHARED
    gained, lost, avoided, added = _count_switched(comparison.switch)
    if not (gained or lost or avoided or added):
        return (
            f"At these thresholds, {comparison.a} and {comparison.b} flag exactly the same cases."
        )
    misses = format_change(lost - gained, "missed positive")
    alarms = format_change(added - avoided, "false alarm")
    return (
        f"Switching from {comparison.b} to {comparison.a} would mean {misses} and {alarms}, "
        f"among the {comparison.shared:,} that both scored."
    )


def describe_matching(comparison: Comparison) -> str:
    """Describe the threshold that was moved to match the other model, or return ""."""
    if comparison.matched is None:
        return ""
    moved = int(comparison.sides[1].fitted)
    names, rate = (comparison.a, comparison.b), METRICS[comparison.matched].label.lower()
    rates = [comparison.sides[k].values[comparison.matched] for k in (moved, 1 - moved)]
    own, other = formats.format_percent(rates)
    threshold = formats.format_threshold(comparison.sides[moved].threshold)
    return (
        f"{names[moved]} is set to {threshold} here, where its {rate} is {own}, against {other} "
        f"for {names[1 - moved]}." + ("" if own == other else " No threshold comes closer.")
    )


def build_head_to_head(comparison: Comparison, attribute: str | None = None) -> Tag:
    lead = tag("p", "tl-lead", describe_switch(comparison))
    if not comparison.shared:
        return lead
    note = tag("p", "", describe_matching(comparison)) if comparison.matched else None
    switch_card = build_switch_card(comparison, attribute)
    return div("tl-stack", lead, note, build_differences_card(comparison), switch_card)


def build_differences_card(comparison: Comparison) -> Tag:
    differences = comparison.differences
    ends = [abs(end) for d in differences.values() for end in (d.low, d.high) if math.isfinite(end)]
    half_range = 1.05 * max(ends, default=0) or 1
    rows = []
    for name, difference in differences.items():
        metric = ALL_METRICS[name]
        values = formats.format_styled([s.values[name] for s in comparison.sides], metric.style)
        cells = _build_difference_cells(difference, metric, half_range, comparison)
        rows.append([build_term(metric), *values, *cells])
    level = formats.format_level(differences["auroc"].level)
    alpha = 1 - differences["auroc"].level
    titles = "Metric", comparison.a, comparison.b, "Difference", f"{level} interval", "", "Reading"
    head = [*titles, build_hint("p", _P_VALUE_HINT)]
    return build_card(
        "Paired differences",
        build_table(head, rows, "Paired differences"),
        [build_note(sentence) for sentence in explain_borderline(differences)],
        build_note(
            f"A model is called better when the interval excludes 0 and any p is below {alpha:g}. ",
            describe_tests(differences),
        ),
        aside="New minus current. Differences in percentages are in points.",
        classes="tl-differences",
    )


def build_switch_card(comparison: Comparison, attribute: str | None) -> Tag:
    groups: Mapping[str, Switch] = comparison.switch_by_group.get(attribute or "", {})
    rows = []
    for name, switch in (("Everyone", comparison.switch), *groups.items()):
        counts = [*_count_switched(switch), switch.positives.both, switch.positives.neither]
        rows.append([name, *formats.format_count(counts)])
    changes = [build_hint(label, meaning) for label, meaning in _SWITCHED.items()]
    head = [attribute or "", *changes, "Found by both", "Missed by both"]
    return build_card("Who is gained and who is lost", build_table(head, rows, "Gains and losses"))


def interpret_difference(
    difference: Estimate, metric: Metric, names: tuple[str, str]
) -> tuple[str, str]:
    """Return "better", "worse" or "unclear" for the first model, and a label."""
    if difference.low == difference.high == 0:
        return "unclear", "The same"
    if is_borderline(difference):
        return "unclear", "Borderline"
    if difference.low <= 0 <= difference.high:
        return "unclear", "No clear difference"
    higher = difference.value > 0
    if metric.better is None:
        return "unclear", f"{names[not higher]} is higher"
    a_wins = higher == (metric.better == "higher")
    return "better" if a_wins else "worse", f"{names[not a_wins]} is better"


def _build_difference_cells(
    difference: Estimate, metric: Metric, half_range: float, pair: Comparison
) -> list[Any]:
    if difference.reason:
        return [build_hint("not defined", difference.reason), "", "", "", ""]
    formatter = formats.format_points if metric.style == "percent" else _format_signed
    low, high = (_format_limit(limit, metric) for limit in (difference.low, difference.high))
    state, label = interpret_difference(difference, metric, (pair.a, pair.b))
    ends = (difference.value, difference.low, difference.high)
    positions = (format_track_position(0.5 + x / (2 * half_range)) for x in ends)
    value = span("tl-value", formatter(difference.value))
    interval = span("tl-range", low, " to ", high, title=difference.method)
    track = div(f"tl-{state}", build_track(*positions, MIDDLE))
    return [value, interval, track, label, format_p_value(difference)]


def _format_limit(limit: float, metric: Metric) -> str:
    """Keep one significant digit of a limit that rounds to 0, since its sign sets the verdict."""
    is_percent = metric.style == "percent"
    if 1e-9 < abs(limit) < 0.0005:
        scaled = limit * (100 if is_percent else 1)
        return f"{scaled:+.{-math.floor(math.log10(abs(scaled)))}f}".replace("-", "−")
    return formats.format_points(limit) if is_percent else _format_signed(limit)


def _format_signed(difference: float) -> str:
    return "+" * (round(difference, 3) > 0) + formats.format_number(difference)


def _count_switched(switch: Switch) -> tuple[int, int, int, int]:
    positives, negatives = switch.positives, switch.negatives
    return positives.only_a, positives.only_b, negatives.only_b, negatives.only_a
