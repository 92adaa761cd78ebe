"""The exportable results of a threshold's goal."""

from dataclasses import dataclass, replace

import numpy as np

from ..analyses.threshold_selection import (
    Choice,
    Stability,
    compute_operating_point,
    compute_stability,
    select_threshold,
)
from ..analyses.threshold_selection.locking import restrict_goal_to_data
from ..core.arrays import Array
from ..dataset.analysis import Analysis
from ..dataset.locking import apply_locked_criteria
from ..settings import Criteria


@dataclass(frozen=True, kw_only=True)
class GoalResult:
    # The locked criteria if there are any, without the names of reference groups.
    criteria: Criteria
    # For each constraint and then each fairness rule. None where it is withheld or untestable.
    verdicts: tuple[bool | None, ...]
    # True when a search showed that no threshold meets every requirement.
    is_infeasible: bool


def evaluate_goal(analysis: Analysis, *, is_withheld: bool) -> GoalResult | None:
    """Check the goal's requirements at the threshold. Return None without a goal."""
    analysis = apply_locked_criteria(analysis)
    criteria = analysis.settings.criteria
    if (goal := criteria.goal) is None:
        return None
    testable_goal = restrict_goal_to_data(goal, analysis.dataset, criteria.fairness)
    predictions, testable = analysis.predictions, replace(criteria, goal=testable_goal)
    verdicts = {}
    if not is_withheld:
        checks = compute_operating_point(predictions, analysis.threshold.value, testable).checks
        requirements = (*testable_goal.constraints, *testable_goal.fairness_rules)
        verdicts = {key: bool(check.holds) for key, check in zip(requirements, checks, strict=True)}
    shared_criteria = replace(criteria, fairness=replace(criteria.fairness, references={}))
    rule_verdicts = tuple(map(verdicts.get, (*goal.constraints, *goal.fairness_rules)))
    is_infeasible = not (all(verdicts.values()) or select_threshold(predictions, testable).feasible)
    return GoalResult(criteria=shared_criteria, verdicts=rule_verdicts, is_infeasible=is_infeasible)


def summarize_search(analysis: Analysis, marks: Array | None) -> tuple[Choice, Stability] | None:
    """Return the goal's choice and its stability, if the choice is the analysis's threshold.

    Resamples choose thresholds at people's scores, so their range widens to `marks` if given.
    A bound beyond the marks is infinite.
    """
    if analysis.settings.goal is None:
        return None
    choice = select_threshold(analysis.predictions, analysis.criteria)
    if choice.point is None or choice.point.counts != analysis.compute_counts().to_dict():
        return None
    result = compute_stability(analysis.predictions, analysis.criteria)
    assert result is not None
    threshold = replace(result.threshold, value=analysis.threshold.value)
    if marks is not None:
        low = marks[marks <= threshold.low].max(initial=-np.inf)
        high = marks[marks >= threshold.high].min(initial=np.inf)
        threshold = replace(threshold, low=low, high=high)
    point = replace(choice.point, threshold=threshold.value, checks=())
    stability = replace(result, threshold=threshold, selection_counts={})
    return replace(choice, point=point, compromises={}), stability
