"""Pooled results in words. Given arrays, each sentence has one text for each threshold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analyses.sites.pooled import PooledEstimate, Spread
from ...core.metric import Metric
from ..elements import formats
from ..threshold_selection.goals import format_inline_label

# With fewer sites, the variance between them is poorly estimated.
MIN_RELIABLE_SITE_COUNT = 5
POOLING_METHOD = (
    "The pooled value describes a typical site, so it can differ from the figure for all rows "
    "together. The prediction interval is for the true value at a new site that resembles these; "
    "a small sample there will vary more. I² is the share of the variation between sites that "
    "chance does not explain. Where it is under 50%, real differences can go undetected, and the "
    "prediction interval may be too narrow."
)
FOLD_METHOD = (
    "Folds share their training data, so they are not pooled as independent studies, and their "
    "spread is not a confidence interval. It includes the chance variation of small folds."
)


def list_prediction_parts(metric: Metric, level: float, low: Any, high: Any) -> list[Any]:
    """Return the sentence in parts, so that a live panel sends only the numbers for each stop."""
    start = f"At the next hospital, expect {format_inline_label(metric)} between "
    low, high = (formats.format_styled(limit, metric.style) for limit in (low, high))
    return [start, low, " and ", high, f" ({formats.format_level(level)} prediction interval)."]


def describe_prediction(metric: Metric, pooled: PooledEstimate) -> str:
    if pooled.reason:
        return f"{metric.label} is not pooled. {pooled.reason}"
    limits = pooled.prediction_low, pooled.prediction_high
    return "".join(list_prediction_parts(metric, pooled.level, *limits))


def describe_heterogeneity(i_squared: Any) -> Any:
    """Return how much of the variation is beyond chance, in the bands of Higgins et al. (2003)."""
    texts = np.array(
        [
            "Chance could explain the differences, but small sites can hide real ones.",
            "The sites differ somewhat more than chance would make them.",
            "Most of the difference between the sites is beyond chance.",
        ],
        dtype=object,
    )
    return texts[np.digitize(i_squared, [0.25, 0.5])]


def describe_site_count(site_count: Any) -> Any:
    caution = (
        f"Fewer than {MIN_RELIABLE_SITE_COUNT} sites say little about how sites vary, so the "
        "intervals are wide and I² is rough."
    )
    return formats.select_text(np.less(site_count, MIN_RELIABLE_SITE_COUNT), caution)


def list_spread_parts(metric: Metric, spread: Spread) -> Sequence[Any]:
    mean, minimum, maximum = (
        formats.format_styled(value, metric.style)
        for value in (spread.mean, spread.minimum, spread.maximum)
    )
    return [
        *(f"{metric.label} runs from ", minimum, " to ", maximum, " over "),
        *(formats.format_count(spread.fold_count), " folds, with a mean of ", mean),
        *(" and a standard deviation of ", format_deviation(metric, spread), "."),
    ]


def format_deviation(metric: Metric, spread: Spread) -> Any:
    if metric.style == "percent":
        return formats.format_number(np.multiply(spread.standard_deviation, 100), 1) + " points"
    return formats.format_styled(spread.standard_deviation, metric.style)
