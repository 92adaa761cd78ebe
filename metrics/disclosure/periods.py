"""Figures by period at the chosen threshold, withheld by the same rules as those of groups."""

from dataclasses import dataclass, replace

import numpy as np

from ..analyses.fairness.gaps import MIN_RANKED_SIZE
from ..analyses.grouped import estimate_by_group
from ..analyses.periods.summary import Finding, list_findings, list_tested_signals
from ..analyses.periods.timeline import PeriodSample, PeriodScope, build_timeline
from ..analyses.periods.trends import compute_trends
from ..core.estimate import Estimate
from .groupings import round_estimate, select_withheld_by_tier
from .people import MIN_CELL_SIZE
from .plan import DisclosurePlan

_TIER_BY_SIGNAL = {"flag_rate": "flags"} | dict.fromkeys(
    ("prevalence", "recall", "precision", "auroc", "observed_expected"), "errors"
)


@dataclass(frozen=True, kw_only=True)
class ExportPeriod:
    # Into the labels of the scope.
    index: int
    size: int
    # Without those that are withheld.
    estimates: dict[str, Estimate]


@dataclass(frozen=True, eq=False, kw_only=True)
class ExportDrift:
    # The label of a period with too few people is blank.
    scope: PeriodScope
    # Of the rows with an outcome, without the periods whose size is withheld.
    periods: list[ExportPeriod]
    signals: tuple[str, ...]
    has_withheld_periods: bool
    tested_signals: tuple[str, ...]
    # Their figures are NaN unless they follow from `periods`.
    findings: tuple[Finding, ...]


def disclose_periods(plan: DisclosurePlan) -> ExportDrift | None:
    """Return what exports may say about the periods. None if the model's counts are withheld."""
    analysis = plan.analysis
    timeline = build_timeline(analysis.dataset, analysis.model, analysis.settings.monitoring)
    sample, threshold, methods = timeline.labelled, analysis.threshold.value, analysis.methods
    if sample is None or analysis.model in plan.omissions.counts or not timeline.periods.has_dates:
        return None
    is_protected = not analysis.settings.report.full_detail
    dates = sample.predictions.cohort.dates
    assert dates is not None
    grouping = timeline.periods.build_grouping(dates)
    withheld = select_withheld_by_tier(plan, grouping)
    signals = [s for s in _TIER_BY_SIGNAL if s != "observed_expected" or sample.predictions.is_risk]
    estimates = {s: estimate_by_group(sample.groups, s, methods, [threshold]) for s in signals}
    periods = [
        ExportPeriod(
            index=int(index),
            size=int(sample.groups.sizes[member]),
            estimates={
                name: round_estimate(estimates[name][member].get_estimate(0))
                for name in signals
                if not withheld[_TIER_BY_SIGNAL[name]][index]
            },
        )
        for member, index in enumerate(sample.indices)
        if not withheld["sizes"][index]
    ]

    trends = compute_trends(timeline, threshold, methods)
    findings, has_withheld = list_findings(trends), bool(withheld["errors"][sample.indices].any())
    # A rate over a range of periods, less the published periods, would give the others' counts.
    if has_withheld or (is_protected and timeline.scored is not sample):
        findings = tuple(replace(each, before=np.nan, after=np.nan) for each in findings)
    if is_protected:
        findings = tuple(_withhold_small_span(each, sample) for each in findings)
    labels = tuple(
        "" if is_protected and member.cohort.people < MIN_CELL_SIZE else label
        for label, member in timeline.scored.groups.members.items()
    )
    return ExportDrift(
        scope=replace(timeline.scope, labels=labels),
        periods=periods,
        signals=tuple(signals),
        has_withheld_periods=has_withheld,
        tested_signals=list_tested_signals(trends),
        findings=findings,
    )


def _withhold_small_span(finding: Finding, sample: PeriodSample) -> Finding:
    """Remove the dates of a finding among few people, since it would describe most of them."""
    last = sample.indices[-1] if finding.last is None else finding.last
    rows = np.flatnonzero((sample.codes >= finding.first) & (sample.codes <= last))
    is_small = sample.predictions.cohort.take_outcomes(rows).people < MIN_RANKED_SIZE
    return replace(finding, first=None) if is_small else finding
