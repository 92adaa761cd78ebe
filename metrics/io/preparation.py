"""From a table and a selection to a `Dataset`, with every row accounted for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, take_optional
from ..core.cohort import Cohort
from ..core.design import Design
from ..dataset.dataset import Dataset, Exclusion, Flow, Notice
from ..dataset.predictions import Predictions
from ..errors import Hint, InputError
from ..selection import NO_COLUMN, LabelRollUp, RollUp, Selection
from . import groups, notices, patients, stays, unlabelled, weights
from .cells import labels
from .counts import read_counts
from .covariates import TableCovariates
from .duplicates import build_duplicate_notices
from .filters import build_filter_masks
from .limits import LIMITS
from .outcome_sets import prepare_outcomes
from .outcomes import EXCLUDED, NEITHER_CLASS, NO_OUTCOME, Outcome, resolve_outcome
from .recalibration import add_recalibrated_models
from .row_filter import RowFilter
from .schema.inference import infer_selection
from .schema.label import build_positive_question, find_label_candidates
from .schema.outcome_sets import infer_outcomes
from .schema.questions import build_role_question
from .schema.roles import list_outcome_columns
from .schema.stacking import Stack, build_stack
from .schema.structure import list_free_columns
from .scores import Scores, infer_scale, is_listed, make_unreadable_error, read_scores
from .source import Progress, ignore_progress
from .table import Table
from .text import format_list, quote_text

_MAX_READING_COUNT = 20


@dataclass(frozen=True, eq=False)
class _Cases:
    """The labelled rows inside the filter, and the units of analysis that they form."""

    rows: Cohort
    identities: Array | None  # of each of `rows`
    rolled: patients.RolledUp | None  # if patients or stays are the unit
    units: Cohort
    timeline: stays.Timeline | None  # if stays are the unit


def prepare(
    table: Table, selection: Selection | None = None, *, progress: Progress | None = None
) -> Dataset:
    """Turn a table into validated predictions.

    Parameters
    ----------
    table : Table
        The result of `read_table`.
    selection : Selection, optional
        Column roles, filters and bands. A role that is None is inferred.
    progress : callable, optional
        Called with the fraction done and a description.

    Returns
    -------
    Dataset
        Each model's predictions, the completed selection, the excluded rows and any notices.

    Raises
    ------
    InputError
        If the table cannot be analysed, or supports several readings.
    """
    selection, progress = selection or Selection(), progress or ignore_progress
    if table.engine:
        return table.prepare_in_engine(selection, progress)
    if selection.label != NO_COLUMN:
        selection = infer_outcomes(table, selection)
        if selection.outcomes:
            return prepare_outcomes(table, selection, _prepare_outcome, progress)
    return _prepare_outcome(table, selection, progress)


def _prepare_outcome(
    table: Table, selection: Selection, progress: Progress = ignore_progress
) -> Dataset:
    dataset = _read_models(table, selection, progress)
    return add_recalibrated_models(table, dataset, partial(_read_models, table))


def _read_models(
    table: Table, selection: Selection, progress: Progress = ignore_progress
) -> Dataset:
    prepare_table = partial(_prepare_labelled, progress=progress)
    if selection.label == NO_COLUMN:
        selection = replace(selection, outcomes=None, outcome=None)
        return unlabelled.prepare_scores(table, selection, prepare_table)
    try:
        dataset = prepare_table(table, selection)
    except InputError:
        # Dated scores are worth monitoring before any outcome is known.
        if (scores := unlabelled.prepare_dated_scores(table, selection, prepare_table)) is None:
            raise
        return scores
    return unlabelled.add_unlabelled_rows(table, dataset, prepare_table)


def _prepare_labelled(table: Table, selection: Selection, progress: Progress) -> Dataset:
    progress(0.0, "Choosing columns")
    are_scores_inferred = selection.scores is None
    selection = infer_selection(table, selection)
    outcome, columns = require_complete(table, selection)

    progress(0.4, "Checking outcomes and groups")
    row_filter = RowFilter(table, read_counts(table, selection.count) if selection.count else None)
    timeline = stays.read_timeline(table, selection, outcome) if selection.event_time else None
    states, row_weights, outcome_notices = _exclude_rows(row_filter, selection, outcome, timeline)
    stack = build_stack(table, selection, row_filter.is_kept) if selection.model_column else None
    is_kept = stack.get_first_rows() if stack else row_filter.is_kept
    cases = _build_cases(table, selection, states, is_kept, row_filter.counts, timeline)

    if row_weights is not None:
        patient_of = cases.rolled.patient_of if cases.rolled else None
        units = weights.apply_weights(cases.rows, row_weights, patient_of, cases.units)
        cases = replace(cases, units=units)

    all_notices = [*table.notices, *outcome_notices, *weights.check_extreme_weights(cases.units)]
    all_notices += notices.check_outcome(cases.units, selection, outcome)
    if stack:
        all_notices.append(notices.build_notice("derived", stack.description, warning=False))
    patients_read = None
    if selection.id:
        identities = table.get_column(selection.id).identities
        patients_read = patients.count_patients(identities, row_filter.counts)
    models: list[tuple[str, Predictions]] = []
    flows = {}
    for i, column in enumerate(columns):
        progress(0.6 + 0.3 * i / len(columns), f"Checking {column}")
        scores = read_scores(table, column, outcome, selection)
        all_notices += (replace(notice, model=column) for notice in scores.notices)
        for stacked_name, own_filter, source_rows in _split_models(row_filter, stack, cases.rows):
            name = f"{stacked_name} ({column})" if stacked_name and i else stacked_name or column
            exclusions = _list_score_exclusions(own_filter, column, scores, selection)
            values = scores.numbers.values
            values = values if source_rows is None else values[source_rows]
            if stack and source_rows is not None:
                values = np.where(source_rows < 0, np.nan, values)
            if not np.isfinite(values).any():
                if not (are_scores_inferred or stack):
                    raise build_no_score_error(name)
                all_notices.append(notices.build_unscored_notice(name))
                continue
            own_rows = source_rows if stack else None
            model, rows_used = _build_model(
                name, column, scores, values, own_rows, selection, cases
            )
            if table.preset:
                model = replace(model, planned_threshold=table.preset.thresholds.get(name))
            flows[name] = Flow(
                rows_read=own_filter.rows_read,
                exclusions=exclusions,
                rows_used=rows_used,
                patients_read=patients_read,
                patients_used=model.cohort.people if selection.id else None,
            )
            if column not in dict(models):
                all_notices += notices.check_model(model, column, scores, len(columns) == 1)
            all_notices += stays.check_windows(model)
            if not models and not stack:
                all_notices += build_duplicate_notices(table, selection, values, source_rows)
            models.append((column, model))
    if not models:
        raise build_no_score_error(columns[0])

    selection = replace(selection, scores=tuple(dict(models)))
    all_notices += notices.build_direction_notices(table, selection, outcome, models)
    all_notices += notices.check_identities(cases.identities)
    all_notices += notices.check_patients(table, selection, cases.rows, cases.units.people)
    all_notices += notices.check_roll_up(cases.rolled, selection) if cases.rolled else ()
    all_notices += notices.check_split(table, row_filter.is_kept)
    all_notices += notices.build_column_notices(table, selection)
    all_notices += groups.build_code_notices(table, selection)
    # Arrow's allocator retains freed memory, which NumPy cannot reuse.
    pa.default_memory_pool().release_unused()
    progress(1.0, "Ready")
    return Dataset(
        name=table.name,
        digest=table.digest,
        selection=selection,
        cohort=cases.units,
        models={model.name: model for _, model in models},
        flows=flows,
        notices=tuple(all_notices),
        covariates=TableCovariates(table, frozenset(list_outcome_columns(selection))),
    )


def build_no_score_error(name: str) -> InputError:
    return InputError(
        t"No row has both an outcome and a score in {quote_text(name)}. Fill it in, or choose "
        t"another column{Hint('score')}."
    )


def _exclude_rows(
    row_filter: RowFilter, selection: Selection, outcome: Outcome, timeline: stays.Timeline | None
) -> tuple[Array, Array | None, list[Notice]]:
    """Exclude rows outside the filter or without an outcome. Return each row's state and weight."""
    table, label, outcome_notices = row_filter.table, selection.label or "", []
    for mask, reason in build_filter_masks(table, selection):
        row_filter.exclude_rows(mask, reason)
    if timeline:
        for mask, reason in timeline.exclusions:
            row_filter.exclude_rows(mask, reason)
        if not row_filter.is_kept.any():
            reasons = format_list(exclusion.reason for exclusion in row_filter.exclusions)
            raise InputError(
                t"Every row is excluded: {reasons}. Check the time{Hint('time')}, the event time"
                t"{Hint('event_time')} and any filter."
            )
        sample = weights.ReviewSample(
            table, selection, outcome, timeline.states, row_filter.is_kept, None
        )
        return timeline.states, None, [*timeline.notices, *sample.resolve_weights()[1]]
    states = outcome.encode_states(table.get_column(label))
    if selection.id:
        identities = table.get_column(selection.id).identities
        filled = patients.fill_outcomes(states, identities, row_filter.is_kept, selection)
        if filled is not states and np.any((filled != states) & row_filter.is_kept):
            outcome_notices.append(notices.build_filled_notice(label))
        states = filled
    sample = weights.ReviewSample(
        table, selection, outcome, states, row_filter.is_kept.copy(), row_filter.counts
    )
    is_review = bool(selection.review_strata)
    row_filter.exclude_rows(states == labels.MISSING, "Not reviewed" if is_review else NO_OUTCOME)
    if outcome.excluded and np.any((states == EXCLUDED) & row_filter.is_kept):
        row_filter.exclude_rows(states == EXCLUDED, NEITHER_CLASS)
        outcome_notices.append(notices.build_excluded_notice(label, outcome))
    if not row_filter.is_kept.any():
        raise InputError(
            f"No row inside the filter has an outcome in {quote_text(label)}. Widen it."
        )
    row_weights, weight_notices = sample.resolve_weights()
    if row_weights is not None:
        row_filter.exclude_rows(row_weights == 0, "Zero weight")
    return states, row_weights, outcome_notices + weight_notices


def _split_models(
    row_filter: RowFilter, stack: Stack | None, rows: Cohort
) -> Iterator[tuple[str, RowFilter, Array | None]]:
    """Yield each stacked model's name, row accounting, and table row for each entry of `rows`."""
    if stack is None:
        yield "", row_filter, rows.rows
        return
    first_rows = np.arange(len(rows)) if rows.rows is None else rows.rows
    for name, mask in stack.masks.items():
        yield name, row_filter.restrict_rows(mask), stack.find_rows(name, first_rows)


def require_complete(table: Table, selection: Selection) -> tuple[Outcome, tuple[str, ...]]:
    columns = f"The columns are {format_list(table.columns, 30)}."
    if len(table.columns) == 1:
        raise InputError(
            f"The table has one column, {quote_text(table.columns[0])}, and needs an outcome and a "
            "score. Separate columns with commas, semicolons or tabs."
        )
    if not selection.label:
        if names := find_label_candidates(table, list_free_columns(table, selection)):
            question = "Which column holds the true outcome?"
            raise build_role_question(question, "label", names[:_MAX_READING_COUNT])
        raise InputError(t"Choose the column that holds the true outcome{Hint('label')}. {columns}")
    if (outcome := resolve_outcome(table, selection)) is None:
        raise build_positive_question(table, selection)
    if not selection.scores:
        raise InputError(
            t"Choose a column that holds a score or prediction{Hint('score')}. {columns}"
        )
    if len(selection.scores) > LIMITS.models:
        raise InputError(t"Choose at most {LIMITS.models} score columns{Hint('score')}.")
    for value, choices in (
        (selection.unit, ("row", "patient", "stay")),
        (selection.score_roll_up, get_args(RollUp)),
        (selection.label_roll_up, get_args(LabelRollUp)),
    ):
        if value not in choices:
            raise InputError(
                f"{quote_text(str(value))} is not an option. Use {format_list(choices)}."
            )
    if selection.unit == "patient" and not selection.id:
        raise InputError(
            t"To count patients, choose their identifier column{Hint('id')}. {columns}"
        )
    return outcome, selection.scores


def _build_cases(
    table: Table,
    selection: Selection,
    states: Array,
    is_kept: Array,
    counts: Array | None,
    timeline: stays.Timeline | None,
) -> _Cases:
    """Build the cohorts of the rows in the mask `is_kept`, whose outcomes are in `states`."""
    identities = table.get_column(selection.id).identities if selection.id else None
    rows = None if is_kept.all() else np.flatnonzero(is_kept)
    index = slice(None) if rows is None else rows
    counts, has_repeats = take_optional(counts, index), False
    if identities is not None:
        has_repeats = patients.has_repeated_patients(identities[index], counts)
        if counts is not None and (has_repeats or selection.unit == "patient"):
            rows, counts = patients.split_unknown(np.flatnonzero(is_kept), identities, counts)
            index = rows
        identities = identities[index]

    attributes = {}
    for name in selection.groups or ():
        edges = selection.bands.get(name, ())
        grouping = groups.build_grouping(table.get_column(name), edges, selection.missing_values)
        attributes[name] = grouping.take(index)
    sites, folds = (
        groups.read_labels(table, name, selection).take(index) if name else None
        for name in (selection.site, selection.fold)
    )
    codes = None if identities is None else patients.assign_patient_codes(identities)
    is_positive = states[index] == labels.POSITIVE
    row_design = Design(counts=counts, clusters=codes if has_repeats else None)
    row_cohort = Cohort(
        labels=is_positive,
        design=row_design,
        groups=attributes,
        sites=sites,
        folds=folds,
        rows=rows,
    )
    rolled = None
    if timeline:
        rolled = patients.roll_up_patients(row_cohort, timeline.codes[index], "any")
    elif codes is not None and selection.unit == "patient":
        rolled = patients.roll_up_patients(row_cohort, codes, selection.label_roll_up)
    units = rolled.cohort if rolled else row_cohort
    units = stays.add_dates(units, rolled.patient_of if rolled else None, rows, table, selection)
    attributes = {name: groups.drop_empty_groups(group) for name, group in units.groups.items()}
    return _Cases(row_cohort, identities, rolled, replace(units, groups=attributes), timeline)


def _list_score_exclusions(
    row_filter: RowFilter, name: str, scores: Scores, selection: Selection
) -> tuple[Exclusion, ...]:
    values, indices = scores.numbers.values, scores.numbers.unreadable
    indices = indices[row_filter.is_kept[indices]]
    if len(indices) and not selection.skip_unreadable:
        raise make_unreadable_error(row_filter.table, name, scores, indices)
    is_unreadable = np.zeros(len(values), dtype=bool)
    is_unreadable[indices] = True
    return (
        *row_filter.exclusions,
        *row_filter.describe_exclusion(np.isnan(values) & ~is_unreadable, "No score"),
        *row_filter.describe_exclusion(np.isinf(values), "Infinite score"),
        *row_filter.describe_exclusion(is_unreadable, "Unreadable score"),
    )


def _build_model(
    name: str,
    column: str,
    scores: Scores,
    values: Array,
    source_rows: Array | None,
    selection: Selection,
    cases: _Cases,
) -> tuple[Predictions, int]:
    """Return the model and its number of rows.

    `values` has an entry for each of `cases.rows`. So has `source_rows`, for a model in long form.
    """
    cohort, rolled, is_usable = cases.units, cases.rolled, np.isfinite(values)
    used = None if is_usable.all() else np.flatnonzero(is_usable)
    index = slice(None) if used is None else used
    values, counts = values[index], take_optional(cases.rows.design.counts, index)
    source_rows = take_optional(source_rows, index)
    row_count = len(values) if counts is None else int(counts.sum())
    is_reversed = is_listed(column, selection.lower_is_positive)
    scale = infer_scale(column, scores, values, is_listed(column, selection.percentages))
    if rolled:
        patient_of = rolled.patient_of[index]
        if source_rows is not None:
            source_rows = source_rows[np.unique(patient_of, return_index=True)[1]]
        if cases.timeline:
            used = np.flatnonzero(np.bincount(patient_of))
        else:
            used, values = patients.roll_up_scores(
                values, patient_of, counts, selection.score_roll_up, is_reversed
            )
        used = None if len(used) == len(cohort) else used
        if scale == "binary" and np.any(values != np.floor(values)):
            scale = "other"
    if used is not None:
        cohort = cohort.take(used).drop_unique_patients()
    if source_rows is not None:
        cohort = replace(cohort, rows=source_rows)
    model = Predictions(
        name=name,
        cohort=cohort,
        scores=values,
        scale=scale,
        lower_is_positive=is_reversed,
        scored=used,
        definition=scores.definition,
    )
    if rolled and cases.timeline:
        rows = np.arange(len(cases.rows)) if cases.rows.rows is None else cases.rows.rows
        model = stays.roll_up_stays(model, patient_of, rows[index], cases.timeline, selection)
    return model, row_count
