"""Renders blocks as plain text for a terminal."""

import io
import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

lazy import rich.table
lazy from rich.cells import cell_len, set_cell_size
lazy from rich.console import Console
lazy from rich.text import Text

lazy from ..views.blocks import Block, Bullets, Heading, Labelled, Table

_MAX_LINE_WIDTH = 100
_MIN_TERMINAL_WIDTH = 40
_PADDING = 2
# A column is never wrapped to less than this. The table is split instead.
_MIN_WRAPPED_WIDTH = 20
# Control characters, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SPACE_BEFORE_INTERVAL = re.compile(r" (?=\([^(]+ (?:to|-) [^(]+\)$)")
# The header, followed by the cells.
type Column = Sequence[str]


def escape_control_characters(text: str) -> str:
    """Replace the characters that a terminal would interpret with Python's escape sequences."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def render_terminal(blocks: Iterable[Block]) -> str:
    """Return text that fits the terminal, or COLUMNS if that is set. Charts are skipped."""
    width = max(shutil.get_terminal_size((_MAX_LINE_WIDTH, 0)).columns, _MIN_TERMINAL_WIDTH)
    lines: list[str] = []
    for block in blocks:
        match block:
            case Heading(text, level):
                title = _wrap_text(text, width, indent=0)
                lines += ["", *title, ("-" if level > 2 else "=") * max(map(cell_len, title))]
            case Table():
                follows_paragraph = bool(lines and lines[-1].strip("=-"))
                lines += [*[""] * follows_paragraph, *_render_table(block, width), ""]
            case Bullets(items):
                lines += [line for item in items for line in _wrap_text(f"- {item}", width)]
            case str() | Labelled():
                lines += _wrap_text(str(block), width)
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip("\n") + "\n"


def _wrap_text(text: str, width: int, indent: int = _PADDING) -> list[str]:
    text, width = escape_control_characters(text), min(width, _MAX_LINE_WIDTH)
    lines = textwrap.wrap(text, width, subsequent_indent=" " * indent, break_on_hyphens=False)
    return lines or [""]


def _render_table(table: Table, width: int) -> Iterator[str]:
    cells = zip(table.header, *table.format_rows(), strict=True)
    columns = [list(map(escape_control_characters, column)) for column in cells]
    widths = list(map(_measure_column, columns))
    fits_width = sum(widths) + _PADDING * len(widths) <= width
    if fits_width or not table.wrap:
        # rich.table is slow, and is needed only to wrap cells.
        for row in zip(*columns, strict=True):
            padded = map(set_cell_size, row, widths, strict=True)
            yield "".join(" " * _PADDING + cell for cell in padded).rstrip()
        return
    columns = [[_SPACE_BEFORE_INTERVAL.sub("\n", cell) for cell in c] for c in columns]
    for part in _split_columns(columns, width):
        yield from (*_render_columns(part, width), "")


def _measure_column(column: Column) -> int:
    return max(cell_len(line) for cell in column for line in cell.split("\n"))


def _split_columns(columns: Sequence[Column], width: int) -> list[list[Column]]:
    """Split `columns` into tables that fit `width`, each of which repeats the first column."""
    parts = [list(columns[:2])]
    for column in columns[2:]:
        widths = [min(_measure_column(c), _MIN_WRAPPED_WIDTH) for c in (*parts[-1], column)]
        if sum(widths) + _PADDING * len(widths) > width:
            parts.append([columns[0]])
        parts[-1].append(column)
    return parts


def _render_columns(columns: Sequence[Column], width: int) -> list[str]:
    # Text objects are literal, whereas rich would parse markup and emoji codes in strings.
    header, *rows = zip(*(map(Text, column) for column in columns), strict=True)
    table = rich.table.Table(box=None, padding=(0, 0, 0, _PADDING))
    for text in header:
        table.add_column(text, overflow="fold")
    for row in rows:
        table.add_row(*row)
    output = io.StringIO()
    Console(file=output, width=width, color_system=None, force_jupyter=False).print(table)
    return [line.rstrip() for line in output.getvalue().splitlines()]
