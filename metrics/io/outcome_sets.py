"""Prepare each of several outcomes as a dataset of its own, from one table."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace

from ..dataset.dataset import Dataset
from ..errors import AmbiguousInputError, Hint, InputError, build_reading
from ..selection import NO_COLUMN, SCORE_FLAGS, OutcomeColumns, Selection
from .schema.outcome_sets import select_outcome
from .schema.times import infer_stays
from .source import Progress
from .table import Table
from .text import quote_text

# The fields of `Selection` that one outcome must not inherit from another.
_OWN_FIELDS = (
    *("positive", "other_positives", "negatives", "derivations", *SCORE_FLAGS),
    *("recalibrate", "recalibrations"),
)


def prepare_outcomes(
    table: Table,
    selection: Selection,
    prepare: Callable[[Table, Selection], Dataset],
    progress: Progress,
) -> Dataset:
    """Run `prepare` for each of `selection.outcomes`. The table parses each column only once."""
    outcomes = selection.outcomes or ()
    if infer_stays(table, select_outcome(selection, outcomes[0])).event_time:
        raise InputError(
            t"One event time cannot date several outcomes. Choose one outcome{Hint('label')}, or "
            t"use no event time{Hint('no_event_time')}."
        )
    own = {name: getattr(selection, name) for name in _OWN_FIELDS}
    shared, parts = replace(selection, event_time=NO_COLUMN), dict[str, Dataset]()
    for index, outcome in enumerate(outcomes):
        progress(index / len(outcomes), f"Checking {outcome.name}")
        try:
            part = prepare(table, select_outcome(shared, outcome))
        except AmbiguousInputError as error:
            raise _offer_every_score(error, outcomes) from None
        except InputError as error:
            raise InputError(t"Outcome {quote_text(outcome.name)}: {error.message}") from None
        # The other roles are inferred once, so that every outcome has the same patients and groups.
        shared = replace(part.selection, **own)
        parts[outcome.name] = replace(part, selection=replace(part.selection, outcomes=()))
    progress(1.0, "Ready")

    name = selection.outcome if selection.outcome in parts else outcomes[0].name
    identities = table.get_column(shared.id).identities if shared.id else None
    parts = {key: replace(part, identities=identities) for key, part in parts.items()}
    completed = tuple(_describe_columns(key, part.selection) for key, part in parts.items())
    whole = replace(parts[name], selection=replace(shared, outcomes=completed))
    return whole.merge_outcomes(parts, name)


def _offer_every_score(
    error: AmbiguousInputError, outcomes: Sequence[OutcomeColumns]
) -> AmbiguousInputError:
    """Extend a question on review bands: rows may have been sampled by any outcome's score."""
    scores = list(dict.fromkeys(name for each in outcomes for name in each.scores or ()))
    offered = [reading.changes.get("review_strata") for reading in error.readings]
    own = next((r for r, name in zip(error.readings, offered, strict=True) if name in scores), None)
    if own is None:
        return error
    others = [
        build_reading(
            f"correct within bands of {quote_text(name)}",
            ["--review-strata", name],
            **{**own.changes, "review_strata": name},
        )
        for name in scores
        if name not in offered
    ]
    *corrections, decline = error.readings
    question = f"{error.question} Which score, if any, chose the rows to review?"
    return AmbiguousInputError(question, [*corrections, *others, decline])


def _describe_columns(name: str, selection: Selection) -> OutcomeColumns:
    _, *copied = fields(OutcomeColumns)
    return OutcomeColumns(name=name, **{f.name: getattr(selection, f.name) for f in copied})
