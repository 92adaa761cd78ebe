"""Find the columns that hold one probability or logit for each class, and match them to classes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ...core.arrays import Array
from ...dataset.normalization import normalize_name
from .. import vocabulary
from ..cells import labels
from ..outcomes import Outcome
from . import evidence
from .profile import MAX_CLASS_COUNT, ColumnProfile

type Family = tuple[ColumnProfile, ...]

_MAX_COLUMN_COUNT = 200
# The share of rows in which a predicted class must be the one with the highest value.
_MIN_AGREEMENT = 0.95


def find_families(profiles: Sequence[ColumnProfile], outcome: Outcome) -> list[Family]:
    """Return disjoint sets of columns, each of which is one model's output for every class."""
    numeric = [p for p in profiles if p.is_numeric and not p.can_be_key]
    families: list[Family] = []
    used: set[ColumnProfile] = set()
    for family in _propose_families(numeric, outcome):
        if used.isdisjoint(family) and any(profile.is_fractional for profile in family):
            families.append(family)
            used.update(family)
    return families


def _propose_families(numeric: Sequence[ColumnProfile], outcome: Outcome) -> Iterator[Family]:
    by_stem: dict[tuple[str, str], list[ColumnProfile]] = defaultdict(list)
    for profile in numeric:
        if match := match_class(profile.name, outcome):
            by_stem["class", match[1]].append(profile)
    for profile in numeric:
        if indexed := _split_index(profile.name):
            by_stem["index", indexed[1]].append(profile)
    named = [(key, tuple(family)) for key, family in by_stem.items() if len(family) > 1]
    for _, family in sorted(named, key=lambda item: -len(item[1])):
        if evidence.sums_to_one(evidence.stack_values(family)):
            yield family

    # Two constant columns can sum to 1 by chance.
    varied = (p for p in numeric if p.is_probability and p.column.distinct_count > 1)
    probabilities = list(varied)[:_MAX_COLUMN_COUNT]
    means = {p: np.nanmean(p.values) / evidence.get_full_scale(p) for p in probabilities}
    runs = (
        tuple(probabilities[start : start + length])
        for length in range(2, MAX_CLASS_COUNT + 1)
        for start in range(len(probabilities) - length + 1)
    )
    for family in (*runs, *combinations(probabilities, 2)):
        is_close = abs(sum(map(means.__getitem__, family)) - 1) < 0.02
        if is_close and evidence.sums_to_one(evidence.stack_values(family)):
            yield family

    class_counts = (max(2, len(outcome.negatives) + 1), len(outcome.classes))
    for (kind, stem), family in named:
        if len(family) in class_counts and _are_logits(family, kind, stem, probabilities):
            yield family


def _are_logits(
    family: Family, kind: str, stem: str, probabilities: Sequence[ColumnProfile]
) -> bool:
    """Return whether `family`, which does not sum to 1, is one model and not numbered models."""
    if vocabulary.is_logit(stem) and (kind == "class" or _get_indices(family)[0] == 0):
        return True
    is_class_name = kind == "class" and not (stem.strip(" _.") or family[0].is_probability)
    are_numbered_risks = kind == "index" and all(p.is_probability for p in family)
    if are_numbered_risks or not (vocabulary.is_model(stem) or is_class_name):
        return False
    # One class's value falls as the others' rise, whereas numbered models rise together.
    first, others = family[0].values, evidence.stack_values(family[1:]).sum(axis=1)
    # Unnormalised log-probabilities rise together too, but their difference gives the probability.
    return evidence.compute_correlation(first, others) < -0.3 or any(
        evidence.is_monotone(others - first, p.values) for p in probabilities if p not in family
    )


def match_class(name: str, outcome: Outcome) -> tuple[str, str] | None:
    """Return the outcome value that the column `name` mentions, and the rest of the name."""
    values = sorted(outcome.classes.values(), key=len, reverse=True)
    normalized, spaced = normalize_name(name), " ".join(vocabulary.get_words(name))
    for value in values:
        # Punctuation alone may tell classes apart, as in "<=50K" and ">50K".
        key = normalize_name(value)
        if not (value.isalnum() or value.endswith(".0")) and key in normalized:
            return value, normalized.replace(key, "")
    for value in values:
        phrase = " ".join(vocabulary.get_words(labels.get_class_key(value)))
        stem = _remove_last_phrase(phrase, spaced) if phrase and not value.startswith("-") else None
        if stem is not None:
            return value, stem
    if labels.is_yes_no(outcome.classes):
        for word in reversed(spaced.split()):
            truth = labels.get_truth(word)
            if truth is not None and (len(word) > 1 or word.isdigit()):
                synonyms = (v for k, v in outcome.classes.items() if labels.get_truth(k) == truth)
                return next(synonyms, word), _remove_last_phrase(word, spaced) or ""
    return None


def _remove_last_phrase(phrase: str, text: str) -> str | None:
    before, separator, after = f" {text} ".rpartition(f" {phrase} ")
    return f"{before} {after}".strip() if separator else None


def _split_index(name: str) -> tuple[int, str] | None:
    match = re.fullmatch(r"(.*?)(\d{1,3})(\D*)", name)
    return (int(match[2]), f"{match[1]} {match[3]}") if match else None


def _get_indices(family: Family) -> list[int]:
    return [match[0] if (match := _split_index(p.name)) else -1 for p in family]


def match_by_name(family: Family, outcome: Outcome) -> tuple[str, ...] | None:
    """Return each column's class ("" for one that never occurs), if the names settle it."""
    values = tuple(match[0] if (match := match_class(p.name, outcome)) else "" for p in family)
    matched = [value for value in values if value]
    if len(set(matched)) < len(matched):
        return None
    if all(values) or set(outcome.classes.values()) <= set(values):
        return values
    # "prob_1" of "prob_0" and "prob_1" is an index, not the class 1 of the classes 1 and 2.
    if len(family) == 2 and len(matched) == 1 and min(_get_indices(family)) < 0:
        is_first = bool(values[0]) == outcome.is_positive(matched[0])
        return assign_positive(2, 0 if is_first else 1, outcome)
    return None


def assign_positive(length: int, index: int, outcome: Outcome) -> tuple[str, ...]:
    """Return `length` classes, of which the one at `index` is the positive class."""
    other = next(iter(outcome.negatives.values()), "") if length == 2 else ""
    return tuple(outcome.positive if i == index else other for i in range(length))


def match_by_prediction(
    matrix: Array, predictions: Sequence[ColumnProfile], outcome: Outcome
) -> tuple[str, ...] | None:
    """Return the class that is predicted when each column of `matrix` is the highest."""
    for predicted in predictions:
        if not predicted.classes.keys() <= outcome.classes.keys():
            continue
        is_usable = np.isfinite(matrix).all(axis=1) & (predicted.codes >= 0)
        counts = np.zeros((matrix.shape[1], max(2, len(predicted.classes))))
        np.add.at(counts, (matrix[is_usable].argmax(axis=1), predicted.codes[is_usable]), 1)
        winners = counts.argmax(axis=1)
        is_complete = counts.any(axis=1).all() and len(set(winners)) == len(winners)
        if is_complete and counts.max(axis=1).sum() >= _MIN_AGREEMENT * counts.sum():
            keys = list(predicted.classes)
            if predicted.is_yes_no:
                keys = [next(k for k in keys if labels.get_truth(k) == t) for t in (False, True)]
            return tuple(outcome.classes[keys[winner]] for winner in winners)
    return None


def match_by_index(length: int, outcome: Outcome) -> tuple[str, ...] | None:
    """Return the classes, if the outcome's values are themselves indices below `length`."""
    if length == 2 and labels.is_yes_no(outcome.classes):
        is_second = labels.get_truth(labels.get_class_key(outcome.positive))
        return assign_positive(2, int(bool(is_second)), outcome)
    indices = tuple(map(str, range(length)))
    if "0" in outcome.classes and outcome.classes.keys() <= set(indices):
        return indices
    # Weka writes each class after its position: "1:well", "2:sick".
    by_position = {value.partition(":")[0]: value for value in outcome.classes.values()}
    positions = [str(index + 1) for index in range(length)]
    if by_position.keys() <= set(positions) and all(":" in v for v in by_position.values()):
        return tuple(by_position.get(position, "") for position in positions)
    return None


def match_by_convention(
    family: Family | None, length: int, outcome: Outcome, label: str
) -> tuple[str, ...] | None:
    """Return the classes as most libraries order them, or as the column names suggest."""
    indices = _get_indices(family) if family else list(range(length))
    if min(indices) >= 0 and len(set(indices)) == length:
        values = list(outcome.classes.values())
        is_numeric = all(re.fullmatch(r"-?\d+", key) for key in outcome.classes)
        values.sort(key=(lambda value: int(labels.get_class_key(value))) if is_numeric else None)
        ordered = match_by_index(length, outcome) or values
        ranks = np.argsort(np.argsort(indices))
        return tuple(ordered[rank] for rank in ranks) if len(ordered) == length else None
    if family and length == 2 and labels.is_yes_no(outcome.classes):
        polarities = [vocabulary.get_polarity(profile.name, label) for profile in family]
        if polarities[0] != polarities[1]:
            ordered = match_by_index(2, outcome) or ()
            return tuple(ordered if polarities[0] < polarities[1] else ordered[::-1])
    return None
