"""Infer which columns are models' scores."""

from collections.abc import Sequence

import numpy as np

from .. import vocabulary
from ..cells.grades import find_grade_order
from ..limits import LIMITS
from ..scores import parse_prediction
from . import evidence
from .derivation import DerivationFinder
from .profile import ColumnProfile
from .questions import build_role_question

_MAX_UNNAMED_MEASUREMENTS = 3
# Models of one outcome rank cases alike: Spearman's correlation is at least this.
_MIN_MODEL_CORRELATION = 0.5


def infer_scores(finder: DerivationFinder, free: Sequence[str]) -> tuple[str, ...]:
    """Return the score columns among `free`: graded scores first, then yes/no predictions."""
    profiles = [finder.profiles[name] for name in free]
    named = [p for p in profiles if vocabulary.is_model(p.name)]
    binary = [p for p in named if parse_prediction(p.column, finder.outcome)]
    outputs = [] if finder.selection.raw_scores else _find_class_outputs(finder, profiles)
    profiles = [p for p in profiles if p not in binary]
    if not finder.selection.raw_scores:
        profiles = [p for p in profiles if p in outputs or p.name not in finder.families]
        # The confidence in one of several classes does not give the positive class's probability.
        for profile in [p for p in named if p in profiles and p not in outputs]:
            predicted = finder.find_predicted_class(profile)
            if predicted and finder.is_multiclass(predicted):
                profiles.remove(profile)
                binary += [predicted] * (predicted not in binary)

    candidates = [p for p in profiles if p in outputs or (p in named and _is_graded(p))]
    # A column called "score" that holds mostly text should be reported, not passed over.
    named_scores = (p for p in named if p in profiles and vocabulary.is_score(p.name))
    unreadable = [p for p in named_scores if not _is_named_otherwise(p)]
    candidates = candidates or [p for p in unreadable if np.isfinite(p.values).any()]
    plain = [p for p in profiles if p not in named and p not in outputs]
    probabilities = [p for p in plain if not vocabulary.is_never_score(p.name) and p.is_probability]
    if candidates:
        graded = _select_models(finder, candidates, outputs, probabilities)
    elif probabilities or binary or unreadable:
        graded = probabilities if len(probabilities) <= LIMITS.models else []
    else:
        graded = _find_measurements(finder, plain)
    if candidates or probabilities:
        graded += _find_sibling_models(finder, graded, [p for p in plain if p not in graded])
    return tuple(p.name for p in dict.fromkeys([*graded, *binary] or unreadable[:1]))


def _is_named_otherwise(profile: ColumnProfile) -> bool:
    name = profile.name
    return vocabulary.is_never_score(name) or vocabulary.get_label_rank(name) is not None


def _is_graded(profile: ColumnProfile) -> bool:
    if not profile.is_numeric:
        return bool(profile.classes and find_grade_order(profile.column))
    has_score_name = vocabulary.is_score(profile.name)
    return has_score_name or profile.is_fractional or not _is_named_otherwise(profile)


def _find_class_outputs(
    finder: DerivationFinder, profiles: Sequence[ColumnProfile]
) -> list[ColumnProfile]:
    """Return one column for each model that has a value per class, in columns or in a list."""
    matrices = {}
    families = dict.fromkeys(finder.families[p.name] for p in profiles if p.name in finder.families)
    has_named_score = any(
        vocabulary.is_score(p.name) and p.is_numeric and p.name not in finder.families
        for p in profiles
    )
    for family in families:
        is_named = any(vocabulary.is_model(p.name) for p in family)
        # Features can sum to 1 too, such as the shares of a whole.
        if is_named or not has_named_score or finder.match_family(family):
            matrices[finder.choose_column(family)] = evidence.stack_values(family)
    for profile in profiles:
        is_named = vocabulary.is_model(profile.name)
        if (has_named_score and not is_named) or (vectors := profile.vectors) is None:
            continue
        if is_named or len(profiles) == 1 or evidence.sums_to_one(vectors):
            matrices[profile] = vectors
    # Logits beside the probabilities that they give are the same model.
    distributions = [matrix for matrix in matrices.values() if evidence.sums_to_one(matrix)]
    return [
        profile
        for profile, matrix in matrices.items()
        if evidence.sums_to_one(matrix)
        or not any(
            evidence.compute_correlation(matrix[:, -1] - matrix[:, 0], other[:, -1] - other[:, 0])
            > 0.99
            or "raw" in vocabulary.get_words(profile.name)
            for other in distributions
        )
    ]


def _select_models(
    finder: DerivationFinder,
    named: Sequence[ColumnProfile],
    outputs: Sequence[ColumnProfile],
    unnamed: Sequence[ColumnProfile],
) -> list[ColumnProfile]:
    """Choose among columns that are `named` as scores and `unnamed` probabilities."""
    label = finder.selection.label or ""

    def is_plainly_named(profile: ColumnProfile) -> bool:
        return profile in outputs or vocabulary.is_plain_score(profile.name, label)

    def is_probability(profile: ColumnProfile) -> bool:
        return profile in outputs or profile.is_probability

    anchor = max(named, key=lambda p: (is_probability(p), is_plainly_named(p)))
    anchor_values = anchor.values if anchor.vectors is None else anchor.vectors[:, -1]

    def is_related(profile: ColumnProfile) -> bool:
        correlation = evidence.compute_correlation(profile.values, anchor_values)
        return correlation >= _MIN_MODEL_CORRELATION

    related = list(filter(is_related, unnamed[: 4 * LIMITS.models]))
    if unnamed and not (related or is_probability(anchor) or is_plainly_named(anchor)):
        names = [p.name for p in (*named, *unnamed)][:10]
        raise build_role_question("Which column is the model's score?", "scores", names)
    # Where columns are named after algorithms, any other probability is one more algorithm.
    if anchor not in outputs and all(vocabulary.is_algorithm(p.name) for p in named):
        has_features = any(p.is_fractional and not p.is_probability for p in finder.free)
        related = related if has_features or len(unnamed) > LIMITS.models else list(unnamed)

    leading = [p for p in named if p is anchor or is_plainly_named(p) or is_related(p)]
    if is_probability(anchor) and not is_plainly_named(anchor):
        # "score" out of 100 beside "quality_score" from 0 to 1.
        leading.sort(key=lambda p: not (is_plainly_named(p) or (p is not anchor and is_related(p))))
    remaining = (p for p in named if p not in leading)
    trailing = [p for p in remaining if is_probability(p) or not is_probability(anchor)]
    return [*leading, *related, *trailing]


def _find_sibling_models(
    finder: DerivationFinder, models: Sequence[ColumnProfile], others: Sequence[ColumnProfile]
) -> list[ColumnProfile]:
    """Return the columns among `others` that rank cases like `models`, but are not named so."""
    outcome = finder.profiles[finder.selection.label or ""]
    has_features = any(p.is_fractional and not p.is_probability for p in finder.free)
    enclosed = () if has_features else finder.table.list_columns_between(p.name for p in models)

    def is_sibling(profile: ColumnProfile) -> bool:
        if profile.is_probability:
            # "rank_ensemble" is a model, but "score_rank" only restates one.
            is_plausible = vocabulary.mentions_model(profile.name) and not any(
                evidence.is_monotone(profile.values, model.values) for model in models
            )
        else:
            # An unpruned tree's probabilities are all 0 or 1.
            is_plausible = (
                profile.name in enclosed
                and profile.classes.keys() == {"0", "1"}
                and not (_is_named_otherwise(profile) or evidence.is_recoding(profile, outcome))
            )
        correlations = (evidence.compute_correlation(profile.values, m.values) for m in models)
        return is_plausible and max(correlations, default=0) >= _MIN_MODEL_CORRELATION

    return list(filter(is_sibling, others))


def _find_measurements(
    finder: DerivationFinder, plain: Sequence[ColumnProfile]
) -> list[ColumnProfile]:
    """Return the scores of a table in which no name or probability marks one."""
    allowed = [p for p in plain if not _is_named_otherwise(p) and not p.is_fold]
    numeric = [p for p in allowed if p.is_numeric and not p.is_yes_no]
    if numeric:
        return numeric if len(numeric) <= _MAX_UNNAMED_MEASUREMENTS else []
    others = [p for p in plain if not vocabulary.is_never_score(p.name)]
    if len(others) != 1:
        return []
    is_model = len(plain) == 1 or others[0] in finder.predictions
    return others if is_model or find_grade_order(others[0].column) else []
