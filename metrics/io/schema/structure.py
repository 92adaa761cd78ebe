"""Infer how rows relate to cases: counts, identifiers, stacked models and groups."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array
from ...selection import NO_COLUMN, Selection
from .. import vocabulary
from ..cells.identifiers import has_repeats
from ..groups import compute_default_edges
from ..limits import LIMITS
from ..table import Table
from ..text import quote_text
from . import evidence
from .profile import MAX_CLASS_COUNT, ColumnProfile, get_profiles
from .questions import build_role_question
from .roles import get_assigned_columns
from .stacking import align_models, combine_codes, is_constant_within

_MAX_GROUP_COUNT = 6
_MAX_NAMED_LEVELS = 50
_MAX_UNNAMED_LEVELS = 12
# A column named "id" with few values, each on this many rows, may name folds or sites.
_MIN_FOLD_SIZE = 20


def list_free_columns(table: Table, selection: Selection) -> list[str]:
    assigned = set(get_assigned_columns(selection))
    return [name for name in table.columns if name not in assigned]


def find_count_column(table: Table, selection: Selection) -> str:
    """Return an unassigned column whose name and values allow it to be a count."""
    for name in filter(vocabulary.is_count, list_free_columns(table, selection)):
        profile = get_profiles(table)[name]
        # A "frequency" with fractions is a measurement, but a "count" with them is a mistake.
        if profile.is_numeric and not (profile.is_fractional and vocabulary.is_frequency(name)):
            return name
    return NO_COLUMN


def infer_count(table: Table, selection: Selection) -> str:
    """Return the count column. A table of counts has no unique identifier and no equal rows."""
    name = find_count_column(table, selection)
    if not name or vocabulary.is_row_count(name):
        return name
    others = [profile for profile in get_profiles(table).values() if profile.name != name]
    has_unique_key = any(
        vocabulary.is_identifier(p.name)
        and not (vocabulary.is_row_key(p.name) or vocabulary.is_group(p.name) or p.column.repeats)
        for p in others
    )
    if not vocabulary.is_frequency(name):
        if not has_unique_key or selection.id:
            return name
    elif has_unique_key:
        return NO_COLUMN
    elif _is_cross_tabulation([p for p in others if not vocabulary.is_unnamed(p.name)]):
        return name
    if np.all(table.get_column(name).numbers.values == 1):
        return NO_COLUMN
    question = f"Does {quote_text(name)} say how many cases each row stands for?"
    raise build_role_question(question, "count", [name], "Each row is one case")


def _is_cross_tabulation(profiles: Sequence[ColumnProfile]) -> bool:
    """Return whether rows are distinct combinations, and fill half of the possible ones."""
    if not profiles:
        return False
    cells = combine_codes([profile.column.identities for profile in profiles])
    sizes = [float(profile.column.distinct_count) for profile in profiles]
    is_dense = max(sizes) <= 0.75 * len(cells) and np.log(sizes).sum() <= np.log(2 * len(cells))
    return bool(is_dense) and not has_repeats(cells)


def infer_identifier(table: Table, selection: Selection, counts: Array | None) -> str:
    """Return the column that names patients, or cases that resampling has repeated."""
    profiles = get_profiles(table)
    free = [profiles[name] for name in list_free_columns(table, selection)]
    patients = (p for p in free if vocabulary.is_patient(p.name) and not p.is_fold)
    named = [p for p in patients if p.is_numeric or not p.is_yes_no]
    certain = [p for p in named if not vocabulary.is_weak_patient(p.name)]
    named = certain or [p for p in named if table.get_column(p.name).identities.max() > 0]
    is_counted = bool(certain) and counts is not None and counts.max() > 1
    for profile in named:
        if is_counted or _repeats_within_model(table, selection, [profile.name]):
            if not certain and profile.level_count <= min(10, len(table) / _MIN_FOLD_SIZE):
                question = f"{quote_text(profile.name)} has few values. Does it name patients?"
                decline = "Each row is a different patient"
                raise build_role_question(question, "id", [profile.name], decline)
            return profile.name
    if selection.label and (selection.fold or any(profile.is_fold for profile in free)):
        outcomes = table.get_column(selection.label).identities
        for name in (p.name for p in free if vocabulary.is_identifier(p.name) and not p.is_fold):
            # A number that restarts in each fold does not keep one outcome.
            if _repeats_within_model(table, selection, [name]) and is_constant_within(
                table.get_column(name).identities, outcomes
            ):
                return name
    return named[0].name if named and selection.unit == "patient" else NO_COLUMN


def _repeats_within_model(table: Table, selection: Selection, names: Sequence[str]) -> bool:
    if len(names) == 1 and not selection.model_column:
        return table.get_column(names[0]).repeats
    names = [*names, *filter(None, [selection.model_column])]
    return has_repeats(combine_codes([table.get_column(name).identities for name in names]))


def infer_model_column(table: Table, selection: Selection) -> str:
    """Return the column under each of whose values the same cases occur again."""
    label, profiles = selection.label or "", get_profiles(table)
    free = [profiles[name] for name in list_free_columns(table, selection)]
    question = "Do the rows belong to several models?"
    decline = "All rows belong to one model"
    named = [
        p
        for p in free
        if vocabulary.is_model_name(p.name)
        and p.level_count <= LIMITS.models
        and not p.is_fractional
        and (p.is_numeric or not p.is_yes_no)
        and not (p.classes and p.classes.keys() <= profiles[label].classes.keys())
        and len(selection.filters.get(p.name, ())) != 1
        and 2 <= len(table.count_levels(p.name) or ()) <= LIMITS.models
    ]
    named.sort(key=lambda profile: -profile.level_count)
    for profile in named:
        if not selection.count and align_models(table, profile.name, label):
            return profile.name
    unaligned = [p.name for p in named if vocabulary.is_only_model(p.name) and not p.is_numeric]
    if unaligned:
        raise build_role_question(question, "model_column", unaligned, decline)

    # A tuning grid: a row key repeats, once for each value of a parameter.
    key = next((p.name for p in free if vocabulary.is_row_key(p.name)), None)
    if key is None or not table.get_column(key).repeats:
        return NO_COLUMN
    folds = [*filter(None, [selection.fold]), *(p.name for p in free if p.is_fold)]
    cases = combine_codes([table.get_column(name).identities for name in (key, *folds)])
    if not has_repeats(cases) or not is_constant_within(cases, table.get_column(label).identities):
        return NO_COLUMN
    parameters = [
        p.name
        for p in free
        if 2 <= p.level_count <= LIMITS.models
        and len(selection.filters.get(p.name, ())) != 1
        and _is_crossed(cases, table.get_column(p.name).identities)
    ]
    if len(parameters) == 1 and folds:
        return parameters[0]
    if parameters:
        question += " Filter on all but one parameter of a tuning grid." * (len(parameters) > 1)
        raise build_role_question(question, "model_column", parameters, decline)
    return NO_COLUMN


def _is_crossed(cases: Array, levels: Array) -> bool:
    """Return whether every case occurs with every one of `levels`."""
    pair_count = combine_codes([cases, levels]).max() + 1
    return bool(pair_count == (cases.max() + 1) * len(np.unique(levels)))


def infer_groups(table: Table, selection: Selection) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the groups, and those of them that no name marks as an attribute."""
    profiles = get_profiles(table)
    outcome = profiles[selection.label or ""]
    derived = {name for source in selection.derivations.values() for name in source.columns}
    free = [
        profiles[name]
        for name in list_free_columns(table, selection)
        if name not in derived and not vocabulary.is_never_group(name)
    ]

    def is_category(profile: ColumnProfile) -> bool:
        row_count = len(profile.column.cells)
        return 2 <= profile.level_count <= min(_MAX_UNNAMED_LEVELS, row_count / 4)

    named = [
        p.name
        for p in free
        if vocabulary.is_group(p.name)
        and (is_category(p) or not vocabulary.is_identifier(p.name))
        and (p.level_count <= _MAX_NAMED_LEVELS or compute_default_edges(table, p.name))
    ]
    # Values alone suggest a group only in a table that names no attribute and no site.
    names = named or [
        p.name
        for p in ([] if selection.site else free)
        if not (vocabulary.is_never_score(p.name) or vocabulary.get_label_rank(p.name) is not None)
        and p.column.distinct_count <= 4 * MAX_CLASS_COUNT
        and not (p.is_numeric or p.is_yes_no or p.is_fold)
        and is_category(p)
        and len(p.classes) > 1
        and not p.classes.keys() <= outcome.classes.keys()
        and not evidence.is_recoding(p, outcome)
    ]
    names = names[:_MAX_GROUP_COUNT]
    table.load_columns(names)
    groups = [n for n in names if compute_default_edges(table, n) or table.get_column(n).categories]
    return tuple(groups), tuple(n for n in groups if not named or vocabulary.is_identifier(n))
