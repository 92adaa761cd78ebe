"""Altair charts with a shared theme, rendered without a browser or network access."""

import json
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import altair as alt
import numpy as np
from altair.utils.schemapi import disable_debug_mode

from ...core.arrays import Array
from . import vega
from .axis import ThresholdAxis
from .markup import Deferred, Raw, Tag
from .names import abbreviate_names
from .palette import COLOURS, SERIES

# Altair otherwise validates each part of a chart as it is created, and again as it is serialised.
disable_debug_mode()

WIDTH, HEIGHT = 470, 240
# About the number of characters in the legend's `labelLimit`.
_MAX_LEGEND_LENGTH = 26

_TEXT = {"labelFontSize": 12, "titleFontSize": 12.5, "titleFontWeight": "normal"}
_THEME: dict[str, Any] = {
    "font": "Liberation Sans, Arial, sans-serif",
    # The figure as a whole is described; labels on each mark would repeat its data.
    "aria": False,
    "view": {"stroke": COLOURS["grid"]},
    "axis": {
        **_TEXT,
        "labelColor": COLOURS["muted"],
        "titleColor": COLOURS["ink"],
        "gridColor": COLOURS["grid"],
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
        "titlePadding": 8,
        "tickCount": 5,
    },
    "legend": {
        **_TEXT,
        "labelColor": COLOURS["ink"],
        "titleColor": COLOURS["ink"],
        "orient": "bottom",
        "columns": 3,
        "labelLimit": 170,
        "offset": 10,
        "symbolOpacity": 1,
    },
    "title": {
        "color": COLOURS["ink"],
        "anchor": "start",
        "fontSize": 14,
        "subtitleColor": COLOURS["muted"],
        "subtitleFontSize": 11.5,
        "subtitleLineHeight": 15,
        "offset": 12,
    },
    "text": {"color": COLOURS["muted"], "fontSize": 11.5},
    "mark": {"color": COLOURS["accent"]},
    "line": {"strokeWidth": 2.2, "strokeJoin": "round"},
}


# A file has no tooltip, so it shows every name in full.
_FILE_THEME = _THEME | {
    "axis": _THEME["axis"] | {"labelLimit": 0},
    "legend": _THEME["legend"] | {"labelLimit": 0, "columns": 1},
}
_SUBTITLE_COLUMNS = 92


@dataclass(frozen=True)
class Scale:
    """A linear axis with a fixed domain, so that markers can be positioned over the chart."""

    title: str | None
    low: float = 0.0
    high: float = 1.0
    format: str = ".0%"
    # Labels by value, in place of evenly spaced ones.
    labels: Mapping[float, str] | None = None

    @classmethod
    def from_threshold_axis(cls, axis: ThresholdAxis, title: str = "Threshold") -> Scale:
        """Return a scale whose values are `axis.to_position(thresholds)`."""
        return cls(title, labels=axis.format_tick_labels(6))

    def to_position(self, values: Any) -> Array:
        return (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)

    def encode_x(self, field: str = "x") -> alt.X:
        return alt.X(field, **self._build_encoding())

    def encode_y(self, field: str = "y") -> alt.Y:
        return alt.Y(field, **self._build_encoding())

    def _build_encoding(self) -> dict[str, Any]:
        axis: dict[str, Any] = {"format": self.format}
        if self.labels is not None:
            axis = {
                "values": list(self.labels),
                # Vega drops every other value when there are more than this.
                "tickCount": max(len(self.labels), 1),
                "labelExpr": _build_label_expression(list(self.labels), list(self.labels.values())),
            }
        domain = {"domain": [self.low, self.high], "nice": False, "zero": False}
        return {"type": "quantitative", "title": self.title, "scale": domain, "axis": axis}


@dataclass(frozen=True, eq=False, kw_only=True)
class Plot:
    """A chart with its title, its caption and the scales that position markers over it."""

    chart: Any
    title: str
    # What it shows and how to read it, in a sentence or two.
    caption: str = ""
    # Lines that identify the chart outside a page: the model, the operating point and the area.
    subtitle: tuple[str, ...] = ()
    x: Scale | None = None
    y: Scale | None = None
    width: int = WIDTH
    height: int = HEIGHT

    def to_altair(self) -> Any:
        """Return the themed chart, with its title."""
        title = self._build_title(self.title) if self.subtitle else self.title
        sized = self.chart.properties(width=self.width, height=self.height, title=title)
        return sized.configure(**_FILE_THEME)

    @cached_property
    def _svg_future(self) -> Future[bytes]:
        return vega.submit_chart("svg", self._build_spec(background="transparent"))

    @property
    def svg(self) -> str:
        """SVG for embedding in a page: no title, and a transparent background."""
        return self._svg_future.result().decode().replace("<svg ", '<svg aria-hidden="true" ', 1)

    def embed_svg(self, build: Callable[[str], Tag | Raw]) -> Deferred:
        """Start to render `svg`, and return markup that passes it to `build` when written."""
        _ = self._svg_future
        return Deferred(lambda: build(self.svg))

    def render_image(self, kind: str, *, has_title: bool = True) -> bytes:
        """Return the content of an image file. `kind` is "svg" or "png"."""
        return self.submit_image(kind, has_title=has_title).result()

    def submit_image(self, kind: str, *, has_title: bool = True) -> Future[bytes]:
        """Start `render_image`, and return its future result."""
        title = self._build_title(self.title if has_title else "")
        spec = self._build_spec(
            background=COLOURS["paper"], title=title, padding=14, config=_FILE_THEME
        )
        return vega.submit_chart(kind, _remove_label_limits(spec))

    def _build_title(self, text: str) -> dict[str, Any]:
        # Vega does not wrap text.
        lines = [part for line in self.subtitle for part in textwrap.wrap(line, _SUBTITLE_COLUMNS)]
        if text:
            return {"text": textwrap.wrap(text, _SUBTITLE_COLUMNS * 2 // 3), "subtitle": lines}
        style = {"fontSize": 11.5, "fontWeight": "normal", "lineHeight": 15}
        return {"text": lines or "", "color": COLOURS["muted"], **style}

    def _build_spec(self, **extra: Any) -> dict[str, Any]:
        # Validating against the schema takes longer than drawing; the tests do it instead.
        spec = self.chart.to_dict(validate=False)
        return spec | {"width": self.width, "height": self.height, "config": _THEME} | extra


def _remove_label_limits(node: Any, key: str = "") -> Any:
    """Return a copy of the specification `node` that truncates and abbreviates no name."""
    if isinstance(node, list):
        return list(map(_remove_label_limits, node))
    if not isinstance(node, dict):
        return node
    removed = {"mark": "limit", "legend": "labelExpr"}.get(key)
    return {k: _remove_label_limits(v, k) for k, v in node.items() if k != removed}


class _Chart(alt.Chart):
    def encode(self, *args: Any, **channels: Any) -> Self:
        # To find the class for a shorthand string, Altair would serialise a part of its schema.
        typed = {
            name: getattr(alt, name[0].upper() + name[1:])(value)
            if isinstance(value, str)
            else value
            for name, value in channels.items()
        }
        return super().encode(*args, **typed)


def build_chart(**columns: Any) -> alt.Chart:
    """Return a chart of `columns`. User input must go in values, never in column names."""
    arrays = np.broadcast_arrays(*(np.atleast_1d(column) for column in columns.values()))
    rows = zip(*map(_to_json_values, arrays), strict=True)
    values = [dict(zip(columns, row, strict=True)) for row in rows]
    # Altair walks every value of a list on each copy, but passes a string straight through.
    return _Chart(alt.InlineData(values=json.dumps(values), format={"type": "json"}))


def _to_json_values(column: Array) -> list[Any]:
    if column.dtype.kind != "f":
        return column.tolist()
    return [float(f"{x:.6g}") if math.isfinite(x) else None for x in column.tolist()]


def _build_label_expression(values: list[Any], labels: list[str]) -> str:
    return f"{json.dumps(labels)}[indexof({json.dumps(values)}, datum.value)]"


def encode_series_colour(names: Sequence[str], field: str = "series") -> alt.Color:
    """Assign colours to `names` in order, with a legend if there are several."""
    colours = [SERIES[index % len(SERIES)] for index in range(len(names))]
    scale = {"domain": list(names), "range": colours}
    legend = {"title": None, "symbolType": "stroke"} if len(names) > 1 else None
    labels = list(abbreviate_names(names, _MAX_LEGEND_LENGTH).values())
    if legend and labels != list(names):
        # Vega would cut off the ends of the names, which is often where they differ.
        legend["labelExpr"] = _build_label_expression(list(names), labels)
    return alt.Color(field, type="nominal", scale=scale, legend=legend)


def draw_guide(x: Scale, y: Scale, xs: Any, ys: Any) -> alt.Chart:
    """Return a dashed reference line."""
    chart = build_chart(x=np.asarray(xs, dtype=float), y=np.asarray(ys, dtype=float))
    line = chart.mark_line(color=COLOURS["guide"], strokeDash=[5, 4], strokeWidth=1.2, clip=True)
    return line.encode(x.encode_x(), y.encode_y())


def draw_note(x: Scale, y: Scale, at: tuple[float, float], text: str, **mark: Any) -> alt.Chart:
    """Return `text` at the data coordinates `at`."""
    note = build_chart(x=float(at[0]), y=float(at[1]), text=text).mark_text(**mark)
    return note.encode(x.encode_x(), y.encode_y(), text="text:N")
