"""Each monitored quantity by period, with its baseline and any change, at many thresholds."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.estimate import Estimates
from ...core.intervals import compute_normal_quantile, compute_wilson_interval
from ...core.metric import Metric
from ...core.registry import ALL_METRICS, METRICS
from ...settings import Methods, ScoreProfile
from ..grouped import Groups, estimate_by_group
from . import score_profile
from .change_point import ChangePoints, compute_critical_value, detect_change_points
from .partition import UNITS
from .timeline import PeriodSample, Timeline

SCORE_LEVEL = Metric(
    label="Score level",
    also_called="mean ridit",
    formula="mean percentile of the scores, among the baseline's scores",
    meaning="Where the scores rank among the baseline's, on average. 50% is no shift, and more "
    "is a shift towards positive.",
    better=None,
)
SCORE_SIGNALS = ("flag_rate", "score_level")
OUTCOME_SIGNALS = ("recall", "precision", "prevalence", "auroc", "observed_expected")
SIGNALS: dict[str, Metric] = {
    name: ALL_METRICS.get(name, SCORE_LEVEL) for name in (*OUTCOME_SIGNALS, *SCORE_SIGNALS)
}
# The chance of any finding without drift, over a year of looks or over all of them if more.
ALPHA = 0.05
# The signals share ALPHA by weighted Bonferroni. Missed cases matter most, so recall gets more.
_RECALL_WEIGHT = 4
# Observed over expected is a Poisson rate: the limit of a binomial with this many trials per event.
_POISSON_TRIALS = 1e6


@dataclass(frozen=True, eq=False, kw_only=True)
class Series:
    """One signal. The last axis has one entry for each threshold, or one if none affects it."""

    # With the periods along the first axis.
    estimates: Estimates
    baseline: Estimates
    # The independent yes/no trials that each period is worth, and the successes among them.
    successes: Array
    trials: Array
    # The successes and trials of a saved analysis, which replaces the baseline periods.
    saved_counts: tuple[Any, Any] | None = None
    # Converts a proportion of the trials to the signal's unit.
    factor: float = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Trend:
    estimates: Estimates
    baseline: Estimates
    # Masks of the periods. With a saved baseline, no period is in `is_baseline`.
    is_baseline: Array
    is_incomplete: Array
    is_judged: Array
    # By threshold, whether there is data on both sides of the comparison.
    is_tested: Array
    # Its indices are those of the periods.
    changes: ChangePoints


def compute_trends(timeline: Timeline, thresholds: Any, methods: Methods) -> dict[str, Trend]:
    """Return each signal that the data supports, in the order of `SIGNALS`."""
    thresholds, labelled, series = np.atleast_1d(thresholds), timeline.labelled, {}
    if labelled is not None:
        counts = labelled.groups.compute_counts(thresholds)
        for name in ("recall", "precision", "prevalence"):
            series[name] = _build_rate_series(labelled, name, counts, thresholds, methods)
        series["auroc"] = _build_auroc_series(labelled, counts[:, :1], methods)
        if labelled.predictions.is_risk:
            series["observed_expected"] = _build_calibration_series(
                labelled, counts[:, :1], methods
            )
    if timeline.scored is not labelled:
        counts = timeline.scored.groups.compute_counts(thresholds)
    flag_rate = _build_rate_series(timeline.scored, "flag_rate", counts, thresholds, methods)
    if profile := timeline.saved_profile:
        flag_rate = _apply_saved_flag_rate(flag_rate, profile, thresholds, methods.level)
    series |= {"flag_rate": flag_rate, "score_level": _build_score_series(timeline, methods.level)}

    weights = {name: _RECALL_WEIGHT if name == "recall" else 1 for name in series}
    alphas = {name: ALPHA * weight / sum(weights.values()) for name, weight in weights.items()}
    return {name: _test_series(timeline, name, series[name], alphas[name]) for name in series}


def _test_series(timeline: Timeline, name: str, series: Series, alpha: float) -> Trend:
    period_count, is_of_scores = len(timeline.periods), name in SCORE_SIGNALS
    sample = timeline.scored if is_of_scores else timeline.labelled
    assert sample is not None
    is_incomplete = timeline.has_open_stays if is_of_scores else timeline.is_incomplete
    counts = np.zeros((2, period_count, series.trials.shape[1]))
    counts[:, sample.indices] = series.successes, series.trials

    if series.saved_counts is None:
        is_baseline = timeline.is_baseline
        is_judged = np.arange(period_count) > np.flatnonzero(is_baseline)[-1]
        baseline = counts[:, is_baseline & ~is_incomplete].sum(axis=1)
        baseline_count = int(is_baseline.sum())
    else:
        assert timeline.saved_profile is not None
        is_baseline, is_judged = np.full(period_count, False), np.full(period_count, True)
        baseline = np.reshape(series.saved_counts, (2, -1))
        baseline_count = math.ceil(timeline.saved_profile.total / timeline.volumes.mean())
    is_judged = is_judged & ~is_incomplete

    # A job that runs after each period must meet the same limit every time.
    look_count = max(int(is_judged.sum()), UNITS[timeline.periods.unit].per_year)
    successes, trials = np.concatenate([baseline[:, None], counts[:, is_judged]], axis=1)
    critical_value = compute_critical_value(baseline_count, look_count, alpha)
    changes = detect_change_points(successes, trials, critical_value)
    periods = np.append(0, np.flatnonzero(is_judged))
    return Trend(
        estimates=_pad_estimates(series.estimates, sample.indices, period_count),
        baseline=series.baseline,
        is_baseline=is_baseline,
        is_incomplete=is_incomplete,
        is_judged=is_judged,
        is_tested=(baseline[1] > 0) & trials[1:].any(axis=0),
        changes=ChangePoints(
            is_found=changes.is_found & (baseline[1] > 0),
            detected=periods[changes.detected],
            first=periods[changes.first],
            last=periods[changes.last],
            before=changes.before * series.factor,
            after=changes.after * series.factor,
        ),
    )


def _build_rate_series(
    sample: PeriodSample, name: str, counts: Counts, thresholds: Array, methods: Methods
) -> Series:
    metric = METRICS[name]
    if name == "prevalence":
        counts, thresholds = counts[:, :1], thresholds[:1]
    # The whole sample's design effect includes the patients who recur in several periods.
    overall = sample.predictions.ranking.compute_counts(thresholds)
    effect = overall.total / metric.to_effective_counts(overall, methods).total
    estimates = metric.compute_estimate(counts, methods)
    trials = counts.get_base_size(metric.base) / effect
    return Series(
        estimates=estimates,
        baseline=_estimate_baseline(sample, name, thresholds, methods),
        successes=np.nan_to_num(estimates.value) * trials,
        trials=trials,
    )


def _build_auroc_series(sample: PeriodSample, counts: Counts, methods: Methods) -> Series:
    """Divide the whole sample's information among the periods, as a rank test would weight them."""
    estimates = estimate_by_group(sample.groups, "auroc", methods)
    area, variance = _estimate_overall(sample, "auroc")
    weights = counts.positives * counts.negatives / counts.total
    with np.errstate(all="ignore"):
        trials = np.nan_to_num(weights / weights.sum() * area * (1 - area) / variance)
    return Series(
        estimates=estimates,
        baseline=_estimate_baseline(sample, "auroc", None, methods),
        successes=np.nan_to_num(estimates.value) * trials,
        trials=trials,
    )


def _build_calibration_series(sample: PeriodSample, counts: Counts, methods: Methods) -> Series:
    name = "observed_expected"
    members = [member.calibration_sample for member in sample.groups.members.values()]
    expected = np.array([[m.cohort.design.sum_values(m.to_risk(m.scores))] for m in members])
    ratio, variance = _estimate_overall(sample, name)
    with np.errstate(all="ignore"):
        dispersion = variance * expected.sum() / ratio
        inverse = np.nan_to_num(1 / dispersion) * (expected * _POISSON_TRIALS > counts.positives)
    return Series(
        estimates=estimate_by_group(sample.groups, name, methods),
        baseline=_estimate_baseline(sample, name, None, methods),
        successes=counts.positives * inverse,
        trials=expected * _POISSON_TRIALS * inverse,
        factor=_POISSON_TRIALS,
    )


def _build_score_series(timeline: Timeline, level: float) -> Series:
    """Rank each period's scores among the baseline's. This is the Mann-Whitney test, on bins."""
    sample, profile = timeline.scored, timeline.saved_profile
    if profile:
        edges, saved_flagged = np.transpose(list(profile.flagged.items()))
    else:
        edges = score_profile.select_bin_edges(sample.predictions)
    flagged = sample.groups.compute_counts(edges, clustered=False).flagged
    bins = score_profile.count_bins(timeline.volumes, flagged)
    baseline_bins = bins[timeline.is_baseline].sum(axis=0)
    effect = baseline_effect = score_profile.compute_rank_design_effect(sample.predictions, edges)
    if profile:
        baseline_bins = score_profile.count_bins(np.array(profile.total), saved_flagged)
        baseline_effect = profile.design_effect
    ridits = score_profile.compute_ridits(baseline_bins)
    pooled_bins = bins.sum(axis=0) + baseline_bins * bool(profile)
    # A yes/no trial has a variance of 1/4 at the ridits' mean of 1/2.
    trials_per_unit = 0.25 / (np.average((ridits - 0.5) ** 2, weights=pooled_bins) or 0.25)
    trials = timeline.volumes[:, None] * trials_per_unit / effect
    successes = (bins @ ridits / timeline.volumes)[:, None] * trials
    baseline_trials = np.array([baseline_bins.sum() * trials_per_unit / baseline_effect])
    return Series(
        estimates=_estimate_proportion(successes, trials, level),
        baseline=_estimate_proportion(baseline_trials / 2, baseline_trials, level),
        successes=successes,
        trials=trials,
        saved_counts=(baseline_trials / 2, baseline_trials) if profile else None,
    )


def _apply_saved_flag_rate(
    series: Series, profile: ScoreProfile, thresholds: Array, level: float
) -> Series:
    """The saved flag rate is known only at the profile's edges. Elsewhere it is not tested."""
    flagged = np.array([profile.flagged.get(each, np.nan) for each in thresholds.tolist()])
    successes = np.nan_to_num(flagged) / profile.design_effect
    trials = np.isfinite(flagged) * profile.total / profile.design_effect
    baseline = _estimate_proportion(successes, trials, level)
    return replace(series, baseline=baseline, saved_counts=(successes, trials))


@np.errstate(all="ignore")
def _estimate_proportion(successes: Array, trials: Array, level: float) -> Estimates:
    bounds = compute_wilson_interval(successes, trials, level)
    method = "Wilson on an effective sample size"
    return Estimates.from_bounds(successes / trials, bounds, level=level, method=method)


def _estimate_overall(sample: PeriodSample, name: str) -> tuple[Any, Any]:
    """Return the whole sample's estimate, and the variance that its default interval implies."""
    whole = Groups(attribute="", members={"": sample.predictions})
    estimates = estimate_by_group(whole, name, Methods())
    error = (estimates.high - estimates.low) / 2 / compute_normal_quantile(estimates.level)
    return estimates.value, error**2


def _estimate_baseline(
    sample: PeriodSample, name: str, thresholds: Array | None, methods: Methods
) -> Estimates:
    if sample.baseline is None:
        empty = np.zeros(1 if thresholds is None else len(thresholds))
        return _estimate_proportion(empty, empty, methods.level)
    baseline = Groups(attribute="", members={"": sample.baseline})
    return estimate_by_group(baseline, name, methods, thresholds)[0]


def _pad_estimates(estimates: Estimates, indices: Array, period_count: int) -> Estimates:
    """Return `estimates` at `indices`, and undefined ones for the other periods."""
    is_absent = ~np.isin(np.arange(period_count), indices)[:, None]
    padded = estimates[np.searchsorted(indices, np.arange(period_count)).clip(max=len(indices) - 1)]
    value, low, high = np.where(is_absent, np.nan, [padded.value, padded.low, padded.high])
    reasons = ((is_absent, "No row of this period has an outcome."), *padded.reasons)
    return replace(padded, value=value, low=low, high=high, reasons=reasons)
