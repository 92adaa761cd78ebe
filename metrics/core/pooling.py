"""Random-effects meta-analysis. Arrays have shape (sites, thresholds); each column is one fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .intervals import compute_student_quantile
from .logistic import logit

# Multiples of the largest plausible variance between sites, among which REML's maximum is sought.
_VARIANCE_GRID = np.append(0, np.geomspace(1e-6, 1, 19))
_BISECTION_COUNT = 24
_MAX_ITERATIONS, _TOLERANCE = 100, 1e-4
# The linear predictor diverges where no site has an event, so it is clipped to this magnitude.
_MAX_LINEAR_PREDICTOR = 15


@dataclass(frozen=True)
class Link:
    """A scale on which estimates are close to normal. `slope` is the derivative of `apply`."""

    name: str
    apply: Callable[[Array], Array]
    invert: Callable[[Array], Array]
    slope: Callable[[Array], Array]


LOGIT = Link("logit", logit, lambda x: 1 / (1 + np.exp(-x)), lambda p: 1 / (p * (1 - p)))
_LINKS: dict[tuple[float, float], Link] = {
    (0, 1): LOGIT,
    (-1, 1): Link("Fisher's z", np.arctanh, np.tanh, lambda r: 1 / (1 - r * r)),
    (0, math.inf): Link("log", np.log, np.exp, np.reciprocal),
    (-math.inf, math.inf): Link("original", np.positive, np.positive, np.ones_like),
}


def get_link(bounds: tuple[float, float]) -> Link:
    """Return the link that maps the interval `bounds` onto the real line."""
    return _LINKS[bounds]


@dataclass(frozen=True, eq=False)
class Effects:
    """Each site's estimate and sampling variance on the link scale. NaN excludes a site."""

    values: Array
    variances: Array

    @property
    def is_usable(self) -> Array:
        return np.isfinite(self.values) & np.isfinite(self.variances) & (self.variances > 0)

    def replace_where(self, mask: Array, other: Effects) -> Effects:
        values = np.where(mask, other.values, self.values)
        return Effects(values, np.where(mask, other.variances, self.variances))


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomEffects:
    """One fit for each column, on the link scale. NaN with fewer than two usable sites."""

    mean: Array
    standard_error: Array
    tau_squared: Array
    i_squared: Array
    site_count: Array

    def compute_margins(self, level: float) -> tuple[Array, Array]:
        """Return the half-widths of the confidence interval and of the prediction interval."""
        quantile = compute_student_quantile(level, np.maximum(self.site_count - 1, 1))
        new_site_error = np.sqrt(self.tau_squared + self.standard_error**2)
        return quantile * self.standard_error, quantile * new_site_error


@np.errstate(all="ignore")
def fit_random_effects(effects: Effects, sites_per_patient: float = 1.0) -> RandomEffects:
    """Fit by REML, with the Hartung-Knapp variance, whose factor is kept at 1 or more.

    Patients shared between sites correlate the sampling errors. By the Cauchy-Schwarz inequality,
    that multiplies a patient's part of the sampling variance by at most their number of sites,
    whose mean is `sites_per_patient`.
    """
    is_usable = effects.is_usable
    values = np.where(is_usable, effects.values, 0)
    variances = np.where(is_usable, effects.variances, np.inf)
    site_count = is_usable.sum(axis=0)
    degrees = np.where(site_count > 1, site_count - 1, np.nan)
    tau_squared = _estimate_tau_squared(values, variances)
    weights, total, mean = _compute_weighted_mean(values, variances + tau_squared)
    factor = np.maximum((weights * (values - mean) ** 2).sum(axis=0) / degrees, 1)
    sampling = np.where(is_usable, weights**2 * variances, 0).sum(axis=0) / total**2
    # The typical sampling variance of Higgins and Thompson (2002).
    precision = (1 / variances).sum(axis=0)
    typical = degrees * precision / (precision**2 - (variances**-2.0).sum(axis=0))
    return RandomEffects(
        mean=np.where(site_count > 1, mean, np.nan),
        standard_error=np.sqrt(factor / total + (sites_per_patient - 1) * sampling),
        tau_squared=np.where(site_count > 1, tau_squared, np.nan),
        i_squared=tau_squared / (tau_squared + typical),
        site_count=site_count,
    )


def _compute_weighted_mean(values: Array, variances: Array) -> tuple[Array, Array, Array]:
    """Return the inverse-variance weights, their sum and the mean."""
    weights = 1 / variances
    total = weights.sum(axis=0)
    return weights, total, (weights * values).sum(axis=0) / total


def _compute_reml_step(values: Array, variances: Array) -> Array:
    """Return the step of REML's fixed-point iteration, which has the sign of its score."""
    weights, total, mean = _compute_weighted_mean(values, variances)
    squares = weights * weights
    information = squares.sum(axis=0)
    return ((squares * (values - mean) ** 2).sum(axis=0) - total) / information + 1 / total


def _estimate_tau_squared(values: Array, variances: Array) -> Array:
    """Maximise the restricted likelihood. It can have two maxima, so a grid precedes bisection."""

    def compute_deviance(tau_squared: Array) -> Array:
        weights, total, mean = _compute_weighted_mean(values, variances + tau_squared)
        terms = weights * (values - mean) ** 2 - np.log(np.where(weights > 0, weights, 1))
        return terms.sum(axis=0) + np.log(total)

    grid = np.outer(_VARIANCE_GRID, np.ptp(values, axis=0) ** 2)
    best, columns = np.argmin(list(map(compute_deviance, grid)), axis=0), np.arange(grid.shape[1])
    low, high = (grid[np.clip(best + side, 0, len(grid) - 1), columns] for side in (-1, 1))
    for _ in range(_BISECTION_COUNT):
        middle = (low + high) / 2
        is_rising = _compute_reml_step(values, variances + middle) > 0
        low, high = np.where(is_rising, middle, low), np.where(is_rising, high, middle)
    return low


def linearize_rates(rates: Array, fitted: Array, trials: Array, link: Link) -> Effects:
    """Return the working response and variance of `rates`, expanded about `fitted`."""
    slope = link.slope(fitted)
    return Effects(link.apply(fitted) + slope * (rates - fitted), slope / trials)


@np.errstate(all="ignore")
def fit_site_rates(rates: Array, trials: Array, link: Link) -> Array:
    """Return each site's fitted rate in a binomial (logit) or Poisson (log) mixed model.

    This is penalised quasi-likelihood (Breslow and Clayton, 1993). Its weights depend on the fitted
    rates and not on the observed ones, so small counts need no continuity correction.
    """
    is_usable = np.isfinite(rates) & (trials > 0)
    rates, trials = np.where(is_usable, rates, 0), np.where(is_usable, trials, 0)
    linear = link.apply((rates * trials + 0.5) / (trials + 1))
    tau_squared, active = np.zeros(rates.shape[1]), np.arange(rates.shape[1])
    for _ in range(_MAX_ITERATIONS):
        previous = linear[:, active]
        effects = linearize_rates(rates[:, active], link.invert(previous), trials[:, active], link)
        values, variances = effects.values, effects.variances
        step = _compute_reml_step(values, variances + tau_squared[active])
        tau_squared[active] = between = np.fmax(tau_squared[active] + step, 0)
        weights, _, mean = _compute_weighted_mean(values, variances + between)
        target = mean + between * weights * (values - mean)
        target = np.clip(target, -_MAX_LINEAR_PREDICTOR, _MAX_LINEAR_PREDICTOR)
        # Newton's method overshoots from a rate near a bound, so a step is limited to 1.
        linear[:, active] = previous + (change := np.clip(target - previous, -1, 1))
        if not len(active := active[np.abs(change).max(axis=0) > _TOLERANCE]):
            break
    return link.invert(linear)
