"""The keys of the saved analysis, and its migration from format 1."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

lazy from pydantic import TypeAdapter, with_config

from .. import settings as schema
from ..dataset.predictions import Scale
from ..errors import Hint, Message
from ..selection import NO_COLUMN, Condition, Derivation, OutcomeColumns, Recalibration, Selection
from ..settings import SampleReference, Settings
from .cells import labels
from .table import Table
from .text import quote_text

# The file's keys for each class. A key never changes: after renaming a field, write "key=field".
# A new key needs no new format number, because an omitted key takes the field's default.
SETTINGS_KEYS: dict[type, str] = {
    schema.Settings: "selection methods model thresholds goal pins grey_zones fairness practice "
    "costs co2e_per_kwh report views monitoring terms",
    schema.Selection: "sheet header_row encoding join_on join_by_order label positive "
    "other_positives negatives missing_values model_column scores groups unconfirmed_groups id "
    "count unit score_roll_up label_roll_up lower_is_positive percentages logits skip_unreadable "
    "bands filters conditions date_order raw_scores derivations score_class "
    "recalibrate recalibrations "
    "label_delimiter blank_outcome outcomes outcome "
    "site fold weight review_strata complete_cases "
    "time event_time time_unit time_zone horizon min_lead snooze",
    OutcomeColumns: "name label label_delimiter positive other_positives negatives scores",
    Recalibration: "method model outcome full_scale lower_is_positive intercept slope knots risks "
    "fingerprint digest filters conditions",
    Condition: "column operator value",
    Derivation: "kind columns values",
    schema.Methods: "level proportions f1_mcc areas ratios beta seed standard",
    schema.Threshold: "value origin rationale rationale_is_generated locked criteria source trials",
    schema.Criteria: "goal fairness practice methods",
    schema.SampleReference: "fingerprint digest selection",
    schema.Trial: "value sample criteria",
    schema.Goal: "objective miss_cost constraints fairness_rules",
    schema.Constraint: "metric relation limit on_bound",
    schema.FairnessRule: "attribute measure on_bound",
    schema.Pin: "name model value",
    schema.GreyZone: "rule_out rule_in",
    schema.Fairness: "attribute crossed_with references most_favoured tolerances",
    schema.Practice: "condition units prevalence weekly_volume ward_size",
    schema.RunCost: "minutes kwh watts predictions",
    schema.Monitoring: "period baseline outcome_delay saved_profiles",
    schema.ScoreProfile: "total flagged design_effect",
    schema.ReportOptions: "title notes sections full_detail paper",
    schema.ViewOptions: "current_model new_model matched_rate curve_models cost_metric "
    "gauge_measures group_metric gap_measures gaps_on_bound gap_groups calibration_groups "
    "site_metric exclude_from_slices equalised_rate",
}
# How format 1 began every rationale that it generated from a goal.
_GENERATED_RATIONALE = re.compile(r"The (fewest (misses|false alarms)|lowest |highest )")


@dataclass(frozen=True, kw_only=True)
class Scored:
    """The scale and hash of one model's scores, to detect a change on reopening."""

    scale: Scale
    fingerprint: str
    profile: schema.ScoreProfile | None = None


def _parse_keys(keys: str) -> dict[str, str]:
    """Return the file's key for each field name."""
    return {entry.rpartition("=")[2]: entry.partition("=")[0] for entry in keys.split()}


def encode_dataclasses(node: Any, keys: Mapping[type, str] = SETTINGS_KEYS) -> Any:
    """Convert the instances of the classes in `keys`, at any depth, to dictionaries."""
    if type(node) in keys:
        node = {key: getattr(node, name) for name, key in _parse_keys(keys[type(node)]).items()}
    if isinstance(node, Mapping):
        return {key: encode_dataclasses(value, keys) for key, value in node.items()}
    return (
        [encode_dataclasses(item, keys) for item in node]
        if isinstance(node, list | tuple)
        else node
    )


def build_adapter[T](root: type[T], keys: Mapping[type, str]) -> TypeAdapter[T]:
    """Return the validating inverse of `encode_dataclasses`."""

    for cls, class_keys in keys.items():

        def get_key(name: str, aliases: dict[str, str] = _parse_keys(class_keys)) -> str:  # noqa: B008
            # A derived field has no key, so give it one that no file uses.
            return aliases.get(name, f"derived {name}")

        with_config(alias_generator=get_key, extra="forbid", allow_inf_nan=False)(cls)
    return TypeAdapter(root)


def pop_source_hashes(document: dict[str, Any]) -> dict[str, str]:
    """Remove each threshold's `chosen_on`, the only key of format 1 that format 2 lacks."""
    # Validation reports a document of another shape.
    with suppress(AttributeError, KeyError, TypeError):
        thresholds = document["settings"]["thresholds"]
        return {name: str(entry.pop("chosen_on", "")) for name, entry in thresholds.items()}
    return {}


def migrate_format_1(
    settings: Settings, models: Mapping[str, Scored], source_hashes: Mapping[str, str]
) -> tuple[Settings, tuple[str, ...]]:
    """Return settings that mean in format 2 what they meant in format 1, and notes for the user."""
    notes = []
    for name, threshold in settings.thresholds.items():
        source_hash = source_hashes.get(name, "")
        is_own = not source_hash or (name in models and source_hash == models[name].fingerprint)
        origin = threshold.origin
        source = None if is_own else SampleReference(fingerprint=source_hash)
        may_be_generated = origin in ("goal", "advance")
        is_generated = may_be_generated and bool(_GENERATED_RATIONALE.match(threshold.rationale))
        # Format 1 also inferred "advance", and always wrote a hash when it did.
        if origin == "advance" and source_hash:
            origin, source = "goal" if is_generated else "manual", source or SampleReference()
            note = Message(
                t"The file does not record whether you stated that the threshold of "
                t"{quote_text(name)} was fixed in advance. If it was, state that "
                t"again{Hint('fixed_in_advance')}."
            )
            notes.append(note)
        threshold = replace(
            threshold,
            origin=origin,
            source=source,
            rationale_is_generated=is_generated,
            criteria=settings.criteria if threshold.locked else None,
        )
        settings = settings.with_threshold(name, threshold)
    # Format 1 inferred none of these, so inferring them now could change the numbers.
    selection = replace(
        settings.selection,
        missing_values=(),
        model_column=NO_COLUMN,
        event_time=NO_COLUMN,
        site=NO_COLUMN,
        fold=NO_COLUMN,
        outcomes=(),
        raw_scores=True,
        complete_cases=True,
    )
    return replace(settings, selection=selection), tuple(notes)


def add_format_1_negatives(selection: Selection, table: Table) -> Selection:
    """Name every outcome that is not positive as negative, which is how format 1 counted it."""
    if not selection.label or selection.positive is None:
        return selection
    outcomes = labels.get_label_classes(table.get_column(selection.label))
    positive_keys = labels.find_positive_keys(outcomes, selection.positive)
    negatives = tuple(value for key, value in outcomes.items() if key not in positive_keys)
    return replace(selection, negatives=negatives or None)
