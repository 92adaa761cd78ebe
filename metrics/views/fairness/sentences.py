"""Sentences that describe a gap between two groups."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...analyses.fairness.base_rates import MIN_EXPLAINED_SHARE
from ...analyses.fairness.disparity import Disparities, Disparity
from ...analyses.fairness.measures import MEASURES
from ..elements import formats

_RATE_PHRASES = {
    "flag_rate": " are flagged",
    "recall": " of positives are found",
    "false_positive_rate": " of negatives are flagged by mistake",
    "precision": " of flags are right",
}
_RATIOS = [name for name, measure in MEASURES.items() if measure.is_ratio]


def look_up_texts(keys: Any, texts: dict[str, str]) -> Any:
    return np.frompyfunc(texts.get, 1, 1)(keys)


def describe_gap(disparity: Disparity) -> str:
    value, rates = disparity.estimate.value, disparity.rates
    groups = disparity.group, disparity.reference
    clause = _describe_base_rates(disparity.explained, *disparity.prevalences)
    return "".join(_build_sentence_parts(disparity, groups, rates, value, clause))


def build_live_sentence(disparity: Disparities, emphasize: Callable[[Any], Any]) -> list[Any]:
    """Return the parts of `describe_gap` for every stop. `emphasize` marks up a group's name."""
    groups = emphasize(disparity.group), emphasize(disparity.reference)
    rates = disparity.group_rate, disparity.reference_rate
    prevalences = disparity.group_prevalence, disparity.reference_prevalence
    clause = _describe_base_rates(disparity.explained, *prevalences)
    return _build_sentence_parts(disparity, groups, rates, disparity.value, clause)


def format_gap_texts(measure: Any, values: Any) -> Any:
    """Format `values` in the style of `measure`, which may differ between stops."""
    is_ratio = np.isin(measure, _RATIOS)
    points = formats.format_points(np.where(is_ratio, 0, values))
    ratios = formats.format_ratio(np.where(is_ratio, values, 1))
    return formats.select_text(is_ratio, ratios, points)


def _build_sentence_parts(
    gap: Disparity | Disparities,
    groups: tuple[Any, Any],
    rates: tuple[Any, Any],
    value: Any,
    end: Any,
) -> list[Any]:
    own, other = rates
    is_ratio = np.isin(gap.measure, _RATIOS)
    points = formats.format_number(np.abs(value) * 100, 1)
    size = formats.select_text(is_ratio, formats.format_ratio(value), points)
    unit = formats.select_text(own < other, " points fewer", " points more")
    unit = formats.select_text(is_ratio, " times as many", unit)
    # A ratio to a rate of zero is not finite, and is omitted.
    size, unit = (formats.select_text(np.isfinite(value), x) for x in (size, unit))
    return [
        *("In the ", groups[0], " group, ", formats.format_percent(own)),
        look_up_texts(gap.rate, _RATE_PHRASES),
        *(", against ", formats.format_percent(other), " in the ", groups[1], " group"),
        *(formats.select_text(np.isfinite(value), ": "), size, unit, end, "."),
    ]


def _describe_base_rates(explained: Any, own: Any, other: Any) -> Any:
    effect = formats.select_text(
        explained < MIN_EXPLAINED_SHARE,
        "would leave some gap even under a perfect model",
        "explain about " + formats.format_percent(np.round(explained, 1), 0) + " of that",
    )
    effect = formats.select_text(explained >= 0.95, "explain all or nearly all of that", effect)
    rates = formats.format_percent(own) + " against " + formats.format_percent(other)
    clause = "; their different base rates (" + rates + " positive) " + effect
    return formats.select_text(explained > 0, clause)
