"""Cell suppression: which groups to withhold, so that no subtraction isolates a few people."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from ..core.arrays import Array
from ..core.cohort import Cohort
from .differencing import count_outcomes, count_people, find_determined_cells, find_small_cut
from .people import is_small_count
from .weighted_sums import mark_exposed_entries


def select_withheld_groups(
    cohort: Cohort,
    kinds: Array,
    initial_masks: Mapping[str, Array],
    references: Mapping[str, int],
    partitions: Sequence[Array] = (),
    published: Mapping[str, Array] | None = None,
) -> dict[str, Array]:
    """Return a mask of the withheld groups for each attribute in `initial_masks`.

    `kinds` is each entry's column in the table: 0, its flag, or twice its flag plus its outcome.
    `initial_masks` marks the groups that are always withheld, and `references` gives the index of
    the group to withhold last. `partitions` are the other blocks whose outcomes are published.
    `published` has the final masks of other attributes, which are checked against and returned too.
    """
    shares = cohort.design.compute_person_shares(kinds, 4)

    def count_by_kind(*attributes: str) -> Array:
        keys, shape = kinds.astype(np.int32), [4]
        for grouping in (cohort.groups[name] for name in attributes):
            keys *= len(grouping.names)
            keys += grouping.codes
            shape.append(len(grouping.names))
        return np.bincount(keys, shares, np.prod(shape)).reshape(shape)

    withheld = dict(published or {})
    # Where one attribute divides another, as sites do regions, the coarser is kept whole.
    for name in sorted(initial_masks, key=lambda name: len(cohort.groups[name].names)):
        people = count_by_kind(name)
        is_present = people.any(axis=0)
        hidden = is_present & initial_masks[name]
        # An attribute with one group repeats the whole sample's counts.
        if is_present.sum() > 1:
            hidden |= is_present & _has_small_count(people, people)
            crossings = [
                count_by_kind(name, other) @ _build_pooling_matrix(mask)
                for other, mask in withheld.items()
            ]
            blocks = 2 * cohort.groups[name].codes.astype(np.int32) + kinds // 2
            overlaps = [
                (count_people(cohort, blocks, other), count_outcomes(cohort, blocks, other))
                for other in partitions
            ]
            while (shown := is_present & ~hidden).any():
                exposing = chain(
                    _find_exposing_groups(hidden, crossings, overlaps),
                    _find_decodable_groups(cohort, blocks, hidden) if partitions else (),
                )
                exposing_mask = next((mask for mask in exposing if mask.any()), None)
                if exposing_mask is None and _is_pool_safe(people, hidden):
                    break
                if exposing_mask is not None and (exposing_mask & shown).any():
                    shown &= exposing_mask
                cost = np.where(shown, people.sum(axis=0), np.inf)
                cost[references[name]] += people.sum()
                hidden[np.argmin(cost)] = True
        withheld[name] = hidden
    return withheld


def _has_small_count(people: Array, totals: Array) -> Array:
    """Return which columns have a count under 10. Zero counts too: it describes every member."""
    return (is_small_count(people) | (people == 0))[totals.any(axis=1)].any(axis=0)


def _is_pool_safe(people: Array, hidden: Array) -> bool:
    """Return whether the withheld groups' sum, which the totals imply, determines none of them."""
    pooled = people[:, hidden].sum(axis=1, keepdims=True)
    return not hidden.any() or bool(hidden.sum() > 1 and not _has_small_count(pooled, people)[0])


def _build_pooling_matrix(hidden: Array) -> Array:
    """Return the matrix from groups to published rows: each shown group, then the withheld sum."""
    return np.column_stack([np.eye(len(hidden))[:, ~hidden], hidden])


def _find_decodable_groups(cohort: Cohort, blocks: Array, hidden: Array) -> Iterator[Array]:
    """Yield a mask of the groups whose sums of weights, or the pooled sums, expose a few people."""
    if cohort.design.is_weighted:
        groups, flags = np.divmod(blocks, 2)
        rows = np.where(hidden[groups], len(hidden), groups)
        is_exposed = mark_exposed_entries(cohort, 2 * rows + flags + 1)
        yield np.bincount(groups[is_exposed], minlength=len(hidden)) > 0


def _find_exposing_groups(
    hidden: Array, crossings: list[Array], overlaps: list[tuple[Array, Array]]
) -> Iterator[Array]:
    """Yield, for each check against another published partition, a mask of the groups at fault."""
    pool = _build_pooling_matrix(hidden)
    for crossing in crossings:
        by_kind = pool.T @ crossing
        for people in by_kind:
            yield pool @ find_small_cut(people).any(axis=1) > 0
        for counts in (by_kind[:2], by_kind[2:]):
            yield pool @ find_determined_cells(counts).any(axis=1) > 0
    # Each group has two blocks in `overlaps`: its cleared entries and its flagged ones.
    block_pool = np.kron(pool, np.eye(2))
    for people, outcomes in overlaps:
        pooling = block_pool[: len(people)].T
        cells = find_small_cut(pooling @ people) | find_determined_cells(pooling @ outcomes)
        yield pool @ cells.any(axis=1).reshape(-1, 2).any(axis=1) > 0
