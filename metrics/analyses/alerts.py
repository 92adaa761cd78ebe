"""Alert burden and lead time by stay, at many thresholds at once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy from scipy.special import bdtr, gammaincinv

from ..core.arrays import Array, compute_running_total
from ..core.counts import Counts
from ..core.estimate import Estimates
from ..core.intervals import compute_normal_quantile
from ..core.registry import METRICS
from ..core.stays import SECONDS_PER_HOUR, Stays
from ..dataset.predictions import Predictions, cache_on_predictions
from ..errors import Hint, InputError
from ..settings import Methods

_RATIO_METHOD = "Gamma (Fay-Feuer), clustered by stay"
_MEDIAN_METHOD = "Binomial order statistics"
_NO_DETECTION = "No event is detected."
_NO_DURATION = "No stay has scores at two different times."
_ROUND_HOURS = (0.25, 0.5, 1, 2, 4, 8, 12, 24, 48, 72, 168, 336, 720, 2160, 4320, 8760)
_MAX_LEAD_MARKS = 7
_MAX_CELLS = 2**21


@dataclass(frozen=True, eq=False, kw_only=True)
class AlertBurden:
    """Each field has one estimate for each threshold."""

    total: Estimates
    per_100_days: Estimates
    per_detection: Estimates

    def estimate_per_ward_day(self, beds: float) -> Estimates:
        """Return the alerts in one day on a ward with `beds` occupied beds."""
        rate, factor = self.per_100_days, beds / 100
        return replace(
            rate, value=rate.value * factor, low=rate.low * factor, high=rate.high * factor
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LeadTimes:
    """Hours from the first flag in the window to the event, over the detected stays."""

    median: Estimates
    lower_quartile: Array
    upper_quartile: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Alerts:
    """Everything on the Alerts page, with one entry for each threshold. It holds no rows."""

    counts: Counts
    burden: AlertBurden
    leads: LeadTimes
    # By hours, ascending: the share of all events that are detected at least that far ahead.
    early_detection: dict[float, Estimates]
    patient_days: float


class _TailSums:
    """Sums of `columns` over the entries whose score is at or above a cut."""

    def __init__(self, scores: Array, *columns: Array) -> None:
        order = np.argsort(scores)
        self._scores = scores[order]
        self._sums = [compute_running_total(column[order[::-1]]) for column in columns]

    def __call__(self, cuts: Array) -> list[Array]:
        flagged = len(self._scores) - np.searchsorted(self._scores, cuts, side="left")
        return [flagged.astype(float), *(sums[flagged] for sums in self._sums)]


def require_stays(predictions: Predictions) -> Stays:
    if predictions.stays is None:
        raise InputError(
            t"Alerts need the time of each score{Hint('time')} and event{Hint('event_time')}."
        )
    return predictions.stays


@cache_on_predictions
def _compute_tail_sums(predictions: Predictions) -> tuple[_TailSums, _TailSums, _TailSums]:
    """Return the sums over alerts, over detected stays, and over the alerts of those stays."""
    stays = require_stays(predictions)
    rows = np.flatnonzero(stays.alert_ordinals)
    codes = np.repeat(np.arange(len(stays)), stays.row_counts)[rows]
    scores, has_event = stays.scores[rows], stays.has_event[codes]
    peaks = predictions.ranking.oriented
    # The k-th alert of a stay adds k² − (k − 1)² to the square of its count.
    return (
        _TailSums(scores, 2 * stays.alert_ordinals[rows] - 1, stays.days[codes]),
        _TailSums(peaks[stays.has_event]),
        _TailSums(np.minimum(scores[has_event], peaks[codes[has_event]])),
    )


def compute_alert_burden(predictions: Predictions, cuts: Array, level: float) -> AlertBurden:
    """Estimate the alerts at each oriented threshold in `cuts`. Stays are independent units."""
    stays = require_stays(predictions)
    (alerts, squares, by_days), (detected,), (by_detected,) = (
        sum_tail(cuts) for sum_tail in _compute_tail_sums(predictions)
    )
    stay_count, days = len(stays), stays.days
    # Fay and Feuer's upper limit adds one more unit: here, the stay of a randomly chosen alert.
    extra = np.maximum(squares / np.maximum(alerts, 1), 1)

    @np.errstate(all="ignore")
    def estimate_ratio(
        scale: float, total: Any, total_squares: Any, products: Array, reason: str
    ) -> Estimates:
        """Estimate `scale` × alerts / `total`, from the sums by stay of the denominator."""
        # The sum over stays of (alerts − ratio × denominator)² (Cochran 1977, section 6.4).
        ratio = alerts / total
        variance = np.maximum(squares - 2 * ratio * products + ratio**2 * total_squares, 0)
        variance = variance * stay_count / max(stay_count - 1, 1)
        low = np.nan_to_num(_compute_gamma_quantile(alerts, variance, (1 - level) / 2))
        high = _compute_gamma_quantile(alerts + extra, variance + extra**2, (1 + level) / 2)
        unit = np.where(total > 0, scale / np.asarray(total, dtype=float), np.nan)
        return Estimates.from_bounds(
            alerts * unit,
            (low * unit, high * unit),
            level=level,
            method=_RATIO_METHOD,
            reasons=((np.asarray(total) == 0, reason),),
        )

    return AlertBurden(
        total=estimate_ratio(stay_count, stay_count, stay_count, alerts, ""),
        per_100_days=estimate_ratio(100, days.sum(), days @ days, by_days, _NO_DURATION),
        per_detection=estimate_ratio(1, detected, detected, by_detected, _NO_DETECTION),
    )


def _compute_gamma_quantile(mean: Array, variance: Array, probability: float) -> Array:
    shape = mean**2 / np.maximum(variance, 1e-9)
    return gammaincinv(shape, probability) * mean / shape


def compute_lead_times(predictions: Predictions, cuts: Array, level: float) -> LeadTimes:
    """Summarise the lead time at each oriented threshold in the 1-D array `cuts`."""
    events = require_stays(predictions).event_stays
    distinct, inverse = np.unique(cuts, return_inverse=True)
    # A row is flagged at the cuts whose index is below its bin. Keys ascend with the stay.
    bins = np.searchsorted(distinct, events.compute_window_scores(), side="right")
    offsets = np.arange(len(events)) * (len(distinct) + 1)
    keys = np.maximum.accumulate(bins + np.repeat(offsets, events.row_counts))
    hours = np.append(events.leads / SECONDS_PER_HOUR, np.nan)

    parts = []
    chunk_count = min(len(distinct) * len(events) // _MAX_CELLS + 1, len(distinct))
    for indices in np.array_split(np.arange(len(distinct)), chunk_count):
        first = np.searchsorted(keys, offsets[:, None] + indices, side="right").T
        leads = np.where(first < events.edges[1:], hours[first], np.nan)
        parts.append(_summarise_leads(leads, level))
    lower, median, upper, low, high = np.concatenate(parts, axis=1)[:, inverse]
    return LeadTimes(
        median=Estimates.from_bounds(
            median,
            (np.maximum(low, events.min_lead), np.minimum(high, events.horizon)),
            level=level,
            method=_MEDIAN_METHOD,
            reasons=((np.isnan(median), _NO_DETECTION),),
        ),
        lower_quartile=lower,
        upper_quartile=upper,
    )


def _summarise_leads(leads: Array, level: float) -> Array:
    """Return the quartiles of each row of `leads`, ignoring NaN, and the median's limits."""
    leads = np.sort(np.pad(leads, ((0, 0), (0, 1)), constant_values=np.nan), axis=1)
    sizes, rows = np.count_nonzero(~np.isnan(leads), axis=1), np.arange(len(leads))
    positions = np.array([[0.25], [0.5], [0.75]]) * np.maximum(sizes - 1, 0)
    below, above = (leads[rows, rounded(positions).astype(int)] for rounded in (np.floor, np.ceil))
    # The largest rank r with P(Binomial(n, ½) < r) ≤ α / 2 (Conover 1999, section 3.2). The
    # normal approximation is within one of it.
    z = compute_normal_quantile(level)
    guesses = np.maximum(np.floor((sizes - z * np.sqrt(sizes)) / 2) + np.arange(-1, 3)[:, None], 0)
    is_valid = bdtr(guesses - 1, sizes, 0.5) <= (1 - level) / 2
    ranks = np.max(guesses * is_valid, axis=0).astype(int)
    low = np.where(ranks > 0, leads[rows, ranks - 1], 0)
    high = np.where(ranks > 0, leads[rows, sizes - ranks], np.inf)
    return np.vstack([below + (above - below) * (positions % 1), low, high])


def count_early_detections(predictions: Predictions, cuts: Array, hours: float) -> Counts:
    """Return the table of the stays with an event, where TP is detected `hours` ahead or more."""
    peaks = np.sort(require_stays(predictions).event_stays.compute_peaks(hours))
    missed = np.searchsorted(peaks, cuts, side="left")
    return Counts.from_cells(len(peaks) - missed, 0 * missed, 0 * missed, missed)


def estimate_early_detection(
    predictions: Predictions, cuts: Array, hours: float, methods: Methods
) -> Estimates:
    """Estimate the share of all events that are detected at least `hours` ahead."""
    counts = count_early_detections(predictions, cuts, hours)
    return METRICS["recall"].compute_estimate(counts, methods)


def list_lead_marks(stays: Stays) -> list[float]:
    """Return round lead times in hours that span the windows, starting with `stays.min_lead`."""
    events = stays.event_stays
    longest = np.median(events.leads[events.edges[:-1]]) if len(events) else 0
    limit = stays.horizon if np.isfinite(stays.horizon) else 2 * longest / SECONDS_PER_HOUR
    marks = [float(hours) for hours in _ROUND_HOURS if stays.min_lead < hours < limit]
    # Marks under an hour are only of use where the window is short.
    marks = marks if limit <= 4 else [hours for hours in marks if hours >= 1]
    return [float(stays.min_lead), *marks[1 - _MAX_LEAD_MARKS :]]


def compute_alerts(predictions: Predictions, thresholds: Array, methods: Methods) -> Alerts:
    """Evaluate the stays of `predictions` at the 1-D `thresholds`, in the user's units."""
    stays, cuts = require_stays(predictions), predictions.ranking.orient_thresholds(thresholds)
    return Alerts(
        counts=predictions.ranking.compute_oriented_counts(cuts),
        burden=compute_alert_burden(predictions, cuts, methods.level),
        leads=compute_lead_times(predictions, cuts, methods.level),
        early_detection={
            hours: estimate_early_detection(predictions, cuts, hours, methods)
            for hours in list_lead_marks(stays)
        },
        patient_days=float(stays.days.sum()),
    )


def select_example_stays(predictions: Predictions, per_class: int, seed: int) -> Array:
    """Draw up to `per_class` stays with an event, and as many without, across the score range."""
    stays, peaks = require_stays(predictions), predictions.ranking.oriented
    rng, indices = np.random.default_rng(seed), []
    for has_event in (True, False):
        members = np.flatnonzero(stays.has_event == has_event)
        members = members[np.argsort(-peaks[members], kind="stable")]
        # Most stays without an event are never flagged, so their strata narrow towards the top.
        shares = (np.arange(1, per_class) / per_class) ** (1 if has_event else 2.5)
        strata = np.split(members, np.ceil(shares * len(members)).astype(int))
        indices += [rng.choice(stratum) for stratum in strata if len(stratum)]
    return np.array(indices, dtype=np.intp)
