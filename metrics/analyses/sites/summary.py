"""Every metric by site or by fold, at one threshold."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.cohort import MISSING_GROUP, Cohort, Grouping
from ...core.registry import METRICS
from ...dataset.predictions import Predictions, cache_on_predictions
from ...errors import Hint, InputError
from ...settings import Methods
from ..calibration.summary import PER_GROUP_NAMES
from ..grouped import GroupEvaluation, Groups, evaluate_groups, split_by_grouping
from .pooled import PooledEstimate, Spread, pool_sites, summarize_folds

type Kind = Literal["site", "fold"]
KINDS: tuple[Kind, ...] = ("site", "fold")
HEADLINE_METRICS = ("auroc", "recall", "specificity", "precision", "observed_expected")


@dataclass(frozen=True, kw_only=True)
class SiteResult:
    groups: dict[str, GroupEvaluation]
    # By metric.
    pooled: dict[str, PooledEstimate]


@dataclass(frozen=True, kw_only=True)
class FoldResult:
    groups: dict[str, GroupEvaluation]
    # By metric.
    spread: dict[str, Spread]


def get_grouping(cohort: Cohort, kind: Kind) -> Grouping | None:
    return cohort.sites if kind == "site" else cohort.folds


@cache_on_predictions
def list_kinds(predictions: Predictions) -> tuple[Kind, ...]:
    """Return those of `KINDS` of which the model's rows have at least two."""

    def count_named(grouping: Grouping) -> int:
        present = np.flatnonzero(np.bincount(grouping.codes))
        return sum(grouping.names[code] != MISSING_GROUP for code in present)

    groupings = {kind: get_grouping(predictions.cohort, kind) for kind in KINDS}
    return tuple(kind for kind, each in groupings.items() if each and count_named(each) > 1)


def list_metrics(predictions: Predictions) -> tuple[str, ...]:
    """Return the metrics that can be compared between sites. ECE depends on a site's size."""
    areas = ("auroc", "average_precision")
    return (*METRICS, *areas, *(PER_GROUP_NAMES if predictions.is_risk else ()))


@cache_on_predictions
def split_by_kind(predictions: Predictions, kind: Kind) -> Groups:
    """Split `predictions` by site or by fold. Raise `InputError` unless there are two or more."""
    grouping = get_grouping(predictions.cohort, kind)
    if grouping is None or kind not in list_kinds(predictions):
        raise InputError(
            t"These rows have fewer than two {kind}s. Choose the {kind} column{Hint(kind)}, "
            t"or widen the filter."
        )
    return split_by_grouping(predictions, kind, grouping)


@cache_on_predictions
def count_sites_per_patient(predictions: Predictions) -> float:
    """Return the number of sites at which a row's patient was seen, averaged over the rows."""
    design, sites = predictions.cohort.design, predictions.cohort.sites
    if sites is None or not design.is_clustered:
        return 1.0
    totals = design.sum_by_cluster(sites.codes, len(sites.names))
    totals = totals[:, np.flatnonzero(np.array(sites.names) != MISSING_GROUP)]
    extra_counts = np.maximum(totals.count_nonzero(axis=1) - 1, 0)
    return 1 + float(np.average(extra_counts, weights=totals.sum(axis=1)))


@cache_on_predictions
def compute_sites(predictions: Predictions, threshold: float, methods: Methods) -> SiteResult:
    sites, overlap = split_by_kind(predictions, "site"), count_sites_per_patient(predictions)
    pooled = {
        name: pool_sites(sites, name, methods, threshold, overlap)[1].get_estimate()
        for name in list_metrics(predictions)
    }
    groups = evaluate_groups(sites, threshold, methods, with_calibration=True)
    return SiteResult(groups=groups, pooled=pooled)


@cache_on_predictions
def compute_folds(predictions: Predictions, threshold: float, methods: Methods) -> FoldResult:
    folds = split_by_kind(predictions, "fold")
    spread = {
        name: summarize_folds(folds, name, methods, threshold)[1].get_spread()
        for name in list_metrics(predictions)
    }
    groups = evaluate_groups(folds, threshold, methods, with_calibration=True)
    return FoldResult(groups=groups, spread=spread)
