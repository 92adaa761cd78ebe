"""NumPy arrays, in memory and as .npy and .npz files. Nothing is unpickled."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...errors import InputError
from ..limits import check_shape
from ..table import Contents, make_read_notice
from ..text import format_list, quote_text
from .typed import read_arrow


def read_numpy(data: bytes, name: str) -> Contents:
    """Read a .npy file as a column named after `name`, or a .npz file as a column per key."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        arrays = dict(loaded) if isinstance(loaded, Mapping) else {PurePath(name).stem: loaded}
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError(
            f"{quote_text(name)} holds Python objects, and loading those could run code. Save "
            "arrays of numbers or text, as with array.astype(float) or array.astype(str)."
        ) from error

    tabular = {key: array for key, array in arrays.items() if array.ndim in (1, 2)}
    lengths = Counter(map(len, tabular.values())).most_common()
    # Beside the rows there may be a short array, such as the class names, but not a second table.
    if not lengths or any(count > 1 or size > lengths[0][0] for size, count in lengths[1:]):
        shapes = format_list(f"{key} {array.shape}" for key, array in arrays.items())
        raise InputError(
            f"{quote_text(name)} holds arrays of shapes {shapes}. Save one table: arrays of shape "
            "(n,) or (n, classes), with the same n."
        )
    tabular = {key: array for key, array in tabular.items() if len(array) == lengths[0][0]}
    columns = [column for key, array in tabular.items() for column in _split_columns(key, array)]
    contents = read_arrow(pa.table([cells for _, cells in columns], [key for key, _ in columns]))
    if skipped := [key for key in arrays if key not in tabular]:
        notice = make_read_notice(f"Skipped {format_list(skipped)}: not one value per row.")
        contents.notices.append(notice)
    return contents


def _split_columns(name: str, array: Array) -> Iterator[tuple[str, pa.Array]]:
    check_shape(*array.shape)
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _split_columns(field, array[field].reshape(len(array), -1))
    elif array.ndim == 2 and array.shape[1] > 1 and not _is_class_matrix(array):
        for index, column in enumerate(array.T):
            yield f"{name} {index}", convert_array(column)
    else:
        yield name, convert_array(array)


def _is_class_matrix(array: Array) -> bool:
    """Tell a probability or logit per class from np.column_stack([labels, scores])."""
    if array.dtype.kind != "f":
        return False
    is_whole = np.all((array == np.rint(array)) | np.isnan(array), axis=0)
    return not is_whole.any() or np.allclose(array.sum(axis=1), 1)


def convert_array(array: Array) -> pa.Array:
    """Convert shape (n,) or (n, 1) to a plain column, and (n, K) to a column of lists."""
    values = pa.array(array.astype(array.dtype.newbyteorder("="), copy=False).ravel())
    if array.ndim == 1 or array.shape[1] == 1:
        return values
    return pa.FixedSizeListArray.from_arrays(values, array.shape[1])
