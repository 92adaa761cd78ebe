"""What a sum of sampling weights discloses to a reader who knows the weights.

An estimated count is the sum of the weights of a block's positives. Where few choices of positives
exist, only one gives that sum, and the reader recovers the number of positives at each weight.
"""

import numpy as np
lazy from scipy.special import gammaln

from ..core.arrays import Array
from ..core.cohort import Cohort
from .people import is_small_count

# An export gives two float64 values for a count: the sum, and through its interval the sum of
# squares. With more choices of positives than such pairs, the pair does not identify one.
_PUBLISHED_BITS = 2 * 53


def split_by_weight(cohort: Cohort, partition: Array) -> Array:
    """Return the blocks whose outcomes follow from the estimated counts of `partition`.

    A block whose sum can be decoded becomes one block for each weight. Code 0 is not published.
    """
    if cohort.design.weights is None:
        return partition
    weights, weight_codes = np.unique(cohort.design.weights, return_inverse=True)
    keys = partition.astype(np.int64) * len(weights)
    is_split = _mark_decodable_blocks(keys + weight_codes, cohort.labels, len(weights))[partition]
    keys += weight_codes * (is_split & (partition > 0))
    return np.unique(np.r_[0, keys], return_inverse=True)[1][1:]


def mark_exposed_entries(cohort: Cohort, partition: Array) -> Array:
    """Return a mask of the entries in sets of 1 to 9 people whose outcomes `partition` gives."""
    blocks = split_by_weight(cohort, partition)
    people = cohort.design.count_people_by_code(blocks, int(blocks.max()) + 1)
    return is_small_count(people)[blocks] & (blocks > 0)


def has_many_weights(cohort: Cohort) -> bool:
    """Return whether there are enough distinct weights for some sum not to be decodable."""
    weights = cohort.design.weights
    return weights is not None and len(np.unique(weights)) > _PUBLISHED_BITS


def _mark_decodable_blocks(keys: Array, labels: Array, weight_count: int) -> Array:
    """Return a mask by block. A key is the block code × `weight_count` plus the weight code."""
    block_count = int(keys.max()) // weight_count + 1

    def count_weights(subset: Array) -> Array:
        return np.bincount(np.unique(subset) // weight_count, minlength=block_count)

    total = count_weights(keys)
    rarer = np.minimum(count_weights(keys[labels]), count_weights(keys[~labels]))
    chosen = np.minimum(rarer, total // 2)
    # The binomial coefficient is a lower bound on the number of choices.
    log_choices = gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
    # Where everyone has one outcome, the sum says no more than an observed count.
    return (rarer > 0) & (log_choices < _PUBLISHED_BITS * np.log(2))
