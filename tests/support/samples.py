"""Sample tables, and reference counts computed with pandas."""

from pathlib import Path

import numpy as np
import pandas as pd

from metrics.settings import Selection, Settings, Threshold

DATA = Path(__file__).resolve().parents[2] / "data"


def make_predictions():
    """Return 400 synthetic rows with two models, two attributes and a split column."""
    random, size = np.random.default_rng(7), 400
    positive = random.random(size) < 0.3

    def draw_risks(strength):
        return np.round(1 / (1 + np.exp(1.5 - strength * positive - random.normal(size=size))), 3)

    return pd.DataFrame(
        {
            "outcome": positive.astype(int),
            "risk": draw_risks(2),
            "old risk": draw_risks(1),
            "sex": random.choice(["F", "M"], size, p=[0.6, 0.4]),
            "site": random.choice(["North", "South", "East"], size),
            "part": random.choice(["a", "b"], size),
        }
    )


def count_at_threshold(frame, threshold, column="risk"):
    flagged, positive = frame[column] >= threshold, frame["outcome"] == 1
    cells = {
        "tp": flagged & positive,
        "fp": flagged & ~positive,
        "tn": ~flagged & ~positive,
        "fn": ~flagged & positive,
    }
    return {name: int(rows.sum()) for name, rows in cells.items()}


_SIX_ROWS = {
    "y": [1, 0, 1, 0, 0, 1],
    "score": [0.9, 0.2, 0.4, 0.6, 0.1, 0.7],
    "score_b": [0.8, None, 0.3, 0.3, 0.2, 0.9],
    "sex": list("ffmmmx"),
}


def _make_settings(value):
    return Settings(thresholds={name: Threshold(value=value) for name in ("score", "score_b")})


# Columns and settings under which most statistics are undefined.
DEGENERATE_CASES = {
    "only positives": (_SIX_ROWS | {"y": [1] * 6}, None),
    "only negatives": (_SIX_ROWS | {"y": [0] * 6}, None),
    "two rows, no groups": ({"y": [1, 0], "score": [0.5, 0.2]}, None),
    "constant scores": (_SIX_ROWS | {"score": [0.3] * 6, "score_b": [7.0] * 6}, None),
    "nobody flagged": (_SIX_ROWS, _make_settings(2.0)),
    "everybody flagged": (_SIX_ROWS, _make_settings(-1.0)),
    "yes/no model, one group": (_SIX_ROWS | {"score": [1, 0, 0, 1, 0, 1], "sex": ["f"] * 6}, None),
    "one patient, lower is positive": (
        _SIX_ROWS | {"patient": [1] * 6, "score": [-40, 3e4, 5, 5, 80, 1]},
        Settings(selection=Selection(id="patient", lower_is_positive=True)),
    ),
}


def count_demo_cells(threshold, model="Logistic model"):
    """Count the cells of the NHANES demo at `threshold`, with pandas."""
    frame = pd.read_csv(DATA / "nhanes_diabetes.csv")
    positive, flagged = frame["Diabetes"] == "Yes", frame[model] >= threshold
    return {
        "tp": (positive & flagged).sum(),
        "fp": (~positive & flagged).sum(),
        "tn": (~positive & ~flagged).sum(),
        "fn": (positive & ~flagged).sum(),
    }
