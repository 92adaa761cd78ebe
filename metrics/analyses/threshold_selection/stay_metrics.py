"""Goal metrics that depend on the scores over time, and not only on the four counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.estimate import Estimates
from ...core.metric import TableMetric
from ...core.registry import METRICS
from ...dataset.predictions import Predictions
from ...settings import Methods
from ..alerts import compute_alert_burden, estimate_early_detection

ALERT_RATE = "alerts_per_100_days"
# By metric name, the lead time in hours that it requires.
LEAD_HOURS = {f"detected_{hours}h": hours for hours in (1, 2, 3, 4, 6, 8, 12, 24, 48, 72)}
_NO_STAYS = "It needs a time and an event time."


@dataclass(frozen=True, eq=False, kw_only=True)
class StayCounts(Counts):
    """Counts by stay, with the model and the oriented thresholds that gave them."""

    predictions: Predictions
    cuts: Array


def count_at_cuts(predictions: Predictions, cuts: Array, *, clustered: bool = True) -> Counts:
    """Return the tables at the oriented `cuts`, in the form that every goal metric accepts."""
    counts = predictions.ranking.compute_oriented_counts(cuts, clustered=clustered)
    if predictions.stays is None:
        return counts
    return StayCounts(**vars(counts), predictions=predictions, cuts=cuts)


def count_at_thresholds(predictions: Predictions, thresholds: Any) -> Counts:
    return count_at_cuts(predictions, predictions.ranking.orient_thresholds(thresholds))


@dataclass(frozen=True, eq=False, kw_only=True)
class StayMetric(TableMetric):
    """A metric of `StayCounts`. For other tables it is undefined."""

    estimate: Callable[..., Estimates]

    def compute_value(self, counts: Counts, methods: Methods) -> Array:
        return self.compute_estimate(counts, methods).value

    def compute_estimate(self, counts: Counts, methods: Methods) -> Estimates:
        if isinstance(counts, StayCounts):
            return self.estimate(counts.predictions, counts.cuts, methods=methods)
        nan, reasons = np.full(np.shape(counts.tp), np.nan), ((np.array(True), _NO_STAYS),)
        return Estimates.from_bounds(
            nan, (nan, nan), level=methods.level, method="", reasons=reasons
        )


def _build_metric(estimate: Callable[..., Estimates], **about: Any) -> StayMetric:
    fields: dict[str, Any] = {**vars(METRICS["recall"]), "also_called": "", **about}
    return StayMetric(**fields, estimate=estimate)


def _build_burden_metric(field: str, **about: Any) -> StayMetric:
    def estimate_burden(predictions: Predictions, cuts: Array, methods: Methods) -> Estimates:
        return getattr(compute_alert_burden(predictions, cuts, methods.level), field)

    return _build_metric(
        estimate_burden, bounds=(0, np.inf), better="lower", style="amount", **about
    )


STAY_METRICS = {
    ALERT_RATE: _build_burden_metric(
        "per_100_days",
        label="Alerts per 100 patient-days",
        formula="100 × alerts / days under observation",
        meaning="How many alerts a day 100 occupied beds would give, after snoozing.",
    ),
    "alerts_per_detection": _build_burden_metric(
        "per_detection",
        label="Alerts per event detected",
        formula="alerts / TP",
        meaning="How many alerts staff answer for each event that they are warned of.",
    ),
    **{
        name: _build_metric(
            partial(estimate_early_detection, hours=hours),
            label=f"Detection {hours} h ahead",
            formula=f"events with a lead time of {hours} hours or more / events",
            meaning=f"Of all events, the share that is flagged at least {hours} h beforehand.",
        )
        for name, hours in LEAD_HOURS.items()
    },
}
