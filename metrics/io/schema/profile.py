"""What a sample of rows shows about each column."""

import re
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ...core.arrays import Array
from .. import vocabulary
from ..cells import labels
from ..cells.column import Column
from ..cells.missing_codes import detect_score_codes, is_in_unit_interval, mask_codes
from ..limits import LIMITS
from ..table import Table
from ..times import get_filled_cells, holds_dates
from .roles import ROLES

MAX_CLASS_COUNT = 20
_FOLD_VALUE = re.compile(r"(?i)(fold|resample|bootstrap|repeat|rep|split|slice|cv)[ _.-]?\d.*")


class ColumnProfile:
    """Properties of a sampled column, each computed on first use."""

    def __init__(self, column: Column) -> None:
        self.column, self.name = column, column.name

    @cached_property
    def values(self) -> Array:
        """The numbers, with NaN for text, infinities and missing-value codes."""
        values = self.column.numbers.values.astype(float)
        values[np.isinf(values)] = np.nan
        return mask_codes(values, detect_score_codes(values)[0])

    @cached_property
    def is_numeric(self) -> bool:
        numbers = self.column.numbers
        return int(np.isfinite(numbers.values).sum()) >= max(1, len(numbers.unreadable))

    @cached_property
    def is_fractional(self) -> bool:
        return self.is_numeric and not self.column.numbers.are_whole

    @cached_property
    def is_probability(self) -> bool:
        if self.column.numbers.percent:
            return self.is_numeric
        return self.is_fractional and is_in_unit_interval(self.values)

    @cached_property
    def vectors(self) -> Array | None:
        return None if self.is_numeric else self.column.vectors

    @cached_property
    def level_count(self) -> float:
        """The number of distinct values; infinite above `LIMITS.levels`."""
        categories = self.column.categories if self.column.distinct_count <= LIMITS.levels else None
        return len(categories.names) if categories else np.inf

    @cached_property
    def classes(self) -> dict[str, str]:
        """The known classes by key. Empty for fractions, lists and columns with many values."""
        if not self.column.numbers.are_whole or self.column.distinct_count > 4 * MAX_CLASS_COUNT:
            return {}
        classes = labels.get_known_classes(self.column, None)
        return classes if len(classes) <= MAX_CLASS_COUNT and self.vectors is None else {}

    @cached_property
    def codes(self) -> Array:
        """An index into `classes` for each row, or -1. Synonyms such as Y and Yes share one."""
        if not self.classes:
            return np.full(len(self.column.cells), -1)
        assert self.column.categories is not None
        indices = {
            key: int(bool(labels.get_truth(key))) if self.is_yes_no else index
            for index, key in enumerate(self.classes)
        }
        return labels.map_classes(self.column.categories, indices)

    @cached_property
    def is_yes_no(self) -> bool:
        return labels.is_yes_no(self.classes)

    @cached_property
    def is_fold(self) -> bool:
        """Whether the column names the folds or repeats of a resampling scheme."""
        # Counting levels is slow, so a wide table's numeric columns are ruled out first.
        is_named = vocabulary.is_fold(self.name)
        if self.is_fractional or (self.is_numeric and not is_named):
            return False
        levels = self.column.categories if self.level_count <= LIMITS.levels else None
        return levels is not None and (is_named or all(map(_FOLD_VALUE.fullmatch, levels.names)))

    @property
    def can_be_key(self) -> bool:
        """Whether the column may help to identify a case."""
        if vocabulary.is_identifier(self.name) or vocabulary.is_unnamed(self.name):
            return not self.is_fractional
        return self.is_fold or vocabulary.is_document(self.name)

    @property
    def can_be_label(self) -> bool:
        return bool(self.classes) or vocabulary.get_label_rank(self.name) is not None

    @property
    def can_be_score(self) -> bool:
        is_readable = self.is_numeric or bool(self.classes) or self.vectors is not None
        return is_readable or vocabulary.is_model(self.name)

    @property
    def can_be_group(self) -> bool:
        return self.is_numeric or self.level_count <= LIMITS.levels

    @property
    def can_be_identifier(self) -> bool:
        return not self.is_fractional or vocabulary.is_identifier(self.name)

    @property
    def can_be_count(self) -> bool:
        return (self.is_numeric and not self.is_fractional) or vocabulary.is_count(self.name)

    @property
    def can_be_model_column(self) -> bool:
        is_named = vocabulary.is_model_name(self.name) and not self.is_fractional
        return is_named or 2 <= self.level_count <= LIMITS.models

    @cached_property
    def is_date(self) -> bool:
        return holds_dates(self.column)

    @property
    def can_be_time(self) -> bool:
        if self.is_date:
            return True
        # A rare event may have no time in the sample.
        is_blank = get_filled_cells(self.column).null_count == len(self.column.cells)
        return vocabulary.is_time(self.name) and (self.is_numeric or is_blank)

    @property
    def can_be_filter(self) -> bool:
        return self.level_count <= (MAX_CLASS_COUNT if self.is_fractional else LIMITS.levels)


_PROFILES: WeakKeyDictionary[Table, dict[str, ColumnProfile]] = WeakKeyDictionary()


def get_profiles(table: Table) -> dict[str, ColumnProfile]:
    """Return the profile of each column of `table`, by name."""
    if table not in _PROFILES:
        _PROFILES[table] = {name: ColumnProfile(column) for name, column in table.sample.items()}
    return _PROFILES[table]


def find_candidates(table: Table) -> dict[str, tuple[str, ...]]:
    """Return the columns that could fill each role, by its field, and those for "filters"."""
    requirements = {field: role.requirement for field, role in ROLES.items()}
    return {
        field: tuple(name for name, p in get_profiles(table).items() if getattr(p, requirement))
        for field, requirement in (requirements | {"filters": "can_be_filter"}).items()
    }
