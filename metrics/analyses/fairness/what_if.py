"""Per-group thresholds that equalise a rate, and their effects."""

from dataclasses import dataclass

from ...core.counts import Counts
from ...core.estimate import Estimate
from ...core.registry import METRICS
from ...core.tables import estimate_table_metrics
from ...dataset.predictions import Predictions
from ...dataset.threshold_grid import get_threshold
from ...settings import Methods, Settings
from ..comparison.matching import Matched, find_matching_threshold
from .attribute import build_audit

# Equalising one of these rates makes the others differ, so all are reported.
GROUP_RATES = ("recall", "flag_rate", "false_positive_rate", "precision")


@dataclass(frozen=True, kw_only=True)
class Outcome:
    counts: dict[str, int]
    estimates: dict[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class GroupThreshold:
    threshold: float
    # False where the rate is undefined, so that the group keeps the shared threshold.
    adjusted: bool
    before: Outcome
    after: Outcome


@dataclass(frozen=True, kw_only=True)
class WhatIf:
    attribute: str
    rate: Matched
    target: float
    shared_threshold: float
    groups: dict[str, GroupThreshold]
    # All groups pooled.
    before: Outcome
    after: Outcome


def equalise_rate(
    predictions: Predictions,
    settings: Settings,
    rate: Matched,
    attribute: str | None = None,
    target: float | None = None,
) -> WhatIf:
    """Find each group's threshold at which `rate` equals `target`, by default the overall rate."""
    shared, methods = get_threshold(predictions, settings).value, settings.methods
    overall = predictions.ranking.compute_counts(shared)
    audit = build_audit(predictions, settings, shared, attribute)
    if target is None:
        target = float(METRICS[rate].compute_value(overall, methods))
    rankings = [member.ranking for member in audit.groups.members.values()]
    matches = [find_matching_threshold(ranking, rate, target) for ranking in rankings]
    thresholds = [shared if match is None else match for match in matches]
    after = Counts.stack([r.compute_counts(t) for r, t in zip(rankings, thresholds, strict=True)])
    outcomes = _split_outcomes(audit.counts, methods), _split_outcomes(after, methods)
    groups = [
        GroupThreshold(threshold=threshold, adjusted=match is not None, before=old, after=new)
        for match, threshold, old, new in zip(matches, thresholds, *outcomes, strict=True)
    ]
    old, new = (
        Outcome(counts=table.to_dict(), estimates=estimate_table_metrics(table, methods))
        for table in (overall, after.pool_tables())
    )
    return WhatIf(
        attribute=audit.groups.attribute,
        rate=rate,
        target=target,
        shared_threshold=shared,
        groups=dict(zip(audit.groups.names, groups, strict=True)),
        before=old,
        after=new,
    )


def _split_outcomes(counts: Counts, methods: Methods) -> list[Outcome]:
    rates = {name: METRICS[name].compute_estimate(counts, methods) for name in GROUP_RATES}
    return [
        Outcome(
            counts=counts[k].to_dict(), estimates={n: r.get_estimate(k) for n, r in rates.items()}
        )
        for k in range(len(counts.tp))
    ]
