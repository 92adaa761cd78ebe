"""Renders blocks as Markdown."""

from collections.abc import Callable, Iterable

from ..views.blocks import Block, Bullets, Heading, Labelled, Table
from ..views.elements.text import escape_markdown
from .terminal import escape_control_characters


def _escape_for_console(text: str) -> str:
    return escape_markdown(escape_control_characters(text.strip()))


def render_markdown(
    blocks: Iterable[Block], escape: Callable[[str], str] = _escape_for_console
) -> str:
    """Return Markdown in which all text has passed through `escape`. Charts are skipped."""

    def render_row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    def render_block(block: Block) -> str:
        match block:
            case str():
                return escape(block)
            case Heading(text, level):
                return f"{'#' * level} {escape(text)}"
            case Labelled(label, text):
                return f"**{escape(label)}** {escape(text)}".rstrip()
            case Bullets(items):
                return "\n".join(f"- {render_block(item)}" for item in items)
            case Table(header):
                rule = "|" + "---|" * len(header)
                return "\n".join([render_row(header), rule, *map(render_row, block.format_rows())])
        return ""

    return "\n\n".join(filter(None, map(render_block, blocks))) + "\n"
