"""Content that is independent of the output format. A plain string is a paragraph.

All text is literal: each renderer escapes it for its own format.
"""

# `dataclass` evaluates annotations, which would resolve the lazy imports.
from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, Self

lazy import pandas as pd

from ..core.estimate import Estimate
from ..core.metric import Style
from .elements import formats
lazy from .elements.plot import Plot


@dataclass(frozen=True)
class Heading:
    text: str
    # 1 is the document, 2 is a model or a section, and 3 is a part of either.
    level: int = 3


@dataclass(frozen=True)
class Labelled:
    """A paragraph or list item that starts with a bold `label`."""

    label: str
    text: str = ""

    def __str__(self) -> str:
        return f"{self.label} {self.text}"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str | Labelled]


@dataclass(frozen=True)
class EstimateCell:
    """Text such as "96.7% (94.4% to 98.1%)", or three numeric columns in a workbook."""

    estimate: Estimate
    style: Style = "percent"


@dataclass(frozen=True)
class FormattedCell:
    """`text` in a document. A workbook has `value`, and a column for each of `extras`."""

    text: str
    value: float | Estimate | None
    # By the suffix of the column's name.
    extras: Mapping[str, Any] = frozendict()


@dataclass(frozen=True)
class Table:
    """Rows of strings, numbers, None or the cells above. The first column names the row."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    _: KW_ONLY
    # The name of the sheet. An exported table without a title stays out of the workbook.
    title: str = ""
    # False keeps each row on one line of a terminal, whatever its width.
    wrap: bool = True
    # Whether a workbook rounds the estimates. With every digit of a sum over people, such as the
    # Brier score, a reader who knows the scores could solve for the outcomes.
    is_rounded: bool = False

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, *, wrap: bool = True) -> Self:
        rows = frame.astype("str").fillna("").to_numpy().tolist()
        return cls(list(frame.columns), rows, wrap=wrap)

    def format_rows(self) -> list[list[str]]:
        return [list(map(_format_cell, row)) for row in self.rows]

    def to_frame(self) -> pd.DataFrame:
        # Expanding each column separately keeps its limits beside it, whatever its first cell is.
        columns = [
            to_data_frame({name: row[index]} for row in self.rows)
            for index, name in enumerate(self.header)
        ]
        frame = pd.concat(columns, axis="columns")
        return frame.map(_round_float) if self.is_rounded else frame


@dataclass(frozen=True)
class Chart:
    """Text outputs skip a chart, so `build` defers importing Altair."""

    # The file name of the download, and the key in `Result.charts()`.
    key: str
    build: Callable[[], Plot]


type Block = str | Heading | Labelled | Bullets | Table | Chart


def to_table(table: Table | pd.DataFrame) -> Table:
    """Return a frame as a `Table`, in which a missing value is a blank cell."""
    if isinstance(table, Table):
        return table
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return Table(list(table.columns), rows)


def to_data_frame(records: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return a frame in which each estimate has the columns NAME, NAME_low and NAME_high."""

    def expand_cell(name: str, cell: Any) -> dict[str, Any]:
        if isinstance(cell, FormattedCell):
            extras = {f"{name}_{suffix}": value for suffix, value in cell.extras.items()}
            return expand_cell(name, cell.value) | extras
        cell = cell.estimate if isinstance(cell, EstimateCell) else cell
        if isinstance(cell, Estimate):
            return {name: cell.value, f"{name}_low": cell.low, f"{name}_high": cell.high}
        return {name: cell}

    return pd.DataFrame([{**expand_cell(*item) for item in row.items()} for row in records])


def _round_float(value: Any) -> Any:
    """Round to four decimals, or to four significant digits if that keeps more."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    return round(value, 4) if abs(value) >= 0.1 else float(f"{value:.4g}")


def _format_cell(cell: Any) -> str:
    match cell:
        case FormattedCell(text):
            return text
        case EstimateCell(estimate, style):
            return formats.format_with_interval(estimate, style)
        case Integral():
            return f"{cell:,}"
        case Real():
            return formats.format_each(cell, "{:,.6g}".format)
    return "" if cell is None else str(cell)
