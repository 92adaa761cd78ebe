"""Synthetic tables with a slice in which the model fails."""

import numpy as np
import pandas as pd

import metrics


def make_covariates(row_count=3000, seed=0):
    rng = np.random.default_rng(seed)
    days = pd.to_timedelta(rng.integers(0, 730, row_count), "D")
    return pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], row_count),
            "service": rng.choice(["Cardiology", "Oncology", "Renal", "Surgery"], row_count),
            "admissions": rng.poisson(1, row_count),
            "sodium": np.where(rng.random(row_count) < 0.15, np.nan, rng.normal(140, 4, row_count)),
            "seen": (pd.Timestamp("2023-01-01") + days).strftime("%Y-%m-%d"),
        }
    )


def add_predictions(frame, misses=False, false_alarms=False, seed=1):
    """Add "y" and "s". At 0.5, each class has 15% errors, but 65% under its mask."""
    rng, row_count = np.random.default_rng(seed), len(frame)
    labels = rng.random(row_count) < 0.4
    is_error = rng.random(row_count) < 0.15 + 0.5 * np.where(labels, misses, false_alarms)
    scores = 0.5 * (labels != is_error) + 0.499 * rng.random(row_count)
    return frame.assign(y=labels.astype(int), s=scores.round(4))


def make_failing_table():
    """Return a table with more misses where "admissions" is 0."""
    frame = make_covariates()
    return add_predictions(frame, misses=frame["admissions"] == 0)


def analyse_table(frame, **options):
    return metrics.analyse(frame, **{"label": "y", "score": "s", "threshold": 0.5} | options)
