"""Scores sorted once, so that the table at any threshold costs two binary searches."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ._kernels import argsort_stable, count_above
from .areas import Influence, Levels, compute_auroc_influence
from .arrays import Array, compute_running_total, find_run_starts, mark_run_starts
from .clustering import ClusterMoments
from .cohort import Cohort
from .counts import Counts
from .design import Design
from .weighting import Weighting


@dataclass(frozen=True, eq=False)
class SortedScores:
    """Ascending scores, with the counts and weights of their rows in `design`.

    Units and ranks are those observed. Only the members that say "weight" apply sampling weights.
    """

    scores: Array
    design: Design

    @cached_property
    def _running_count(self) -> Array:
        return compute_running_total(self.design.get_row_counts(len(self.scores)))

    @cached_property
    def _running_weight(self) -> Array:
        """From the highest score down."""
        return compute_running_total(self.design.get_row_totals(len(self.scores))[::-1])

    @cached_property
    def _running_squares(self) -> Array:
        assert self.design.weights is not None
        return compute_running_total(self.design.scale_values(self.design.weights)[::-1])

    @property
    def total(self) -> float:
        return float(self._running_count[-1] if self.design.is_counted else len(self.scores))

    @property
    def total_weight(self) -> float:
        return float(self.sum_weights_from(np.array(0)))

    def count_units_from(self, index: Array) -> Array:
        """Return the number of units at or after each row `index`."""
        return self.total - (self._running_count[index] if self.design.is_counted else index)

    def sum_weights_from(self, index: Array) -> Array:
        if not self.design.is_weighted:
            return self.count_units_from(index)
        return self._running_weight[len(self.scores) - index]

    def split_squared_weights(self, index: Array) -> tuple[Array, Array]:
        """Return the sums of the squared weights from each row `index`, and before it."""
        above = self._running_squares[len(self.scores) - index]
        return above, self._running_squares[-1] - above

    def get_score_of_unit(self, rank: Array) -> Array:
        """Return the score of the unit at each ascending `rank`, counting from 0."""
        if not self.design.is_counted:
            return self.scores[rank]
        return self.scores[np.searchsorted(self._running_count, rank, side="right") - 1]

    def find_cut_for_weight(self, weight: Array) -> Array:
        """Return the highest score that flags at least one row and a total of `weight`."""
        if not self.design.is_weighted:
            return self.get_score_of_unit((self.total - np.ceil(weight).clip(1)).astype(np.int64))
        # The tolerance makes the result independent of the scale of the weights.
        row_count = np.searchsorted(self._running_weight, weight * (1 - 1e-12))
        return self.scores[-np.clip(row_count, 1, len(self.scores))]


class Ranking:
    """A cohort's scores, oriented so that higher always means positive."""

    # Scores to which others were floored. A rounder threshold just below one would miscount.
    fixed_thresholds: tuple[float, ...] = ()

    def __init__(self, cohort: Cohort, scores: Array, *, lower_is_positive: bool = False) -> None:
        self.cohort = cohort
        self.sign = -1 if lower_is_positive else 1
        self.precision = scores.dtype
        # NumPy sorts float16 slowly; float32 holds every float16 exactly.
        widened = scores.astype(np.promote_types(scores.dtype, np.float32), copy=False)
        self.oriented = -widened if lower_is_positive else widened
        # Then the scores can be sorted alone, which is several times as fast as finding `order`.
        self._has_unit_rows = not (cohort.design.is_counted or cohort.design.is_weighted)

    @cached_property
    def _is_sorted(self) -> bool:
        """True for a group, which is split off in sorted order and so needs no sorted copy."""
        # The first rows nearly always rule it out, which saves a pass over all of them.
        return all((part[:-1] <= part[1:]).all() for part in (self.oriented[:64], self.oriented))

    @cached_property
    def order(self) -> Array | slice:
        """The index that sorts the rows by ascending oriented score."""
        return slice(None) if self._is_sorted else argsort_stable(self.oriented)

    @cached_property
    def ranked(self) -> Cohort:
        """The labels and design in `order`."""
        return self.cohort.take_outcomes(self.order)

    @cached_property
    def all_scores(self) -> SortedScores:
        if self._has_unit_rows:
            scores = self.oriented if self._is_sorted else np.sort(self.oriented)
            return SortedScores(scores, Design())
        return SortedScores(self.oriented[self.order], self.ranked.design)

    @cached_property
    def positives(self) -> SortedScores:
        if self._has_unit_rows:
            scores = self.oriented.compress(self.cohort.labels)
            return SortedScores(np.sort(scores), Design())
        return self._take_class(self.ranked.labels)

    @cached_property
    def _negatives(self) -> SortedScores:
        return self._take_class(~self.ranked.labels)

    def _take_class(self, mask: Array) -> SortedScores:
        index = np.flatnonzero(mask)
        return SortedScores(self.all_scores.scores[index], self.ranked.design.take(index))

    def _sum_negatives_from(self, index: Array, positive_index: Array) -> Array:
        """Return the negatives from row `index`, before which lie `positive_index` positives."""
        if self.cohort.design.is_weighted:
            # A difference of two sums of weights would not be exactly zero for an empty cell.
            return self._negatives.sum_weights_from(index - positive_index)
        positives = self.positives.count_units_from(positive_index)
        return self.all_scores.count_units_from(index) - positives

    @property
    def _negative_total(self) -> float:
        return float(self._sum_negatives_from(np.array(0), np.array(0)))

    @cached_property
    def _running_max_weights(self) -> tuple[Array, Array]:
        """The largest weight among the k highest scores, and among the k lowest."""
        weights = self.ranked.design.weights
        assert weights is not None
        running = np.empty((2, len(weights) + 1))
        np.maximum.accumulate(weights[::-1], out=running[0, 1:])
        np.maximum.accumulate(weights, out=running[1, 1:])
        # A side without rows takes the nearest row's weight. In a subset, such as a group, it may
        # be empty because a heavily weighted stratum gave it no row.
        running[:, 0] = self.cohort.design.source_max_weight or running[:, 1]
        return running[0], running[1]

    def _summarize_weights(self, first: Array, first_positive: Array) -> Weighting:
        positives, negatives, first_negative = (
            self.positives,
            self._negatives,
            first - first_positive,
        )
        tp, fp = (
            positives.count_units_from(first_positive),
            negatives.count_units_from(first_negative),
        )
        tp_squares, fn_squares = positives.split_squared_weights(first_positive)
        fp_squares, tn_squares = negatives.split_squared_weights(first_negative)
        from_top, from_bottom = self._running_max_weights
        flagged, cleared = from_top[len(self.cohort) - first], from_bottom[first]
        return Weighting(
            observed=np.array([tp, fp, negatives.total - fp, positives.total - tp]),
            squares=np.array([tp_squares, fp_squares, tn_squares, fn_squares]),
            largest=np.array([flagged, flagged, cleared, cleared]),
        )

    @cached_property
    def _cluster_moments(self) -> ClusterMoments:
        steps = self.ranked.take_outcomes(slice(None, None, -1))
        row_steps = np.arange(len(steps), dtype=np.int32)
        return ClusterMoments(steps.design.get_clusters(len(steps)), row_steps, steps)

    @np.errstate(over="ignore")
    def orient_thresholds(self, thresholds: Any) -> Array:
        """Convert `thresholds` to oriented scores, rounded so that float32 0.7 equals 0.7."""
        rounded = (self.sign * np.asarray(thresholds, dtype=float)).astype(self.precision)
        return rounded.astype(self.oriented.dtype, copy=False)

    def to_user_units(self, oriented: Array) -> Array:
        """Convert `oriented` scores to the user's direction and their shortest decimals."""
        if self.precision != np.float64:
            oriented = np.asarray(oriented).astype(self.precision).astype(str)
        return self.sign * np.asarray(oriented, dtype=float) + 0.0

    def compute_counts(self, thresholds: Any, *, clustered: bool = True) -> Counts:
        """Return the table at each threshold. `clustered=False` omits what only intervals need."""
        return self.compute_oriented_counts(self.orient_thresholds(thresholds), clustered=clustered)

    def compute_oriented_counts(self, oriented: Array, *, clustered: bool = True) -> Counts:
        """Return the table when each `oriented` score is the lowest one flagged."""
        all_scores, positives = self.all_scores, self.positives
        # side="left" keeps ties flagged, because the rule is score >= threshold.
        first = np.searchsorted(all_scores.scores, oriented, side="left")
        first_positive = np.searchsorted(positives.scores, oriented, side="left")
        tp = positives.sum_weights_from(first_positive)
        fp = self._sum_negatives_from(first, first_positive)
        counts = Counts.from_cells(tp, fp, self._negative_total - fp, positives.total_weight - tp)
        if self.cohort.design.is_weighted:
            counts = replace(counts, weighting=self._summarize_weights(first, first_positive))
        if not (clustered and self.cohort.design.is_clustered):
            return counts
        flagged_rows = len(all_scores.scores) - first, len(positives.scores) - first_positive
        return replace(counts, clusters=self._cluster_moments.get_clusters(*flagged_rows))

    def compute_counts_once(self, thresholds: Array) -> Counts:
        """Return `compute_counts(thresholds)`, binning clustered rows in place of sorting them."""
        design, labels = self.cohort.design, self.cohort.labels
        if design.clusters is None or not self._has_unit_rows:
            return self.compute_counts(thresholds)
        cuts, index = np.unique(self.orient_thresholds(thresholds), return_inverse=True)
        # From the highest cut down, each bin's positives are one step and its negatives the next.
        row_steps = 2 * count_above(cuts, self.oriented) + ~labels
        steps = Cohort(labels=np.tile([True, False], len(cuts) + 1))
        totals = design.sum_by_code(row_steps, len(steps)).reshape(-1, 2).cumsum(axis=0)
        bin_count = len(cuts) - index
        (tp, fp), (positives, negatives) = totals[bin_count - 1].T, totals[-1]
        moments = ClusterMoments(design.clusters, row_steps, steps)
        counts = Counts.from_cells(tp, fp, negatives - fp, positives - tp)
        return replace(counts, clusters=moments.get_clusters(2 * bin_count, bin_count))

    def get_distinct_scores(self) -> Array:
        """Return every distinct oriented score, ascending."""
        return self.all_scores.scores[mark_run_starts(self.all_scores.scores)]

    def get_quantiles(self, shares: Array) -> Array:
        """Return the observed oriented score nearest each of `shares` of the units."""
        last = self.all_scores.total - 1
        return self.all_scores.get_score_of_unit(np.rint(shares * last).astype(np.int64))

    def expand_influence(self, influence: Influence) -> Array:
        """Return the per-unit influence of each entry, in the cohort's order."""
        values = np.empty(len(self.cohort))
        values[self.order] = influence.expand_to_rows(self.ranked.labels)
        return values

    def compute_levels(self) -> Levels:
        """Return what the areas depend on. It is larger than the scores, so it is not cached."""
        all_scores, positives = self.all_scores, self.positives
        edges = np.append(find_run_starts(positives.scores), len(positives.scores))
        scores = positives.scores[edges[:-1]]
        start = np.searchsorted(all_scores.scores, scores, side="left")
        # Only a score that repeats needs a second search.
        stop = start + 1
        is_tied = all_scores.scores.take(stop, mode="clip") == scores
        stop[is_tied] = np.searchsorted(all_scores.scores, scores[is_tied], side="right")
        start, stop, edges = start[::-1], stop[::-1], edges[::-1]
        tp = positives.sum_weights_from(edges)
        return Levels(
            gained=np.diff(tp),
            tp=tp[1:],
            fp=self._sum_negatives_from(start, edges[1:]),
            fp_above=self._sum_negatives_from(stop, edges[:-1]),
            start=start,
            stop=stop,
            positive_rows=-np.diff(edges),
            positives=positives.total_weight,
            negatives=self._negative_total,
            observed_sizes=(positives.total, all_scores.total - positives.total),
        )

    @cached_property
    def auroc(self) -> float:
        """The point estimate alone; NaN with one class."""
        levels = self.compute_levels()
        return compute_auroc_influence(levels).value if levels.has_both_classes else np.nan
