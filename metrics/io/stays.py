"""Rows to stays: each row's time and event time, and each stay's score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, count_distinct, find_run_starts
from ..core.cohort import Cohort
from ..core.stays import Stays
from ..dataset.dataset import Notice
from ..dataset.predictions import Predictions
from ..errors import AmbiguousInputError, Hint, InputError, Message, build_reading
from ..selection import Selection
from .cells import labels
from .cells.dates import SECONDS_PER_DAY
from .notices import build_notice
from .outcomes import Outcome
from .table import Table
from .text import format_count, quote_text
from .times import align_times, get_stay_codes, read_times, reduce_by_code, to_dates

LATE_ROWS = "At or after the event"


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeline:
    """One value for each row of the table. Times are in seconds, on one clock."""

    codes: Array  # the stay, from 0
    times: Array
    event_times: Array  # that of the row's stay; NaN without an event
    # The rows to exclude, with each reason.
    exclusions: tuple[tuple[Array, str], ...]
    notices: tuple[Notice, ...]

    @property
    def states(self) -> Array:
        return np.where(np.isnan(self.event_times), labels.NEGATIVE, labels.POSITIVE)


def read_timeline(table: Table, selection: Selection, outcome: Outcome) -> Timeline:
    """Read `selection.time` and `selection.event_time`, and find the rows that are not usable."""
    event_name = selection.event_time or ""
    _check_selection(selection)
    time_columns = (selection.time, event_name)
    own, events = (read_times(table, name or "", selection) for name in time_columns)
    times, event_times = align_times(own, events, selection)
    codes = get_stay_codes(table, selection.id)
    earliest = reduce_by_code(np.fmin, codes, event_times)[codes]
    for index in np.flatnonzero(event_times > earliest)[:1]:
        stay = table.get_column(selection.id or "").get_text(index)
        raise InputError(
            t"{quote_text(selection.id or '')} {quote_text(stay)} has several times in "
            t"{quote_text(event_name)}, and a stay has at most one event. Keep the first, identify "
            t"stays by another column{Hint('id')}, or use no event time{Hint('no_event_time')}."
        )
    exclusions = []
    if selection.id:
        exclusions.append((table.get_column(selection.id).identities < 0, "No identifier"))
    if selection.label == event_name:
        _check_placeholder(table, event_name, codes, times, earliest)
    else:
        states = outcome.encode_states(table.get_column(selection.label or ""))
        earliest, conflicts = _apply_outcomes(codes, earliest, states)
        exclusions += conflicts
    is_late = times >= earliest
    exclusions += [(np.isnan(times), "No time"), (is_late, LATE_ROWS)]

    notices = list(_describe_timeline(selection, int(is_late.sum())))
    has_event = ~np.isnan(earliest)
    unscored = count_distinct(codes[has_event]) - count_distinct(codes[times < earliest])
    if unscored:
        text = "{} no score before the event, and so cannot be counted as detected or missed."
        verb = "has" if unscored == 1 else "have"
        subject = f"{format_count(unscored, 'stay')} with an event {verb}"
        export_text = text.format("Stays are excluded if they have")
        notices.append(Notice(kind="stays", text=text.format(subject), export_text=export_text))
    if own.is_calendar and has_event.any():
        has_clock = [np.any(t.seconds[t.is_known] % SECONDS_PER_DAY) for t in (own, events)]
        if has_clock[0] and not has_clock[1]:
            fact = f"{quote_text(event_name)} has no time of day, so each event is at midnight."
            notices.append(build_notice("stays", fact, "Scores from that day are excluded."))
        if (own.offsets is None) != (events.offsets is None) and not selection.time_zone:
            advice = Message(t"If they are local times, name their zone{Hint('time_zone')}.")
            notices.append(build_notice("stays", "Times without a zone were read as UTC.", advice))
    return Timeline(
        codes=codes,
        times=times,
        event_times=earliest,
        exclusions=tuple(exclusions),
        notices=tuple(notices),
    )


def _check_selection(selection: Selection) -> None:
    if not selection.time or selection.time == selection.event_time:
        raise InputError(
            t"An event time needs another column with the time of each score{Hint('time')}."
        )
    if selection.count:
        raise InputError(
            t"Counted rows have no individual times. Use no count{Hint('no_count')}, or no event "
            t"time{Hint('no_event_time')}."
        )
    if selection.weight or selection.review_strata:
        raise InputError(
            t"Alerts and lead times cannot be weighted. Use neither a weight{Hint('no_weight')} "
            t"nor review strata{Hint('no_review_strata')}, or no event time{Hint('no_event_time')}."
        )
    for name, hours in (
        ("horizon", selection.horizon or 0),
        ("minimum lead", selection.min_lead),
        ("snooze", selection.snooze),
    ):
        if not 0 <= hours < 1e9:
            raise InputError(f"The {name} must be zero or more hours, not {hours:g}.")
    if selection.horizon is not None and not 0 < selection.horizon >= selection.min_lead:
        raise InputError(
            t"The horizon{Hint('horizon')} must be above 0 and at least the minimum lead"
            t"{Hint('min_lead')} of {selection.min_lead:g} hours; got {selection.horizon:g}."
        )


def _check_placeholder(table: Table, name: str, codes: Array, times: Array, events: Array) -> None:
    """Ask about a value such as 0, -1 or 9999-12-31 that may stand for "no event"."""
    first_rows = np.unique(codes, return_index=True)[1]
    if np.isnan(events).any() or np.isnan(times).all() or len(first_rows) < 3:
        return
    values, indices, sizes = np.unique(events[first_rows], return_index=True, return_counts=True)
    mode, start, end = np.argmax(sizes), np.nanmin(times), np.nanmax(times)
    if sizes[mode] > len(first_rows) / 3 and not start < values[mode] <= 2 * end - start:
        text = table.get_column(name).get_text(first_rows[indices[mode]])
        question = (
            f"Many stays have {quote_text(text)} in {quote_text(name)}, which is far from every "
            "score's time. What does it mean?"
        )
        readings = [
            build_reading("No event", ["--missing-value", text], missing_values=(text,)),
            build_reading("It is not an event time", ["--no-event-time"], event_time=""),
        ]
        raise AmbiguousInputError(question, readings)


def _apply_outcomes(
    codes: Array, event_times: Array, states: Array
) -> tuple[Array, list[tuple[Array, str]]]:
    """Reconcile `event_times` with an outcome column, and list the rows where they conflict."""
    is_positive, is_labelled = (
        reduce_by_code(np.fmax, codes, mask)[codes] > 0
        for mask in (states == labels.POSITIVE, states >= 0)
    )
    is_negative, has_time = is_labelled & ~is_positive, ~np.isnan(event_times)
    if 2 * np.count_nonzero(is_negative & has_time) > np.count_nonzero(is_negative):
        # In survival data, the time of a negative stay is the end of follow-up.
        event_times = np.where(is_positive, event_times, np.nan)
        has_time = ~np.isnan(event_times)
    return event_times, [
        # A list of events has no negative rows, and there a blank means no event.
        (~is_labelled & ~has_time & is_negative.any(), "No outcome"),
        (is_positive & ~has_time, "Positive outcome without an event time"),
    ]


def _describe_timeline(selection: Selection, late_count: int) -> Iterator[Notice]:
    text = (
        f"Stays are counted, with each score's time from {quote_text(selection.time or '')} and "
        f"the event's from {quote_text(selection.event_time or '')}. Scores at or after the "
        "event{} are excluded."
    )
    before, _, after = text.rpartition("{}")
    yield Notice(
        kind="stays",
        text=Message(
            t"{before} ({format_count(late_count, 'row')}){after}"
            t"{Hint('no_event_time', ' To count rows instead, use {}.')}"
        ),
        warning=False,
        export_text=before + after,
    )


def roll_up_stays(
    model: Predictions, indices: Array, rows: Array, timeline: Timeline, selection: Selection
) -> Predictions:
    """Give each stay of `model.cohort` its highest score in the window.

    `model.scores` has one score for each usable row, `indices` has the row's stay in the cohort,
    and `rows` its index in the table.
    """
    times, ranking = timeline.times[rows], model.ranking
    order = np.argsort(indices * (np.ptp(times) + 1) + (times - times.min()), kind="stable")
    starts = find_run_starts(indices[order])
    stays = Stays(
        edges=np.append(starts, len(order)),
        times=times[order],
        scores=ranking.oriented[order],
        event_times=timeline.event_times[rows[order[starts]]],
        horizon=np.inf if selection.horizon is None else selection.horizon,
        min_lead=selection.min_lead,
        snooze=selection.snooze,
    )
    peaks, floor = stays.compute_peaks().astype(ranking.precision), None
    if np.isinf(peaks).any():
        floor = stays.scores.min().astype(ranking.precision)
        peaks = np.maximum(peaks, np.nextafter(floor, -np.inf, dtype=ranking.precision))
    return replace(model, scores=ranking.sign * peaks + 0, stays=stays, floor=floor)


def add_dates(
    cohort: Cohort, indices: Array | None, rows: Array | None, table: Table, selection: Selection
) -> Cohort:
    """Return `cohort` with its dates, if `selection.time` holds any.

    `rows` are the usable rows of `table`, and `indices` the cohort entry of each, if rolled up.
    """
    if (
        not selection.time
        or not (times := read_times(table, selection.time, selection)).is_calendar
    ):
        return cohort
    seconds = times.seconds if rows is None else times.seconds[rows]
    if indices is None:
        return replace(cohort, dates=to_dates(seconds))
    first, last = (to_dates(reduce_by_code(f, indices, seconds)) for f in (np.fmin, np.fmax))
    return replace(cohort, dates=first, end_dates=last if selection.event_time else None)


def check_windows(model: Predictions) -> Iterator[Notice]:
    if model.floor is not None:
        count = int(np.count_nonzero(model.ranking.oriented < model.floor))
        text = (
            f"The window before the event holds no score of {quote_text(model.name)} in "
            f"{format_count(count, 'stay')}. Those events are missed at every threshold."
        )
        yield Notice(kind="stays", model=model.name, text=text, warning=False)
