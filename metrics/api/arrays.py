"""Turn `analyse(y_true, y_score)` into a table and the options that name its columns."""

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from ..errors import InputError
from ..io.engines.table import is_lazy_frame
from ..io.readers.nested import is_prediction_list
from ..io.readers.numpy_files import convert_array
from ..io.readers.typed import convert_frame
from ..io.table import name_columns
from ..io.text import format_cell, format_list, make_natural_sort_key
from ..selection import Derivation
from .inputs import check_indexes, to_array
from .outcome_arrays import split_outcomes, split_scores

# The keywords that `metrics.sweep` takes, and the options that they stand for.
_ALIASES = {"patients": "id", "counts": "count", "sample_weight": "weight"}


def convert_arrays(
    data: Sequence[Any], options: Mapping[str, Any]
) -> tuple[Sequence[Any], dict[str, Any], dict[str, Derivation]]:
    """Return the sources, options and derivations for `load_analysis`."""
    options = dict(options)
    by_keyword = [options.pop(name) for name in ("y_true", "y_score") if name in options]
    if not by_keyword and all(map(_is_table, data)):
        return data, options, {}
    if len(data := [*data, *by_keyword]) != 2:
        kinds = ", ".join(type(item).__name__ for item in data)
        raise InputError(
            f"`data` must be paths, bytes or DataFrames, or the two arrays y_true and y_score; "
            f"got {kinds}."
        )
    outcomes = split_outcomes(data[0], data[1], options.get("label"))
    for option in ("score",) if outcomes else ("label", "score"):
        if options.get(option) is not None:
            raise InputError(f"`{option}` names a column of a table; omit it with arrays.")
    for alias, option in _ALIASES.items():
        if alias in options:
            if options.get(option) is not None:
                raise InputError(f"Pass `{alias}` or `{option}`, not both.")
            options[option] = options.pop(alias)

    arrays = {
        "label": outcomes or [_name_array(data[0], "y_true")],
        "score": split_scores(data[1], outcomes) if outcomes else _name_arrays(data[1], "y_score"),
        "group": _name_arrays(options.get("group"), "group"),
        **{
            option: [_name_array(options[option], option)]
            for option in ("weight", "review_strata", "site", "fold", "id", "count")
            if options.get(option) is not None
        },
    }
    if not arrays["score"]:
        raise InputError("`y_score` must hold at least one model's scores; got none.")
    entries = [(option, name, array) for option, named in arrays.items() for name, array in named]
    names = list(name_columns(name for _, name, _ in entries))
    check_indexes({name: array for name, (_, _, array) in zip(names, entries, strict=True)})

    columns: dict[str, pa.ChunkedArray | pa.Array] = {}
    derivations: dict[str, Derivation] = {}
    selected: dict[str, list[str]] = {option: [] for option in arrays}
    for name, (option, _, array) in zip(names, entries, strict=True):
        if option == "score" and _is_records(array):
            converted, derivations[name] = _convert_records(name, array, columns[names[0]])
            columns |= converted
        else:
            columns[name] = _convert_column(name, array, allow_matrix=option == "score")
        if len(columns[name]) != len(columns[names[0]]):
            raise InputError(
                f"y_true has {len(columns[names[0]]):,} values but {name} has "
                f"{len(columns[name]):,}."
            )
        selected[option].append(name)
    for option, column_names in selected.items():
        options[option] = column_names if option in ("score", "group") else column_names[0]
    if outcomes:
        options["label"], size = selected["label"], len(outcomes)
        options["score"] = {n: selected["score"][i::size] for i, n in enumerate(selected["label"])}
    return [pa.table(columns)], options, derivations


def convert_scores(data: Sequence[Any]) -> list[Any]:
    """Return `data` with each bare array of scores as a table of one column."""
    return [
        item
        if _is_table(item)
        else pa.table({"score": _convert_column("score", item, allow_matrix=True)})
        for item in data
    ]


def _is_table(source: Any) -> bool:
    is_file = isinstance(source, str | os.PathLike | bytes | bytearray | memoryview)
    # The shape of a DuckDB relation runs a query.
    return is_file or is_lazy_frame(source) or _is_frame(source)


def _is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "shape")


def _name_array(array: Any, default_name: str) -> tuple[str, Any]:
    name = getattr(array, "name", None)
    return name if isinstance(name, str) and name else default_name, array


def _name_arrays(arrays: Any, default_name: str) -> list[tuple[str, Any]]:
    """Return the named arrays in a dictionary, a frame or a list of Series, or the one array."""
    if arrays is None:
        return []
    if isinstance(arrays, Mapping):
        return [(str(name), array) for name, array in arrays.items()]
    if _is_frame(arrays) and not (default_name == "y_score" and _is_one_model(arrays)):
        return [(str(name), arrays[name]) for name in arrays.columns]
    if isinstance(arrays, list | tuple) and all(hasattr(array, "to_frame") for array in arrays):
        return [_name_array(array, default_name) for array in arrays]
    return [(default_name, arrays) if _is_frame(arrays) else _name_array(arrays, default_name)]


def _is_one_model(frame: Any) -> bool:
    """Return whether `frame` wraps one model's output, as pd.DataFrame(predict_proba(X)) does."""
    names = list(frame.columns)
    is_numbered = all(str(name) == str(index) for index, name in enumerate(names))
    return is_numbered or set(names) == {"label", "score"}


def _is_records(array: Any) -> bool:
    if _is_frame(array):
        return set(array.columns) == {"label", "score"}
    if not isinstance(array, list | tuple) and getattr(array, "dtype", None) != np.dtype(object):
        return False
    first = next(iter(array), None)
    return isinstance(first, dict) or is_prediction_list(first)


def _convert_records(
    name: str, records: Any, y_true: pa.ChunkedArray | pa.Array
) -> tuple[dict[str, pa.Array], Derivation]:
    """Return the columns for a pipeline's `records`, and how its score follows from them."""
    if _is_frame(records):
        records = pa.table(convert_frame(records)).to_pylist()
    rows = [[row] if isinstance(row, dict) else row for row in records]
    for index, row in enumerate(rows):
        if not is_prediction_list(row) or not all(isinstance(r["score"], Real) for r in row):
            raise InputError(
                f'{name} must hold records with the keys "label" and "score" (a number); got '
                f"{row!r} at position {index}."
            )
    by_class = [{str(item["label"]): float(item["score"]) for item in row} for row in rows]
    classes = sorted({label for row in by_class for label in row}, key=make_natural_sort_key)
    matrix = np.array([[row.get(label, np.nan) for label in classes] for row in by_class])
    is_complete = np.allclose(matrix.sum(axis=1), 1, atol=0.01)
    is_top_class = all(len(row) == 1 for row in rows)
    confidences = np.fmax.reduce(matrix, axis=1)

    # Of two classes, the likelier one's probability determines the other's.
    if len(classes) == 1 or (
        len(classes) == 2 and (is_complete or (is_top_class and confidences.min() >= 0.5))
    ):
        predicted = pa.array([max(row, key=row.__getitem__) for row in by_class])
        columns = {name: pa.array(confidences), f"{name} predicted class": predicted}
        return columns, Derivation(kind="confidence", columns=tuple(columns)[1:])
    if not is_complete:
        raise InputError(
            f"The records in {name} do not give a probability for each of {format_list(classes)}. "
            "Call the pipeline with top_k=None, or pass the positive class's scores as a vector."
        )
    outcomes = set(map(format_cell, y_true.unique().to_pylist()))
    if outcomes.isdisjoint(classes):
        if not all(label.startswith("LABEL_") for label in classes):
            raise InputError(f"y_true must use the class names of {name}: {format_list(classes)}.")
        classes = [label.removeprefix("LABEL_") for label in classes]
    return {name: convert_array(matrix)}, Derivation(kind="vector", values=tuple(classes))


def _convert_column(name: str, values: Any, *, allow_matrix: bool) -> pa.ChunkedArray | pa.Array:

    # A Series keeps its own type, such as an ordered categorical or a nullable integer.
    if isinstance(values, pd.Series | pd.Categorical):
        return convert_frame(pd.Series(values).reset_index(drop=True).copy().to_frame()).column(0)
    if hasattr(values, "to_arrow") and not _is_frame(values):
        return values.to_arrow()
    array = to_array(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 1:
        return convert_frame(pd.DataFrame({name: array}, copy=True)).column(0)
    if array.ndim == 2 and allow_matrix and array.dtype.kind in "fiu" and array.size:
        return convert_array(array.astype(array.dtype if array.dtype.kind == "f" else float))
    expected = "(n,), or (n, classes) for numbers" if allow_matrix else "(n,)"
    actual = f"shape {array.shape}" if array.ndim else type(values).__name__
    raise InputError(f"{name} must be an array of shape {expected}; got {actual}.")
