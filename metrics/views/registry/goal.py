"""The goal's requirements at the threshold, the search for it and the search's stability."""

from collections.abc import Iterator
from typing import Any

from ...analyses.threshold_selection import (
    Choice,
    Stability,
    compute_operating_point,
    compute_stability,
    select_threshold,
)
from ...analyses.threshold_selection.locking import restrict_goal_to_data
from ...dataset.locking import apply_locked_criteria, get_provenance
from ...settings import Goal
from ..blocks import Block, Heading
from ..threshold_selection.goals import describe_goal, describe_requirements
from ..view import Query, View
from .common import POINT_KEYS, build_cells, build_rate_table
lazy from ..threshold_selection import choice as choice_text

_JSON_KEYS = POINT_KEYS | {
    Choice: "goal feasible point reason compromises candidates",
    Stability: "resamples seed by_patient threshold chosen=selection_counts corrected achievable "
    "kept=hold_rates",
}


def _evaluate_goal(query: Query) -> tuple[Goal, dict[str, Any]]:
    """Return the part of the goal that the data can test, and its results by JSON key."""
    analysis, locked = query.analysis, apply_locked_criteria(query.analysis)
    predictions, criteria = analysis.predictions, analysis.criteria
    assert locked.settings.goal is not None
    goal = restrict_goal_to_data(locked.settings.goal, locked.dataset, locked.settings.fairness)
    point = compute_operating_point(predictions, locked.threshold.value, locked.get_criteria(goal))
    results: dict[str, Any] = {"goal_checks": point.checks}
    # Another search would tempt the reader to move a threshold that is under test.
    is_searchable = get_provenance(analysis).status in ("start", "same") and goal == criteria.goal
    if is_searchable and predictions.scale != "binary":
        results |= {"choice": select_threshold(predictions, criteria), "stability": None}
        if resamples := query.resamples:
            results["stability"] = compute_stability(predictions, criteria, resamples=resamples)
    return goal, results


def _describe_goal(query: Query) -> Iterator[Block]:
    locked_settings = apply_locked_criteria(query.analysis).settings
    assert locked_settings.goal is not None
    goal, results = _evaluate_goal(query)
    yield Heading("Goal")
    yield describe_goal(locked_settings.goal, locked_settings)
    requirements = describe_requirements(goal, locked_settings)
    for requirement, check in zip(requirements, results["goal_checks"], strict=True):
        yield f"At this threshold, {requirement}: {'met' if check.holds else 'NOT MET'}."
    if "choice" not in results:
        return
    choice, stability = results["choice"], results["stability"]
    predictions, settings = query.analysis.predictions, query.analysis.settings
    yield choice_text.describe_choice(choice, predictions)
    yield from choice_text.describe_nearest(choice, predictions, settings)
    yield from choice_text.describe_unjudged(choice)
    if stability is not None and choice.feasible:
        yield from choice_text.list_stability_sentences(choice, stability, predictions, settings)
        apparent, corrected = build_cells(choice.point.estimates), build_cells(stability.corrected)
        yield build_rate_table({"In this data": apparent, "Expect on new data": corrected})


VIEW = View(
    name="goal",
    applies=lambda analysis: apply_locked_criteria(analysis).settings.goal is not None,
    serialize=lambda query: _evaluate_goal(query)[1],
    json_keys=_JSON_KEYS,
    describe=_describe_goal,
)
