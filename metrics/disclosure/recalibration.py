"""What an export may say about a recalibration."""

from dataclasses import replace

import numpy as np

from ..analyses.calibration.recalibration import (
    RecalibrationResult,
    compute_recalibration,
    find_recalibrated_model,
)
from ..selection import Recalibration
from .models import list_step_stops, partition_by_stops
from .plan import DisclosurePlan


def disclose_mapping(plan: DisclosurePlan) -> Recalibration | None:
    """Return the mapping of the model in view without its sample, or None if absent or withheld.

    An isotonic risk is the share of positives in its step. So the steps must be unions of the
    grid's bins, whose counts the export publishes and checks against its other tables.
    """
    analysis = plan.analysis
    model = find_recalibrated_model(analysis)
    if not (model and model.recalibration) or _has_few_people(plan):
        return None
    if not analysis.settings.report.full_detail and (step_stops := list_step_stops(analysis)):
        bins = partition_by_stops(analysis, plan.grid.stops)
        steps = partition_by_stops(analysis, np.array(step_stops))
        if np.unique([bins, steps], axis=1).shape[1] > len(np.unique(bins)):
            return None
    return replace(model.recalibration, fingerprint="", digest="", filters={}, conditions=())


def disclose_recalibration(plan: DisclosurePlan) -> RecalibrationResult | None:
    """Return the whole-sample figures, with no knots if `disclose_mapping` withholds them."""
    if _has_few_people(plan) or (result := compute_recalibration(plan.analysis)) is None:
        return None
    if mapping := disclose_mapping(plan):
        return replace(result, mapping=mapping)
    mapping = Recalibration(method=result.mapping.method, model=result.mapping.model)
    return replace(result, mapping=mapping, threshold=np.nan)


def _has_few_people(plan: DisclosurePlan) -> bool:
    return plan.omissions.counts.get(plan.analysis.model) == "few_people"
