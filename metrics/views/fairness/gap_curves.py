"""Each gap against the threshold, and the ranges where the chosen rules hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import altair as alt
import numpy as np

from ...analyses.fairness.gaps import MIN_WITHIN_SIZE, Audit
from ...analyses.fairness.measures import MEASURES
from ...analyses.fairness.ranges import check_rules, find_ranges, mark_judged_groups
from ...core.arrays import Array
from ...core.counts import Counts
from ..curves import draw_banded_lines, format_band_note
from ..elements import formats
from ..elements.axis import ThresholdAxis
from ..elements.markup import Tag, div, span, tag
from ..elements.palette import COLOURS, get_series_name
from ..elements.parts import build_card, build_chart_card, build_marker, build_note, build_table
from ..elements.plot import Plot, Scale, build_chart, draw_guide, encode_series_colour
from .gauges import format_tolerance

MAX_LINES = 6
_POINTS = 126
_MAX_RANGES = 6


def select_furthest_groups(audit: Audit, max_count: int = MAX_LINES) -> list[str]:
    """Return the `max_count` groups whose gaps are outside tolerance at the most thresholds."""
    outside = sum(audit.get_gaps(name).outside.sum(axis=1) for name in MEASURES)
    order = np.lexsort((-audit.groups.sizes, -np.asarray(outside))).tolist()
    if not audit.fairness.most_favoured:
        order.remove(audit.reference)
    return [audit.groups.names[index] for index in sorted(order[:max_count])]


def build_gap_plot(
    audit: Audit,
    name: str,
    axis: ThresholdAxis,
    thresholds: Array,
    groups: Sequence[str],
    *,
    legend: bool = True,
) -> Plot:
    """Draw a line for each of `groups`, and one grey band that spans all other groups."""
    measure, gaps = MEASURES[name], audit.get_gaps(name)
    drawn = np.unique(np.linspace(0, len(thresholds) - 1, _POINTS).round().astype(int))
    xs, estimates = axis.to_position(thresholds[drawn]), gaps.estimates[:, drawn]
    x, edges = Scale.from_threshold_axis(axis), np.array(gaps.tolerated)
    numbers = (estimates.value, estimates.low, estimates.high, edges)
    if measure.is_ratio:
        ticks = {float(power): f"{2.0**power:g}" for power in range(-2, 3)}
        y = Scale("Times the reference's flag rate", -2.7, 2.7, labels=ticks)
        value, low, high, edges = (np.log2(np.clip(ends, 1 / 64, 64)) for ends in numbers)
    else:
        reliable = estimates.value[gaps.evidence[:, drawn] >= MIN_WITHIN_SIZE]
        half_range = min(float(np.abs(reliable).max(initial=edges[1] * 2)) * 1.15, 1)
        signed = measure.bounds[0] < 0
        title = "Reference − group" if signed else "The larger gap"
        y = Scale(f"{title}, in points", -100 * half_range * signed, 100 * half_range, format=".0f")
        value, low, high, edges = (100 * ends for ends in numbers)
    estimates = replace(estimates, value=value, low=low, high=high)

    layers = [draw_guide(x, y, [0, 1], [edge, edge]) for edge in edges if edge >= y.low]
    group_indexes = [audit.groups.names.index(group) for group in groups]
    others = mark_judged_groups(audit, name) & ~gaps.is_reference
    others[group_indexes] = False
    caption = f"{measure.meaning} Dashed lines mark the tolerance."
    if others.any():
        values = np.where(others[:, drawn], estimates.value, np.nan)
        layers.insert(0, _draw_range_band(x, y, xs, values))
        caption += " Grey spans the other groups."
    if group_indexes:
        lines = {group: (xs, estimates[k]) for group, k in zip(groups, group_indexes, strict=True)}
        colour = encode_series_colour(groups)
        colour = colour if legend else colour.legend(None)
        layers += [layer.encode(color=colour) for layer in draw_banded_lines(x, y, lines)]
        caption += f" The line is {groups[0]}." if len(lines) == 1 else ""
        caption += format_band_note(len(lines), audit.methods)
    title = f"{measure.label} ({format_tolerance(measure, gaps.tolerated)})"
    chart = alt.layer(*layers)
    return Plot(chart=chart, title=title, caption=caption, x=x, y=y, width=320, height=190)


def build_gap_cards(
    audit: Audit,
    plots: Mapping[str, Plot],
    groups: Sequence[str],
    axis: ThresholdAxis,
    thresholds: Array,
    total_counts: Counts,
    rules: Sequence[str],
    *,
    on_bound: bool = False,
) -> Tag:
    """`plots` share one legend of `groups`. `total_counts` are those of the whole sample."""
    holds = check_rules(audit, rules, on_bound=on_bound) & bool(rules)
    shades = []
    for ends in find_ranges(thresholds, holds):
        low, high = formats.format_position(axis.to_position(ends))
        shades.append(span("tl-holds", style={"--low": low, "--high": high}))
    reading = div("", "Threshold ", tag("strong", "", formats.format_threshold(thresholds)))
    positions = axis.to_position(thresholds)
    cards = [
        build_chart_card(plot, build_marker(plot, positions), *shades, reading=reading)
        for plot in plots.values()
    ]
    if rules:
        cards.insert(0, _build_ranges_card(audit, rules, thresholds, total_counts, holds, on_bound))
    key = [
        span("", name, style={"--colour": f"var(--tl-{get_series_name(k)})"})
        for k, name in enumerate(groups)
    ]
    grid = div("tl-grid", cards, style={"--least": "350px"})
    return div("tl-stack", div("tl-group-key", key), grid)


def _build_ranges_card(
    audit: Audit,
    rules: Sequence[str],
    thresholds: Array,
    total_counts: Counts,
    holds: Array,
    on_bound: bool,
) -> Tag:
    runs = np.array(find_ranges(np.arange(len(holds)), holds), dtype=int).reshape(-1, 2)
    widest = runs[np.sort(np.argsort(runs[:, 0] - runs[:, 1], kind="stable")[:_MAX_RANGES])]
    texts = formats.format_threshold(thresholds)
    flagged = formats.format_percent(total_counts.flagged / total_counts.total)

    def build_row(first: int, last: int) -> list[Any]:
        middle = (first + last) // 2
        target = repr(float(thresholds[middle]))
        go = tag("button", "tl-button", f"Go to {texts[middle]}", type="button", data_goto=target)
        ranges = (dict.fromkeys(labels[[first, last]]) for labels in (texts, flagged))
        return [*map(" to ".join, ranges), go]

    notes = [
        "They are shaded green in the charts. Flagging everybody or nobody treats groups alike, "
        "but is of no use."
    ]
    if len(runs) > len(widest):
        notes.append(f"These are the widest {len(widest)} of {len(runs)} ranges.")
    if not len(runs):
        notes = ["No threshold meets all of these rules. Drop a rule or widen a tolerance."]
    elif not on_bound:
        notes.append("This goes by the estimates alone, which may be off by chance.")
    small = ~np.all([mark_judged_groups(audit, rule)[:, 0] for rule in rules], axis=0)
    if small.any():
        names = np.array(audit.groups.names, dtype=object)[small].tolist()
        listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
        notes.append(f"Too small for some rules, which say nothing about them: {listed}.")
    status_text = formats.select_text(holds, "They hold here", "They do not hold here")
    label = span("tl-verdict", status_text)
    verdict = formats.select_text(holds, "within", "outside")
    status = span("tl-gap-now", label, data_verdict=verdict, data_testid="rules-hold")
    head = ["Thresholds", "Share flagged", "Try one"]
    table = build_table(head, (build_row(*run) for run in widest), "Ranges") if len(runs) else None
    return build_card("Where the rules hold", table, build_note(" ".join(notes)), aside=status)


def _draw_range_band(x: Scale, y: Scale, xs: Array, values: Array) -> Any:
    low, high = (ends.reduce(values).clip(y.low, y.high) for ends in (np.fmin, np.fmax))
    band_chart = build_chart(x=xs, low=low, high=high)
    band = band_chart.mark_area(color=COLOURS["guide"], stroke=COLOURS["guide"], opacity=0.25)
    return band.encode(x.encode_x(), y.encode_y("low"), y2="high")
