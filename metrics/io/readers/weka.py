"""Weka's prediction listings, in its plain-text and CSV forms."""

import csv
import re
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ..limits import LIMITS, check_shape, check_size
from ..source import MemorySource, build_text_column
from ..table import Contents, make_read_notice, name_columns
from ..text import format_list, quote_text

_HEADER = re.compile(r" *inst#[, ]+actual[, ]+predicted[, ]+error[, ]+(?P<rest>\w.*)")
_SECTION = re.compile(r"\s*==+ (.*?) ?==+")
_PLAIN_ROW = re.compile(
    r"(\d+) +(\?|\d+:.*?) +(\?|\d+:.*?) +(?:(\+) +)?([-*?\d.E, ]+?)(?: *\((.*)\))?"
)


def has_listing(head: bytes) -> bool:
    """Return whether a line of `head` is the header of a Weka prediction listing."""
    lines = head.splitlines() if b"inst#" in head else []
    return any(_HEADER.match(line.decode(errors="replace")) for line in lines)


def read_weka(data: bytes) -> Contents:
    """Read the listing in `data`, skipping the model and the evaluation printed around it."""
    check_size(len(data), LIMITS.document_bytes)
    lines = [line.decode().strip() for line in data.splitlines()]
    sections = (match[1] for line in lines if (match := _SECTION.match(line)))
    if len(titles := sorted({title for title in sections if title.startswith("Predictions")})) > 1:
        raise InputError(f"The Weka output holds {format_list(titles)}. Save one of them alone.")
    headers = enumerate(map(_HEADER.match, lines))
    header_index, header = next((index, match) for index, match in headers if match)
    is_csv = header[0].startswith("inst#,actual")
    score_name, *attributes = filter(None, re.split(r" *[,()] *", header["rest"]))
    score_name = score_name.removeprefix("probability ")

    rows: dict[int, list[str]] = {}
    is_in_listing = False
    for index, line in enumerate(lines):
        if _HEADER.match(line) or _SECTION.match(line):
            is_in_listing = bool(_HEADER.match(line))
        elif is_in_listing and line[:1].isdigit():
            if (row := _parse_row(line, is_csv, len(attributes))) is None:
                raise InputError(
                    f"Row {index + 1} is not a Weka prediction of a class: {quote_text(line)}. "
                    "Export the predictions again, in Weka's CSV format."
                )
            rows[index] = row
    names = ["inst#", "actual", "predicted", "error", score_name, *attributes]
    check_shape(len(lines), len(names))
    blank = [""] * len(names)
    grid = [rows.get(index, blank) for index in range(header_index + 1, len(lines))]
    contents = Contents(
        source=MemorySource(map(build_text_column, zip(*grid, strict=True))),
        columns=name_columns(names),
        kept_rows=np.array(list(rows), dtype=np.intp) - header_index - 1,
        first_row=header_index + 2,
        header_row=header_index + 1,
    )
    if sum(map(bool, lines)) == len(rows) + 1:
        return contents
    notices = [make_read_notice("Read Weka's predictions, and not its other text.")]
    return replace(contents, notices=notices)


def _parse_row(line: str, is_csv: bool, attribute_count: int) -> list[str] | None:
    if is_csv:
        # Weka quotes a name that holds a space or a comma after its index: 2:'very sick'.
        line = re.sub(r"(?<=,)(\d+:)'", r"'\1", line)
        cells = next(csv.reader([line], quotechar='"' if ',"' in line else "'", escapechar="\\"))
        end = len(cells) - attribute_count
        first, scores, attributes = cells[:4], list(filter(None, cells[4:end])), cells[end:]
        if end < 5:
            return None
    elif match := _PLAIN_ROW.fullmatch(line):
        first, scores = list(match.groups("")[:4]), re.split("[ ,]+", match[5])
        attributes = match[6].split(",", attribute_count - 1) if match[6] else []
    else:
        return None
    # An unknown class is written 1:?, and a star marks the predicted class's probability.
    first = [re.sub(r"^\d+:\?$", "?", cell) for cell in first]
    score = ", ".join(scores).replace("*", "")
    attributes = (attributes + [""] * attribute_count)[:attribute_count]
    return [*first, f"[{score}]" if len(scores) > 1 else score, *attributes]
