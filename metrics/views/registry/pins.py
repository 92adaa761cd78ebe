"""The pinned thresholds of all models."""

from collections.abc import Iterator

from ...analyses.threshold_selection import OperatingPoint, compute_pinned_points
from ..blocks import Block, Heading, Table
from ..elements import formats
from ..view import Query, View
from .common import POINT_KEYS, RATES, build_cells, get_label


def _compute_pins(query: Query) -> dict[str, OperatingPoint]:
    return compute_pinned_points(query.analysis.dataset, query.analysis.settings)


def _describe_pins(query: Query) -> Iterator[Block]:
    rows = [
        (name, pin.model, formats.format_threshold(pin.threshold), *build_cells(pin.estimates))
        for name, pin in _compute_pins(query).items()
    ]
    if rows:
        yield Heading("Pinned thresholds", 2)
        yield Table(("Name", "Model", "Threshold", *map(get_label, RATES)), rows)


VIEW = View(
    name="pins",
    scope="dataset",
    serialize=lambda query: {"pins": _compute_pins(query)},
    json_keys=POINT_KEYS,
    describe=_describe_pins,
)
