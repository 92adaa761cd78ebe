"""The corrections and settings that remain valid when the table or its reading changes."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from scipy.special import expit, logit

from metrics.dataset.analysis import Analysis
from metrics.dataset.dataset import Dataset
from metrics.dataset.predictions import Predictions
from metrics.errors import AmbiguousInputError, InputError
from metrics.io import Table, infer_selection
from metrics.io.filters import build_filter_masks
from metrics.io.text import quote_text
from metrics.selection import OUTCOME_DEFAULTS, OutcomeColumns
from metrics.settings import Selection, Settings
from metrics.views.elements import formats

_FIELDS = tuple(field.name for field in fields(Selection))
_SCORE_FIELDS = ("scores", "lower_is_positive", "percentages", "logits")


def list_corrections(selection: Selection, names: Iterable[str] = _FIELDS) -> dict[str, Any]:
    """Return those of the fields `names` that differ from the default."""
    default = Selection()
    values = {name: getattr(selection, name) for name in names}
    return {name: value for name, value in values.items() if value != getattr(default, name)}


def fit_corrections(table: Table, corrections: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the `corrections` that apply to `table`, and a message for each that does not."""
    if _find_error(table, corrections) is None:
        return corrections, []
    if _find_error(table, {}) is not None:
        # The table is at fault, as after a wrong header row, so the next attempt may need them.
        return corrections, []
    valid: dict[str, Any] = {}
    messages = []
    for name in sorted(corrections, key=_FIELDS.index):
        if error := _find_error(table, {**valid, name: corrections[name]}):
            cause = error.partition(". ")[0].removesuffix(".")
            kind = "filter" if name in ("filters", "conditions") else "choice"
            messages.append(f"An earlier {kind} no longer applies: {cause}.")
        else:
            valid[name] = corrections[name]
    return valid, messages


def _find_error(table: Table, corrections: Mapping[str, Any]) -> str | None:
    try:
        build_filter_masks(table, infer_selection(table, Selection(**corrections)))
    except AmbiguousInputError:
        return None
    except InputError as error:
        return str(error)
    return None


def find_renames(before: Table, joined: Table) -> dict[str, str]:
    """Return the name in `joined` of each column of `before`, as "score (old)" for "score"."""
    *earlier_files, _ = joined.joined_names
    if len(earlier_files) == 1:
        return dict(earlier_files[0])
    pairs = list(zip(before.joined_names, earlier_files, strict=True))
    return {old[name]: new[name] for old, new in reversed(pairs) for name in old.keys() & new}


def extend_selection(selection: Selection, before: Table, joined: Table) -> Selection:
    """Return `selection` for the `joined` table, with the added file's scores as further models."""
    renames = find_renames(before, joined)

    def rename_columns(names: Iterable[str] | None) -> tuple[str, ...]:
        return tuple(renames.get(name, name) for name in names or ())

    lists = (*_SCORE_FIELDS, "groups", "unconfirmed_groups")
    changes: dict[str, Any] = {name: rename_columns(getattr(selection, name)) for name in lists}
    for field in (
        "label",
        "id",
        "count",
        "weight",
        "review_strata",
        "model_column",
        "site",
        "fold",
        "time",
        "event_time",
    ):
        changes[field] = renames.get(name := getattr(selection, field), name)
    for field in ("bands", "filters", "derivations"):
        changes[field] = {renames.get(k, k): v for k, v in getattr(selection, field).items()}
    changes["recalibrations"] = tuple(
        replace(item, model=renames.get(item.model, item.model))
        for item in selection.recalibrations
    )
    changes["conditions"] = tuple(
        replace(item, column=renames.get(item.column, item.column)) for item in selection.conditions
    )
    selection = replace(selection, **changes)
    if selection.outcomes:
        names = tuple(OutcomeColumns(name=each.name) for each in selection.outcomes)
        cleared = replace(selection, **OUTCOME_DEFAULTS)
        return replace(cleared, outcomes=names, outcome=selection.outcome)
    inferred = infer_selection(joined, replace(selection, scores=None)).scores or ()
    earlier_columns = rename_columns(before.columns)
    added = (name for name in inferred if name not in earlier_columns)
    return replace(selection, scores=tuple(dict.fromkeys([*changes["scores"], *added])))


def carry_settings(
    before: Analysis, dataset: Dataset, renames: Mapping[str, str]
) -> tuple[Settings, list[str]]:
    """Return the settings of `before` for `dataset`, and a message for each threshold reset.

    Thresholds, pins and grey zones follow `renames`, and are dropped where the scale changed.
    """
    if before.dataset.outcomes or dataset.outcomes:
        return _carry_outcome_settings(before, dataset, renames)
    settings, messages = _rename_models(before.settings, renames), []
    for old_name, old in before.dataset.models.items():
        name = renames.get(old_name, old_name)
        if (new := dataset.models.get(name)) is None:
            continue
        was_converted = _is_converted(before.dataset, old_name)
        is_converted = _is_converted(dataset, name)
        is_same_table = _get_table_identity(before.dataset) == _get_table_identity(dataset)
        if is_same_table and is_converted and not was_converted:
            settings = settings.convert_thresholds(name, expit)
        elif is_same_table and was_converted and not is_converted:
            settings = settings.convert_thresholds(name, lambda p: logit(p).clip(-40, 40))
        elif not _has_same_scale(old, new, is_same_table):
            threshold = settings.thresholds.get(name)
            if threshold and threshold.origin != "start":
                messages.append(
                    f"{quote_text(name)} is on another scale here, so its threshold of "
                    f"{formats.format_threshold(threshold.value)} was reset."
                )
            settings = drop_thresholds(settings, name)
    return settings, messages


def _carry_outcome_settings(
    before: Analysis, dataset: Dataset, renames: Mapping[str, str]
) -> tuple[Settings, list[str]]:
    """Run `carry_settings` for each outcome of `dataset` that `before` also has."""
    earlier, parts, messages = before.get_outcome_analyses(), {}, []
    for name, part in dataset.split_outcomes().items():
        settings = replace(before.settings.with_outcome_settings(Settings()), other_outcomes={})
        # A finding or a class that is analysed alone is named after its column.
        names = {n: each for each in earlier.values() for n in _list_outcome_names(each.dataset)}
        if source := next(filter(None, map(names.get, _list_outcome_names(part))), None):
            settings, own_messages = carry_settings(source, part, renames)
            messages += own_messages
        parts[name] = Analysis(part, settings)
    return Analysis(dataset, before.settings).merge_outcomes(parts).settings, messages


def _list_outcome_names(dataset: Dataset) -> list[object]:
    selection = dataset.selection
    return [*filter(None, [selection.outcome]), (selection.label, selection.positive)]


def _is_converted(dataset: Dataset, model: str) -> bool:
    """Return whether the scores of `model` were converted from logits."""
    selection = dataset.selection
    if isinstance(selection.logits, bool) or selection.model_column:
        return bool(selection.logits)
    return model in selection.logits


def _get_table_identity(dataset: Dataset) -> tuple[str, str | None]:
    return dataset.digest, dataset.selection.sheet


def _has_same_scale(old: Predictions, new: Predictions, is_same_table: bool) -> bool:
    # Confirming that scores are percentages changes none of them.
    if is_same_table and (old.scale == new.scale or {old.scale, new.scale} == {"other", "percent"}):
        return True
    if old.scale != new.scale:
        return False
    lows, highs = zip(*((p.scores.min(), p.scores.max()) for p in (old, new)), strict=True)
    # Plain scores have no fixed range, so their ranges must overlap by at least half.
    return old.scale != "other" or 2 * (min(highs) - max(lows)) >= max(highs) - min(lows)


def _rename_models(settings: Settings, renames: Mapping[str, str]) -> Settings:
    def rename_model(name: Any) -> Any:
        return renames.get(name, name)

    by_model: dict[str, Any] = {
        field: {rename_model(name): value for name, value in getattr(settings, field).items()}
        for field in ("thresholds", "grey_zones", "costs")
    }
    pins = tuple(replace(pin, model=rename_model(pin.model)) for pin in settings.pins)
    return replace(settings, model=rename_model(settings.model), pins=pins, **by_model)


def drop_thresholds(settings: Settings, model: str) -> Settings:
    return replace(
        settings,
        thresholds={name: item for name, item in settings.thresholds.items() if name != model},
        grey_zones={name: item for name, item in settings.grey_zones.items() if name != model},
        pins=tuple(pin for pin in settings.pins if pin.model != model),
    )
