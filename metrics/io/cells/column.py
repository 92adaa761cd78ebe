"""One column, parsed on demand as numbers, categories or identifiers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array
from ...core.cohort import MISSING_GROUP
from ...dataset.normalization import normalize_value, normalize_whitespace
from ..limits import LIMITS
from ..text import format_cell, make_natural_sort_key
from .identifiers import encode_identifiers, has_repeats
from .numbers import Numbers, parse_numbers
from .vectors import parse_vectors

_PROBE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Categories:
    """Distinct values in natural order, with MISSING_GROUP last if any cell is blank."""

    codes: Array
    names: tuple[str, ...]
    counts: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class ColumnMetadata:
    """What a typed format declares about a column, beyond its cells."""

    # Category names from lowest to highest, including unused ones. Empty if no order is declared.
    declared_order: tuple[str, ...] = ()
    # SPSS, Stata and SAS value labels, by numeric code.
    value_labels: Mapping[float, str] = field(default_factory=dict)
    # In a joined table, a mask of the rows that the column's own file has.
    is_present: Array | None = field(default=None, compare=False)


class Column:
    def __init__(
        self,
        name: str,
        cells: pa.ChunkedArray,
        decimal_comma: bool | None,
        metadata: ColumnMetadata | None = None,
    ) -> None:
        self.metadata = metadata or ColumnMetadata()
        self.name = name
        self.cells = cells
        self.comma_hint = decimal_comma
        # By delimiter, the cached result of `findings.split_cells`.
        self.findings: dict[str, list[dict[str, str] | None]] = {}

    def mask_absent_rows(self, mask: Array) -> Array:
        """Return `mask` without the rows that a join added. In a sample, `mask` is unchanged."""
        is_present = self.metadata.is_present
        return mask if is_present is None or len(is_present) != len(mask) else mask & is_present

    @cached_property
    def encoded(self) -> tuple[Array, pa.Array]:
        """Each cell's code and the distinct values. A null has the code after the last."""
        return _encode_cells(self.cells)

    def get_text(self, index: int | np.integer) -> str:
        return normalize_whitespace(format_cell(self.cells[int(index)].as_py()))

    @cached_property
    def numbers(self) -> Numbers:
        numbers = parse_numbers(self.cells, decimal_comma=self.comma_hint)
        if pa.types.is_floating(self.cells.type) and not self.cells.null_count:
            # Share one buffer instead of holding the column twice.
            self.cells = pa.chunked_array([numbers.values])
        return numbers

    @cached_property
    def vectors(self) -> Array | None:
        """An (n, K) float array if each cell is a list of K numbers or missing (NaN), else None."""
        return parse_vectors(self.cells)

    @cached_property
    def categories(self) -> Categories | None:
        """The distinct values, each in its commonest spelling, or None above `LIMITS.levels`."""
        max_spellings = 4 * LIMITS.levels
        is_long = len(self.cells) > _PROBE_ROWS
        if is_long and len(_encode_cells(self.cells[:_PROBE_ROWS])[1]) > max_spellings:
            return None
        codes, values = _encode_cells(self.cells)
        if len(values) > max_spellings:
            return None
        is_float = pa.types.is_floating(values.type)
        values = values.to_numpy(zero_copy_only=False) if is_float else values.to_pylist()
        spellings = [normalize_whitespace(format_cell(v)) or MISSING_GROUP for v in (*values, None)]
        counts = np.bincount(codes, minlength=len(spellings))

        keys = [normalize_value(spelling) for spelling in spellings]
        name_of = {MISSING_GROUP: MISSING_GROUP}
        totals: dict[str, int] = {}
        for i in sorted(np.flatnonzero(counts), key=lambda i: (-counts[i], spellings[i])):
            name = name_of.setdefault(keys[i], spellings[i])
            totals[name] = totals.get(name, 0) + int(counts[i])
        if len(totals) > LIMITS.levels:
            return None
        names = sorted(totals, key=lambda n: (n == MISSING_GROUP, make_natural_sort_key(n)))
        code_of = {normalize_value(name): code for code, name in enumerate(names)}
        recode = np.array([code_of.get(key, 0) for key in keys], dtype=np.int16)
        category_counts = tuple(totals[name] for name in names)
        return Categories(pc.take(recode, codes).to_numpy(), tuple(names), category_counts)

    @cached_property
    def identities(self) -> Array:
        """A code per row, equal where the identifier is, and -1 where it is missing."""
        return encode_identifiers(self.cells)

    @cached_property
    def repeats(self) -> bool:
        """Whether any identifier occurs in more than one row."""
        return has_repeats(self.identities)

    @cached_property
    def distinct_count(self) -> int:
        """The number of distinct cells, which is a cheap upper bound on that of categories."""
        return len(_encode_cells(self.cells)[1])


def _encode_cells(cells: pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Return each cell's code and the distinct values. A null has the code after the last."""
    if pa.types.is_float16(cells.type):
        cells = cells.cast(pa.float32())
    # The chunks of a fresh encoding share one dictionary.
    is_encoded = pa.types.is_dictionary(cells.type)
    encoded = cells.unify_dictionaries() if is_encoded else cells.dictionary_encode()
    values = encoded.chunks[-1].dictionary
    dtype = np.int16 if len(values) < 2**15 else np.int32
    parts = [part.indices.cast(pa.int32()).fill_null(len(values)) for part in encoded.chunks]
    return np.concatenate([part.to_numpy() for part in parts], dtype=dtype), values
