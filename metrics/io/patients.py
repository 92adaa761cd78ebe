"""Roll rows up to patients."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from ..core.arrays import Array, count_distinct, find_run_starts, take_optional
from ..core.cohort import MISSING_GROUP, Cohort, Grouping
from ..errors import Hint, InputError
from ..selection import LabelRollUp, RollUp, Selection
from .cells.identifiers import has_repeats
from .cells.labels import MISSING
from .limits import LIMITS


def count_patients(identities: Array, weights: Array | None) -> int:
    """Count distinct identifiers, and each row without one as another patient."""
    is_unknown = identities < 0
    if weights is None:
        known = identities[~is_unknown] if is_unknown.any() else identities
        return count_distinct(known) + int(np.count_nonzero(is_unknown))
    return count_distinct(identities[~is_unknown & (weights > 0)]) + int(weights[is_unknown].sum())


def has_repeated_patients(identities: Array, weights: Array | None) -> bool:
    if weights is not None and np.any(weights[identities >= 0] > 1):
        return True
    return has_repeats(identities)


def split_unknown(rows: Array, identities: Array, weights: Array) -> tuple[Array, Array]:
    """Return `rows` and `weights`, with each counted case that has no identifier split off."""
    is_unknown = identities[rows] < 0
    copies = np.where(is_unknown, weights, 1)
    if copies.sum() > LIMITS.rows:
        raise InputError(
            t"More than {LIMITS.rows:,} counted rows have no patient identifier. "
            t"Fill it in, or do without one{Hint('no_id')}."
        )
    return np.repeat(rows, copies), np.repeat(np.where(is_unknown, 1, weights), copies)


def assign_patient_codes(identities: Array) -> Array:
    is_unknown = np.flatnonzero(identities < 0)
    if not len(is_unknown):
        return identities
    codes = identities.copy()
    codes[is_unknown] = identities.max() + 1 + np.arange(len(is_unknown))
    return codes


@dataclass(frozen=True, eq=False)
class RolledUp:
    cohort: Cohort  # one entry per patient
    patient_of: Array  # each row's index in `cohort`
    mixed_labels: int
    # By attribute, the patients whose rows disagree.
    conflicts: dict[str, int]
    # The patients who were seen at several sites.
    site_conflicts: int


def roll_up_patients(rows: Cohort, codes: Array, rule: LabelRollUp) -> RolledUp:
    """Return patients in order of appearance, each with their first known attributes."""

    patient_of = pd.factorize(codes)[0]
    order = np.argsort(patient_of, kind="stable")
    starts = find_run_starts(patient_of[order])
    first, last = order[starts], order[np.append(starts[1:], len(order)) - 1]
    any_positive = np.logical_or.reduceat(rows.labels[order], starts)
    all_positive = np.logical_and.reduceat(rows.labels[order], starts)

    def roll_up_grouping(group: Grouping) -> tuple[Grouping, int]:
        missing = len(group.names) - 1 if group.names[-1] == MISSING_GROUP else -1
        known = order[group.codes[order] != missing]
        first_known = known[find_run_starts(patient_of[known])]
        values = np.full(len(starts), missing, dtype=group.codes.dtype)
        values[patient_of[first_known]] = group.codes[first_known]
        differing = known[group.codes[known] != values[patient_of[known]]]
        return Grouping(values, group.names), count_distinct(patient_of[differing])

    groups, conflicts = {}, {}
    for name, group in rows.groups.items():
        groups[name], conflicts[name] = roll_up_grouping(group)
    sites, site_conflicts = roll_up_grouping(rows.sites) if rows.sites else (None, 0)
    folds, fold_conflicts = roll_up_grouping(rows.folds) if rows.folds else (None, 0)
    # A score that combines several folds belongs to none of them.
    folds = None if fold_conflicts else folds

    labels = {"any": any_positive, "first": rows.labels[first], "last": rows.labels[last]}[rule]
    positions = first if rows.rows is None else rows.rows[first]
    rolled_cohort = Cohort(labels=labels, groups=groups, sites=sites, folds=folds, rows=positions)
    mixed_count = int(np.count_nonzero(any_positive != all_positive))
    return RolledUp(rolled_cohort, patient_of, mixed_count, conflicts, site_conflicts)


def roll_up_scores(
    scores: Array, patient_of: Array, weights: Array | None, rule: RollUp, lower_is_positive: bool
) -> tuple[Array, Array]:
    """Return the sorted indices of the patients who have a score, and the score of each."""
    order = np.argsort(patient_of, kind="stable")
    starts = find_run_starts(patient_of[order])
    scores, patients = scores[order], patient_of[order[starts]]
    if rule == "first":
        return patients, scores[starts]
    if rule == "last":
        return patients, scores[np.append(starts[1:], len(order)) - 1]
    lowest, highest = np.minimum.reduceat(scores, starts), np.maximum.reduceat(scores, starts)
    if rule == "max":
        # A patient is flagged when any of their rows is.
        return patients, lowest if lower_is_positive else highest

    weights = take_optional(weights, order)
    weights = np.ones(len(scores)) if weights is None else weights
    with np.errstate(over="ignore", invalid="ignore"):
        means = np.add.reduceat(scores.astype(float) * weights, starts)
        means = round_means(np.nan_to_num(means / np.add.reduceat(weights, starts)))
    return patients, np.clip(means, lowest, highest).astype(scores.dtype)


def round_means(means: Array) -> Array:
    """Round to 14 digits, so that the mean of 0.1 and 0.7 is flagged at 0.4."""
    magnitude = np.floor(np.log10(np.abs(means), where=means != 0, out=np.zeros_like(means)))
    # Powers of ten are exact up to 1e22.
    is_exact = (magnitude >= -9) & (magnitude <= 13)
    scale = 10.0 ** np.where(is_exact, 13 - magnitude, 0)
    return np.where(is_exact, np.round(means * scale) / scale, means)


def fill_outcomes(states: Array, identities: Array, is_kept: Array, selection: Selection) -> Array:
    """Return `states`, with the blank outcome of a row replaced by that of its patient.

    This applies when most patients have an outcome on one row and none has it on two, and
    otherwise only when patients are the unit. `is_kept` masks the rows inside the filter.
    """
    is_blank = (states == MISSING) & (identities >= 0)
    if not is_blank.any():
        return states
    rows = np.flatnonzero((states >= 0) & (identities >= 0))
    patient_count = count_distinct(identities[identities >= 0])
    if has_repeats(identities[rows]) or 2 * len(rows) <= patient_count:
        if selection.unit != "patient":
            return states
        rows = rows[is_kept[rows]]
    rule = selection.label_roll_up
    if rule == "any":
        rows = rows[np.argsort(-states[rows], kind="stable")]
    elif rule == "last":
        rows = rows[::-1]
    patients, first = np.unique(identities[rows], return_index=True)
    by_patient = np.full(int(identities.max()) + 1, MISSING, dtype=states.dtype)
    by_patient[patients] = states[rows[first]]
    return np.where(is_blank, by_patient[identities], states)
