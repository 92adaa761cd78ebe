"""Numbers as text. A number gives a string, and an array gives an array of strings."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core.estimate import Estimate, Estimates
from ...core.metric import Metric, Style

UNDEFINED = "–"


def format_each(values: Any, formatter: Callable[[float], str], digits: int | None = None) -> Any:
    """Apply `formatter` once to each distinct value, after rounding to `digits` if given."""
    numbers = np.asarray(values, dtype=float)
    rounded = numbers if digits is None else np.round(numbers, digits)
    distinct, index = np.unique(rounded + 0.0, return_inverse=True)
    texts = np.array([_format_finite(formatter, x) for x in distinct.tolist()], dtype=object)
    return texts[index.reshape(numbers.shape)]


def select_text(condition: Any, then: Any, otherwise: Any = "") -> Any:
    """`numpy.where` for strings."""
    return np.where(condition, np.asarray(then, dtype=object), np.asarray(otherwise, dtype=object))[
        ()
    ]


def format_boolean(condition: Any) -> Any:
    """Return "yes" or "no", for data attributes that the style sheet selects on."""
    return select_text(condition, "yes", "no")


def format_count(values: Any) -> Any:
    return format_each(values, "{:,.0f}".format, 0)


def format_approximate(values: Any) -> Any:
    """Format counts to two significant figures."""
    return format_each(values, lambda x: f"{float(f'{x:.2g}'):,.0f}")


def format_percent(values: Any, digits: int = 1) -> Any:
    """Format fractions as percentages. Only exactly 0 gives 0%, and only exactly 1 gives 100%."""
    fractions = np.asarray(values, dtype=float) * 100
    texts = format_each(fractions, lambda x: _replace_minus_sign(f"{x:.{digits}f}%"), digits)
    smallest, shown = 10.0**-digits, np.round(fractions, digits)
    texts = select_text((shown == 0) & (fractions > 1e-11), f"<{smallest:.{digits}f}%", texts)
    rounds_to_full = (shown == 100) & (fractions < 100 - 1e-11)
    return select_text(rounds_to_full, f">{100 - smallest:.{digits}f}%", texts)


def format_points(values: Any, digits: int = 1) -> Any:
    """Format differences of fractions as signed percentage points."""
    formatter = lambda x: _replace_minus_sign(f"{x:{'+' if x else ''}.{digits}f}")  # noqa: E731
    return format_each(np.asarray(values, dtype=float) * 100, formatter, digits)


def format_number(values: Any, digits: int = 3) -> Any:
    return format_each(values, lambda x: _replace_minus_sign(f"{x:,.{digits}f}"), digits)


def format_ratio(values: Any) -> Any:
    def format_scalar(x: float) -> str:
        return f"{x:.2g}" if 0 < x < 0.01 else f"{x:,.{2 if x < 10 else 1 if x < 100 else 0}f}"

    numbers = np.asarray(values, dtype=float)
    return format_each(np.where(numbers < 0.01, numbers, np.round(numbers, 2)), format_scalar)


def format_amount(values: Any) -> Any:
    """Format hours or a rate: one decimal below 100, and two significant digits below 1."""

    def format_scalar(value: float) -> str:
        if abs(value) < 1:
            return _replace_minus_sign(f"{value:.2g}")
        return _replace_minus_sign(f"{value:,.{int(abs(value) < 100)}f}").removesuffix(".0")

    return format_each(values, format_scalar, 3)


def format_threshold(values: Any) -> Any:
    """Format with the fewest digits that round-trip."""
    return format_each(values, lambda x: repr(x).removesuffix(".0"))


def format_level(confidence: float) -> str:
    return f"{confidence * 100:g}%"


def explain_metric(metric: Metric) -> str:
    return metric.meaning + (f" Also called {metric.also_called}." if metric.also_called else "")


def format_styled(values: Any, style: Style) -> Any:
    """Format `values` in a metric's `style`."""
    return _BY_STYLE[style](values)


def format_interval(estimate: Estimate | Estimates, style: Style) -> Any:
    return format_styled(estimate.low, style) + " to " + format_styled(estimate.high, style)


def format_with_interval(estimate: Estimate, style: Style) -> str:
    """Return text such as "96.7% (94.4% to 98.1%)"."""
    if math.isnan(estimate.value):
        return "not defined"
    return f"{format_styled(estimate.value, style)} ({format_interval(estimate, style)})"


def format_position(fractions: Any) -> Any:
    """Format axis positions in [0, 1] for CSS. NaN becomes 0."""
    return format_each(np.clip(np.nan_to_num(fractions), 0, 1), "{:g}".format, 3)


_BY_STYLE: dict[Style, Callable[[Any], Any]] = {
    "percent": format_percent,
    "points": format_points,
    "number": format_number,
    "ratio": format_ratio,
    "amount": format_amount,
}


def _replace_minus_sign(text: str) -> str:
    return text.replace("-", "−")


def _format_finite(formatter: Callable[[float], str], value: float) -> str:
    if math.isfinite(value):
        return formatter(value)
    return UNDEFINED if math.isnan(value) else "∞" if value > 0 else "−∞"


def join_with_and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
