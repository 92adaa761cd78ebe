"""Count the rows or patients that two samples share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd
lazy from scipy.special import bdtrc

from ...analyses.threshold_selection.locking import Overlap
from ...core.arrays import Array
from ...dataset.dataset import Dataset
from ...dataset.predictions import Predictions
from ...io.patients import assign_patient_codes
from ...io.table import Table

type Sample = tuple[Table, Dataset]
_SIGNIFICANCE_LEVEL = 0.001


def _is_same_table(first: Table, second: Table) -> bool:
    return (first.digest, first.sheet, len(first)) == (second.digest, second.sheet, len(second))


def measure_overlap(first: Sample, second: Sample, models: tuple[str, str]) -> Overlap:
    """Compare by position within one table, else by identifier, else by the values of `models`."""
    datasets = first[1], second[1]
    if first[0].engine or second[0].engine:
        # Counts do not tell which rows they came from.
        size = second[1].cohort.size
        return Overlap(basis="values", shared_count=0, total_count=size, is_conclusive=False)
    first_id, second_id = (dataset.selection.id for dataset in datasets)
    if _is_same_table(first[0], second[0]):
        table, id_column = second[0], second_id or first_id
        codes = (
            assign_patient_codes(table.get_column(id_column).identities)
            if id_column
            else np.arange(len(table))
        )
        first_codes, second_codes = (np.unique(codes[get_rows(dataset)]) for dataset in datasets)
        return Overlap(
            basis="patients" if id_column else "rows",
            shared_count=int(np.isin(second_codes, first_codes).sum()),
            total_count=len(second_codes),
        )
    if first_id and second_id:
        identifiers = _list_identifiers(*second)
        shared_count = pc.is_in(identifiers, _list_identifiers(*first)).true_count
        # Extracts are often pseudonymised separately, so distinct identifiers prove nothing alone.
        if shared_count:
            return Overlap(
                basis="identifiers", shared_count=shared_count, total_count=len(identifiers)
            )
    by_values = _match_values(datasets[0].models[models[0]], datasets[1].models[models[1]])
    if first_id and second_id and not by_values.is_found:
        return Overlap(basis="identifiers", shared_count=0, total_count=len(identifiers))
    return by_values


def get_rows(dataset: Dataset) -> Array:
    """Return the table position of each of the dataset's entries."""
    rows = dataset.cohort.rows
    return np.arange(len(dataset.cohort)) if rows is None else rows


def _list_identifiers(table: Table, dataset: Dataset) -> pa.Array:
    column, rows = table.get_column(dataset.selection.id or ""), get_rows(dataset)
    return column.cells.take(rows[column.identities[rows] >= 0]).cast("string").unique()


def _match_values(first: Predictions, second: Predictions) -> Overlap:
    """Count identical rows, and test whether there are more than chance explains.

    Of the values that occur exactly twice in the pooled rows, independent samples put one in each
    sample with a known probability, while copied rows always do: a one-sided binomial test.
    """

    attributes = sorted(first.cohort.groups.keys() & second.cohort.groups.keys())

    def hash_rows(predictions: Predictions) -> Array:
        cohort = predictions.cohort
        # float32, so that a copy in another file format still matches.
        with np.errstate(over="ignore"):
            columns = [cohort.labels, predictions.scores.astype(np.float32)]
        for name in attributes:
            columns.append(
                pd.Categorical.from_codes(cohort.groups[name].codes, cohort.groups[name].names)
            )
        hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False)
        return hashes.to_numpy()

    codes, distinct = pd.factorize(np.concatenate([hash_rows(first), hash_rows(second)]))
    first_counts, second_counts = (
        side.cohort.design.count_by_code(part, len(distinct))
        for part, side in zip(np.split(codes, [len(first.cohort)]), (first, second), strict=True)
    )
    is_pair = first_counts + second_counts == 2
    split_count = int(np.count_nonzero(is_pair & (first_counts == 1)))
    first_size, second_size = first.cohort.size, second.cohort.size
    pooled_size = first_size + second_size
    split_probability = 2 * first_size * second_size / (pooled_size * (pooled_size - 1))
    p_value = bdtrc(split_count - 1, int(is_pair.sum()), split_probability) if split_count else 1
    shared_count = int(np.minimum(first_counts, second_counts).sum())
    return Overlap(
        basis="values",
        shared_count=shared_count,
        total_count=second_size,
        is_conclusive=bool(shared_count == 0 or p_value < _SIGNIFICANCE_LEVEL),
    )
