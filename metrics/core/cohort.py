"""The row columns that all models share: labels, sampling design and groups."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from .arrays import Array, take_optional
from .design import Design

MISSING_GROUP = "(missing)"


@dataclass(frozen=True, eq=False)
class Grouping:
    """One attribute: a small non-negative code for each row, and each code's name."""

    codes: Array
    names: tuple[str, ...]

    def take(self, index: Array | slice) -> Grouping:
        return Grouping(self.codes[index], self.names)


@dataclass(frozen=True, eq=False, kw_only=True)
class Cohort:
    labels: Array  # bool; True is the positive class
    design: Design = field(default_factory=Design)
    groups: dict[str, Grouping] = field(default_factory=dict)
    sites: Grouping | None = None
    folds: Grouping | None = None
    # Each row's index in the source table. None when that is 0, 1, 2 and so on.
    rows: Array | None = None
    # The clock time of each entry's first row, as datetime64 with NaT where blank.
    dates: Array | None = None
    # For stays, the clock time of each one's last usable row.
    end_dates: Array | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def size(self) -> int:
        """The number of observed units."""
        return self.design.count_units(len(self))

    @cached_property
    def total(self) -> float:
        """The estimated number of units, which is `size` without sampling weights."""
        return float(self.design.get_row_totals(len(self)).sum())

    @cached_property
    def people(self) -> int:
        """The number of distinct patients if they repeat, and otherwise `size`."""
        return self.design.count_people(len(self))

    def drop_unique_patients(self) -> Self:
        """Return the cohort without clusters if no patient repeats."""
        return replace(self, design=self.design.drop_unique_clusters())

    def take(self, index: Array) -> Self:
        """Return the rows at the integer `index`."""
        return replace(
            self.take_outcomes(index),
            groups={name: grouping.take(index) for name, grouping in self.groups.items()},
            sites=self.sites and self.sites.take(index),
            folds=self.folds and self.folds.take(index),
            rows=index if self.rows is None else self.rows[index],
            dates=take_optional(self.dates, index),
            end_dates=take_optional(self.end_dates, index),
        )

    def take_outcomes(self, index: Array | slice) -> Self:
        """Return only the labels and design of the rows at `index`, which may be a mask."""
        return type(self)(labels=self.labels[index], design=self.design.take(index))
