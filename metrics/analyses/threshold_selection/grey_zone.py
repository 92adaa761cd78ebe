"""A rule-out and a rule-in threshold, and the three zones that they define."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.clustering import tabulate_codes
from ...core.counts import Counts
from ...core.estimate import Estimate
from ...core.reasons import NO_FALSE_ALARMS, NONE_FLAGGED
from ...core.registry import METRICS
from ...dataset.predictions import Predictions, cache_on_predictions
from ...errors import InputError
from ...settings import Constraint, Criteria, Goal, GreyZone, Methods
from ...terminology import translate_terms
from .search import select_threshold

# By field of `Zone`, the registry metric that gives it when the zone's units count as flagged.
_ZONE_METRICS = {
    "share": "flag_rate",
    "risk": "precision",
    "share_of_positives": "recall",
    "share_of_negatives": "false_positive_rate",
    "likelihood_ratio": "lr_positive",
}


@dataclass(frozen=True, kw_only=True)
class Zone:
    positives: int
    negatives: int
    share: Estimate
    # The share of the zone that is positive.
    risk: Estimate
    share_of_positives: Estimate
    share_of_negatives: Estimate
    likelihood_ratio: Estimate


@dataclass(frozen=True, kw_only=True)
class Zones:
    """Units are ruled out if cleared at `rule_out`, and ruled in if flagged at `rule_in`."""

    thresholds: GreyZone
    ruled_out: Zone
    grey: Zone
    ruled_in: Zone


def suggest_grey_zone(
    predictions: Predictions, criteria: Criteria, *, recall: float = 0.95, specificity: float = 0.95
) -> GreyZone:
    """Return the narrowest zone that keeps `recall` at rule-out and `specificity` at rule-in."""

    def find_threshold(objective: str, metric: str, limit: float) -> float:
        constraint = Constraint(metric=metric, relation=">=", limit=limit)
        goal = Goal(objective=objective, constraints=(constraint,))
        choice = select_threshold(predictions, replace(criteria, goal=goal))
        if choice.point is None or not choice.feasible:
            target = f"a {translate_terms(metric)} of {limit * 100:g}%"
            reason = choice.reason or f"No threshold reaches {target}."
            raise InputError(f"There is no grey zone to suggest. {reason}")
        return choice.point.threshold

    rule_out = find_threshold("fewest_false_alarms", "recall", recall)
    rule_in = find_threshold("fewest_misses", "specificity", specificity)
    if predictions.ranking.sign * (rule_in - rule_out) < 0:
        # One threshold meets both targets, so the zone is empty.
        rule_out = rule_in
    return GreyZone(rule_out=rule_out, rule_in=rule_in)


def compute_zones(predictions: Predictions, limits: GreyZone, methods: Methods) -> Zones:
    """Describe the ruled-out, grey and ruled-in zones that `limits` define."""
    if predictions.ranking.sign * (limits.rule_in - limits.rule_out) < 0:
        side = "below" if predictions.lower_is_positive else "above"
        raise InputError(
            f"The rule-out threshold ({limits.rule_out:g}) cannot lie {side} "
            f"the rule-in threshold ({limits.rule_in:g})."
        )
    tables = _compute_tables(predictions, limits)
    metrics = {field: METRICS[name] for field, name in _ZONE_METRICS.items()}
    estimates = {
        field: metric.compute_estimate(tables, methods) for field, metric in metrics.items()
    }

    def build_zone(index: int) -> Zone:
        fields = {name: _reword_reason(e.get_estimate(index)) for name, e in estimates.items()}
        return Zone(positives=round(tables.tp[index]), negatives=round(tables.fp[index]), **fields)

    ruled_out, grey, ruled_in = map(build_zone, range(3))
    return Zones(thresholds=limits, ruled_out=ruled_out, grey=grey, ruled_in=ruled_in)


def _reword_reason(estimate: Estimate) -> Estimate:
    reworded = {
        NONE_FLAGGED: "Nobody is in this zone.",
        NO_FALSE_ALARMS: "No negative case is in this zone, so the ratio has no upper limit.",
    }
    return replace(estimate, reason=reworded.get(estimate.reason or "", estimate.reason))


@cache_on_predictions
def _compute_tables(predictions: Predictions, limits: GreyZone) -> Counts:
    cohort = predictions.cohort
    cell = cohort.labels * np.uint8(3)
    cell += predictions.mark_flagged(limits.rule_out)
    cell += predictions.mark_flagged(limits.rule_in)
    is_positive = np.arange(6)[:, np.newaxis] >= 3
    in_zone = np.arange(6)[:, np.newaxis] % 3 == np.arange(3)
    return tabulate_codes(cohort.design, cell, is_positive, in_zone)
