"""Threshold Lab's statistics. Each library is imported on first use."""

from .errors import InputError
from .version import __version__
lazy from .api.entry_points import analyse, explore, plan_review
lazy from .api.functions import auroc, average_precision, from_counts, sweep
lazy from .core.estimate import Estimate
lazy from .core.registry import METRICS
lazy from .settings import Methods

__all__ = [
    "METRICS",
    "Estimate",
    "InputError",
    "Methods",
    "__version__",
    "analyse",
    "auroc",
    "average_precision",
    "explore",
    "from_counts",
    "plan_review",
    "sweep",
]
