"""Rows that were exported twice, as opposed to rows that are equal by chance."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from ..core.arrays import Array, split_blocks
from ..dataset.dataset import Notice
from ..selection import Selection
from . import vocabulary
from .schema.profile import get_profiles
from .schema.roles import get_assigned_columns
from .table import Table
from .text import format_count, format_row_list

_MAX_KEY_COUNT = 5_000
_BLOCK_SIZE = 1 << 20
# Below this share of rows, scattered copies may be different cases with equal predictors.
_MIN_SHARE = 0.1


def build_duplicate_notices(
    table: Table, selection: Selection, scores: Array, rows: Array | None
) -> Iterator[Notice]:
    """Yield a notice if some of `rows` (None for all), which have `scores`, are duplicates."""
    if selection.count:
        return
    names = [n for n in table.columns if vocabulary.is_identifier(n) and not vocabulary.is_group(n)]
    names = [name for name in names if not get_profiles(table)[name].is_fractional]
    identifier = selection.id or next(iter(names), None)
    if not (table.get_column(identifier).repeats if identifier else _has_many_decimals(scores)):
        return

    def hash_rows(part: slice) -> Array:
        hashed = scores[part].astype(float).view(np.uint64)
        if identifier:
            identities = table.get_column(identifier).identities
            hashed *= np.uint64(0x9E3779B97F4A7C15)
            hashed += identities[part if rows is None else rows[part]].view(np.uint32)
        return hashed

    ordered = np.sort(hash_rows(slice(None)))
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    # A tree's leaves hold any number of cases, whereas a second export makes pairs.
    if not len(shared) or (not identifier and np.any(shared[1:] == shared[:-1])):
        return
    keys = pa.array(shared[:_MAX_KEY_COUNT])
    parts = split_blocks(len(scores), at_least=_BLOCK_SIZE)
    suspects = np.flatnonzero(np.concatenate([pc.is_in(hash_rows(part), keys) for part in parts]))
    is_partial = len(shared) > _MAX_KEY_COUNT or len(suspects) > 2 * _MAX_KEY_COUNT
    suspects = suspects[: 2 * _MAX_KEY_COUNT]
    frame = table.get_rows(suspects if rows is None else rows[suspects])
    copies = frame.index[frame.duplicated()]
    if not len(copies):
        return
    if not identifier and frame.duplicated(keep=False).mean() < 0.9:
        # Rows that differ share scores too, so the model has ties.
        return
    # With no date or other detail, a patient's visits are equal whenever their scores tie.
    is_visit = (
        vocabulary.is_patient(identifier or "")
        and not vocabulary.is_weak_patient(identifier or "")
        and len(table.columns) <= len(get_assigned_columns(selection))
    )
    if is_visit and len(np.unique(scores)) < (len(scores) - len(shared)) / 2:
        return
    # Only `keys` were examined, so scale their copies up to all shared hashes.
    is_frequent = len(copies) * len(shared) / len(keys) >= _MIN_SHARE * len(scores)
    if (is_visit or not identifier) and not (is_frequent or _has_repeated_run(frame)):
        return
    yield Notice(
        kind="duplicates",
        text=f"{'At least ' if is_partial else ''}{format_count(len(copies), 'row')} "
        f"{'repeats' if len(copies) == 1 else 'repeat'} an earlier row in every column: "
        f"{format_row_list(copies)}. All were kept. Check whether they were exported twice.",
        export_text="Some rows repeat an earlier row in every column. All were kept.",
    )


def _has_repeated_run(frame: pd.DataFrame) -> bool:
    """Return whether two consecutive rows recur in order, which chance ties seldom do."""
    hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    pairs = np.column_stack([hashes[:-1], hashes[1:]])[np.diff(frame.index) == 1]
    return len(np.unique(pairs, axis=0)) < len(pairs)


def _has_many_decimals(scores: Array) -> bool:
    """Return whether scores have so many decimals that two rows would seldom share one."""
    probe = scores[:1000].astype(float)
    probe = probe[np.abs(probe) < 1e9]
    decimals = max(3, int(2 * np.log10(len(scores))))
    return 2 * int(np.count_nonzero(np.round(probe, decimals) != probe)) > len(probe)
