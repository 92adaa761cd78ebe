"""Buttons for pinned thresholds, and the trade between two thresholds in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...analyses.workload import WorkloadProjection
from ...core.arrays import Array
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..workload import format_average
from .frame import build_button, emphasize_text

_WEEKS_PER_YEAR = 52


def build_pins(
    indices: Mapping[str, int],
    stops: Array,
    stop_labels: Array,
    projection: WorkloadProjection,
    *,
    is_locked: bool,
) -> Tag | None:
    """Return a button and a trade sentence for each pin. `indices` maps its name to its stop.

    The script displays the sentence of the pin that the threshold left last.
    """
    if not indices or len(stops) < 2:
        return None
    stop_indices, buttons = np.arange(len(stops)), []
    sentences: list[Tag] = []
    for name, index in indices.items():
        is_selected = stop_indices == index
        buttons.append(
            build_button(
                "pr-pin",
                span("pr-name", name),
                span("pr-threshold", stop_labels[index]),
                data_goto=repr(float(stops[index])),
                aria_pressed=formats.select_text(is_selected, "true", "false"),
                title=name,
                disabled=is_locked,
            )
        )
        # At its own stop, a pin is compared with the first pin at another stop.
        other = next((key for key, value in indices.items() if value != index), name)
        baseline = np.where(is_selected, indices[other], index)
        names = formats.select_text(is_selected, other, name)
        content = span(
            "",
            span("pr-baseline", "Compared with ", names, ": "),
            describe_trade(projection, baseline),
            data_shown=formats.format_boolean(baseline != stop_indices),
        )
        has_no_baseline = formats.format_boolean((baseline == stop_indices) & (not is_locked))
        hint = span("pr-baseline", "Drag the slider to compare.", data_shown=has_no_baseline)
        sentences.append(tag("p", "", content, hint, hidden=bool(sentences)))
    trades = div("pr-trades", sentences, data_testid="trade")
    return div("pr-pins", div("pr-buttons", buttons), trades)


def describe_trade(projection: WorkloadProjection, baseline: Array) -> list[Any]:
    """Return the parts of a sentence on the change at each stop from the stop index `baseline`."""
    # With under one positive a week, weekly changes would be fractions of a person.
    is_rare = projection.prevalence * projection.weekly_volume < 1
    period, week_count = ("year", _WEEKS_PER_YEAR) if is_rare else ("week", 1)
    weekly = (projection.weekly[cell].value for cell in ("tp", "fp"))
    found, alarms = ((values - values[baseline]) * week_count for values in weekly)
    # A sum of weights can differ by rounding error between stops that flag the same units.
    tolerance = 1e-12 * projection.weekly_volume
    is_lower = (found < -tolerance) | (alarms < -tolerance)
    direction = formats.select_text(is_lower, " fewer", " more")

    def format_change(change: Array) -> Any:
        amount = np.frompyfunc(str.removesuffix, 2, 1)(format_average(np.abs(change)), ".0")
        return formats.select_text(np.abs(change) > tolerance, amount, "no")

    noun = formats.select_text(format_change(alarms) == "1", " false alarm", " false alarms")
    return [
        emphasize_text(format_change(found), direction + " found", cell="tp"),
        f" each {period}, for ",
        emphasize_text(format_change(alarms), direction + noun, cell="fp"),
    ]
