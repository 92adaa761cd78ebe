"""The conditions of --require, and whether the run passes."""

import math
from collections.abc import Iterator

from ...analyses.requirements import Requirement
from ..blocks import Block, Heading
from ..view import Query, View


def has_passed(query: Query) -> bool:
    """Return whether every requirement holds and every model can meet the goal."""
    return all(r.holds for r in query.requirements) and query.analysis.is_goal_feasible


def format_requirement(requirement: Requirement) -> str:
    verdict = f"{'Met' if requirement.holds else 'NOT MET'}: {requirement.condition}"
    if requirement.explanation:
        return f"{verdict} for {requirement.model}. {requirement.explanation}"
    value = f"{requirement.tested:.6g}" + (f" for {requirement.group}" if requirement.group else "")
    if math.isnan(requirement.tested):
        value = f"undefined. {requirement.estimate.reason or ''}".rstrip(". ")
    if requirement.not_judged:
        value += f". Too small to judge: {', '.join(requirement.not_judged)}"
    return f"{verdict} for {requirement.model}: {value}."


def _describe_requirements(query: Query) -> Iterator[Block]:
    if query.requirements:
        yield Heading("Requirements", 2)
        yield from map(format_requirement, query.requirements)


VIEW = View(
    name="requirements",
    scope="dataset",
    needs_outcomes=False,
    serialize=lambda query: {"requirements": query.requirements, "passed": has_passed(query)},
    json_keys={Requirement: "model condition holds tested estimate group not_judged explanation"},
    describe=_describe_requirements,
)
