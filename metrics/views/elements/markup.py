"""An HTML builder that escapes text by default. Array values follow the slider."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from ...core.arrays import Array

_VOID = {"br", "col", "hr", "img", "input", "meta"}


class Raw(str):
    """Trusted markup, which is not escaped. It must never contain user input."""


@dataclass(frozen=True, eq=False)
class Tag:
    name: str
    children: tuple[Any, ...]
    attributes: Mapping[str, Any]

    def to_html(self, at: int = 0) -> str:
        """Return static markup, with the values at stop index `at`."""
        return Writer(at, slots=None).write_node(self)


@dataclass(frozen=True, eq=False)
class Deferred:
    """Markup that is built when it is written, so that its chart can render in the meantime."""

    build: Callable[[], Tag | Raw]


def tag(name: str, classes: str = "", /, *children: Any, **attributes: Any) -> Tag:
    """Create an element. A child or attribute that is an array has one string for each stop.

    Children may be tags, strings, arrays, None or lists of these. Underscores in attribute names
    become hyphens, and `style` is a mapping such as {"--x": positions}.
    """
    normalized = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items()}
    return Tag(name, tuple(_flatten_children(children)), {"class": classes or None, **normalized})


def div(classes: str = "", /, *children: Any, **attributes: Any) -> Tag:
    return tag("div", classes, *children, **attributes)


def span(classes: str = "", /, *children: Any, **attributes: Any) -> Tag:
    return tag("span", classes, *children, **attributes)


@dataclass
class Writer:
    """Serialises tags at stop index `at`, and collects the varying arrays in `slots`."""

    at: int
    slots: list[Array] | None = field(default_factory=list)

    def write_node(self, node: Any) -> str:
        if isinstance(node, Deferred):
            node = node.build()
        if isinstance(node, np.ndarray) and self._is_varying(node):
            node = span("", node)
        if not isinstance(node, Tag):
            return node if isinstance(node, Raw) else escape(self._get_value(node))
        bindings: dict[str, list[int | str]] = {}

        def bind_value(target: str, *pieces: Any) -> str:
            if any(map(self._is_varying, pieces)):
                bindings[target] = list(map(self._encode_piece, pieces))
            return escape("".join(map(self._get_value, pieces)))

        parts = [node.name]
        for name, value in node.attributes.items():
            if isinstance(value, Mapping):
                rules = ";".join(
                    f"{key}:{bind_value(f'style.{key}', item)}" for key, item in value.items()
                )
                parts.append(f'{name}="{rules}"')
            elif value is not None and value is not False:
                parts.append(name if value is True else f'{name}="{bind_value(name, value)}"')
        if any(isinstance(child, Tag | Raw | Deferred) for child in node.children):
            content = "".join(map(self.write_node, node.children))
        else:
            # One text node costs less layout and paint than a span for each array.
            content = bind_value("text", *node.children)
        if bindings:
            parts.append(f'data-live="{escape(json.dumps(bindings, separators=(",", ":")))}"')
        return f"<{' '.join(parts)}>" + ("" if node.name in _VOID else f"{content}</{node.name}>")

    def _encode_piece(self, piece: Any) -> int | str:
        """Return the index of a new slot for a varying `piece`, or else its constant text."""
        if self.slots is None or not self._is_varying(piece):
            return self._get_value(piece)
        self.slots.append(piece)
        return len(self.slots) - 1

    def _is_varying(self, value: Any) -> bool:
        if self.slots is None or not isinstance(value, np.ndarray) or value.size < 2:
            return False
        return bool(value[0] != value[-1] or (value != value[0]).any())

    def _get_value(self, value: Any) -> str:
        if isinstance(value, np.ndarray):
            return str(value.item() if value.size == 1 else value[self.at])
        return str(value)


def _flatten_children(children: Iterable[Any]) -> Iterator[Any]:
    for child in children:
        if isinstance(child, list | tuple | Iterator):
            yield from _flatten_children(child)
        elif child is not None:
            yield child
