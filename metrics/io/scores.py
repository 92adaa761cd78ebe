"""Read a column as one model's scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..dataset.dataset import Notice
from ..dataset.predictions import Scale
from ..dataset.score_definition import ClassMethod, ScoreDefinition
from ..errors import AmbiguousInputError, Hint, InputError, build_reading
from ..selection import Derivation, Selection
from . import vocabulary
from .cells import labels
from .cells.column import Column
from .cells.grades import list_grade_ranks, read_grades
from .cells.missing_codes import (
    describe_codes,
    detect_score_codes,
    get_finite_range,
    is_in_unit_interval,
    mask_codes,
)
from .cells.numbers import Numbers, parse_numbers
from .outcomes import Outcome
from .source import build_text_column
from .table import Table
from .text import format_cell, format_count, format_list, looks_numeric, quote_text


@dataclass(frozen=True, eq=False)
class Scores:
    numbers: Numbers
    # For a yes/no prediction, the values that count as flagged.
    flagged: tuple[str, ...] | None = None
    # What was derived, excluded or corrected in reading the column.
    notices: tuple[Notice, ...] = ()
    definition: ScoreDefinition = field(kw_only=True)

    def update_definition(self, **changes: Any) -> Scores:
        return replace(self, definition=replace(self.definition, **changes))

    def derive_scores(self, values: Array, text: str, export_text: str = "") -> Scores:
        """Return these scores with new `values`, and a notice of how they were derived."""
        notice = Notice(kind="derived", text=text, warning=False, export_text=export_text or text)
        numbers = replace(self.numbers, values=values)
        return replace(self, numbers=numbers, notices=(*self.notices, notice))


def find_flagged_keys(
    predicted: dict[str, str], outcome: Outcome, score_class: str | None
) -> set[str] | None:
    """Return the keys of `predicted` that mean positive, or None if they match no classes."""
    if score_class is not None and labels.get_class_key(score_class) in predicted:
        return {labels.get_class_key(score_class)}
    if predicted and predicted.keys() <= outcome.classes.keys() | outcome.excluded.keys():
        return predicted.keys() & outcome.positives.keys()
    # A Hugging Face model without class names predicts LABEL_0, LABEL_1 and so on.
    indices = {key: re.sub(r"^label_(?=\d+$)", "", key) for key in predicted}
    if indices.keys() != set(indices.values()) and not (
        labels.is_yes_no(outcome.classes) or set(indices.values()) <= outcome.classes.keys()
    ):
        return None
    classes = {index: index for index in indices.values()}
    flagged = labels.find_flagged_keys(classes, outcome.classes, outcome.positive)
    return None if flagged is None else {key for key in predicted if indices[key] in flagged}


def parse_prediction(
    column: Column, outcome: Outcome, sample: Column | None = None, score_class: str | None = None
) -> Scores | None:
    """Return `column` as 0 and 1, or None unless it holds predicted classes."""
    if not (sample or column).numbers.are_whole or column.categories is None:
        return None
    predicted = labels.get_classes(column.categories)
    is_graded = len(predicted) > 2 and all(map(looks_numeric, predicted))
    if is_graded and not vocabulary.is_prediction(column.name):
        return None
    if not predicted.keys() <= outcome.classes.keys():
        uncoded = labels.get_known_classes(column, None)
        predicted = {k: v for k, v in predicted.items() if k in uncoded or not looks_numeric(k)}
    known = predicted
    flagged = find_flagged_keys(known, outcome, None if is_graded else score_class)
    if flagged is None:
        # Stray text among the classes is unreadable, as it is among numbers.
        known = {
            key: name
            for key, name in predicted.items()
            if key in outcome.classes or labels.is_yes_no([key]) or looks_numeric(key)
        }
        flagged = find_flagged_keys(known, outcome, None)
    if flagged is None:
        return None
    states = labels.encode_states(column.categories, known, flagged)
    stray = labels.encode_states(column.categories, predicted, predicted.keys() - known.keys())
    values = np.where(states == labels.MISSING, np.nan, states)
    flagged_names = tuple(name for key, name in known.items() if key in flagged)
    keys = {name: labels.get_class_key(name) for name in column.categories.names}
    lookup = {name: float(key in flagged) for name, key in keys.items() if key in known}
    definition = ScoreDefinition(method="lookup", columns=(column.name,), lookup=lookup)
    numbers = Numbers(values, np.flatnonzero(stray == labels.POSITIVE))
    return Scores(numbers, flagged_names, definition=definition)


def read_scores(table: Table, name: str, outcome: Outcome, selection: Selection) -> Scores:
    """Return the score of every row, from the column `name` and its entry in `derivations`."""
    derivation = selection.derivations.get(name)
    column = table.get_column(name)
    if derivation:
        scores = _derive_scores(table, name, derivation, outcome, selection)
    elif prediction := parse_prediction(column, outcome, table.sample[name], selection.score_class):
        return prediction
    else:
        scores = _read_numbers(column, selection)
    values = scores.numbers.values
    if is_listed(name, selection.logits) and not (derivation and derivation.values):
        text = f"{quote_text(name)} holds logits, which were converted to probabilities."
        scores = scores.update_definition(transform="expit")
        return scores.derive_scores(scores.definition.apply_transform(values), text)
    low, high = get_finite_range(values)
    is_percent = scores.numbers.percent or is_listed(name, selection.percentages)
    is_just_outside = (low < 0 or high > 1) and is_in_unit_interval(values) and high > 0.01
    if is_just_outside and not (is_percent or selection.raw_scores):
        text = f"Probabilities in {quote_text(name)} just outside 0 to 1 were moved to 0 or 1."
        scores = scores.update_definition(transform="clip")
        return scores.derive_scores(scores.definition.apply_transform(values), text)
    return scores


def is_listed(name: str, columns: bool | tuple[str, ...]) -> bool:
    return columns if isinstance(columns, bool) else name in columns


def _read_numbers(column: Column, selection: Selection) -> Scores:
    """Return the numbers in `column`, with NaN for declared and detected missing-value codes."""
    numbers, declared = column.numbers, selection.missing_values
    values, codes, declared_codes = numbers.values, [], []
    if declared:
        parsed = parse_numbers(build_text_column(declared)).values.astype(values.dtype)
        declared_codes = parsed[np.isfinite(parsed)].tolist()
        codes = [code for code in declared_codes if np.any(values == code)]
        if len(numbers.unreadable):
            texts = Column("", column.cells.take(numbers.unreadable), None).categories
            if texts is not None:
                keys = set(map(labels.get_class_key, declared))
                is_code = np.array([labels.get_class_key(text) in keys for text in texts.names])
                numbers = replace(numbers, unreadable=numbers.unreadable[~is_code[texts.codes]])
    if declared != ():
        certain, possible = detect_score_codes(mask_codes(values, codes))
        if possible and declared is None:
            raise _build_code_question(column.name, format_cell(possible[0]))
        codes += certain
    definition = ScoreDefinition(
        columns=(column.name,),
        missing_codes={column.name: tuple(sorted({*codes, *declared_codes}))},
        is_formatted=numbers.percent or numbers.decimal_comma,
    )
    scores = Scores(numbers, definition=definition)
    if not codes:
        return scores
    text, export_text = describe_codes(column.name, values, codes)
    return scores.derive_scores(mask_codes(values, codes), text, export_text)


def _build_code_question(name: str, code: str) -> AmbiguousInputError:
    readings = [
        build_reading("It means missing", ["--missing-value", code], missing_values=(code,)),
        build_reading("It is a score", ["--no-missing-values"], missing_values=()),
    ]
    return AmbiguousInputError(f"What does {code} mean in {quote_text(name)}?", readings)


def combine_classes(
    matrix: Array, classes: Sequence[str], outcome: Outcome
) -> tuple[Array, ClassMethod]:
    """Return the positive classes' probability from a value per class, and the method's name."""
    is_positive = np.array([outcome.is_positive(value) for value in classes])
    low, high = get_finite_range(matrix)
    with np.errstate(all="ignore"):
        totals = matrix.sum(axis=1)
        min_total, max_total = get_finite_range(totals)
        if is_in_unit_interval(matrix) or (low >= 0 and 99 <= min_total <= max_total <= 101):
            return matrix[:, is_positive].sum(axis=1), "value"
        if low >= 0 and max_total - min_total <= 1e-6 * high:
            return matrix[:, is_positive].sum(axis=1) / totals, "share"
        weights = np.exp(matrix.astype(float) - matrix.max(axis=1, keepdims=True))
        return weights[:, is_positive].sum(axis=1) / weights.sum(axis=1), "softmax"


def _derive_scores(
    table: Table, name: str, derivation: Derivation, outcome: Outcome, selection: Selection
) -> Scores:
    column = table.get_column(name)
    if derivation.kind == "grades":
        numbers = read_grades(column, derivation.values)
        ranks = ", ".join(f"{grade} = {rank}" for rank, grade in enumerate(derivation.values, 1))
        text = f"{quote_text(name)} holds ordered grades, which were numbered from the lowest"
        lookup = list_grade_ranks(column, derivation.values)
        definition = ScoreDefinition(method="lookup", columns=(name,), lookup=lookup)
        scores = Scores(numbers, definition=definition)
        return scores.derive_scores(numbers.values, f"{text}: {ranks}.", f"{text}.")
    if derivation.kind == "confidence":
        return _derive_from_confidence(table, name, derivation.columns[0], outcome, selection)
    if derivation.kind == "classes":
        parts = {n: _read_numbers(table.get_column(n), selection) for n in derivation.columns}
        codes = {**part.definition.missing_codes for part in parts.values()}
        scores = parts[name].update_definition(columns=derivation.columns, missing_codes=codes)
        matrix = np.column_stack([part.numbers.values for part in parts.values()])
        source = f"{format_list(derivation.columns)} are one model's values for each class"
    else:
        if column.vectors is None:
            raise InputError(f"Every cell of {quote_text(name)} must list equally many numbers.")
        matrix = column.vectors
        items = tuple(f"{name}[{index}]" for index in range(matrix.shape[1]))
        definition = ScoreDefinition(columns=items, list_column=name)
        scores = Scores(Numbers(matrix[:, 0]), definition=definition)
        if not derivation.values:
            return scores
        source = f"{quote_text(name)} lists a value for each class"
    values, method = combine_classes(matrix, derivation.values, outcome)
    text = f"{source}. The score is the positive class's {method}"
    indices = [i for i, value in enumerate(derivation.values) if outcome.is_positive(value)]
    scores = scores.update_definition(method=method, positive_indices=tuple(indices))
    if derivation.columns:
        description = f"{text} ({format_list(derivation.columns[i] for i in indices)})."
        return scores.derive_scores(values, description)
    return scores.derive_scores(values, f"{text} (index {', '.join(map(str, indices))}, from 0).")


def _derive_from_confidence(
    table: Table, name: str, predicted: str, outcome: Outcome, selection: Selection
) -> Scores:
    scores = _read_numbers(table.get_column(name), selection)
    prediction_column = table.get_column(predicted)
    flags = parse_prediction(prediction_column, outcome, score_class=selection.score_class)
    if flags is None:
        raise InputError(
            t"{quote_text(name)} is the confidence in {quote_text(predicted)}, whose values do not "
            t"match the outcome's. Name the positive "
            t"one{Hint('score_class')}{Hint('raw_scores', ', or use {}')}."
        )
    confidence, is_flagged = scores.numbers.values, flags.numbers.values
    full_scale = 100 if scores.numbers.percent or get_finite_range(confidence)[1] > 2 else 1
    # Rounding keeps 1 - 0.8 tied with 0.2.
    complement = np.round(full_scale - confidence, np.finfo(confidence.dtype).precision - 1)
    values = np.select([is_flagged == 1, is_flagged == 0], [confidence, complement], np.nan)
    scores = scores.update_definition(
        method="confidence",
        columns=(name, predicted),
        lookup=flags.definition.lookup,
        full_scale=float(full_scale),
    )
    return scores.derive_scores(
        values,
        f"{quote_text(name)} is the confidence in the class in {quote_text(predicted)}. Where "
        f"that class is negative, the score is {full_scale} minus the confidence.",
    )


def make_unreadable_error(table: Table, name: str, scores: Scores, indices: Array) -> InputError:
    column = table.get_column(name)
    value = column.get_text(indices[0])
    row_number = table.get_row_numbers(indices[:1])[0]
    start = f"Row {row_number} of {quote_text(name)} holds {quote_text(value)}"
    if not looks_numeric(value) and np.isnan(scores.numbers.values).all():
        return InputError(
            t"{start}, and no row holds a number or a value of the outcome. Choose another score "
            t"column{Hint('score')}, or write predictions as 0 and 1."
        )
    if not looks_numeric(value):
        reason = "which is not a number" if scores.flagged is None else "which is not a class"
    elif value.endswith("%") != scores.numbers.percent:
        notation = "with %" if scores.numbers.percent else "without %"
        reason = f"while other rows are written {notation}"
    else:
        reason = "in which the decimal mark cannot be told from a thousands separator"
    others = ""
    if len(indices) > 1:
        examples = format_list(dict.fromkeys(map(column.get_text, indices[1:20])), 3)
        others = f" So do {format_count(len(indices) - 1, 'more row')}: {examples}."
        others = others.replace("So do 1 ", "So does 1 ")
    return InputError(
        t"{start}, {reason}.{others} Correct or clear such cells, or choose to leave those rows out"
        t"{Hint('skip_unreadable')}."
    )


def infer_scale(name: str, scores: Scores, values: Array, confirmed_percent: bool) -> Scale:
    """Return the scale of the column `name`. `values` are its scores in the analysed rows."""
    if scores.flagged is not None:
        return "binary"
    low, high = float(values.min()), float(values.max())
    if scores.numbers.percent or confirmed_percent:
        if low >= 0 and high <= 100:
            return "percent"
        if not scores.numbers.percent:
            raise InputError(
                f"{quote_text(name)} runs from {low:g} to {high:g}, so it is not a percentage. "
                "Do not mark it as one, or correct the values outside 0 to 100."
            )
        return "other"
    return "probability" if low >= 0 and high <= 1 else "other"
