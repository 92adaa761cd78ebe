"""The exportable results of an analysis, as one value that holds no rows."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property, partial
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from ..analyses.calibration import summary
from ..analyses.comparison.comparison import Comparison, compare_models
from ..analyses.comparison.joint import Switch
from ..analyses.comparison.pair import pair_predictions
from ..analyses.cost import Footprint, compute_footprints
from ..analyses.fairness.attribute import build_audit
from ..analyses.fairness.gaps import Audit
from ..analyses.grouped import Groups
from ..analyses.net_benefit import compute_net_benefit
from ..analyses.threshold_selection import (
    Choice,
    OperatingPoint,
    Stability,
    Zones,
    compute_operating_point,
    compute_pinned_points,
    compute_zones,
)
from ..core.areas import AREAS
from ..core.arrays import Array
from ..core.cohort import Cohort
from ..core.counts import Counts
from ..core.downsampling import select_curve_thresholds
from ..core.estimate import Estimate
from ..core.ranking import Ranking
from ..core.registry import METRICS
from ..core.stays import Stays
from ..dataset.analysis import Analysis
from ..dataset.dataset import Flow, Notice
from ..dataset.locking import Provenance, get_provenance
from ..dataset.predictions import ScoreScale
from ..errors import InputError
from ..settings import Methods, Selection, Settings
from .goals import GoalResult, evaluate_goal, summarize_search
from .grid import Grid
from .people import MIN_CELL_SIZE
from .plan import DisclosurePlan, Omissions, get_or_compute, plan_disclosure
from .smoothing import fit_binormal_curve
from .subgroups import ExportAttribute

TOO_FEW_FOR_RISKS = f"Calibration is withheld, since there are fewer than {MIN_CELL_SIZE} people."
# These notices describe outcomes. The report derives its own from the figures that it may show.
_OUTCOME_NOTICES = ("one_class", "few_cases", "reversed")


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelSummary:
    scale: ScoreScale
    threshold: float
    # Without row numbers.
    flow: Flow
    # At the threshold. None if withheld.
    counts: Counts | None
    # Tables to draw beside other models' curves: smoothed, unless the export has full detail.
    comparison_curve: Counts | None


@dataclass(frozen=True, eq=False, kw_only=True)
class ExportData:
    """The only input of the report, the model card, and the exported tables and charts."""

    # Without thresholds, pins, reference groups or withheld filter values.
    settings: Settings
    omissions: Omissions
    # Empty if withheld: a file can be named after a patient.
    data_name: str
    digest: str
    withheld_filters: tuple[str, ...]
    # Each `text` is the notice's `export_text`.
    notices: tuple[Notice, ...]
    models: dict[str, ModelSummary]
    comparisons: tuple[Comparison, ...]
    footprints: dict[str, Footprint]

    # The remaining fields describe the selected model, which this names.
    model: str
    rationale: str
    is_locked: bool
    provenance: Provenance
    goal: GoalResult | None
    search: tuple[Choice, Stability] | None
    # The numbers of positive and negative units. None with fewer than `MIN_CELL_SIZE` people.
    class_totals: dict[str, int] | None
    # Kish's sample size. None without sampling weights, or with `class_totals` withheld.
    effective_size: float | None
    # Every metric that is not withheld, by its name in the registry.
    estimates: dict[str, Estimate]
    grid: Grid
    stop_counts: Counts
    histogram_counts: Counts
    # From flagging nobody to flagging everybody.
    curve_counts: Counts | None
    # Why there are no calibration figures, or None when there are.
    no_calibration: str | None
    calibration_plot: summary.CalibrationPlotData | None
    # Units with a risk of exactly 0 or 1. Zero unless the export has full detail.
    certain_count: int
    operating_point: OperatingPoint | None
    pins: dict[str, OperatingPoint]
    zones: Zones | None
    has_omitted_thresholds: bool
    attributes: tuple[ExportAttribute, ...]
    selected_attribute: str | None
    # By attribute, every group at every stop. Empty unless the export has full detail.
    stop_audits: dict[str, Audit]
    # By name, the value that each applicable view's `disclose` returned, unless that was None.
    view_data: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_protected(self) -> bool:
        return not self.settings.report.full_detail

    @property
    def methods(self) -> Methods:
        return self.settings.methods

    @property
    def current(self) -> ModelSummary:
        """The selected model."""
        return self.models[self.model]


@dataclass(frozen=True, eq=False, kw_only=True)
class _GroupSizes(Groups):
    """The names and sizes of groups whose tables are already counted. `members` is empty."""

    size_by_name: dict[str, int]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.size_by_name)

    @cached_property
    def sizes(self) -> Array:
        return np.array(list(self.size_by_name.values()))


def build_export_data(
    analysis: Analysis,
    public_names: Collection[str] = (),
    disclosers: Mapping[str, Callable[[DisclosurePlan], Any]] = frozendict(),
) -> ExportData:
    """Apply the disclosure rules to `analysis`. A data name in `public_names` is not withheld."""
    data = get_or_compute(analysis, "data", lambda: _assemble_data(plan_disclosure(analysis)))
    view_data = {
        view: get_or_compute(analysis, f"view {view}", partial(_run_discloser, disclose, analysis))
        for view, disclose in disclosers.items()
    }
    name = analysis.dataset.name
    return replace(
        data,
        view_data={view: value for view, value in view_data.items() if value is not None},
        settings=replace(data.settings, report=analysis.settings.report),
        rationale=analysis.threshold.rationale,
        # PureWindowsPath removes directories with either separator.
        data_name=""
        if data.is_protected and name not in public_names
        else PureWindowsPath(name).name,
    )


def _run_discloser(disclose: Callable[[DisclosurePlan], Any], analysis: Analysis) -> Any:
    """Return the value of `disclose`. Raise `TypeError` if it refers to a container of rows."""
    value = disclose(plan_disclosure(analysis))
    pending = [value]
    while pending:
        node = pending.pop()
        if isinstance(node, Cohort | Ranking | Stays):
            raise TypeError(f"`disclose` must return no rows; its value holds {type(node)}.")
        if is_dataclass(node):
            pending += [getattr(node, entry.name) for entry in fields(node)]
        elif isinstance(node, Mapping | list | tuple):
            pending += node.values() if isinstance(node, Mapping) else node
    return value


def _assemble_data(plan: DisclosurePlan) -> ExportData:
    analysis, grid = plan.analysis, plan.grid
    settings, predictions, dataset = analysis.settings, analysis.predictions, analysis.dataset
    is_protected, provenance = not settings.report.full_detail, get_provenance(analysis)
    has_counts = analysis.model not in plan.omissions.counts
    has_few_people = plan.omissions.counts.get(analysis.model) == "few_people"
    no_calibration = (
        TOO_FEW_FOR_RISKS if has_few_people else summary.explain_non_risk_scores(predictions)
    )
    selection, withheld_filters = redact_selection(dataset.selection, is_protected, has_few_people)
    counts, pins, grey_zone = analysis.compute_counts(), _select_pins(plan), _select_zones(plan)
    plot, certain_count, search, point = None, 0, None, None
    # Out-of-fold risks order people differently, so their bins could be subtracted from the grid.
    if not (no_calibration or (is_protected and predictions.out_of_fold)):
        edges = grid.edges if is_protected else None
        plot = summary.compute_calibration_plot(predictions, analysis.methods, edges)
        certain_count = 0 if is_protected else summary.count_certain_risks(predictions)
    if has_counts:
        criteria = analysis.get_criteria(None)
        point = compute_operating_point(predictions, analysis.threshold.value, criteria)
        if provenance.status == "same" and provenance.is_from_goal:
            search = summarize_search(analysis, grid.marks if is_protected else None)
    class_totals = {
        "positive": int(counts.observed.positives),
        "negative": int(counts.observed.negatives),
    }
    has_omitted_pins = len(pins) < sum(pin.model in dataset.models for pin in settings.pins)
    has_omitted_zone = grey_zone is None and analysis.model in settings.grey_zones
    return ExportData(
        settings=Settings(
            selection=selection,
            methods=settings.methods,
            fairness=replace(settings.fairness, references={}),
            practice=settings.practice,
            co2e_per_kwh=settings.co2e_per_kwh,
            report=settings.report,
            terms=settings.terms,
        ),
        omissions=plan.omissions,
        data_name="",
        digest=dataset.digest,
        withheld_filters=withheld_filters,
        notices=tuple(
            replace(notice, text=notice.export_text)
            for notice in dataset.notices
            if notice.export_text and notice.kind not in _OUTCOME_NOTICES and not has_few_people
        ),
        models={name: _summarize_model(plan, name) for name in dataset.models},
        comparisons=_compare_models(plan),
        footprints=compute_footprints(dataset, settings),
        model=analysis.model,
        rationale="",
        is_locked=analysis.threshold.locked,
        provenance=provenance,
        goal=evaluate_goal(analysis, is_withheld=not has_counts),
        search=search,
        class_totals=None if has_few_people else class_totals,
        estimates={} if has_few_people else _collect_estimates(analysis, has_counts),
        effective_size=float(counts.compute_kish_size())
        if counts.weighting and not has_few_people
        else None,
        grid=grid,
        stop_counts=predictions.ranking.compute_counts(grid.stops),
        histogram_counts=predictions.ranking.compute_counts(grid.histogram_edges, clustered=False),
        curve_counts=_count_curve(analysis, grid.stops if is_protected else None),
        no_calibration=no_calibration,
        calibration_plot=plot,
        certain_count=certain_count,
        operating_point=point,
        pins=pins,
        zones=grey_zone,
        has_omitted_thresholds=is_protected and (has_omitted_pins or has_omitted_zone),
        attributes=plan.attributes,
        selected_attribute=analysis.attribute,
        stop_audits={} if is_protected else _audit_stops(analysis, grid.stops),
    )


def redact_selection(
    selection: Selection, is_protected: bool, has_few_people: bool
) -> tuple[Selection, tuple[str, ...]]:
    """Return the fields that exports print, and the columns whose filter values are withheld.

    A single value or a bound describes everyone in the sample. One of several values, or an
    excluded one, may be one person's.
    """
    is_general = [(name, len(values) == 1) for name, values in selection.filters.items() if values]
    is_general += [
        (condition.column, condition.operator != "!=") for condition in selection.conditions
    ]
    withheld = dict.fromkeys(
        name for name, is_safe in is_general if is_protected and (has_few_people or not is_safe)
    )
    redacted = Selection(
        label=selection.label,
        positive=selection.positive,
        other_positives=selection.other_positives,
        unit=selection.unit,
        weight=selection.weight,
        review_strata=selection.review_strata,
        score_roll_up=selection.score_roll_up,
        label_roll_up=selection.label_roll_up,
        date_order=selection.date_order,
        horizon=selection.horizon,
        min_lead=selection.min_lead,
        snooze=selection.snooze,
        filters={name: kept for name, kept in selection.filters.items() if name not in withheld},
        conditions=tuple(
            condition for condition in selection.conditions if condition.column not in withheld
        ),
    )
    return redacted, tuple(withheld)


def _collect_estimates(analysis: Analysis, has_counts: bool) -> dict[str, Estimate]:
    predictions, estimates = analysis.predictions, analysis.compute_estimates()
    if not has_counts:
        estimates = {"prevalence": estimates["prevalence"]}
    estimates |= analysis.compute_areas()
    if predictions.is_risk:
        estimates |= summary.compute_calibration_summary(predictions, analysis.methods)
        if has_counts:
            estimates["net_benefit"] = compute_net_benefit(predictions, analysis.settings)
    return estimates


def _count_curve(analysis: Analysis, stops: Array | None) -> Counts | None:
    """Return the tables at `stops` and at both ends, or along the whole curve for None."""
    ranking = analysis.predictions.ranking
    if stops is None:
        return ranking.compute_oriented_counts(select_curve_thresholds(ranking))
    if not len(stops):
        return None
    oriented = np.sort(ranking.orient_thresholds(stops))[::-1]
    return ranking.compute_oriented_counts(np.r_[np.inf, oriented, -np.inf].astype(oriented.dtype))


def _summarize_model(plan: DisclosurePlan, name: str) -> ModelSummary:
    view = plan.analysis.select_model(name)
    predictions, counts = view.predictions, view.compute_counts()
    reason = plan.omissions.counts.get(name)
    # A curve gives the class totals, so they must already follow from published counts.
    current = plan.analysis.predictions
    has_same_rows = counts.observed.total == current.cohort.size and (
        predictions is current
        or pair_predictions(current, predictions).cohort.size == counts.observed.total
    )
    has_known_totals = reason is None or (reason != "few_people" and has_same_rows)
    curve = None
    if len(view.dataset.models) > 1 and predictions.scale != "binary":
        if view.settings.report.full_detail:
            curve = _count_curve(view, None)
        elif has_known_totals and counts.positives and counts.negatives:
            curve = fit_binormal_curve(predictions.ranking)
    exclusions = (
        replace(exclusion, row_numbers=np.empty(0, int)) for exclusion in view.flow.exclusions
    )
    is_reversed = predictions.lower_is_positive
    return ModelSummary(
        scale=ScoreScale(name=name, scale=predictions.scale, lower_is_positive=is_reversed),
        threshold=view.threshold.value,
        flow=replace(view.flow, exclusions=tuple(exclusions)),
        counts=None if reason else counts,
        comparison_curve=curve,
    )


def _compare_models(plan: DisclosurePlan) -> tuple[Comparison, ...]:
    """Compare the selected model with each other one, at their own thresholds."""
    analysis, comparisons = plan.analysis, []
    min_person_count = 1 if analysis.settings.report.full_detail else MIN_CELL_SIZE
    for name, other in analysis.dataset.models.items():
        if name == analysis.model:
            continue
        if pair_predictions(analysis.predictions, other).cohort.people < min_person_count:
            continue
        comparison = compare_models(analysis.dataset, analysis.settings, analysis.model, name)
        comparison = replace(comparison, switch_by_group={})
        if name in plan.omissions.paired_counts:
            first, second = (
                replace(side, counts={}, values={area: side.values[area] for area in AREAS})
                for side in comparison.sides
            )
            area_differences = {k: v for k, v in comparison.differences.items() if k not in METRICS}
            no_switch = Switch.from_cells(np.zeros(8))
            comparison = replace(
                comparison, sides=(first, second), differences=area_differences, switch=no_switch
            )
        comparisons.append(comparison)
    return tuple(comparisons)


def _select_pins(plan: DisclosurePlan) -> dict[str, OperatingPoint]:
    """Return the pins at thresholds whose counts the export publishes anyway."""
    analysis = plan.analysis
    stops = {
        name: [view.threshold.value]
        for name, view in analysis.get_model_analyses().items()
        if name not in plan.omissions.counts
    } | {analysis.model: plan.grid.stops.tolist()}
    settings = analysis.settings
    pins = tuple(
        pin
        for pin in settings.pins
        if pin.model in stops and (settings.report.full_detail or pin.value in stops[pin.model])
    )
    return compute_pinned_points(analysis.dataset, replace(settings, pins=pins))


def _select_zones(plan: DisclosurePlan) -> Zones | None:
    """Return the grey zone if it is valid and both of its thresholds are stops."""
    limits = plan.analysis.settings.grey_zones.get(plan.analysis.model)
    if limits and np.isin([limits.rule_out, limits.rule_in], plan.grid.stops).all():
        with suppress(InputError):
            return compute_zones(plan.analysis.predictions, limits, plan.analysis.methods)
    return None


def _audit_stops(analysis: Analysis, stops: Array) -> dict[str, Audit]:
    audits = {}
    for name in analysis.dataset.cohort.groups:
        audit = build_audit(analysis.predictions, analysis.settings, stops, name)
        sizes = dict(zip(audit.groups.names, audit.groups.sizes.tolist(), strict=True))
        groups = _GroupSizes(attribute=name, members={}, size_by_name=sizes)
        audits[name] = Audit(groups, audit.counts, audit.fairness, audit.methods)
    return audits
