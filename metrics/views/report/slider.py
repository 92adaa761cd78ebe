"""The report's slider, and the score histogram behind it."""

import numpy as np

from ...disclosure import ExportData
from .. import distribution, wording
from ..elements import formats
from ..elements.axis import ThresholdAxis
from ..elements.markup import Tag, div, span, tag
from ..elements.plot import Plot
from ..live.slider import build_slider
from ..view import cache_by_grid


def build_export_slider(data: ExportData, *extras: Tag) -> Tag:
    grid, scale, backdrop = data.grid, data.current.scale, _build_backdrop(data)
    axis = ThresholdAxis(grid.marks)
    return build_slider(scale, axis, grid.stops, data.stop_counts, backdrop, *extras, typing=False)


def build_report_slider(data: ExportData) -> Tag:
    scale, threshold = data.current.scale, data.current.threshold
    label = f"Back to the chosen threshold, {wording.format_score_threshold(scale, threshold)}"
    slider = build_export_slider(
        data,
        span("tl-chip rp-chosen", "The chosen threshold. Drag to try others."),
        tag("button", "tl-button rp-back", label, type="button", data_goto=repr(threshold)),
    )
    return div("", slider, data_chosen=formats.format_boolean(data.grid.stops == threshold))


def build_histogram(data: ExportData) -> Plot:
    axis, published = ThresholdAxis(data.grid.marks), data.grid.histogram_edges
    even_edges = distribution.select_bar_edges(axis, data.histogram_counts.observed.total[0])
    # Each edge moves to the nearest threshold at which the counts are published.
    distances = np.abs(axis.to_position(even_edges)[:, None] - axis.to_position(published))
    index = np.unique(distances.argmin(axis=1))
    counts = data.histogram_counts[index]
    is_reversed = data.current.scale.lower_is_positive
    return distribution.build_distribution_plot(
        axis, published[index], counts, lower_is_positive=is_reversed, open_ends=data.grid.open_ends
    )


@cache_by_grid
def _build_backdrop(data: ExportData) -> Plot:
    return distribution.to_backdrop(build_histogram(data))
