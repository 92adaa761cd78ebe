"""Sentences on the goal's requirements and on the stability of the threshold search."""

import math

from ...disclosure import MIN_CELL_SIZE, ExportData
from ..threshold_selection.choice import list_stability_sentences
from ..threshold_selection.goals import describe_requirements
from .group_text import format_names

NO_RATIONALE = "No reason has been recorded."
OMITTED_THRESHOLDS = (
    "A pinned threshold or grey zone is left out, because it belongs to another model, equals a "
    f"person's score or lies within {MIN_CELL_SIZE} people of another threshold."
)
ROUNDED = (
    "The threshold is written as the roundest number that flags the same cases here, since the "
    "exact one would give away a person's score."
)


def list_requirements(data: ExportData) -> dict[str, bool | None]:
    """Return whether the threshold meets each requirement, or None where that is not known."""
    if data.goal is None or data.goal.criteria.goal is None:
        return {}
    criteria = data.goal.criteria
    texts = describe_requirements(data.goal.criteria.goal, data.settings.with_criteria(criteria))
    return dict(zip(texts, data.goal.verdicts, strict=True))


def describe_unmet_requirements(data: ExportData) -> dict[str, str]:
    """Return, by heading, the requirements that fail and those that cannot be reported."""
    verdicts, descriptions = list_requirements(data), {}
    if failed := [text for text, verdict in verdicts.items() if verdict is False]:
        sentences = [f"This threshold does not achieve {format_names(failed)}."]
        if data.goal and data.goal.is_infeasible:
            sentences.append("No threshold meets the whole goal in this data.")
        descriptions["The goal is not met"] = " ".join(sentences)
    if unknown := [text for text, verdict in verdicts.items() if verdict is None]:
        cause = "the counts are withheld" if data.current.counts is None else "it lacks the groups"
        descriptions["The goal is not confirmed"] = (
            f"This export cannot show {format_names(unknown)}, since {cause}."
        )
    return descriptions


def describe_stability(data: ExportData) -> list[str]:
    """Return the resampling results for a threshold that was optimised on this data."""
    if data.search is None:
        return []
    choice, stability = data.search
    sentences = list_stability_sentences(choice, stability, data.current.scale, data.settings)
    has_range = math.isfinite(stability.threshold.high - stability.threshold.low)
    return sentences if has_range else sentences[1:]
