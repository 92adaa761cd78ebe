"""Render the rule of every outcome in one file."""

import json
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from ...dataset.analysis import Analysis
from ...disclosure.decision_rule import DecisionRule, build_decision_rule
from ...disclosure.plan import plan_disclosure
from ...errors import InputError
from ...version import __version__
from ...views.decision_rule import describe_limits, describe_steps
from . import python, sql
from .program import Program, build_programs, build_test_rows, expand_spellings

# By language, the suffix of its file.
SUFFIXES = {"json": ".json", "sql": ".sql", "python": ".py"}
_KIND = "Threshold Lab decision rule"


def build_rules(analysis: Analysis) -> list[DecisionRule]:
    """Return the rule of the model in view for each outcome, after the disclosure step."""
    analysis.dataset.require_outcomes()
    parts = analysis.get_outcome_analyses().values()
    return [build_decision_rule(plan_disclosure(part)) for part in parts]


def render_rule(analysis: Analysis, language: str, columns: Collection[str] = ()) -> str:
    """Return the file in `language`. Its output names differ from the table's `columns`."""
    if language not in SUFFIXES:
        raise InputError(f"language must be one of {', '.join(SUFFIXES)}; got {language!r}.")
    rules = build_rules(analysis)
    programs = build_programs(rules, sql.DIALECT if language == "sql" else python.DIALECT, columns)
    if language == "json":
        document = {
            "kind": _KIND,
            "format": 1,
            "version": __version__,
            "rules": list(map(_serialize_rule, programs)),
            "test_cases": [{"row": row, "expected": x} for row, x in build_test_rows(programs)],
        }
        return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    # The first two lines hold no user's text, which Python could read as an encoding declaration.
    comments = [f"{_KIND}, written by version {__version__}."]
    for program in programs:
        rule = program.rule
        outputs = ", ".join(program.build_decisions())
        comments += ["", f"Outcome: {rule.outcome}. Outputs: {outputs}."]
        comments += [*describe_steps(rule), *describe_limits(rule)]
    return (sql.render_sql if language == "sql" else python.render_python)(programs, comments)


def _serialize_rule(program: Program) -> dict[str, Any]:
    rule = program.rule
    selection, mapping, roll_up = rule.selection, None, None
    if selection.unit == "patient":
        roll_up = {
            "id": selection.id,
            "count": selection.count or None,
            "method": selection.score_roll_up,
            "after_transform": rule.is_transformed_first,
        }
    if rule.mapping:
        names = ("method", "full_scale", "intercept", "slope", "knots", "risks")
        mapping = {name: getattr(rule.mapping, name) for name in names}
        mapping["knot_cutoffs"] = rule.knot_cutoffs
    return {
        "outcome": rule.outcome,
        "model": rule.model.name,
        "outputs": list(program.build_decisions()),
        "score": asdict(rule.definition) | {"lookup": expand_spellings(rule.definition.lookup)},
        "roll_up": roll_up,
        "operator": "<=" if rule.source.lower_is_positive else ">=",
        "thresholds": {name: asdict(boundary) for name, boundary in rule.boundaries.items()},
        "mapping": mapping,
        "steps": list(describe_steps(rule)),
        "limits": list(describe_limits(rule)),
    }
