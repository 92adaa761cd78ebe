"""Which recent periods still await outcomes."""

import numpy as np

from ...core.arrays import Array
from ...core.intervals import compute_wilson_interval

# A period counts as complete with up to this share of its outcomes missing, beyond the usual.
MAX_PENDING_SHARE = 0.01


def mark_incomplete_periods(volumes: Array, labelled: Array) -> Array:
    """Return a mask of the periods without outcomes, and of a final run that lacks more than usual.

    The usual share is the median of the earlier half of the periods that have outcomes.
    """
    missing, has_outcomes = volumes - labelled, labelled > 0
    if not has_outcomes.any():
        return ~has_outcomes
    shares = (missing / volumes)[has_outcomes]
    usual = np.median(shares[: max(len(shares) // 2, 1)])
    lowest_share = compute_wilson_interval(missing, volumes, 0.95)[0]
    is_excessive = (missing / volumes > usual + MAX_PENDING_SHARE) & (lowest_share > usual)
    # A majority vote, since one small period within the run may lack no outcome by chance.
    votes = np.cumsum([0, *np.where(is_excessive, 1, -1)[::-1]])
    return ~has_outcomes | (np.arange(len(volumes)) >= len(volumes) - votes.argmax())
