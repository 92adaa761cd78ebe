"""Assign each value of the outcome column to positive, negative or excluded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..core.arrays import Array
from ..errors import Hint, InputError
from ..selection import Selection
from .cells import findings, labels
from .cells.column import Column
from .table import Table
from .text import format_list, looks_numeric, quote_text
from .times import get_filled_cells

type OutcomeState = Literal["positive", "negative", "excluded"]

# The state of a row whose outcome is filled in, but is neither positive nor negative.
EXCLUDED = -2
# The reasons for which a row is excluded for its outcome.
NO_OUTCOME, NEITHER_CLASS = "No outcome", "Outcome neither positive nor negative"
# `Selection.positive` when the event time is also the outcome column.
EVENT_RECORDED = "recorded"


@dataclass(frozen=True)
class Outcome:
    """The values of the outcome column. Each mapping is from class key to spelling."""

    positive: str
    positives: dict[str, str]
    negatives: dict[str, str]
    excluded: dict[str, str]
    # Separates the findings in one cell. A cell that lists none of `positives` is negative.
    delimiter: str | None = None
    is_blank_negative: bool = False

    @property
    def classes(self) -> dict[str, str]:
        return self.negatives | self.positives

    def is_positive(self, value: str) -> bool:
        """Return whether `value`, or a synonym of it such as Y for Yes, is a positive class."""
        key = labels.get_class_key(value)
        if key in self.classes or key in self.excluded:
            return key in self.positives
        return bool(value) and bool(_match_keys([self.positive], {key: value}))

    def encode_states(self, column: Column) -> Array:
        """Return POSITIVE, NEGATIVE, MISSING or EXCLUDED for each row of `column`."""
        if self.delimiter:
            states = findings.encode_states(column, self.delimiter, self.positives)
        else:
            states = self._encode_classes(column)
        if self.is_blank_negative:
            states[column.mask_absent_rows(states == labels.MISSING)] = labels.NEGATIVE
        return states

    def _encode_classes(self, column: Column) -> Array:
        assert column.categories is not None
        states = {
            **dict.fromkeys(self.excluded, EXCLUDED),
            **dict.fromkeys(self.negatives, labels.NEGATIVE),
            **dict.fromkeys(self.positives, labels.POSITIVE),
        }
        return labels.map_classes(column.categories, states)


class _EventOutcome(Outcome):
    """An event time as the outcome: a row that has one is positive."""

    def encode_states(self, column: Column) -> Array:
        is_filled = get_filled_cells(column).is_valid().to_numpy()
        return np.where(is_filled, labels.POSITIVE, labels.NEGATIVE)


def _match_keys(values: Iterable[str], classes: Mapping[str, str]) -> set[str]:
    """Return the keys of `values`. One that is absent from `classes` matches its synonyms."""
    keys = set()
    for key in map(labels.get_class_key, values):
        truth = labels.get_truth(key)
        if key in classes:
            keys.add(key)
        elif truth is not None:
            keys |= {other for other in classes if labels.get_truth(other) == truth}
    return keys


def resolve_outcome(table: Table, selection: Selection) -> Outcome | None:
    """Return the outcome of `selection.label`, or None if its positive class is unclear."""
    if selection.label and selection.label == selection.event_time:
        return _EventOutcome("Yes", {"yes": "Yes"}, {"no": "No"}, {})
    column = table.get_column(selection.label or "")
    resolve = _resolve_findings if selection.label_delimiter else _resolve_classes
    outcome = resolve(column, selection)
    return outcome and replace(outcome, is_blank_negative=selection.blank_outcome == "negative")


def _resolve_findings(column: Column, selection: Selection) -> Outcome:
    known = findings.list_findings(column, selection.label_delimiter or "")
    names = [selection.positive or "", *selection.other_positives]
    positives = {labels.get_class_key(name): name for name in names}
    # Among several outcomes, a rare one may be absent from later data.
    if not (selection.outcome or positives.keys() <= known.keys()):
        raise InputError(
            t"Choose the positive finding{Hint('positive')} in {quote_text(column.name)} from "
            t"{format_list(known.values(), 30)}."
        )
    return Outcome(names[0], positives, {}, {}, delimiter=selection.label_delimiter)


def _resolve_classes(column: Column, selection: Selection) -> Outcome | None:
    values = labels.get_label_classes(column)
    known = labels.get_known_classes(column, selection.missing_values)
    positive = selection.positive
    if positive is None:
        remaining = known.keys() - _match_keys(selection.negatives or (), values)
        positive = labels.find_obvious_positive(known)
        if selection.negatives and remaining != known.keys():
            if len(remaining) == 1:
                positive = known[remaining.pop()]
            elif positive and labels.get_class_key(positive) not in remaining:
                positive = None
        if positive is None:
            return None
    positive = str(positive)
    is_pinned = selection.outcome and selection.negatives is not None
    if not (is_pinned or _match_keys(selection.other_positives, values)):
        is_listed = labels.get_class_key(positive) in values
        positive = labels.find_positive(column.name, values if is_listed else known, positive)

    positives = _match_keys([positive, *selection.other_positives], values)
    negatives = _match_keys(selection.negatives or (), values) - positives
    listed = _match_keys(selection.negatives or (), values | dict.fromkeys(positives, ""))
    if selection.negatives and not listed and known.keys() - positives:
        raise InputError(
            t"No negative class ({format_list(selection.negatives)}) is a value of "
            t"{quote_text(column.name)}. Choose them{Hint('negative')} from "
            t"{format_list(values.values())}."
        )
    # If the positive class was changed to a listed negative, the list no longer applies.
    if selection.negatives is None or (listed and not negatives):
        positives, negatives = _split_classes(known, positives)

    def select_classes(keys: Iterable[str]) -> dict[str, str]:
        return {key: value for key, value in values.items() if key in keys}

    excluded = values.keys() - positives - negatives
    return Outcome(
        positive, select_classes(positives), select_classes(negatives), select_classes(excluded)
    )


def _split_classes(known: Mapping[str, str], positives: set[str]) -> tuple[set[str], set[str]]:
    """Return the default positive and negative keys. Beside Yes and No, other text is neither."""
    truths = {key: labels.get_truth(key) for key in known}
    paired = {key for key, truth in truths.items() if truth is not None}
    sides = {truths[key] for key in positives & paired}
    is_text = not any(map(looks_numeric, known.keys() - paired))
    if len(sides) == 1 and labels.is_yes_no(paired) and is_text:
        positives = positives | {key for key in paired if truths[key] in sides}
        if paired - positives:
            return positives, paired - positives
    return positives, known.keys() - positives


def get_outcome_states(table: Table, selection: Selection) -> dict[str, OutcomeState]:
    """Return the state of each value of `selection.label`, by its spelling. Blanks are omitted."""
    if selection.label == selection.event_time or selection.label_delimiter:
        return {}
    column = table.get_column(selection.label or "")
    outcome = resolve_outcome(table, selection)
    positives = outcome.positives if outcome else {}
    negatives = (
        outcome.negatives if outcome else labels.get_known_classes(column, selection.missing_values)
    )
    return {
        value: "positive" if key in positives else "negative" if key in negatives else "excluded"
        for key, value in labels.get_label_classes(column).items()
    }
