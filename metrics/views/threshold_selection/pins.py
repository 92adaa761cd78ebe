"""Pinned thresholds, side by side and on a curve."""

from collections.abc import Mapping, Sequence

from ...analyses.threshold_selection import OperatingPoint
from ...analyses.threshold_selection.quantities import FLAGS_PER_WEEK
from ...dataset.analysis import Analysis
from ...dataset.predictions import ScoreScale
from ...settings import Practice, Settings
from .. import wording
from ..elements import formats, parts
from ..elements.markup import Tag, span, tag
from ..elements.plot import Plot
from .tables import Column, build_threshold_table, list_shown_metrics

# The palette's series colours, leaving out the first, which draws the curve.
_COLOURS = [f"series-{number}" for number in range(2, 11) if number != 7]


def list_pin_metrics(practice: Practice) -> list[str]:
    return list_shown_metrics(None, practice, FLAGS_PER_WEEK, "f1", "mcc")


def _get_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def build_swatch(colour: str) -> Tag:
    return span("tl-pin", style={"--colour": f"var(--tl-{colour})"})


def build_analysis_pins_card(
    analysis: Analysis, pins: Mapping[str, OperatingPoint], beside: Sequence[Column] = ()
) -> Tag:
    """With a live column in `beside`, each pin of the selected model is a button."""
    models, is_locked = analysis.dataset.models, analysis.threshold.locked
    return build_pins_card(
        pins, models, analysis.model, analysis.settings, beside, is_locked=is_locked
    )


def build_pins_card(
    pins: Mapping[str, OperatingPoint],
    scales: Mapping[str, ScoreScale],
    model: str,
    settings: Settings,
    beside: Sequence[Column] = (),
    *,
    is_locked: bool = False,
) -> Tag:
    """Build the card from values that hold no rows. `model` is the selected model."""
    columns = list(beside)
    for index, (name, point) in enumerate(pins.items()):
        detail = wording.format_score_threshold(scales[point.model], point.threshold)
        if point.model != model:
            detail += f" on {point.model}"
        elif beside and not is_locked:
            goto = repr(point.threshold)
            detail = tag("button", "tl-button", f"Use {detail}", type="button", data_goto=goto)
        columns.append(Column.from_point([build_swatch(_get_colour(index)), name], detail, point))
    practice = settings.practice
    volume = f"Flags a week are for {practice.weekly_volume:,.12g} {practice.units} a week"
    table = build_threshold_table(columns, list_pin_metrics(practice), None, settings)
    aside = f"{formats.format_level(settings.methods.level)} intervals"
    return parts.build_card("Side by side", table, parts.build_note(volume, "."), aside=aside)


def build_pins_chart(pr_curve: Plot, pins: Mapping[str, OperatingPoint], slider: Column) -> Tag:
    def build_marker(point: OperatingPoint | Column, colour: str) -> Tag:
        estimates = point.estimates
        precision = estimates["precision"].value
        return parts.build_marker(pr_curve, estimates["recall"].value, precision, colour)

    markers = (build_marker(point, _get_colour(index)) for index, point in enumerate(pins.values()))
    reading = ["Threshold ", slider.detail]
    return parts.build_chart_card(pr_curve, build_marker(slider, "ink"), *markers, reading=reading)
