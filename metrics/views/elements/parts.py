"""Markup components. Each accepts scalars, or arrays with one value for each slider stop."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...core.estimate import Estimate, Estimates
from ...core.metric import Metric, Style
from . import formats
from .markup import Deferred, Raw, Tag, div, span, tag
from .plot import Plot

_FRAME = re.compile(r'width="([\d.]+)" height="([\d.]+)".*?translate\(([\d.]+),([\d.]+)\)', re.S)


def build_card(title: Any, *children: Any, aside: Any = None, classes: str = "") -> Tag:
    head = div("tl-head", tag("h2", "tl-title", title), span("tl-aside", aside))
    return tag("section", f"tl-card {classes}".strip(), head, children)


def build_hint(label: Any, *explanation: Any) -> Tag:
    """Return `label` with a tooltip that opens on hover, tap or focus."""
    button = tag("button", "", label, type="button")
    return span("tl-hint", button, span("", explanation, role="tooltip"))


def build_term(metric: Metric) -> Tag:
    return build_hint(metric.label, formats.explain_metric(metric))


def build_interval_text(estimate: Estimate | Estimates, style: Style) -> Tag:
    """Return "low to high". Separate limits minimise the distinct strings sent to the browser."""
    low, high = (formats.format_styled(end, style) for end in (estimate.low, estimate.high))
    return span("tl-range", low, " to ", high, title=estimate.method or None)


def build_note(*children: Any, **attributes: Any) -> Tag:
    return tag("p", "tl-note", *children, **attributes)


def build_table(head: Sequence[Any], rows: Iterable[Sequence[Any]], label: str) -> Tag:
    """Return a horizontally scrolling table whose first column holds the row headers."""
    body = [
        tag("tr", "", tag("th", "", first, scope="row"), [tag("td", "", cell) for cell in rest])
        for first, *rest in rows
    ]
    heads = tag("tr", "", [tag("th", "", cell, scope="col") for cell in head])
    content = tag("table", "tl-table", tag("thead", "", heads), tag("tbody", "", body))
    return div("tl-scroll", content, tabindex="0", role="region", aria_label=label)


def build_marker(plot: Plot, x: Any, y: Any = None, colour: str | None = None) -> Tag:
    """Return a point at data coordinates (`x`, `y`), or a vertical line if `y` is None."""
    assert plot.x is not None
    style = {"--x": formats.format_position(x_position := plot.x.to_position(x))}
    is_visible = (x_position >= 0) & (x_position <= 1)
    if y is not None:
        assert plot.y is not None
        style["--y"] = formats.format_position(y_position := plot.y.to_position(y))
        is_visible = is_visible & np.isfinite(y_position)
    if colour is not None:
        style["--colour"] = f"var(--tl-{colour})"
    kind = "tl-rule" if y is None else "tl-point"
    return div(f"tl-marker {kind}", style=style, data_shown=formats.format_boolean(is_visible))


def build_figure(plot: Plot, *markers: Tag, reading: Any = None) -> Deferred:
    """Return a chart with `markers` that follow the threshold.

    With `reading`, hovering shows that content for the stop whose first marker is nearest to the
    pointer, and a click sets the threshold.
    """
    return plot.embed_svg(lambda svg: _overlay_markers(plot, svg, markers, reading))


def _overlay_markers(plot: Plot, svg: str, markers: tuple[Tag, ...], reading: Any) -> Tag:
    frame = _FRAME.search(svg)
    assert frame is not None
    width, height, left, top = map(float, frame.groups())
    box = {
        "left": left / width,
        "top": top / height,
        "width": plot.width / width,
        "height": plot.height / height,
    }
    probe = None
    if reading is not None:
        preview = markers[0]
        tip = div("tl-reading", reading, style=preview.attributes["style"])
        probe = div("tl-probe", preview, tip, data_probe=True)
    layer = div("tl-overlay", markers) if markers else None
    area = div("tl-area", layer, probe, style={k: f"{v:.3%}" for k, v in box.items()})
    style = {"max-width": f"{width * 1.35:.0f}px"}
    label = f"{plot.title}. {plot.caption}"
    return div("tl-figure", Raw(svg), area, style=style, role="img", aria_label=label)


def build_chart_card(plot: Plot, *markers: Tag, reading: Any = None, aside: Any = None) -> Tag:
    figure = build_figure(plot, *markers, reading=reading)
    return build_card(plot.title, figure, build_note(plot.caption), aside=aside)
