"""Each group's metrics and gaps, for one attribute at one threshold."""

import math
from dataclasses import dataclass
from typing import Any

from ...core.estimate import Estimate
from ...dataset.predictions import Predictions
from ...dataset.threshold_grid import get_threshold
from ...errors import InputError
from ...settings import Fairness, Settings
from ..grouped import GroupEvaluation, Groups, evaluate_groups
from .gaps import Audit, Gaps
from .groups import split_by_attribute
from .measures import MEASURES


@dataclass(frozen=True, kw_only=True)
class Gap:
    """One group against its reference, on one measure."""

    estimate: Estimate
    reference: str
    tolerated: tuple[float, float]
    verdict: str
    beyond_tolerance: bool
    # The approximate number of further units that would settle an uncertain verdict, or None.
    more_needed: int | None


@dataclass(frozen=True, kw_only=True)
class GroupResult(GroupEvaluation):
    # By measure. A measure is left out where this group is its reference.
    gaps: dict[str, Gap]


@dataclass(frozen=True, kw_only=True)
class AttributeResult:
    attribute: str
    threshold: float
    # The configured or largest group. With `most_favoured`, each gap names its own reference.
    reference: str
    groups: dict[str, GroupResult]


def get_selected_groups(
    predictions: Predictions, fairness: Fairness, attribute: str | None = None
) -> Groups:
    """Split by `attribute`, or if it is None by the attribute or intersection in `fairness`."""
    if attribute is not None:
        return split_by_attribute(predictions, attribute)
    columns, second = predictions.cohort.groups, fairness.crossed_with
    if not columns:
        raise InputError("A fairness audit needs a group column, such as sex or age band.")
    first = fairness.attribute if fairness.attribute in columns else next(iter(columns))
    is_crossed = second in columns and second != first
    return split_by_attribute(predictions, first, second if is_crossed else None)


def build_audit(
    predictions: Predictions, settings: Settings, thresholds: Any, attribute: str | None = None
) -> Audit:
    groups = get_selected_groups(predictions, settings.fairness, attribute)
    return Audit(groups, thresholds, settings.fairness, settings.methods)


def audit_attribute(
    predictions: Predictions, settings: Settings, attribute: str | None = None
) -> AttributeResult:
    """Audit `attribute`, by default the one in `settings`, at the model's threshold."""
    threshold, methods = get_threshold(predictions, settings).value, settings.methods
    audit = build_audit(predictions, settings, threshold, attribute)
    names = audit.groups.names
    gaps = {measure: _split_gaps(audit.get_gaps(measure), names) for measure in MEASURES}
    evaluations = evaluate_groups(audit.groups, threshold, methods, with_calibration=True)
    groups = {
        group: GroupResult(
            **vars(evaluation),
            gaps={name: by_group[group] for name, by_group in gaps.items() if group in by_group},
        )
        for group, evaluation in evaluations.items()
    }
    return AttributeResult(
        attribute=audit.groups.attribute,
        threshold=threshold,
        reference=names[audit.reference],
        groups=groups,
    )


def _split_gaps(gaps: Gaps, names: tuple[str, ...]) -> dict[str, Gap]:
    rows = zip(names, gaps.verdict, gaps.beyond_tolerance, gaps.more_needed, strict=True)
    return {
        name: Gap(
            estimate=gaps.estimates.get_estimate(index),
            reference=names[int(gaps.reference)],
            tolerated=gaps.tolerated,
            verdict=str(verdict),
            beyond_tolerance=bool(is_beyond),
            more_needed=int(needed_count) if math.isfinite(needed_count) else None,
        )
        for index, (name, verdict, is_beyond, needed_count) in enumerate(rows)
        if index != gaps.reference
    }
