"""The study's population and outcome, in the user's own terms."""

from ...disclosure import ExportData
from ...settings import Practice
from ..elements import formats
from ..report import methods


def get_condition(data: ExportData) -> str:
    """Return the user's name for the condition, or else one from the outcome column."""
    condition = data.settings.practice.condition.strip()
    if condition and condition != Practice.condition:
        return condition
    selection = data.settings.selection
    is_yes = str(selection.positive).casefold() in ("1", "1.0", "yes", "true")
    if is_yes and not selection.other_positives and len(selection.label or "") > 1:
        return str(selection.label)
    return f"{selection.label} = {methods.describe_positive_class(data)}"


def get_unit_noun(data: ExportData) -> str:
    """Return the plural noun for what the four counts count."""
    flow, unit = data.current.flow, data.settings.selection.unit
    if unit != "row":
        return f"{unit}s"
    has_repeated_patients = flow.patients_used not in (None, flow.rows_used)
    return "rows" if has_repeated_patients else data.settings.practice.units


def describe_participants(data: ExportData) -> str:
    flow = data.current.flow
    if flow.patients_used in (None, flow.rows_used) and flow.rows_used > 1:
        return f"{flow.rows_used:,} {get_unit_noun(data)}"
    return methods.describe_sample(data)


def describe_evaluation(data: ExportData) -> str:
    return (
        f"We evaluated how well {data.model} identifies {get_condition(data)}, in "
        f"{describe_participants(data)}."
    )


def describe_intervals(data: ExportData) -> str:
    return f"Parentheses give {formats.format_level(data.methods.level)} confidence intervals."
