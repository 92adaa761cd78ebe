"""Synthetic predictions for several outcomes, in each layout."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

FINDINGS = ["Effusion", "Mass", "Pleural Effusion", "Nodule"]
CLASSES = ["melanoma", "nevus", "keratosis"]


def make_arrays(size=600, count=4, seed=0, prevalence=0.2):
    """Return (n, K) outcomes and scores, which are correlated across outcomes."""
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=(size, 1))
    risks = expit(np.log(prevalence) + severity + 1.3 * rng.normal(size=(size, count)))
    return (rng.random((size, count)) < risks).astype(int), risks.round(4)


def make_frame(size=600, seed=0, names=FINDINGS):
    """Return a 0/1 column and a column NAME_prob for each of `names`."""
    y_true, y_score = make_arrays(size, len(names), seed)
    scores = pd.DataFrame(y_score, columns=[f"{name}_prob" for name in names])
    return pd.concat([pd.DataFrame(y_true, columns=names), scores], axis="columns")


def to_delimited(frame, names=FINDINGS):
    """Return `frame` in the layout of NIH ChestX-ray14."""
    cells = ["|".join(np.compress(row, names)) or "No Finding" for row in frame[names].to_numpy()]
    return frame.drop(columns=names).assign(**{"Finding Labels": cells})


def make_softmax(size=600, seed=0, count=3):
    """Return class indices and their (n, K) probabilities."""
    rng = np.random.default_rng(seed)
    y_true = rng.integers(count, size=size)
    return y_true, softmax(rng.normal(size=(size, count)) + 1.5 * np.eye(count)[y_true], axis=1)
