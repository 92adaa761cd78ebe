"""Renders the views as a Word document."""

from .document import render_word

__all__ = ["render_word"]
