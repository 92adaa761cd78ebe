"""The table's other columns, discretised for the slice search."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ..core.arrays import Array
from ..selection import Selection

type CovariateKind = Literal["category", "number", "date"]
type SkipReason = Literal["identifier", "text", "constant", "outcome", "score", "excluded"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Covariate:
    """One column as level codes. The first `ordered_count` levels are ordered.

    A code of `level_count` belongs to no level: its value is too rare to form a slice.
    """

    name: str
    kind: CovariateKind
    codes: Array
    level_count: int
    ordered_count: int = 0
    # The boundaries between the ordered levels of numbers, or of dates in days since 1970.
    edges: tuple[float, ...] = ()
    # By code, the value of each level that holds only one.
    values: Mapping[int, str] = field(default_factory=dict)
    # Whether every number is an integer.
    is_whole: bool = False
    # How a patient or stay whose rows differ gets one level.
    roll_up: Literal["highest", "earliest"] | None = None


class CovariateSource(Protocol):
    """The interface of the table behind a dataset."""

    @property
    def table(self) -> Any: ...

    def screen_columns(self, selection: Selection) -> dict[str, SkipReason | None]:
        """Return each column without a role, and why its name or a sample excludes it, if so."""

    def read_covariates(
        self, names: Sequence[str], selection: Selection, rows: Array | None, people: Array | None
    ) -> Iterator[Covariate | SkipReason]:
        """Discretise `names` at the table `rows`. `people` is each row's share of a person."""
