"""Descriptions of goals, and the preset goals."""

from dataclasses import replace

from ...analyses.fairness.measures import MEASURES, get_tolerance_range
from ...analyses.threshold_selection import Choice, OperatingPoint, parse_constraint
from ...analyses.threshold_selection.quantities import FLAGS_PER_WEEK, LOCAL, get_quantity
from ...analyses.threshold_selection.stay_metrics import ALERT_RATE, LEAD_HOURS
from ...core.metric import Metric
from ...core.registry import METRICS
from ...dataset.analysis import Analysis
from ...settings import Constraint, FairnessRule, Goal, Settings, Threshold
from ...terminology import translate_rationale
from ..elements import formats
from ..elements.formats import join_with_and

RELATIONS = {">=": "at least", "<=": "at most"}


def _build_goal(objective: str, limit: str) -> Goal:
    return Goal(objective=objective, constraints=(parse_constraint(limit),))


STARTING_POINTS = {
    "Find 95% of cases": _build_goal("fewest_false_alarms", "recall>=95%"),
    "Be sure to find 90%": _build_goal("fewest_false_alarms", "recall_low>=90%"),
    "At most 40 flags a week": _build_goal("fewest_misses", "flags_per_week<=40"),
    "A miss costs ten false alarms": Goal(objective="cost"),
    "Best Youden": Goal(objective="youden"),
    "Best F1": Goal(objective="f1"),
    "Best MCC": Goal(objective="mcc"),
}


STAY_STARTING_POINTS = {
    "Detect 80% at least 4 hours ahead": _build_goal("fewest_alerts", "detected_4h>=80%"),
    "At most 20 alerts per 100 patient-days": _build_goal("fewest_misses", f"{ALERT_RATE}<=20"),
}


def format_inline_label(metric: Metric) -> str:
    """Return the label for use within a sentence. Names and abbreviations keep their capitals."""
    first = metric.label.split()[0]
    is_plain = first.isalpha() and first.istitle()
    return first.lower() + metric.label[len(first) :] if is_plain else metric.label


def format_objective_name(name: str) -> str:
    if name not in METRICS:
        return "the lowest cost of mistakes" if name == "cost" else f"the {name.replace('_', ' ')}"
    best = "highest" if METRICS[name].better == "higher" else "lowest"
    return f"the {best} {format_inline_label(METRICS[name])}"


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def to_display_limit(constraint: Constraint, metric: Metric) -> float:
    """Return the limit, in percent for a proportion, rounded to remove floating-point error."""
    return float(f"{constraint.limit * (100 if metric.style == 'percent' else 1):.12g}")


def describe_constraint(constraint: Constraint, settings: Settings) -> str:
    """Return text such as "recall of at least 95%"."""
    metric = get_quantity(constraint.metric, settings.practice)
    amount = f"{RELATIONS[constraint.relation]} {to_display_limit(constraint, metric):,.12g}"
    return format_amount(constraint, amount + "%" * (metric.style == "percent"), settings)


def format_amount(constraint: Constraint, amount: str, settings: Settings) -> str:
    """Return `amount` with the name of the quantity that `constraint` limits."""
    text = f"{format_inline_label(get_quantity(constraint.metric, settings.practice))} of {amount}"
    if constraint.metric == FLAGS_PER_WEEK:
        text = f"{amount} flags a week"
    elif constraint.metric == ALERT_RATE:
        text = f"{amount} alerts per 100 patient-days"
    elif hours := LEAD_HOURS.get(constraint.metric):
        text = f"{amount} of events detected {hours} h ahead or more"
    if constraint.on_bound:
        end = "lower" if constraint.relation == ">=" else "upper"
        text += f" at the {end} end of its {formats.format_level(settings.methods.level)} interval"
    return text


def describe_rule(rule: FairnessRule, settings: Settings) -> str:
    """Return text such as "equal opportunity by Sex within 10 points"."""
    measure = MEASURES[rule.measure]
    low, high = get_tolerance_range(rule.measure, settings.fairness)
    span = f"{low:.3g} to {high:.3g}" if measure.is_ratio else f"{high * 100:g} points"
    text = f"{format_inline_label(measure)} by {rule.attribute} within {span}"
    level = formats.format_level(settings.methods.level)
    return text + f" over the whole {level} interval" * rule.on_bound


def describe_requirements(goal: Goal, settings: Settings) -> list[str]:
    """Describe each requirement, in the order of `OperatingPoint.checks`."""
    return [
        *(describe_constraint(constraint, settings) for constraint in goal.constraints),
        *(describe_rule(rule, settings) for rule in goal.fairness_rules),
    ]


def uses_volume(goal: Goal) -> bool:
    return any(constraint.metric == FLAGS_PER_WEEK for constraint in goal.constraints)


def uses_prevalence(goal: Goal) -> bool:
    is_local = any(constraint.metric in LOCAL for constraint in goal.constraints)
    return goal.objective == "cost" or uses_volume(goal) or is_local


def describe_goal(goal: Goal, settings: Settings) -> str:
    """Return a sentence such as "The fewest false alarms, with recall of at least 95%"."""
    text = format_objective_name(goal.objective)
    if goal.objective == "cost":
        alarms = "false alarm" if goal.miss_cost == 1 else "false alarms"
        text += f" when a miss costs {goal.miss_cost:,.12g} {alarms}"
    elif goal.objective == "f_beta":
        text += f" (β = {settings.methods.beta:g})"
    if requirements := describe_requirements(goal, settings):
        text += f", with {join_with_and(requirements)}"
    practice, setting = settings.practice, []
    if uses_volume(goal):
        setting.append(f"{practice.weekly_volume:,.12g} {practice.units} a week")
    if uses_prevalence(goal) and practice.prevalence is not None:
        setting.append(f"a prevalence of {practice.prevalence * 100:.6g}%")
    return capitalize_first(text + (f", given {' and '.join(setting)}." if setting else "."))


def as_threshold(analysis: Analysis, choice: Choice, point: OperatingPoint) -> Threshold:
    """Return `point` as a `Threshold`. Its rationale is the goal, unless the user wrote one."""
    rationale = describe_goal(choice.goal, analysis.settings)
    if not choice.feasible:
        descriptions = describe_requirements(choice.goal, analysis.settings)
        requirements = zip(descriptions, point.checks, strict=True)
        unmet = "; ".join(text for text, check in requirements if not check.holds)
        rationale += f" No threshold could meet this goal; this one does not achieve {unmet}."
    moved = replace(analysis.threshold.move_to(point.threshold), origin="goal")
    if moved.rationale:
        return moved
    # A button's callback runs before the page activates the terms.
    rationale = translate_rationale(rationale, analysis.settings.terms)
    return replace(moved, rationale=rationale, rationale_is_generated=True)
