"""Slices with clearly more misses or false alarms, confirmed by cross-screening.

Each half of the patients proposes slices that the other half tests, at half of the error rate
(Zhao, Small and Rosenbaum, arXiv:1703.02078). Holm's weighted procedure allows for the number
proposed.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...core.arrays import Array
from ...core.clustering import tabulate_codes
from ...core.counts import Counts
from ...core.design import Design
from ...core.estimate import Estimate
from ...core.registry import METRICS
from ...core.tables import estimate_table_metrics
from ...dataset.covariates import Covariate, CovariateKind, SkipReason
from ...dataset.dataset import Dataset
from ...dataset.predictions import Predictions, cache_on_predictions
from ...errors import InputError
from ...settings import Methods
from .covariates import load_covariates
from .inference import ErrorSample, adjust_weighted_holm
from .scanning import COMPLEXITY_PENALTY, Candidate, LevelRange, Scanner
from .splitting import split_patients

type SliceMetric = Literal["recall", "false_positive_rate"]

# The true class whose errors each metric counts.
_CLASSES: dict[SliceMetric, bool] = {"recall": True, "false_positive_rate": False}
# The probability of reporting any slice that is not worse than the rest.
FAMILYWISE_ERROR_RATE = 0.05
_MAX_PROPOSED_COUNT = 20
MAX_REPORTED_COUNT = 5


@dataclass(frozen=True, kw_only=True)
class SliceCondition:
    """`column` is one of `values`, or else is at least `at_least` and below `below`.

    A bound is a number or an ISO date. With no values and no bounds, `column` is not missing.
    """

    column: str
    kind: CovariateKind
    values: tuple[str, ...] = ()
    at_least: float | str | None = None
    below: float | str | None = None
    is_whole: bool = False
    roll_up: str | None = None
    # Whether `values` are unordered text, which may be names.
    is_text: bool = False
    # True in an export that gives only the column.
    is_withheld: bool = False


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    """The slice in the half of the patients that did not propose it."""

    estimate: Estimate
    rest: Estimate
    # Adjusted for every slice that either half proposed.
    p: float


@dataclass(frozen=True, kw_only=True)
class Slice:
    """A confirmed slice. All figures but `held_out` include the patients it was found on."""

    conditions: tuple[SliceCondition, ...]
    # The metric that is worse than in the rest of the data.
    metric: SliceMetric
    # Observed units, and their estimated share of the population.
    size: int
    share: float
    # The slice's share of all misses, or of all false alarms.
    error_share: float
    counts: dict[str, int]
    metrics: dict[str, Estimate]
    rest: Estimate
    # None in exports.
    held_out: Confirmation | None
    ranges: tuple[LevelRange, ...]


@dataclass(frozen=True, kw_only=True)
class SliceSearch:
    # Worst first.
    slices: tuple[Slice, ...]
    columns: tuple[str, ...]
    skipped: dict[str, SkipReason]


def find_slices(
    dataset: Dataset, model: str, threshold: float, methods: Methods, excluded: Collection[str] = ()
) -> SliceSearch:
    """Search the columns not in `excluded`, alone and in pairs, for slices where `model` fails."""
    loaded = load_covariates(dataset, model)
    covariates = tuple(each for each in loaded.searched if each.name not in excluded)
    skipped: dict[str, SkipReason] = {
        each.name: "excluded" for each in loaded.searched if each.name in excluded
    }
    return SliceSearch(
        slices=_search_covariates(dataset.models[model], covariates, threshold, methods),
        columns=tuple(covariate.name for covariate in covariates),
        skipped=loaded.skipped | skipped,
    )


def mark_slice_entries(dataset: Dataset, model: str, slice_: Slice) -> Array:
    """Return a mask of the entries of `model` in `slice_`, which may be from another threshold."""
    by_name = {each.name: each for each in load_covariates(dataset, model).searched}
    covariates = [by_name[each.column] for each in slice_.conditions if each.column in by_name]
    ranges = tuple(replace(each, covariate=index) for index, each in enumerate(slice_.ranges))
    if len(covariates) < len(ranges) or slice_.conditions != tuple(
        _build_condition(covariates, each) for each in ranges
    ):
        raise InputError(f"The slice was not found on the rows of {model!r}. Search them again.")
    return Candidate(ranges, 0).mark_members([each.codes for each in covariates])


@cache_on_predictions
def _search_covariates(
    predictions: Predictions, covariates: tuple[Covariate, ...], threshold: float, methods: Methods
) -> tuple[Slice, ...]:
    cohort = predictions.cohort
    if not covariates:
        return ()
    labels, is_flagged = cohort.labels, predictions.mark_flagged(threshold)
    codes = [covariate.codes for covariate in covariates]

    def split_classes(entries: Array, design: Design) -> dict[SliceMetric, ErrorSample]:
        samples = {}
        for metric, label in _CLASSES.items():
            own = np.flatnonzero(labels[entries] == label)
            is_error = is_flagged[entries[own]] != label
            samples[metric] = ErrorSample(entries[own], design.take(own), is_error)
        return samples

    def tabulate_slice(is_member: Array, entries: Array | slice, design: Design) -> Counts:
        """Return the tables of the slice and of the rest."""
        keys = (4 * is_member[entries] + 2 * is_flagged[entries] + labels[entries]).astype(np.intp)
        bits = np.arange(8)[:, None]
        return tabulate_codes(design, keys, bits & 1 > 0, bits & 2 > 0, bits >> 2 == [1, 0])

    halves = split_patients(predictions, covariates, methods.seed)
    half_samples = [split_classes(*half) for half in halves]
    confirmed = _cross_screen(half_samples, covariates)
    whole, ranked = split_classes(np.arange(len(cohort)), cohort.design), []
    for metric, sample in whole.items():
        candidates = [candidate for name, candidate in confirmed if name == metric]
        for severity, candidate in _drop_duplicates(sample, candidates, codes):
            is_member = candidate.mark_members(codes)
            tables = tabulate_slice(is_member, slice(None), cohort.design)
            p_value, half = confirmed[metric, candidate]
            estimate = METRICS[metric].compute_estimate
            held_out = estimate(tabulate_slice(is_member, *halves[half]), methods)
            errors = tables.fn if metric == "recall" else tables.fp
            slice_ = Slice(
                conditions=tuple(_build_condition(covariates, each) for each in candidate.ranges),
                metric=metric,
                size=int(tables.observed.total[0]),
                share=float(tables.total[0] / tables.total.sum()),
                error_share=float(errors[0] / errors.sum()),
                counts=tables[0].to_dict(),
                metrics=estimate_table_metrics(tables[0], methods),
                rest=estimate(tables[1], methods).get_estimate(),
                held_out=Confirmation(
                    estimate=held_out.get_estimate(0), rest=held_out.get_estimate(1), p=p_value
                ),
                ranges=candidate.ranges,
            )
            ranked.append((severity, slice_))
    return tuple(slice_ for _, slice_ in sorted(ranked, key=lambda pair: -pair[0]))


def _cross_screen(
    halves: Sequence[dict[SliceMetric, ErrorSample]], covariates: Sequence[Covariate]
) -> dict[tuple[SliceMetric, Candidate], tuple[float, int]]:
    """Return the confirmed slices, each with its adjusted p-value and the half that tested it."""
    scanners = [{m: Scanner(sample, covariates) for m, sample in half.items()} for half in halves]
    confirmed: dict[tuple[SliceMetric, Candidate], tuple[float, int]] = {}
    for proposing, testing in ((0, 1), (1, 0)):
        proposed = [
            (score, metric, candidate)
            for metric, scanner in scanners[proposing].items()
            for score, candidate in scanner.list_candidates()[:_MAX_PROPOSED_COUNT]
        ]
        proposed.sort(key=lambda entry: -entry[0])
        p_values = [
            halves[testing][m].compute_p_value(candidate.mark_members(scanners[testing][m].codes))
            for _, m, candidate in proposed
        ]
        # Any weights are valid that do not depend on the testing half. These favour the top ranks.
        weights = 1 / np.arange(1, len(proposed) + 1) ** 2
        adjusted = len(halves) * adjust_weighted_holm(p_values, weights)
        for (_, metric, candidate), p_value in zip(proposed, adjusted.tolist(), strict=True):
            if p_value <= FAMILYWISE_ERROR_RATE:
                confirmed.setdefault((metric, candidate), (p_value, testing))
    return confirmed


def _drop_duplicates(
    sample: ErrorSample, candidates: Sequence[Candidate], codes: Sequence[Array]
) -> Iterator[tuple[float, Candidate]]:
    """Yield the `candidates` that no stronger ones explain, each with its severity.

    A near-duplicate owes its excess errors to its overlap with those.
    Severity is the scan statistic per unit of the class, so it compares misses with false alarms.
    """
    masks = {each: each.mark_members(codes)[sample.entries] for each in candidates}
    statistics = {each: round(sample.compute_statistic(masks[each]), 6) for each in candidates}
    strata, kept_count = np.zeros(len(sample.entries), dtype=np.intp), 0
    residuals = overall_residuals = sample.compute_residuals(strata)
    for candidate in sorted(candidates, key=lambda each: each.penalty - statistics[each]):
        is_member, statistic = masks[candidate], statistics[candidate]
        if not statistic:
            continue
        unexplained = np.sum(residuals * is_member) / np.sum(overall_residuals * is_member)
        # The statistic is about quadratic in the excess. A slice may have been confirmed only for
        # its overlap, so what is left must then be a finding of its own.
        is_distinct = statistic * unexplained**2 > candidate.penalty + COMPLEXITY_PENALTY
        if unexplained > 0.9 or (unexplained > 0.5 and is_distinct):
            yield statistic * sample.design_effect / sample.size, candidate
            strata, kept_count = 2 * strata + is_member, kept_count + 1
            if kept_count == MAX_REPORTED_COUNT:
                return
            residuals = sample.compute_residuals(strata)


def _build_condition(covariates: Sequence[Covariate], levels: LevelRange) -> SliceCondition:
    covariate, codes = covariates[levels.covariate], range(levels.start, levels.stop)
    values: tuple[str, ...] = ()
    bounds: list[float | None] = [None, None]
    if covariate.kind == "category" or (len(codes) == 1 and codes[0] in covariate.values):
        values = tuple(covariate.values.get(code, "") for code in codes)
    else:
        edges = dict(enumerate(covariate.edges, start=1))
        bounds = [edges.get(levels.start), edges.get(levels.stop)]
    at_least, below = (
        str(np.datetime64(int(bound), "D"))
        if covariate.kind == "date" and bound is not None
        else bound
        for bound in bounds
    )
    return SliceCondition(
        column=covariate.name,
        kind=covariate.kind,
        values=values,
        at_least=at_least,
        below=below,
        is_whole=covariate.is_whole,
        roll_up=covariate.roll_up,
        is_text=levels.start >= covariate.ordered_count,
    )
