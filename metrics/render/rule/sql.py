"""The rule as one SQL query, in the syntax that DuckDB and SQLite share."""

import sys
from collections.abc import Sequence
from typing import Any

from ...dataset.score_definition import ScoreDefinition
from ...views.decision_rule import ORDER_COLUMN
from .program import Assignments, Dialect, Program, build_test_rows, format_comments


def _quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _get_column(name: str) -> str:
    # Without the table's alias, SQLite would read a missing column as a string.
    return f"t.{_quote_name(name)}"


def _format_literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    # Without an exponent, DuckDB would read a DECIMAL and round twice.
    if isinstance(value, float) and "e" not in repr(value):
        return f"{value!r}e0"
    return "NULL" if value is None else repr(value)


def _read_text(column: str) -> str:
    return f"trim(CAST({_get_column(column)} AS VARCHAR))"


def _read_number(column: str, definition: ScoreDefinition) -> str:
    cell = _get_column(column)
    if definition.is_formatted:
        cell = f"nullif(trim(replace(replace({_read_text(column)}, '%', ''), ',', '.')), '')"
    number = f"CAST({cell} AS DOUBLE)"
    # SQLite casts any text to 0, and DuckDB sorts NaN above every number.
    conditions = [f"{cell} = {number}", f"abs({number}) < {sys.float_info.max!r}"]
    if definition.allows_infinity:
        conditions[1] = f"CAST({number} AS VARCHAR) NOT LIKE '%nan'"
    codes = definition.missing_codes.get(column, ())
    conditions += [f"{number} <> {_format_literal(code)}" for code in codes]
    return _select_first([("\n        AND ".join(conditions), number)])


def _select_first(branches: Sequence[tuple[str, str]]) -> str:
    lines = "".join(f"\n      WHEN {condition} THEN {value}" for condition, value in branches)
    return f"CASE{lines}\n    END"


DIALECT = Dialect(
    format_literal=_format_literal,
    read_number=_read_number,
    read_text=_read_text,
    select_first=_select_first,
)


def _roll_up_scores(program: Program) -> Assignments:
    selection, score = program.rule.selection, program.row_score
    if selection.unit != "patient":
        return {}
    patient = f"nullif({_read_text(selection.id or '')}, '')"
    window = f"PARTITION BY {patient}"
    if selection.score_roll_up == "max":
        rolled = (
            f"{'min' if program.rule.source.lower_is_positive else 'max'}({score}) OVER ({window})"
        )
    elif selection.score_roll_up == "mean":
        count = _get_column(selection.count) if selection.count else "1"
        rolled = f"sum({score} * {count}) OVER ({window})"
        rolled += f"\n        / sum(CASE WHEN {score} IS NOT NULL THEN {count} END) OVER ({window})"
    else:
        order = _get_column(ORDER_COLUMN) + " DESC" * (selection.score_roll_up == "last")
        rolled = f"first_value({score}) OVER ({window} ORDER BY {score} IS NULL, {order})"
    branches = [(f"{patient} IS NULL", score), (f"{patient} IS NOT NULL", rolled)]
    return {program.get_name("score"): _select_first(branches)}


def render_sql(programs: Sequence[Program], comments: Sequence[str]) -> str:
    prefix, rows = programs[0].prefix, build_test_rows(programs)
    outputs = list(dict.fromkeys(name for _, expected in rows for name in expected))
    header = [*map(_quote_name, rows[0][0]), *(f"{name}_expected" for name in outputs)]
    values = (map(_format_literal, [*cells.values(), *map(x.get, outputs)]) for cells, x in rows)
    test_rows = ",\n".join(f"  ({', '.join(row)})" for row in values)
    usage = (
        "The query returns each row of the table predictions with its decision. To test it, read "
        f"from {prefix}test_cases instead: those rows are synthetic, and list the expected outputs."
    )
    parts = [
        f"{prefix}test_cases ({', '.join(header)}) AS (VALUES\n{test_rows}\n)",
        f"{prefix}step_0 AS (SELECT * FROM predictions)",
    ]
    by_program = [
        [*p.build_score_steps(), _roll_up_scores(p), p.build_decisions()] for p in programs
    ]
    by_program = [list(filter(None, steps)) for steps in by_program]
    for index in range(max(map(len, by_program))):
        step = {**steps[index] for steps in by_program if index < len(steps)}
        columns = "".join(f",\n    {expression} AS {name}" for name, expression in step.items())
        source = f"{prefix}step_{index} AS t"
        parts.append(f"{prefix}step_{index + 1} AS (\n  SELECT t.*{columns}\n  FROM {source}\n)")
    query = f"WITH {',\n'.join(parts)}\nSELECT * FROM {prefix}step_{len(parts) - 2};\n"
    return format_comments([*comments, "", usage], "--") + query
