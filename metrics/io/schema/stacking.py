"""Tables in long form, where one column names each row's model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from ...core.arrays import Array, find_run_starts
from ...errors import Hint, InputError
from ...selection import Selection
from ..limits import LIMITS
from ..table import Table
from ..text import format_list, looks_numeric, quote_text
from .profile import get_profiles


@dataclass(frozen=True, eq=False)
class Alignment:
    """Which rows of different models describe the same case."""

    cases: Array  # a code from 0 for each row
    # The columns that match the rows. Empty when they are matched by order.
    keys: tuple[str, ...]


def combine_codes(arrays: Sequence[Array]) -> Array:
    """Return a code from 0 for each distinct combination of the integer codes in `arrays`."""

    combined = np.zeros(len(arrays[0]), dtype=np.int64)
    for codes in arrays:
        combined = pd.factorize(combined * (int(codes.max()) + 2) + codes + 1)[0]
    return combined


def is_constant_within(groups: Array, values: Array) -> bool:
    """Return whether rows with one code in `groups` all have the same entry in `values`."""
    representative = np.zeros(int(groups.max()) + 2, dtype=values.dtype)
    representative[groups] = values
    return np.array_equal(representative[groups], values)


def _number_occurrences(codes: Array) -> Array:
    """Return how many earlier rows have the same code as each row."""
    order = np.argsort(codes, kind="stable")
    starts = find_run_starts(codes[order])
    occurrences = np.empty(len(codes), dtype=np.int64)
    occurrences[order] = np.arange(len(codes)) - np.repeat(starts, np.diff([*starts, len(codes)]))
    return occurrences


def align_models(table: Table, model_column: str, label: str) -> Alignment | None:
    """Match rows across models by key, or else by order. Matched rows must agree on `label`."""
    models, outcomes = table.get_column(model_column).identities, table.get_column(label).identities
    profiles = [p for p in get_profiles(table).values() if p.name not in (model_column, label)]
    names = [p.name for p in profiles if p.can_be_key]
    table.load_columns(names)
    # A key must occur under several models, which a running row number does not.
    names = [n for n in names if not is_constant_within(table.get_column(n).identities, models)]
    names.sort(key=lambda name: -int(table.get_column(name).identities.max()))
    for keys in dict.fromkeys([tuple(names), *((name,) for name in names), ()]):
        if not keys and len(set(np.unique(models, return_counts=True)[1])) > 1:
            continue
        codes = [table.get_column(name).identities for name in keys]
        cases = combine_codes([*codes, _number_occurrences(combine_codes([models, *codes]))])
        if cases.max() + 1 < len(table) and is_constant_within(cases, outcomes):
            return Alignment(cases, keys)
    return None


@dataclass(frozen=True, eq=False)
class Stack:
    """The models of a table in long form, over the cases that any of them scored."""

    # By model name, a mask of its rows.
    masks: dict[str, Array]
    cases: Array  # a code from 0 for each row
    is_usable: Array  # a mask of the rows inside the filter that have an outcome
    description: str

    def get_first_rows(self) -> Array:
        """Return a mask of the first usable row of each case."""
        rows = np.flatnonzero(self.is_usable)
        mask = np.zeros(len(self.cases), dtype=bool)
        mask[rows[np.unique(self.cases[rows], return_index=True)[1]]] = True
        return mask

    def find_rows(self, model: str, rows: Array) -> Array:
        """Return the row of `model` for the case of each of `rows`, or -1 where it has none."""
        own_rows = np.flatnonzero(self.masks[model] & self.is_usable)
        by_case = np.full(len(self.cases), -1)
        by_case[self.cases[own_rows]] = own_rows
        return by_case[self.cases[rows]]


def build_stack(table: Table, selection: Selection, is_usable: Array) -> Stack:
    """Split `table` by `selection.model_column`. Models are in order of first appearance."""
    name = selection.model_column or ""
    levels = table.get_column(name).categories
    if levels is None or len(levels.names) * len(selection.scores or ()) > LIMITS.models:
        raise InputError(
            t"{quote_text(name)} gives more than {LIMITS.models} models. Choose fewer score columns"
            t"{Hint('score')} or another "
            t"column{Hint('model_column')}{Hint('no_model_column', ', or use {}')}."
        )
    codes, first_rows = np.unique(levels.codes[is_usable], return_index=True)
    masks = {}
    for code in codes[np.argsort(first_rows)]:
        value = levels.names[code]
        masks[f"{name} = {value}" if looks_numeric(value) else value] = levels.codes == code
    is_by_row = not (selection.count or selection.event_time)
    alignment = align_models(table, name, selection.label or "") if is_by_row else None
    if selection.event_time and selection.id:
        matching = "They are compared on the stays that they share."
    elif alignment is None:
        matching = "Their rows could not be matched, so they share no cases."
    elif alignment.keys:
        matching = f"Their rows were matched on {format_list(alignment.keys)}."
    else:
        matching = "Their rows were matched by order."
    cases = alignment.cases if alignment else np.arange(len(table))
    description = f"Each value of {quote_text(name)} is a model. {matching}"
    return Stack(masks, cases, is_usable, description)
