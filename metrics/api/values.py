"""Parse option values, from the command line or from Python."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from ..errors import InputError, format_flag
from ..io.text import ensure_list, find_name, format_cell, format_list, quote_text
from .options import OPTIONS


def coerce_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `options` that are not None, each converted to its `Option.kind`."""
    coerced: dict[str, Any] = {}
    for name, value in options.items():
        if name not in OPTIONS:
            suggestions = get_close_matches(name, OPTIONS, 1)
            hint = (
                f"Did you mean {suggestions[0]}?"
                if suggestions
                else f"The options are {', '.join(OPTIONS)}."
            )
            raise InputError(f"There is no option {name!r}. {hint}")
        if value is None:
            continue
        match OPTIONS[name].kind:
            case "text":
                coerced[name] = _parse_text(name, value)
            case "number":
                coerced[name] = parse_number(name, value)
            case "whole":
                coerced[name] = parse_integer(name, value)
            case "flag":
                coerced[name] = bool(value)
            case "columns" if isinstance(value, bool):
                coerced[name] = value
            case _:
                coerced[name] = value if isinstance(value, Mapping) else ensure_list(value)
    return coerced


def parse_number(option: str, value: Any) -> float:
    """Parse `value` as a finite number. "95%" is 0.95."""
    text = str(value).strip().replace("−", "-")
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(
            f"{format_flag(option)} needs a number, such as 0.5, not {quote_text(text)}."
        )
    # 15 digits remove the rounding error of the division, so that 99.9% equals 0.999.
    return float(f"{number / 100:.15g}") if text.endswith("%") else number


def parse_integer(option: str, value: Any) -> int:
    if str(value).isdecimal() and len(str(value)) < 100:
        return int(value)
    if not (number := parse_number(option, value)).is_integer():
        raise InputError(f"{format_flag(option)} needs a whole number, not {value}.")
    return int(number)


def split_list(value: Any) -> list[Any]:
    """Return the items of a list, or of a string such as "40,60"."""
    if isinstance(value, str):
        return [part for part in value.split(",") if part.strip()]
    return ensure_list(value)


def match_choice(name: Any, known: Collection[str], description: str) -> str:
    """Return the item of `known` that equals `name`, ignoring case and spacing."""
    if (match := find_name(str(name), known)) is None:
        advice = f"Choose from {format_list(known, 30)}." if known else "There are none."
        raise InputError(f"{quote_text(str(name))} is not {description}. {advice}")
    return match


def parse_assignments(
    items: Any, known: Collection[str], description: str
) -> Iterator[tuple[str | None, Any]]:
    """Yield (name, value) from a mapping or from "NAME=VALUE" items. The name may be None.

    Names and values may contain "=", so an item is split only after a name in `known`.
    """
    if isinstance(items, Mapping):
        yield from (
            (match_choice(name, known, description), value) for name, value in items.items()
        )
        return
    for item in items or ():
        text = item if isinstance(item, str) else ""
        separators = reversed([i for i, character in enumerate(text) if character == "="])
        named = ((name, text[i + 1 :]) for i in separators if (name := find_name(text[:i], known)))
        yield next(named, (None, item))


def parse_named_assignments(
    option: str, items: Any, known: Collection[str], description: str
) -> Iterator[tuple[str, Any]]:
    """Yield what `parse_assignments` does, but raise for an item without a name."""
    for name, value in parse_assignments(items, known, description):
        if name is None:
            refuse_unknown_name(value, known, description)
            shape = OPTIONS[option].shape if option in OPTIONS else "COL=VALUE"
            raise InputError(f"{format_flag(option)} takes {shape}, not {quote_text(str(value))}.")
        yield name, value


def refuse_unknown_name(value: Any, known: Collection[str], description: str) -> None:
    if isinstance(value, str) and "=" in value:
        match_choice(value.partition("=")[0], known, description)


def _parse_text(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    if option.shape == "FILE":
        return value
    if not isinstance(value, str) and isinstance(value, Iterable):
        raise InputError(f"{name} takes one name or value, not a {type(value).__name__}.")
    text = format_cell(value)
    return match_choice(text, option.choices, f"a choice for {name}") if option.choices else text
