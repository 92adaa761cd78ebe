"""Sentences on the subgroup figures, and on those that are withheld."""

from collections.abc import Iterable

from ...disclosure import MIN_CELL_SIZE, ExportData
from ...disclosure.subgroups import ExportAttribute, Part, get_tier
from ..elements import formats
from ..fairness.sentences import describe_gap

TIER_HEADINGS = {"flags": "Who is flagged", "errors": "Who is missed or wrongly flagged"}
NO_GROUPS = "The data has no group column, so it cannot show for whom the model works less well."
_COUNTED = {"flags": "flagged or cleared", "errors": "in a cell of the confusion matrix"}
_GAP_IN = {"flags": "flag rates", "errors": "error rates"}
_WITHHELD = {"flags": "flag counts", "errors": "error counts"}
_UNNAMED = f"one or more groups of fewer than {MIN_CELL_SIZE} people, whose names are withheld too"
_MAX_LISTED_NAMES = 12


def format_names(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > _MAX_LISTED_NAMES:
        items = [*items[: _MAX_LISTED_NAMES - 1], f"{len(items) - _MAX_LISTED_NAMES + 1:,} more"]
    return formats.join_with_and(items)


def explain_no_groups(data: ExportData) -> str:
    if data.omissions.unconfirmed_groups:
        return "No group column is confirmed, so fairness was not assessed."
    return NO_GROUPS


def list_headlines(attribute: ExportAttribute) -> list[str]:
    """Return the worst gap in each tier, or one sentence on why there is none."""
    headlines = []
    for tier, part in attribute.parts.items():
        worst = [finding for finding in attribute.findings if get_tier(finding.measure) == tier][:1]
        headlines += [*map(describe_gap, worst), *describe_hidden_gaps(tier, part)]
    if headlines:
        return headlines
    tiers = [part.figures for part in attribute.parts.values() if part.figures]
    if not tiers:
        return ["The counts are too small to show or to judge."]
    if any("outside" in gaps.verdict for figures in tiers for gaps in figures.gaps.values()):
        return ["A gap lies outside tolerance, but among so many comparisons it could be chance."]
    if attribute.verdict == "within":
        return ["Every gap is within tolerance."]
    if any(part.withheld for part in attribute.parts.values()) or attribute.has_unnamed:
        return ["No gap is clearly outside tolerance, but some counts are too small to show."]
    return ["No gap is clearly outside tolerance, but the data cannot rule one out."]


def describe_hidden_gaps(tier: str, part: Part) -> list[str]:
    if not part.outside:
        return []
    named = [name for name in part.outside if name is not None]
    subject = f"{format_names(named)}," if named else "a group"
    gap = f"A gap in {_GAP_IN[tier]} is outside tolerance for {subject}"
    return [f"{gap} whose {_WITHHELD[tier]} are withheld."]


def describe_withheld(attribute: ExportAttribute, tier: str) -> str:
    """Return which groups are withheld from `tier` and why, or "" if none is."""
    part = attribute.parts[tier]
    names = [*part.withheld, *[_UNNAMED] * attribute.has_unnamed]
    if not names:
        return ""
    note = (
        f"Withheld: {format_names(names)}. A group is withheld when fewer than {MIN_CELL_SIZE} of "
        f"its people are {_COUNTED[tier]}, or when its counts would let other small counts be "
        "worked out."
    )
    if part.other_reference:
        note += " The usual reference is among them, so a group that is shown takes its place."
    return note


def describe_flag_ratio(attribute: ExportAttribute) -> str:
    """Return the ratio of the extreme flag rates as a sentence, or "" if it is undefined."""
    figures = attribute.parts["flags"].figures
    if figures is None or figures.flag_ratio is None or figures.flag_ratio.reason:
        return ""
    ratio = formats.format_with_interval(figures.flag_ratio, "ratio")
    return f"Lowest flag rate over highest, among those shown and large enough to judge: {ratio}."


def list_group_tables(data: ExportData) -> list[tuple[str, ExportAttribute, str]]:
    """Return the title, attribute and tier of each subgroup table."""
    return [
        (f"{tier.capitalize()} by {attribute.name}", attribute, tier)
        for attribute in data.attributes
        for tier in attribute.parts
    ]
