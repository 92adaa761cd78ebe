"""The sample size that gives a confidence interval of a required width."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array
from ..core.counts import Counts
from ..core.estimate import Estimates
from ..core.intervals import compute_normal_quantile
from ..core.registry import METRICS
from ..errors import InputError
from ..settings import Methods, Practice
from .workload import project_workload

# The metrics that a study can be sized for.
STUDY_SIZE_METRICS = ("recall", "specificity", "precision", "npv")


@dataclass(frozen=True, eq=False)
class StudySize:
    denominator: Estimates  # units in the metric's denominator, such as positives for recall
    total: Estimates  # units to enrol to reach `denominator` on average


@np.errstate(all="ignore")
def compute_study_size(
    counts: Counts, practice: Practice, metric: str, margin: float, methods: Methods
) -> StudySize:
    """Estimate the sample size at which the Wilson interval of `metric` has half-width `margin`.

    The range follows from the metric's confidence interval. The study is assumed to have the same
    design effect as `counts`.
    """
    if metric not in STUDY_SIZE_METRICS:
        raise InputError(
            f"A study can be sized for {', '.join(STUDY_SIZE_METRICS)}, not {metric!r}."
        )
    if not 0 < margin < 0.5:
        raise InputError(f"The margin must lie between 0 and 0.5, not {margin}.")
    workload, definition = project_workload(counts, practice, methods), METRICS[metric]
    flagged = workload.weekly["flags"].value / practice.weekly_volume
    expected, share = {
        "recall": (definition.compute_estimate(counts, methods), workload.prevalence),
        "specificity": (definition.compute_estimate(counts, methods), 1 - workload.prevalence),
        "precision": (workload.precision, flagged),
        "npv": (workload.npv, 1 - flagged),
    }[metric]
    design_effect = counts.compute_design_effect(
        lambda table: definition.compute(table, methods), definition.base, standard=methods.standard
    )

    def compute_required_size(rate: Array) -> Array:
        return np.ceil(design_effect * _solve_wilson_size(rate, margin, methods.level))

    size = compute_required_size(expected.value)
    smallest = np.minimum(compute_required_size(expected.low), compute_required_size(expected.high))
    largest = compute_required_size(np.clip(0.5, expected.low, expected.high))
    denominator = replace(
        expected, value=size, low=smallest, high=largest, method="width of the Wilson interval"
    )
    # Rounding first keeps 21 / 0.07 from becoming 301.
    value, low, high = (np.ceil(np.round(n / share, 6)) for n in (size, smallest, largest))
    return StudySize(denominator, total=replace(denominator, value=value, low=low, high=high))


def _solve_wilson_size(rate: Array, margin: float, level: float) -> Array:
    """Solve margin·(n + z²) = z·√(n·rate·(1 − rate) + z²/4) for n."""
    middle = rate * (1 - rate) - 2 * margin**2
    root = np.sqrt(middle**2 + margin**2 * (1 - 4 * margin**2))
    return compute_normal_quantile(level) ** 2 * (middle + root) / (2 * margin**2)
