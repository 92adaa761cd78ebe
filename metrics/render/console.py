"""Standard streams, progress and exit statuses, for the command and the server process."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from ..errors import InputError
from .terminal import escape_control_characters

EXIT_BAD_INPUT, EXIT_INTERRUPTED = 2, 130
_ASCII = {"−": "-", "–": "-", "×": "x", "≥": ">=", "≤": "<=", "₂": "2", "∞": "inf", "±": "+/-"}


def _transliterate_error(error: Any) -> tuple[str, int]:
    characters = error.object[error.start : error.end]
    return "".join(_ASCII.get(char) or ascii(char)[1:-1] for char in characters), error.end


codecs.register_error("transliterate", _transliterate_error)


def run_command(command: Callable[[], int]) -> int:
    """Return the exit status of `command`, and report expected errors without a traceback."""
    try:
        return command()
    except InputError as error:
        print_message(f"thresholdlab: {error}")
    except MemoryError:
        print_message("thresholdlab: Out of memory. Summarise the rows, and use --count.")
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return EXIT_BAD_INPUT


def write_text(text: str, stream: TextIO | None, *, as_file: bool = False) -> None:
    """Write `text` to `stream`. With `as_file`, a redirected stream gets UTF-8 in any locale."""
    if stream is None:
        return
    try:
        if as_file and not stream.isatty() and hasattr(stream, "buffer"):
            stream.buffer.write(text.encode(errors="transliterate"))
        else:
            encoding = stream.encoding or "utf-8"
            lines = map(escape_control_characters, text.replace("\r\n", "\n").split("\n"))
            stream.write("\n".join(lines).encode(encoding, "transliterate").decode(encoding))
        stream.flush()
    except OSError as error:
        # Python flushes again at exit, which would raise the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError) and stream is not sys.stderr:
            raise InputError(f"Cannot write the results: {error.strerror}.") from None


def print_message(message: str) -> None:
    """Write one line to standard error."""
    write_text(escape_control_characters(message) + "\n", sys.stderr)


def read_sources(paths: list[str]) -> list[Any]:
    """Return `paths`, with "-" replaced by the bytes of standard input."""
    return [sys.stdin.buffer.read() if path == "-" and sys.stdin else path for path in paths]


@contextmanager
def show_progress(title: str = "Loading") -> Iterator[Callable[[float, str], None] | None]:
    """Yield a callback that updates a transient bar, or None if stderr is not a terminal.

    Until the first call, the bar is indeterminate and shows `title` with the elapsed time.
    """
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    # Descriptions contain file and column names, which must not be parsed as markup.
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape_control_characters(title), total=None)

        def update_bar(fraction: float, description: str) -> None:
            # Reading and preparing each end at 1, which would stop the elapsed time.
            text = escape_control_characters(description)
            bar.update(task, total=1, completed=min(fraction, 0.99), description=text)

        yield update_bar
