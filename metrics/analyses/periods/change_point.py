"""A sequential test for a change in a proportion whose value before the change is unknown.

This is the changepoint model of Hawkins, Qiu and Kang (2003), with the binomial likelihood ratio.
After each period (a look), each recent window of periods is compared with all earlier periods.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.arrays import Array

_SIMULATION_COUNT = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class ChangePoints:
    """One result for each series. The other fields are meaningful only where `is_found`."""

    is_found: Array
    # Row indices: the first look above the critical value, and the first and last changed rows.
    detected: Array
    first: Array
    last: Array
    # The pooled proportions before `first`, and from `first` to `last`.
    before: Array
    after: Array


def detect_change_points(successes: Array, trials: Array, critical_value: float) -> ChangePoints:
    """Test each column of `successes` out of `trials` for a change.

    Row 0 is the pooled baseline, and each later row is one look. Counts are effective ones, so
    they need not be integers.
    """
    totals = np.cumsum(np.pad([successes, trials], ((0, 0), (1, 0), (0, 0))), axis=1)
    row_count, columns = len(successes), np.arange(successes.shape[1])

    def sum_rows(start: Array | int, stop: Array | int) -> Array:
        start, stop = np.broadcast_arrays(start, stop)
        return totals[:, stop, columns] - totals[:, start, columns]

    def compare_window(start: Array, stop: Array) -> Array:
        start, stop = np.broadcast_arrays(start, np.maximum(start, stop))
        return _compute_statistic(sum_rows(0, start), sum_rows(start, stop))

    exceeds: Array = np.zeros(successes.shape, dtype=bool)
    for starts, stops in _iter_windows(row_count):
        statistic = _compute_statistic(totals[:, starts], totals[:, stops] - totals[:, starts])
        exceeds[stops - 1] |= np.abs(statistic) > critical_value
    detected = np.asarray(exceeds.argmax(axis=0))

    # Estimate each end in turn. A start after the detection could be the return to normal.
    rows, stop = np.arange(row_count)[:, None], detected + 1
    for _ in range(2):
        first = np.abs(compare_window(rows, stop) * (rows <= detected)).argmax(axis=0)
        stop = np.abs(compare_window(first, rows + 1)).argmax(axis=0) + 1
    direction = np.sign(compare_window(first, stop))
    recovery = -direction * _compute_statistic(sum_rows(first, stop), sum_rows(stop, row_count))
    stop = np.where(recovery > critical_value, stop, row_count)
    with np.errstate(all="ignore"):
        before, after = np.divide(*sum_rows(0, first)), np.divide(*sum_rows(first, stop))
    return ChangePoints(
        is_found=np.asarray(exceeds.any(axis=0)),
        detected=detected,
        first=first,
        last=stop - 1,
        before=before,
        after=after,
    )


def compute_critical_value(baseline_count: int, look_count: int, alpha: float) -> float:
    """Return the value that a series without a change exceeds at some look with chance `alpha`."""
    return float(np.quantile(_simulate_maxima(baseline_count, look_count), 1 - alpha))


@lru_cache(maxsize=32)
def _simulate_maxima(baseline_count: int, look_count: int) -> Array:
    """Draw the largest statistic over all looks, for normal periods of equal size."""
    rng = np.random.default_rng(0)
    sizes = np.cumsum([0, baseline_count, *[1] * look_count], dtype=np.float32)[:, None]
    maxima = []
    for _ in range(_SIMULATION_COUNT // 1000):
        sums = rng.standard_normal((len(sizes), 1000), dtype=np.float32)
        sums = np.cumsum(sums * np.sqrt(np.diff(sizes, axis=0, prepend=sizes[:1])), axis=0)
        means, largest = sums / np.maximum(sizes, 1), np.zeros(1000)
        for starts, stops in _iter_windows(look_count + 1):
            differences = np.abs(means[stops] - means[starts])
            differences /= np.sqrt(1 / sizes[starts] - 1 / sizes[stops])
            largest = np.maximum(largest, differences.max(axis=0))
        maxima.append(largest)
    return np.concatenate(maxima)


def _iter_windows(row_count: int) -> Iterator[tuple[Array, Array]]:
    """Yield the start and stop rows of the tested windows, with at most one window for each stop.

    These are all rows since the baseline, and the latest 1, 2, 3, 4, 6, 8, 11, 16, ... rows.
    Windows of more similar lengths would add cost and almost no power.
    """
    stops = np.arange(2, row_count + 1)
    if len(stops):
        yield np.ones_like(stops), stops
    for length in sorted({round(2 ** (power / 2)) for power in range(24)}):
        if length < len(stops):
            yield stops[length:] - length, stops[length:]


@np.errstate(all="ignore")
def _compute_statistic(before: Array, after: Array) -> Array:
    """Return the signed root of the likelihood ratio statistic, with a continuity correction.

    Each argument has the successes and the trials along its first axis. Undefined results are 0.
    """
    (_, size_before), (successes_after, size_after) = before, after
    successes, size = pooled = before + after
    deviance = 2 * (
        _compute_log_likelihood(*before)
        + _compute_log_likelihood(*after)
        - _compute_log_likelihood(*pooled)
    )
    rate = successes / size
    correction = 0.5 / np.sqrt(rate * (1 - rate) * size_before * size_after / size)
    root = np.fmax(np.sqrt(deviance) - correction, 0)
    return np.where(successes_after > rate * size_after, root, -root)


def _compute_log_likelihood(successes: Array, trials: Array) -> Array:
    rate = np.clip(successes / trials, 1e-300, 1 - 1e-16)
    return successes * np.log(rate) + (trials - successes) * np.log1p(-rate)
