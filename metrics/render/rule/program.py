"""A rule as a list of assignments, written once for every target language."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...dataset.score_definition import ScoreDefinition
from ...disclosure.decision_rule import DecisionRule
from ...io.cells.labels import get_class_key
from ...views.decision_rule import ORDER_COLUMN
from .cases import build_cases

type Assignments = dict[str, str]
# Typed columns are converted to text differently by each engine.
_SPELLINGS = {"true": ("true", "True", "1"), "false": ("false", "False", "0")}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """The syntax that differs. In each language, a missing number propagates and compares false."""

    format_literal: Callable[[Any], str]
    read_number: Callable[[str, ScoreDefinition], str]
    read_text: Callable[[str], str]
    # From pairs of a condition and a value. The result is missing if no condition holds.
    select_first: Callable[[Sequence[tuple[str, str]]], str]


@dataclass(frozen=True)
class Program:
    rule: DecisionRule
    dialect: Dialect
    prefix: str
    suffix: str

    def get_name(self, variable: str) -> str:
        return f"{self.prefix}{variable}{self.suffix}"

    @property
    def row_score(self) -> str:
        """The variable that holds a row's own score, before any roll-up."""
        return self.get_name("row_score" if self.rule.selection.unit == "patient" else "score")

    def build_score_steps(self) -> list[Assignments]:
        """Return the steps from a row to `row_score`. Each uses only the earlier steps."""
        definition, dialect = self.rule.definition, self.dialect
        is_text = {"lookup": 0, "confidence": 1}.get(definition.method)
        inputs = {
            self.get_name(f"input_{index + 1}"): self._look_up_text(column)
            if index == is_text
            else dialect.read_number(column, definition)
            for index, column in enumerate(definition.columns)
        }
        steps = [inputs]
        if len(inputs) > 1:
            steps.append({self.get_name("combined"): self._combine_inputs(list(inputs))})
        if self.rule.is_transformed_first:
            steps.append({self.row_score: self._transform_score(*steps[-1])})
        return [*steps[:-1], {self.row_score: next(iter(steps[-1].values()))}]

    def build_decisions(self) -> Assignments:
        """Return the expression of each output, in terms of the variable "score"."""
        rule, cutoffs = self.rule, {k: b.cutoff for k, b in self.rule.boundaries.items()}
        outputs = {"flag": self._select_by_cutoff([cutoffs["flag"]], [0, 1])}
        if rule.mapping:
            outputs["risk"] = self._map_score()
        if "rule_in" in cutoffs:
            limits = [cutoffs["rule_out"], cutoffs["rule_in"]]
            outputs["zone"] = self._select_by_cutoff(limits, ["ruled_out", "grey", "ruled_in"])
        return {self.get_name(name): expression for name, expression in outputs.items()}

    def _look_up_text(self, column: str) -> str:
        text, literal = self.dialect.read_text(column), self.dialect.format_literal
        spellings: dict[float, list[str]] = {}
        for name, value in expand_spellings(self.rule.definition.lookup).items():
            spellings.setdefault(value, []).append(literal(name))
        # The first spelling is repeated where it is alone, since Python reads ("a") as a string.
        lists = {value: ", ".join(x if x[1:] else x * 2) for value, x in spellings.items()}
        return self.dialect.select_first(
            [(f"{text} in ({x})", literal(v)) for v, x in lists.items()]
        )

    def _combine_inputs(self, inputs: list[str]) -> str:
        definition, literal = self.rule.definition, self.dialect.format_literal
        if definition.method == "confidence":
            (confidence, flag), factor = (
                inputs,
                10.0 ** (np.finfo(self.rule.precision).precision - 1),
            )
            complement = f"({literal(definition.full_scale)} - {confidence}) * {literal(factor)}"
            rounded = f"round({complement}, 0) / {literal(factor)}"
            return self.dialect.select_first(
                [(f"{flag} > 0", confidence), (f"{flag} < 1", rounded)]
            )
        positives = [inputs[index] for index in definition.positive_indices]
        if definition.method == "softmax":
            totals = (" + ".join(f"exp({x} - {own})" for x in inputs) for own in positives)
            return " + ".join(f"1 / ({total})" for total in totals)
        if definition.method == "share":
            total = " + ".join(inputs)
            return self.dialect.select_first(
                [(f"{total} > 0", f"({' + '.join(positives)}) / ({total})")]
            )
        return " + ".join(positives)

    def _transform_score(self, score: str) -> str:
        if self.rule.definition.transform == "expit":
            return f"1 / (1 + exp(-{score}))"
        return self._select_within(score, 1.0, score, [0.0, 1.0])

    def _select_within(self, score: str, full_scale: float, inside: str, ends: list[float]) -> str:
        """Return `inside` for a score between 0 and `full_scale`, and else the nearer of `ends`."""
        literal = self.dialect.format_literal
        low, high, top = *map(literal, ends), literal(full_scale)
        branches = [(f"{score} <= 0", low), (f"{score} >= {top}", high), (f"{score} > 0", inside)]
        return self.dialect.select_first(branches)

    def _map_score(self) -> str:
        rule, score, literal = self.rule, self.get_name("score"), self.dialect.format_literal
        mapping = rule.mapping
        assert mapping is not None
        if mapping.method == "isotonic":
            return self._select_by_cutoff(rule.knot_cutoffs, mapping.risks)

        def format_risk(predictor: str) -> str:
            log_odds = f"{literal(mapping.intercept)} + {literal(mapping.slope)} * {predictor}"
            return f"1 / (1 + exp(-({log_odds})))"

        is_logit = rule.definition.transform == "expit" and not rule.is_transformed_first
        if is_logit and mapping.full_scale is None:
            return format_risk(f"({self._transform_score(score)})")
        if is_logit or mapping.full_scale is None:
            return format_risk(score)
        risk = format_risk(f"ln({score} / ({literal(mapping.full_scale)} - {score}))")
        ends = sorted([0.0, 1.0], reverse=mapping.lower_is_positive)
        return self._select_within(score, mapping.full_scale, risk, ends)

    def _select_by_cutoff(self, cutoffs: Sequence[float], values: Sequence[Any]) -> str:
        """Return `values[k]` for a score that reaches k of `cutoffs`."""
        score, literal = self.get_name("score"), self.dialect.format_literal
        reaches, misses = ("<=", ">") if self.rule.source.lower_is_positive else (">=", "<")
        pairs = reversed(list(zip(cutoffs, values[1:], strict=True)))
        branches = [(f"{score} {reaches} {literal(cutoff)}", literal(v)) for cutoff, v in pairs]
        last = f"{score} {misses} {literal(cutoffs[0])}", literal(values[0])
        return self.dialect.select_first([*branches, last])


def expand_spellings(lookup: Mapping[str, float]) -> dict[str, float]:
    """Return `lookup` with the text that each engine gives for a Boolean or a whole number."""
    expanded = {name.strip(): value for name, value in lookup.items()}
    for name, value in lookup.items():
        key = get_class_key(name)
        spellings = (key, f"{key}.0") if re.fullmatch(r"-?\d+", key) else _SPELLINGS.get(key, ())
        for spelling in spellings:
            expanded.setdefault(spelling, value)
    return expanded


def build_programs(
    rules: Sequence[DecisionRule], dialect: Dialect, columns: Collection[str]
) -> list[Program]:
    """Return a program for each rule, whose variables differ from the table's `columns`."""
    prefix, programs = "tl_", list[Program]()
    while any(column.lower().startswith(prefix) for column in columns):
        prefix += "_"
    for rule in rules:
        suffix = "_" + re.sub(r"[^a-z0-9]+", "_", rule.outcome.lower()).strip("_")
        while suffix in (program.suffix for program in programs):
            suffix += "_"
        programs.append(Program(rule, dialect, prefix, suffix * (len(rules) > 1)))
    return programs


def build_test_rows(programs: Iterable[Program]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Return each synthetic row, with every column that a rule reads, and its expected outputs."""
    rows: list[tuple[dict[str, Any], dict[str, Any]]] = []
    for number, program in enumerate(programs):
        selection = program.rule.selection
        for index, case in enumerate(build_cases(program.rule)):
            cells = dict.fromkeys(program.rule.definition.columns) | case.cells
            if selection.unit == "patient":
                patient = "repeated" if case.patient else index
                cells |= {
                    ORDER_COLUMN: len(rows),
                    selection.id or "": f"synthetic-{number}-{patient}",
                }
                cells |= {selection.count: 1} if selection.count else {}
            rows.append((cells, {program.get_name(k): v for k, v in case.expected.items()}))
    blank = dict.fromkeys(column for cells, _ in rows for column in cells)
    return [(blank | cells, expected) for cells, expected in rows]


def format_comments(paragraphs: Iterable[str], marker: str) -> str:
    """Return line comments. No character of a user's text can end one."""
    printable = ("".join(c if c.isprintable() else " " for c in text) for text in paragraphs)
    lines = (line for text in printable for line in textwrap.wrap(text, 96) or [""])
    return "".join(f"{marker} {line}".rstrip() + "\n" for line in lines) + "\n"
