"""Split (n, K) arrays of outcomes and scores into one named column for each outcome."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..io.text import ensure_list, format_list
from .inputs import to_array

type Columns = list[tuple[str, Any]]


def split_outcomes(y_true: Any, y_score: Any, names: Any) -> Columns:
    """Return the columns of `y_true`, or none unless it has several.

    They are named by `names`, else by the columns of `y_true` or `y_score`, else by position.
    """
    columns = _split_columns(y_true, "y_true")
    if len(columns) < 2:
        return []
    if names is None:
        names = _list_names(y_true) or _list_names(y_score) or range(len(columns))
    elif _list_names(y_true):
        raise InputError("y_true already names its columns; omit `label`.")
    names = list(map(str, ensure_list(names)))
    if not len(names) == len(set(names)) == len(columns):
        raise InputError(
            f"y_true needs {len(columns)} distinct column names; got {format_list(names)}."
        )
    return list(zip(names, columns, strict=True))


def split_scores(y_score: Any, outcomes: Columns) -> Columns:
    """Return each model's score for each of `outcomes`, in that order."""
    names, scores = [name for name, _ in outcomes], []
    for model, matrix in (
        y_score if isinstance(y_score, Mapping) else {"y_score": y_score}
    ).items():
        columns = _split_columns(matrix, str(model))
        if len(columns) != len(names):
            raise InputError(
                f"y_true has {len(names)} outcomes, so {model} must have shape (n, {len(names)})."
            )
        if own_names := _list_names(matrix):
            if set(own_names) != set(names):
                raise InputError(
                    f"The columns of {model} must be named {format_list(names)}, as in y_true. To "
                    "pair them by position, pass .to_numpy()."
                )
            columns = [columns[own_names.index(name)] for name in names]
        scores += [(f"{model} {name}", own) for name, own in zip(names, columns, strict=True)]
    return scores


def _list_names(matrix: Any) -> list[str]:
    """Return the column names of a frame, unless they only number the columns."""
    names = list(map(str, getattr(matrix, "columns", ())))
    return [] if names == list(map(str, range(len(names)))) else names


def _split_columns(matrix: Any, name: str) -> list[Any]:
    if hasattr(matrix, "columns"):
        return [matrix[column] for column in matrix.columns]
    if hasattr(matrix, "to_frame"):
        return [matrix]
    # scikit-learn's MultiLabelBinarizer can return a sparse matrix.
    array = to_array(matrix.toarray() if hasattr(matrix, "toarray") else matrix, name)
    # Its MultiOutputClassifier returns an (n, 2) array of probabilities for each outcome.
    if array.ndim == 3 and array.shape[2] == 2 and isinstance(matrix, list):
        return list(array[:, :, 1])
    return list(array.T) if array.ndim == 2 else [array]
