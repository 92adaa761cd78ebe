"""Complete a `Selection` for a lazy table, and refuse what cannot run in its engine."""

from dataclasses import replace

import narwhals as nw
import numpy as np

from ...dataset.dataset import Notice
from ...errors import Hint, InputError
from ...selection import NO_COLUMN, Selection
from .. import groups, vocabulary
from ..counts import read_counts
from ..limits import LIMITS
from ..notices import build_notice
from ..outcomes import Outcome, resolve_outcome
from ..preparation import require_complete
from ..schema.inference import infer_selection, pin_outcome
from ..schema.label import build_positive_question
from ..schema.outcome_sets import infer_outcomes
from ..schema.profile import get_profiles
from ..schema.structure import list_free_columns
from ..table import Table
from ..text import format_list, quote_text
from .frame import EngineFrame, SummaryTable, build_refusal

_NO_ROW_ORDER = "its rows have no order"


def _refuse_options(selection: Selection) -> None:
    if selection.label == NO_COLUMN:
        raise build_refusal("Scores without outcomes", "monitoring needs each row's date")
    if len(selection.outcomes or ()) > 1 or selection.label_delimiter:
        raise build_refusal(
            "Several outcomes",
            "rows are counted by one outcome",
            t"Analyse one outcome column at a time{Hint('label')}.",
        )
    if selection.event_time:
        raise build_refusal(
            f"The event time {quote_text(selection.event_time)}",
            "alerts need each stay's scores in time order",
            t"Load the rows into memory, or count every row{Hint('no_event_time')}.",
        )
    if name := selection.weight or selection.review_strata:
        raise build_refusal(
            f"Weighting by {quote_text(name)}", "weighted intervals need each row's weight"
        )
    if name := selection.model_column:
        raise build_refusal(
            f"Models stacked by {quote_text(name)}",
            f"{_NO_ROW_ORDER}, so the models' cases cannot be paired",
            t"Filter to one model{Hint('filter')}, or treat all rows as one model's"
            t"{Hint('no_model_column')}.",
        )
    for option in ("score_roll_up", "label_roll_up"):
        if selection.unit == "patient" and getattr(selection, option) in ("first", "last"):
            raise build_refusal(
                f"A patient's {getattr(selection, option)} row",
                _NO_ROW_ORDER,
                t"Select that row in the engine, or choose another rule{Hint(option)}.",
            )


def complete_selection(
    frame: EngineFrame, requested: Selection
) -> tuple[Selection, Outcome, SummaryTable, list[Notice]]:
    """Infer roles from the sample, then classes and bands from the summaries of whole columns."""
    _refuse_options(requested)
    if requested.time:
        raise build_refusal(
            f"The time {quote_text(requested.time)}",
            "counts carry no dates",
            t"Load the rows into memory, or use no time{Hint('no_time')}.",
        )
    sample, notices = frame.sample, []
    named = requested.label, *(requested.scores or ()), *(requested.groups or ())
    _refuse_skipped_columns([name for name in frame.skipped_columns if name in named])
    if frame.skipped_columns:
        fact = f"Columns of other types were not read: {format_list(frame.skipped_columns, 6)}."
        notices.append(build_notice("read", fact, warning=False))
    _refuse_options(selection := infer_outcomes(sample, requested))
    classes = {n: getattr(selection, n) for n in ("positive", "other_positives", "negatives")}
    selection = infer_selection(sample, selection)
    _refuse_options(selection)
    if selection.label and selection.positive and not selection.scores:
        _refuse_skipped_columns(frame.skipped_columns)
    require_complete(sample, selection)
    if selection.time:
        fact = f"{quote_text(selection.time)} was not used, because counts carry no dates."
        notices.append(build_notice("read", fact, warning=False))

    table = SummaryTable(frame)
    if requested.model_column is None and frame.row_count > len(sample):
        _refuse_options(replace(selection, model_column=_find_model_column(table, selection)))
    undecided = replace(selection, **classes)
    outcome = resolve_outcome(table, undecided)
    if outcome is None and resolve_outcome(sample, undecided) is None:
        # The sample's other columns showed which class is positive.
        outcome = resolve_outcome(table, replace(undecided, positive=selection.positive))
    if outcome is None:
        raise build_positive_question(table, undecided)
    selection = pin_outcome(undecided, outcome)

    weighted = table
    if selection.count:
        _check_counts(table, selection.count)
        weighted = SummaryTable(frame, read_row_sizes(table, selection))
    bands = {name: selection.bands[name] for name in map(sample.find_column, requested.bands)}
    for name in selection.groups or ():
        if name not in bands and name in selection.bands:
            counts = weighted.get_summary(name).counts
            if edges := groups.compute_default_edges(
                weighted, name, counts, selection.missing_values
            ):
                bands[name] = edges
    return replace(selection, bands=bands, time=NO_COLUMN), outcome, table, notices


def _find_model_column(table: SummaryTable, selection: Selection) -> str | None:
    """Return a column that names models with equally many rows, which a sample cannot align."""
    for name in filter(vocabulary.is_model_name, list_free_columns(table, selection)):
        summary = table.get_summary(name)
        if (levels := summary.column.categories) and len(selection.filters.get(name, ())) != 1:
            sizes = np.bincount(levels.codes, summary.counts).round()
            if 2 <= len(sizes) <= LIMITS.models and sizes.min() == sizes.max():
                return name
    return None


def _refuse_skipped_columns(names: list[str]) -> None:
    if names:
        remedy = "Select the value that you need as a column of its own in the engine."
        raise build_refusal(format_list(names), "the cells are not numbers, text or dates", remedy)


def _check_counts(table: SummaryTable, name: str) -> None:
    try:
        read_counts(table, name)
    except InputError:
        # That message names a row, and a summary has none.
        raise InputError(
            t"Every count in {quote_text(name)} must be a whole number, zero or more. Check that "
            t"it is the right column{Hint('count')}."
        ) from None


def read_row_sizes(table: SummaryTable, selection: Selection) -> nw.Expr:
    """Return the number of cases that each row stands for."""
    if not selection.count:
        return nw.lit(1, nw.Int64)
    return table.get_summary(selection.count).expression.cast(nw.Int64)


def list_identifier_candidates(sample: Table, selection: Selection) -> list[str]:
    """Return the columns that may name patients. A sample seldom shows that they repeat."""
    profiles = get_profiles(sample)
    names = [
        name
        for name in list_free_columns(sample, selection)
        if vocabulary.is_patient(name)
        and not profiles[name].is_fold
        and (profiles[name].is_numeric or not profiles[name].is_yes_no)
    ]
    certain = [name for name in names if not vocabulary.is_weak_patient(name)]
    return certain or [n for n in names if np.max(sample.get_column(n).identities) > 0]
