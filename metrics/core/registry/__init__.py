"""Each metric, described once. Tiles, tables, the glossary, reports and tests all read this."""

from ..metric import Metric
from .score_metrics import SCORE_METRICS
from .table_metrics import METRICS

__all__ = ["ALL_METRICS", "HEADLINE", "METRICS", "SCORE_METRICS"]

# The model card's columns, in its order.
HEADLINE = ("accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc")

ALL_METRICS: dict[str, Metric] = {**METRICS, **SCORE_METRICS}
