"""Calls of the statistical functions on the selected model of an `Analysis`."""

from metrics.analyses import threshold_selection, workload
from metrics.analyses.comparison import comparison, standings
from metrics.analyses.fairness import attribute, overview, what_if


def _bind_predictions(function):
    return lambda analysis, *args, **options: function(
        analysis.predictions, analysis.settings, *args, **options
    )


def _bind_dataset(function):
    return lambda analysis, *args, **options: function(
        analysis.dataset, analysis.settings, *args, **options
    )


def _bind_criteria(function):
    return lambda analysis, goal=None, **options: function(
        analysis.predictions, analysis.get_criteria(goal or analysis.settings.goal), **options
    )


audit_attribute = _bind_predictions(attribute.audit_attribute)
build_audit = _bind_predictions(attribute.build_audit)
compute_overview = _bind_predictions(overview.compute_overview)
compute_survey = _bind_predictions(overview.compute_survey)
equalise_rate = _bind_predictions(what_if.equalise_rate)
compare_all = _bind_dataset(comparison.compare_all)
compare_models = _bind_dataset(comparison.compare_models)
compute_pinned_points = _bind_dataset(threshold_selection.compute_pinned_points)
compute_standings = _bind_dataset(standings.compute_standings)
compute_stability = _bind_criteria(threshold_selection.compute_stability)
select_threshold = _bind_criteria(threshold_selection.select_threshold)
suggest_grey_zone = _bind_criteria(threshold_selection.suggest_grey_zone)


def check_constraint(analysis, text):
    constraint = threshold_selection.parse_constraint(text)
    counts = analysis.compute_counts()
    return threshold_selection.check_constraint(counts, constraint, analysis.criteria)


def compute_retest(analysis, new_data):
    return threshold_selection.compute_retest(
        analysis.dataset, analysis.model, new_data, analysis.threshold, analysis.criteria
    )


def compute_workload(analysis):
    counts, practice = analysis.compute_counts(), analysis.settings.practice
    return workload.project_workload(counts, practice, analysis.methods)


def compute_zones(analysis, limits):
    return threshold_selection.compute_zones(analysis.predictions, limits, analysis.methods)
