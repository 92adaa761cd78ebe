"""Parses the options of one `evaluate` run, which are not part of the settings."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..io.text import ensure_list
from . import values
from .options import DETAILS, RATES
from .retesting import parse_test_options


def parse_rate(name: Any) -> Any:
    return values.match_choice(str(name).replace("-", "_"), RATES, "a rate to equalise")


def _parse_details(names: Any) -> list[str]:
    choices = (*DETAILS, "all")
    return [values.match_choice(n, choices, "a part to show") for n in ensure_list(names)]


# The parser of each option. The test data is parsed when it is read.
QUERY_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "show": _parse_details,
    "require": ensure_list,
    "match": parse_rate,
    "what_if": parse_rate,
    "test_on": lambda source: source,
    "test_filter": lambda filters: filters,
    "test_option": parse_test_options,
    "resamples": partial(values.parse_integer, "resamples"),
    "margin": partial(values.parse_number, "margin"),
}


def parse_query_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Parse values from a shell or from Python, and drop those that are None."""
    parsed = {}
    for key, value in options.items():
        if value is not None:
            name = values.match_choice(key, QUERY_OPTIONS, "an option")
            parsed[name] = QUERY_OPTIONS[name](value)
    return parsed
