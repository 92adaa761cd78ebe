"""Flatten structs, Spark vectors and a classification pipeline's records into plain columns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..limits import check_shape
from ..source import build_text_column, is_list_type

_SPARK_VECTOR_FIELDS = {"type", "size", "indices", "values"}
_PREDICTION_FIELDS = {"label", "score"}


def flatten_value(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the column names and cells of a decoded JSON value. `name` is empty for a whole row."""
    if isinstance(value, dict) and name and _is_spark_vector(value):
        yield name, _format_spark_vector(value)
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from flatten_value(f"{name}.{key}" if name else str(key), child)
    elif not is_prediction_list(value):
        yield name, value
    elif len(value) == 1:
        yield from flatten_value(name, value[0])
    else:
        # A pipeline sorts each list by score, so only the label identifies the class.
        yield from ((f"{name or 'score'}.{item['label']}", item["score"]) for item in value)


def is_prediction_list(value: Any) -> bool:
    """Return whether `value` is a list of {"label": ..., "score": ...} records."""
    if not (isinstance(value, list) and value):
        return False
    return all(isinstance(item, dict) and item.keys() == _PREDICTION_FIELDS for item in value)


def _is_spark_vector(value: Mapping[str, Any]) -> bool:
    return {"type", "values"} <= value.keys() <= _SPARK_VECTOR_FIELDS and value["type"] in (0, 1)


def _format_spark_vector(vector: Mapping[str, Any]) -> str:
    """Return Spark's own text for a dense (type 1) or sparse (type 0) vector."""
    if vector["type"] == 1:
        return str(vector["values"])
    return f"({vector.get('size')},{vector.get('indices')},{vector['values']})"


@dataclass(frozen=True)
class Leaf:
    """One flat column inside a top-level Arrow column."""

    name: str
    column_index: int
    # Field indices through nested structs.
    path: tuple[int, ...] = ()
    # Whether `path` ends at a list of prediction records, from which `name` selects one value.
    records_name: str | None = None

    def extract_cells(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        """Return this leaf's cells from those of its top-level column."""
        if self.path:
            cells = pc.struct_field(cells, list(self.path))
        if self.records_name is not None:
            rows = (dict(flatten_value(self.records_name, row)) for row in cells.to_pylist())
            return build_text_column(row.get(self.name) for row in rows)
        if not _is_spark_vector_type(cells.type):
            return cells
        if pc.all(pc.equal(pc.struct_field(cells, "type"), 1)).as_py():
            return pc.struct_field(cells, "values")
        return build_text_column(row and _format_spark_vector(row) for row in cells.to_pylist())


def list_leaves(schema: pa.Schema, load_column: Callable[[int], pa.ChunkedArray]) -> list[Leaf]:
    """Return the flat columns of `schema`. Only lists of records need `load_column`."""

    def iter_leaves(leaf: Leaf, data_type: pa.DataType) -> Iterator[Leaf]:
        if pa.types.is_struct(data_type) and not _is_spark_vector_type(data_type):
            for index, field in enumerate(data_type):
                child = Leaf(f"{leaf.name}.{field.name}", leaf.column_index, (*leaf.path, index))
                yield from iter_leaves(child, field.type)
        elif (
            is_list_type(data_type) and _get_field_names(data_type.value_type) == _PREDICTION_FIELDS
        ):
            rows = leaf.extract_cells(load_column(leaf.column_index)).to_pylist()
            names = {name for row in rows if row for name, _ in flatten_value(leaf.name, row)}
            yield from (Leaf(n, leaf.column_index, leaf.path, leaf.name) for n in sorted(names))
        else:
            yield leaf

    leaves: list[Leaf] = []
    for index, field in enumerate(schema):
        leaves += iter_leaves(Leaf(field.name, index), field.type)
    check_shape(column_count=len(leaves))
    return leaves


def _get_field_names(data_type: pa.DataType) -> set[str]:
    return {field.name for field in data_type} if pa.types.is_struct(data_type) else set()


def _is_spark_vector_type(data_type: pa.DataType) -> bool:
    return _get_field_names(data_type) == _SPARK_VECTOR_FIELDS
