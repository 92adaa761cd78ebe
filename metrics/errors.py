"""User-facing errors, and messages that refer to options."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from string.templatelib import Template
from typing import Any, Self


def format_flag(option: str) -> str:
    """Return the command-line flag of the Python keyword `option`."""
    return "--" + option.replace("_", "-")


@dataclass(frozen=True)
class Hint:
    """The option that resolves the problem in a `Message`."""

    option: str
    # The command line's wording, in which "{}" is the flag.
    pattern: str = " ({})"

    def __str__(self) -> str:
        return self.pattern.format(format_flag(self.option))


class Message(str):
    """Text with `Hint`s, built from a t-string. Its string value is the command line's wording."""

    parts: tuple[str | Hint, ...]

    def __new__(cls, text: str | Template) -> Self:
        parts: list[str | Hint] = []
        for item in [text] if isinstance(text, str) else text:
            value = item if isinstance(item, str) else item.value
            if isinstance(value, Message | Template):
                parts += (value if isinstance(value, Message) else Message(value)).parts
            else:
                spec = getattr(item, "format_spec", "")
                parts.append(value if isinstance(value, Hint) else format(value, spec))
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(parts)
        return message

    def omit_hints(self) -> str:
        """Return the wording for an interface that has controls instead of options."""
        return "".join(part for part in self.parts if isinstance(part, str))


class InputError(ValueError):
    """Invalid input. The message names the offending value and the remedy."""

    def __init__(self, message: str | Template) -> None:
        self.message = Message(message)
        super().__init__(self.message)

    def __str__(self) -> Message:
        return self.message


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One possible interpretation of an ambiguous table."""

    description: str
    # The command-line arguments that select it, such as "--label event".
    option: str
    # The fields of `Selection` that select it.
    changes: Mapping[str, Any]


def build_reading(description: str, arguments: Iterable[str], **changes: object) -> Reading:
    return Reading(description=description, option=shlex.join(arguments), changes=changes)


class AmbiguousInputError(InputError):
    """The data supports several readings that give different numbers."""

    def __init__(self, question: str, readings: Sequence[Reading]) -> None:
        self.question, self.readings = question, tuple(readings)
        choices = "; ".join(f"{reading.description} ({reading.option})" for reading in readings)
        super().__init__(f"{question} Choose one: {choices}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.question, self.readings)
