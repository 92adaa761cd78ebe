"""Scores without outcomes: a whole file of them, or the recent rows of a dated file."""

from collections.abc import Callable
from dataclasses import replace

from ..dataset.dataset import Dataset, Notice
from ..errors import InputError
from ..selection import NO_COLUMN, Selection
from .cells import labels
from .outcomes import NEITHER_CLASS, NO_OUTCOME
from .schema.label import find_label_candidates
from .schema.structure import list_free_columns
from .schema.times import infer_stays
from .table import Table
from .text import looks_numeric

type Preparer = Callable[[Table, Selection], Dataset]

# Reading strips leading spaces from names, so no column has this one.
_PLACEHOLDER = " no outcome"
_OUTCOME_NOTICES = ("one_class", "few_cases", "reversed")
_NOTICE = Notice(
    kind="no_outcomes",
    text="No outcomes were read, so only volume, flag rate and score shift are available.",
)


def is_filled(table: Table, name: str) -> bool:
    """Return whether `table` has the column `name`, with a value in it."""
    if not table.has_column(name):
        return False
    categories = table.get_column(name).categories
    return categories is None or bool(labels.get_classes(categories))


def list_possible_outcomes(table: Table, selection: Selection) -> list[str]:
    """Return the columns without a role that could be the outcome, and are not blank."""
    names = [name for name in list_free_columns(table, selection) if is_filled(table, name)]
    return find_label_candidates(table, names)


def prepare_scores(table: Table, selection: Selection, prepare: Preparer) -> Dataset:
    """Run `prepare` with one placeholder outcome for every row, and remove its traces."""
    if selection.unit == "stay":
        # With no event to end a window, a stay's score is its highest.
        selection = replace(selection, unit="patient", score_roll_up="max", positive=None)
    positive = selection.positive or "1"
    # The placeholder has one class, so it cannot show which predicted text is the positive one.
    score_class = selection.score_class or (None if looks_numeric(positive) else positive)
    dataset = prepare(
        table.with_constant_column(_PLACEHOLDER, positive),
        replace(
            selection,
            label=_PLACEHOLDER,
            label_delimiter=None,
            positive=positive,
            event_time=NO_COLUMN,
            # Pooling needs outcomes, so a column of sites stays a group.
            site=selection.site or NO_COLUMN,
            fold=selection.fold or NO_COLUMN,
            score_class=score_class,
        ),
    )
    notices = (
        notice
        for notice in dataset.notices
        if notice.kind not in _OUTCOME_NOTICES and _PLACEHOLDER not in notice.text
    )
    return replace(
        dataset,
        selection=replace(
            dataset.selection,
            label=NO_COLUMN,
            positive=selection.positive,
            score_class=selection.score_class,
        ),
        notices=(_NOTICE, *notices),
    )


def prepare_dated_scores(table: Table, selection: Selection, prepare: Preparer) -> Dataset | None:
    """Return the scores of a table that has dates, if no column is or could be the outcome."""
    has_events = infer_stays(table, selection).event_time
    if selection.label or has_events or list_possible_outcomes(table, selection):
        return None
    try:
        dataset = prepare_scores(table, selection, prepare)
    except InputError:
        if selection.time:
            raise
        return None
    return None if dataset.cohort.dates is None else dataset


def add_unlabelled_rows(table: Table, dataset: Dataset, prepare: Preparer) -> Dataset:
    """Fill `unlabelled_included`, if `dataset` excludes rows for their outcome.

    Periods need those rows, and so does the workload of outcomes that have separate columns.
    """
    selection, cohort = dataset.selection, dataset.cohort
    has_other_labels = any(each.label != selection.label for each in selection.outcomes or ())
    is_needed = has_other_labels if cohort.dates is None else not cohort.design.is_weighted
    if not is_needed or selection.event_time:
        return dataset
    reasons = {each.reason for flow in dataset.flows.values() for each in flow.exclusions}
    if not reasons & {NO_OUTCOME, NEITHER_CLASS}:
        return dataset
    selection = replace(selection, groups=(), weight=NO_COLUMN, skip_unreadable=True)
    return replace(dataset, unlabelled_included=prepare_scores(table, selection, prepare).models)
