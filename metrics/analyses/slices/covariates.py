"""The covariates of one model's entries, without copies of the outcome or of a score."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.cohort import MISSING_GROUP
from ...dataset.covariates import Covariate, SkipReason
from ...dataset.dataset import Dataset
from ...dataset.predictions import Predictions
from ..cases import find_patient_rows

# A column whose levels explain this share of the variance of a score's ranks is a copy of it.
_MAX_EXPLAINED_VARIANCE = 0.9


@dataclass(frozen=True, eq=False)
class Covariates:
    # Sorted by name, so that the order of the table's columns does not matter.
    searched: tuple[Covariate, ...]
    skipped: dict[str, SkipReason]


def has_covariates(dataset: Dataset) -> bool:
    """Return whether the table has a column to search, judging by names and a sample of rows."""
    source = dataset.covariates
    if source is None or not dataset.has_outcomes:
        return False
    return None in _screen_columns(dataset).values()


def _screen_columns(dataset: Dataset) -> dict[str, SkipReason | None]:
    if (source := dataset.covariates) is None:
        return {}
    selection, first_model = dataset.selection, next(iter(dataset.models.values()))
    return first_model.get_or_compute("screen", lambda: source.screen_columns(selection), selection)


def load_covariates(dataset: Dataset, model: str) -> Covariates:
    """Return the covariates of the entries of `model`."""
    dataset.require_outcomes()
    return dataset.models[model].cache.get_or_compute(
        "covariates", lambda: _read_covariates(dataset, model), dataset.selection, max_size=1
    )


def _read_covariates(dataset: Dataset, model: str) -> Covariates:
    if (source := dataset.covariates) is None:
        return Covariates((), {})
    predictions, selection = dataset.models[model], dataset.selection
    cohort, screened = predictions.cohort, _screen_columns(dataset)
    rows, entries, people = cohort.rows, None, cohort.design.counts
    if selection.unit != "row" and selection.id:
        first_rows = np.arange(len(cohort)) if rows is None else rows
        rows, entries = find_patient_rows(dataset, model, source.table, first_rows)
        people = 1 / np.bincount(entries)[entries]
    elif cohort.design.is_clustered:
        people = cohort.design.compute_person_shares(np.zeros(len(cohort), np.int8), 1)

    skipped = {name: reason for name, reason in screened.items() if reason}
    names, searched = sorted(screened.keys() - skipped), []
    detectors = [
        _CopyDetector(other)
        for other in dataset.models.values()
        if other is predictions or (other.scored is None and predictions.scored is None)
    ]
    results = source.read_covariates(names, selection, rows, people)
    for name, result in zip(names, results, strict=True):
        if isinstance(result, str):
            skipped[name] = result
            continue
        covariate = result if entries is None else _roll_up_levels(result, entries, len(cohort))
        if reason := next(filter(None, (each.detect_copy(covariate) for each in detectors)), None):
            skipped[name] = reason
        else:
            searched.append(covariate)
    return Covariates(tuple(searched), skipped)


def _roll_up_levels(covariate: Covariate, entries: Array, entry_count: int) -> Covariate:
    """Give each patient or stay one level, whatever the order of its rows.

    That is its highest number, its earliest date, or the category that all of its rows share.
    """
    codes, no_level = covariate.codes, covariate.level_count
    missing = next((c for c, value in covariate.values.items() if value == MISSING_GROUP), no_level)
    is_ordered = covariate.kind != "category"
    is_known = codes < covariate.ordered_count if is_ordered else codes != missing
    lowest, highest = np.full((2, entry_count), [[no_level + 1], [-1]], dtype=codes.dtype)
    np.minimum.at(lowest, entries[is_known], codes[is_known])
    np.maximum.at(highest, entries[is_known], codes[is_known])
    if covariate.kind == "category":
        rolled = np.where(lowest == highest, highest, no_level)
    else:
        rolled = lowest if covariate.kind == "date" else highest
    covariate = replace(covariate, codes=np.where(highest < 0, missing, rolled).astype(codes.dtype))
    if is_ordered and np.any(lowest < highest):
        return replace(covariate, roll_up="earliest" if covariate.kind == "date" else "highest")
    return covariate


class _CopyDetector:
    """Recognises columns that are functions of a model's outcome or score, or of both."""

    def __init__(self, predictions: Predictions) -> None:
        ranking = predictions.ranking
        self._labels, self._is_binary = predictions.cohort.labels, predictions.scale == "binary"
        scores = ranking.all_scores.scores
        # Tied scores share their lowest rank.
        self._ranks = np.empty(len(scores))
        self._ranks[ranking.order] = np.searchsorted(scores, scores)
        self._ranks -= self._ranks.mean()
        self._sum_of_squares = np.sum(self._ranks**2)

    def detect_copy(self, covariate: Covariate) -> SkipReason | None:
        size = 2 * (covariate.level_count + 1)
        keys = covariate.codes * np.intp(2) + self._labels
        counts = np.bincount(keys, minlength=size).reshape(-1, 2)
        level_sizes = counts.sum(axis=1)
        if np.count_nonzero(level_sizes) < 2:
            return "constant"
        if counts.any(axis=0).all() and not counts.all(axis=1).any():
            return "outcome"
        sums = np.bincount(keys, self._ranks, size).reshape(-1, 2).sum(axis=1)
        explained = np.sum(sums**2 / np.maximum(level_sizes, 1))
        if explained > _MAX_EXPLAINED_VARIANCE * self._sum_of_squares:
            return "score"
        # Within a class, a flag, a risk band, a residual or "is correct" partitions the scores.
        lowest, highest = np.full(size, np.inf), np.full(size, -np.inf)
        np.minimum.at(lowest, keys, self._ranks)
        np.maximum.at(highest, keys, self._ranks)
        for label in range(2):
            used = 2 * np.flatnonzero(counts[:, label]) + label
            gaps = np.sort(lowest[used])[1:] - np.sort(highest[used])[:-1]
            if np.any(gaps <= 0 if self._is_binary else gaps < 0):
                return None
        return "score"
