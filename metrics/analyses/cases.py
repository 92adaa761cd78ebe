"""The cases in each cell of the confusion matrix, and their rows in the source table."""

# `dataclass` evaluates annotations, which would resolve the lazy imports.
from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args

import numpy as np
lazy import pandas as pd

from ..core._kernels import argsort_stable
from ..core.arrays import Array, concatenate_ranges
from ..core.counts import CELLS
from ..dataset.dataset import Dataset
from ..dataset.predictions import Predictions, cache_on_predictions
from ..errors import InputError

# "confident" starts with the scores furthest from the threshold.
Order = Literal["confident", "nearest"]


class Rows(Protocol):
    """The interface of the table that a dataset was prepared from."""

    def get_rows(self, positions: Array, names: Sequence[str] = ()) -> pd.DataFrame: ...

    def get_row_numbers(self, positions: Array) -> Array: ...

    def get_column(self, name: str) -> Any: ...


@dataclass(frozen=True, eq=False)
class CaseRows:
    rows: pd.DataFrame  # the columns as written, indexed by row number
    scores: Array  # for each row, the score that its case was judged on


def find_cell_entries(
    predictions: Predictions, threshold: float, cell: str, order: Order = "confident"
) -> Array:
    """Return the entries in `cell` ("tp", "fp", "tn" or "fn"), with ties in file order.

    Each class is sorted once, so a later call with any threshold only takes a slice.
    """
    if cell not in CELLS:
        raise InputError(f"The cell must be one of {', '.join(CELLS)}, not {cell!r}.")
    if order not in get_args(Order):
        raise InputError(f"The order must be {' or '.join(get_args(Order))}, not {order!r}.")
    positive, flagged = cell in ("tp", "fn"), cell in ("tp", "fp")
    descending = flagged == (order == "confident")
    ranking = predictions.ranking

    entries = _sort_class_entries(predictions, positive, descending)
    total_count, positives = (
        int(np.searchsorted(part.scores, ranking.orient_thresholds(threshold), side="left"))
        for part in (ranking.all_scores, ranking.positives)
    )
    cleared = positives if positive else total_count - positives
    boundary = len(entries) - cleared if descending else cleared
    return entries[:boundary] if order == "confident" else entries[boundary:]


@cache_on_predictions
def _sort_class_entries(predictions: Predictions, is_positive: bool, descending: bool) -> Array:
    entries = np.flatnonzero(predictions.cohort.labels == is_positive)
    scores = predictions.ranking.oriented[entries]
    return entries[argsort_stable(-scores if descending else scores)]


def get_case_rows(
    dataset: Dataset, model: str, table: Rows, entries: Array, columns: Sequence[str] = ()
) -> CaseRows:
    """Return the rows of `table` for `entries`, by default with every column.

    When the unit is the patient, an entry yields all of that patient's rows that were used.
    """
    predictions = dataset.models[model]
    source_rows = predictions.cohort.rows
    positions = entries if source_rows is None else source_rows[entries]
    scores = predictions.scores[entries]
    if predictions.floor is not None:
        scores = np.where(predictions.ranking.oriented[entries] < predictions.floor, np.nan, scores)
    if dataset.selection.unit != "row" and dataset.selection.id:
        positions, patient_indices = find_patient_rows(dataset, model, table, positions)
        scores = scores[patient_indices]
    elif predictions.cohort.design.is_counted:
        # A counted row without an identifier stands for several patients, but is one row.
        first = np.sort(np.unique(positions, return_index=True)[1])
        positions, scores = positions[first], scores[first]
    return CaseRows(table.get_rows(positions, columns), scores)


def find_patient_rows(
    dataset: Dataset, model: str, table: Rows, first_rows: Array
) -> tuple[Array, Array]:
    """Return the table positions of each patient's rows, and each row's index in `first_rows`."""
    identities = table.get_column(dataset.selection.id or "").identities

    def group_rows() -> tuple[Array, Array]:
        used = np.flatnonzero(identities >= 0)
        if model_column := dataset.selection.model_column:
            levels = table.get_column(model_column).categories
            own_rows = dataset.models[model].cohort.rows
            assert own_rows is not None
            used = used[levels.codes[used] == levels.codes[own_rows[0]]]
        for exclusion in dataset.flows[model].exclusions:
            used = used[~np.isin(table.get_row_numbers(used), exclusion.row_numbers)]
        used = used[np.argsort(identities[used], kind="stable")]
        return used, identities[used]

    grouped, codes = dataset.models[model].get_or_compute("rows by patient", group_rows)
    patients = identities[first_rows]
    starts = np.searchsorted(codes, patients, side="left")
    # A row without an identifier is a patient of its own.
    lengths = np.where(patients < 0, 1, np.searchsorted(codes, patients, side="right") - starts)
    patient_indices = np.repeat(np.arange(len(patients)), lengths)
    indices = concatenate_ranges(starts, lengths)
    positions, is_identified = first_rows[patient_indices], patients[patient_indices] >= 0
    positions[is_identified] = grouped[indices[is_identified]]
    return positions, patient_indices
