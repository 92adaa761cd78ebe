"""Confidence intervals in closed form, over arrays. Counts need not be whole numbers."""

from statistics import NormalDist

import numpy as np
lazy from scipy.special import betaincinv, stdtrit

from .arrays import Array, Bounds

# Convergence is quadratic, so the error after a step this small is near its square.
_TOLERANCE, _MAX_ITERATIONS = 1e-7, 60


def compute_normal_quantile(level: float) -> float:
    """Return the critical z of a two-sided interval at `level`."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def compute_student_quantile(level: float, degrees_of_freedom: Array) -> Array:
    """Return the critical t of a two-sided interval at `level`."""
    return -stdtrit(degrees_of_freedom, (1 - level) / 2)


def compute_bonferroni_level(level: float, comparisons: int) -> float:
    """Return the level for each of `comparisons` intervals with simultaneous `level`."""
    return 1 - (1 - level) / max(comparisons, 1)


@np.errstate(all="ignore")
def compute_wilson_interval(successes: Array, trials: Array, level: float) -> Bounds:
    """Wilson (1927)."""
    z = compute_normal_quantile(level)
    centre = successes + z * z / 2
    margin = z * np.sqrt(np.maximum(successes * (trials - successes) / trials, 0) + z * z / 4)
    scale = trials + z * z
    return np.maximum((centre - margin) / scale, 0), np.minimum((centre + margin) / scale, 1)


def compute_clopper_pearson_interval(successes: Array, trials: Array, level: float) -> Bounds:
    """Clopper and Pearson (1934)."""
    tail, misses = (1 - level) / 2, trials - successes
    low = np.where(successes > 0, betaincinv(successes, misses + 1, tail), 0)
    return low, np.where(misses > 0, betaincinv(successes + 1, misses, 1 - tail), 1)


@np.errstate(all="ignore")
def compute_koopman_interval(
    successes_a: Array, size_a: Array, successes_b: Array, size_b: Array, level: float
) -> Bounds:
    """The ratio a / b of two independent proportions: Koopman's (1984) score interval."""
    critical = compute_normal_quantile(level) ** 2
    low = _compute_lowest_ratio(successes_a, size_a, successes_b, size_b, critical)
    return low, 1 / _compute_lowest_ratio(successes_b, size_b, successes_a, size_a, critical)


def _compute_lowest_ratio(x: Array, m: Array, y: Array, n: Array, critical: float) -> Array:
    """Return the lower limit for (x / m) / (y / n).

    Under any lower ratio, the likeliest rates are (x − d) / (m − d) and (y + d) / (n + d) for
    some d. With u and v the shares of misses, the score statistic is then
    d² (u / (x − d) + v / (y + d)), and setting it to `critical` gives a cubic in 1 / d.
    """
    u, v = np.maximum(1 - x / m, 0), np.maximum(1 - y / n, 0)
    cubed, squared = critical * x * y, critical * (x - y)
    linear, constant, minimum = critical + u * y + v * x, u - v, 1 / x
    # Here neither term is over half of `critical`, so Newton's method falls to the largest root.
    half = critical / 2
    second_root = 2 * v / half / (1 + np.sqrt(1 + 4 * v * y / half))
    root = np.maximum((1 + np.sqrt(1 + 4 * u * x / half)) * minimum / 2, second_root)
    for _ in range(_MAX_ITERATIONS):
        inner = cubed * root + squared
        outer = inner * root - linear
        step = (outer * root - constant) / ((cubed * root + inner) * root + outer)
        root = np.maximum(root - np.fmax(step, 0), minimum)
        if not (step > _TOLERANCE * root).any():
            break
    d = 1 / root
    # With no misses, d can margin x. The first rate then follows from the statistic.
    miss_odds = m * np.maximum(critical * root**2 - v / (y + d), 0)
    a = np.where(d < x / 2, (x - d) / (m - d), 1 / (1 + miss_odds))
    return np.where(x > 0, a * (n + d) / (y + d), 0)
