"""The decisions of the disclosure step: what one export publishes, and what it withholds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ..core.arrays import Array
from ..dataset.analysis import Analysis
from ..dataset.threshold_grid import compute_slider_stops
from ..settings import ReportOptions
from . import models
from .grid import (
    Grid,
    build_grid,
    is_individual_score,
    is_near_band_edge,
    reveals_score,
    round_threshold,
    select_stops,
)
from .people import MIN_CELL_SIZE
from .subgroups import ExportAttribute, build_attributes
from .weighted_sums import mark_exposed_entries

type WithholdingReason = Literal[
    "few_people", "few_on_one_side", "band_edge", "weighted_sums", "differencing"
]


@dataclass(frozen=True, kw_only=True)
class Omissions:
    """What an export changes or leaves out, apart from groups' counts."""

    # By model, why its four counts are withheld.
    counts: dict[str, WithholdingReason]
    # The models that have "few_people" at some sampling weight, although they scored more.
    rare_weights: tuple[str, ...] = ()
    # The models whose paired differences at the thresholds are withheld.
    paired_counts: tuple[str, ...] = ()
    # The models whose threshold is written more roundly than it was set.
    rounded_thresholds: tuple[str, ...] = ()
    # The models that are evaluated without a few people whom another model did not score.
    aligned_models: tuple[str, ...] = ()
    unconfirmed_groups: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class DisclosurePlan:
    """Holds rows, so it is for the disclosure step and the app, never for export code."""

    # With the rows and thresholds that the export uses.
    analysis: Analysis
    omissions: Omissions
    # For the selected model, which is the only one that has a grid.
    grid: Grid
    attributes: tuple[ExportAttribute, ...]
    # The other blocks of the selected model's entries whose outcomes are published.
    partitions: Sequence[Array] = ()

    @property
    def states_individual_score(self) -> bool:
        """Whether a threshold that could not be rounded equals the score of a few people."""
        views = self.analysis.get_model_analyses().values()
        return any(is_individual_score(v.predictions.ranking, v.threshold.value) for v in views)


def plan_disclosure(analysis: Analysis) -> DisclosurePlan:
    """Apply the rules of docs/safe-exports.md, unless the settings ask for full detail."""
    build = _plan_full_detail if analysis.settings.report.full_detail else _plan_protected
    return get_or_compute(analysis, "plan", lambda: build(analysis))


def get_or_compute[T](analysis: Analysis, name: str, compute: Callable[[], T]) -> T:
    """Cache a result until a setting changes, other than the report's text and layout."""
    settings = analysis.settings
    report = ReportOptions(full_detail=settings.report.full_detail)
    thresholds = {m: replace(t, rationale="") for m, t in settings.thresholds.items()}
    numeric_settings = replace(settings, report=report, thresholds=thresholds)
    inputs = numeric_settings, analysis.dataset.selection, analysis.dataset.notices
    # `max_size=1` releases the result for earlier settings, which can hold a copy of the rows.
    kind = name, settings.report.full_detail
    return analysis.predictions.cache.get_or_compute(kind, compute, *inputs, max_size=1)


def _plan_full_detail(analysis: Analysis) -> DisclosurePlan:
    marks, groups = compute_slider_stops(analysis.predictions), list(analysis.dataset.cohort.groups)
    stops = np.union1d(marks, [analysis.threshold.value, *_list_requested_stops(analysis)])
    grid = Grid(marks=marks, stops=stops, edges=stops, histogram_edges=marks)
    attributes = build_attributes(analysis, groups, protect=False, partitions=())
    return DisclosurePlan(
        analysis=analysis, omissions=Omissions(counts={}), grid=grid, attributes=attributes
    )


def _plan_protected(original: Analysis) -> DisclosurePlan:
    analysis = replace(round_thresholds(original), dataset=models.align_models(original.dataset))
    dataset, views, model = analysis.dataset, analysis.get_model_analyses(), analysis.model
    cohort, predictions, threshold = dataset.cohort, analysis.predictions, analysis.threshold.value

    flags = {name: models.partition_by_flag(view) for name, view in views.items()}
    withheld: dict[str, WithholdingReason] = {
        name: "few_people" if view.predictions.cohort.people < MIN_CELL_SIZE else "few_on_one_side"
        for name, view in views.items()
        if models.has_small_block(cohort, flags[name])
    }
    for name, view in views.items():
        if is_near_band_edge(view.predictions.ranking, view.threshold.value):
            withheld.setdefault(name, "band_edge")
        if cohort.design.is_weighted and mark_exposed_entries(cohort, flags[name]).any():
            withheld.setdefault(name, "weighted_sums")
    rare_weights = tuple(
        name
        for name, reason in withheld.items()
        if reason != "few_people" and mark_exposed_entries(cohort, np.sign(flags[name])).any()
    )
    withheld |= dict.fromkeys(rare_weights, "few_people")
    others = [name for name in views if name != model and name not in withheld]
    # Paired differences publish the joint table of two models' flags.
    joints = {name: 3 * flags[model] + flags[name] for name in others if model not in withheld}

    # Thin the stops so that the other models' counts are publishable, before any outcome is read.
    candidates = [*(flags[name] for name in others), *joints.values()]
    candidates = [other for other in candidates if not models.has_small_block(cohort, other)]
    if model not in withheld:
        isolate = partial(models.find_isolated_cells, cohort, flags[model])
        candidates = [partition for partition in candidates if not isolate(partition).any()]
    # An isotonic mapping can be exported only with a stop at each step, so those take precedence.
    if step_stops := models.list_step_stops(analysis):
        steps = models.partition_by_stops(analysis, np.array([threshold, *step_stops]))
        candidates = [
            c for c in candidates if not models.find_isolated_cells(cohort, steps, c).any()
        ]
    stops = select_stops(predictions, threshold, [*step_stops, *_list_requested_stops(analysis)])
    if model in withheld:
        stops = stops[stops != threshold]
    stops = models.thin_stops(analysis, stops, candidates)

    published: list[Array] = [models.partition_by_stops(analysis, stops)]
    for name in others:
        if models.is_publishable(cohort, flags[name], published):
            published.append(flags[name])
        else:
            withheld[name] = "differencing"
    unpaired = [name for name in views if name != model]
    for name, joint in joints.items():
        if name not in withheld and models.is_publishable(cohort, joint, published):
            published.append(joint)
            unpaired.remove(name)

    columns = dict.fromkeys([*cohort.groups, dataset.selection.site or ""])
    unconfirmed = tuple(name for name in columns if name in dataset.selection.unconfirmed_groups)
    scored = slice(None) if predictions.scored is None else predictions.scored
    rounded = tuple(m for m in views if views[m].threshold != original.select_model(m).threshold)
    aligned = tuple(m for m in views if dataset.models[m] is not original.dataset.models[m])
    confirmed = [name for name in cohort.groups if name not in unconfirmed]
    partitions = None if model in withheld else [partition[scored] for partition in published]
    return DisclosurePlan(
        analysis=analysis,
        omissions=Omissions(
            counts=withheld,
            rare_weights=rare_weights,
            paired_counts=tuple(unpaired),
            rounded_thresholds=rounded,
            aligned_models=aligned,
            unconfirmed_groups=unconfirmed,
        ),
        grid=build_grid(predictions, threshold, stops),
        attributes=build_attributes(analysis, confirmed, protect=True, partitions=partitions),
        partitions=partitions or (),
    )


def round_thresholds(analysis: Analysis) -> Analysis:
    """Replace each threshold that discloses a score with a rounder one that flags the same rows."""
    views = analysis.get_model_analyses()
    # A recalibrated model that follows its source must follow the rounded threshold.
    stored = analysis.settings.thresholds
    views = {name: v for name, v in views.items() if name in stored or not v.predictions.source}
    thresholds = {name: view.threshold for name, view in views.items()}
    # A threshold that is shared between models discloses the score through each of them.
    revealing = (view for view in views.values() if reveals_score(view.predictions, view.threshold))
    disclosing = {view.threshold.value for view in revealing}
    for name, view in views.items():
        if view.threshold.value in disclosing:
            value = round_threshold(view.predictions.ranking, view.threshold.value)
            thresholds[name] = replace(view.threshold, value=value)
    settings = replace(analysis.settings, model=analysis.model, thresholds=thresholds)
    for name, view in replace(analysis, settings=settings).get_model_analyses().items():
        # An isotonic risk is the share of positives in a step, which may not fit this grid.
        if name != analysis.model and view.predictions.source and models.list_step_stops(view):
            value = round_threshold(view.predictions.ranking, view.threshold.value)
            settings = settings.with_threshold(name, replace(view.threshold, value=value))
    return replace(analysis, settings=settings)


def _list_requested_stops(analysis: Analysis) -> list[float]:
    zone = analysis.settings.grey_zones.get(analysis.model)
    pins = [pin.value for pin in analysis.settings.pins if pin.model == analysis.model]
    return [zone.rule_out, zone.rule_in, *pins] if zone else pins
