"""The first screen: what a threshold does to 1,000 people, to the data and to a week's work."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...analyses.workload import WorkloadProjection, project_workload
from ...core.arrays import Array
from ...core.counts import Counts
from ...settings import Practice, Settings
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..icon_array import ICONS, ORDER, build_icon, build_icon_array
from ..wording import CELL_NAMES
from ..workload import ONE_CLASS, format_average, format_crowd_count
from .frame import build_footnote, build_label, build_screen, emphasize_text
from .trade import build_pins

_WEEKLY_LABELS = {"flags": "flagged", "tp": "found", "fn": "missed", "fp": "false alarms"}


def build_impact_screen(
    slider: Tag,
    stops: Array,
    stop_labels: Array,
    counts: Counts,
    settings: Settings,
    pins: Mapping[str, float],
    *,
    is_locked: bool = False,
) -> Tag:
    """`stop_labels` and `counts` correspond to `stops`, which include every value of `pins`."""
    practice = settings.practice
    projection = project_workload(counts, practice, settings.methods)
    if np.isnan(projection.accuracy.value).all():
        return build_screen(0, ONE_CLASS, div("pr-figures", _build_counts(counts)), slider)
    figures = div("pr-figures", _build_counts(counts), _build_week(projection, settings))
    indices = {name: int(np.searchsorted(stops, value)) for name, value in pins.items()}
    return build_screen(
        0,
        _describe_crowd(projection, practice),
        div("pr-impact", _build_crowd(projection, practice), figures),
        slider,
        build_pins(indices, stops, stop_labels, projection, is_locked=is_locked),
    )


def _describe_crowd(projection: WorkloadProjection, practice: Practice) -> list[Any]:
    def format_cell(cell: str) -> Any:
        return format_crowd_count(projection, cell, "fewer than 1")

    positive_count = int(np.ravel(projection.crowd.positives)[0])
    is_singular = np.isin(format_cell("fp"), ["1", "fewer than 1"])
    alarms = formats.select_text(is_singular, " false alarm", " false alarms")
    return [
        f"Of {projection.crowd_size:,} {practice.units}, {positive_count:,} "
        f"{'has' if positive_count == 1 else 'have'} {practice.condition}: ",
        span(
            "pr-clause",
            "the model ",
            emphasize_text("finds ", format_cell("tp"), cell="tp"),
            ", ",
            emphasize_text("misses ", format_cell("fn"), cell="fn"),
            " and raises ",
            emphasize_text(format_cell("fp"), alarms, cell="fp"),
            ".",
        ),
    ]


def _build_crowd(projection: WorkloadProjection, practice: Practice) -> Tag:
    size, notes = projection.crowd_size, []
    if size > ICONS:
        notes.append(f"Each figure stands for {size // ICONS:,} {practice.units}.")
    if practice.prevalence is not None:
        notes.append(f"Projected to a local prevalence of {practice.prevalence * 100:.6g}%.")
    label = f"{size:,} {practice.units}, coloured by what happens to each"
    icons = div("pr-icons", build_icon_array(projection.crowd, size, label))
    return div("pr-crowd", icons, build_footnote(" ".join(notes)) if notes else None)


def _build_counts(counts: Counts) -> Tag:
    def build_cell(cell: str) -> Tag:
        text = formats.format_count(getattr(counts, cell))
        count = span("pr-value", text, data_testid=f"count-{cell}")
        return div(f"pr-cell tl-{cell}", build_icon(cell), count, span("", CELL_NAMES[cell]))

    total = formats.format_count(np.ravel(counts.total)[0])
    title = f"Estimated for all {total}, from a weighted sample"
    label = build_label(title if counts.weighting else f"Of the {total} in the data")
    cells = div("pr-cells", map(build_cell, ORDER), style={"--length": len(total)})
    # The script redraws a card of class "tl-matrix" on every pointer move.
    return tag("section", "tl-card tl-matrix pr-counts", label, cells)


def _build_week(projection: WorkloadProjection, settings: Settings) -> Tag:
    def build_tile(name: str, label: str) -> Tag:
        text = format_average(projection.weekly[name].value)
        return div("", span(f"pr-value pr-{name}", text, data_testid=f"week-{name}"), label)

    # The volume may be the default, so it is stated as a condition.
    volume = f"{projection.weekly_volume:,.1f}".removesuffix(".0")
    label = build_label(f"Each week, if {volume} {settings.practice.units} are checked")
    tiles = [build_tile(name, text) for name, text in _WEEKLY_LABELS.items()]
    week = div("pr-week", tiles, style={"--length": len(volume)})
    return tag("section", "", label, week)
