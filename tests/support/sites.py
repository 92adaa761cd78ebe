"""Synthetic predictions from several hospitals."""

import numpy as np
import pandas as pd
from scipy.special import expit


def make_sites(site_count=6, size=300, seed=0, tau=0.5):
    """Return calibrated scores, shifted by a normal effect of each hospital."""
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(site_count), size)
    log_odds = rng.normal(-0.4, 1.5, len(codes))
    shifted = log_odds + rng.normal(0, tau, site_count)[codes]
    return pd.DataFrame(
        {
            "y": (rng.random(len(codes)) < expit(log_odds)).astype(int),
            "score": expit(shifted).round(4),
            "hospital": [f"Hospital {code + 1}" for code in codes],
            "sex": rng.choice(["F", "M"], len(codes)),
        }
    )


def expand_tables(tables):
    """Return rows for `tables`, which maps a hospital to its (tp, fp, tn, fn)."""
    cells = (1, 0.8), (0, 0.7), (0, 0.2), (1, 0.3)
    rows = [
        (*cell, name)
        for name, counts in tables.items()
        for cell, count in zip(cells, counts, strict=True)
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["y", "score", "hospital"])
