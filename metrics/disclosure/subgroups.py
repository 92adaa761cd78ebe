"""Subgroup figures at the chosen threshold, with small groups and small counts withheld.

Counts come in three tiers: sizes, who is flagged, and the four cells. A group that is withheld from
one tier can still appear in the earlier ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ..analyses.fairness.attribute import build_audit
from ..analyses.fairness.gaps import Audit, Gaps
from ..analyses.fairness.measures import MEASURES
from ..analyses.fairness.overview import Disparity, compute_overview
from ..core.arrays import Array
from ..core.estimate import Estimate, Estimates
from ..core.registry import METRICS
from ..dataset.analysis import Analysis
from ..dataset.predictions import Predictions
from .people import MIN_CELL_SIZE
from .suppression import select_withheld_groups

POOLED_LABEL = "Withheld groups together"


@dataclass(frozen=True, kw_only=True)
class Tier:
    counts: tuple[str, ...]
    rates: tuple[str, ...]
    measures: tuple[str, ...]


TIERS = {
    "flags": Tier(
        counts=("total", "flagged"),
        rates=("flag_rate",),
        measures=("demographic_parity", "disparate_impact"),
    ),
    "errors": Tier(
        counts=("tp", "fn", "fp", "tn"),
        rates=("recall", "false_positive_rate", "precision"),
        measures=("equal_opportunity", "equalized_odds", "predictive_parity"),
    ),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Figures:
    """Arrays follow `names`, the groups that are shown."""

    names: tuple[str, ...]
    counts: dict[str, Array]
    # The withheld groups' sums, or empty. They get no rate or verdict: an average hides gaps.
    pooled_counts: dict[str, int]
    rates: dict[str, Estimates]
    gaps: dict[str, Gaps]
    # The lowest flag rate over the highest, in the tier that has flag rates.
    flag_ratio: Estimate | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """One tier of one attribute."""

    # None when every group is withheld.
    figures: Figures | None
    # The withheld groups that are large enough to name.
    withheld: tuple[str, ...]
    # The withheld groups with a gap outside tolerance. None stands for any that are too small to
    # name.
    outside: tuple[str | None, ...]
    # True when the reference is withheld, so the gaps are measured from another group.
    other_reference: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class ExportAttribute:
    name: str
    # By group, except those whose size is withheld.
    sizes: dict[str, int]
    # True if the counts in `parts` are estimates. `sizes` are always observed.
    is_weighted: bool
    parts: dict[str, Part]
    has_unnamed: bool
    verdict: str
    # Worst first, among the groups shown, and allowing for the number of comparisons.
    findings: tuple[Disparity, ...]


def build_attributes(
    analysis: Analysis, names: Sequence[str], *, protect: bool, partitions: Sequence[Array] | None
) -> tuple[ExportAttribute, ...]:
    """Return the figures of the group columns `names`, for the selected model.

    `partitions` are the other blocks whose outcomes are published. None says that the whole
    sample's counts are withheld, which leaves only the groups' sizes.
    """
    if not names:
        return ()
    predictions, threshold = analysis.predictions, analysis.threshold.value
    cohort = predictions.cohort
    audits = {name: build_audit(predictions, analysis.settings, threshold, name) for name in names}
    unnamed = {name: _find_small_groups(audits[name]) if protect else set() for name in audits}
    hidden = {name: np.isin(cohort.groups[name].names, list(unnamed[name])) for name in audits}
    references = {
        name: cohort.groups[name].names.index(audit.groups.names[audit.reference])
        for name, audit in audits.items()
    }
    withheld: dict[str, dict[str, set[str]]] = {name: {} for name in audits}
    for key, kinds in encode_tiers(predictions, threshold).items():
        if partitions is None and key != "sizes":
            hidden = {name: np.ones_like(mask) for name, mask in hidden.items()}
        if protect:
            others = partitions if partitions and key == "errors" else ()
            hidden = select_withheld_groups(cohort, kinds, hidden, references, others)
        for name, mask in hidden.items():
            withheld[name][key] = set(compress(cohort.groups[name].names, mask))

    summary = compute_overview(analysis.predictions, analysis.settings)
    verdicts = {result.attribute: result.verdict for result in summary.attributes}
    attributes = []
    for name, audit in audits.items():
        by_tier = withheld[name]
        all_findings = [finding for finding in summary.findings if finding.attribute == name]
        reportable = [] if partitions is None else all_findings
        parts = {
            key: _build_part(audit, tier, by_tier[key], unnamed[name], reportable)
            for key, tier in TIERS.items()
        }
        findings = tuple(
            _remove_prevalences(finding)
            if {finding.group, finding.reference} & by_tier["errors"]
            else finding
            for finding in all_findings
            if not {finding.group, finding.reference} & by_tier[get_tier(finding.measure)]
        )
        verdict = "uncertain" if by_tier["errors"] else verdicts[name]
        is_outside = findings or any(part.outside for part in parts.values())
        sizes = zip(audit.groups.names, audit.groups.sizes.tolist(), strict=True)
        attributes.append(
            ExportAttribute(
                name=name,
                is_weighted=cohort.design.is_weighted,
                sizes={group: size for group, size in sizes if group not in by_tier["sizes"]},
                parts=parts,
                has_unnamed=bool(unnamed[name]),
                verdict="outside" if is_outside else verdict,
                findings=findings,
            )
        )
    return tuple(attributes)


def _find_small_groups(audit: Audit) -> set[str]:
    members = audit.groups.members
    return {name for name in members if members[name].cohort.people < MIN_CELL_SIZE}


def encode_tiers(predictions: Predictions, threshold: float) -> dict[str, Array]:
    """Return each entry's column in the table of each tier."""
    flags = predictions.mark_flagged(threshold).astype(np.int8)
    return {"sizes": 0 * flags, "flags": flags, "errors": 2 * flags + predictions.cohort.labels}


def get_tier(measure: str) -> str:
    return next(key for key, tier in TIERS.items() if measure in tier.measures)


def _build_part(
    audit: Audit, tier: Tier, withheld: set[str], unnamed: set[str], findings: list[Disparity]
) -> Part:
    names = audit.groups.names
    is_shown = np.array([name not in withheld for name in names])
    # Publish one Boolean for each group, since more verdicts would bound its counts from both
    # sides.
    outside: set[str | None] = set()
    for finding in findings:
        pair = {finding.group, finding.reference}
        if finding.measure in tier.measures and pair & withheld and not pair & unnamed:
            indices = [names.index(name) for name in pair]
            rates = MEASURES[finding.measure].rates
            is_large = all(audit.mark_large_enough(rate)[indices].all() for rate in rates)
            group = finding.group if finding.group in withheld else finding.reference
            outside.add(group if is_large else None)
    references = [int(audit.get_gaps(measure).reference) for measure in tier.measures]
    return Part(
        figures=_build_figures(audit, tier, is_shown) if is_shown.any() else None,
        withheld=tuple(name for name in names if name in withheld - unnamed),
        outside=tuple(name for name in (*names, None) if name in outside),
        other_reference=bool(is_shown.any() and not is_shown[references].all()),
    )


def _build_figures(audit: Audit, tier: Tier, is_shown: Array) -> Figures:
    """Return the audit's figures for the shown groups, recomputing any that use a withheld one."""
    index = np.flatnonzero(is_shown)
    groups = replace(audit.groups, members=dict(compress(audit.groups.members.items(), is_shown)))
    fairness = audit.fairness
    if not is_shown[audit.reference]:
        fairness = replace(fairness, references={})
    among_shown = Audit(groups, audit.counts[index], fairness, audit.methods)

    def select_gaps(measure: str) -> Gaps:
        gaps = audit.get_gaps(measure)
        if not is_shown[gaps.reference]:
            return among_shown.get_gaps(measure)
        by_group: dict[str, Any] = {
            name: value[index]
            for name, value in vars(gaps).items()
            if isinstance(value, Estimates | np.ndarray) and name != "reference"
        }
        return replace(gaps, reference=np.searchsorted(index, gaps.reference), **by_group)

    flag_ratio = None
    if "flag_rate" in tier.rates:
        ratio, lowest, highest = audit.estimate_flag_ratio()
        if not (is_shown[lowest] and is_shown[highest]):
            ratio = among_shown.estimate_flag_ratio()[0]
        flag_ratio = ratio.get_estimate()
    counts = {name: getattr(audit.counts, name) for name in tier.counts}
    pooled_counts = {name: round(values[~is_shown].sum()) for name, values in counts.items()}
    rates = {n: METRICS[n].compute_estimate(among_shown.counts, audit.methods) for n in tier.rates}
    return Figures(
        names=groups.names,
        counts={name: values[index] for name, values in counts.items()},
        pooled_counts={} if is_shown.all() else pooled_counts,
        rates=rates,
        gaps={measure: select_gaps(measure) for measure in tier.measures},
        flag_ratio=flag_ratio,
    )


def _remove_prevalences(finding: Disparity) -> Disparity:
    """Remove the groups' prevalences from `finding`, since they belong to the "errors" tier."""
    return replace(finding, prevalences=(np.nan, np.nan), explained=0.0)
