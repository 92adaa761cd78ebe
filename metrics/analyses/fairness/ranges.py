"""The ranges of thresholds at which fairness rules hold."""

from collections.abc import Iterable

import numpy as np

from ...core.arrays import Array
from ...core.counts import Base
from ...core.registry import METRICS
from .gaps import MIN_WITHIN_SIZE, Audit
from .measures import MEASURES


def mark_judged_groups(audit: Audit, measure: str) -> Array:
    """Return a mask of the groups that are large enough for a rule on `measure` to apply."""
    bases = (METRICS[rate].base for rate in MEASURES[measure].rates)
    # The denominator of precision is at most the size of the whole group.
    sizes = [
        audit.counts.observed.get_base_size(Base.ALL if base is Base.FLAGGED else base)
        for base in bases
    ]
    return np.min(sizes, axis=0) >= MIN_WITHIN_SIZE


def check_rules(audit: Audit, measures: Iterable[str], *, on_bound: bool = False) -> Array:
    """Return a mask of the thresholds at which all judged groups are within all tolerances.

    This uses point estimates or, with `on_bound`, verdicts. A rule fails where a gap is undefined
    or no group is judged.
    """
    holds = np.ones(audit.counts.tp.shape[1:], dtype=bool)
    for measure in measures:
        gaps = audit.get_gaps(measure)
        is_within = np.isfinite(gaps.estimates.value) & ~gaps.beyond_tolerance
        is_met = gaps.within if on_bound else is_within
        is_compared = mark_judged_groups(audit, measure) & ~gaps.is_reference
        holds &= (is_met | ~is_compared).all(axis=0) & is_compared.any(axis=0)
    return holds


def find_ranges(thresholds: Array, holds: Array) -> list[tuple[float, float]]:
    """Return the first and last threshold of each run in which `holds` is True."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False))
    firsts, lasts = thresholds[edges[::2]], thresholds[edges[1::2] - 1]
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))
