"""Infer whether a table has several outcomes: in columns, in one cell's list, or as classes."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ...dataset.normalization import means_no_finding, remove_label_words
from ...errors import AmbiguousInputError, Hint, InputError, Reading, build_reading
from ...selection import OutcomeColumns, Selection
from .. import vocabulary
from ..cells import findings, labels
from ..cells.numbers import is_text
from ..outcomes import resolve_outcome
from ..table import Table
from ..text import find_name, format_list, looks_numeric, quote_text
from . import evidence
from .derivation import DerivationFinder
from .models import infer_scores
from .pairing import find_mentions, get_column_words, pair_scores
from .profile import ColumnProfile, get_profiles
from .roles import get_assigned_columns
from .times import infer_stays

type Outcomes = Sequence[OutcomeColumns]

_MIN_CLASS_SIZE = 3


def infer_outcomes(table: Table, selection: Selection) -> Selection:
    """Return `selection` with the columns of each outcome, if `table` has several.

    If only one of them is selected, the result is a single-outcome selection with its scores.
    """
    requested = selection.outcomes
    if requested == () or (requested and all(each.label and each.scores for each in requested)):
        return selection
    if selection.scores:
        selection = replace(selection, scores=tuple(map(table.find_column, selection.scores)))
    if requested is None and selection.label:
        requested = (OutcomeColumns(name=selection.label),)
    finder = _OutcomeFinder(table, selection, [each.name for each in requested or ()])
    available = finder.find_outcomes()
    outcomes = finder.select_outcomes(available, requested) if requested else available
    if not requested and available:
        outcomes = finder.select_default_outcomes(available)
    if not outcomes:
        return selection
    outcomes = [_add_uncertain_classes(table, selection, each, outcomes) for each in outcomes]
    if selection.blank_outcome is None and _has_ambiguous_blanks(table, [*outcomes, *available]):
        raise _build_blank_question()
    if len(outcomes) == 1:
        name = None if outcomes[0].label_delimiter or _are_classes(available) else outcomes[0].name
        return replace(select_outcome(selection, outcomes[0]), outcomes=None, outcome=name)
    return replace(selection, outcomes=tuple(outcomes))


def list_available_outcomes(table: Table) -> Outcomes:
    """Return every outcome that has a score named after it, or none unless there are several."""
    return _OutcomeFinder(table, Selection(), ()).find_outcomes()


def is_paired_by_name(table: Table, label: str) -> bool:
    """Return whether the column `label` is one of several outcomes that have their own scores."""
    return (
        find_name(label, [each.label or "" for each in list_available_outcomes(table)]) is not None
    )


def select_outcome(selection: Selection, outcome: OutcomeColumns) -> Selection:
    """Return `selection` with `outcome` in view. Without a positive class, it takes the shared."""
    fields = dict(vars(outcome))
    if outcome.positive is None:
        fields = {key: fields[key] for key in ("name", "label", "label_delimiter", "scores")}
    return replace(selection, outcome=fields.pop("name"), **fields)


class _OutcomeFinder:
    """Looks for each layout among the columns that have no other role."""

    def __init__(self, table: Table, selection: Selection, names: Sequence[str]) -> None:
        self.table, self.profiles, self.is_requested = table, get_profiles(table), bool(names)
        self.selection = replace(selection, label=None, outcomes=(), outcome=None)
        roles = get_assigned_columns(replace(self.selection, scores=None, review_strata=None))
        assigned = {find_name(name, table.columns) for name in roles}
        self.free = [name for name in table.columns if name not in assigned]
        columns = [find_name(name, table.columns) for name in names]
        # A requested name that is no column of labels may be a finding or a class within one.
        self.labels = [c for c in columns if c and not self.profiles[c].is_fractional]
        self.has_only_labels = self.is_requested and len(self.labels) == len(names)

    def find_outcomes(self) -> Outcomes:
        """Return the outcomes of the first layout that has at least two."""
        if len(outcomes := self._find_columns()) > 1:
            return outcomes
        for name in self.labels if self.has_only_labels else self.free:
            if not vocabulary.is_model(name) and len(outcomes := self._find_values(name)) > 1:
                return outcomes
        return ()

    def _pair_scores(self, subjects: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        chosen = self.selection.scores or ()
        pairs = pair_scores(self.table, subjects, (n for n in self.free if n not in self.labels))
        return pairs | pair_scores(self.table, subjects, chosen, are_scores=True)

    def _find_columns(self) -> Outcomes:
        """Find yes/no columns, such as Effusion, beside scores such as Effusion_prob."""
        words = get_column_words(self.table)
        names = [n for n in self.free if n in self.labels or not vocabulary.is_model(n)]
        subjects = {name: remove_label_words(words[name]) for name in names}
        mentions = defaultdict(set)
        for name, own in find_mentions(words, set(subjects.values())).items():
            for subject, _ in own:
                mentions[subject].add(name)
        rivals = defaultdict(list)
        for name, subject in subjects.items():
            is_mentioned = len(mentions[subject]) > 1 and name not in (self.selection.scores or ())
            if name in self.labels or (is_mentioned and _is_binary(self.profiles[name])):
                rivals[subject].append(name)
        best = {}
        for subject, group in rivals.items():
            named = [name for name in group if vocabulary.get_label_rank(name) is not None]
            if len(group := [n for n in group if n in self.labels] or named or group) == 1:
                best[group[0]] = subject
        if len(best) < 2:
            return ()
        pairs = {
            name: tuple(column for column in scores if column not in best)
            for name, scores in self._pair_scores(best).items()
        }
        # "label_1" and "label_2" beside two scores may be two raters and two models.
        if len(pairs) == 2 > len(self.labels) and all(best[n][0].isdigit() for n in pairs):
            return ()
        return [
            OutcomeColumns(name=self._name_outcome(name), label=name, scores=scores)
            for name, scores in pairs.items()
            if scores
        ]

    def _name_outcome(self, label: str) -> str:
        originals = (
            old for names in self.table.joined_names for old in names if names[old] == label
        )
        return label if label in self.labels else next(originals, label)

    def _find_values(self, name: str) -> Outcomes:
        """Find the findings that cells of the column `name` list, or else its classes."""
        profile, cells = self.profiles[name], self.profiles[name].column.cells
        for delimiter in findings.DELIMITERS if is_text(cells) else ():
            if not pc.any(pc.match_substring(cells, delimiter)).as_py() or profile.is_numeric:
                continue
            if len(self._pair_values(findings.list_findings(profile.column, delimiter))) > 1:
                values = findings.list_findings(self.table.get_column(name), delimiter)
                return [
                    OutcomeColumns(
                        name=value,
                        label=name,
                        label_delimiter=delimiter,
                        positive=value,
                        scores=own,
                    )
                    for value, own in self._pair_values(values).items()
                ]
        if self.selection.positive or self.selection.negatives or profile.is_fractional:
            return ()
        if not 2 < profile.level_count < np.inf or profile.is_yes_no:
            return ()
        is_label = name in self.labels or vocabulary.get_label_rank(name) is not None
        if not is_label and (profile.is_numeric or vocabulary.has_other_role(name)):
            return ()
        known = labels.get_known_classes(profile.column, self.selection.missing_values)
        if not (is_label or len(self._pair_values(known)) > 1):
            return ()
        classes = labels.get_known_classes(
            self.table.get_column(name), self.selection.missing_values
        )
        pairs = self._pair_classes(name, classes) if len(classes) > 2 else {}
        return [
            OutcomeColumns(
                name=value,
                label=name,
                positive=value,
                negatives=tuple(other for other in classes.values() if other != value),
                scores=scores,
            )
            for value, scores in pairs.items()
        ]

    def _pair_values(self, values: dict[str, str]) -> dict[str, tuple[str, ...]]:
        subjects = {value: vocabulary.get_words(value) for value in values.values()}
        if len(set(subjects.values())) < len(subjects):
            # Names cannot tell apart values that differ only in punctuation, as "ER+" and "ER-" do.
            return {}
        pairs = self._pair_scores(subjects)
        return dict(sorted(pairs.items(), key=lambda pair: self.table.columns.index(pair[1][0])))

    def _pair_classes(self, label: str, classes: dict[str, str]) -> dict[str, tuple[str, ...]]:
        """Return each class's scores, or nothing unless every class but a normal one has some."""
        # In "score_1", 1 may number a model, so numbers need the evidence of a distribution.
        if not any(map(looks_numeric, classes)):
            pairs = self._pair_values(classes)
            if all(value in pairs or means_no_finding(value) for value in classes.values()):
                return pairs
        pairs = {}
        for value in classes.values():
            selection = replace(self.selection, label=label, positive=value, scores=None)
            outcome = resolve_outcome(self.table, selection)
            assert outcome is not None
            finder, chosen = DerivationFinder(self.table, selection, outcome), self.selection.scores
            with suppress(AmbiguousInputError):
                names = infer_scores(finder, [name for name in self.free if name != label])
                derivations = {name: finder.infer_derivation(name) for name in names}
                pairs[value] = tuple(
                    name
                    for name, derivation in derivations.items()
                    if derivation
                    and derivation.kind in ("classes", "vector")
                    and len(derivation.values) > 2
                    and (not chosen or name in chosen)
                )
            if not pairs.get(value):
                return {}
        return pairs

    def select_default_outcomes(self, available: Outcomes) -> Outcomes:
        """Return the outcomes to analyse when none is named: none if the table has a plain one."""
        used = {name for each in available for name in (each.label, *(each.scores or ()))}
        others = [name for name in self.free if name not in used]
        chosen = self.selection.scores
        if chosen and not used.issuperset(chosen):
            return ()
        if infer_stays(self.table, self.selection).event_time:
            return ()
        outcomes = self._narrow_outcomes(available)
        rivals = [
            name
            for name in others
            if vocabulary.get_label_rank(name) in (vocabulary.TRUTH_RANK, vocabulary.OUTCOME_RANK)
            and not remove_label_words(vocabulary.get_words(name))
            and len(self.profiles[name].classes) == 2
        ]
        # A plain outcome and its score may come with covariates such as "smoker" and "smoker_risk".
        scores = [name for name in others if vocabulary.is_model(name)]
        if rivals and scores:
            return ()
        flags = [each for each in outcomes if self._is_thresholded_score(each)]
        if flags or any(vocabulary.is_plain_score(name, "") for name in scores):
            plain = (n for n in others if not (vocabulary.has_other_role(n) or means_no_finding(n)))
            rivals = [name for name in plain if self.profiles[name].is_yes_no]
        if flags and len(outcomes) == len(flags) + 1:
            rivals += [each.name for each in outcomes if each not in flags]
        if not rivals:
            return outcomes
        readings = [
            build_reading(f"Outcome: {quote_text(name)}", ["--label", name], label=name)
            for name in rivals
        ]
        description = f"Outcomes: {format_list(each.name for each in outcomes)}"
        arguments = [part for each in outcomes for part in ("--label", each.name)]
        readings.append(build_reading(description, arguments, outcomes=tuple(outcomes)))
        raise AmbiguousInputError("Which columns hold the true outcome?", readings)

    def _is_thresholded_score(self, outcome: OutcomeColumns) -> bool:
        """Return whether the label may be a prediction, as "qsofa" is beside "qsofa_score"."""
        label = self.profiles[outcome.label or ""]
        if outcome.positive is not None or not label.is_yes_no:
            return False
        # A rare outcome can be separated by chance.
        if np.bincount(label.codes + 1, minlength=3)[1:].min() < _MIN_CLASS_SIZE:
            return False
        scores = (self.profiles[name] for name in outcome.scores or ())
        return any(
            evidence.is_step_function(label.codes, score.values)
            for score in scores
            if not score.is_yes_no
        )

    def _narrow_outcomes(self, available: Outcomes) -> Outcomes:
        """Keep the outcomes that the chosen scores or the chosen finding belong to."""
        selection, first = self.selection, available[0]
        if first.label_delimiter and selection.positive:
            name = find_name(selection.positive, [each.name for each in available])
            scores = next((each.scores for each in available if each.name == name), None)
            scores = selection.scores or (None if selection.other_positives else scores)
            return [replace(first, positive=None, scores=scores)]
        if selection.scores:
            chosen = [each for each in available if set(each.scores or ()) <= {*selection.scores}]
            return chosen or [replace(first, positive=None, scores=selection.scores)]
        # Beside findings, "No Finding" is only their absence. Among classes it is one of them.
        are_classes = _are_classes(available)
        outcomes = [each for each in available if are_classes or not means_no_finding(each.name)]
        return [self._drop_complements(each) for each in outcomes]

    def _drop_complements(self, outcome: OutcomeColumns) -> OutcomeColumns:
        """Keep one of two columns that are the same model's values for no and yes."""
        profiles = [self.profiles[name] for name in outcome.scores or ()]
        if len(profiles) != 2 or not evidence.sums_to_one(evidence.stack_values(profiles)):
            return outcome
        return replace(outcome, scores=self._infer_plain_scores(outcome, outcome.scores or ()))

    def _infer_plain_scores(self, outcome: OutcomeColumns, names: Sequence[str]) -> tuple[str, ...]:
        selection = select_outcome(self.selection, outcome)
        if (resolved := resolve_outcome(self.table, selection)) is None:
            return tuple(filter(vocabulary.is_model, names))
        return infer_scores(DerivationFinder(self.table, selection, resolved), names)

    def select_outcomes(self, available: Outcomes, requested: Outcomes) -> Outcomes:
        """Return the `requested` outcomes with their columns, or none for a plain single one."""
        by_name = {each.label or "": each for each in available} | {e.name: e for e in available}
        if len(requested) == 1 and available and {e.label for e in available} == {*self.labels}:
            return self._narrow_outcomes(available)
        outcomes = []
        for each in requested:
            if (name := find_name(each.name, by_name)) is not None:
                known = self._drop_complements(by_name[name])
            elif len(requested) == 1:
                return ()
            elif available and not self.table.has_column(each.name):
                choices = format_list((outcome.name for outcome in available), 30)
                raise InputError(f"{quote_text(each.name)} is no outcome. Choose from {choices}.")
            else:
                label = self.table.find_column(each.name)
                known = OutcomeColumns(name=label, label=label)
            scores = each.scores or (self.selection.scores if len(requested) == 1 else None)
            outcomes.append(replace(known, scores=scores or known.scores))
        outcomes = list({each.name: each for each in outcomes}.values())
        if chosen := self.selection.scores:
            paired = {name for each in outcomes for name in each.scores or ()}
            outcomes = [
                each if set(each.scores or ()) <= set(chosen) else replace(each, scores=None)
                for each in outcomes
            ]
            if all(each.scores for each in outcomes) and (unpaired := set(chosen) - paired):
                raise _build_unpaired_error(f"{format_list(sorted(unpaired))} names no outcome")
        return outcomes if all(e.scores for e in outcomes) else self._share_scores(outcomes)

    def _share_scores(self, outcomes: Outcomes) -> Outcomes:
        """Give every outcome the only score, if no score is named after one. Otherwise ask."""
        if any(each.scores for each in outcomes):
            names = format_list(each.name for each in outcomes if not each.scores)
            raise _build_unpaired_error(f"No score column is named after {names}")
        free = [name for name in self.free if name not in self.labels]
        scores = self.selection.scores or self._infer_plain_scores(outcomes[0], free)
        if not scores:
            raise _build_unpaired_error("No column looks like a score")
        shared = [replace(each, scores=scores) for each in outcomes]
        if len(scores) == 1:
            return shared
        readings = [_build_pairing_reading("Every score is a model of every outcome", shared)]
        if len(scores) == len(outcomes):
            ordered = [replace(each, scores=(scores[i],)) for i, each in enumerate(outcomes)]
            pairs = (
                f"{quote_text(scores[i])} for {quote_text(e.name)}" for i, e in enumerate(ordered)
            )
            readings.append(_build_pairing_reading(", ".join(pairs), ordered))
        question = f"The names of {format_list(scores)} do not say which outcome each predicts."
        raise AmbiguousInputError(question, readings)


def _are_classes(available: Outcomes) -> bool:
    return any(each.positive is not None and not each.label_delimiter for each in available)


def _is_binary(profile: ColumnProfile) -> bool:
    """Return whether the sample holds only blanks, words for yes and no, or 1, 0 and -1."""
    if profile.classes:
        return all(labels.get_truth(key) is not None for key in profile.classes)
    return profile.level_count == 1


def _build_unpaired_error(problem: str) -> InputError:
    hint = Hint("score", ", or pair them as {} OUTCOME=COL")
    return InputError(t"{problem}. Name each score column after its outcome{hint}.")


def _build_pairing_reading(description: str, outcomes: Outcomes) -> Reading:
    pairs = (f"{each.name}={score}" for each in outcomes for score in each.scores or ())
    return build_reading(description, ["--score", *pairs], outcomes=tuple(outcomes))


def _add_uncertain_classes(
    table: Table, selection: Selection, outcome: OutcomeColumns, outcomes: Outcomes
) -> OutcomeColumns:
    """Read 1, 0 and -1 alike in every column, although one column may lack some of them."""
    if outcome.positive is not None or outcome.label_delimiter:
        return outcome
    table.load_columns(each.label or "" for each in outcomes)
    keys = list_class_keys(table, outcome)
    if "-1" not in keys and not any("-1" in list_class_keys(table, e) for e in outcomes):
        return outcome
    if {key for each in outcomes for key in list_class_keys(table, each)} - {"1"} != {"0", "-1"}:
        return outcome
    positives = [selection.positive or "1", *selection.other_positives]
    positives = [v for v in positives if labels.get_class_key(v) in keys] or ["1"]
    negatives = ("0",) if selection.negatives is None else selection.negatives
    return replace(
        outcome,
        positive=positives[0],
        other_positives=tuple(positives[1:]),
        negatives=tuple(value for value in negatives if labels.get_class_key(value) in keys),
    )


def list_class_keys(table: Table, outcome: OutcomeColumns) -> set[str]:
    categories = table.get_column(outcome.label or "").categories
    return set(labels.get_classes(categories)) if categories else set()


def _has_ambiguous_blanks(table: Table, outcomes: Outcomes) -> bool:
    """Return whether blanks may mean "not found", as in CheXpert, and not "not reviewed"."""
    first = outcomes[0]
    if first.label_delimiter:
        column = table.get_column(first.label or "")
        cells = findings.split_cells(column, first.label_delimiter)
        states = findings.encode_states(column, first.label_delimiter, ())
        states_absence = any(c is not None and all(map(means_no_finding, c)) for c in cells)
        return not states_absence and bool(column.mask_absent_rows(states < 0).any())
    names = list(dict.fromkeys(each.label or "" for each in outcomes))
    table.load_columns(names)
    blanks, negative_counts = [], []
    for column in map(table.get_column, names if len(names) > 1 else ()):
        if (categories := column.categories) is not None:
            keys = labels.get_classes(categories)
            is_negative = {key: int(not labels.get_truth(key)) for key in keys}
            states = labels.map_classes(categories, is_negative)
            blanks.append(column.mask_absent_rows(states == labels.MISSING))
            negative_counts.append(np.count_nonzero(states == 1))
    # The unreviewed rows of a review sample are blank in every column.
    is_partial = any((mask != blanks[0]).any() for mask in blanks)
    return is_partial and any(m.sum() > n for m, n in zip(blanks, negative_counts, strict=True))


def _build_blank_question() -> AmbiguousInputError:
    readings = [
        build_reading(description, ["--blank-outcome", value], blank_outcome=value)
        for value, description in (
            ("negative", "The finding is absent"),
            ("excluded", "It is unknown, so leave the row out for that outcome"),
        )
    ]
    return AmbiguousInputError("What does a blank outcome mean?", readings)
