"""Numbers that stand for a missing score, such as 999 or -1."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array
from ..text import format_cell, format_count, quote_text

MISSING_CODES = frozenset(
    {-1, -100, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(1, 8))}
)
# Rounding and float32 arithmetic leave probabilities at most this far outside 0 to 1.
PROBABILITY_TOLERANCE = 1e-3
# A code is at least this many times the magnitude of every real score.
_MIN_CODE_RATIO = 5
_MIN_DISTINCT_SCORES = 5
_PROBE_SIZE = 10_000


def is_in_unit_interval(values: Array) -> bool:
    """Return whether the finite `values` exist and lie from 0 to 1, within the tolerance."""
    low, high = get_finite_range(values)
    return -PROBABILITY_TOLERANCE <= low <= high <= 1 + PROBABILITY_TOLERANCE


def get_finite_range(values: Array) -> tuple[float, float]:
    """Return the least and greatest finite value, or (inf, -inf) if there is none."""
    is_finite = np.isfinite(values)
    low = values.min(initial=np.inf, where=is_finite)
    return float(low), float(values.max(initial=-np.inf, where=is_finite))


def detect_score_codes(values: Array) -> tuple[list[float], list[float]]:
    """Return the extremes of `values` that are certainly codes, and those that may be codes."""
    extremes: list[float] = []
    remaining = values
    while True:
        low, high = get_finite_range(remaining)
        if not (codes := MISSING_CODES & {low, high}):
            break
        extremes += sorted(map(float, codes))
        remaining = remaining[~np.isin(remaining, list(codes))]
    if not extremes or low >= high:
        return [], []
    probe = remaining[:: len(remaining) // _PROBE_SIZE + 1]
    distinct = np.unique(probe[np.isfinite(probe)])
    is_varied = len(distinct) >= _MIN_DISTINCT_SCORES
    is_probability = is_in_unit_interval(distinct) and bool(np.any(distinct % 1))
    certain, possible = [], []
    for code in extremes:
        is_outlier = abs(code) > _MIN_CODE_RATIO * max(-low, high)
        is_invalid_probability = is_probability and (is_varied or abs(code) >= 99)
        is_impossible = is_invalid_probability or (code <= -99 and low >= 0)
        if is_impossible or (is_outlier and (code <= -99 or code >= 999)):
            certain.append(code)
        elif is_varied and (is_outlier or (code < 0 <= low and len(distinct) > 10)):
            possible.append(code)
    return certain, possible


def describe_codes(name: str, values: Array, codes: Sequence[float]) -> tuple[str, str]:
    """Return a notice's text and export text, for `codes` among `values` of the column `name`."""
    listed, name = " and ".join(map(format_cell, codes)), quote_text(name)
    row_count = format_count(int(np.isin(values, codes).sum()), "row")
    export_text = f"Missing-value codes in {name} were read as missing."
    return f"Read {listed} in {name} as missing ({row_count}).", export_text


def mask_codes(values: Array, codes: list[float]) -> Array:
    """Return `values` with NaN in place of `codes`."""
    return np.where(np.isin(values, codes), np.nan, values) if codes else values
