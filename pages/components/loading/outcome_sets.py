"""The controls that choose several outcomes, and the scores of each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from metrics.errors import InputError
from metrics.io import Table, find_candidates
from metrics.io.cells.labels import get_class_key
from metrics.io.schema.outcome_sets import list_available_outcomes, list_class_keys
from metrics.selection import OUTCOME_DEFAULTS, OutcomeColumns, Selection
from metrics.views.elements import text

from ...runtime.workspace import Workspace
from ..controls import bind_widget
from .draft import change_selection

_BLANKS = {"negative": "The finding is absent", "excluded": "Unknown"}


def show_outcome_picker(workspace: Workspace, table: Table, selection: Selection) -> None:
    """Show the chosen outcomes, among those that the table's layout offers and other labels."""
    current = {each.name: each for each in selection.outcomes or ()}
    available = list_available_outcomes(table)
    used = {each.label for each in available}
    others = (name for name in find_candidates(table)["label"] if name not in used)
    options = list(dict.fromkeys([*current, *(each.name for each in available), *others]))
    own = (name for name in (selection.label, selection.positive) if name in options)

    def apply_names(names: Sequence[str]) -> None:
        if not names:
            raise InputError("Keep at least one outcome.")
        outcomes = tuple(current.get(name, OutcomeColumns(name=name)) for name in names)
        changes = OUTCOME_DEFAULTS | {"outcomes": outcomes if len(names) > 1 else None}
        change_selection(workspace, label=names[0], **changes)

    bind_widget(
        st.multiselect,
        "Outcomes",
        options,
        key="column-outcomes",
        value=list(current) or list(own)[:1],
        apply=apply_names,
        wrap=True,
        help="Each outcome is paired with the score columns that are named after it.",
    )
    if selection.blank_outcome:
        bind_widget(
            st.radio,
            "A blank outcome means",
            list(_BLANKS),
            key="column-blank_outcome",
            value=selection.blank_outcome,
            apply=lambda value: change_selection(workspace, blank_outcome=value),
            format_func=_BLANKS.get,
            horizontal=True,
        )


def show_pairing(workspace: Workspace, table: Table, outcomes: Sequence[OutcomeColumns]) -> None:
    """Show the score columns of each of `outcomes`."""

    def apply_scores(outcome: OutcomeColumns, scores: Sequence[str]) -> None:
        if not scores:
            raise InputError("Each outcome needs a score. Add the new one first.")
        changed = replace(outcome, scores=tuple(scores))
        change_selection(
            workspace, outcomes=tuple(changed if e is outcome else e for e in outcomes)
        )

    for outcome in outcomes:
        bind_widget(
            st.multiselect,
            text.escape_widget_text(outcome.name),
            [name for name in table.columns if name != outcome.label],
            key=f"scores-{outcome.name}",
            value=list(outcome.scores or ()),
            apply=partial(apply_scores, outcome),
        )


def show_uncertain_labels(workspace: Workspace, table: Table, selection: Selection) -> None:
    """Show what -1 means, if some outcome has it beside 1 and 0."""
    outcomes = selection.outcomes or ()
    having = [each for each in outcomes if "-1" in list_class_keys(table, each)]
    if not having or any(
        get_class_key(each.positive or "") != "1" or each.negatives is None for each in having
    ):
        return
    states = {"positive": having[0].other_positives, "negative": having[0].negatives or ()}

    def apply_state(state: str) -> None:
        changes = OUTCOME_DEFAULTS | {
            "outcomes": tuple(OutcomeColumns(name=e.name, scores=e.scores) for e in outcomes),
            "outcome": selection.outcome,
            "other_positives": ("-1",) * (state == "positive"),
            "negatives": ("0", "-1") if state == "negative" else None,
        }
        change_selection(workspace, **changes)

    bind_widget(
        st.radio,
        "An uncertain outcome (−1) is",
        ("excluded", *states),
        key="column-uncertain",
        value=next(
            (state for state, values in states.items() if "-1" in map(get_class_key, values)),
            "excluded",
        ),
        apply=apply_state,
        format_func=str.capitalize,
        horizontal=True,
    )
