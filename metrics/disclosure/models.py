"""Which models' counts one export may publish together.

Partitions here cover the dataset's cohort, and code 0 marks the entries that a model did not score.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import permutations

import numpy as np

from ..analyses.calibration.recalibration import find_recalibrated_model
from ..core.arrays import Array
from ..core.cohort import Cohort
from ..dataset.analysis import Analysis
from ..dataset.dataset import Dataset, Exclusion
from ..dataset.predictions import Predictions
from .differencing import (
    count_outcomes,
    count_people,
    find_determined_cells,
    find_small_cut,
    join_unpublished_blocks,
)
from .people import MIN_CELL_SIZE, is_small_count
from .weighted_sums import has_many_weights, mark_exposed_entries, split_by_weight

UNSCORED_BY_ANOTHER = "No score from another model"


def align_models(dataset: Dataset) -> Dataset:
    """Drop a model's entries that another did not score, where they are 1 to 9 people.

    The difference between the two models' totals would otherwise be those people's outcomes.
    """
    cohort = dataset.cohort
    for name, other in permutations(dataset.models, 2):
        if dataset.models[other].scored is None:
            continue
        own, others = (_expand_codes(cohort, dataset.models[model], 1) for model in (name, other))
        people = count_people(cohort, own, others)[1]
        if is_small_count(people[0]) and people[1] >= MIN_CELL_SIZE:
            return align_models(_restrict_model(dataset, name, np.flatnonzero(others[own > 0])))
    return dataset


def _restrict_model(dataset: Dataset, name: str, index: Array) -> Dataset:
    original, flow = dataset.models[name], dataset.flows[name]
    restricted = original.take(index)
    if flow.patients_used is not None:
        flow = replace(flow, patients_used=restricted.cohort.people)
    if dataset.selection.unit == "row":
        count = original.cohort.size - restricted.cohort.size
        exclusion = Exclusion(reason=UNSCORED_BY_ANOTHER, count=count, row_numbers=index[:0])
        exclusions = (*flow.exclusions, exclusion)
        flow = replace(flow, rows_used=flow.rows_used - count, exclusions=exclusions)
    restricted_models = dataset.models | {name: restricted}
    return replace(dataset, models=restricted_models, flows=dataset.flows | {name: flow})


def partition_by_flag(analysis: Analysis) -> Array:
    """Return code 1 for cleared entries and 2 for flagged ones."""
    predictions = analysis.predictions
    flags = predictions.mark_flagged(analysis.threshold.value)
    return _expand_codes(analysis.dataset.cohort, predictions, flags + np.int8(1))


def partition_by_stops(analysis: Analysis, stops: Array) -> Array:
    """Return 1 plus the number of `stops` at which each entry is flagged."""
    ranking = analysis.predictions.ranking
    edges = np.sort(ranking.orient_thresholds(stops))
    bins = np.searchsorted(edges, ranking.oriented, side="right")
    return _expand_codes(analysis.dataset.cohort, analysis.predictions, bins + 1)


def _expand_codes(cohort: Cohort, predictions: Predictions, codes: Array | int) -> Array:
    expanded = np.zeros(len(cohort), dtype=np.int16)
    expanded[slice(None) if predictions.scored is None else predictions.scored] = codes
    return expanded


def has_small_block(cohort: Cohort, partition: Array) -> bool:
    """Return whether a published block holds 1 to 9 people."""
    return bool(is_small_count(count_people(cohort, partition, partition > 0)[1:]).any())


def find_isolated_cells(cohort: Cohort, first: Array, second: Array) -> Array:
    """Return a mask of the intersections in which subtraction isolates 1 to 9 people."""
    return find_small_cut(join_unpublished_blocks(count_people(cohort, first, second)))


def is_publishable(cohort: Cohort, partition: Array, published: Iterable[Array]) -> bool:
    """Return whether `partition` isolates nobody and determines no outcome, with each other one."""
    if mark_exposed_entries(cohort, partition).any():
        return False
    blocks = split_by_weight(cohort, partition)

    def is_disclosive(other: Array) -> bool:
        # Two sums that cannot be decoded may differ by one that can.
        intersections = partition.astype(np.int64) * (int(other.max()) + 1) + other
        if has_many_weights(cohort) and mark_exposed_entries(cohort, intersections).any():
            return True
        other_blocks = split_by_weight(cohort, other)
        if find_isolated_cells(cohort, blocks, other_blocks).any():
            return True
        outcomes = join_unpublished_blocks(count_outcomes(cohort, blocks, other_blocks))
        return bool(find_determined_cells(outcomes).any())

    return not any(map(is_disclosive, published))


def list_step_stops(analysis: Analysis) -> list[float]:
    """Return the thresholds between the steps of an isotonic mapping fitted on these people."""
    model = find_recalibrated_model(analysis)
    if not (model and model.recalibration and model.out_of_fold):
        return []
    mapping = model.recalibration
    return list(mapping.risks[1:] if model.name == analysis.model else mapping.knots)


def thin_stops(analysis: Analysis, stops: Array, partitions: list[Array]) -> Array:
    """Remove stops until no bin isolates 1 to 9 people against `partitions`. Reads no outcome."""
    cohort, ranking = analysis.dataset.cohort, analysis.predictions.ranking
    stops = stops[np.argsort(ranking.orient_thresholds(stops))]
    fixed = [analysis.threshold.value, *list_step_stops(analysis)]
    pending, passed = deque(partitions), 0
    bins = partition_by_stops(analysis, stops)
    # Merging bins rarely makes a partition fail again, so those that passed are rechecked last.
    while passed < len(pending) and (removable := np.flatnonzero(~np.isin(stops, fixed))).size:
        cut = find_isolated_cells(cohort, bins, pending[0])
        if not cut.any():
            pending.rotate(-1)
            passed += 1
            continue
        # The bin with code k lies between stops[k - 2] and stops[k - 1].
        centre = np.argmax(cut.any(axis=1)) - 1.5
        stops = np.delete(stops, removable[np.argmin(np.abs(removable - centre))])
        bins, passed = partition_by_stops(analysis, stops), 0
    return np.sort(stops)
