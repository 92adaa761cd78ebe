"""Sentences and tables on a recalibration."""

import math
from collections.abc import Iterator, Mapping

from ..analyses.calibration.recalibration import NAMES, RecalibrationResult
from ..core.estimate import Estimate
from ..core.registry import SCORE_METRICS
from ..dataset.recalibration.cross_validation import FOLD_COUNT
from ..selection import Recalibration, RecalibrationMethod
from .blocks import Block, EstimateCell, Table
from .elements import formats

METHOD_LABELS: dict[RecalibrationMethod, str] = {
    "intercept": "Intercept only",
    "logistic": "Logistic",
    "isotonic": "Isotonic",
}
METHOD_CAPTIONS: dict[RecalibrationMethod, str] = {
    "intercept": "Shifts every risk up or down. Needs the least data.",
    "logistic": "Also spreads or narrows the risks. Keeps everyone's rank.",
    "isotonic": "Follows any rising shape, in steps. Needs the most data, and creates ties.",
}
OUT_OF_FOLD = (
    "These figures are out of fold: each patient's risk comes from a mapping "
    f"fitted on the other {FOLD_COUNT - 1} of {FOLD_COUNT} folds. That allows for overfitting. "
    "Only new data shows whether the mapping holds in another place or time."
)
AS_FITTED = (
    "The mapping was fitted on other rows and is applied unchanged. These figures test it, "
    "provided that no patient is in both samples."
)
NOT_A_MAPPING = (
    "The calibration intercept and slope are diagnostics from two separate fits. They are not a "
    "formula for correcting the risks."
)
ISOTONIC_OPTIMISM = (
    "This model's areas are out of fold too, so they are lower than those under its curves, whose "
    "steps were fitted to these outcomes."
)
KNOTS_WITHHELD = (
    "The isotonic steps are withheld: beside the counts in the report, their risks could give a "
    "few people's outcomes. They can usually be exported with the recalibrated model in view."
)


def describe_mapping(mapping: Recalibration) -> str:
    """Return the formula, or the number of steps."""
    if mapping.intercept is None or mapping.slope is None:
        steps = (
            f"The mapping has {len(mapping.risks)} steps. A threshold on risk flags whole steps."
        )
        return steps if mapping.risks else KNOTS_WITHHELD
    predictors = {None: "score", 1.0: "logit(score)", 100.0: "logit(score / 100)"}
    predictor = predictors[mapping.full_scale]
    intercept = formats.format_threshold(mapping.intercept).replace("-", "−")
    factor = "" if abs(mapping.slope) == 1 else f"{formats.format_threshold(abs(mapping.slope))} × "
    text = f"logit(risk) = {intercept} {'−' if mapping.slope < 0 else '+'} {factor}{predictor}"
    return f"The mapping is {text}."


def describe_brier_change(change: Estimate | None) -> str:
    if change is None:
        return "The scores were not risks before, so only the mapped risks can be judged."
    verdict = "The mapping makes no clear difference"
    if change.high < 0:
        verdict = "The mapping makes the risks better"
    elif change.low > 0:
        # Out of fold, even risks that need no mapping lose a little to the noise of the fit.
        verdict = "The mapping does not improve the risks"
    value, low, high = (
        formats.format_number(x, 4) for x in (change.value, change.low, change.high)
    )
    return f"{verdict}: the Brier score changes by {value} ({low} to {high})."


def build_comparison_table(columns: Mapping[str, Mapping[str, Estimate]]) -> Table:
    """Return a row for each measure, and a column for each entry of `columns`."""
    rows = [
        (metric.label, *(EstimateCell(column[name], metric.style) for column in columns.values()))
        for name in NAMES
        for metric in [SCORE_METRICS[name]]
    ]
    return Table(("Measure", *columns), rows, title="Recalibration", is_rounded=True)


def build_step_table(mapping: Recalibration) -> Table:
    side = "at or below" if mapping.lower_is_positive else "from"
    starts = ["Any other score", *map(formats.format_threshold, mapping.knots)]
    rows = list(zip(starts, mapping.risks, strict=True))
    return Table((f"Score {side}", "Risk"), rows, title="Isotonic steps")


def describe_evaluation(mapping: Recalibration, *, is_out_of_fold: bool) -> str:
    if not is_out_of_fold:
        return AS_FITTED
    return OUT_OF_FOLD + f" {ISOTONIC_OPTIMISM}" * (mapping.method == "isotonic")


def build_recalibration_blocks(result: RecalibrationResult) -> Iterator[Block]:
    mapping = result.mapping
    text = f"{METHOD_LABELS[mapping.method]} recalibration of {mapping.model} gives the model "
    text += f"{result.model}. {describe_mapping(mapping)}"
    if not math.isnan(result.threshold):
        risk = formats.format_percent(result.threshold)
        text += f" The threshold of {mapping.model} corresponds to a risk of {risk}."
    yield text
    if result.after:
        yield describe_brier_change(result.brier_change)
        before = {"Before": result.before} if result.brier_change else {}
        yield build_comparison_table(before | {"After": result.after})
        is_out_of_fold = result.evaluation == "out_of_fold"
        yield f"{describe_evaluation(mapping, is_out_of_fold=is_out_of_fold)} {NOT_A_MAPPING}"
    if mapping.risks:
        yield build_step_table(mapping)
