"""The slider, over the score distributions of the two outcomes."""

import json

from ...core.arrays import Array
from ...core.counts import Counts
from ...dataset.predictions import ScoreScale
from .. import wording
from ..elements import formats
from ..elements.axis import ThresholdAxis
from ..elements.markup import Raw, Tag, div, span, tag
from ..elements.plot import Plot
from ..elements.track import format_track_position


def build_slider(
    predictions: ScoreScale,
    axis: ThresholdAxis,
    stops: Array,
    counts: Counts,
    backdrop: Plot,
    *extras: Tag,
    typing: bool = True,
    tall: bool = False,
    has_outcomes: bool = True,
) -> Tag:
    """`counts` correspond to `stops`. With `typing`, the threshold is also a text input."""
    field = tag("strong", "", formats.format_threshold(stops))
    if typing:
        # A number input drops a decimal comma, and steps by 1.
        options = {"type": "text"}
        # The decimal keypad has no minus sign on iOS.
        options["inputmode"] = "decimal" if stops.min() >= 0 else "text"
        options |= {"autocomplete": "off", "aria_label": "Exact threshold"}
        field = tag("input", "tl-typed", **options)
    side = "lower" if predictions.lower_is_positive else "higher"
    rule = [field, f"{wording.get_unit_sign(predictions)} or {side}"]
    if predictions.scale == "binary" and len(stops) == 1:
        rule = ["yes. A yes/no prediction has one operating point, so there is nothing to drag."]
    count_texts = formats.format_count(counts.flagged)
    width = {"--width": f"{max(map(len, count_texts))}ch"}
    flagged = tag("strong", "tl-flagged-count", count_texts, style=width)
    head = div(
        "tl-rule-line",
        span("tl-rule-words", "Flagged when ", tag("strong", "", predictions.name), " is ", rule),
        span("tl-chip", data_origin=True),
        extras,
        span("tl-aside", flagged, " of ", formats.format_count(counts.total), " flagged"),
    )
    if len(axis.marks) < 2:
        return tag("section", "tl-card tl-slider", head)

    # On a linear axis the input's own value is the threshold, which assistive tools can read.
    ends = axis.marks[[0, -1]] if axis.is_linear else (0.0, 1.0)
    positions = axis.to_position(stops)
    values = stops.clip(*ends) if axis.is_linear else positions
    control = tag(
        "input",
        type="range",
        min=float(ends[0]),
        max=float(ends[1]),
        step="any",
        aria_label="Decision threshold",
        aria_valuetext=wording.format_score_threshold(predictions, stops),
        data_values=json.dumps(values.tolist(), separators=(",", ":")),
    )
    # Setting a custom property instead would cost a full style recalculation in each frame.
    offsets = format_track_position(positions)
    image = backdrop.embed_svg(
        lambda svg: Raw(svg.replace("<svg ", '<svg preserveAspectRatio="none" ', 1))
    )
    assert backdrop.y is not None
    assert backdrop.y.labels is not None
    positive_label, negative_label = backdrop.y.labels.values()
    stage = div(
        "tl-stage"
        + " tl-unlabelled" * (not has_outcomes)
        + " tl-tall" * tall
        + " tl-reversed" * predictions.lower_is_positive,
        div("tl-backdrop", image, div("tl-veil", style={"translate": offsets}), aria_hidden="true"),
        span("tl-class tl-positives", positive_label),
        span("tl-class tl-negatives", negative_label),
        control,
        div("tl-thumb", span(style={"left": offsets})),
        style={"--baseline": f"{1 - backdrop.y.to_position(0):.1%}"},
    )
    labels = axis.format_tick_labels().items()
    ticks = [span("", label, style={"left": f"{position:.2%}"}) for position, label in labels]
    return tag("section", "tl-card tl-slider", head, stage, div("tl-ticks", ticks))
