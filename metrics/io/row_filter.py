"""Row accounting: which rows remain, and why the others were excluded."""

import numpy as np

from ..core.arrays import Array
from ..dataset.dataset import Exclusion
from .table import Table


class RowFilter:
    """A mask of the remaining rows. Each excluded row counts under its first reason only."""

    def __init__(self, table: Table, counts: Array | None, mask: Array | None = None) -> None:
        """`mask` selects the rows to account for; None selects all."""
        self.table = table
        self.counts = counts
        self.is_kept = np.ones(len(table), dtype=bool) if counts is None else counts > 0
        if mask is not None:
            self.is_kept &= mask
        self.rows_read = int(
            np.count_nonzero(self.is_kept) if counts is None else counts[self.is_kept].sum()
        )
        self.exclusions: list[Exclusion] = []
        self._steps: list[tuple[Array, str]] = []

    def exclude_rows(self, rows: Array, reason: str) -> None:
        if exclusions := self.describe_exclusion(rows, reason):
            self.exclusions += exclusions
            self._steps.append((rows, reason))
            self.is_kept &= ~rows

    def restrict_rows(self, mask: Array) -> RowFilter:
        """Return the same accounting for the rows in `mask` only."""
        restricted = RowFilter(self.table, self.counts, mask)
        for rows, reason in self._steps:
            restricted.exclude_rows(rows, reason)
        return restricted

    def describe_exclusion(self, rows: Array, reason: str) -> list[Exclusion]:
        indices = np.flatnonzero(rows & self.is_kept)
        if not len(indices):
            return []
        count = len(indices) if self.counts is None else int(self.counts[indices].sum())
        row_numbers = self.table.get_row_numbers(indices)
        return [Exclusion(reason=reason, count=count, row_numbers=row_numbers)]
