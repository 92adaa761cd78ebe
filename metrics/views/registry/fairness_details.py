"""Per-group thresholds, per-group metrics, and the thresholds that are within tolerance."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...analyses.fairness.attribute import (
    AttributeResult,
    Gap,
    GroupResult,
    audit_attribute,
    build_audit,
)
from ...analyses.fairness.measures import MEASURES, get_tolerance_range
from ...analyses.fairness.ranges import check_rules, find_ranges
from ...analyses.fairness.what_if import GroupThreshold, Outcome, WhatIf, equalise_rate
from ...core.counts import CELLS
from ...dataset.analysis import Analysis
from ...dataset.threshold_grid import compute_slider_stops
from ...settings import Fairness
from ..blocks import Block, EstimateCell, Heading, Table
from ..elements import formats
from ..serialization import serialize_estimate
from ..view import Query, View
from .common import RATES, build_cells, build_rate_table, get_label
from .fairness import list_attributes

type Ranges = dict[str, list[tuple[float, float]]]


def compute_fair_ranges(analysis: Analysis, attribute: str | None) -> Ranges:
    stops = compute_slider_stops(analysis.predictions)
    audit = build_audit(analysis.predictions, analysis.settings, stops, attribute)
    rules = {name: [name] for name in MEASURES} | {"all": list(MEASURES)}
    return {name: find_ranges(stops, check_rules(audit, rule)) for name, rule in rules.items()}


def _compute_what_ifs(query: Query) -> dict[str, WhatIf]:
    analysis = query.analysis
    if not query.what_if or analysis.predictions.scale == "binary":
        return {}
    # With no group column, None makes equalise_rate raise the error that says so.
    results = (
        equalise_rate(analysis.predictions, analysis.settings, query.what_if, column)
        for column in list(list_attributes(analysis).values()) or [None]
    )
    return {result.attribute: result for result in results}


def _describe_what_ifs(query: Query) -> Iterator[Block]:
    for attribute, what_if in _compute_what_ifs(query).items():
        rate, label = what_if.rate, get_label(what_if.rate)
        yield Heading(f"What if each group of {attribute} had its own threshold")
        rows = [
            (
                name,
                formats.format_threshold(group.threshold),
                *(EstimateCell(outcome.estimates[rate]) for outcome in (group.before, group.after)),
            )
            for name, group in what_if.groups.items()
        ]
        yield Table(("Group", "Threshold", f"{label} before", f"{label} after"), rows)
        before, after = build_cells(what_if.before.estimates), build_cells(what_if.after.estimates)
        yield build_rate_table({"Overall before": before, "After": after})


def _audit_attributes(analysis: Analysis) -> dict[str, AttributeResult]:
    return {
        name: audit_attribute(analysis.predictions, analysis.settings, column)
        for name, column in list_attributes(analysis).items()
    }


def _serialize_groups(query: Query) -> dict[str, Any]:
    fairness = query.analysis.settings.fairness
    attributes = {
        attribute: {
            "reference": audit.reference,
            "most_favoured": fairness.most_favoured,
            "groups": {
                name: _serialize_group(name, g, fairness) for name, g in audit.groups.items()
            },
        }
        for attribute, audit in _audit_attributes(query.analysis).items()
    }
    return {"fairness": attributes}


def _serialize_group(name: str, group: GroupResult, fairness: Fairness) -> dict[str, Any]:
    node = {"size": group.size, "counts": group.counts, "metrics": group.estimates}
    for measure in MEASURES:
        gap = group.gaps.get(measure) or _build_reference_gap(name, group, measure, fairness)
        node[measure] = serialize_estimate(gap.estimate) | {
            "reference": gap.reference,
            "tolerated": gap.tolerated,
            "verdict": gap.verdict,
            "beyond_tolerance": gap.beyond_tolerance,
            "more_needed": gap.more_needed,
        }
    return node


def _build_reference_gap(name: str, group: GroupResult, measure: str, fairness: Fairness) -> Gap:
    """Return the reference group's gap to itself, so that every group has every measure."""
    rates = [group.estimates[rate] for rate in MEASURES[measure].rates]
    reason = next((rate.reason for rate in rates if rate.reason), None)
    if MEASURES[measure].is_ratio and rates[0].value == 0:
        reason = "The reference group has nobody flagged."
    value = math.nan if reason else float(MEASURES[measure].is_ratio)
    return Gap(
        estimate=replace(
            rates[0], value=value, low=value, high=value, method="is the reference", reason=reason
        ),
        reference=name,
        tolerated=get_tolerance_range(measure, fairness),
        verdict="uncertain" if reason else "within",
        beyond_tolerance=False,
        more_needed=None,
    )


def _describe_groups(query: Query) -> Iterator[Block]:
    if not query.includes_detail("groups"):
        return
    names = ("prevalence", *RATES, "auroc")
    for attribute, audit in _audit_attributes(query.analysis).items():
        yield Heading(f"Groups of {attribute}")
        rows = [
            (name, *map(str, group.counts.values()), *build_cells(group.estimates, names))
            for name, group in audit.groups.items()
        ]
        yield Table(("Group", *map(str.upper, CELLS), *map(get_label, names)), rows)


def _serialize_ranges(query: Query) -> dict[str, dict[str, Ranges]]:
    if not query.includes_detail("ranges"):
        return {}
    columns = list_attributes(query.analysis).items()
    return {"fair_ranges": {name: compute_fair_ranges(query.analysis, c) for name, c in columns}}


def _describe_ranges(query: Query) -> Iterator[Block]:
    def format_ranges(ranges: list[tuple[float, float]]) -> str:
        texts = (" to ".join(dict.fromkeys(formats.format_threshold(ends))) for ends in ranges)
        return ", ".join(texts) or "none"

    for attribute, by_measure in _serialize_ranges(query).get("fair_ranges", {}).items():
        yield Heading(f"Thresholds at which every estimate by {attribute} is within tolerance")
        rows = [
            ("All" if measure == "all" else get_label(measure), format_ranges(ranges))
            for measure, ranges in by_measure.items()
        ]
        yield Table(("Measure", "Thresholds"), rows)


VIEWS = (
    View(
        name="what_if",
        serialize=lambda query: {"what_if": r} if (r := _compute_what_ifs(query)) else {},
        json_keys={
            WhatIf: "attribute rate target shared_threshold groups before after",
            GroupThreshold: "threshold adjusted before after",
            Outcome: "counts estimates",
        },
        describe=_describe_what_ifs,
    ),
    View(name="groups", serialize=_serialize_groups, describe=_describe_groups),
    View(name="fair_ranges", serialize=_serialize_ranges, describe=_describe_ranges),
)
