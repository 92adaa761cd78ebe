"""Infer which column is the true outcome."""

from collections.abc import Sequence

import numpy as np

from ...errors import AmbiguousInputError, build_reading
from ...selection import Selection
from .. import vocabulary
from ..cells import labels
from ..outcomes import Outcome
from ..table import Table
from ..text import looks_numeric, quote_text
from . import evidence
from .class_columns import match_class
from .profile import MAX_CLASS_COUNT, ColumnProfile, get_profiles

# Cramér's V from which two class columns may be a prediction and its outcome.
_MIN_ASSOCIATION = 0.3
_MAX_SCORE_COUNT = 50


def find_label_candidates(table: Table, free: Sequence[str]) -> list[str]:
    """Return the plausible outcomes among `free`. More than one means that the user must choose."""
    profiles = get_profiles(table)
    ranks = {
        name: rank
        for name in free
        if (rank := vocabulary.get_label_rank(name)) is not None
        and (profiles[name].classes or _is_blank(profiles[name]))
    }
    best_rank = min(ranks.values(), default=None)
    best = [profiles[name] for name in ranks if ranks[name] == best_rank]
    if best_rank == vocabulary.TRUTH_RANK or any(not profile.classes for profile in best):
        return _drop_recodings(best)

    outputs = [p for name, p in profiles.items() if vocabulary.is_model(name)]
    others = [profiles[name] for name in ranks if ranks[name] != best_rank]
    is_only_outcome = len(best) == 1 and best_rank == vocabulary.OUTCOME_RANK and not others
    if is_only_outcome and not vocabulary.may_be_prediction(best[0].name):
        return [best[0].name]
    # A perfect model's outcome is a step function of its score too, so the name must agree.
    unranked = [
        name
        for name in free
        if name not in ranks
        and not (vocabulary.may_be_thresholded(name) and _is_thresholded(profiles[name], profiles))
    ]
    unnamed = _sort_by_position(_find_unnamed(table, unranked, outputs), outputs, table.columns)
    if not best:
        return _drop_recodings(unnamed)
    if len(best) > 1:
        return _drop_recodings([p for p in best if not _find_output_kind(p, profiles)] or best)

    (first,) = best
    candidates = (*others, *unnamed)
    rivals = [p for p in candidates if len(p.classes) > 1 and not evidence.is_recoding(first, p)]
    associated = [p for p in rivals if evidence.compute_association(first, p) >= _MIN_ASSOCIATION]
    if kind := _find_output_kind(first, profiles):
        named = [p for p in associated if p in others]
        if named or (kind == "confidence" and len(associated) == 1):
            return _drop_recodings(named or associated)
        return [p.name for p in (*(associated or rivals), first)]
    if vocabulary.is_weak_label(first.name):
        return [p.name for p in (first, *rivals) if p is first or p.is_yes_no]
    if best_rank != vocabulary.OUTCOME_RANK:
        return [p.name for p in (first, *associated) if p is first or p.is_yes_no]
    if vocabulary.may_be_prediction(first.name):
        # "label" beside "human_label".
        return [p.name for p in (first, *associated) if p is first or p in others]
    return [first.name]


def _is_blank(profile: ColumnProfile) -> bool:
    categories = profile.column.categories
    return categories is not None and not labels.get_classes(categories)


def _drop_recodings(candidates: Sequence[ColumnProfile]) -> list[str]:
    """Return one name for each distinct outcome, as of "label" and "label_text"."""
    distinct: list[ColumnProfile] = []
    for profile in sorted(candidates, key=lambda profile: not profile.is_yes_no):
        # Two yes/no columns that are opposites, or differ outside the sample, are two outcomes.
        if profile.is_yes_no or not any(evidence.is_recoding(profile, p) for p in distinct):
            distinct.append(profile)
    return [profile.name for profile in distinct]


def _find_output_kind(profile: ColumnProfile, profiles: dict[str, ColumnProfile]) -> str | None:
    """Return "step" or "confidence" if a score shows that `profile` may be a model's output."""
    if not vocabulary.may_be_prediction(profile.name):
        return None
    if any(vocabulary.is_prediction(p.name) and p.classes for p in profiles.values()):
        return None
    if _is_thresholded(profile, profiles):
        return "step"
    scores = _list_scores(profiles)
    if any(score.is_probability and evidence.is_confidence(profile, score) for score in scores):
        return "confidence"
    return None


def _list_scores(profiles: dict[str, ColumnProfile]) -> list[ColumnProfile]:
    named = [p for p in profiles.values() if vocabulary.is_model(p.name) and p.is_fractional]
    return (named or [p for p in profiles.values() if p.is_probability])[:_MAX_SCORE_COUNT]


def _is_thresholded(profile: ColumnProfile, profiles: dict[str, ColumnProfile]) -> bool:
    scores = _list_scores(profiles) if len(profile.classes) > 1 else []
    return any(evidence.is_step_function(profile.codes, score.values) for score in scores)


def _sort_by_position(
    candidates: Sequence[ColumnProfile], outputs: Sequence[ColumnProfile], columns: Sequence[str]
) -> list[ColumnProfile]:
    """Put first the `candidates` next to `outputs`: tools write the outcome after the features."""
    indices = {name: index for index, name in enumerate(columns)}
    adjacent = {indices[p.name] + offset for p in outputs for offset in (-1, 1)}
    return sorted(candidates, key=lambda p: indices[p.name] not in adjacent)


def _find_unnamed(
    table: Table, free: Sequence[str], outputs: Sequence[ColumnProfile]
) -> list[ColumnProfile]:
    """Return the class columns that could be an outcome although their names do not say so."""
    profiles = get_profiles(table)
    unassigned = (profiles[name] for name in free if not vocabulary.has_other_role(name))
    plain = [p for p in unassigned if p.classes and not p.is_fold]
    # The model's own columns may show its classes or its target: ".pred_cat", "p_churn".
    output_words = {word for profile in outputs for word in vocabulary.get_words(profile.name)}
    output_classes = [p.classes.keys() for p in profiles.values() if evidence.is_predicted_class(p)]
    by_class = [
        p
        for p in plain
        if len(p.classes) > 1
        and not p.is_numeric
        and (p.classes.keys() <= output_words or p.classes.keys() in output_classes)
    ]
    binary = [p for p in by_class or plain if by_class or p.is_yes_no or len(p.classes) <= 2]
    by_name = [p for p in binary if any(vocabulary.shares_stem(p.name, o.name) for o in outputs)]
    if by_name or by_class:
        return by_name or by_class
    if len(binary) > MAX_CLASS_COUNT:
        return binary
    # A rare outcome may have no positive row in the sample.
    table.load_columns(p.name for p in binary if len(p.classes) == 1)
    classes = {p: p.classes for p in binary}
    for p in (p for p in binary if len(p.classes) <= 1):
        classes[p] = labels.get_known_classes(table.get_column(p.name), None)
    varied = [p for p in binary if len(classes[p]) > 1]
    yes_no = [p for p in binary if labels.is_yes_no(classes[p])]
    # Text classes that a model's column repeats were found above; others are attributes.
    return [p for p in varied if p in yes_no] or varied or yes_no


def infer_positive(table: Table, selection: Selection) -> str | None:
    """Return the one of two text classes that has a probability column, as in "probability_M"."""
    profiles = get_profiles(table)
    column = table.get_column(selection.label or "")
    classes = labels.get_known_classes(column, selection.missing_values)
    # In "prob_1", 1 may be an index and not the class 1.
    if len(classes) != 2 or selection.negatives or any(map(looks_numeric, classes)):
        return None
    outcome = Outcome(positive="", positives={}, negatives=classes, excluded={})
    matches = [
        (match, profile)
        for name, profile in profiles.items()
        if profile.is_fractional and (match := match_class(name, outcome))
    ]
    values = {value for (value, _), _ in matches}
    if len(values) != 1 or vocabulary.get_polarity(value := values.pop(), "") < 0:
        return None
    key, label = labels.get_class_key(value), profiles[column.name]
    if key not in label.classes:
        return None
    is_member = np.where(label.codes < 0, np.nan, label.codes == list(label.classes).index(key))
    is_supported = any(
        vocabulary.is_score(stem) and evidence.compute_correlation(profile.values, is_member) > 0
        for (_, stem), profile in matches
    )
    return value if is_supported else None


def build_positive_question(table: Table, selection: Selection) -> AmbiguousInputError:
    """Ask which value of `selection.label` is the positive class."""
    column = table.get_column(selection.label or "")
    known_classes = labels.get_known_classes(column, selection.missing_values)
    classes = known_classes or labels.get_label_classes(column)
    readings = [
        build_reading(f"{quote_text(value)} is positive", ["--positive", value], positive=value)
        for value in list(classes.values())[:MAX_CLASS_COUNT]
    ]
    if classes.keys() == {"-1", "0", "1"}:
        arguments = ["--positive", "1", "--negative", "0"]
        description = '"1" is positive, and "-1" means missing'
        readings.insert(0, build_reading(description, arguments, positive="1", negatives=("0",)))
    question = f"Which value of {quote_text(column.name)} is the positive class?"
    return AmbiguousInputError(question, readings)
