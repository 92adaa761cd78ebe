"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...dataset.normalization import normalize_name
from ...errors import InputError
from ..limits import LIMITS, check_shape, check_size
from ..source import MemorySource, build_text_column
from ..table import Contents, make_read_notice, name_columns
from ..text import format_list, quote_text
from .nested import flatten_value, is_prediction_list

_SPACE = re.compile(r"\s*")


def read_json(data: bytes) -> Contents:
    """Read JSON or JSON Lines. Rows are numbered by line in the latter, else by record."""
    check_size(len(data), LIMITS.document_bytes)
    lines, documents = [], []
    for line, document in _iter_documents(data.decode()):
        lines.append(line)
        documents.append(document)
    records, root = _find_records(documents[0]) if len(documents) == 1 else (documents, None)
    notices = (
        [] if root is None else [make_read_notice(f"Read the records under {quote_text(root)}.")]
    )
    check_shape(row_count=len(records))

    by_line = len(documents) > 1 and lines[-1] <= LIMITS.rows and len(set(lines)) == len(lines)
    indices = np.array(lines) - 1 if by_line else np.arange(len(records))
    row_count = int(indices.max(initial=-1)) + 1
    columns: dict[str, list[object]] = {}
    # Keys that differ between records only in case or spacing are one column.
    spellings: dict[str, str] = {}
    column_names: dict[str, str] = {}
    for row_index, record in zip(indices.tolist(), records, strict=True):
        if not isinstance(record, dict) and not is_prediction_list(record):
            raise InputError(
                f"Record {row_index + 1} of the JSON has no named fields. Write each row like "
                '{"outcome": 1, "score": 0.8}.'
            )
        fields = dict(flatten_value("", record))
        for key, value in fields.items():
            if key not in column_names:
                first_spelling = spellings.setdefault(normalize_name(key), key)
                column_names[key] = key if first_spelling in fields else first_spelling
            if column_names[key] not in columns:
                _check_cells(row_count, len(columns) + 1)
                columns[column_names[key]] = [None] * row_count
            columns[column_names[key]][row_index] = value
    source = MemorySource(map(build_text_column, columns.values()))
    kept_rows = None if len(indices) == row_count else indices
    return Contents(
        source=source, columns=name_columns(columns), kept_rows=kept_rows, notices=notices
    )


def _check_cells(rows: int, columns: int) -> None:
    check_shape(rows, columns)
    if rows * columns > LIMITS.sheet_cells:
        limit = LIMITS.sheet_cells
        raise InputError(f"The JSON makes a table of over {limit:,} cells. Save it as Parquet.")


def _iter_documents(text: str) -> Iterator[tuple[int, Any]]:
    """Yield the line number and value of each top-level JSON value in `text`."""
    decoder = json.JSONDecoder(strict=False)
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            context = " ".join(text[max(error.pos - 20, 0) : error.pos + 20].split())
            raise InputError(
                f"The JSON is not valid at line {error.lineno}, column {error.colno}, near "
                f"{quote_text(context)}: {error.msg.lower()}. JSON allows no comments, single "
                "quotes or trailing commas. Correct it, or export the file again."
            ) from error
        yield line, document


def _find_records(document: Any) -> tuple[list[Any], str | None]:
    """Return the records in any layout that pandas writes, and the key that holds them."""
    if isinstance(document, list):
        if document and _are_all(list, document) and _are_all(str, document[0]):
            return _to_records(document[0], document[1:]), None
        return document, None
    if not isinstance(document, dict):
        return [document], None
    names, rows = document.get("columns"), document.get("data", document.get("rows"))
    if isinstance(names, list) and isinstance(rows, list) and _are_all(list, rows):
        return _to_records(names, rows), None

    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    nested = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if nested:
        key = max(nested, key=lambda key: len(lists[key]))
        return lists[key], key
    if lists:
        if len({len(values) for values in lists.values()}) > 1:
            advice = "Give each one value per row."
            raise InputError(f"The JSON's lists {format_list(lists)} differ in length. {advice}")
        return _to_records(list(lists), list(zip(*lists.values(), strict=True))), None

    objects = {key: value for key, value in document.items() if isinstance(value, dict)}
    for key, value in objects.items():
        if any(isinstance(inner, list) for inner in value.values()) and len(value) < 20:
            return _find_records(value)[0], key
    if not objects or len(objects) < len(document):
        return [document], None
    index = dict.fromkeys(key for column in objects.values() for key in column)
    keyed_by_row = all(key.isdigit() for key in objects) or (
        len(objects) > len(index) and not all(key.isdigit() for key in index)
    )
    if keyed_by_row:
        return list(objects.values()), None
    _check_cells(len(index), len(objects))
    return [{name: column.get(key) for name, column in objects.items()} for key in index], None


def _are_all(kind: type, values: list[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)


def _to_records(names: list[Any], rows: list[Any]) -> list[Any]:
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise InputError(
                f"Record {number} of the JSON has {len(row)} values for {len(names)} columns. "
                "Write null where a value is missing."
            )
    distinct = name_columns(map(str, names))
    return [dict(zip(distinct, row, strict=True)) for row in rows]
