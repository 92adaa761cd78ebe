"""A metric pooled over sites, and its spread over cross-validation folds."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from ...core.arrays import Array
from ...core.cohort import MISSING_GROUP
from ...core.estimate import Estimate, Estimates
from ...core.pooling import fit_random_effects, get_link
from ...core.registry import ALL_METRICS, METRICS
from ...settings import Methods
from ..grouped import Groups, estimate_by_group
from .effects import compute_score_effects, compute_table_effects

TOO_FEW_SITES = "Fewer than two sites have a value."
LINEARISED = ", in a mixed model for small counts"
_SHARED_PATIENTS = ", widened for patients seen at several sites"
# In standard errors. A bias of this size takes a 95% interval's coverage down to 92%.
_MAX_BIAS = 0.5


@dataclass(frozen=True, kw_only=True)
class PooledEstimate(Estimate):
    """A metric at a typical site, with its confidence interval.

    Attributes
    ----------
    prediction_low, prediction_high : float
        The interval for the true value at a new site.
    i_squared : float
        The share of the variation between sites that is not sampling error, from 0 to 1.
    tau_squared : float
        The variance between sites, on the scale that `method` names.
    site_count : int
        The number of sites that were pooled.
    """

    prediction_low: float
    prediction_high: float
    i_squared: float
    tau_squared: float
    site_count: int


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledEstimates:
    """The fields of `PooledEstimate`, at each threshold."""

    mean: Estimates
    prediction: Estimates
    i_squared: Array
    tau_squared: Array
    site_count: Array

    def get_estimate(self, index: int = 0) -> PooledEstimate:
        return PooledEstimate(
            **vars(self.mean.get_estimate(index)),
            prediction_low=float(self.prediction.low[index]),
            prediction_high=float(self.prediction.high[index]),
            i_squared=float(self.i_squared[index]),
            tau_squared=float(self.tau_squared[index]),
            site_count=int(self.site_count[index]),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Spread:
    """The folds' values, described and not pooled. Each is a number, or one for each threshold."""

    mean: Any
    standard_deviation: Any
    minimum: Any
    maximum: Any
    fold_count: Any

    def get_spread(self, index: int = 0) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[index].item() for f in fields(self)})


def _drop_unnamed(groups: Groups, estimates: Estimates) -> Array:
    """Return the values, with NaN for the rows whose site or fold is blank."""
    is_blank = np.array(groups.names) == MISSING_GROUP
    return np.where(is_blank[:, np.newaxis], np.nan, estimates.value)


@np.errstate(all="ignore")
def pool_sites(
    sites: Groups, name: str, methods: Methods, thresholds: Any, sites_per_patient: float = 1.0
) -> tuple[Estimates, PooledEstimates]:
    """Return the metric `name` at each site, shaped as by `estimate_by_group`, and its pool."""
    if name in METRICS:
        counts = sites.compute_counts(np.atleast_1d(thresholds))
        estimates = METRICS[name].compute_estimate(counts, methods)
        observed, linearised = compute_table_effects(METRICS[name], counts, methods)
    else:
        estimates = estimate_by_group(sites, name, methods)
        observed, linearised = compute_score_effects(name, sites, estimates)
    values, link = _drop_unnamed(sites, estimates), get_link(ALL_METRICS[name].bounds)
    observed = replace(observed, values=np.where(np.isnan(values), np.nan, observed.values))
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)

    fit = fit_random_effects(observed, sites_per_patient)
    is_biased = np.zeros(len(lowest), dtype=bool)
    if not methods.standard:
        linearised = observed.replace_where(observed.is_usable & linearised.is_usable, linearised)
        mixed = fit_random_effects(linearised, sites_per_patient)
        # Where every site is at 0% or at 100%, the mixed model has no finite solution.
        is_biased = np.abs(mixed.mean - fit.mean) > _MAX_BIAS * fit.standard_error
        is_biased &= lowest < highest
        chosen = {k: np.where(is_biased, v, getattr(fit, k)) for k, v in vars(mixed).items()}
        fit = replace(fit, **chosen)

    # The continuity correction can move the mean outside the range of the sites' own values.
    value = np.clip(link.invert(fit.mean), lowest, highest)
    mean, prediction = (
        Estimates.from_bounds(
            value,
            (link.invert(fit.mean - margin), link.invert(fit.mean + margin)),
            level=methods.level,
            method=f"REML random effects on the {link.name} scale, Hartung-Knapp",
            reasons=((fit.site_count < 2, TOO_FEW_SITES),),
            adjustments=(
                (is_biased, LINEARISED),
                (np.array(sites_per_patient > 1), _SHARED_PATIENTS),
            ),
        )
        for margin in fit.compute_margins(methods.level)
    )
    return estimates, PooledEstimates(
        mean=mean,
        prediction=prediction,
        i_squared=fit.i_squared,
        tau_squared=fit.tau_squared,
        site_count=fit.site_count,
    )


@np.errstate(all="ignore")
def summarize_folds(
    folds: Groups, name: str, methods: Methods, thresholds: Any
) -> tuple[Estimates, Spread]:
    """Return the metric `name` in each fold, and its spread.

    Folds share training data, so the spread gives no valid interval (Bengio and Grandvalet, 2004).
    """
    estimates = estimate_by_group(folds, name, methods, thresholds)
    values = _drop_unnamed(folds, estimates)
    fold_count = np.count_nonzero(~np.isnan(values), axis=0)
    mean = np.nansum(values, axis=0) / fold_count
    variance = np.nansum((values - mean) ** 2, axis=0) / (fold_count - 1)
    return estimates, Spread(
        mean=mean,
        standard_deviation=np.where(np.isfinite(mean), np.sqrt(variance), np.nan),
        minimum=np.fmin.reduce(values),
        maximum=np.fmax.reduce(values),
        fold_count=fold_count,
    )
