"""Each model's own results, on all the units that it scored."""

from dataclasses import dataclass

from ...core.estimate import Estimate
from ...core.tables import estimate_table_metrics
from ...dataset.dataset import Dataset, Flow
from ...dataset.predictions import compute_areas
from ...dataset.threshold_grid import get_threshold
from ...settings import Settings, Threshold


@dataclass(frozen=True, kw_only=True)
class Standing:
    threshold: Threshold
    flow: Flow
    counts: dict[str, int]
    # The metrics of the table at the threshold, and the areas.
    estimates: dict[str, Estimate]


def compute_standings(dataset: Dataset, settings: Settings) -> dict[str, Standing]:
    """Evaluate each model at its own threshold."""
    standings, methods = {}, settings.methods
    for model, predictions in dataset.models.items():
        threshold = get_threshold(predictions, settings)
        counts = predictions.ranking.compute_counts(threshold.value)
        flow = dataset.flows[model]
        estimates = estimate_table_metrics(counts, methods) | compute_areas(predictions, methods)
        standings[model] = Standing(
            threshold=threshold, flow=flow, counts=counts.to_dict(), estimates=estimates
        )
    return standings
