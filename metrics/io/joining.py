"""Join several files about the same rows into one table."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array
from ..dataset.dataset import Notice
from ..dataset.normalization import normalize_name
from ..errors import AmbiguousInputError, InputError, Message, build_reading
from . import vocabulary
from .cells import labels
from .cells.column import Column
from .cells.numbers import clear_missing_markers, is_text
from .limits import check_shape
from .schema.inference import infer_selection
from .schema.profile import get_profiles
from .source import MemorySource
from .table import Contents, Table, make_read_notice, name_columns
from .text import format_count, format_list, quote_text


def join_tables(tables: Sequence[Table], key: str | None = None, by_order: bool = False) -> Table:
    """Outer-join `tables` on the column `key`, or pair their rows by position if `by_order`.

    Rows keep the first table's order, and are numbered from 1. `Table.joined_names` of the result
    maps each table's column names to their new names.
    """
    if not tables:
        raise InputError("Choose at least one file.")
    if len(tables) == 1:
        return tables[0]
    if by_order and key:
        raise InputError("Use --join-on or --join-by-order, not both.")
    key = None if by_order else tables[0].find_column(key or _infer_key(tables))
    key_values, row_indices = _align_on_key(tables, key) if key else _align_by_order(tables)
    check_shape(len(key_values), sum(len(table.columns) for table in tables))

    versions: dict[str, list[tuple[int, Column]]] = {}
    for i, table in enumerate(tables):
        table.load_columns(table.columns)
        for name in table.columns:
            if not key or name != table.find_column(key):
                versions.setdefault(normalize_name(name), []).append((i, table.get_column(name)))
    outcomes, scores = _find_roles(tables)
    stems = _make_stems(tables)
    presence = [rows.is_valid().to_numpy(False) for rows in row_indices]
    columns = [Column(key, pa.chunked_array([key_values]), None)] if key else []
    # For each table, the index in `columns` of each of its columns.
    column_indices = [{table.find_column(key): 0} if key else {} for table in tables]
    notices = [replace(n, text=Message(t"{t.name}: {n.text}")) for t in tables for n in t.notices]
    for normalized_name, sources in versions.items():
        cells = [column.cells.take(row_indices[i]) for i, column in sources]
        name = sources[0][1].name
        # A file of outcomes and a file of scores may both name their columns after the findings.
        is_score = normalized_name in scores or (
            len(sources) > 1 and _are_outcomes_and_scores([column for _, column in sources])
        )
        if normalized_name in outcomes:
            # Kaggle's solution and submission files give the outcome and the score one name.
            is_score = is_score or any(_has_fractions(column) for _, column in sources)
        if len(sources) > 1 and not is_score:
            merged, conflict = _merge_columns(cells, by_class=normalized_name in outcomes)
            if conflict is None:
                cells = [merged]
            elif normalized_name in outcomes and scores:
                raise InputError(
                    f"The files disagree on {quote_text(name)} where "
                    f"{quote_text(key or 'the row')} is "
                    f"{quote_text(str(key_values[conflict].as_py()))}. Correct it, or keep that "
                    "column in one file only."
                )
            else:
                text = f"The files disagree on {quote_text(name)}, so each file's column was kept."
                notices.append(Notice(kind="conflicts", text=text))
        for version, (i, column) in enumerate(sources):
            if version < len(cells):
                new_name = name if len(cells) == 1 else f"{column.name} ({stems[i]})"
                owners = [i] if len(cells) > 1 else [j for j, _ in sources]
                is_present = reduce(np.logical_or, (presence[j] for j in owners))
                metadata = replace(column.metadata, is_present=is_present)
                columns.append(Column(new_name, cells[version], column.comma_hint, metadata))
            column_indices[i][column.name] = len(columns) - 1

    names = list(name_columns(column.name for column in columns))
    named_columns = dict(zip(names, columns, strict=True))
    contents = Contents(
        source=MemorySource(column.cells for column in columns),
        columns=name_columns(names),
        decimal_commas={name: column.comma_hint for name, column in named_columns.items()},
        metadata={name: column.metadata for name, column in named_columns.items()},
        joined_on=key,
        joined_by_order=by_order,
        joined_names=tuple(
            {name: names[index] for name, index in indices.items()} for indices in column_indices
        ),
        notices=[*notices, _describe_join(key, row_indices)],
    )
    parts = [key or "", *(f"{table.digest} {table.sheet}" for table in tables)]
    digest = hashlib.sha256("\0".join(parts).encode()).hexdigest()
    return Table(contents, name=" + ".join(table.name for table in tables), digest=digest)


def _align_on_key(tables: Sequence[Table], key: str) -> tuple[pa.Array, list[pa.Array]]:
    """Return every value of `key`, and its row index in each table (null if absent)."""
    scores = _find_score_table(tables, key)
    keys = [_read_keys(table, key, is_unique=table is not scores) for table in tables]
    key_values = pc.unique(pa.chunked_array([part for cells in keys for part in cells.chunks]))
    if scores is None:
        return key_values, [pc.index_in(key_values, cells.combine_chunks()) for cells in keys]
    # Every score keeps its row, and a stay that has only an event gains one.
    own_keys = keys[tables.index(scores)].combine_chunks()
    unscored = key_values.filter(pc.invert(pc.is_in(key_values, own_keys)))
    key_values = pa.concat_arrays([own_keys, unscored])
    indices = np.arange(len(key_values))
    return key_values, [
        pa.array(indices, mask=indices >= len(scores))
        if table is scores
        else pc.index_in(key_values, cells.combine_chunks())
        for table, cells in zip(tables, keys, strict=True)
    ]


def _find_score_table(tables: Sequence[Table], key: str) -> Table | None:
    """Return the table that has scores over time, if every other one lists events by `key`."""

    def has_time(table: Table) -> bool:
        return any(profile.can_be_time for profile in get_profiles(table).values())

    def has_scores(table: Table) -> bool:
        return any(vocabulary.is_model(name) for name in table.columns)

    repeating = [table for table in tables if table.get_column(key).repeats]
    repeating = list(filter(has_scores, repeating)) or repeating
    if len(repeating) != 1 or not all(map(has_time, tables)):
        return None
    others = [table for table in tables if table is not repeating[0]]
    return None if any(map(has_scores, others)) else repeating[0]


def _align_by_order(tables: Sequence[Table]) -> tuple[pa.Array, list[pa.Array]]:
    """Return the row numbers, and their row indices in each table."""
    if len(set(map(len, tables))) > 1:
        sizes = ", ".join(f"{quote_text(table.name)} has {len(table):,}" for table in tables)
        raise InputError(f"To join by row order, the files need equally many rows: {sizes}.")
    indices = np.arange(len(tables[0]))
    return pa.array(indices + 1), [pa.array(indices)] * len(tables)


def _describe_join(key: str | None, row_indices: Sequence[pa.Array]) -> Notice:
    if key is None:
        text = f"Joined {len(row_indices)} files by row order, with no identifier to check it."
        return make_read_notice(text, export_text=text)
    is_shared = np.logical_and.reduce([rows.is_valid().to_numpy(False) for rows in row_indices])
    text = f"Joined {len(row_indices)} files on {quote_text(key)}: {is_shared.sum():,} of "
    text += f"{format_count(len(is_shared), 'row')} are in every file."
    if not is_shared.any():
        text += " Check that the files write it in the same way."
    return make_read_notice(text, warning=not is_shared.all())


def _has_fractions(column: Column) -> bool:
    """Return whether `column` holds scores rather than classes."""
    return column.vectors is not None or not column.numbers.are_whole


def _are_outcomes_and_scores(versions: Sequence[Column]) -> bool:
    has_fractions = any(map(_has_fractions, versions))
    return has_fractions and any(
        all(labels.get_truth(key) is not None for key in labels.get_classes(column.categories))
        for column in versions
        if column.categories is not None
    )


def _infer_key(tables: Sequence[Table]) -> str:
    shared = [name for name in tables[0].columns if all(t.has_column(name) for t in tables)]
    unique = [name for name in shared if not any(t.get_column(name).repeats for t in tables)]
    named = [n for n in (*unique, *shared) if vocabulary.is_identifier(n) or vocabulary.is_stay(n)]
    is_same_length = len(set(map(len, tables))) == 1
    if named:
        first, *others = (_cast_to_text(table.get_column(named[0]).cells) for table in tables)
        # An identifier that repeats is no key, but the same sequence in every file suggests order.
        if named[0] in unique or not all(map(first.equals, others)):
            return named[0]
    if not is_same_length:
        raise InputError(
            "To join the files, choose a column that names each row in all of them. "
            + (f"They share {format_list(shared)}." if shared else "They share none, so add one.")
        )
    readings = [
        build_reading(f"match rows on {quote_text(name)}", ["--join-on", name], join_on=name)
        for name in unique
        if not _has_fractions(tables[0].get_column(name))
    ]
    description = "the rows are in the same order in every file"
    by_order = build_reading(description, ["--join-by-order"], join_by_order=True)
    question = "The files share no identifier that names each row once. How do their rows match?"
    raise AmbiguousInputError(question, [*readings, by_order])


def _cast_to_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        # Arrow writes large floats with an exponent.
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.int64())
    return cells.cast(pa.large_string())


def _read_keys(table: Table, key: str, *, is_unique: bool) -> pa.ChunkedArray:
    """Return the column `key` as text: one file may hold 17, and another "17" or "17.0"."""
    keys = clear_missing_markers(_cast_to_text(table.get_column(key).cells))
    keys = pc.replace_substring_regex(keys, r"^(\d+)\.0$", r"\1")
    if keys.null_count:
        row = table.get_row_numbers(np.flatnonzero(keys.is_null().to_numpy()))[0]
        raise InputError(
            f"Row {row} of {quote_text(table.name)} has no {quote_text(key)} to join on. Add it."
        )
    if not is_unique:
        return keys
    first = pc.index_in(keys, keys.combine_chunks()).to_numpy()
    repeated = np.flatnonzero(first != np.arange(len(keys)))
    if len(repeated):
        a, b = table.get_row_numbers(np.array([first[repeated[0]], repeated[0]]))
        raise InputError(
            f"Rows {a} and {b} of {quote_text(table.name)} both have {quote_text(key)} "
            f"{quote_text(keys[int(repeated[0])].as_py())}. Join on a column that names each row "
            "once."
        )
    return keys


def _find_roles(tables: Sequence[Table]) -> tuple[set[str], set[str]]:
    """Return the normalized names of the outcome columns and of the score columns."""
    outcomes, scores = set(), set()
    for table in tables:
        scores |= {normalize_name(name) for name in table.columns if vocabulary.is_model(name)}
        try:
            guessed = infer_selection(table)
        except InputError:
            continue
        outcomes.add(normalize_name(guessed.label or ""))
        scores |= set(map(normalize_name, guessed.scores or ()))
    return outcomes, scores


def _make_stems(tables: Sequence[Table]) -> list[str]:
    stems = [PurePath(table.name.removesuffix(".gz")).stem for table in tables]
    counts = Counter(stems)
    return [stem if counts[stem] == 1 else f"{stem} {i}" for i, stem in enumerate(stems, 1)]


def _merge_columns(
    versions: list[pa.ChunkedArray], by_class: bool
) -> tuple[pa.ChunkedArray, int | None]:
    """Return each row's first non-blank value, and the first row where `versions` differ."""
    texts = [pc.utf8_trim_whitespace(_cast_to_text(cells)) for cells in versions]
    stacked = Column("", pa.chunked_array([part for text in texts for part in text.chunks]), None)
    codes = _encode_for_comparison(stacked, by_class).reshape(len(versions), -1)
    source, rows = np.argmax(codes >= 0, axis=0), np.arange(codes.shape[1])
    conflicts = np.flatnonzero(np.any((codes >= 0) & (codes != codes[source, rows]), axis=0))
    if not is_text(versions[0]) and len({cells.type for cells in versions}) == 1:
        texts = versions
    merged = pa.chunked_array([part for cells in texts for part in cells.chunks])
    return merged.take(source * len(rows) + rows), int(conflicts[0]) if len(conflicts) else None


def _encode_for_comparison(column: Column, by_class: bool) -> Array:
    """Return codes that are equal for equal values, and -1 for blanks."""
    if column.categories is None:
        return column.identities
    keys = [labels.get_class_key(name) for name in column.categories.names]
    known = labels.get_classes(column.categories)
    if by_class and (positive := labels.find_obvious_positive(known)):
        positive_keys = labels.find_positive_keys(known, positive)
        return labels.encode_states(column.categories, known, positive_keys)
    blank = set(keys) - known.keys() if by_class else {"(missing)"}
    key_indices = np.array([-1 if key in blank else keys.index(key) for key in keys])
    return key_indices[column.categories.codes]
