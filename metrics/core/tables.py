"""Every registry metric of one confusion table, or of a table at each threshold."""

from collections.abc import Iterable

import numpy as np
lazy import pandas as pd

from ..settings import Methods
from .arrays import Array
from .counts import CELLS, Counts
from .estimate import Estimate
from .registry import METRICS


def estimate_table_metrics(table: Counts, methods: Methods) -> dict[str, Estimate]:
    """Return every metric of a single table."""
    return {
        name: metric.compute_estimate(table, methods).get_estimate()
        for name, metric in METRICS.items()
    }


def build_sweep_table(
    thresholds: Array, counts: Counts, methods: Methods, names: Iterable[str] = METRICS
) -> pd.DataFrame:
    """Return a row for each threshold: its counts, and each of `names` with its limits."""
    columns = {"threshold": np.array(thresholds)}
    observed = {name: getattr(counts.observed, name).astype(np.int64) for name in CELLS}
    if counts.weighting:
        columns |= dict(zip(CELLS, counts.cells, strict=True))
        observed = {f"observed_{name}": column for name, column in observed.items()}
    columns |= observed
    for name in names:
        estimates = METRICS[name].compute_estimate(counts, methods)
        columns |= {
            name: estimates.value,
            f"{name}_low": estimates.low,
            f"{name}_high": estimates.high,
        }
    return pd.DataFrame(columns, copy=False)
