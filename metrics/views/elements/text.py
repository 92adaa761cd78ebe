"""Escapes user input for Markdown files and Streamlit widgets."""

import re

from ...errors import Message

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# The starts of what Streamlit turns into arrows, links and its logo even when they are escaped.
_STILL_SPECIAL = re.compile(
    r"(?<!\S)(?=(?:<?->|<-|--|[<>~]=)(?!\S)).|:(?=//|streamlit:)|\bwww(?=\.)|(?<=\w)@(?=\w)", re.I
)
# Only what Markdown could act on, so that "96.72% (CI: 94.36% - 98.11%)" stays readable as source.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=](?![\d.])", re.I
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?!\S)")


def escape_markdown(text: str) -> str:
    """Escape `text` so that a Markdown file shows it literally."""
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def escape_widget_text(text: str) -> str:
    """Escape `text` so that a Streamlit label or message shows it literally."""
    joined = _STILL_SPECIAL.sub("\\g<0>\N{WORD JOINER}", text)
    return _PUNCTUATION.sub(r"\\\1", " ".join(joined.splitlines()))


def format_message(text: str) -> str:
    """Return an error or notice for a widget, without its command-line options."""
    return escape_widget_text(Message(text).omit_hints())
