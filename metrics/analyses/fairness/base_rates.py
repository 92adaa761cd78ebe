"""The share of a gap that a difference in prevalence between groups explains."""

import numpy as np

from ...core.arrays import Array
from ...core.counts import Base, Counts
from ...core.registry import METRICS
from .gaps import Audit, Gaps
from .measures import MEASURES

# The smallest shares of a gap that are reported: the explained one, and the prevalence difference.
MIN_EXPLAINED_SHARE = 0.1
_MIN_PREVALENCE_SHARE = 0.25


@np.errstate(all="ignore")
def compute_base_rate_share(audit: Audit, measure: str, gaps: Gaps) -> Array:
    """Return the share of each gap that would remain if the group had the reference's error rates.

    The share is 0 where it is negligible or the prevalences do not differ significantly.
    """
    name = MEASURES[measure].rates[0]
    if METRICS[name].base is Base.POSITIVES:
        return np.zeros(gaps.is_reference.shape)
    counts, reference = audit.counts, gaps.reference
    recall, false_positive_rate = (
        audit.get_rate(r).select_reference(reference).value
        for r in ("recall", "false_positive_rate")
    )
    tp, fp = counts.positives * recall, counts.negatives * false_positive_rate
    counterfactual = Counts.from_cells(tp, fp, counts.negatives - fp, counts.positives - tp)
    rate, prevalence = audit.get_rate(name), audit.get_rate("prevalence")
    target = rate.select_reference(reference).value
    remaining_gap = METRICS[name].compute_value(counterfactual, audit.methods) - target
    share = remaining_gap / (rate.value - target)
    baseline = prevalence.select_reference(reference)
    low, high = prevalence.compute_difference_interval(baseline, audit.methods.level)
    # Even a perfect model shows the difference in prevalence, so a large one is always reported.
    prevalence_share = (prevalence.value - baseline.value) / (rate.value - target)
    is_large = (share >= MIN_EXPLAINED_SHARE) | (prevalence_share >= _MIN_PREVALENCE_SHARE)
    is_notable = (share > 0) & is_large
    return np.where(((low > 0) | (high < 0)) & is_notable, np.fmin(share, 1), 0)
