"""Adapt saved settings to data that may have changed, with a note for each change.

A setting that determines which rows are counted, such as the outcome or a filter, is never dropped.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ...analyses.fairness.groups import CROSS, split_by_attribute
from ...analyses.periods.timeline import build_timeline
from ...dataset.dataset import Dataset
from ...dataset.locking import compute_fingerprint
from ...dataset.predictions import Predictions, Scale
from ...dataset.risk_mapping import get_recalibrated_name
from ...errors import AmbiguousInputError, Hint, InputError, Message, build_reading
from ...io.filters import merge_filters
from ...io.saved_format import Scored
from ...io.schema.outcome_sets import is_paired_by_name
from ...io.schema.questions import build_role_question
from ...io.schema.structure import find_count_column
from ...io.table import Table
from ...io.text import find_name, format_list, quote_text
from ...io.unlabelled import is_filled, list_possible_outcomes
from ...selection import NO_COLUMN, OUTCOME_DEFAULTS, SCORE_FLAGS, OutcomeColumns
from ...settings import SAVED_BASELINE, Fairness, Monitoring, Selection, Settings
from ..outcomes import parse_labels

_PAIRING_FIELDS = {"label", "scores", "positive", "negatives"}
_CHECK_THRESHOLD = "Check that the threshold still means the same."
_RISK_SCALES = {"probability", "percent"}
# A raw score that lay from 0 to 1 in one sample may exceed 1 in the next, but hardly this.
_MIN_PERCENT_RANGE = 10
_SCALES = {
    "probability": "probabilities",
    "percent": "percentages",
    "binary": "yes or no",
    "other": "numbers on another scale",
}


def fit_selection(
    saved: Selection, table: Table, changes: Mapping[str, Any]
) -> tuple[Selection, list[str]]:
    notes = []
    if changes.get("outcomes") or (saved.outcomes and changes.keys() & _PAIRING_FIELDS):
        # The columns are paired again, for the outcomes in `changes` or else the saved ones.
        names = tuple(OutcomeColumns(name=each.name) for each in saved.outcomes or ())
        outcomes = None if "label" in changes else names
        mappings = tuple(replace(m, outcome=m.outcome or saved.label) for m in saved.recalibrations)
        cleared = replace(saved, **OUTCOME_DEFAULTS)
        saved = replace(cleared, outcomes=outcomes, recalibrations=mappings)
    elif changes.get("label", saved.label) != saved.label:
        scores = None if is_paired_by_name(table, changes["label"] or "") else saved.scores
        saved = replace(saved, label_delimiter=None, outcome=None, scores=scores)

    def filter_present(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(table.has_column, names))

    fitted: dict[str, Any] = {
        "bands": {name: saved.bands[name] for name in filter_present(saved.bands)}
    }
    for role, kind in (("scores", "score"), ("groups", "group")):
        names = getattr(saved, role) or ()
        # If every score column is absent, keep the names so that `prepare` reports them.
        if role not in changes and names and (filter_present(names) or role == "groups"):
            fitted[role] = filter_present(names)
            absent = (name for name in names if name not in fitted[role])
            notes += [
                f"The {kind} column {quote_text(name)} is not in this data." for name in absent
            ]
    for role in ("id", "count", "time", "weight", "review_strata", "site", "fold"):
        kind = "identifier" if role == "id" else role.replace("_", " ")
        name = getattr(saved, role)
        if name and role not in changes and not table.has_column(name):
            fitted[role] = None
            notes.append(f"The {kind} column {quote_text(name)} is not in this data.")
    renamed = _match_single_rename(saved.scores or (), changes.get("scores") or ())
    fitted["recalibrations"] = tuple(
        replace(mapping, model=renamed.get(mapping.model, mapping.model))
        for mapping in saved.recalibrations
    )
    for role in SCORE_FLAGS:
        if not isinstance(names := getattr(saved, role), bool):
            fitted[role] = filter_present(renamed.get(name, name) for name in names)
    if saved.sheet and table.sheet and saved.sheet != table.sheet and "sheet" not in changes:
        notes.append(
            f"Read the sheet {quote_text(table.sheet)} in place of {quote_text(saved.sheet)}."
        )
    if "bands" in changes:
        changes = {**changes, "bands": {**fitted["bands"], **changes["bands"]}}
    if "positive" in changes or changes.get("label", NO_COLUMN) != NO_COLUMN:
        fitted |= {"other_positives": (), "negatives": None, "derivations": {}, "score_class": None}
    if "filters" in changes or "conditions" in changes:
        changes = {**changes, **merge_filters(saved, changes)}
    return replace(saved, **{**fitted, **changes}), notes


def fit_label(selection: Selection, table: Table) -> Selection:
    """Return `selection` without an outcome if `table` has none, and ask if it may have another."""
    if selection.outcomes and all(each.label for each in selection.outcomes):
        selection = _fit_outcomes(selection, table)
    label = selection.label or NO_COLUMN
    is_present = table.has_column(label) if selection.event_time else is_filled(table, label)
    if (label and is_present) or table.has_column(selection.event_time or NO_COLUMN):
        return selection
    if not (names := list_possible_outcomes(table, selection)):
        return replace(selection, label=NO_COLUMN)
    if not label:
        return replace(selection, label=None)
    problem = "values in" if table.has_column(label) else "column"
    question = f"{quote_text(table.name)} has no {problem} {quote_text(label)}, the saved outcome."
    raise build_role_question(question, "label", names[:10], "The data has no outcomes")


def _fit_outcomes(selection: Selection, table: Table) -> Selection:
    """Ask before dropping an outcome, which changes the averages. With none, keep every score."""
    outcomes, complete = selection.outcomes or (), []
    for each in outcomes:
        label = each.label or NO_COLUMN
        scores = tuple(map(table.find_column, filter(table.has_column, each.scores or ())))
        if scores and is_filled(table, label):
            complete.append(replace(each, label=table.find_column(label), scores=scores))
    if len(complete) == len(outcomes):
        return replace(selection, outcomes=tuple(complete))
    if not complete:
        # A derived score depends on its own outcome's class, so only those in view can be read.
        others = () if selection.derivations else outcomes
        names = [*(selection.scores or ()), *(n for each in others for n in each.scores or ())]
        scores = tuple(filter(table.has_column, dict.fromkeys(names)))
        return replace(selection, outcomes=None, scores=scores or selection.scores)
    names = [each.name for each in complete]
    reading = build_reading(
        f"analyse only {format_list(names)}",
        [part for name in names for part in ("--label", name)],
        **parse_labels(names, None),
    )
    absent = format_list(each.name for each in outcomes if each.name not in names)
    question = f"{quote_text(table.name)} lacks the outcome or the scores of {absent}."
    raise AmbiguousInputError(question, [reading])


def check_unused_count(table: Table, selection: Selection, changes: Mapping[str, Any]) -> list[str]:
    if selection.count or "count" in changes:
        return []
    name = find_count_column(table, selection)
    advice = Message(
        t"looks like a count, but the analysis counts each row once. Choose it if "
        t"so{Hint('count')}."
    )
    return [Message(t"{quote_text(name)} {advice}")] if name else []


def fit_settings(
    saved: Settings, scored: Mapping[str, Scored], dataset: Dataset
) -> tuple[Settings, list[str]]:
    notes = []
    models = _match_spellings([*(saved.selection.scores or ()), *saved.thresholds], dataset.models)
    if not models:
        read_models = (name for name, model in dataset.models.items() if not model.source)
        models = _match_single_rename(saved.selection.scores or (), read_models)
        notes += [
            f"{quote_text(b)} takes the threshold of {quote_text(a)}." for a, b in models.items()
        ]
    recalibrated = {get_recalibrated_name(a): get_recalibrated_name(b) for a, b in models.items()}
    models |= {before: after for before, after in recalibrated.items() if after in dataset.models}

    def rename_model_keys[T](values: Mapping[str, T]) -> dict[str, T]:
        return {models[name]: value for name, value in values.items() if name in models}

    profiles = rename_model_keys(saved.monitoring.saved_profiles)
    for name, before in rename_model_keys(scored).items():
        if before.profile and before.fingerprint != compute_fingerprint(dataset.models[name]):
            profiles.setdefault(name, before.profile)
        if {before.scale, dataset.models[name].scale} == _RISK_SCALES:
            profiles.pop(name, None)
    if saved.selection.unit != dataset.selection.unit:
        # The scores of rows, patients and stays have different distributions.
        profiles = {}
    monitoring = replace(saved.monitoring, saved_profiles=profiles)
    monitoring = _fit_monitoring(monitoring, dataset, notes)

    goal = saved.goal
    if goal is not None:
        attributes = dict.fromkeys(rule.attribute for rule in goal.fairness_rules)
        groups = _match_spellings(attributes, dataset.cohort.groups)
        absent = (name for name in attributes if name not in groups)
        notes += [f"The goal's fairness rule on {quote_text(name)} is left out." for name in absent]
        rules = (rule for rule in goal.fairness_rules if rule.attribute in groups)
        renamed_rules = tuple(replace(r, attribute=groups[r.attribute]) for r in rules)
        goal = replace(goal, fairness_rules=renamed_rules)
    current_model = models.get(saved.views.current_model or "")
    new_model = models.get(saved.views.new_model or "")
    views = replace(saved.views, current_model=current_model, new_model=new_model)
    settings = replace(
        saved,
        views=views,
        monitoring=monitoring,
        selection=dataset.selection,
        model=models.get(saved.model or ""),
        thresholds=rename_model_keys(saved.thresholds),
        goal=goal,
        pins=tuple(replace(p, model=models[p.model]) for p in saved.pins if p.model in models),
        grey_zones=rename_model_keys(saved.grey_zones),
        costs=rename_model_keys(saved.costs),
        fairness=_fit_fairness(saved.fairness, dataset, notes),
    )
    for name, before in rename_model_keys(scored).items():
        model = dataset.models[name]
        if before.fingerprint != compute_fingerprint(model):
            settings = _fit_scale(settings, before.scale, model, notes)
        elif before.scale != model.scale:
            notes.append(_describe_scale_change(model, before.scale, _CHECK_THRESHOLD))
    return settings, notes


def _fit_scale(settings: Settings, before: Scale, model: Predictions, notes: list[str]) -> Settings:
    """Convert thresholds between 0 to 1 and 0 to 100. Raise if `model` may be on the other one."""
    name, lowest, highest = quote_text(model.name), model.scores.min(), model.scores.max()
    if {before, model.scale} == _RISK_SCALES:
        notes.append(_describe_scale_change(model, before, "Its thresholds were converted."))
        exponent = 2 if model.scale == "percent" else -2
        # In decimal, so that 0.07 becomes exactly 7.
        return settings.convert_thresholds(
            model.name, lambda value: float(Decimal(str(value)).scaleb(exponent))
        )
    if before == "probability" and lowest >= 0 and _MIN_PERCENT_RANGE < highest <= 100:
        raise InputError(
            t"{name} held probabilities and now runs up to {highest:g}, so the saved threshold "
            t"does not apply. If the scores are percentages, say so{Hint('percentages')}. "
            t"Otherwise start a new analysis."
        )
    threshold = settings.thresholds.get(model.name)
    if before == "percent" and threshold and highest <= 1 < threshold.value:
        raise InputError(
            f"{name} held percentages and now runs only up to {highest:g}, below the saved "
            f"threshold of {threshold.value:g}. If the scores are probabilities, multiply them by "
            "100 or start a new analysis."
        )
    if before != model.scale:
        notes.append(_describe_scale_change(model, before, _CHECK_THRESHOLD))
    return settings


def _describe_scale_change(model: Predictions, before: Scale, consequence: str) -> str:
    scales = f"held {_SCALES[before]} and now holds {_SCALES[model.scale]}"
    return f"{quote_text(model.name)} {scales}. {consequence}"


def _fit_monitoring(saved: Monitoring, dataset: Dataset, notes: list[str]) -> Monitoring:
    """Drop the saved baseline, and then the period, if `dataset` has no rows or dates for it."""
    if not (saved.period or saved.baseline):
        return saved
    is_range = saved.baseline not in (None, SAVED_BASELINE)
    baseline = SAVED_BASELINE if is_range and saved.saved_profiles else None
    for options in (saved, replace(saved, baseline=baseline)):
        with suppress(InputError):
            for model in dataset.models:
                build_timeline(dataset, model, options)
            break
    else:
        options = replace(saved, period=None, baseline=baseline)
    if options.baseline != saved.baseline:
        substitute = "The saved scores are" if baseline else "The earliest periods are"
        notes.append(f"The baseline {saved.baseline} is not in this data. {substitute} used.")
    return options


def _match_spellings(names: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Return the spelling in `known` of each of `names` that it contains."""
    return {name: match for name in names if (match := find_name(name, known))}


def _match_single_rename(before: Iterable[str], after: Iterable[str]) -> dict[str, str]:
    """Map the only name in `before` to the only name in `after`, if each has just one."""
    old, new = list(before), list(after)
    return {old[0]: new[0]} if len(old) == len(new) == 1 else {}


def _fit_fairness(saved: Fairness, dataset: Dataset, notes: list[str]) -> Fairness:
    def match_spelling(name: str | None) -> str | None:
        return find_name(name or "", dataset.cohort.groups)

    references = {}
    for attribute, group in saved.references.items():
        parts = [attribute] if match_spelling(attribute) else attribute.split(CROSS, 1)
        columns = [match for part in parts if (match := match_spelling(part))]
        if len(columns) < len(parts):
            continue
        try:
            for predictions in dataset.models.values():
                split_by_attribute(predictions, *columns).find_reference(group)
            references[CROSS.join(columns)] = group
        except InputError as error:
            notes.append(f"{error} The largest group is the reference instead.")
    return replace(
        saved,
        attribute=match_spelling(saved.attribute),
        crossed_with=match_spelling(saved.crossed_with),
        references=references,
    )
