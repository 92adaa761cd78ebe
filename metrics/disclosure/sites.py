"""Figures by site, by fold and by group that go beyond the counts, under the rules for groups."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ..analyses.calibration.summary import PER_GROUP_NAMES
from ..analyses.fairness.groups import split_by_attribute
from ..analyses.grouped import GroupEvaluation, Groups, estimate_by_group, split_by_grouping
from ..analyses.sites.pooled import PooledEstimate, Spread, pool_sites, summarize_folds
from ..analyses.sites.summary import (
    HEADLINE_METRICS,
    Kind,
    count_sites_per_patient,
    get_grouping,
    list_metrics,
    split_by_kind,
)
from ..core.arrays import Array
from ..core.cohort import MISSING_GROUP, Grouping
from ..core.estimate import Estimate
from ..core.registry import METRICS
from .groupings import round_estimate, select_withheld_partitions
from .people import MIN_CELL_SIZE
from .plan import DisclosurePlan
from .subgroups import POOLED_LABEL

_EXPORTED_METRICS = (*HEADLINE_METRICS, "calibration_intercept", "calibration_slope", "brier")
_SUMMARY_DIGITS = 3


@dataclass(frozen=True, kw_only=True)
class ExportSites:
    """The exportable figures of the sites or of the folds."""

    column: str
    metrics: tuple[str, ...]
    # The metric on the Sites page, which is also in `metrics`.
    selected_metric: str
    # Without the sites whose four counts are withheld.
    groups: dict[str, GroupEvaluation]
    withheld_count: int
    # By metric, without those that are withheld. Sites have `pooled`, and folds have `spread`.
    pooled: dict[str, PooledEstimate]
    spread: dict[str, Spread]
    # The metrics of `pooled` in which the withheld sites count as one site.
    merged_metrics: tuple[str, ...]


def disclose_sites(plan: DisclosurePlan, kind: Kind) -> ExportSites | None:
    """Return what exports may say about the sites or folds, or None if that is nothing.

    A summary over a few withheld sites would be further equations in their counts. So they enter
    it as one site, whose counts the totals imply, unless there are `MIN_CELL_SIZE` of them.
    """
    analysis, withheld = plan.analysis, select_withheld_partitions(plan).get(kind)
    predictions, threshold = analysis.predictions, analysis.threshold.value
    if withheld is None or (grouping := get_grouping(predictions.cohort, kind)) is None:
        return None
    groups, methods = split_by_kind(predictions, kind), analysis.methods
    available, selected = list_metrics(predictions), analysis.settings.views.site_metric
    selected = selected if selected in available else "recall"
    names = tuple(n for n in dict.fromkeys([*_EXPORTED_METRICS, selected]) if n in available)
    # A blank site is in no summary, so it does not help to hide the others.
    is_named = np.array(grouping.names) != MISSING_GROUP
    pooled, spread, merged_metrics = {}, {}, []
    # A metric that ignores the threshold reveals none of the four counts.
    for tier, is_table in (("sizes", False), ("errors", True)):
        is_hidden = withheld[tier]
        is_merged = bool(is_hidden.any() and (is_hidden & is_named).sum() < MIN_CELL_SIZE)
        units = groups
        if is_merged:
            units = split_by_grouping(predictions, kind, _merge_groups(grouping, is_hidden))
        for name in (name for name in names if (name in METRICS) == is_table):
            if kind == "site":
                overlap = count_sites_per_patient(predictions)
                estimate = pool_sites(units, name, methods, threshold, overlap)[1].get_estimate()
                if not (is_merged and estimate.site_count < 2):
                    pooled[name] = _round_summary(estimate, plan)
                    merged_metrics += [name] * is_merged
            elif not is_merged:
                summary = summarize_folds(groups, name, methods, threshold)[1].get_spread()
                if withheld["errors"].any():
                    summary = replace(summary, minimum=np.nan, maximum=np.nan)
                spread[name] = _round_summary(summary, plan)
    hidden = set(compress(grouping.names, withheld["errors"]))
    shown = [name for name in groups.names if name not in hidden]
    return ExportSites(
        column=getattr(analysis.dataset.selection, kind),
        metrics=names,
        selected_metric=selected,
        groups=_evaluate_shown_groups(plan, groups, shown, names),
        withheld_count=len(groups.names) - len(shown),
        pooled={name: pooled[name] for name in names if name in pooled},
        spread={name: spread[name] for name in names if name in spread},
        merged_metrics=tuple(merged_metrics),
    )


def disclose_group_scores(plan: DisclosurePlan) -> dict[str, GroupEvaluation] | None:
    """Return the AUROC and calibration of the fairness groups whose counts are published."""
    predictions = plan.analysis.predictions
    names = ("auroc", *(PER_GROUP_NAMES if predictions.is_risk else ()))
    return {
        f"{each.name}: {group}": evaluation
        for each in plan.attributes
        if (figures := each.parts["errors"].figures)
        for group, evaluation in _evaluate_shown_groups(
            plan, split_by_attribute(predictions, each.name), list(figures.names), names
        ).items()
    } or None


def _evaluate_shown_groups(
    plan: DisclosurePlan, groups: Groups, shown: list[str], metrics: tuple[str, ...]
) -> dict[str, GroupEvaluation]:
    if not shown:
        return {}
    groups = replace(groups, members={name: groups.members[name] for name in shown})
    methods, threshold = plan.analysis.methods, plan.analysis.threshold.value
    by_metric = {name: estimate_by_group(groups, name, methods, threshold) for name in metrics}
    # An unweighted rate follows from the published counts, so rounding it would hide nothing.
    exact = () if plan.analysis.predictions.cohort.design.is_weighted else METRICS

    def get_estimate(name: str, index: int) -> Estimate:
        estimate = by_metric[name].get_estimate((index, 0))
        return estimate if name in exact else round_estimate(estimate)

    counts = groups.compute_counts(threshold, clustered=False)
    return {
        group: GroupEvaluation(
            size=int(groups.sizes[index]),
            counts=counts[index].to_dict(),
            estimates={name: get_estimate(name, index) for name in metrics},
        )
        for index, group in enumerate(shown)
    }


def _merge_groups(grouping: Grouping, mask: Array) -> Grouping:
    codes = np.where(mask[grouping.codes], len(mask), grouping.codes)
    return Grouping(codes, (*grouping.names, POOLED_LABEL))


def _round_summary[T: (PooledEstimate, Spread)](summary: T, plan: DisclosurePlan) -> T:
    """With every digit, a summary could be matched to the counts behind it."""
    if plan.analysis.settings.report.full_detail:
        return summary
    numbers = {k: v for k, v in vars(summary).items() if isinstance(v, float) and k != "level"}
    rounded: dict[str, Any] = {k: round(v, _SUMMARY_DIGITS) for k, v in numbers.items()}
    return replace(summary, **rounded)
