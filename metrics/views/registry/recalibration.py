"""A fitted mapping from scores to risks, with calibration before and after it."""

from collections.abc import Iterator
from typing import Any

from ...analyses.calibration.recalibration import compute_recalibration, find_recalibrated_model
from ...dataset.analysis import Analysis
from ...errors import Hint, InputError
from ..blocks import Block, Heading
from ..recalibration import build_recalibration_blocks
from ..view import Query, View
lazy from ...disclosure.recalibration import disclose_recalibration


def summarize_recalibration(analysis: Analysis) -> dict[str, Any]:
    """Return the JSON node. Raise `InputError` if the selected model has no recalibration."""
    if (result := compute_recalibration(analysis)) is None:
        raise InputError(t"{repr(analysis.model)} has not been recalibrated{Hint('recalibrate')}.")
    mapping = result.mapping
    return {
        "method": mapping.method,
        "model": result.model,
        "intercept": mapping.intercept,
        "slope": mapping.slope,
        "threshold": result.threshold,
        "full_scale": mapping.full_scale,
        "knots": mapping.knots,
        "risks": mapping.risks,
        "evaluation": result.evaluation,
        "before": result.before,
        "after": result.after,
        "brier_change": result.brier_change,
    }


def _serialize_recalibration(query: Query) -> dict[str, Any]:
    if source := query.analysis.model_scores.source:
        return {"recalibrated_from": source.name}
    return {"recalibration": summarize_recalibration(query.analysis)}


def _describe_recalibration(query: Query) -> Iterator[Block]:
    if query.analysis.model_scores.source and (result := compute_recalibration(query.analysis)):
        yield Heading("Recalibration")
        yield from build_recalibration_blocks(result)


VIEW = View(
    name="recalibration",
    title="Recalibration",
    needs_outcomes=False,
    applies=lambda analysis: find_recalibrated_model(analysis) is not None,
    serialize=_serialize_recalibration,
    describe=_describe_recalibration,
    disclose=lambda plan: disclose_recalibration(plan),
    export=lambda data: build_recalibration_blocks(data.view_data["recalibration"]),
)
