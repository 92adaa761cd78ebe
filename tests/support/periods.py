"""Synthetic dated predictions."""

import numpy as np
import pandas as pd
from scipy.special import expit

import metrics


def make_year(monthly_rows=500, seed=0, month_count=12):
    """Return calibrated risks with no drift, from January 2024, in random order."""
    rng = np.random.default_rng(seed)
    row_count = monthly_rows * month_count
    months = pd.date_range("2024-01-01", periods=month_count, freq="MS")
    offsets = pd.to_timedelta(rng.integers(28 * 86_400, size=row_count), unit="s")
    risks = expit(rng.normal(-0.7, 1.6, row_count)).round(6)
    return pd.DataFrame(
        {
            "date": months[rng.integers(month_count, size=row_count)] + offsets,
            "y": (rng.random(row_count) < risks).astype(float),
            "score": risks,
        }
    )


def lower_scores(frame, first_month, last_month=12):
    """Return `frame` with the scores of those months multiplied by 0.6."""
    is_changed = frame["date"].dt.month.between(first_month, last_month)
    return frame.assign(score=frame["score"].where(~is_changed, frame["score"] * 0.6))


def analyse_year(frame, **options):
    return metrics.analyse(
        frame, **{"label": "y", "score": "score", "time": "date", "threshold": 0.3} | options
    )


def get_model_json(result):
    return result.to_dict()["models"]["score"]
