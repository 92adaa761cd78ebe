"""Complete a `Selection` from the evidence in a table."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from ...errors import InputError
from ...selection import SCORE_FLAGS, Selection
from .. import vocabulary
from ..counts import read_counts
from ..groups import check_edges, compute_default_edges
from ..outcomes import EVENT_RECORDED, Outcome, resolve_outcome
from ..scores import parse_prediction
from ..table import Table
from ..text import ensure_list, quote_text
from . import structure
from .derivation import DerivationFinder
from .label import find_label_candidates, infer_positive
from .models import infer_scores
from .profile import MAX_CLASS_COUNT, get_profiles
from .roles import ROLES, get_assigned_columns
from .sites import infer_fold, infer_site
from .times import infer_date, infer_stays

# Below this, threads save nothing.
_MIN_PARALLEL_ROWS = 100_000


def infer_selection(table: Table, selection: Selection | None = None) -> Selection:
    """Return `selection` with its None fields inferred. A complete selection is unchanged.

    If the outcome or its positive class is unclear, it and the fields that depend on it stay None.
    Any other ambiguity raises `AmbiguousInputError`.
    """
    selection = _normalize_names(table, selection or Selection())
    selection = table.preset.fill_selection(selection) if table.preset else selection
    selection = replace(
        selection, sheet=table.sheet, join_on=table.joined_on, join_by_order=table.joined_by_order
    )
    selection = infer_stays(table, selection)
    if not selection.label:
        names = find_label_candidates(table, structure.list_free_columns(table, selection))
        if len(names) != 1:
            return replace(selection, label=None)
        selection = replace(selection, label=names[0])
    _preload_columns(table, selection)
    outcome = resolve_outcome(table, selection)
    if outcome is None and (positive := infer_positive(table, selection)):
        outcome = resolve_outcome(table, replace(selection, positive=positive))
    if outcome is None:
        return selection
    selection = pin_outcome(selection, outcome)

    if selection.count is None:
        selection = replace(selection, count=structure.infer_count(table, selection))
    counts = read_counts(table, selection.count) if selection.count else None
    if selection.model_column is None:
        selection = replace(selection, model_column=structure.infer_model_column(table, selection))
    if selection.id is None:
        selection = replace(selection, id=structure.infer_identifier(table, selection, counts))
    selection = _resolve_scores(table, selection, outcome)
    if selection.time is None:
        selection = replace(selection, time=infer_date(table, selection))
    is_site_confirmed = selection.site not in (None, *selection.unconfirmed_groups)
    if selection.site is None:
        selection = replace(selection, site=infer_site(table, selection))
    if selection.fold is None:
        selection = replace(selection, fold=infer_fold(table, selection))
    if selection.groups is None:
        groups, unconfirmed = structure.infer_groups(table, selection)
    else:
        groups = selection.groups
        unconfirmed = tuple(name for name in groups if name in selection.unconfirmed_groups)
    if selection.site and not is_site_confirmed and vocabulary.is_identifier(selection.site):
        unconfirmed = tuple(dict.fromkeys([*unconfirmed, selection.site]))
    table.load_columns(groups)

    bands, codes = dict(selection.bands), selection.missing_values
    for name in groups:
        if name not in bands and (edges := compute_default_edges(table, name, counts, codes)):
            bands[name] = edges
    return replace(selection, groups=groups, unconfirmed_groups=unconfirmed, bands=bands)


def pin_outcome(selection: Selection, outcome: Outcome) -> Selection:
    """List the outcome's values, unless two classes make the lists redundant."""
    if selection.label == selection.event_time:
        return replace(selection, positive=EVENT_RECORDED, other_positives=(), negatives=None)
    others = (*selection.other_positives, *outcome.positives.values())
    listed = tuple(v for v in selection.negatives or () if not outcome.is_positive(v))
    if not listed and (outcome.excluded or len(outcome.classes) > 2):
        listed = tuple(outcome.negatives.values())
    return replace(
        selection,
        positive=outcome.positive,
        other_positives=tuple(dict.fromkeys(v for v in others if v != outcome.positive)),
        negatives=listed or (() if selection.negatives == () else None),
    )


def _resolve_scores(table: Table, selection: Selection, outcome: Outcome) -> Selection:
    finder = DerivationFinder(table, selection, outcome)
    names = selection.scores
    if names is None:
        # A score column can also define the review strata.
        strata = selection.review_strata
        is_shared = strata and not vocabulary.is_stratum(strata)
        unassigned = replace(selection, review_strata=None) if is_shared else selection
        names = infer_scores(finder, structure.list_free_columns(table, unassigned))
        if not names:
            return selection
    derivations, renamed = {}, dict(zip(names, names, strict=True))
    for name in () if selection.raw_scores else names:
        pinned = selection.derivations.get(name)
        if reused := pinned and finder.reuse_derivation(name, pinned):
            renamed[name], derivation = reused
            derivations[renamed[name]] = derivation
        elif inferred := finder.infer_derivation(name):
            derivations[name] = inferred
    scores = tuple(dict.fromkeys(renamed.values()))
    table.load_columns(
        [*scores, *(name for source in derivations.values() for name in source.columns)]
    )

    def list_columns(flag: bool | tuple[str, ...]) -> tuple[str, ...]:
        if flag is not True:
            return tuple(name for name in scores if name in (flag or ()))
        return tuple(
            name
            for name in scores
            if not parse_prediction(table.get_column(name), outcome, table.sample[name])
        )

    flags: dict[str, Any] = {name: list_columns(getattr(selection, name)) for name in SCORE_FLAGS}
    return replace(selection, scores=scores, derivations=derivations, **flags)


def _preload_columns(table: Table, selection: Selection) -> None:
    """Load the likely columns in one pass, and parse them in parallel if the table is large."""
    likely = list(filter(vocabulary.is_known, structure.list_free_columns(table, selection)))[:24]
    names = list(dict.fromkeys([*get_assigned_columns(selection), *likely]))
    table.load_columns([*names, *selection.filters, *(c.column for c in selection.conditions)])
    if len(table) < _MIN_PARALLEL_ROWS:
        return
    profiles = get_profiles(table)
    is_measurement = {
        name: profiles[name].is_numeric and profiles[name].column.distinct_count > MAX_CLASS_COUNT
        for name in names
    }

    def parse_column(name: str) -> object:
        column = table.get_column(name)
        if vocabulary.is_patient(name):
            return column.repeats
        return column.numbers if is_measurement[name] else column.categories

    # More threads than this would add their temporary arrays to the peak memory.
    with ThreadPoolExecutor(4 if len(table) < 3_000_000 else 2) as pool:
        list(pool.map(parse_column, names))


def _normalize_names(table: Table, selection: Selection) -> Selection:
    """Spell every column name as `table` does."""

    def find_columns(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(table.find_column, _ensure_tuple(names))))

    changes: dict[str, Any] = {}
    for field, role in ROLES.items():
        if value := getattr(selection, field):
            changes[field] = find_columns(value) if role.is_multiple else table.find_column(value)
    for field in SCORE_FLAGS:
        if not isinstance(value := getattr(selection, field), bool):
            changes[field] = find_columns(value)
    for field in ("other_positives", "negatives", "missing_values"):
        if (value := getattr(selection, field)) is not None:
            changes[field] = _ensure_tuple(value)
    normalized = replace(
        selection,
        bands={table.find_column(k): check_edges(k, edges) for k, edges in selection.bands.items()},
        filters={
            table.find_column(k): _ensure_tuple(v) for k, v in selection.filters.items() if len(v)
        },
        conditions=tuple(
            replace(c, column=table.find_column(c.column)) for c in selection.conditions
        ),
        **changes,
    )
    others = (normalized.id, normalized.count, normalized.model_column, *(normalized.scores or ()))
    if normalized.label and normalized.label in others:
        raise InputError(
            f"{quote_text(normalized.label)} is the outcome, so it cannot also be a score, "
            "identifier, count or model name. Choose another column for one of them."
        )
    return normalized


def _ensure_tuple(values: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(str, ensure_list(values)))
