"""Wording that must be identical on every page and in every export."""

from typing import Any

import numpy as np

from ..core.counts import Base, Counts
from ..core.metric import Metric
from ..dataset.analysis import Analysis
from ..dataset.dataset import Flow
from ..dataset.predictions import ScoreScale
from .elements import formats

CELL_NAMES = {"tp": "Found", "fn": "Missed", "fp": "False alarm", "tn": "Correctly cleared"}
CELL_TERMS = {
    "tp": "true positives",
    "fn": "false negatives",
    "fp": "false positives",
    "tn": "true negatives",
}
VERDICTS = {"within": "Within", "outside": "Outside", "uncertain": "Cannot tell"}

COVERAGE = Metric(
    label="Coverage",
    also_called="Doc Coverage",
    formula="rows with both a label and a score / rows read",
    meaning="How much of the file the figures rest on. Any row left out has a stated reason.",
)


def get_relation(predictions: ScoreScale) -> str:
    return "≤" if predictions.lower_is_positive else "≥"


def get_unit_sign(predictions: ScoreScale) -> str:
    return "%" if predictions.scale == "percent" else ""


def format_score_threshold(predictions: ScoreScale, values: Any) -> Any:
    """Format thresholds in the unit of the scores."""
    return formats.format_threshold(values) + get_unit_sign(predictions)


def follows_yes(predictions: ScoreScale, value: float) -> bool:
    """Return whether threshold `value` simply reproduces a yes/no prediction."""
    return predictions.scale == "binary" and 0 < value <= 1 and not predictions.lower_is_positive


def describe_rule(predictions: ScoreScale, value: float) -> str:
    if follows_yes(predictions, value):
        return f"Flagged when {predictions.name} says yes"
    side = "lower" if predictions.lower_is_positive else "higher"
    threshold = format_score_threshold(predictions, value)
    return f"Flagged when {predictions.name} is {threshold} or {side}"


def format_coverage(flow: Flow) -> str:
    """Format coverage as the model card does."""
    return f"{flow.rows_used:,} ({formats.format_percent(flow.coverage, 2)})"


def describe_coverage(flow: Flow, unit: str) -> str:
    """Format coverage to stand beside the four counts, which may not count rows."""
    if unit == "row":
        return format_coverage(flow)
    return f"{describe_sample(flow, unit)} ({formats.format_percent(flow.coverage, 2)})"


@np.errstate(all="ignore")
def explain_accuracy(counts: Counts) -> Any:
    """Return a caution where predicting the majority class is more accurate, and otherwise ""."""
    prevalence = float(np.ravel(counts.positives / counts.total)[0])
    frequency, rule, failure, applies = (
        ("rare", "nobody", "finds", counts.tp < counts.fp)
        if prevalence <= 0.5
        else ("common", "everybody", "clears", counts.tn < counts.fn)
    )
    accuracy = max(prevalence, 1 - prevalence)
    # The majority class is at least twice the size of the other.
    cause = f"when the condition is {frequency}" if accuracy >= 2 / 3 else "here"
    score = formats.format_percent(accuracy)
    text = f"Accuracy misleads {cause}: flagging {rule} scores {score} but {failure} no one."
    return formats.select_text(applies, text)


def describe_weighting(counts: Counts) -> str:
    """Describe the sample behind weighted `counts`, which may be at several thresholds."""
    observed, total, effective, positives = (
        formats.format_count(np.ravel(values)[0])
        for values in (
            counts.observed.total,
            counts.total,
            counts.compute_kish_size(),
            counts.compute_kish_size(Base.POSITIVES),
        )
    )
    return (
        f"{observed} observed cases are weighted to represent {total}. "
        f"Effective sample size: {effective}, and {positives} among positives."
    )


def describe_denominators(analysis: Analysis) -> str:
    return describe_sample(analysis.flow, analysis.dataset.selection.unit)


def describe_sample(flow: Flow, unit: str) -> str:
    """Return what is being counted, giving both rows and patients where they differ."""
    rows = f"{flow.rows_used:,} {'row' if flow.rows_used == 1 else 'rows'}"
    if unit == "stay":
        count = flow.patients_used or flow.rows_used
        return f"{count:,} {'stay' if count == 1 else 'stays'} from {rows}"
    if flow.patients_used in (None, flow.rows_used):
        return rows
    patients = f"{flow.patients_used:,} {'patient' if flow.patients_used == 1 else 'patients'}"
    return f"{patients} from {rows}" if unit == "patient" else f"{rows} from {patients}"
