"""Route options to each of several outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..dataset.analysis import Analysis
from ..errors import InputError
from ..io.limits import LIMITS
from ..io.text import ensure_list, find_name, format_cell
from ..selection import OutcomeColumns
from ..settings import Goal
from . import values
from .thresholds import list_graded_models, select_default_models, set_thresholds

# Their items may start with "COL=" or, among several outcomes, with "OUTCOME=".
_ADDRESSED_OPTIONS = (
    *("threshold", "grey_zone", "minutes", "kwh", "watts", "predictions", "codecarbon"),
)
# One value cannot describe several outcomes, so these apply to the one in view.
_IN_VIEW_OPTIONS = ("pin", "prevalence", "condition")


def parse_labels(labels: Sequence[Any], scores: Any) -> dict[str, Any]:
    """Return the fields of `Selection` for `label`, and for `score` items such as OUTCOME=COL."""
    # A frame's columns may be numbered, but then no number repeats.
    numbers = [name for name in labels if not isinstance(name, str)]
    are_values = len(set(map(str, numbers))) < len(numbers)
    are_values |= any(isinstance(name, float) for name in numbers)
    if are_values or not 0 < len(labels) <= LIMITS.levels:
        raise InputError("label takes the names of one or more columns, not their values.")
    names = list(dict.fromkeys(map(format_cell, labels)))
    if len(names) == 1:
        return {"label": names[0]}
    pairs = list(values.parse_assignments(scores, names, "an outcome"))

    def list_scores(outcome: str | None) -> tuple[str, ...] | None:
        return (
            tuple(str(c) for name, own in pairs if name == outcome for c in ensure_list(own))
            or None
        )

    outcomes = tuple(OutcomeColumns(name=name, scores=list_scores(name)) for name in names)
    changes = {"label": names[0], "outcomes": outcomes}
    return changes | ({"scores": list_scores(None)} if pairs else {})


def apply_by_outcome(
    analysis: Analysis,
    options: Mapping[str, Any],
    apply: Callable[[Analysis, Mapping[str, Any]], Analysis],
) -> Analysis:
    """Select the outcome that `options` name, and `apply` to each outcome its share of them."""
    parts, options = analysis.get_outcome_analyses(), dict(options)
    if "outcome" in options:
        name = values.match_choice(options.pop("outcome"), parts, "an outcome")
        analysis = analysis.select_outcome(name)
    if not analysis.dataset.outcomes:
        return apply(analysis, options)
    if "model" in options:
        owners = {model: name for name, part in parts.items() for model in part.dataset.models}
        owners |= dict.fromkeys(analysis.dataset.models, analysis.outcome)
        if (model := find_name(options["model"], owners)) is not None:
            analysis = analysis.select_outcome(owners[model]).select_model(model)

    def apply_own(part: Analysis) -> Analysis:
        own = dict(options)
        for option in (*_IN_VIEW_OPTIONS, "model") if part.outcome != analysis.outcome else ():
            own.pop(option, None)
        for option in options.keys() & _ADDRESSED_OPTIONS:
            own[option] = select_items(options[option], part, parts, is_setting=True)
        return apply(part, own)

    return analysis.map_outcomes(apply_own)


def select_items(
    items: Any, analysis: Analysis, parts: Mapping[str, Analysis], *, is_setting: bool = False
) -> Any:
    """Return the `items` that apply to the outcome `analysis` of `parts`, addressed by model.

    With `is_setting`, an item that names the outcome is for its `select_default_models` only.
    """
    models = analysis.dataset.models
    known = dict.fromkeys(
        name for key, part in parts.items() for name in (key, *part.dataset.models)
    )
    selected: list[tuple[str | None, Any]] = []
    for name, value in values.parse_assignments(items, known, "an outcome or a score column"):
        if name is None:
            selected.append((None, value))
        elif name == analysis.outcome:
            own = list_graded_models(analysis) or list(models)
            own = select_default_models(analysis, own) if is_setting else own
            selected += [(model, value) for model in own]
        elif name in models:
            selected.append((name, value))
    if isinstance(items, Mapping):
        return dict(selected)
    return [value if name is None else f"{name}={value}" for name, value in selected]


def has_lock(analysis: Analysis) -> bool:
    return any(threshold.locked for threshold in analysis.settings.thresholds.values())


def apply_goal(analysis: Analysis, goal: Goal) -> Analysis:
    """Move the thresholds of every outcome to `goal`, unless it has a locked threshold."""

    def update_outcome(part: Analysis) -> Analysis:
        if has_lock(part):
            return part
        part = replace(part, settings=replace(part.settings, goal=goal))
        return set_thresholds(part, {}, to_goal=True)

    return analysis.map_outcomes(update_outcome)
