"""The rows behind a cell of the matrix, as a table to read or download."""

from collections.abc import Sequence

lazy import pandas as pd
lazy import pyarrow as pa

from ..analyses.cases import Order, Rows, get_case_rows
from ..core.arrays import Array
from ..dataset.analysis import Analysis
from ..io.schema.roles import get_assigned_columns
lazy from ..io.cells.numbers import parse_numbers

MEANINGS = {
    "fn": "Positive, but cleared by the model.",
    "fp": "Negative, but flagged by the model.",
    "tp": "Positive, and flagged by the model.",
    "tn": "Negative, and cleared by the model.",
}
ORDERS: dict[Order, str] = {"confident": "Most confident first", "nearest": "Nearest the threshold"}
_MAX_UNUSED_COLUMNS = 15
# Longer text does not fit a cell of the table.
_MAX_CELL_LENGTH = 80
# A leading zero or more digits than a float keeps: such a value is a code, not a number.
_CODE = r"\s*(?:0[0-9]|[0-9]{16})"

# No leading zero and no more whole digits than Excel keeps, so that no identifier changes.
_NUMBER = r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+(?:[eE][+-]?[0-9]{1,2})?|[eE]-[0-9]{1,2})?)?"


def select_leading_columns(analysis: Analysis, columns: Sequence[str]) -> list[str]:
    """Return the assigned columns and the first few others. Each costs a read of a Parquet file."""
    selection = analysis.dataset.selection
    used = set(get_assigned_columns(selection))
    used.update(*(derivation.columns for derivation in selection.derivations.values()))
    others = [name for name in columns if name not in used][:_MAX_UNUSED_COLUMNS]
    return [name for name in columns if name in used or name in others]


def build_case_table(
    analysis: Analysis, table: Rows, entries: Array, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the row number, identifier, outcome and score, then the other columns unchanged."""
    cases = get_case_rows(analysis.dataset, analysis.model, table, entries, columns)
    source = analysis.model_scores.source
    selection, scores = analysis.dataset.selection, [source.name if source else analysis.model]
    if selection.model_column:
        scores = [selection.model_column, *(selection.scores or ())]
    first = [name for name in (selection.id, selection.label, *scores, selection.count) if name]
    frame = cases.rows[list(dict.fromkeys([*first, *cases.rows.columns]))].reset_index(drop=True)
    added = {"Row": cases.rows.index.to_numpy()}
    if selection.unit != "row":
        added[f"{selection.unit.capitalize()}’s score"] = cases.scores
    elif source or selection.logits or selection.derivations.keys() & set(scores):
        added["Score used"] = cases.scores
    for index, (name, values) in enumerate(added.items()):
        while name in frame.columns:
            name += " (added)"
        frame.insert(index, name, values)
    return frame


def convert_numeric_columns(frame: pd.DataFrame, keep_as_text: str | None = None) -> pd.DataFrame:
    """Convert text columns that hold only plain numbers, so that Excel can sum and sort them."""
    converted = frame.copy()
    for name, column in frame.items():
        if name != keep_as_text and column.dtype == "str":
            text = column.fillna("")
            if text.str.fullmatch(_NUMBER).all():
                converted[name] = text.mask(text == "").astype(float)
    return converted


def parse_sortable_columns(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Parse the text columns that hold numbers in any notation, so that they sort as numbers.

    Also return a format for each column of floats that shows all of its digits.
    """
    parsed, number_formats = frame.copy(), dict.fromkeys(frame.select_dtypes("float64"), "%s")
    for name, column in frame.items():
        if column.dtype == "str" and not column.str.match(_CODE).any():
            numbers = parse_numbers(pa.table(column.to_frame("cells"))["cells"])
            if not len(numbers.unreadable) and pd.notna(numbers.values).any():
                parsed[name] = numbers.values
                number_formats[name] = "%s%%" if numbers.percent else "%s"
    return parsed, number_formats


def find_long_text_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns with text that is too long for a cell, or has several lines."""
    pattern = rf"\n|.{{{_MAX_CELL_LENGTH + 1}}}"
    return [name for name in frame.select_dtypes("str") if frame[name].str.contains(pattern).any()]


def describe_extent(analysis: Analysis, first: int, last: int, total: int) -> str:
    """Describe which entries are displayed, and what one entry represents."""
    selection, span = analysis.dataset.selection, f"{first:,} to {last:,} of {total:,}"
    if selection.unit != "row":
        return f"{selection.unit.capitalize()}s {span}, each with all of their rows that were used."
    if selection.count:
        return f"Rows {span}. Each stands for the number of cases in “{selection.count}”."
    return f"Rows {span}."
