"""The exhaustive scan of one half for candidate slices, from histograms of the covariates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations

import numpy as np

from ...core.arrays import Array
from ...dataset.covariates import Covariate
from .inference import ErrorSample, compute_log_likelihood_ratio

# The effective size below which a slice, or the rest, is not a candidate.
_MIN_SIZE = 8
# The number of pairs is quadratic, so only the columns that score highest alone are paired.
MAX_PAIRED_COLUMNS = 40
_MAX_PAIRED_CUTS = 12
# A second condition that keeps more of the first one's slice lengthens it without narrowing it.
_MAX_RETAINED_SHARE = 0.9
_MAX_CANDIDATES_PER_COLUMN = 5
# Prior log odds against a further condition or bound, so that chance rarely adds one.
COMPLEXITY_PENALTY = math.log(20)


@dataclass(frozen=True, order=True)
class LevelRange:
    """The levels `start` to `stop - 1` of the covariate at index `covariate`."""

    covariate: int
    start: int
    stop: int


@dataclass(frozen=True)
class Candidate:
    ranges: tuple[LevelRange, ...]
    # The log of the number of equally complex slices, which is subtracted from the statistic.
    penalty: float = field(compare=False)

    def mark_members(self, codes: Sequence[Array]) -> Array:
        """Return a mask of the slice. `codes` has an array for each covariate."""
        masks = [
            (codes[r.covariate] >= r.start) & (codes[r.covariate] < r.stop) for r in self.ranges
        ]
        return np.logical_and.reduce(masks)


@cache
def _list_ranges(level_count: int, ordered_count: int, *, is_paired: bool) -> tuple[Array, Array]:
    """Return the starts and stops of the level ranges to try, alone or in a pair."""
    ranges = {(level, level + 1) for level in range(ordered_count, level_count)}
    if not is_paired:
        ranges.update(combinations(range(ordered_count + 1), 2))
    elif ordered_count:
        step = math.ceil(ordered_count / _MAX_PAIRED_CUTS)
        for cut in range(1, ordered_count, step):
            ranges |= {(0, cut), (cut, ordered_count)}
        ranges.add((0, ordered_count))
        if step == 1:
            ranges.update((level, level + 1) for level in range(ordered_count))
    starts, stops = np.array(sorted(ranges), dtype=np.intp).reshape(-1, 2).T
    return starts, stops


@dataclass(frozen=True, eq=False)
class _Parents:
    """The ranges of one covariate that may be paired, and the statistic and size of each alone."""

    covariate: int
    starts: Array
    stops: Array
    statistics: Array
    sizes: Array

    def get_range(self, index: int | np.integer) -> LevelRange:
        return LevelRange(self.covariate, int(self.starts[index]), int(self.stops[index]))


class Scanner:
    """Scores every slice of one or two covariates on `sample`."""

    def __init__(self, sample: ErrorSample, covariates: Sequence[Covariate]) -> None:
        self._sample, self._covariates = sample, covariates
        self.codes = [covariate.codes[sample.entries] for covariate in covariates]
        self._widths = [covariate.level_count + 1 for covariate in covariates]
        design = sample.design
        self._totals = sample.totals if design.is_counted or design.is_weighted else None

    def list_candidates(self) -> list[tuple[float, Candidate]]:
        """Return the best slices of each covariate and of each pair, by penalised statistic."""
        if not self._sample.has_variation:
            return []
        indices = range(len(self._covariates))
        histograms = [
            _accumulate_levels(self._count_keys(self._build_keys(i), self._widths[i]), 1)
            for i in indices
        ]
        singles = [self._scan_column(i, histograms[i]) for i in indices]
        best_scores = [max((score for score, _ in each), default=-np.inf) for each in singles]
        paired = sorted(sorted(indices, key=lambda i: -best_scores[i])[:MAX_PAIRED_COLUMNS])
        parents = [self._select_parents(i, histograms[i]) for i in paired]
        parents = [each for each in parents if len(each.starts)]
        candidates = [scored for each in singles for scored in each]
        for index, first in enumerate(parents[:-1]):
            candidates += self._scan_pairs(first, parents[index + 1 :], len(parents))
        return sorted(candidates, key=lambda scored: -scored[0])

    def _build_keys(self, index: int) -> Array:
        return self._sample.is_error * np.int32(self._widths[index]) + self.codes[index]

    def _count_keys(self, keys: Array, *widths: int) -> Array:
        """Return totals with the shape (is error, *widths)."""
        return np.bincount(keys, self._totals, 2 * math.prod(widths)).reshape(2, *widths)

    def _score_counts(self, counts: Array) -> Array:
        sample, effect = self._sample, self._sample.design_effect
        errors, sizes = counts[1], counts[0] + counts[1]
        ratios = compute_log_likelihood_ratio(errors, sizes, sample.error_count, sample.size)
        is_large = np.minimum(sizes, sample.size - sizes) >= _MIN_SIZE * effect
        # Rounding keeps ties, which weighted sums would break according to the order of the rows.
        return (ratios * is_large / effect).round(6)

    def _scan_column(self, index: int, histogram: Array) -> list[tuple[float, Candidate]]:
        """Return the best disjoint ranges of one covariate."""
        covariate = self._covariates[index]
        ordered_count = covariate.ordered_count
        starts, stops = _list_ranges(covariate.level_count, ordered_count, is_paired=False)
        ratios = self._score_counts(histogram[:, stops] - histogram[:, starts])
        is_interior = (starts > 0) & (stops < ordered_count) & (stops > starts + 1)
        penalties = np.log(np.where(is_interior, is_interior.sum(), (~is_interior).sum()))
        penalties += COMPLEXITY_PENALTY * is_interior
        scores = np.where(ratios > 0, ratios - penalties, -np.inf)
        candidates: list[tuple[float, Candidate]] = []
        while len(candidates) < _MAX_CANDIDATES_PER_COLUMN and np.isfinite(scores).any():
            best = scores.argmax()
            level_range = LevelRange(index, int(starts[best]), int(stops[best]))
            candidates.append((float(scores[best]), Candidate((level_range,), penalties[best])))
            scores[(starts < level_range.stop) & (stops > level_range.start)] = -np.inf
        return candidates

    def _select_parents(self, index: int, histogram: Array) -> _Parents:
        covariate = self._covariates[index]
        starts, stops = _list_ranges(covariate.level_count, covariate.ordered_count, is_paired=True)
        counts = histogram[:, stops] - histogram[:, starts]
        sizes, statistics = counts.sum(axis=0), self._score_counts(counts)
        is_large = sizes >= _MIN_SIZE * self._sample.design_effect
        return _Parents(index, *(each[is_large] for each in (starts, stops, statistics, sizes)))

    def _scan_pairs(
        self, first: _Parents, others: Sequence[_Parents], paired_count: int
    ) -> Iterator[tuple[float, Candidate]]:
        """Yield the best slice of `first` with each of `others` that beats both its conditions."""
        keys, first_width = self._build_keys(first.covariate), self._widths[first.covariate]
        widths = [self._widths[other.covariate] for other in others]
        scaled = {width: keys * width for width in set(widths)}
        # Side by side along the last axis, the joint histograms share every later step.
        joint = [
            self._count_keys(scaled[width] + self.codes[other.covariate], first_width, width)
            for other, width in zip(others, widths, strict=True)
        ]
        histogram = _accumulate_levels(np.concatenate(joint, axis=2), 1)
        histogram = _accumulate_levels(histogram[:, first.stops] - histogram[:, first.starts], 2)
        lengths = [len(other.starts) for other in others]
        offsets = np.repeat(np.cumsum(widths) - widths, lengths)
        starts, stops, alone, sizes = (
            np.concatenate([getattr(other, name) for other in others])
            for name in ("starts", "stops", "statistics", "sizes")
        )
        counts = histogram.take(stops + offsets, axis=2) - histogram.take(starts + offsets, axis=2)
        ratios = self._score_counts(counts)
        ratios *= ratios > np.maximum.outer(first.statistics, alone)
        limits = _MAX_RETAINED_SHARE * np.minimum.outer(first.sizes, sizes)
        ratios *= (counts[0] + counts[1] - limits).round(6) <= 0
        blocks = np.split(ratios, np.cumsum(lengths)[:-1], axis=1)
        for other, block in zip(others, blocks, strict=True):
            i, j = np.unravel_index(block.argmax(), block.shape)
            if block[i, j]:
                penalty = math.log(block.size * paired_count / 2) + COMPLEXITY_PENALTY
                ranges = first.get_range(i), other.get_range(j)
                yield float(block[i, j]) - penalty, Candidate(ranges, penalty)


def _accumulate_levels(counts: Array, axis: int) -> Array:
    """Return cumulative sums from zero, so that a range of levels is one difference."""
    return np.cumulative_sum(counts, axis=axis, include_initial=True, dtype=float)
