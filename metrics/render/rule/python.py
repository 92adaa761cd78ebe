"""The rule as a Python module that needs only the standard library."""

from collections.abc import Sequence

from ...dataset.score_definition import ScoreDefinition
from .program import Assignments, Dialect, Program, build_test_rows, format_comments

_HELPERS = '''\
import math
from math import log as ln, nan


def exp(value):
    return math.inf if value > 709 else math.exp(value)


def read_text(cell):
    return "" if cell is None or str(cell) in ("nan", "<NA>") else str(cell).strip()


def read_number(cell, missing_codes=(), is_formatted=False, allows_infinity=False):
    """Return `cell` as a float, or NaN if it is blank, unreadable, infinite or a missing code."""
    if is_formatted:
        cell = read_text(cell).replace("%", "").replace(",", ".")
    try:
        number = float(cell)
    except (TypeError, ValueError):
        return nan
    is_missing = number in missing_codes or (math.isinf(number) and not allows_infinity)
    return nan if is_missing else number
'''
_ROLL_UP = '''\
def roll_up_scores(rows, scores, id_column, count_column, method):
    """Return the score of each row's patient."""
    patients = [read_text(row[id_column]) or index for index, row in enumerate(rows)]
    scored = {}
    for patient, row, score in zip(patients, rows, scores):
        count = float(row[count_column]) if count_column else 1
        if count and not math.isnan(score):
            scored.setdefault(patient, []).append((score, count))
    rolled = {}
    for patient, pairs in scored.items():
        values = [score for score, _ in pairs]
        mean = sum(score * count for score, count in pairs) / sum(count for _, count in pairs)
        summaries = dict(max=max(values), min=min(values), first=values[0], last=values[-1])
        rolled[patient] = summaries.get(method, mean)
    return [rolled.get(patient, nan) for patient in patients]
'''
_ENTRY_POINT = '''\
def decide_rows(rows):
    """Return a dictionary of outputs for each mapping in `rows`. None means no decision."""
    rows = list(rows)
    decisions = [{{}} for _ in rows]
{body}
    return [{{k: None if v != v else v for k, v in decision.items()}} for decision in decisions]
'''
_SELF_TEST = """\
def run_tests():
    decisions = decide_rows(row for row, _ in TEST_CASES)
    for (row, expected), decision in zip(TEST_CASES, decisions):
        for name, value in expected.items():
            actual = decision[name]
            are_floats = isinstance(value, float) and isinstance(actual, float)
            if not (abs(actual - value) < 1e-6 if are_floats else actual == value):
                raise AssertionError(f"{name} is {actual!r} for {row!r}; expected {value!r}")
    print(f"{len(TEST_CASES)} test cases passed.")


if __name__ == "__main__":
    run_tests()
"""
_USAGE = (
    "Call decide_rows(rows) with mappings from column name to cell, such as "
    'frame.to_dict("records"). Run this file to check it against its synthetic test cases.'
)


def _read_number(column: str, definition: ScoreDefinition) -> str:
    codes = definition.missing_codes.get(column, ())
    options = f", {list(codes)}" * bool(codes) + ", is_formatted=True" * definition.is_formatted
    options += ", allows_infinity=True" * definition.allows_infinity
    return f"read_number(row[{column!r}]{options})"


def _select_first(branches: Sequence[tuple[str, str]]) -> str:
    lines = "".join(f"        {value} if {condition} else\n" for condition, value in branches)
    return f"(\n{lines}        nan\n    )"


DIALECT = Dialect(
    format_literal=repr,
    read_number=_read_number,
    read_text=lambda column: f"read_text(row[{column!r}])",
    select_first=_select_first,
)


def _define_function(signature: str, assignments: Assignments, result: str) -> str:
    body = "".join(f"    {name} = {expression}\n" for name, expression in assignments.items())
    return f"def {signature}:\n{body}    return {result}\n"


def render_python(programs: Sequence[Program], comments: Sequence[str]) -> str:
    selection = programs[0].rule.selection
    parts, body = [_HELPERS, *[_ROLL_UP] * (selection.unit == "patient")], []
    for program in programs:
        compute, decide = f"compute_score{program.suffix}", f"decide_score{program.suffix}"
        steps = {**step for step in program.build_score_steps()}
        score, decisions = program.get_name("score"), program.build_decisions()
        outputs = ", ".join(f"{name}={name}" for name in (score, *decisions))
        parts.append(_define_function(f"{compute}(row)", steps, program.row_score))
        parts.append(_define_function(f"{decide}({score})", decisions, f"dict({outputs})"))
        body.append(f"scores = [{compute}(row) for row in rows]")
        if selection.unit == "patient":
            is_lowest = selection.score_roll_up == "max" and program.rule.source.lower_is_positive
            method = "min" if is_lowest else selection.score_roll_up
            arguments = f"{selection.id!r}, {selection.count or None!r}, {method!r}"
            body.append(f"scores = roll_up_scores(rows, scores, {arguments})")
        body.append("for decision, score in zip(decisions, scores):")
        body.append(f"    decision.update({decide}(score))")
    cases = "".join(f"    {case!r},\n" for case in build_test_rows(programs))
    parts.append(_ENTRY_POINT.format(body="\n".join(f"    {line}" for line in body)))
    parts += [
        f"# Synthetic rows and their expected outputs.\nTEST_CASES = [\n{cases}]\n",
        _SELF_TEST,
    ]
    return format_comments([*comments, "", _USAGE], "#") + "\n\n".join(parts)
