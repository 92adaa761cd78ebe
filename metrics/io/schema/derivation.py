"""Infer how a score follows from a column: class columns, lists, confidences and grades."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import Array
from ...errors import AmbiguousInputError, InputError, build_reading
from ...selection import Derivation, Selection
from .. import vocabulary
from ..cells import labels
from ..cells.grades import find_grade_order
from ..outcomes import Outcome
from ..scores import combine_classes, find_flagged_keys
from ..table import Table
from ..text import format_list, quote_text
from . import class_columns, evidence
from .class_columns import Family
from .profile import ColumnProfile, get_profiles
from .questions import build_role_question


class DerivationFinder:
    """Relates the sampled columns of `table` to its outcome."""

    def __init__(self, table: Table, selection: Selection, outcome: Outcome) -> None:
        self.table, self.selection, self.outcome = table, selection, outcome
        self.profiles = get_profiles(table)
        assigned = (selection.label, selection.id, selection.count, selection.model_column)
        self.free = [p for name, p in self.profiles.items() if name not in assigned]
        is_yes_no = all(labels.get_truth(key) is not None for key in outcome.classes)
        if selection.scores and (outcome.delimiter or (selection.outcome and is_yes_no)):
            # The other findings' scores are not this one's classes, even if numbered 0 and 1.
            self.free = [p for p in self.free if p.name in selection.scores]

    @cached_property
    def families(self) -> dict[str, Family]:
        """The set of class columns that each column belongs to, if any."""
        families = class_columns.find_families(self.free, self.outcome)
        return {profile.name: family for family in families for profile in family}

    @cached_property
    def predictions(self) -> list[ColumnProfile]:
        """The columns that may hold a predicted class."""
        named = filter(evidence.is_predicted_class, self.free)
        return [p for p in named if len(p.classes) <= max(2, len(self.outcome.classes))]

    def infer_derivation(self, name: str) -> Derivation | None:
        """Return the derivation of the score column `name`, or None to use it as written."""
        profile = self.profiles[name]
        if profile.vectors is not None:
            return Derivation(kind="vector", values=self._match_vector(name, profile.vectors))
        if not profile.is_numeric:
            if find_flagged_keys(profile.classes, self.outcome, None) is not None:
                return None
            order = find_grade_order(self.table.get_column(name))
            return Derivation(kind="grades", values=order) if order else None
        if family := self.families.get(name):
            if sum(p.name in (self.selection.scores or ()) for p in family) > 1:
                return None
            values, index = self.match_family(family), family.index(profile)
            if values is None and self.selection.scores:
                values = class_columns.assign_positive(len(family), index, self.outcome)
            if values is None or not self.outcome.is_positive(values[index]):
                return None
            return Derivation(kind="classes", columns=tuple(p.name for p in family), values=values)
        predicted = self.find_predicted_class(profile)
        if predicted is None or self.is_multiclass(predicted):
            return None
        if find_flagged_keys(predicted.classes, self.outcome, self.selection.score_class) is None:
            question = f"Which value of {quote_text(predicted.name)} predicts the positive class?"
            class_labels = {v: quote_text(v) for v in predicted.classes.values()}
            raise _build_class_question(question, class_labels)
        return Derivation(kind="confidence", columns=(predicted.name,))

    def is_multiclass(self, predicted: ColumnProfile) -> bool:
        """Return whether 1 - confidence is shared among several classes."""
        classes = self.outcome.classes
        if predicted.is_yes_no and not predicted.classes.keys() <= classes.keys():
            return False
        return len(classes) > 2 and not labels.is_yes_no(classes)

    def find_predicted_class(self, score: ColumnProfile) -> ColumnProfile | None:
        """Return the column of predicted classes in which `score` is the confidence, if any."""
        is_named = vocabulary.is_confidence(score.name)
        if not score.is_numeric or not (score.is_probability or is_named):
            return None
        values = score.values / evidence.get_full_scale(score)
        class_count = max(2, len(self.outcome.classes))
        is_high = not np.any(values < 1 / class_count - evidence.ROUNDING_ERROR)
        matches = [
            p
            for p in self.predictions
            if p is not score
            and (evidence.is_confidence(p, score) or (is_named and is_high))
            and (is_named or not self._is_explained(p))
        ]
        words, columns = set(vocabulary.get_words(score.name)), self.table.columns
        return min(
            matches,
            key=lambda p: (
                -len(words & set(vocabulary.get_words(p.name))),
                not vocabulary.is_prediction(p.name),
                abs(columns.index(p.name) - columns.index(score.name) + 0.5),
            ),
            default=None,
        )

    def _is_explained(self, predicted: ColumnProfile) -> bool:
        """Return whether `predicted` is a threshold on some model's score."""
        scores = (p for p in self.free if vocabulary.is_model(p.name) and p.is_probability)
        return any(evidence.is_step_function(predicted.codes, score.values) for score in scores)

    def choose_column(self, family: Family) -> ColumnProfile:
        """Return the column of `family` that belongs to the positive class, or ask."""
        for profile, value in zip(family, self.match_family(family) or (), strict=False):
            if self.outcome.is_positive(value):
                return profile
        names = [profile.name for profile in family]
        question = f"{format_list(names)} are one model's classes. Which is the positive class?"
        raise build_role_question(question, "scores", names)

    def match_family(self, family: Family) -> tuple[str, ...] | None:
        matrix = evidence.stack_values(family)
        by_name = class_columns.match_by_name(family, self.outcome)
        return by_name or self._match_matrix(matrix, family)

    def _match_matrix(self, matrix: Array, family: Family | None) -> tuple[str, ...] | None:
        """Return the class of each column of `matrix`, if the evidence settles it."""
        if values := class_columns.match_by_prediction(matrix, self.predictions, self.outcome):
            return values
        label = self.selection.label or ""
        values = class_columns.match_by_convention(family, matrix.shape[1], self.outcome, label)
        if values is None or not any(map(self.outcome.is_positive, values)):
            return None
        # A convention that the outcomes contradict leads to a question, never to another reading.
        states = self.outcome.encode_states(self.profiles[label].column).astype(float)
        states[states < 0] = np.nan
        scores = combine_classes(matrix, values, self.outcome)[0]
        return values if evidence.compute_correlation(scores, states) >= 0 else None

    def _match_vector(self, name: str, vectors: Array) -> tuple[str, ...]:
        length, index = vectors.shape[1], self.selection.score_class
        indices = list(map(str, range(length)))
        if length == 1:
            return ()
        if index is not None:
            if index not in indices:
                raise InputError(f"--score-class must be an index from 0 to {length - 1}.")
            return class_columns.assign_positive(length, int(index), self.outcome)
        by_index = class_columns.match_by_index(length, self.outcome)
        values = by_index or self._match_matrix(vectors, None)
        if values is None:
            question = f"Which item of the lists in {quote_text(name)} is for the positive class?"
            raise _build_class_question(question, {i: f"Index {i}" for i in indices[:20]})
        return values

    def reuse_derivation(self, name: str, derivation: Derivation) -> tuple[str, Derivation] | None:
        """Return the score column and `derivation`, if it still fits the table and the outcome."""
        if not all(column in self.profiles for column in derivation.columns):
            return None
        profile, is_positive = self.profiles[name], self.outcome.is_positive
        match derivation.kind:
            case "classes":
                pairs = zip(derivation.columns, derivation.values, strict=False)
                names = [column for column, value in pairs if is_positive(value)]
                is_valid = bool(names) and len(derivation.columns) == len(derivation.values)
                name = name if name in names or not names else names[0]
            case "vector":
                length = 0 if profile.vectors is None else profile.vectors.shape[1]
                is_valid = length == len(derivation.values) and self.selection.score_class is None
                is_valid = is_valid and any(map(is_positive, derivation.values))
            case "confidence":
                is_valid = len(derivation.columns) == 1 and self._can_flag(derivation.columns)
            case "grades":
                is_valid = not profile.is_numeric
        return (name, derivation) if is_valid else None

    def _can_flag(self, names: Sequence[str]) -> bool:
        classes = self.profiles[names[0]].classes
        keys = find_flagged_keys(classes, self.outcome, self.selection.score_class)
        return names[0] != self.selection.label and keys is not None


def _build_class_question(question: str, descriptions: dict[str, str]) -> AmbiguousInputError:
    readings = [
        build_reading(description, ["--score-class", value], score_class=value)
        for value, description in descriptions.items()
    ]
    return AmbiguousInputError(question, readings)
