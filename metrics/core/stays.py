"""One model's scores over time, grouped by stay. Times are whole seconds, held as floats."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np

from .arrays import Array, concatenate_ranges
from .cohort import Cohort
from .counts import Counts
from .ranking import Ranking

SECONDS_PER_HOUR = 3600
# Whole stays are processed in blocks of about this many rows, which fit the CPU cache.
_BLOCK_ROWS = 2**15


def to_seconds(hours: Array | float) -> Array:
    """Round `hours` to whole seconds, so that 4.1 − 0.1 hours equals 4 hours exactly."""
    return np.rint(np.multiply(hours, SECONDS_PER_HOUR, dtype=float))


@dataclass(frozen=True, eq=False, kw_only=True)
class Stays:
    """The usable rows, sorted by stay and then by time. Every stay has at least one.

    Attributes
    ----------
    edges : array of int
        Stay `i` has the rows from `edges[i]` up to `edges[i + 1]`.
    times, scores : array of float
        One value for each row. Scores are oriented, so higher means positive.
    event_times : array of float
        One value for each stay, later than all of its `times`. NaN means no event.
    horizon, min_lead, snooze : float
        In hours. An infinite `horizon` means none.
    """

    edges: Array
    times: Array
    scores: Array
    event_times: Array
    horizon: float = np.inf
    min_lead: float = 0.0
    snooze: float = 0.0

    def __len__(self) -> int:
        return len(self.event_times)

    @cached_property
    def row_counts(self) -> Array:
        return np.diff(self.edges)

    @cached_property
    def has_event(self) -> Array:
        return ~np.isnan(self.event_times)

    def get_rows(self, index: int) -> slice:
        return slice(self.edges[index], self.edges[index + 1])

    def take(self, index: Array) -> Self:
        """Return the stays at the integer `index`."""
        row_counts = self.row_counts[index]
        rows = concatenate_ranges(self.edges[index], row_counts)
        return replace(
            self,
            edges=np.cumulative_sum(row_counts, include_initial=True),
            times=self.times[rows],
            scores=self.scores[rows],
            event_times=self.event_times[index],
        )

    @cached_property
    def event_stays(self) -> Self:
        return self.take(np.flatnonzero(self.has_event))

    @cached_property
    def leads(self) -> Array:
        """The seconds from each row to its stay's event; NaN without one."""
        return np.repeat(self.event_times, self.row_counts) - self.times

    def compute_window_scores(self, min_lead: float = 0.0) -> Array:
        """Return `scores`, with -inf outside the window or under `min_lead` hours ahead."""
        shortest, longest = to_seconds(max(min_lead, self.min_lead)), to_seconds(self.horizon)
        # NaN compares false, so a stay without an event keeps all its rows.
        return np.where((self.leads < shortest) | (self.leads > longest), -np.inf, self.scores)

    def compute_peaks(self, min_lead: float = 0.0) -> Array:
        """Return each stay's highest `compute_window_scores`."""
        return np.maximum.reduceat(self.compute_window_scores(min_lead), self.edges[:-1])

    @cached_property
    def distinct_scores(self) -> Array:
        return np.unique(self.scores)

    @cached_property
    def days(self) -> Array:
        """Each stay's days under observation. Its last score lasts for the median interval."""
        gaps = np.diff(self.times)
        gaps[self.edges[1:-1] - 1] = 0
        interval = np.median(gaps[gaps > 0]) if gaps.any() else 0
        ends = np.fmin(self.times[self.edges[1:] - 1] + interval, self.event_times)
        return (ends - self.times[self.edges[:-1]]) * (interval > 0) / to_seconds(24)

    @cached_property
    def alert_ordinals(self) -> Array:
        """For each row, k if its score is the highest threshold that gives its stay k alerts.

        Other rows have 0. So the alerts at a threshold are as many as the flagged nonzero rows.
        """
        firsts = np.unique(np.searchsorted(self.edges, np.arange(0, self.edges[-1], _BLOCK_ROWS)))
        blocks = np.split(np.arange(len(self)), firsts[1:])
        return np.concatenate([_compute_ordinals(self.take(b)) for b in blocks if len(b)])

    def mark_alerts(self, index: int, cuts: Array) -> Array:
        """Return whether each row of stay `index` alerts, by row and oriented threshold."""
        rows, snooze = self.get_rows(index), to_seconds(self.snooze)
        is_alert = self.scores[rows, None] >= cuts
        last_alerts = np.full(len(cuts), -np.inf)
        for time, flags in zip(self.times[rows], is_alert, strict=True):
            flags &= time - last_alerts >= snooze
            last_alerts[flags] = time
        return is_alert


class FlooredRanking(Ranking):
    """A ranking in which no threshold flags an oriented score below `floor`."""

    def __init__(self, cohort: Cohort, scores: Array, floor: float, **options: Any) -> None:
        super().__init__(cohort, scores, **options)
        self.floor = floor

    def orient_thresholds(self, thresholds: Any) -> Array:
        return np.maximum(super().orient_thresholds(thresholds), self.floor)

    def compute_oriented_counts(self, oriented: Array, **options: Any) -> Counts:
        return super().compute_oriented_counts(np.maximum(oriented, self.floor), **options)

    def get_distinct_scores(self) -> Array:
        return np.unique(np.maximum(super().get_distinct_scores(), self.floor))

    def get_quantiles(self, shares: Array) -> Array:
        return np.maximum(super().get_quantiles(shares), self.floor)


def _compute_ordinals(stays: Stays) -> Array:
    """Compute `Stays.alert_ordinals` by dynamic programming over chains of rows.

    Alerting at the earliest permitted row gives the longest chain of flagged rows that are
    `snooze` apart (the exchange argument of interval scheduling). So a stay has k alerts down from
    the largest minimum score of any chain of k rows. For chains that end by row i, that is
    best[k, i] = max(best[k, i - 1], min(score[i], best[k - 1, previous[i]])).
    """
    size, snooze = len(stays.times), to_seconds(stays.snooze)
    codes = np.repeat(np.arange(len(stays)), stays.row_counts)
    # Distinct ranks that ascend with the stay, so one running maximum serves all stays.
    order = np.argsort(stays.scores)
    keys = codes * size
    keys[order] += np.arange(size)
    ordinals = np.zeros(size, dtype=np.int32)
    starts = stays.edges[:-1]
    offsets = stays.times - stays.times[starts][codes]
    gaps = np.diff(offsets)
    if not np.any((gaps < snooze) & (codes[1:] == codes[:-1])):
        # No flag is ever snoozed, so the k-th highest score gives the k-th alert.
        ordinals[order[np.sort(keys) % size]] = stays.edges[1:][codes] - np.arange(size)
        return ordinals

    timeline = offsets + codes * (offsets.max() + 1)
    previous = np.searchsorted(timeline, timeline - snooze, side="right") - 1
    previous[previous < starts[codes]] = size
    # -1 marks a row by which no chain of the current length ends.
    best = np.append(np.maximum.accumulate(keys), -1)
    rows, last_rows = np.arange(size), stays.edges[1:] - 1
    for ordinal in count(1):
        last_rows = last_rows[best[last_rows] >= 0]
        if not len(last_rows):
            break
        ordinals[order[best[last_rows] % size]] = ordinal
        extended = np.minimum(keys[rows], best[previous[rows]])
        best[rows] = -1
        rows, extended = rows[extended >= 0], extended[extended >= 0]
        best[rows] = np.maximum.accumulate(extended)
    return ordinals
