"""A table's validated predictions, with the accounting of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.arrays import Array
from ..core.cohort import Cohort
from ..errors import Hint, InputError
from ..selection import NO_COLUMN, SCORE_FLAGS, Selection
from .covariates import CovariateSource
from .predictions import Predictions


@dataclass(frozen=True, eq=False, kw_only=True)
class Exclusion:
    reason: str  # holds no value from the data, so it can go into a report
    count: int  # the number of rows, weighted by the count column if there is one
    row_numbers: Array  # as the user's editor or spreadsheet shows them


@dataclass(frozen=True, kw_only=True)
class Flow:
    """One model's row accounting: `rows_read` is `rows_used` plus the exclusions' counts."""

    rows_read: int
    exclusions: tuple[Exclusion, ...]
    rows_used: int
    # None without an identifier column.
    patients_read: int | None = None
    patients_used: int | None = None

    @property
    def coverage(self) -> float:
        return self.rows_used / self.rows_read


@dataclass(frozen=True, kw_only=True)
class Notice:
    """A message about the input. `text` may quote the data, so exports never include it."""

    kind: str
    text: str
    model: str | None = None
    # True if the results may mislead, and False if the notice only records an action.
    warning: bool = True
    # The same fact with no value from any row. Exports print this, and omit a notice without it.
    export_text: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    name: str
    digest: str  # SHA-256 of the source's whole content
    selection: Selection  # with every inferred value filled in
    cohort: Cohort
    models: dict[str, Predictions]
    flows: dict[str, Flow]
    notices: tuple[Notice, ...] = ()
    # Each model's scores with the rows that have no outcome, where those are dated or have
    # another outcome. Ignore its labels.
    unlabelled_included: dict[str, Predictions] = field(default_factory=dict)
    # With several outcomes, a single-outcome dataset for each. The other fields then describe
    # `selection.outcome`. Read them through `split_outcomes`.
    outcomes: Mapping[str, Dataset] = field(default_factory=dict)
    # With several outcomes and an identifier, each table row's patient code, or -1 if unknown.
    identities: Array | None = None
    # The table's other columns, for the slice search.
    covariates: CovariateSource | None = None
    # For a lazy table, the engine in which its rows and other columns stayed.
    engine: str | None = None

    def split_outcomes(self) -> dict[str, Dataset]:
        """Return a single-outcome dataset by outcome name: only this one, unless it has several."""
        name = self.selection.outcome or self.selection.label or ""
        if not self.outcomes:
            return {name: self}
        own = replace(self, outcomes={}, selection=self.outcomes[name].selection)
        return {**self.outcomes, name: own}

    def merge_outcomes(self, parts: Mapping[str, Dataset], name: str) -> Dataset:
        """Return the inverse of `split_outcomes`, with the outcome `name` of `parts` in view."""
        selections = [part.selection for part in parts.values()]
        by_column: dict[str, Any] = {
            flag: tuple(dict.fromkeys(c for each in selections for c in getattr(each, flag)))
            for flag in SCORE_FLAGS
        }
        by_column["derivations"] = {**each.derivations for each in selections}
        by_column["recalibrations"] = tuple([*each.recalibrations for each in selections])
        selection = replace(parts[name].selection, outcomes=self.selection.outcomes, **by_column)
        return replace(parts[name], selection=selection, outcomes=parts)

    @property
    def has_outcomes(self) -> bool:
        """False for scores alone. The cohort's labels are then placeholders."""
        return self.selection.label != NO_COLUMN

    def require_outcomes(self) -> None:
        if not self.has_outcomes:
            raise InputError(
                t"This data has no outcomes, so it gives only volume, flag rate and score shift. "
                t"For anything else, choose the outcome column{Hint('label')}."
            )

    def get_predictions(self, model: str) -> Predictions:
        """Return the predictions of `model`, or raise `InputError` if there is no such model."""
        if model not in self.models:
            names = ", ".join(map(repr, self.models))
            raise InputError(f"{model!r} is not one of the score columns, which are {names}.")
        return self.models[model]
