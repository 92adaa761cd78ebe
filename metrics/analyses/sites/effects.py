"""Each site's estimate of a metric and its variance, on the scale on which it is pooled.

There are two versions. The observed one transforms each site's own estimate. Its weights are
correlated with its errors, which biases a pool of small sites. The linearised one expands the
transform about the site's rate in a mixed model, which removes most of that bias.
"""

import numpy as np

from ...core.area_intervals import compute_area_moments
from ...core.arrays import Array
from ...core.counts import Base, Counts
from ...core.estimate import Estimates
from ...core.intervals import compute_normal_quantile
from ...core.metric import TableMetric
from ...core.pooling import LOGIT, Effects, fit_site_rates, get_link, linearize_rates
from ...core.registry import ALL_METRICS
from ...dataset.predictions import Predictions, cache_on_predictions
from ...settings import Methods
from ..calibration.summary import estimate_brier, estimate_observed_expected
from ..grouped import Groups

# With fewer units in a class, a site's own variance is too unreliable to be a weight.
_MIN_CLASS_SIZE = 5
_MEANS = {"brier": estimate_brier, "observed_expected": estimate_observed_expected}


@np.errstate(all="ignore")
def compute_table_effects(
    metric: TableMetric, counts: Counts, methods: Methods
) -> tuple[Effects, Effects]:
    """Return the observed and linearised effects of `counts`, of shape (sites, thresholds)."""
    link, table = get_link(metric.bounds), metric.to_effective_counts(counts, methods)
    values = metric.compute_value(table, methods)
    if metric.parts and metric.base is not Base.POSITIVE_OR_FLAGGED:
        trials = table.get_base_size(metric.base)
        fitted = fit_site_rates(values, trials, link)
        return _transform_rates(values, trials), linearize_rates(values, fitted, trials, link)

    def compute_metric(cells: Counts) -> Array:
        return metric.compute(cells, methods)

    def expand_about(centre: Counts) -> tuple[Effects, Array]:
        """Return the effects of `centre`, and their gradient in its four counts."""
        value = compute_metric(centre)
        gradient = centre.compute_gradient(compute_metric) * link.slope(value)
        return Effects(link.apply(value), (gradient**2 * centre.cells).sum(axis=0)), gradient

    observed, _ = expand_about(table.add_to_cells(0.5 * (np.min(table.cells, axis=0) == 0)))
    tp, fp = (
        size * fit_site_rates(flagged / size, size, LOGIT)
        for flagged, size in ((table.tp, table.positives), (table.fp, table.negatives))
    )
    centre = Counts.from_cells(tp, fp, table.negatives - fp, table.positives - tp)
    fitted_effects, gradient = expand_about(centre)
    deviations = (gradient * np.subtract(table.cells, centre.cells)).sum(axis=0)
    return observed, Effects(fitted_effects.values + deviations, fitted_effects.variances)


@np.errstate(all="ignore")
def compute_score_effects(
    name: str, groups: Groups, estimates: Estimates
) -> tuple[Effects, Effects]:
    """Return the observed and linearised effects of an area or a calibration metric."""
    link, values = get_link(ALL_METRICS[name].bounds), estimates.value
    if name in ("calibration_intercept", "calibration_slope"):
        errors = (estimates.high - values) / compute_normal_quantile(estimates.level)
        return Effects(values, errors**2), Effects(values, errors**2)
    moments = np.array([_compute_moments(member, name) for member in groups.members.values()])
    variances, sizes, class_sizes = moments.T[..., np.newaxis]
    observed = Effects(link.apply(values), variances * link.slope(values) ** 2)
    if link is LOGIT:
        modelled = _transform_rates(values, sizes)
    else:
        modelled = Effects(np.log(values + 0.5 / sizes), 1 / (values * sizes + 0.5))
    is_unreliable = (class_sizes < _MIN_CLASS_SIZE) & (observed.variances < modelled.variances)
    observed = observed.replace_where(is_unreliable | ~observed.is_usable, modelled)
    # One dispersion for all sites, so that a site's weight does not depend on its own error.
    is_defined = np.isfinite(values * variances * sizes)
    dispersion = np.sum(variances * sizes**2, where=is_defined)
    dispersion /= np.sum(sizes / link.slope(values), where=is_defined)
    trials = sizes / (dispersion if 0 < dispersion < np.inf else 1)
    return observed, linearize_rates(values, fit_site_rates(values, trials, link), trials, link)


def _transform_rates(rates: Array, trials: Array) -> Effects:
    """Return logits, with 0.5 added to both counts of a site at 0% or 100%."""
    added = 0.5 * ((rates == 0) | (rates == 1))
    hits, misses = rates * trials + added, (1 - rates) * trials + added
    return Effects(np.log(hits / misses), 1 / hits + 1 / misses)


@cache_on_predictions
def _compute_moments(predictions: Predictions, name: str) -> tuple[float, float, float]:
    """Return the variance, the modelled number of trials, and the count that limits both."""
    predictions = predictions.calibration_sample if name in _MEANS else predictions.area_sample
    cohort = predictions.cohort
    positives = cohort.design.count_by_code(cohort.labels.astype(np.intp), 2)[1]
    if name not in _MEANS:
        class_size = min(positives, cohort.size - positives)
        return *compute_area_moments(predictions.ranking, name), class_size
    risks, level = predictions.to_risk(predictions.scores), Methods().level
    estimate, z = _MEANS[name](cohort, risks, level, standard=True), compute_normal_quantile(level)
    size = cohort.total**2 / cohort.design.aggregate_influence(np.ones(len(cohort))).variance
    if name == "brier":
        return ((estimate.high - estimate.value) / z) ** 2, size, positives
    error = estimate.value * np.log(np.divide(estimate.high, estimate.value)) / z
    expected = size * cohort.design.sum_values(risks) / cohort.total
    return float(error**2) if positives else 0.0, expected, positives
