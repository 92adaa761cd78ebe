"""A random split of the patients into halves that does not depend on the order of the rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...core.design import Design
from ...dataset.covariates import Covariate
from ...dataset.predictions import Predictions

# The multiplier of Fibonacci hashing: 2⁶⁴ over the golden ratio.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def split_patients(
    predictions: Predictions, covariates: Sequence[Covariate], seed: int
) -> list[tuple[Array, Design]]:
    """Return the entries and the design of each half. A counted row may be in both.

    Patients are sorted by a hash of their content, and then assigned by independent coin tosses.
    A bit of the hash would not do: identical rows would share a half, although they are
    independent. Patients with equal content are interchangeable, so ties need no order.
    """
    cohort, rng = predictions.cohort, np.random.default_rng(seed)
    design = cohort.design
    floats = (predictions.scores, design.counts)
    hashes = cohort.labels.astype(np.uint64)
    for column in (
        *((values.astype(float) + 0.0).view(np.uint64) for values in floats if values is not None),
        *(covariate.codes.view(np.uint16) for covariate in covariates),
    ):
        _mix_into(hashes, column)
    if design.weights is not None:
        # Ranks, since scaling all weights must change nothing.
        _mix_into(hashes, np.unique_inverse(design.weights).inverse_indices.astype(np.uint64))

    if design.clusters is not None:
        by_patient = np.zeros(design.clusters.max() + 1, dtype=np.uint64)
        np.add.at(by_patient, design.clusters, hashes)
        patients = np.flatnonzero(np.bincount(design.clusters))
        is_first = np.zeros(len(by_patient), dtype=bool)
        is_first[patients[np.argsort(by_patient[patients])]] = rng.random(len(patients)) < 0.5
        masks = is_first[design.clusters], ~is_first[design.clusters]
        return [(entries, design.take(entries)) for entries in map(np.flatnonzero, masks)]
    order, counts = np.argsort(hashes), design.get_row_counts(len(cohort))
    first_counts = np.empty(len(cohort), dtype=np.int64)
    first_counts[order] = rng.binomial(counts[order].astype(np.int64), 0.5)
    halves = []
    for half_counts in (first_counts, counts - first_counts):
        entries = np.flatnonzero(half_counts)
        half = replace(design, counts=half_counts) if design.is_counted else design
        halves.append((entries, half.take(entries)))
    return halves


def _mix_into(hashes: Array, values: Array) -> None:
    hashes += values
    hashes *= _MULTIPLIER
    hashes ^= hashes >> np.uint64(32)
