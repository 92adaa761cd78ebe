"""The second screen's tab for sites."""

import math
from dataclasses import replace

from ...analyses.sites.summary import SiteResult
from ...core.cohort import MISSING_GROUP
from ...core.estimate import Estimate
from ...disclosure.sites import ExportSites
from ...settings import Practice
from ..elements import formats
from ..elements.markup import span
from ..sites.sentences import describe_heterogeneity
from .frame import emphasize_text
from .groups import MAX_GROUPS, Choice


def build_site_choice(
    sites: SiteResult | ExportSites, column: str, practice: Practice, withheld_count: int = 0
) -> Choice | None:
    """Return the sites in order of recall, or None if fewer than two have one.

    No site is highlighted, because one of many is lowest by chance alone.
    """
    estimates = {
        name: group.estimates
        for name, group in sites.groups.items()
        if name != MISSING_GROUP and math.isfinite(group.estimates["recall"].value)
    }
    ranked = sorted(estimates, key=lambda name: estimates[name]["recall"].value)
    if len(ranked) < 2:
        return None
    notes, shown, half = [], ranked, MAX_GROUPS // 2
    if len(ranked) > MAX_GROUPS:
        shown = ranked[:half] + ranked[-half:]
        notes.append(
            f"These are the {half} lowest and the {half} highest of {len(ranked):,} sites."
        )
    if withheld_count:
        notes.append(f"Withheld to protect small counts: {withheld_count:,} more.")
    low, high = (formats.format_percent(estimates[shown[i]]["recall"].value, 0) for i in (0, -1))
    pooled = sites.pooled.get("recall")
    headline = span(
        "pr-long",
        f"By {column}: the model finds ",
        emphasize_text(f"from {low} to {high}", cell="tp"),
        f" of {practice.units} with {practice.condition}",
        ", at the sites shown. " if withheld_count else ". ",
        describe_heterogeneity(pooled.i_squared) if pooled and not pooled.reason else None,
    )
    rates: dict[str, dict[str, Estimate | None]] = {
        name: {
            "recall": estimates[name]["recall"],
            # Exports publish specificity for each site, and not its complement.
            "false_positive_rate": _compute_complement(estimates[name]["specificity"]),
        }
        for name in shown
    }
    return Choice(name=column, headline=headline, rates=rates, notes=notes)


def _compute_complement(rate: Estimate) -> Estimate:
    return replace(rate, value=1 - rate.value, low=1 - rate.high, high=1 - rate.low)
