"""Any metric by any grouping of one model's rows: attributes, periods, sites or slices."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.cohort import Grouping
from ..core.counts import Counts
from ..core.estimate import Estimate, Estimates
from ..core.registry import METRICS
from ..dataset.normalization import normalize_value
from ..dataset.predictions import Predictions, compute_areas
from ..errors import InputError
from ..settings import Methods
from .calibration import summary as calibration


@dataclass(frozen=True, eq=False, kw_only=True)
class Groups:
    attribute: str
    # Only groups that have units, in the attribute's own order.
    members: dict[str, Predictions]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.members)

    @cached_property
    def sizes(self) -> Array:
        return np.array([member.cohort.size for member in self.members.values()])

    def compute_counts(self, thresholds: Any, *, clustered: bool = True) -> Counts:
        """Return confusion counts with the groups along the first axis."""
        rankings = (member.ranking for member in self.members.values())
        return Counts.stack([r.compute_counts(thresholds, clustered=clustered) for r in rankings])

    def find_reference(self, name: str | None) -> int:
        """Return the index of group `name`, or of the largest group if it is None."""
        if name is None:
            return int(np.argmax(self.sizes))
        if (index := find_group(self.names, name)) is not None:
            return index
        raise InputError(
            f"The reference group {name!r} is not in {self.attribute!r}. "
            f"Its groups are {', '.join(map(repr, self.names))}."
        )


@dataclass(frozen=True, kw_only=True)
class GroupEvaluation:
    size: int
    counts: dict[str, int]
    # The metrics of the group's table, its areas and, where requested, its calibration.
    estimates: dict[str, Estimate]


def find_group(names: tuple[str, ...], name: str) -> int | None:
    """Return the index of `name`, by exact match or else ignoring case, spacing and form."""
    for matches in (str.__eq__, lambda a, b: normalize_value(a) == normalize_value(b)):
        for index, candidate in enumerate(names):
            if matches(candidate, name):
                return index
    return None


def split_by_grouping(predictions: Predictions, attribute: str, grouping: Grouping) -> Groups:
    """Split `predictions` in score order, so that one sort serves every grouping."""
    ranking, group_count = predictions.ranking, len(grouping.names)
    codes = grouping.codes.astype(np.min_scalar_type(group_count), copy=False)[ranking.order]
    # A stable sort of narrow integers is a radix sort.
    order = np.argsort(codes, kind="stable")
    indices = np.split(order, np.cumsum(np.bincount(codes, minlength=group_count))[:-1])
    ranked_out_of_fold = predictions.out_of_fold and predictions.out_of_fold.take(ranking.order)

    def build_member(index: Array) -> Predictions:
        scores = (ranking.sign * ranking.all_scores.scores[index]).astype(ranking.precision)
        cohort = ranking.ranked.take_outcomes(index)
        out_of_fold = ranked_out_of_fold and ranked_out_of_fold.take(index)
        return replace(
            predictions,
            cohort=cohort,
            scores=scores,
            scored=None,
            stays=None,
            out_of_fold=out_of_fold,
        )

    named = zip(grouping.names, indices, strict=True)
    members = {n: build_member(index) for n, index in named if len(index)}
    return Groups(attribute=attribute, members=members)


def evaluate_groups(
    groups: Groups, threshold: float, methods: Methods, *, with_calibration: bool = False
) -> dict[str, GroupEvaluation]:
    """Return each group's counts, table metrics and areas at `threshold`, by its name."""
    counts = groups.compute_counts(threshold)
    by_metric = {name: metric.compute_estimate(counts, methods) for name, metric in METRICS.items()}
    return {
        group: GroupEvaluation(
            size=member.cohort.size,
            counts=counts[index].to_dict(),
            estimates={name: estimates.get_estimate(index) for name, estimates in by_metric.items()}
            | compute_areas(member, methods)
            | (_estimate_calibration(member, methods) if with_calibration else {}),
        )
        for index, (group, member) in enumerate(groups.members.items())
    }


def _estimate_calibration(predictions: Predictions, methods: Methods) -> dict[str, Estimate]:
    summary = calibration.compute_calibration_summary(predictions, methods)
    return {name: summary[name] for name in calibration.PER_GROUP_NAMES if predictions.is_risk}


def estimate_by_group(
    groups: Groups, name: str, methods: Methods, thresholds: Any = None
) -> Estimates:
    """Estimate the table, area or calibration metric `name` in every group.

    The shape is (groups, thresholds) for a table metric, and (groups, 1) for the others.
    """
    if name in METRICS:
        counts = groups.compute_counts(np.atleast_1d(thresholds))
        return METRICS[name].compute_estimate(counts, methods)
    estimates = [_estimate_score_metric(m, name, methods) for m in groups.members.values()]
    return stack_estimates(estimates)[:, None]


def stack_estimates(estimates: list[Estimate]) -> Estimates:
    """Return single `estimates` as one array. Its `method` is that of the first defined one."""
    value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
    reasons = np.array([each.reason for each in estimates])
    first = next((each for each in estimates if not each.reason), estimates[0])
    masks = tuple((reasons == reason, reason) for reason in set(reasons) - {None})
    return Estimates(
        value=value, low=low, high=high, level=first.level, method=first.method, reasons=masks
    )


def _estimate_score_metric(predictions: Predictions, name: str, methods: Methods) -> Estimate:
    if name not in calibration.NAMES:
        return compute_areas(predictions, methods)[name]
    if name == "observed_expected" and predictions.is_risk:
        # The whole summary would also fit a logistic regression in each group.
        sample = predictions.calibration_sample
        cohort, risks = sample.cohort, sample.to_risk(sample.scores)
        return calibration.estimate_observed_expected(
            cohort, risks, methods.level, standard=methods.standard
        )
    return calibration.compute_calibration_summary(predictions, methods)[name]
