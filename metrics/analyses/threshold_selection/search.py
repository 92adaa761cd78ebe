"""The exact search for the threshold that best meets a goal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...dataset.predictions import Predictions, cache_on_predictions
from ...settings import Criteria, Goal
from .candidates import (
    find_top_candidates,
    get_candidate_threshold,
    list_candidate_cuts,
    mark_best,
    to_shortfall,
    to_sort_key,
)
from .constraints import Limit
from .objectives import compute_loss, get_objective_metric, get_objective_metric_name
from .points import OperatingPoint, compute_operating_point
from .rules import NONE_JUDGED, Rule, RuleCheck
from .stay_metrics import count_at_cuts

# Candidates per chunk: fits the CPU cache, and bounds the memory of per-group tables.
_CHUNK_SIZE = 32_768
_TOO_FEW_CASES = "There are too few cases to call the gap within tolerance."


@dataclass(frozen=True, kw_only=True)
class Choice:
    goal: Goal
    feasible: bool
    # The best threshold or, if the goal is infeasible, the one with the smallest worst shortfall.
    # None, with `reason`, if the goal is undefined at every threshold.
    point: OperatingPoint | None
    reason: str | None = None
    # For an infeasible goal, by index into the checks: the point that comes closest to that
    # requirement while all the others hold.
    compromises: dict[int, OperatingPoint]
    # The number of distinct confusion tables that were compared.
    candidates: int


def build_requirements(predictions: Predictions, criteria: Criteria) -> list[Limit | Rule]:
    goal = criteria.goal or Goal()
    return [
        *(Limit(predictions, constraint, criteria) for constraint in goal.constraints),
        *(Rule(predictions, rule, criteria) for rule in goal.fairness_rules),
    ]


def compute_ranking_keys(counts: Counts, criteria: Criteria) -> tuple[Array, Array]:
    """Return the loss and the error count, which rank equally feasible thresholds."""
    loss = compute_loss(criteria.goal or Goal(), counts, criteria.methods, criteria.practice)
    return to_sort_key(loss), counts.fp + counts.fn


@dataclass
class _Step:
    """A refinement of the lower bounds on the shortfalls."""

    # By requirement index, a function from cuts to a tighter bound.
    shortfall_functions: Mapping[int, Callable[[Array], Array]]
    # The number of candidates to refine next.
    batch_size: int


class _Search:
    """Branch and bound: bound every candidate's shortfalls, and refine only the best ones."""

    def __init__(self, predictions: Predictions, criteria: Criteria) -> None:
        self.cuts = list_candidate_cuts(predictions, criteria.goal)
        self.requirements = build_requirements(predictions, criteria)
        self.preferences = np.empty((2, len(self.cuts)))
        self.shortfalls = np.zeros((len(self.requirements), len(self.cuts)))
        rows = list(enumerate(self.requirements))
        limits = {row: limit for row, limit in rows if isinstance(limit, Limit)}
        for start in range(0, len(self.cuts), _CHUNK_SIZE):
            chunk = slice(start, start + _CHUNK_SIZE)
            cuts = self.cuts[chunk]
            counts = count_at_cuts(predictions, cuts, clustered=False)
            self.preferences[:, chunk] = compute_ranking_keys(counts, criteria)
            for row, limit in limits.items():
                shortfall = limit.compute_point_shortfall(cuts, counts)
                self.shortfalls[row, chunk] = to_shortfall(shortfall)
        # Refinements, cheapest first: the groups' rates, and then the intervals.
        rates = {row: r.compute_shortfall_bound for row, r in rows if isinstance(r, Rule)}
        bounds = {row: r.compute_exact_shortfall for row, r in rows if r.requirement.on_bound}
        steps = _Step(rates, _CHUNK_SIZE), _Step(bounds, 1024)
        self._steps = [step for step in steps if step.shortfall_functions]
        self._steps_taken = np.zeros(len(self.cuts), dtype=np.int8)

    def find_nearest(self) -> int:
        return self._find_optimum(lambda: [self.shortfalls.max(axis=0, initial=0)])

    def find_compromise(self, row: int) -> int | None:
        """Return the candidate closest to requirement `row` among those that meet the others."""

        def mark_other_failures() -> Array:
            return np.delete(self.shortfalls, row, axis=0).any(axis=0).astype(float)

        index = self._find_optimum(lambda: [mark_other_failures(), self.shortfalls[row]])
        is_usable = not mark_other_failures()[index] and np.isfinite(self.shortfalls[row, index])
        return index if is_usable else None

    def _find_optimum(self, shortfalls: Callable[[], Sequence[Array]]) -> int:
        # Refinement only increases a shortfall, so a fully refined best candidate is optimal.
        while True:
            keys = [*shortfalls(), *self.preferences]
            index = int(np.argmax(mark_best(keys)))
            step_count = self._steps_taken[index]
            if step_count == len(self._steps):
                return index
            step = self._steps[step_count]
            pending = np.flatnonzero(self._steps_taken == step_count)
            self._apply_step(step, find_top_candidates(keys, pending, step.batch_size))
            step.batch_size *= 4

    def _apply_step(self, step: _Step, indices: Array) -> None:
        for chunk in np.array_split(np.sort(indices), len(indices) // (_CHUNK_SIZE // 2) + 1):
            for row, shortfall in step.shortfall_functions.items():
                self.shortfalls[row, chunk] = to_shortfall(shortfall(self.cuts[chunk]))
        self._steps_taken[indices] += 1


@cache_on_predictions
def select_threshold(predictions: Predictions, criteria: Criteria) -> Choice:
    """Find the threshold that best meets `criteria.goal`, by default the highest Youden's J.

    Ties go to the threshold with the fewest errors, and then to the one with the fewest flags.
    """
    goal = criteria.goal or Goal()
    search = _Search(predictions, criteria)

    def compute_point(index: int) -> OperatingPoint:
        threshold = get_candidate_threshold(predictions, search.cuts, index)
        return compute_operating_point(predictions, threshold, criteria)

    index = search.find_nearest()
    point, shortfalls = compute_point(index), search.shortfalls[:, index]
    reason = None
    if np.isposinf(search.preferences[0]).all():
        metric = get_objective_metric(goal, criteria.practice)
        reason = point.estimates[get_objective_metric_name(goal.objective)].reason
        reason = f"{metric.label} is undefined at every threshold. {reason}"
    elif np.isinf(shortfalls).any():
        check = point.checks[int(np.argmax(shortfalls))]
        cause = check.estimate.reason or _TOO_FEW_CASES
        if isinstance(check, RuleCheck):
            groups = "" if cause == NONE_JUDGED else f", {check.group} against {check.reference}"
            cause = f"{check.rule.attribute}{groups}: {cause}"
        reason = f"No threshold lets every requirement be judged. {cause}"
    feasible = reason is None and not shortfalls.any()
    compromises = {}
    if not feasible and len(search.requirements) > 1:
        rows = {row: search.find_compromise(row) for row in range(len(search.requirements))}
        compromises = {row: compute_point(best) for row, best in rows.items() if best is not None}
    return Choice(
        goal=goal,
        feasible=feasible,
        point=None if reason else point,
        reason=reason,
        compromises=compromises,
        candidates=len(search.cuts),
    )
