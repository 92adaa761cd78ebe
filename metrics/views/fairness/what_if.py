"""Thresholds for each group, beside what they would cost overall."""

import math
from typing import Any

from ...analyses.fairness.what_if import GROUP_RATES, Outcome, WhatIf
from ...core.registry import METRICS
from .. import wording
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card, build_hint, build_note, build_table, build_term
from .by_group import build_estimate_text

_ERRORS = ("fn", "fp")
_OVERALL = ("recall", "precision", "specificity", "flag_rate", "accuracy")
_CAUTION = (
    "These thresholds were fitted to this data, so they will equalise less well on new data, above "
    "all in small groups. Treating people differently by group may be unlawful or unwanted where "
    "you work."
)


def describe_what_if(what_if: WhatIf) -> str:
    rate, target = METRICS[what_if.rate].label.lower(), formats.format_percent(what_if.target)
    if math.isnan(what_if.target):
        return f"There is no {rate} to equalise, because there are no positive cases."
    before, after = what_if.before.counts, what_if.after.counts
    nouns = (("fn", "missed positive"), ("fp", "false alarm"))
    misses, alarms = (format_change(after[cell] - before[cell], noun) for cell, noun in nouns)
    return f"Bringing every group's {rate} near {target} would mean {misses} and {alarms}."


def format_change(change: int, noun: str) -> str:
    """Return text such as "3 more false alarms"."""
    if not change:
        return f"no change in {noun}s"
    return f"{abs(change):,} {'more' if change > 0 else 'fewer'} {noun}{'s' * (abs(change) > 1)}"


def build_what_if_panel(what_if: WhatIf, unit_sign: str = "") -> Tag:
    shared = formats.format_threshold(what_if.shared_threshold) + unit_sign
    outcomes = {f"One threshold ({shared})": what_if.before, "One for each group": what_if.after}
    overall, groups = [], []
    for label, outcome in outcomes.items():
        rates = (build_estimate_text(outcome.estimates[name], METRICS[name]) for name in _OVERALL)
        overall.append([label, *(f"{outcome.counts[cell]:,}" for cell in _ERRORS), *rates])
    costs = [*(wording.CELL_NAMES[c] for c in _ERRORS), *(build_term(METRICS[n]) for n in _OVERALL)]
    unchanged = build_hint(shared, "Unchanged, because this group has no positive cases.")
    for name, group in what_if.groups.items():
        own = formats.format_threshold(group.threshold) + unit_sign if group.adjusted else unchanged
        changes = (_build_change_cell(rate, group.before, group.after) for rate in GROUP_RATES)
        groups.append([div("tl-clip", name, title=name), own, *changes])
    head = ["Group", "Own threshold", *(build_term(METRICS[rate]) for rate in GROUP_RATES)]
    overall_table = build_table(["Everyone", *costs], overall, "Overall")
    group_table = build_table(head, groups, "Groups")
    return div(
        "tl-stack tl-changes",
        tag("p", "tl-lead", describe_what_if(what_if)),
        build_card("What it costs overall", overall_table, build_note(_CAUTION)),
        build_card("A threshold for each group", group_table, aside=f"At {shared} → at its own"),
    )


def _build_change_cell(rate: str, before: Outcome, after: Outcome) -> list[Any]:
    old = formats.format_percent(before.estimates[rate].value)
    return [span("tl-range", old, " → "), build_estimate_text(after.estimates[rate], METRICS[rate])]
