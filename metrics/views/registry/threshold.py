"""The decision rule, its origin and its rationale."""

from collections.abc import Iterator
from typing import Any

from ...dataset.analysis import Analysis
from ...dataset.locking import get_provenance
from .. import wording
from ..blocks import Block, Heading, Labelled
from ..provenance import describe_provenance, get_origin_label, get_provenance_label
from ..view import Query, Section, View
lazy from ...disclosure import ExportData
lazy from ..elements.markup import div
lazy from ..report import caveats, goal_text, layout
lazy from ..threshold_selection.goals import capitalize_first
lazy from ..threshold_selection.pins import build_pins_card
lazy from ..threshold_selection.tables import build_verdict_badge
lazy from ..threshold_selection.zones import build_zones_card


def describe_threshold(analysis: Analysis) -> str:
    """Return the rule of the model in view, with its origin and rationale."""
    threshold, predictions = analysis.threshold, analysis.model_scores
    rule = wording.describe_rule(predictions, threshold.value)
    if predictions.scale != "binary":
        origin = get_origin_label(get_provenance(analysis)).lower()
        rule += f" ({origin}{', locked' if threshold.locked else ''})"
    return f"{rule}. {threshold.rationale}".strip()


def _serialize_decision(query: Query) -> dict[str, Any]:
    analysis = query.analysis
    threshold, provenance = analysis.threshold, get_provenance(analysis)
    return {
        "threshold": threshold.value,
        "rule": wording.describe_rule(analysis.model_scores, threshold.value),
        "origin": threshold.origin,
        "provenance": {"status": provenance.status, "text": describe_provenance(provenance)},
        "rationale": threshold.rationale,
        "locked": threshold.locked,
        "scale": analysis.model_scores.scale,
    }


def _describe_decision(query: Query) -> Iterator[Block]:
    yield Heading(query.analysis.model, 2)
    yield describe_threshold(query.analysis)
    provenance = get_provenance(query.analysis)
    if provenance.status not in ("built_in", "start", "same"):
        yield describe_provenance(provenance)


def _export_decision(data: ExportData) -> Iterator[Block]:
    yield Heading("Decision threshold", 2)
    rule = wording.describe_rule(data.current.scale, data.current.threshold)
    yield f"{rule}. {describe_provenance(data.provenance)}"
    if data.model in data.omissions.rounded_thresholds:
        yield goal_text.ROUNDED
    if data.rationale:
        yield f"Rationale: {data.rationale}"
    for heading, text in caveats.list_warnings(data).items():
        yield Labelled(f"{heading}.", text)


def _build_section(data: ExportData) -> list[Any]:
    scale = data.current.scale
    rule = [wording.describe_rule(scale, data.current.threshold) + "."]
    rule += ["It is locked against changes."] * data.is_locked
    rule += [goal_text.ROUNDED] * (data.model in data.omissions.rounded_thresholds)
    origin = [describe_provenance(data.provenance), *goal_text.describe_stability(data)]
    requirements = (
        [capitalize_first(text), " ", "(not confirmed)" if ok is None else build_verdict_badge(ok)]
        for text, ok in goal_text.list_requirements(data).items()
    )
    facts = {
        "Rule": " ".join(rule),
        "Rationale": div("rp-typed", data.rationale or goal_text.NO_RATIONALE),
        get_provenance_label(data.provenance): " ".join(origin),
        "Requirements": layout.build_bullets(requirements),
    }
    points = ({"This threshold": data.operating_point} if data.operating_point else {}) | data.pins
    scales = {name: model.scale for name, model in data.models.items()}
    return [
        layout.build_facts(facts),
        build_pins_card(points, scales, data.model, data.settings) if data.pins else None,
        data.zones and build_zones_card(data.zones, scale),
        layout.build_note(goal_text.OMITTED_THRESHOLDS) if data.has_omitted_thresholds else None,
    ]


VIEW = View(
    name="threshold",
    needs_outcomes=False,
    title="The threshold",
    serialize=_serialize_decision,
    describe=_describe_decision,
    export=_export_decision,
    section=Section(fixed=_build_section),
)
