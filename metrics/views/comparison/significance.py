"""A paired difference's p-value as text, and its agreement with the confidence interval."""

from collections.abc import Mapping

from ...core.estimate import Estimate
from ...core.registry import ALL_METRICS


def format_p_value(difference: Estimate) -> str:
    """Format `difference.p`, with enough digits to stay on its side of the significance level."""
    if (p := difference.p) is None:
        return ""
    alpha = _get_alpha(difference)
    if p < (smallest := min(0.001, alpha)):
        return f"<{smallest:g}"
    texts = (f"{p:.{digits}f}" for digits in range(3, 18))
    return next(text for text in texts if (float(text) < alpha) == (p < alpha))


def is_borderline(difference: Estimate) -> bool:
    """Return whether exactly one of the interval and the test excludes a difference of zero."""
    if difference.p is None:
        return False
    return (difference.low > 0 or difference.high < 0) != (difference.p < _get_alpha(difference))


def explain_borderline(differences: Mapping[str, Estimate]) -> list[str]:
    """Return a note on the metrics whose interval and test disagree, or an empty list."""
    sentences = [
        f"{ALL_METRICS[name].label} is borderline: its interval "
        f"{'includes' if item.low <= 0 <= item.high else 'excludes'} 0, but p is "
        f"{format_p_value(item)}."
        for name, item in differences.items()
        if is_borderline(item)
    ]
    cause = (
        "The interval is approximate and the test is exact. "
        "Where they disagree, no difference is claimed."
    )
    return [" ".join([*sentences, cause])] if sentences else []


def describe_tests(differences: Mapping[str, Estimate]) -> str:
    """Name the test behind each p-value, with its adjustments."""
    labels_by_test: dict[str, list[str]] = {}
    for name, difference in differences.items():
        if difference.test:
            labels_by_test.setdefault(difference.test, []).append(ALL_METRICS[name].label)
    return " ".join(f"{', '.join(labels)}: {test}." for test, labels in labels_by_test.items())


def _get_alpha(difference: Estimate) -> float:
    return round(1 - difference.level, 12)
