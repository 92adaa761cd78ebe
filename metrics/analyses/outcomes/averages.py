"""Macro and micro averages, with intervals that allow for outcomes sharing rows and patients."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
lazy from scipy.sparse import csc_array

from ...core.areas import AREAS
from ...core.arrays import Array
from ...core.cohort import Cohort
from ...core.counts import Base, Clusters, Counts
from ...core.design import Design
from ...core.estimate import Estimate
from ...core.intervals import compute_wilson_interval
from ...core.ranking import Ranking
from ...core.reasons import CLUSTERED, FITTED_TIES, NO_NEGATIVES, NO_POSITIVES
from ...core.registry import ALL_METRICS, HEADLINE, METRICS
from ...settings import Methods
from .alignment import Alignment

# Ratios are left out: they are unbounded, so one outcome would decide their mean.
TABLE_METRICS = (*HEADLINE, "flag_rate", "false_positive_rate", "prevalence", "balanced_accuracy")
DIFFERENT_SCALES = "The outcomes' scores are on different scales, so they cannot be pooled."
_SHARED = ", allowing for outcomes that share rows"
# The index in `core.counts.CELLS` by 2 * label + flag.
_CELL_INDICES = np.array([2, 1, 3, 0], dtype=np.int8)

type Estimates = dict[str, Estimate]


def average_tables(
    alignment: Alignment,
    thresholds: Sequence[float],
    estimates: Sequence[Estimates],
    methods: Methods,
) -> tuple[Estimates, Estimates]:
    """Return the macro and micro averages of `TABLE_METRICS`, given each outcome's `estimates`."""
    codes = [
        _CELL_INDICES[2 * each.cohort.labels.astype(np.int8) + each.mark_flagged(threshold)]
        for each, threshold in zip(alignment.predictions, thresholds, strict=True)
    ]
    cells, design = _tabulate_cells(alignment, codes), alignment.design
    # An unclustered row that is counted n times is n independent units.
    repeats = np.ones(cells.shape[0])
    if design.is_counted and not design.is_clustered:
        repeats = design.get_row_counts(len(repeats)).astype(float)
    tables = Counts.from_cells(*(repeats @ cells).reshape(-1, 4).T)
    squares = (repeats @ cells.power(2)).reshape(-1, 4)
    cross_products = _sum_cross_products(cells) if design.is_clustered else None

    macro = {}
    for name in TABLE_METRICS:
        metric = METRICS[name]
        gradients = np.nan_to_num(tables.compute_gradient(_bind_methods(name, methods)).T)
        if cross_products is None:
            variances = (gradients**2 * squares).sum(axis=1)
        else:
            variances = np.einsum("ki,kij,kj->k", gradients, cross_products, gradients)
        mean = _MeanInterval([each[name] for each in estimates])
        factors = np.array([mean.get_factors(k, variance) for k, variance in enumerate(variances)])
        influence = cells @ (gradients[:, :, None] * factors[:, None]).reshape(-1, 2)
        variances = np.array([np.sum(repeats * side**2) for side in influence.T])
        macro[name] = mean.build_estimate(variances, metric.bounds, design)

    by_owner = np.array([cells[:, index::4].sum(axis=1) for index in range(4)])
    pooled = _pool_tables(alignment, codes, by_owner, repeats)
    micro = {}
    for name in TABLE_METRICS:
        estimate = METRICS[name].compute_estimate(pooled, methods).get_estimate()
        method = estimate.method.replace(CLUSTERED, _describe_dependence(design))
        micro[name] = replace(estimate, method=method)
    return macro, micro


def average_areas(
    alignment: Alignment, estimates: Sequence[Estimates], methods: Methods
) -> tuple[Estimates, Estimates]:
    """Return the macro and micro averages of `AREAS`, given each outcome's `estimates`."""
    means = {name: _MeanInterval([each[name] for each in estimates]) for name in AREAS}
    sums = {name: np.zeros((2, len(alignment))) for name in AREAS}
    for k, predictions in enumerate(alignment.predictions):
        ranking, index = predictions.ranking, alignment.indices[k]
        if not (levels := ranking.compute_levels()).has_both_classes:
            continue
        for name, compute_influence in AREAS.items():
            values = ranking.expand_influence(compute_influence(levels))
            variance = predictions.cohort.design.aggregate_influence(values).variance
            values *= alignment.weights[k]
            for total, factor in zip(sums[name], means[name].get_factors(k, variance), strict=True):
                total[index] += factor * values
    macro = {
        name: mean.build_estimate(
            alignment.compute_variances(sums[name]), ALL_METRICS[name].bounds, alignment.design
        )
        for name, mean in means.items()
    }
    return macro, _pool_areas(alignment, methods)


class _MeanInterval:
    """The method of variance estimates recovery (Zou, Huang and Zhang, 2009) for a mean.

    Each estimate's influence is rescaled so that its standard error equals the distance to its own
    confidence limit. The sum then has the outcomes' correlation, and each interval's corrections.
    """

    def __init__(self, estimates: Sequence[Estimate]) -> None:
        self.estimates = estimates
        self.defined = [each for each in estimates if np.isfinite(each.value)]
        # The squared distances of the estimates without any influence, such as a recall of 100%.
        self._independent = np.zeros(2)

    def get_factors(self, index: int, variance: float) -> Array:
        """Return the factors on the influence of estimate `index`, for the two limits."""
        own = self.estimates[index]
        distances = np.nan_to_num([own.value - own.low, own.high - own.value])
        if variance > 1e-24:
            return distances / np.sqrt(variance)
        self._independent += distances**2
        return np.zeros(2)

    def build_estimate(
        self, variances: Array, bounds: tuple[float, float], design: Design
    ) -> Estimate:
        count, first = len(self.defined), self.estimates[0]
        method = "MOVER on each outcome's interval" + _describe_dependence(design)
        if not count:
            return Estimate.from_reason(first.reason or "", level=first.level, method=method)
        if count < len(self.estimates):
            method += f", over the {count} of {len(self.estimates)} outcomes where it is defined"
        value = float(np.mean([each.value for each in self.defined]))
        margins = np.sqrt(variances + self._independent) / count
        low, high = np.clip(value + margins * (-1, 1), *bounds).tolist()
        return Estimate(value=value, low=low, high=high, level=first.level, method=method)


def _bind_methods(name: str, methods: Methods) -> Callable[[Counts], Array]:
    return lambda counts: METRICS[name].compute(counts, methods)


def _describe_dependence(design: Design) -> str:
    return _SHARED + " and patients" * design.is_clustered


def _tabulate_cells(alignment: Alignment, codes: Sequence[Array]) -> csc_array:
    """Return the weight that each patient, or else unit, has in each cell of each outcome."""
    design, units = alignment.design, np.arange(len(alignment), dtype=np.int32)
    owners = design.get_clusters(len(units)).astype(np.int32)
    rows, values, sizes = [], [], [0]
    for own, index, weights, predictions in zip(
        codes, alignment.indices, alignment.weights, alignment.predictions, strict=True
    ):
        order = np.argsort(own, kind="stable")
        totals = predictions.cohort.design.get_row_totals(len(own))
        rows.append(owners[index][order])
        values.append((totals if design.is_clustered else weights)[order])
        sizes += np.bincount(own, minlength=4).tolist()
    parts = np.concatenate(values, dtype=float), np.concatenate(rows), np.cumsum(sizes)
    cells = csc_array(parts, shape=(int(owners.max()) + 1, 4 * len(codes)))
    if design.is_clustered:
        cells.sum_duplicates()
    return cells


def _sum_cross_products(cells: csc_array) -> Array:
    """Return, for each outcome, the sum over patients of the products of their four counts."""
    blocks = (cells[:, start : start + 4] for start in range(0, cells.shape[1], 4))
    return np.array([(block.T @ block).toarray() for block in blocks])


def _pool_tables(
    alignment: Alignment, codes: Sequence[Array], by_owner: Array, repeats: Array
) -> Counts:
    """Return the sum of the outcomes' tables, with each row or patient as a cluster."""
    sizes, totals = map(Counts.from_cells(*by_owner).get_base_size, Base), by_owner * repeats
    products = np.einsum("in,jn->ij", totals, by_owner)
    clusters = Clusters(products, np.array([np.sum(repeats * (size > 0)) for size in sizes]))
    weighting = _pool_designs(alignment).summarize_weights(np.concatenate(codes), 4)
    if weighting:
        by_side = weighting.largest.reshape(2, 2).max(axis=1)
        weighting = replace(weighting, largest=np.where(by_side, by_side, by_side[::-1]).repeat(2))
    return replace(Counts.from_cells(*totals.sum(axis=1)), clusters=clusters, weighting=weighting)


def _pool_designs(alignment: Alignment) -> Design:
    """Return the counts and weights of every outcome's entries in turn."""
    cohorts = [each.cohort for each in alignment.predictions]
    counts = weights = None
    if alignment.design.is_counted:
        counts = np.concatenate([each.design.get_row_counts(len(each)) for each in cohorts])
    if any(each.design.is_weighted for each in cohorts):
        weights = np.concatenate(alignment.weights)
    return Design(counts=counts, weights=weights)


def _pool_areas(alignment: Alignment, methods: Methods) -> Estimates:
    """Return the areas of every outcome's entries ranked together."""
    level, design = methods.level, alignment.design
    method = "Wilson on the effective sample size of the influence" + _describe_dependence(design)
    if not alignment.has_one_scale or any(each.has_fitted_ties for each in alignment.predictions):
        reason = FITTED_TIES if alignment.has_one_scale else DIFFERENT_SCALES
        return dict.fromkeys(AREAS, Estimate.from_reason(reason, level=level, method=method))
    labels = np.concatenate([each.cohort.labels for each in alignment.predictions])
    scores = np.concatenate([each.ranking.oriented for each in alignment.predictions])
    ranking = Ranking(Cohort(labels=labels, design=_pool_designs(alignment)), scores)
    if not (levels := ranking.compute_levels()).has_both_classes:
        reason = NO_NEGATIVES if levels.positives else NO_POSITIVES
        return dict.fromkeys(AREAS, Estimate.from_reason(reason, level=level, method=method))
    edges = np.cumsum([len(each.cohort) for each in alignment.predictions])[:-1]
    estimates = {}
    for name, compute_influence in AREAS.items():
        influence, by_unit = compute_influence(levels), np.zeros(len(alignment))
        parts = np.split(ranking.expand_influence(influence), edges)
        for values, index, weights in zip(parts, alignment.indices, alignment.weights, strict=True):
            by_unit[index] += values * weights
        value, variance = influence.value, design.aggregate_influence(by_unit).variance
        # With no misranked pair the variance is zero, and only the sample's size limits the area.
        size = min(*levels.observed_sizes, design.count_people(len(by_unit)))
        if variance > 1e-24 and 0 < value < 1:
            size = value * (1 - value) / variance
        low, high = compute_wilson_interval(np.array(value * size), np.array(size), level)
        estimates[name] = Estimate(
            value=value,
            low=min(float(low), value),
            high=max(float(high), value),
            level=level,
            method=method,
        )
    return estimates
