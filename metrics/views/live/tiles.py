"""Metrics with their intervals, as text and on tracks."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...core.counts import Counts
from ...core.registry import HEADLINE, METRICS
from ...settings import Methods
from ..elements import formats
from ..elements.markup import Tag, div, span
from ..elements.parts import build_card, build_hint, build_interval_text
from ..elements.track import MIDDLE, build_track, format_track_position


def build_metric_row(name: str, counts: Counts, methods: Methods) -> Tag:
    metric = METRICS[name]
    estimate = metric.compute_estimate(counts, methods)
    label = metric.label + (f" (β = {methods.beta:g})" if name == "f_beta" else "")

    @np.errstate(all="ignore")
    def to_position(values: Any) -> Any:
        if metric.style == "ratio":
            # From 1/100 to 100, with 1 in the middle.
            return 0.5 + np.log10(values) / 4
        return (values - metric.bounds[0]) / (metric.bounds[1] - metric.bounds[0])

    centred = metric.style == "ratio" or metric.bounds[0] < 0
    value = formats.format_styled(estimate.value, metric.style)
    positions = to_position(np.array([estimate.value, estimate.low, estimate.high]))
    readout = div(
        "tl-readout",
        span("tl-value", value, data_testid=f"metric-{name}"),
        build_track(*format_track_position(positions), *[MIDDLE] * centred),
        build_interval_text(estimate, metric.style),
        span("tl-reason", estimate.get_reason_texts()),
    )
    return div(
        "tl-metric",
        build_hint(label, formats.explain_metric(metric), f" Interval: {estimate.method}."),
        # A grid item cannot be a layout boundary, but its child can.
        div("tl-readout-cell", readout),
        data_defined=formats.format_boolean(np.isfinite(estimate.value)),
    )


def build_metrics_card(
    counts: Counts,
    methods: Methods,
    *below: Any,
    names: Iterable[str] = HEADLINE,
    title: str = "Metrics",
) -> Tag:
    level = formats.format_level(methods.level)
    hint = build_hint(
        f"{level} intervals",
        f"The range of true values that the data supports, with {level} confidence. "
        "More data narrows it.",
    )
    rows = div("tl-metrics", [build_metric_row(name, counts, methods) for name in names])
    return build_card(title, rows, below, aside=hint, classes="tl-metrics-card")


def build_more_metrics(counts: Counts, methods: Methods) -> Tag:
    """Return every metric of the four counts that is not in `HEADLINE`."""
    ratios = [name for name, metric in METRICS.items() if metric.style == "ratio"]
    others = [name for name in METRICS if name not in (*HEADLINE, *ratios)]
    return div(
        "tl-grid tl-more-metrics",
        build_metrics_card(counts, methods, names=others, title="More metrics"),
        build_metrics_card(counts, methods, names=ratios, title="Ratios"),
    )
