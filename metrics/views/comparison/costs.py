"""Time, energy and CO₂e as a table, and performance against CO₂e."""

import math
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import altair as alt
import numpy as np

from ...analyses.cost import Footprint, ResourceUsage, find_efficient_models, sum_usage
from ...core.arrays import Array
from ...core.estimate import Estimate
from ...core.metric import Metric
from ..blocks import FormattedCell, Table
from ..elements.markup import Tag
from ..elements.palette import COLOURS
from ..elements.parts import build_card, build_note, build_table
from ..elements.plot import Plot, Scale, build_chart

_KINDS = {"Efficient": (COLOURS["within"], "diamond"), "Outdone": (COLOURS["guide"], "circle")}
_HEAD = (
    *("Model", "Predictions", "Minutes", "kWh", "kg CO₂e"),
    *("Minutes per 1,000", "Wh per 1,000", "g CO₂e per 1,000"),
)


def format_amount(value: float | None, scale: float = 1) -> str:
    """Format with at least three significant figures, so that no small amount shows as zero."""
    if value is None:
        return ""
    value *= scale
    if not value or value < 1e-6:
        return f"{value:.3g}"
    return f"{value:,.{max(2 - math.floor(math.log10(value)), 0)}f}"


def build_cost_table(footprints: Mapping[str, Footprint]) -> Table:
    """Return a row for each model and, for several, a total. Unknown is blank."""

    def build_cells(usage: ResourceUsage, scales: tuple[int, ...] = (1, 1, 1)) -> list[Any]:
        return [
            None if value is None else FormattedCell(format_amount(value, scale), value * scale)
            for value, scale in zip(astuple(usage), scales, strict=True)
        ]

    rows = []
    for model, footprint in footprints.items():
        per_1000 = build_cells(footprint.per_1000, (1, 1000, 1000))
        rows.append([model, footprint.predictions, *build_cells(footprint.total), *per_1000])
    if len(rows) > 1:
        total = sum_usage(footprint.total for footprint in footprints.values())
        rows.append(["All models", None, *build_cells(total), None, None, None])
    return Table(_HEAD, rows)


def build_cost_card(footprints: Mapping[str, Footprint], co2e_per_kwh: float) -> Tag:
    head, rows = _HEAD, build_cost_table(footprints).format_rows()
    note = (
        f"CO₂e is energy × {co2e_per_kwh:g} kg per kWh. A blank is unknown, and a total stays "
        "blank until it is known for every model."
    )
    return build_card("Time, energy and CO₂e", build_table(head, rows, "Costs"), build_note(note))


def build_efficiency_plot(
    footprints: Mapping[str, Footprint], performance: Mapping[str, Estimate], metric: Metric
) -> Plot | None:
    """Plot a higher-is-better `metric` against CO₂e. Return None if no model has both."""
    grams = {
        model: footprint.per_1000.kg_co2e * 1000
        for model, footprint in footprints.items()
        if footprint.per_1000.kg_co2e is not None and math.isfinite(performance[model].value)
    }
    if not grams:
        return None
    names = sorted(grams, key=grams.__getitem__)
    efficient = find_efficient_models(grams, {model: performance[model].value for model in names})
    x, xs = _build_carbon_axis(np.array([grams[model] for model in names]))
    value, low, high = np.array([astuple(performance[model])[:3] for model in names]).T
    margin = max(high.max() - low.min(), 0.01) * 0.1
    y_format = ".1~%" if metric.style == "percent" else "~f"
    y = Scale(metric.label, low.min() - margin, high.max() + margin, format=y_format)

    on_frontier = np.array([model in efficient for model in names])
    kind = np.where(on_frontier, *_KINDS)
    colours, shapes = zip(*_KINDS.values(), strict=True)
    legend = {"title": None}
    colour = alt.Color("kind:N", scale={"domain": list(_KINDS), "range": colours}, legend=legend)
    shape = alt.Shape("kind:N", scale={"domain": list(_KINDS), "range": shapes}, legend=legend)
    labels = np.array(names, dtype=object)
    chart = build_chart(x=xs, y=value, low=low, high=high, kind=kind, name=labels)
    base = chart.encode(x.encode_x())
    frontier = build_chart(x=xs[on_frontier], y=value[on_frontier]).mark_line(
        color=COLOURS["within"], interpolate="step-after", strokeDash=[5, 4], strokeWidth=1.2
    )
    markers = base.mark_point(filled=True, size=150, opacity=1)
    name_labels = base.mark_text(align="left", dx=9, dy=11, limit=150, color=COLOURS["ink"])
    layers = [
        frontier.encode(x.encode_x(), y.encode_y()),
        base.mark_rule(color=COLOURS["guide"]).encode(y.encode_y("low"), y2="high"),
        markers.encode(y.encode_y(), color=colour, shape=shape),
        name_labels.encode(y.encode_y(), text="name:N"),
    ]
    title = f"{metric.label} against CO₂e"
    caption = (
        "A model is efficient when no other does as well for less. That goes by the "
        "estimates; the bars show their intervals. Efficient: "
        f"{', '.join(model for model in names if model in efficient)}."
    )
    return Plot(chart=alt.layer(*layers), title=title, caption=caption, x=x, y=y, width=600)


def _build_carbon_axis(grams: Array) -> tuple[Scale, Array]:
    """Return the scale and positions, logarithmic if `grams` span more than a factor of 50."""
    title = "g CO₂e per 1,000 predictions"
    if not 0 < grams.min() < grams.max() / 50:
        return Scale(title, 0, float(grams.max()) * 1.3 or 1, format=",~r"), grams
    powers = np.log10(grams)
    first, last = math.floor(powers.min()), math.ceil(powers.max() + np.ptp(powers) / 5)
    labels = {float(power): f"{10.0**power:,g}" for power in range(first, last + 1)}
    return Scale(f"{title} (log scale)", first - 0.1, last, labels=labels), powers
