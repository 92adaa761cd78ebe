"""The results table, in the columns and format of the model card."""

import math

import pandas as pd

from ..core.counts import Counts
from ..core.estimate import Estimate
from ..core.metric import Metric
from ..core.registry import HEADLINE, METRICS
from ..dataset.analysis import Analysis
from ..dataset.dataset import Flow
from ..dataset.predictions import ScoreScale
from ..settings import Methods
from . import wording

WITHHELD = "Withheld"


def format_card_cell(estimate: Estimate, metric: Metric) -> str:
    """Return text such as "96.72% (CI: 94.36% - 98.11%)"."""
    if not math.isfinite(estimate.value):
        return f"{'Undefined' if math.isnan(estimate.value) else 'Infinite'} ({estimate.reason})"
    spec = ".2%" if metric.style in ("percent", "points") else ".4f"
    return f"{estimate.value:{spec}} (CI: {estimate.low:{spec}} - {estimate.high:{spec}})"


def build_results_table(analysis: Analysis) -> pd.DataFrame:
    """Return one formatted row for each model, at its own threshold."""
    return pd.DataFrame(
        build_result_row(
            view.predictions, view.threshold.value, view.flow, view.compute_counts(), view.methods
        )
        for view in analysis.get_model_analyses().values()
    )


def build_result_row(
    scale: ScoreScale, threshold: float, flow: Flow, counts: Counts | None, methods: Methods
) -> dict[str, str]:
    """Return one model's row. `counts` is None where an export withholds them."""
    is_yes_no = wording.follows_yes(scale, threshold)
    threshold_text = "yes/no" if is_yes_no else wording.format_score_threshold(scale, threshold)
    row = {"Model": scale.name, "Threshold": threshold_text}
    row["Doc Coverage"] = wording.format_coverage(flow)
    for metric in (METRICS[key] for key in HEADLINE):
        estimate = metric.compute_estimate(counts, methods).get_estimate() if counts else None
        row[metric.label] = format_card_cell(estimate, metric) if estimate else WITHHELD
    return row
