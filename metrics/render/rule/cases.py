"""Synthetic inputs on both sides of each boundary, with the decisions that they must give."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.logistic import logit
from ...dataset.risk_mapping import apply_mapping
from ...disclosure.decision_rule import DecisionRule

# A computed score is tested this far from a cutoff, relatively, which exceeds any rounding error.
_MARGIN = 1e-3


@dataclass(frozen=True)
class Case:
    # By column. The table's other columns are blank.
    cells: dict[str, Any]
    # By output: "flag", and "risk" and "zone" if the rule has them. None means no decision.
    expected: dict[str, Any]
    # Consecutive cases with the same nonzero number are rows of one patient.
    patient: int = 0


def build_cases(rule: DecisionRule) -> list[Case]:
    """Return the cases. They derive from the cutoffs alone, and never from a row."""
    definition = rule.definition
    if definition.method == "lookup":
        column = definition.columns[0]
        cases = [Case({column: k}, _decide_score(rule, v)) for k, v in definition.lookup.items()]
    else:
        scores = dict.fromkeys(_list_scores(rule))
        pairs = ((cells, score) for score in scores for cells in _build_cells(rule, score))
        cases = [Case(cells, _decide_score(rule, score)) for cells, score in pairs]
    undecided = dict.fromkeys(_decide_score(rule, 0))
    blanks = [Case({}, undecided)]
    for column, codes in definition.missing_codes.items():
        blanks += [Case(case.cells | {column: c}, undecided) for case in cases[:1] for c in codes]
    return [*cases, *blanks, *_build_patient_cases(rule, cases)]


def _list_scores(rule: DecisionRule) -> Iterator[float]:
    sign = -1 if rule.source.lower_is_positive else 1
    for cutoff in [*(b.cutoff for b in rule.boundaries.values()), *rule.knot_cutoffs]:
        if abs(cutoff) == sys.float_info.max:
            yield 0.5
            continue
        margin = sign * _MARGIN * max(abs(cutoff), 1 if abs(cutoff) < 1e-12 else 0)
        yield from (float(f"{cutoff + side * margin:.5g}") for side in (-1, 1))
        if not rule.is_computed:
            yield from (math.nextafter(cutoff, -sign * math.inf), cutoff)


def _build_cells(rule: DecisionRule, score: float) -> Iterator[dict[str, Any]]:
    """Yield each kind of row that has `score`."""
    definition = rule.definition
    first, *others = definition.columns
    if rule.is_transformed_first:
        if not 0 < score < 1:
            return
        score = float(logit(np.array(score))) if definition.transform == "expit" else score
    if definition.method == "number":
        if score not in definition.missing_codes.get(first, ()):
            yield dict.fromkeys(others, 0.0) | {first: score}
    elif definition.method == "confidence":
        for is_flagged, text in {v: k for k, v in definition.lookup.items()}.items():
            yield {first: score if is_flagged else definition.full_scale - score, others[0]: text}
    elif definition.method == "value" or 0 < score < 1:
        positive_count = len(definition.positive_indices)
        rest = (100 if score > 1 else 1) - score
        shares = [
            score / positive_count
            if index in definition.positive_indices
            else rest / (len(definition.columns) - positive_count)
            for index in range(len(definition.columns))
        ]
        values = map(math.log, shares) if definition.method == "softmax" else shares
        yield dict(zip(definition.columns, values, strict=True))


@np.errstate(over="ignore")
def _decide_score(rule: DecisionRule, score: float) -> dict[str, Any]:
    sign = -1 if rule.source.lower_is_positive else 1
    flags = {name: sign * score >= sign * b.cutoff for name, b in rule.boundaries.items()}
    expected: dict[str, Any] = {"flag": int(flags["flag"])}
    if rule.mapping:
        values = np.array([float(score)])
        values = values if rule.is_transformed_first else rule.definition.apply_transform(values)
        risk = apply_mapping(rule.mapping, values.astype(rule.precision))[0]
        expected["risk"] = round(float(risk), 7)
    if "rule_in" in flags:
        zone = "grey" if flags["rule_out"] else "ruled_out"
        expected["zone"] = "ruled_in" if flags["rule_in"] else zone
    return expected


def _build_patient_cases(rule: DecisionRule, cases: list[Case]) -> list[Case]:
    """Return one patient with a blank row and, unless the roll-up is a mean, one on each side."""
    by_flag = {case.expected["flag"]: case for case in reversed(cases)}
    if rule.selection.unit != "patient" or len(by_flag) < 2:
        return []
    roll_up = rule.selection.score_roll_up
    rows = [Case({}, {}), *[by_flag[0]] * (roll_up != "mean"), by_flag[1]]
    expected = by_flag[roll_up != "first"].expected
    return [replace(row, expected=expected, patient=1) for row in rows]
