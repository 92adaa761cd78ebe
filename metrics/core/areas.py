"""AUROC and average precision, with each unit's influence on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array, compute_running_total
from .design import InfluenceValues


@dataclass(frozen=True, eq=False, kw_only=True)
class Levels:
    """The confusion table at each distinct score of a positive, from the highest down."""

    gained: Array  # positives with exactly this score
    tp: Array
    fp: Array
    fp_above: Array  # negatives with a strictly higher score
    # The rows with this score are start:stop in ascending order.
    start: Array
    stop: Array
    positive_rows: Array  # how many of those rows are positive
    positives: float
    negatives: float
    observed_sizes: tuple[float, float]  # the positives and negatives without sampling weights

    @property
    def has_both_classes(self) -> bool:
        return self.positives > 0 and self.negatives > 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Influence:
    """An area, and one unit's influence on it by class and level."""

    levels: Levels
    value: float
    positive: Array  # a positive at each level
    tied: Array  # a negative at each level
    between: Array  # a negative just above each level and, last, below them all

    @cached_property
    def by_level(self) -> InfluenceValues:
        """The influence values of independent, unweighted units, which need no order of rows."""
        levels = self.levels
        between = np.append(levels.fp_above, levels.negatives) - np.append(0, levels.fp)
        sizes = np.concatenate([levels.gained, levels.fp - levels.fp_above, between])
        return InfluenceValues(np.concatenate([self.positive, self.tied, self.between]), sizes)

    def expand_to_rows(self, labels: Array) -> Array:
        """Return the per-unit influence of each row, given `labels` in ascending score order."""
        levels = self.levels
        edges = np.column_stack([levels.stop, levels.start]).ravel()[::-1]
        segments = np.append(np.column_stack([self.between[:-1], self.tied]), self.between[-1])
        influence = np.repeat(segments[::-1], np.diff(edges, prepend=0, append=len(labels)))
        influence[labels] = np.repeat(self.positive, levels.positive_rows)[::-1]
        return influence


def compute_auroc_influence(levels: Levels) -> Influence:
    """Return the placement values of DeLong et al. (1988). A tie counts one half."""
    positives, negatives = levels.positives, levels.negatives
    placements = 1 - (levels.fp + levels.fp_above) / (2 * negatives)
    value = float(np.sum(levels.gained * placements)) / positives
    # Each class's sample variance divides by one less than its size.
    class_sizes = zip(levels.observed_sizes, (positives, negatives), strict=True)
    per_positive, per_negative = ((n / max(n - 1, 1)) ** 0.5 / total for n, total in class_sizes)
    between = (np.append(0, levels.tp) / positives - value) * per_negative
    positive = (placements - value) * per_positive
    tied = (between[:-1] + between[1:]) / 2
    return Influence(levels=levels, value=value, positive=positive, tied=tied, between=between)


def compute_average_precision_influence(levels: Levels) -> Influence:
    """Return step-wise average precision, with its derivative in the count at each level."""
    flagged = levels.tp + levels.fp
    precision = levels.tp / flagged
    value = float(np.sum(levels.gained * precision)) / levels.positives
    # A unit is flagged at its own level and at every lower one.
    slopes = levels.gained / flagged / levels.positives
    negative = -compute_running_total((slopes * precision)[::-1])[::-1]
    positive = np.cumsum(slopes[::-1])[::-1] + negative[:-1]
    positive += (precision - value) / levels.positives
    return Influence(
        levels=levels, value=value, positive=positive, tied=negative[:-1], between=negative
    )


AREAS = {"auroc": compute_auroc_influence, "average_precision": compute_average_precision_influence}
