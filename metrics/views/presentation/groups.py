"""The second screen: each group's rates at one threshold, and the clearest gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...analyses.fairness.disparity import Disparity
from ...core.estimate import Estimate
from ...disclosure import MIN_CELL_SIZE
from ...disclosure.subgroups import ExportAttribute
from ...settings import Practice, Settings
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..fairness.sentences import describe_gap
from ..report import group_text
from .frame import build_button, build_footnote, build_screen, emphasize_text
from .rates import build_rate

MAX_GROUPS = 6
# The rates that are drawn, each with its tier. A finding on an earlier one leads.
_TIERS = {"recall": "errors", "false_positive_rate": "errors", "flag_rate": "flags"}


@dataclass(frozen=True, kw_only=True)
class Choice:
    """One tab of the screen."""

    name: str
    headline: Any
    # By group, then by rate. None marks a withheld rate.
    rates: dict[str, dict[str, Estimate | None]]
    # The group to highlight.
    worse: str | None = None
    notes: Sequence[str] = ()


def build_groups_screen(
    attributes: Sequence[ExportAttribute],
    settings: Settings,
    scope: Any,
    no_groups: str,
    note: Tag | None = None,
    *,
    sites: Choice | None = None,
) -> Tag:
    """`scope` states the threshold. `no_groups` is the headline if there is no tab."""
    practice, level = settings.practice, formats.format_level(settings.methods.level)
    ranked = sorted(attributes, key=_rank_attribute)
    choices = [_build_attribute_choice(attribute, practice) for attribute in ranked]
    if sites and sites.name not in (choice.name for choice in choices):
        choices.append(sites)
    if not choices:
        advice = "A model can do well overall and still fail one group, such as an age band."
        return build_screen(1, no_groups, tag("p", "pr-message", advice))
    headlines, tables, buttons = [], [], []
    for index, choice in enumerate(choices):
        headlines.append(span("", choice.headline, hidden=index > 0))
        notes = build_footnote(" ".join(choice.notes)) if choice.notes else None
        tables.append(div("pr-attribute", _build_table(choice, practice), notes, hidden=index > 0))
        pressed = "false" if index else "true"
        buttons.append(build_button("pr-tab", choice.name, aria_pressed=pressed))
    tabs = div("pr-buttons", buttons) if len(buttons) > 1 else None
    return build_screen(
        1,
        span("pr-choices", headlines),
        tabs,
        div("pr-choices pr-groups", tables),
        build_footnote(scope, f". Bars are {level} intervals. ", note),
    )


def _select_finding(attribute: ExportAttribute) -> Disparity | None:
    """Return the worst finding on the first rate of `_TIERS` that has one, or else the worst."""
    order = [*_TIERS, "precision"]
    return min(attribute.findings, key=lambda finding: order.index(finding.rate), default=None)


def _rank_attribute(attribute: ExportAttribute) -> tuple[bool, bool, bool, float]:
    """Return a sort key that puts gaps in error rates first, and the largest of them first."""
    finding = _select_finding(attribute)
    gap = abs(finding.rates[0] - finding.rates[1]) if finding else 0
    has_error_gap = finding is not None and finding.rate in ("recall", "false_positive_rate")
    has_hidden_gap = bool(attribute.parts["errors"].outside)
    return not has_error_gap, not has_hidden_gap, attribute.verdict != "outside", -gap


def _find_worse_group(finding: Disparity | None) -> str | None:
    """Return the group with more errors. A flag rate has no worse direction."""
    if finding is None or finding.rate not in ("recall", "false_positive_rate"):
        return None
    is_lower = finding.rates[0] < finding.rates[1]
    return finding.group if is_lower == (finding.rate == "recall") else finding.reference


def _describe_attribute(attribute: ExportAttribute, practice: Practice) -> list[Any]:
    finding = _select_finding(attribute)
    prefix = f"By {attribute.name}: "
    if finding is None or (worse := _find_worse_group(finding)) is None:
        hidden = group_text.describe_hidden_gaps("errors", attribute.parts["errors"])
        text, *_ = hidden or (
            [describe_gap(finding)] if finding else group_text.list_headlines(attribute)
        )
        return [span("pr-long" * (len(text) > 130), prefix, text[0].lower() + text[1:])]
    names = finding.group, finding.reference
    rates = dict(zip(names, formats.format_percent(finding.rates, 0), strict=True))
    (better,) = set(names) - {worse}
    verb, preposition = ("finds", "with") if finding.rate == "recall" else ("flags", "without")
    return [
        f"{prefix}the model {verb} ",
        emphasize_text(rates[worse], cell="gap"),
        f" of {practice.units} {preposition} {practice.condition} in the ",
        emphasize_text(worse, cell="gap"),
        " group, against ",
        emphasize_text(rates[better]),
        " in the ",
        emphasize_text(better),
        " group.",
    ]


def _select_groups(attribute: ExportAttribute) -> list[str]:
    """Return the groups to draw, in their own order: those in the headline, then the largest."""
    finding, sizes = _select_finding(attribute), attribute.sizes
    named: set[str | None] = {finding.group, finding.reference} if finding else set()
    named |= set(attribute.parts["errors"].outside)
    candidates = [name for name in sizes if sizes[name] >= MIN_CELL_SIZE or name in named]
    ranked = sorted(candidates, key=lambda name: (name not in named, -sizes[name]))
    return [name for name in candidates if name in ranked[:MAX_GROUPS]]


def _get_rate(attribute: ExportAttribute, group: str, rate: str) -> Estimate | None:
    """Return the estimate of `rate` in `group`, or None if it is withheld."""
    figures = attribute.parts[_TIERS[rate]].figures
    if figures is None or group not in figures.names:
        return None
    return figures.rates[rate].get_estimate(figures.names.index(group))


def _build_attribute_choice(attribute: ExportAttribute, practice: Practice) -> Choice:
    groups, worse = _select_groups(attribute), _find_worse_group(_select_finding(attribute))
    rates = {
        group: {rate: _get_rate(attribute, group, rate) for rate in _TIERS} for group in groups
    }
    notes = []
    if len(groups) < len(attribute.sizes) or attribute.has_unnamed:
        notes.append("Smaller groups are not shown.")
    if attribute.parts["errors"].withheld:
        notes.append(f"Figures are withheld where they could reveal a count under {MIN_CELL_SIZE}.")
    headline = _describe_attribute(attribute, practice)
    return Choice(name=attribute.name, headline=headline, rates=rates, worse=worse, notes=notes)


def _build_table(choice: Choice, practice: Practice) -> Tag | None:
    if not choice.rates:
        return None
    headings = {
        "recall": ("tp", "Found", f"of those with {practice.condition}"),
        "false_positive_rate": ("fp", "False alarms", "of those without"),
        "flag_rate": ("flags", "Flagged", "of the whole group"),
    }

    def build_cell(rate: str, estimate: Estimate | None) -> Tag:
        if estimate is None or np.isnan(estimate.value):
            return tag("td", "pr-absent", "No cases" if estimate else "Withheld")
        return tag("td", "", build_rate(estimate, headings[rate][0]))

    def build_row(group: str) -> Tag:
        header = tag("th", "", span("pr-name", group), scope="row", title=group)
        cells = [build_cell(*item) for item in choice.rates[group].items()]
        return tag("tr", "pr-worse" * (group == choice.worse), header, cells)

    headers = [
        tag("th", "", emphasize_text(title, cell=cell), span("", base), scope="col")
        for cell, title, base in (headings[rate] for rate in next(iter(choice.rates.values())))
    ]
    head = tag("thead", "", tag("tr", "", tag("td"), headers))
    return tag("table", "pr-table", head, tag("tbody", "", map(build_row, choice.rates)))
