"""Apply the options that set thresholds, pins and grey zones."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..analyses.threshold_selection import compute_zones, select_threshold, suggest_grey_zone
from ..dataset.analysis import Analysis
from ..dataset.dataset import Notice
from ..dataset.locking import lock_threshold
from ..errors import InputError, format_flag
from ..io.text import format_list, quote_text
from ..settings import GreyZone, Pin, Settings, Threshold
from ..views import wording
from ..views.threshold_selection.goals import as_threshold
from . import values


def list_graded_models(analysis: Analysis) -> list[str]:
    """Return the models that have scores instead of yes/no predictions."""
    return [name for name, model in analysis.dataset.models.items() if model.scale != "binary"]


def select_default_models(analysis: Analysis, names: Iterable[str]) -> list[str]:
    """Return the `names` that take a value for which no model is named.

    A recalibrated model has another scale, and follows its source unless it is in view.
    """
    models, in_view = analysis.dataset.models, analysis.model_scores.source
    own = (name for name in names if not models[name].source or name == analysis.model)
    return [name for name in own if not in_view or name != in_view.name]


def assign_to_models(
    option: str, options: Mapping[str, Any], analysis: Analysis, default_models: Iterable[str]
) -> dict[str, Any]:
    """Return the values of `option` by model. One without a model is for `default_models`."""
    models = analysis.dataset.models
    items = list(values.parse_assignments(options.get(option), models, "a score column"))
    shared = [value for name, value in items if name is None]
    for value in shared:
        values.refuse_unknown_name(value, models, "a score column")
    if len(shared) > 1 or (shared and not default_models):
        raise InputError(
            f"Say which model each {format_flag(option)} is for, as COL=VALUE. "
            f"The score columns are {format_list(models)}."
        )
    own = select_default_models(analysis, default_models)
    defaults = dict.fromkeys(own, shared[0]) if shared else {}
    return defaults | {name: value for name, value in items if name is not None}


def set_thresholds(analysis: Analysis, options: Mapping[str, Any], *, to_goal: bool) -> Analysis:
    """Apply the threshold options. With `to_goal`, the goal selects those that are not set."""
    settings, graded = analysis.settings, list_graded_models(analysis)
    explicit = assign_to_models("threshold", options, analysis, graded or analysis.dataset.models)
    thresholds, notices = dict(settings.thresholds), list[Notice]()
    infeasible = set() if to_goal else set(analysis.infeasible_models.difference(explicit))
    for name, view in analysis.get_model_analyses().items():
        moved = None
        if name in explicit:
            moved = view.threshold.move_to(_parse_in_score_units("threshold", explicit[name], view))
            notices += _check_threshold_range(view, moved.value)
        elif to_goal and name in graded:
            choice = select_threshold(view.predictions, view.criteria)
            moved = as_threshold(view, choice, choice.point) if choice.point else None
            if not choice.feasible:
                infeasible.add(name)
                outcome = choice.reason or "The nearest one is used instead."
                text = f"No threshold of {quote_text(name)} meets the goal. {outcome}"
                notices.append(Notice(kind="goal", text=text, model=name))
        if moved and view.threshold.locked and not options.get("unlock"):
            raise InputError(
                f"The threshold of {quote_text(name)} is locked. Add --unlock to move it."
            )
        follows_source = view.model_scores.source is not None and name not in thresholds
        is_annotated = options.keys() & {"rationale", "fixed_in_advance", "lock", "unlock"}
        if moved or (is_annotated and not follows_source):
            thresholds[name] = _annotate_threshold(view, moved or view.threshold, options)

    zone_items = options.get("grey_zone")
    if isinstance(zone_items, list) and not all(isinstance(item, str) for item in zone_items):
        options = {**options, "grey_zone": [zone_items]}
    grey = assign_to_models("grey_zone", options, analysis, graded)
    pins = {pin.name: pin for pin in (*settings.pins, *_parse_pins(analysis, options))}
    zones = dict(settings.grey_zones)
    for name, value in grey.items():
        zones[name] = _parse_grey_zone(analysis.select_model(name), value)
    settings = replace(settings, thresholds=thresholds, pins=tuple(pins.values()), grey_zones=zones)
    # Notices about a threshold no longer apply once it has moved.
    earlier = (
        notice
        for notice in analysis.dataset.notices
        if notice.kind not in ("threshold", "goal") or not (to_goal or notice.model in explicit)
    )
    dataset = replace(analysis.dataset, notices=(*earlier, *notices))
    return Analysis(dataset, settings, frozenset(infeasible))


def list_stated_thresholds(options: Mapping[str, Any], saved: Settings) -> list[float]:
    """Return every threshold, pin and grey zone limit, before the models' scales are known."""
    stated = [threshold.value for threshold in saved.thresholds.values()]
    stated += (pin.value for pin in saved.pins)
    stated += (end for zone in saved.grey_zones.values() for end in (zone.rule_out, zone.rule_in))
    for option in ("threshold", "pin", "grey_zone"):
        items = options.get(option) or ()
        for item in items.values() if isinstance(items, Mapping) else items:
            for end in values.split_list(
                item.rpartition("=")[2] if isinstance(item, str) else item
            ):
                # `set_thresholds` reports an invalid value. 20% is 0.2 or 20, by the scale.
                with suppress(InputError):
                    texts = str(end), str(end).strip().removesuffix("%")
                    stated += [values.parse_number(option, text) for text in texts]
    return stated


def _parse_in_score_units(option: str, value: Any, analysis: Analysis) -> float:
    """Parse `value`. 20% is 0.2 for a probability, and 20 for a score out of 100."""
    if analysis.model_scores.scale in ("percent", "other"):
        value = str(value).strip().removesuffix("%")
    return values.parse_number(option, value)


def _check_threshold_range(analysis: Analysis, value: float) -> list[Notice]:
    if (grid := analysis.model_scores.grid) and not grid.mark_exact(np.array(value)):
        text = (
            f"The threshold of {quote_text(analysis.model)} is not on the grid of its scores, so "
            "the counts are those of the next stricter threshold that is. For exact counts, give "
            "the threshold when the table is read."
        )
        return [Notice(kind="threshold", text=text, model=analysis.model, export_text=text)]
    if analysis.model_scores.scale != "probability" or 0 <= value <= 1:
        return []
    threshold = wording.format_score_threshold(analysis.model_scores, value)
    text = (
        f"The threshold {threshold} lies outside "
        f"the scores of {quote_text(analysis.model)}, which run from 0 to 1. Write 20% as 0.2 or "
        "20%."
    )
    return [Notice(kind="threshold", text=text, model=analysis.model)]


def _annotate_threshold(
    analysis: Analysis, threshold: Threshold, options: Mapping[str, Any]
) -> Threshold:
    if "rationale" in options:
        threshold = threshold.with_rationale(options["rationale"])
    if options.get("fixed_in_advance"):
        if not threshold.can_predate_data:
            raise InputError(
                "A threshold that was optimised on this data was not fixed in advance."
            )
        threshold = threshold.with_advance_statement(True)
    if options.get("unlock"):
        threshold = threshold.unlock()
    if options.get("lock"):
        settings = analysis.settings.with_threshold(analysis.model, threshold)
        return lock_threshold(replace(analysis, settings=settings))
    return threshold


def _parse_pins(analysis: Analysis, options: Mapping[str, Any]) -> list[Pin]:
    items = options.get("pin", {})
    if not isinstance(items, Mapping):
        pieces = (str(item).rpartition("=") for item in items)
        items = {name or value: value for name, _, value in pieces}
    return [
        Pin(
            name=str(name),
            model=analysis.model,
            value=_parse_in_score_units("pin", value, analysis),
        )
        for name, value in items.items()
    ]


def _parse_grey_zone(analysis: Analysis, value: Any) -> GreyZone:
    ends = values.split_list(value)
    if ends == ["auto"]:
        return suggest_grey_zone(analysis.predictions, analysis.criteria)
    if len(ends) == 3 and ends[0] == "auto":
        recall, specificity = (values.parse_number("grey_zone", end) for end in ends[1:])
        return suggest_grey_zone(
            analysis.predictions, analysis.criteria, recall=recall, specificity=specificity
        )
    if len(ends) != 2:
        raise InputError(f"--grey-zone takes two thresholds, as in 0.1,0.4, or auto, not {value}.")
    rule_out, rule_in = (_parse_in_score_units("grey_zone", end, analysis) for end in ends)
    limits = GreyZone(rule_out=rule_out, rule_in=rule_in)
    return compute_zones(analysis.predictions, limits, analysis.methods).thresholds
