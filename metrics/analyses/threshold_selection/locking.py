"""Evaluation of a fixed threshold on held-out data."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ...core.estimate import Estimate
from ...dataset.dataset import Dataset, Flow, Notice
from ...dataset.locking import compute_fingerprint
from ...dataset.predictions import Predictions
from ...errors import InputError
from ...settings import (
    Criteria,
    Fairness,
    FairnessRule,
    Goal,
    Independence,
    SampleReference,
    Threshold,
)
from ..grouped import find_group
from .points import OperatingPoint, compute_operating_point, get_reported_metrics


@dataclass(frozen=True, kw_only=True)
class Overlap:
    # "values" compares outcome, score and groups, for two tables with no common identifier.
    basis: Literal["rows", "patients", "identifiers", "values"]
    # How many of the second sample's `total_count` units are also in the first.
    shared_count: int
    total_count: int
    # False if `shared_count` may be coincidence.
    is_conclusive: bool = True

    @property
    def is_found(self) -> bool:
        return self.is_conclusive and self.shared_count > 0


@dataclass(frozen=True, kw_only=True)
class Retest:
    # The goal as it was checked, and the fairness rules that one of the two sets cannot test.
    goal: Goal | None
    untested: tuple[FairnessRule, ...]
    original: OperatingPoint
    new: OperatingPoint
    # New minus original, for every metric but the ratios. The two samples count as independent.
    changes: dict[str, Estimate]
    # True when the new data is the original, or what the threshold was chosen on: no test at all.
    same_rows: bool
    # True when the scores look as if they were in other units, such as 0 to 100 against 0 to 1.
    scales_differ: bool
    # The row accounting and the notices of the new data.
    flow: Flow | None
    notices: tuple[Notice, ...]
    # The rest needs the tables, so `io.retesting.run_test` fills it in.
    # What the new data shares with the original.
    overlap: Overlap | None = None
    # How the new data relates to the sample that the threshold was chosen on.
    independence: Independence = "unchecked"
    # How it relates to the samples of earlier tests that had another threshold or other criteria.
    earlier_tests: Independence = "separate"
    sample: SampleReference = field(default_factory=SampleReference)
    # The number of patient identifiers on both sides.
    shared_identifiers: int = 0

    @property
    def is_compromised(self) -> bool:
        """Whether the new data is known to overlap the original or to have shaped the choice."""
        return (
            self.same_rows
            or (self.overlap is not None and self.overlap.is_found)
            or self.independence in ("same", "partial")
            or self.earlier_tests == "tuned"
        )


def restrict_goal_to_data(goal: Goal, dataset: Dataset, fairness: Fairness) -> Goal:
    """Return `goal` without the fairness rules whose groups or reference `dataset` lacks."""

    def can_compare(rule: FairnessRule) -> bool:
        grouping = dataset.cohort.groups.get(rule.attribute)
        if grouping is None or len(grouping.names) < 2:
            return False
        reference = fairness.references.get(rule.attribute)
        return reference is None or find_group(grouping.names, reference) is not None

    return replace(goal, fairness_rules=tuple(filter(can_compare, goal.fairness_rules)))


def compute_retest(
    dataset: Dataset, model: str, new_data: Dataset, threshold: Threshold, criteria: Criteria
) -> Retest:
    """Apply the `threshold` of `model` unchanged to `new_data`.

    The criteria that were locked with `threshold` take precedence over `criteria`. If `new_data`
    has a single model, its name need not be `model`.
    """
    criteria = threshold.criteria or criteria
    new_model = next(iter(new_data.models)) if len(new_data.models) == 1 else model
    before, after = dataset.get_predictions(model), new_data.get_predictions(new_model)
    if (before.stays is None) != (after.stays is None):
        raise InputError(
            "Only one of the two sets of data has an event time, so one would count stays and the "
            "other rows. Give both the same time and event-time columns."
        )
    if before.lower_is_positive != after.lower_is_positive:
        raise InputError("The scores point in opposite directions in the two sets of data.")
    if {before.scale, after.scale} == {"probability", "percent"}:
        raise InputError(
            "One set of scores runs from 0 to 1 and the other from 0 to 100, "
            "so the threshold would not mean the same in both."
        )
    goal = criteria.goal
    untested: tuple[FairnessRule, ...] = ()
    if goal is not None:
        rules = goal.fairness_rules
        for sample in (dataset, new_data):
            goal = restrict_goal_to_data(goal, sample, criteria.fairness)
        untested = tuple(rule for rule in rules if rule not in goal.fairness_rules)
    original, new = (
        compute_operating_point(predictions, threshold.value, replace(criteria, goal=goal))
        for predictions in (before, after)
    )
    return Retest(
        goal=goal,
        untested=untested,
        original=original,
        new=new,
        changes={
            name: _estimate_change(original.estimates[name], new.estimates[name])
            for name, metric in get_reported_metrics(goal, criteria.practice).items()
            if metric.style != "ratio"
        },
        same_rows=compute_fingerprint(after)
        in (compute_fingerprint(before), threshold.source and threshold.source.fingerprint),
        scales_differ=_is_unit_scale(before) != _is_unit_scale(after),
        flow=new_data.flows.get(new_model),
        notices=tuple(notice for notice in new_data.notices if notice.model in (None, new_model)),
    )


def _is_unit_scale(predictions: Predictions) -> bool:
    return bool(np.abs(predictions.ranking.all_scores.scores[[0, -1]]).max() <= 1)


def _estimate_change(before: Estimate, after: Estimate) -> Estimate:
    """Estimate `after` minus `before` from two independent intervals, by Newcombe's rule."""
    value = after.value - before.value
    return Estimate(
        value=value,
        low=value - float(np.hypot(after.value - after.low, before.high - before.value)),
        high=value + float(np.hypot(after.high - after.value, before.value - before.low)),
        level=after.level,
        method="the two intervals combined by Newcombe's rule",
        reason=after.reason or before.reason,
    )
