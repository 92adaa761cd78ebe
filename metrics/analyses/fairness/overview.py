"""Gaps of all attributes, ranked by severity.

Some of many gaps exceed their tolerance by chance, so each interval takes a Bonferroni correction
over all comparisons. A finding is a gap whose corrected interval lies wholly outside.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ...core.arrays import Array
from ...core.estimate import Estimate
from ...core.intervals import compute_bonferroni_level
from ...dataset.predictions import Predictions
from ...dataset.threshold_grid import get_threshold
from ...settings import Settings
from .attribute import build_audit, get_selected_groups
from .disparity import Disparities, Disparity
from .gaps import MIN_WITHIN_SIZE, Audit, Gaps
from .measures import MEASURES

# A severity offset that exceeds any gap size, so that gaps rank by tier first.
_TIER = 1e6
_FINDING = 2 * _TIER


@dataclass(frozen=True, kw_only=True)
class FlagRatio:
    """The lowest flag rate over the highest, among groups large enough to judge."""

    estimate: Estimate
    lowest: str | None
    highest: str | None


@dataclass(frozen=True, kw_only=True)
class AttributeSummary:
    attribute: str
    # Of the whole attribute: outside if any gap is, within if all are, and otherwise uncertain.
    verdict: str
    # By measure, worst first. A measure is left out where none of its gaps is defined.
    worst: dict[str, Disparity]
    flag_ratio: FlagRatio


@dataclass(frozen=True, kw_only=True)
class Overview:
    comparisons: int
    # Both are in descending order of severity.
    attributes: tuple[AttributeSummary, ...]
    findings: tuple[Disparity, ...]


class Scan:
    """One attribute's corrected gaps, as arrays of shape (measure, group, threshold)."""

    def __init__(self, audit: Audit, level: float) -> None:
        self.audit, self.names = audit, np.array(audit.groups.names, dtype=object)
        gaps = {name: audit.get_gaps(name, level) for name in MEASURES}
        self.blocks = [Disparities.from_gaps(audit, name, gaps[name]) for name in gaps]
        # Negative where there is no gap to rank.
        self.severity = np.array([_compute_severity(gap) for gap in gaps.values()])
        self.findings = (self.severity >= _FINDING).sum(axis=(0, 1))
        # By measure and threshold, whether every group is within tolerance.
        self.cleared = np.all([gap.within | gap.is_reference for gap in gaps.values()], axis=1)
        is_within = self.cleared.all(axis=0) & (len(self.names) > 1)
        conditions = [self.findings > 0, is_within]
        self.verdict = np.select(conditions, ["outside", "within"], "uncertain")
        self.flag_ratio, self.lowest, self.highest = audit.estimate_flag_ratio()

    @cached_property
    def worst(self) -> Disparities:
        """The most severe gap by measure and threshold. Valid only where `has_gap` is True."""
        rows = self.severity.argmax(axis=1) + len(self.names) * np.arange(len(MEASURES))[:, None]
        return Disparities.from_blocks(self.blocks, rows, np.arange(rows.shape[1]))

    @property
    def has_gap(self) -> Array:
        return self.severity.max(axis=1) >= 0

    @property
    def distinct_severity(self) -> Array:
        """The severity, or -1 for a gap that repeats a worse one on the same group and rate."""
        severity = self.severity.copy()
        for (i, first), (j, second) in combinations(enumerate(MEASURES.values()), 2):
            if set(first.rates) & set(second.rates):
                is_same_rate = self.blocks[i].rate == self.blocks[j].rate
                later_is_worse = self.severity[j] > self.severity[i]
                severity[i][is_same_rate & later_is_worse] = severity[j][
                    is_same_rate & ~later_is_worse
                ] = -1
        return severity

    def get_summary(self, stop: int) -> AttributeSummary:
        severity = self.severity[:, :, stop].max(axis=1)
        order = [k for k in np.argsort(-severity, kind="stable") if severity[k] >= 0]
        worst = Disparities.from_blocks([self.worst], np.array(order, dtype=int), np.array(stop))
        ratio = self.flag_ratio.get_estimate(stop)
        extremes = (self.lowest, self.highest)
        lowest, highest = (None if ratio.reason else self.names[end[stop]] for end in extremes)
        return AttributeSummary(
            attribute=self.audit.groups.attribute,
            verdict=str(self.verdict[stop]),
            worst={disparity.measure: disparity for disparity in worst.to_list()},
            flag_ratio=FlagRatio(estimate=ratio, lowest=lowest, highest=highest),
        )


class Survey:
    """Audits of several attributes at the same one-dimensional array of thresholds."""

    def __init__(self, audits: Sequence[Audit]) -> None:
        self.comparisons = len(MEASURES) * sum(len(audit.groups.names) - 1 for audit in audits)
        self.scans = [
            Scan(a, compute_bonferroni_level(a.methods.level, self.comparisons)) for a in audits
        ]

    @cached_property
    def findings(self) -> Array:
        """The number of findings at each threshold."""
        return np.sum([scan.findings for scan in self.scans], axis=0)

    @cached_property
    def order(self) -> Array:
        """The indices of the scans in descending order of severity, at each threshold."""
        worst = np.array([scan.severity.max(axis=(0, 1)) for scan in self.scans])
        return np.argsort(-worst, axis=0, kind="stable")

    def find_worst(
        self, max_count: int | None = None, *, distinct: bool = False
    ) -> tuple[Disparities, Array]:
        """Return up to `max_count` findings per threshold, worst first, and a mask of valid ones.

        `distinct` omits a finding that repeats a worse one on the same group and rate.
        """
        ranked = (scan.distinct_severity if distinct else scan.severity for scan in self.scans)
        severity = np.concatenate([np.concatenate(by_measure) for by_measure in ranked])
        finding_counts = (severity >= _FINDING).sum(axis=0)
        rows = np.argsort(-severity, axis=0, kind="stable")[: finding_counts.max()][:max_count]
        blocks = [block for scan in self.scans for block in scan.blocks]
        worst = Disparities.from_blocks(blocks, rows, np.arange(len(finding_counts)))
        return worst, np.arange(len(rows))[:, None] < finding_counts


def compute_survey(
    predictions: Predictions, settings: Settings, thresholds: Array | Sequence[float]
) -> Survey:
    """Audit every group column, and the intersection in `settings` if any, at `thresholds`."""
    names: list[str | None] = list(predictions.cohort.groups)
    if names and get_selected_groups(predictions, settings.fairness).attribute not in names:
        names.append(None)
    return Survey([build_audit(predictions, settings, thresholds, name) for name in names])


def compute_overview(predictions: Predictions, settings: Settings) -> Overview:
    """Rank the gaps of every group column at the model's threshold."""
    survey = compute_survey(predictions, settings, [get_threshold(predictions, settings).value])
    if not survey.scans:
        return Overview(comparisons=0, attributes=(), findings=())
    summaries = tuple(survey.scans[k].get_summary(0) for k in survey.order[:, 0])
    findings = tuple(survey.find_worst()[0].to_list())
    return Overview(comparisons=survey.comparisons, attributes=summaries, findings=findings)


def _compute_severity(gaps: Gaps) -> Array:
    """Return a rank key: findings first, then gaps with enough evidence, and then by size."""
    tier = np.where(gaps.outside, 2, gaps.evidence >= MIN_WITHIN_SIZE)
    ranked = ~np.isnan(gaps.estimates.value) & ~gaps.is_reference
    return np.where(ranked, tier * _TIER + np.minimum(gaps.severity, _TIER - 1), -1)
