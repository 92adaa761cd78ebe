"""Parse a column whose cells are lists of numbers, such as one probability per class."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array
from .numbers import clear_missing_markers, decode_dictionary, is_text, match_pattern

MAX_VECTOR_LENGTH = 1_000
_PROBE_ROWS = 200

# Constructors that str() leaves in a cell: DenseVector([...]), tensor([...], device='cuda:0').
_WRAPPER = r"(?s)^[A-Za-z][\w.]*\((\[.*\])(,\s*\w+=.*)?\)$"
_NUMPY_SCALAR = r"np\.float\d+\(([^)]*)\)"
# Spark's VectorUDT as a JSON object, and as the text of a struct.
_DENSE_STRUCT = r"""(?s)^\{.*["']values["']: ?(\[[^\]]*\]).*\}$"""
_BRACKETED = r"(?s)^(\[.*\]|c?\(.*\)|\{.*\})$"
# Spark's sparse vector: (size,[indices],[values]).
_SPARSE = r"^\((?P<size>\d{1,3}), ?\[(?P<indices>[\d, ]*)\], ?\[(?P<values>[^\]]*)\]\)$"


def parse_vectors(cells: pa.ChunkedArray) -> Array | None:
    """Return an (n, K) float array with NaN rows for missing cells.

    Return None unless every other cell is a list of K numbers.
    """
    cells = decode_dictionary(cells)
    if not is_text(cells):
        return None
    probe = clear_missing_markers(cells[:_PROBE_ROWS]).drop_null()
    if not match_pattern(probe, r"[\])}]$").all():
        return None
    try:
        return _parse_lists(clear_missing_markers(cells.cast(pa.large_string())))
    except ValueError, IndexError:
        return None


def _parse_lists(cells: pa.ChunkedArray) -> Array | None:
    if match_pattern(cells, "[A-Za-z]{2}").any():
        for pattern in (_NUMPY_SCALAR, _WRAPPER):
            cells = pc.replace_substring_regex(cells, pattern, r"\1")
        is_sparse_struct = match_pattern(cells, r"""["']indices["']: ?\[""")
        unwrapped = pc.replace_substring_regex(cells, _DENSE_STRUCT, r"\1")
        cells = pc.if_else(is_sparse_struct, cells, unwrapped)
    is_present = cells.is_valid().to_numpy() & ~match_pattern(cells, r"^\[\s*\]$")
    if not is_present.any() or not match_pattern(cells, _BRACKETED)[is_present].all():
        return None
    is_sparse = match_pattern(cells, _SPARSE)
    is_dense = is_present & ~is_sparse
    dense_lists = _split_numbers(pc.utf8_trim(cells.filter(is_dense), "c[](){} \n"))
    sparse = pc.extract_regex(cells.filter(is_sparse), _SPARSE).combine_chunks()
    dense_lengths = pc.list_value_length(dense_lists).unique().to_pylist()
    lengths = {*dense_lengths, *map(int, sparse.field("size").unique().to_pylist())}
    if len(lengths) != 1 or (length := lengths.pop()) > MAX_VECTOR_LENGTH:
        return None

    vectors = np.full((len(cells), length), np.nan)
    vectors[is_dense] = _flatten_lists(dense_lists).reshape(-1, length)
    vectors[is_sparse] = 0
    indices, values = (_split_numbers(sparse.field(name)) for name in ("indices", "values"))
    rows = np.flatnonzero(is_sparse)[pc.list_parent_indices(indices).to_numpy()]
    vectors[rows, _flatten_lists(indices).astype(np.intp)] = _flatten_lists(values)
    return vectors


def _split_numbers(texts: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    texts = pc.utf8_trim_whitespace(pc.replace_substring(texts, ",", " "))
    return pc.ascii_split_whitespace(pc.if_else(pc.equal(texts, ""), None, texts))


def _flatten_lists(lists: pa.ChunkedArray | pa.Array) -> Array:
    texts = pc.list_flatten(lists)
    return clear_missing_markers(texts).cast(pa.float64()).to_numpy(False)
