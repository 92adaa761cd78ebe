"""Small random inputs, rich in ties, empty cells and repeated patients."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from metrics import Methods
from metrics.api.inputs import build_ranking

# Below, on, between and above the scores.
THRESHOLDS = np.arange(-1, 12) / 10

cell_counts = st.one_of(st.integers(0, 3), st.integers(0, 100), st.integers(0, 10**12))
methods = st.builds(
    Methods,
    level=st.sampled_from([0.5, 0.95, 0.9999]),
    proportions=st.sampled_from(["wilson", "clopper-pearson"]),
    f1_mcc=st.sampled_from(["closed-form", "bootstrap"]),
    areas=st.sampled_from(["score", "delong"]),
    ratios=st.sampled_from(["widened-log", "log"]),
    beta=st.sampled_from([0.01, 0.5, 2, 100]),
)


@st.composite
def draw_frames(draw):
    """Rows with a label and a score, and sometimes a patient and a count."""
    row = st.tuples(st.booleans(), st.integers(0, 5), st.integers(0, 6), st.integers(1, 4))
    rows = draw(st.lists(row, min_size=1, max_size=30))
    frame = pd.DataFrame(rows, columns=["y_true", "y_score", "patients", "counts"])
    frame["y_score"] /= 5
    return frame.drop(columns=[name for name in ("patients", "counts") if draw(st.booleans())])


def rank_frame(frame, **options):
    return build_ranking(**frame, **options)


def expand_counts(frame):
    """One row for each unit that the counts stand for."""
    if "counts" not in frame:
        return frame
    return frame.loc[frame.index.repeat(frame.counts)].drop(columns="counts")
