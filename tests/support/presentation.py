"""Expected figures for the presentation of the NHANES demo."""

import pandas as pd

from tests.support.browser import ROOT


def count_cells(threshold):
    """Count the demo's four cells with pandas."""
    frame = pd.read_csv(ROOT / "data/nhanes_diabetes.csv")
    is_positive, is_flagged = (
        frame["Diabetes"] == "Yes",
        frame["Logistic model"] >= threshold,
    )
    masks = {"tp": is_positive & is_flagged, "fp": ~is_positive & is_flagged}
    masks |= {"tn": ~is_positive & ~is_flagged, "fn": is_positive & ~is_flagged}
    return {cell: int(mask.sum()) for cell, mask in masks.items()}


def format_weekly_change(first, second, cell):
    change = abs(count_cells(first)[cell] - count_cells(second)[cell])
    return f"{change * 500 / sum(count_cells(first).values()):.0f}"
