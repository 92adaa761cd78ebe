"""One model's predictions split by period, with the baseline and the incomplete periods."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...core.arrays import Array
from ...core.cohort import MISSING_GROUP
from ...dataset.dataset import Dataset
from ...dataset.predictions import Predictions
from ...errors import Hint, InputError, Message
from ...settings import SAVED_BASELINE, Monitoring, PeriodUnit, ScoreProfile
from ..grouped import Groups, split_by_grouping
from .completeness import MAX_PENDING_SHARE, mark_incomplete_periods
from .partition import Periods, find_periods

NO_DATES = Message(t"Periods need a time column that holds dates{Hint('time')}.")
# A stay without an event may still be open if it was scored this close to the end of the data.
_OPEN_STAY_DAYS = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class PeriodSample:
    """Predictions by period. `groups` omits the periods in which they have no row."""

    predictions: Predictions
    groups: Groups
    # The period of each row, and of each member of `groups`.
    codes: Array
    indices: Array
    baseline: Predictions | None


@dataclass(frozen=True, eq=False, kw_only=True)
class PeriodScope:
    """What is compared with what. It holds no rows."""

    unit: PeriodUnit
    # One blank label for data without dates.
    labels: tuple[str, ...]
    is_baseline: Array
    is_incomplete: Array
    has_outcomes: bool
    has_saved_baseline: bool
    has_undated_rows: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeline:
    """Everything about the periods that is independent of the threshold."""

    periods: Periods
    # Every row with a score, and those that also have an outcome.
    scored: PeriodSample
    labelled: PeriodSample | None
    is_baseline: Array
    # If set, it replaces the baseline periods for the flag rate and the score level.
    saved_profile: ScoreProfile | None
    # Outcomes are not judged in an incomplete period, nor scores in one that has open stays.
    is_incomplete: Array
    has_open_stays: Array

    @cached_property
    def volumes(self) -> Array:
        return self.scored.groups.sizes

    @property
    def undated_count(self) -> int:
        return int(self.scored.predictions.cohort.size - self.volumes.sum())

    @property
    def scope(self) -> PeriodScope:
        has_saved_baseline = self.saved_profile is not None
        is_own_baseline_used = not has_saved_baseline or (self.labelled and len(self.periods) > 1)
        return PeriodScope(
            unit=self.periods.unit,
            labels=self.periods.labels if self.periods.has_dates else ("",),
            is_baseline=self.is_baseline & bool(is_own_baseline_used and self.periods.has_dates),
            is_incomplete=self.is_incomplete,
            has_outcomes=self.labelled is not None,
            has_saved_baseline=has_saved_baseline,
            has_undated_rows=self.undated_count > 0,
        )


def can_monitor(dataset: Dataset, options: Monitoring) -> bool:
    """Return whether the data has dates or scores alone, or is compared with a saved analysis."""
    if dataset.cohort.design.is_weighted and dataset.has_outcomes:
        return False
    is_compared = options.baseline == SAVED_BASELINE
    return dataset.cohort.dates is not None or not dataset.has_outcomes or is_compared


def build_timeline(dataset: Dataset, model: str, options: Monitoring) -> Timeline:
    """Split `model` by period. The result is cached on its predictions."""
    build = partial(_build_timeline, dataset, model, options)
    return dataset.models[model].cache.get_or_compute("timeline", build, options, max_size=2)


def get_reference_scores(dataset: Dataset, model: str, options: Monitoring) -> Predictions:
    """Return the scores to compare other data with: those of a chosen baseline, or else all."""
    scores = dataset.unlabelled_included.get(model, dataset.models[model])
    if options.baseline not in (None, SAVED_BASELINE):
        # A baseline that a filter has since emptied must not prevent saving.
        with suppress(InputError):
            return build_timeline(dataset, model, options).scored.baseline or scores
    return scores


def _build_timeline(dataset: Dataset, model: str, options: Monitoring) -> Timeline:
    labelled, profile = dataset.models[model], options.saved_profiles.get(model)
    if dataset.cohort.design.is_weighted:
        raise InputError("Periods and the check for drift do not support sampling weights.")
    scored = dataset.unlabelled_included.get(model, labelled)
    is_saved = options.baseline == SAVED_BASELINE
    periods = find_periods(_get_dates_or_nat(scored), options.period)
    if not periods.has_dates and (options.period or (options.baseline and not is_saved)):
        raise InputError(NO_DATES)
    if is_saved and profile is None:
        raise InputError(
            t'The baseline "saved" needs a saved analysis with the scores of {repr(model)}'
            t"{Hint('analysis')}, opened on other data."
        )
    # By default a saved analysis is the baseline only for data that cannot supply its own.
    is_saved |= options.baseline is None and not (dataset.has_outcomes and len(periods) > 1)
    is_baseline = periods.select_baseline(None if is_saved else options.baseline)

    def split_sample(predictions: Predictions) -> PeriodSample:
        grouping = periods.build_grouping(_get_dates_or_nat(predictions))
        groups = split_by_grouping(predictions, periods.unit, grouping)
        members = {name: m for name, m in groups.members.items() if name != MISSING_GROUP}
        baseline_rows = np.flatnonzero(np.append(is_baseline, False)[grouping.codes])
        return PeriodSample(
            predictions=predictions,
            groups=Groups(attribute=periods.unit, members=members),
            codes=grouping.codes,
            indices=np.flatnonzero(np.isin(periods.labels, list(members))),
            baseline=predictions.take(baseline_rows) if len(baseline_rows) else None,
        )

    scored_sample = split_sample(scored)
    labelled_sample = scored_sample if labelled is scored else split_sample(labelled)
    is_incomplete = has_open_stays = np.zeros(len(periods), dtype=bool)
    if dataset.has_outcomes and periods.has_dates:
        labelled_sizes = np.zeros(len(periods))
        labelled_sizes[labelled_sample.indices] = labelled_sample.groups.sizes
        is_incomplete = mark_incomplete_periods(scored_sample.groups.sizes, labelled_sizes)
        assert scored.cohort.dates is not None
        is_recent = _compute_age_in_days(scored.cohort.dates) < options.outcome_delay
        is_incomplete |= _mark_pending_periods(scored_sample, is_recent)
    if periods.has_dates and scored.cohort.end_dates is not None:
        is_open = _compute_age_in_days(scored.cohort.end_dates) < _OPEN_STAY_DAYS
        has_open_stays = _mark_pending_periods(scored_sample, is_open & ~scored.cohort.labels)
    return Timeline(
        periods=periods,
        scored=scored_sample,
        labelled=labelled_sample if dataset.has_outcomes and len(labelled_sample.indices) else None,
        is_baseline=is_baseline,
        saved_profile=profile if is_saved else None,
        is_incomplete=is_incomplete | has_open_stays,
        has_open_stays=has_open_stays,
    )


def _compute_age_in_days(dates: Array) -> Array:
    return (np.nanmax(dates) - dates) / np.timedelta64(1, "D")


def _mark_pending_periods(sample: PeriodSample, is_pending: Array) -> Array:
    """Return a mask of the periods with more than `MAX_PENDING_SHARE` of pending units."""
    sizes, units = sample.groups.sizes, sample.predictions.cohort.design.scale_values(is_pending)
    return np.bincount(sample.codes, units)[: len(sizes)] > MAX_PENDING_SHARE * sizes


def _get_dates_or_nat(predictions: Predictions) -> Array:
    dates = predictions.cohort.dates
    return np.full(len(predictions.cohort), "NaT", "datetime64[D]") if dates is None else dates
