"""Formats whose columns carry types: Feather, SPSS, Stata, SAS and data frames."""

import hashlib
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd
lazy import pyarrow.dataset
lazy import pyreadstat

from ...dataset.normalization import normalize_whitespace
from ...errors import InputError
from ..cells.column import ColumnMetadata
from ..cells.numbers import decode_dictionary
from ..limits import LIMITS, check_shape, check_size
from ..source import MemorySource, build_text_column
from ..table import Contents, make_read_notice, name_columns
from ..text import format_cell, format_list
from .nested import list_leaves


def read_arrow(table: pa.Table) -> Contents:
    check_shape(table.num_rows, table.num_columns)
    leaves = list_leaves(table.schema, table.column)
    cells = [leaf.extract_cells(table.column(leaf.column_index)) for leaf in leaves]
    columns = name_columns(leaf.name for leaf in leaves)
    metadata = {name: get_metadata(cells[index]) for name, index in columns.items()}
    return Contents(source=MemorySource(cells), columns=columns, metadata=metadata)


def get_metadata(cells: pa.ChunkedArray) -> ColumnMetadata:
    """Return the declared order of an ordered categorical column."""
    if not (pa.types.is_dictionary(cells.type) and cells.type.ordered and cells.num_chunks):
        return ColumnMetadata()
    categories = (value for chunk in cells.chunks for value in chunk.dictionary.to_pylist())
    order = tuple(dict.fromkeys(map(normalize_whitespace, map(format_cell, categories))))
    return ColumnMetadata(declared_order=order)


def convert_frame(frame: Any) -> pa.Table:
    """Convert a pandas or polars frame to Arrow. A named index becomes columns."""
    check_shape(*frame.shape)
    if not isinstance(frame, pd.DataFrame):
        return frame.to_arrow() if hasattr(frame, "to_arrow") else frame
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for _, values in frame.items():
        try:
            columns.append(pa.array(values, from_pandas=True))
        except pa.ArrowException, OverflowError, TypeError:
            columns.append(build_text_column(values.astype(object).where(values.notna(), None)))
    return pa.table(columns, names=[str(name) for name in frame.columns])


def compute_digest(contents: Contents) -> str:
    """Return the SHA-256 of every column name and value."""
    digest = hashlib.sha256()
    columns = contents.source.load_columns(list(contents.columns.values()))
    for name, cells in zip(contents.columns, columns, strict=True):
        cells = decode_dictionary(cells)
        digest.update(f"{name}\0{cells.type}\0{len(cells)}\0".encode())
        digest.update(pa.record_batch([cells.combine_chunks()], names=[""]).serialize())
    return digest.hexdigest()


def read_feather(data: bytes) -> Contents:
    if not data.startswith(b"ARROW1"):
        advice = "Save it again as Feather or Parquet."
        raise InputError(f"This is a Feather file of version 1. {advice}")
    fragment = pyarrow.dataset.IpcFileFormat().make_fragment(pa.py_buffer(data))
    check_shape(fragment.count_rows(), len(fragment.physical_schema))
    reader = pa.ipc.open_file(data)
    batches, size = [], 0
    for i in range(reader.num_record_batches):
        batches.append(reader.get_batch(i))
        size += batches[-1].nbytes
        check_size(size, LIMITS.file_bytes)
    return read_arrow(pa.Table.from_batches(batches, reader.schema))


def read_statistical(file: IO[bytes], reader: str) -> Contents:
    """Read an SPSS, Stata or SAS `file` with the pyreadstat function named `reader`."""
    read = getattr(pyreadstat, reader)
    _, meta = read(file, metadataonly=True)
    check_shape(meta.number_rows or 0, meta.number_columns)
    file.seek(0)
    frame, meta = read(file)
    labelled, metadata = [], {}
    for name in frame.columns:
        labels = meta.variable_value_labels.get(name, {})
        # Stata's missing values .a to .z have labels too, under letters.
        by_code = {c: normalize_whitespace(labels[c]) for c in labels if not isinstance(c, str)}
        metadata[name] = ColumnMetadata(value_labels=dict(sorted(by_code.items())))
        # A scale with only its ends labelled stays a number.
        if labels and frame[name].dropna().isin(list(labels)).all():
            frame[name] = frame[name].map(labels)
            labelled.append(name)
            order = tuple(dict.fromkeys(metadata[name].value_labels.values()))
            metadata[name] = replace(metadata[name], declared_order=order)
        elif meta.readstat_variable_types[name] == "float":
            # Stata's default type, which pyreadstat widens.
            frame[name] = frame[name].astype(np.float32)
    contents = read_arrow(convert_frame(frame))
    if labelled:
        notice = make_read_notice(f"Used the value labels of {format_list(labelled)}.")
        contents.notices.append(notice)
    return replace(contents, metadata=dict(zip(contents.columns, metadata.values(), strict=True)))
