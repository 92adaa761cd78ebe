"""Limitations drawn from the data, the goal and what the export withholds."""

from ...core.registry import METRICS
from ...disclosure import MIN_CELL_SIZE, ExportData
from ...terminology import translate_terms
from ..elements.formats import format_interval, format_percent
from ..provenance import describe_provenance
from . import goal_text, group_text, privacy
from .group_text import format_names

# The customary minimum number of each outcome for a validation study.
_MIN_CASES = 100
_LOW_COVERAGE = 0.95


def list_warnings(data: ExportData) -> dict[str, str]:
    """Return, by heading, what every export must state beside its headline figures."""
    statements = goal_text.describe_unmet_requirements(data)
    if warnings := dict.fromkeys(notice.text for notice in data.notices if notice.warning):
        statements["Data warning" + "s" * (len(warnings) > 1)] = " ".join(warnings)
    return statements


def list_preparation_steps(data: ExportData) -> list[str]:
    """Return what was derived or left out when the data was read."""
    return list(dict.fromkeys(notice.text for notice in data.notices if not notice.warning))


def list_limitations(data: ExportData) -> dict[str, str]:
    """Return the limitations by heading, in descending order of severity."""
    limitations = list_warnings(data) | _list_case_limitations(data)
    if data.provenance.is_untested:
        is_unknown = data.provenance.status == "unchecked"
        verb = "may not have" if is_unknown else "has not"
        heading = f"The threshold {verb} been tested on new data"
        limitations[heading] = describe_provenance(data.provenance)
    flow = data.current.flow
    if flow.coverage < _LOW_COVERAGE:
        limitations["Rows were left out"] = (
            f"The figures rest on {format_percent(flow.coverage)} of the rows read. "
            f"The other {flow.rows_read - flow.rows_used:,} may differ from them."
        )
    limitations |= privacy.describe_omissions(data.omissions) | _list_group_limitations(data)
    if data.no_calibration:
        limitations["Calibration was not assessed"] = data.no_calibration
    if flow.patients_used is None:
        limitations["Rows are taken to be different people"] = (
            "No patient identifier was used. If a person appears more than once, the intervals "
            "are too narrow."
        )
    if data.settings.practice.prevalence is not None:
        limitations["Local figures are projections"] = translate_terms(
            "They assume that recall and specificity stay the same at the local prevalence."
        )
    limitations["One set of data"] = (
        "Performance can change with the population, the setting and time. The outcomes are taken "
        "as correct."
    )
    if not any(notice.kind == "training_rows" for notice in data.notices):
        limitations["Overlap with training data was not checked"] = (
            "A model looks better than it is on rows that it was trained on."
        )
    return limitations


def _list_case_limitations(data: ExportData) -> dict[str, str]:
    if data.class_totals is None:
        return {}
    limitations = {}
    if data.estimates["auroc"].high < 0.5:
        limitations["The scores look reversed"] = (
            "They rank negative cases above positive ones. Check the positive label and the "
            "direction of the scores."
        )
    for kind, name in (("positive", "recall"), ("negative", "specificity")):
        count, estimate = data.class_totals[kind], data.estimates.get(name)
        if not count:
            limitations[f"No {kind} cases"] = f"{METRICS[name].label} cannot be measured."
        elif count < _MIN_CASES:
            uncertainty = "is uncertain"
            if estimate is not None:
                uncertainty = f"could lie anywhere from {format_interval(estimate, 'percent')}"
            limitations[f"Few {kind} cases"] = (
                f"With only {count:,}, {translate_terms(name)} {uncertainty}."
            )
    return limitations


def _list_group_limitations(data: ExportData) -> dict[str, str]:
    attributes = data.attributes
    if not attributes:
        return {"Fairness was not assessed": group_text.explain_no_groups(data)}
    limitations = {}
    if names := format_names(a.name for a in attributes if a.verdict == "outside"):
        heading = "The model treats some groups differently"
        limitations[heading] = f"Gaps by {names} lie outside tolerance."
    if names := format_names(a.name for a in attributes if a.verdict == "uncertain"):
        limitations["Some gaps are uncertain"] = (
            f"The data cannot tell whether every gap by {names} is within tolerance. That is no "
            "evidence of fairness."
        )
    if names := format_names(a.name for a in attributes if a.has_unnamed):
        limitations["Some groups are too small to judge"] = (
            f"By {names}, at least one group has fewer than {MIN_CELL_SIZE} people. Nothing is "
            "known of how the model serves them."
        )
    if withheld := [a.name for a in attributes if any(p.withheld for p in a.parts.values())]:
        limitations["Some subgroup figures are withheld"] = (
            f"By {format_names(withheld)}, some counts are too small to share or to judge well."
        )
    return limitations
