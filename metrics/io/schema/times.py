"""Infer the time of each score, the event time, and the column that identifies stays."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...errors import AmbiguousInputError, Hint, InputError
from ...selection import NO_COLUMN, Selection
from .. import vocabulary
from ..cells import labels
from ..cells.column import Column
from ..outcomes import EVENT_RECORDED, resolve_outcome
from ..table import Table
from ..text import quote_text
from ..times import get_filled_cells, get_stay_codes, read_times, reduce_by_code
from .label import find_label_candidates
from .profile import get_profiles
from .questions import build_role_question
from .stacking import is_constant_within
from .structure import list_free_columns

# The share of blank rows from which a time column may record an event that not every stay has.
_MIN_BLANK_SHARE = 0.1


def infer_stays(table: Table, selection: Selection) -> Selection:
    """Fill in `event_time` and, if there is one, the roles and the unit that it implies."""
    if selection.positive == EVENT_RECORDED and selection.label != selection.event_time:
        # The outcome was derived from an event time that has since been replaced.
        is_class = bool(selection.label) and not _is_time(table, selection.label or "")
        selection = replace(selection, label=selection.label if is_class else None, positive=None)
    if selection.event_time is None:
        # None, unlike NO_COLUMN, lets a saved analysis detect an event time in other data.
        selection = replace(selection, event_time=_infer_event_time(table, selection) or None)
    event = selection.event_time
    if not event:
        if selection.horizon is not None or selection.min_lead or selection.snooze:
            if event is None:
                raise InputError(
                    t"A horizon, minimum lead or snooze needs an event time{Hint('event_time')}."
                )
            selection = replace(selection, horizon=None, min_lead=0.0, snooze=0.0)
        return replace(selection, unit="row") if selection.unit == "stay" else selection
    if selection.id is None:
        selection = replace(selection, id=_find_stay_column(table, selection, event))
    if selection.time is None:
        names = _list_row_times(table, selection, event)
        if len(names) > 1:
            raise build_role_question("Which column holds the time of each score?", "time", names)
        selection = replace(selection, time=names[0] if names else NO_COLUMN)
    label = selection.label or _find_matching_label(table, selection, event) or event
    return replace(selection, label=label, count=selection.count or NO_COLUMN, unit="stay")


def infer_date(table: Table, selection: Selection) -> str | None:
    """Return the only column that dates the rows, if it can be read without a question."""
    names = [
        name
        for name in _list_time_columns(table, selection)
        if get_profiles(table)[name].is_date and not vocabulary.is_outcome_time(name)
    ]
    with suppress(InputError):
        if len(names) == 1 and read_times(table, names[0], selection).is_known.mean() > 0.5:
            return names[0]
    return None


def _is_time(table: Table, name: str) -> bool:
    profile = get_profiles(table)[name]
    return profile.is_date or (vocabulary.is_time(name) and profile.can_be_time)


def _list_time_columns(table: Table, selection: Selection) -> list[str]:
    names = list_free_columns(table, selection)
    return [n for n in names if _is_time(table, n) and not vocabulary.is_unrelated_time(n)]


def _mark_filled(column: Column) -> Array:
    return get_filled_cells(column).is_valid().to_numpy()


def _is_constant_by_stay(table: Table, stay: str, name: str) -> bool:
    """Return whether the filled cells of the column `name` agree within each value of `stay`."""
    column = table.get_column(name)
    rows = _mark_filled(column) & (table.get_column(stay).identities >= 0)
    stays = table.get_column(stay).identities[rows]
    return not rows.any() or is_constant_within(stays, column.identities[rows])


def _find_stay_column(table: Table, selection: Selection, event: str) -> str:
    """Return the repeating identifier that best separates the times in `event`."""
    names = [
        name
        for name in list_free_columns(table, selection)
        if (vocabulary.is_stay(name) or vocabulary.is_patient(name))
        and table.get_column(name).repeats
    ]
    names.sort(key=lambda n: (not _is_constant_by_stay(table, n, event), not vocabulary.is_stay(n)))
    if not names and selection.event_time:
        # An event time that is written on several rows shows that stays have several.
        events = table.get_column(event)
        others = [
            name
            for name in list_free_columns(table, selection)
            if not get_profiles(table)[name].is_fractional
            and table.get_column(name).repeats
            and table.get_column(name).identities.max() >= 2
            and name not in _list_time_columns(table, selection)
            and events.repeats
            and _is_constant_by_stay(table, name, event)
        ]
        if others:
            question = "Which column identifies each stay?"
            raise build_role_question(question, "id", others, "Each row is a different stay")
    return names[0] if names else NO_COLUMN


def _list_row_times(table: Table, selection: Selection, event: str) -> list[str]:
    """Return the columns that could hold each score's time, on the scale of `event`."""
    if selection.time is not None:
        return [selection.time] if selection.time else []
    profiles, stay = get_profiles(table), selection.id
    names = [
        name
        for name in _list_time_columns(table, selection)
        if name != event
        and _mark_filled(table.get_column(name)).mean() > 0.5
        and not (
            stay and table.get_column(stay).repeats and _is_constant_by_stay(table, stay, name)
        )
    ]
    return [n for n in names if profiles[n].is_date == profiles[event].is_date] or names


def _find_matching_label(table: Table, selection: Selection, event: str) -> str:
    """Return the outcome column, if it records the same outcome as the times in `event`."""
    free = [name for name in list_free_columns(table, selection) if name != event]
    names = [selection.label] if selection.label else find_label_candidates(table, free)
    codes = get_stay_codes(table, selection.id)
    has_time = reduce_by_code(np.fmax, codes, _mark_filled(table.get_column(event))) > 0
    for name in names:
        with suppress(InputError):
            outcome = resolve_outcome(table, replace(selection, label=name))
            if outcome is None or not outcome.negatives:
                continue
            states = outcome.encode_states(table.get_column(name))
            is_positive = reduce_by_code(np.fmax, codes, states == labels.POSITIVE) > 0
            # In survival data every stay has a time, and only the outcome marks the events.
            is_survival = len(names) == 1 and has_time[codes].all()
            if is_survival or 2 * np.sum(is_positive & has_time) > np.sum(is_positive | has_time):
                return name
    return NO_COLUMN


def _infer_event_time(table: Table, selection: Selection) -> str:
    """Return the event time where the evidence settles it. Ask if scores may follow an event."""
    names = _list_time_columns(table, selection)
    if len(names) + bool(selection.time) < 2:
        return NO_COLUMN
    certain, possible = [], []
    for name in names:
        blank_share = 1 - _mark_filled(table.get_column(name)).mean()
        is_named = vocabulary.is_event_time(name)
        if vocabulary.is_administrative_time(name) or blank_share == 1:
            continue
        if not (is_named or blank_share >= _MIN_BLANK_SHARE):
            continue
        stay = selection.id
        stay = _find_stay_column(table, selection, name) if stay is None else stay
        trial = replace(selection, id=stay)
        is_constant = not stay or _is_constant_by_stay(table, stay, name)
        times = _list_row_times(table, trial, name)
        # A log's "event_time" is filled on every row and changes within a stay.
        if not times or not (is_constant or (is_named and blank_share > 0)):
            continue
        trials = [replace(trial, time=time, event_time=name) for time in times]
        if not is_constant and _has_label(table, trial):
            # Each visit has its own outcome and date, so only its own score can be late.
            trials = [replace(visit, id=NO_COLUMN) for visit in trials]
        is_late, is_early = (
            any(_has_rows(table, each, compare) for each in trials)
            for compare in (np.greater_equal, np.less)
        )
        if not (is_constant or is_late) and _has_label(table, trial):
            continue
        has_other_outcome = not _find_matching_label(table, trial, name) and _has_label(
            table, trial
        )
        if is_late and not is_early:
            # A date before every score is history, such as a previous test, unless it is that of
            # the outcome. Even then, assuming so would exclude every positive.
            if not has_other_outcome:
                possible.append(name)
        elif is_named and blank_share > 0 and not has_other_outcome and (stay or is_late):
            certain.append(name)
        elif is_late or (stay and blank_share > 0 and _needs_outcome(table, selection)):
            possible.append(name)
    if len(certain) == 1 or not (certain or possible):
        return certain[0] if certain else NO_COLUMN
    candidates = certain or possible
    question = "Which column holds the time of the event that the model predicts?"
    if len(candidates) == 1:
        question = f"Is {quote_text(candidates[0])} the time of the event that the model predicts?"
    question += " Scores after that event must not count."
    raise build_role_question(question, "event_time", candidates, "Count every row")


def _needs_outcome(table: Table, selection: Selection) -> bool:
    free = list_free_columns(table, selection)
    return selection.label is None and not find_label_candidates(table, free)


def _has_label(table: Table, selection: Selection) -> bool:
    """Return whether a column with two classes is chosen or named as the outcome."""
    profiles = get_profiles(table)
    return bool(selection.label) or any(
        vocabulary.get_label_rank(name) is not None and len(profiles[name].classes) > 1
        for name in list_free_columns(table, selection)
    )


def _has_rows(table: Table, selection: Selection, compare: np.ufunc) -> bool:
    """Return whether `compare(time, event time)` may hold for a row, in some reading of them."""
    try:
        time_columns = (selection.time, selection.event_time)
        times, events = (read_times(table, name or "", selection) for name in time_columns)
    except AmbiguousInputError as question:
        return any(
            _has_rows(table, replace(selection, **r.changes), compare) for r in question.readings
        )
    except InputError:
        # An unreadable cell must not hide the other rows.
        return True
    codes = get_stay_codes(table, selection.id)
    earliest = reduce_by_code(np.fmin, codes, events.seconds)[codes]
    return times.is_calendar == events.is_calendar and bool(compare(times.seconds, earliest).any())
