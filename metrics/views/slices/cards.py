"""One slice as markup: its sentence, and its rate beside that of the rest."""

from ...analyses.slices.search import Slice
from ...core.estimate import Estimate
from ..elements import formats, parts
from ..elements.markup import Tag, div, span, tag
from ..elements.track import build_track, format_track_position
from . import sentences


def build_slice_card(slice_: Slice, unit: str) -> Tag:
    size = sentences.describe_size(slice_, unit)
    gap = sentences.describe_gap(slice_)
    text = div(
        "",
        tag("h2", "tl-title", f"Where {sentences.describe_conditions(slice_.conditions)}"),
        tag("p", "", f"{gap[0].upper()}{gap[1:]}; {size}."),
        parts.build_note(sentences.describe_held_out(slice_)),
    )
    colour = "tp" if slice_.metric == "recall" else "fp"
    rates = div(
        "tl-slice-rates",
        _build_rate("This slice", slice_.metrics[slice_.metric], colour),
        _build_rate("Elsewhere", slice_.rest, "guide"),
    )
    return div("tl-slice", text, rates)


def _build_rate(label: str, estimate: Estimate, colour: str) -> list[Tag]:
    track = build_track(*format_track_position([estimate.value, estimate.low, estimate.high]))
    return [
        span("tl-small", label),
        div("", track, style={"--colour": f"var(--tl-{colour})"}),
        span("tl-value", formats.format_percent(estimate.value)),
    ]
