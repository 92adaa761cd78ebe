"""A rate in large type, beside its interval on a track from 0% to 100%."""

from typing import Any

import numpy as np

from ...core.estimate import Estimate, Estimates
from ..elements import formats
from ..elements.markup import Tag, div, span
from ..elements.track import build_track, format_track_position


def build_rate(estimate: Estimate | Estimates, cell: str, *children: Any, digits: int = 0) -> Tag:
    """`cell` selects the colour, and `children` follow the track."""
    positions = map(format_track_position, (estimate.value, estimate.low, estimate.high))
    return div(
        f"pr-rate pr-{cell}",
        span("pr-value", formats.format_percent(estimate.value, digits)),
        build_track(*positions),
        children,
        data_defined=formats.format_boolean(np.isfinite(estimate.value)),
    )
