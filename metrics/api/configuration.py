"""Apply options to the settings, once the models and groups are known."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from ..analyses.alerts import require_stays
from ..analyses.fairness.attribute import get_selected_groups
from ..analyses.fairness.measures import MEASURES
from ..analyses.grouped import find_group
from ..analyses.periods.timeline import build_timeline
from ..analyses.threshold_selection import OBJECTIVES
from ..analyses.threshold_selection.stay_metrics import LEAD_HOURS, STAY_METRICS
from ..dataset.analysis import Analysis
from ..errors import InputError
from ..io.text import format_cell, format_list, quote_text
from ..settings import Constraint, Fairness, FairnessRule, Goal, Monitoring, RunCost, Settings
from ..terminology import use_terms
from . import codecarbon, files, values
from .outcomes import apply_by_outcome
from .requirements import parse_rule
from .thresholds import assign_to_models, set_thresholds
lazy from ..render.report import list_section_titles

_GOAL_OPTIONS = {"goal", "constraint", "miss_cost"}
# The default objective for a constraint on each metric. Otherwise it is Youden's index.
_DEFAULT_OBJECTIVES = (
    {
        "recall": "fewest_false_alarms",
        "npv": "fewest_false_alarms",
    }
    | dict.fromkeys(
        ("specificity", "precision", "false_positive_rate", "flag_rate", "flags_per_week"),
        "fewest_misses",
    )
    | {name: "fewest_alerts" if name in LEAD_HOURS else "fewest_misses" for name in STAY_METRICS}
)


def apply_options(analysis: Analysis, options: Mapping[str, Any]) -> Analysis:
    """Return `analysis` with `options`, the result of `values.coerce_options`, applied."""
    settings = analysis.settings.with_terms(options.get("terms", analysis.settings.terms))
    with use_terms(settings.terms):
        return apply_by_outcome(replace(analysis, settings=settings), options, _apply_options)


def _apply_options(analysis: Analysis, options: Mapping[str, Any]) -> Analysis:
    settings = analysis.settings
    renamed = {"units": options.get("noun")}
    if "methods" in options:
        renamed["standard"] = options["methods"] == "standard"
    if "section" in options:
        renamed["sections"] = _parse_sections(options["section"])
    known = {**options, **{name: value for name, value in renamed.items() if value is not None}}
    settings = replace(
        settings,
        methods=_replace_fields(settings.methods, known),
        practice=_replace_fields(settings.practice, known),
        report=_replace_fields(settings.report, known),
        monitoring=_parse_monitoring(analysis, options),
        co2e_per_kwh=options.get("co2e_per_kwh", settings.co2e_per_kwh),
        fairness=_parse_fairness(analysis, options),
        costs=_parse_costs(analysis, options),
    )
    if "exclude_from_slices" in options:
        source = analysis.dataset.covariates
        columns = source.table.columns if source else ()
        names = (
            values.match_choice(n, columns, "a column") for n in options["exclude_from_slices"]
        )
        views = replace(settings.views, exclude_from_slices=tuple(names))
        settings = replace(settings, views=views)
    if "model" in options:
        model = values.match_choice(options["model"], analysis.dataset.models, "a score column")
        settings = replace(settings, model=model)
    has_goal = bool(_GOAL_OPTIONS & options.keys())
    if has_goal:
        settings = replace(settings, goal=_parse_goal(analysis, options))
    return set_thresholds(_apply_references(analysis, settings, options), options, to_goal=has_goal)


def _replace_fields(section: Any, options: Mapping[str, Any]) -> Any:
    changes = {f.name: options[f.name] for f in fields(section) if f.name in options}
    return replace(section, **changes)


def _parse_monitoring(analysis: Analysis, options: Mapping[str, Any]) -> Monitoring:
    monitoring = _replace_fields(analysis.settings.monitoring, options)
    if options.keys() & {"period", "baseline"}:
        # Raises now if the options do not fit the data.
        build_timeline(analysis.dataset, analysis.model, monitoring)
    return monitoring


def _parse_sections(names: list[str]) -> tuple[str, ...]:
    known = list_section_titles()
    return tuple(values.match_choice(name, known, "a section of the report") for name in names)


def _parse_fairness(analysis: Analysis, options: Mapping[str, Any]) -> Fairness:
    fairness, groups = analysis.settings.fairness, analysis.dataset.cohort.groups
    changes: dict[str, Any] = {
        name: values.match_choice(options[name], groups, "a group column (--group)")
        for name in ("attribute", "crossed_with")
        if name in options
    }
    if second := changes.get("crossed_with"):
        selected = analysis.attribute if analysis.attribute != second else None
        others = (name for name in groups if name != second)
        if changes.setdefault("attribute", selected or next(others, second)) == second:
            raise InputError("An intersection needs two different group columns (--group).")
    assignments = values.parse_named_assignments(
        "tolerance", options.get("tolerance"), MEASURES, "a fairness measure"
    )
    tolerances = {
        measure: values.parse_number("tolerance", value) for measure, value in assignments
    }
    most_favoured = options.get("most_favoured", fairness.most_favoured)
    merged_tolerances = {**fairness.tolerances, **tolerances}
    return replace(fairness, most_favoured=most_favoured, tolerances=merged_tolerances, **changes)


def _apply_references(
    analysis: Analysis, settings: Settings, options: Mapping[str, Any]
) -> Analysis:
    """Set the reference groups. One without a column applies wherever it is a group."""
    analysis = replace(analysis, settings=settings)
    if "reference" not in options:
        return analysis
    selected = get_selected_groups(analysis.predictions, analysis.settings.fairness)
    names = {name: grouping.names for name, grouping in analysis.dataset.cohort.groups.items()}
    names.setdefault(selected.attribute, selected.names)
    references = dict(settings.fairness.references)
    for column, value in values.parse_assignments(options["reference"], names, "a group column"):
        candidates = {column: names[column]} if column else names
        indices = {
            name: find_group(groups, format_cell(value)) for name, groups in candidates.items()
        }
        matches = {name: names[name][index] for name, index in indices.items() if index is not None}
        if not matches:
            known = "; ".join(
                f"{quote_text(name)} has {format_list(candidates[name], 30)}" for name in candidates
            )
            raise InputError(
                f"There is no reference group {quote_text(format_cell(value))}: {known}."
            )
        references |= matches
    fairness = replace(settings.fairness, references=references)
    return replace(analysis, settings=replace(settings, fairness=fairness))


def _parse_goal(analysis: Analysis, options: Mapping[str, Any]) -> Goal:
    rules = [parse_rule(rule, analysis) for rule in options.get("constraint", ())]
    limits = tuple(rule for rule in rules if isinstance(rule, Constraint))
    if "goal" in options:
        name = "_".join(options["goal"].replace("-", " ").split())
        objective = values.match_choice(name, OBJECTIVES, "a goal")
    elif "miss_cost" in options:
        objective = "cost"
    else:
        objective = _DEFAULT_OBJECTIVES.get(limits[0].metric if limits else "", Goal.objective)
    if objective == "fewest_alerts" or any(limit.metric in STAY_METRICS for limit in limits):
        require_stays(analysis.predictions)
    miss_cost = options.get("miss_cost", Goal.miss_cost)
    fairness_rules = tuple(rule for rule in rules if isinstance(rule, FairnessRule))
    return Goal(
        objective=objective, miss_cost=miss_cost, constraints=limits, fairness_rules=fairness_rules
    )


def _parse_costs(analysis: Analysis, options: Mapping[str, Any]) -> dict[str, RunCost]:
    costs, models = dict(analysis.settings.costs), list(analysis.dataset.models)
    for model, path in values.parse_assignments(
        options.get("codecarbon"), models, "a score column"
    ):
        costs |= _read_measured_costs(path, [model] if model else models)
    for option in (field.name for field in fields(RunCost)):
        parse = values.parse_integer if option == "predictions" else values.parse_number
        # One figure cannot describe the runs of several models.
        read_models = [name for name in models if not analysis.dataset.models[name].source]
        default_models = read_models if len(read_models) == 1 else []
        for model, amount in assign_to_models(option, options, analysis, default_models).items():
            change: dict[str, Any] = {option: parse(option, amount)}
            costs[model] = replace(costs.get(model, RunCost()), **change)
    return costs


def _read_measured_costs(path: Any, models: list[str]) -> dict[str, RunCost]:
    """Assign each run to the model that it is named after, or all to the only model."""
    runs = codecarbon.read_emissions(files.read_file(path))
    if matched := codecarbon.find_latest_runs(runs, models):
        return {model: codecarbon.sum_run_costs([run]) for model, run in matched.items()}
    if len(models) == 1:
        return {models[0]: codecarbon.sum_run_costs(runs)}
    raise InputError(
        f"No run in {quote_text(str(path))} is named after a score column. Its runs are "
        f"{format_list(dict.fromkeys(run.name for run in runs))}. Use --codecarbon COL=FILE."
    )
