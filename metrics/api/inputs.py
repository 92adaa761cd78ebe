"""Validates the array arguments of the public functions, and builds a `Ranking` from them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
lazy import pandas as pd

from ..core.arrays import Array
from ..core.cohort import Cohort
from ..core.design import WEIGHT_RANGE, Design, mark_invalid_weights
from ..core.ranking import Ranking
from ..errors import InputError


def build_ranking(
    y_true: Any,
    y_score: Any,
    *,
    positive: Any = None,
    negative: Any = None,
    patients: Any = None,
    counts: Any = None,
    sample_weight: Any = None,
    lower_is_positive: bool = False,
) -> Ranking:
    design_arrays = {"patients": patients, "counts": counts, "sample_weight": sample_weight}
    check_indexes({"y_true": y_true, "y_score": y_score, **design_arrays})
    outcomes = _to_column(y_true, "y_true")
    if not len(outcomes):
        raise InputError("There are no rows. Pass at least one label and score.")
    labels = _encode_labels(outcomes, positive, negative)
    scores = to_float_array(_to_column(y_score, "y_score", len(labels)), "y_score")
    codes = None if patients is None else _encode_patients(patients, len(labels))
    if counts is not None:
        counts = to_count_array(_to_column(counts, "counts", len(labels)), "counts")
    if sample_weight is not None:
        sample_weight = _to_weights(_to_column(sample_weight, "sample_weight", len(labels)))
    design = Design(counts=counts, clusters=codes, weights=sample_weight)
    cohort, totals = Cohort(labels=labels, design=design), design.get_row_totals(len(labels))
    if not totals.all():
        indexes = np.flatnonzero(totals)
        cohort, scores = cohort.take(indexes), scores[indexes]
    if not len(cohort):
        name = "weight" if design.is_weighted else "count"
        raise InputError(f"Every {name} is zero, so there is nothing to evaluate.")
    cohort = replace(cohort, design=cohort.design.with_weights(cohort.design.weights))
    return Ranking(cohort.drop_unique_patients(), scores, lower_is_positive=lower_is_positive)


def check_indexes(arrays: Mapping[str, Any]) -> None:
    """Raise InputError if two pandas objects of equal length among `arrays` differ in index.

    Aligning them would be a guess too: a shuffled y_test beside pd.Series(predictions) has the
    same index labels in another order, and there the positions are right.
    """
    indexes = [
        (name, array.index)
        for name, array in arrays.items()
        if hasattr(getattr(array, "index", None), "equals")
    ]
    for name, index in indexes[1:]:
        first_name, first_index = indexes[0]
        if len(index) == len(first_index) and not index.equals(first_index):
            raise InputError(
                f"{first_name!r} and {name!r} have different pandas indexes, so their rows may not "
                "correspond. To pair them by index, use .reindex(y_true.index); to pair them by "
                "position, pass .to_numpy()."
            )


def to_float_array(values: Any, name: str, *, finite: bool = True) -> Array:
    """Convert to floats, preserving a float dtype. Reject NaN and, if `finite`, infinity."""
    values = to_array(values, name)
    if values.dtype.kind in "cmM":
        raise InputError(f"{name} must hold real numbers, not {values.dtype} values.")
    if values.dtype.kind != "f":
        try:
            values = values.astype(float)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{name} must hold only numbers, none missing: {error}.") from None
    if not (is_valid := np.isfinite(values) if finite else ~np.isnan(values)).all():
        index = int(np.argmin(is_valid))
        raise InputError(
            f"{name} holds {values.flat[index]} at position {index}. "
            "Remove or fill missing and infinite values first."
        )
    return values


def _to_weights(values: Any) -> Array:
    weights = to_float_array(values, "sample_weight").astype(float, copy=False)
    if (is_invalid := mark_invalid_weights(weights)).any():
        index, (lowest, highest) = np.argmax(is_invalid), WEIGHT_RANGE
        raise InputError(
            f"sample_weight must be 0, or from {lowest:g} to {highest:g}; got {weights[index]:g} "
            f"at position {index}."
        )
    return weights


def to_count_array(values: Any, name: str) -> Array:
    values = to_float_array(values, name).astype(float, copy=False)
    if (is_invalid := (values < 0) | (values != np.rint(values)) | (values > 2**53)).any():
        invalid_value = values.flat[np.argmax(is_invalid)]
        raise InputError(f"{name} must be whole and zero or more, not {invalid_value:g}.")
    return values.astype(np.int64)


def to_array(values: Any, name: str) -> Array:
    """Return `values` as a NumPy array. `name` is the parameter's name, for error messages."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values. Remove those rows first.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be one column, but its entries differ in length.") from None
    except (TypeError, RuntimeError) as error:
        # A tensor that is on a GPU or tracks gradients.
        raise InputError(f"{name} cannot be converted to an array: {error}") from None
    # Beside text in a list, numpy would turn NaN into the word "nan" and 1 into "1".
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        return np.asarray(values, dtype=object)
    return array


def _to_column(values: Any, name: str, length: int | None = None) -> Array:
    column = to_array(values, name)
    if column.ndim == 0:
        raise InputError(f"{name} must be a list, array or column, not {type(values).__name__}.")
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(
            f"{name} must be one column, but its shape is {column.shape}. "
            "From predict_proba, pass the positive class's column, such as [:, 1]."
        )
    if length is not None and len(column) != length:
        raise InputError(f"y_true has {length:,} values but {name} has {len(column):,}.")
    return column


def _encode_labels(values: Array, positive: Any, negative: Any) -> Array:
    is_default = positive is None and negative is None
    if is_default and values.dtype.kind == "b":
        return values
    if is_default and values.dtype.kind in "iuf":
        ones = values == 1
        count = np.count_nonzero(ones)
        if count == np.count_nonzero(values) or count == np.count_nonzero(values != -1):
            return ones

    codes, classes = pd.factorize(values)
    if (codes < 0).any():
        raise InputError(f"y_true is missing at position {np.argmin(codes)}. Remove those rows.")
    distinct = classes.tolist()
    listed = ", ".join(map(repr, distinct[:10]))
    if positive is None and not (set(distinct) <= {0, 1} or set(distinct) <= {-1, 1}):
        raise InputError(f"Say which label is positive with positive=. y_true holds {listed}.")
    if np.ndim(positive):
        raise InputError(f"positive= takes one label, not {positive!r}.")
    if positive is not None and positive not in distinct:
        raise InputError(f"positive={positive!r} is not in y_true, which holds {listed}.")
    positive = 1 if positive is None else positive
    others = [label for label in distinct if label != positive]
    negatives = others[:1] if negative is None else list(np.array(negative, dtype=object).flat)
    if positive in negatives:
        raise InputError(f"{positive!r} cannot be both positive= and negative=.")
    if any(label not in negatives for label in others):
        raise InputError(
            f"y_true holds {listed}, and only {positive!r} is positive. List every other label in "
            "negative=, after removing the rows whose outcome is unknown."
        )
    return codes == (distinct.index(positive) if positive in distinct else -1)


def _encode_patients(patients: Any, length: int) -> Array:
    identifiers = _to_column(patients, "patients", length)
    if identifiers.dtype.kind in "iu":
        lowest = identifiers.min()
        if int(identifiers.max()) - int(lowest) < length:
            # Integers in a range below `length` are already valid codes, which avoids hashing.
            codes = np.empty(length, dtype=np.int32)
            return np.subtract(identifiers, lowest, out=codes, dtype=np.int64, casting="unsafe")

    if identifiers.dtype.kind == "f" and np.ndim(patients) == 1:
        # A missing value converts integers to floats, which would merge long identifiers.
        identifiers = np.array(list(patients), dtype=object)
    codes, identifiers_seen = pd.factorize(identifiers)
    # Each row without an identifier is a separate patient.
    missing = codes < 0
    codes[missing] = len(identifiers_seen) + np.arange(np.count_nonzero(missing))
    return codes
