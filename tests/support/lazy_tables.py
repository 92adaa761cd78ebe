"""A synthetic table with every kind of cell that a lazy table must read as memory does."""

import dataclasses

import numpy as np
import pyarrow as pa
import pytest

from metrics.io import limits


def build_predictions(row_count=3000, seed=0):
    rng = np.random.default_rng(seed)
    patient = rng.integers(row_count // 3, size=row_count)
    is_positive = rng.random(row_count) < 0.3
    risk = 1 / (1 + np.exp(-(rng.normal(size=row_count) + 1.5 * is_positive - 1)))

    def replace_some(values, *replacements):
        values = np.array(values, dtype=object)
        for replacement in replacements:
            values[rng.random(row_count) < 0.02] = replacement
        return values.tolist()

    # Rounded scores lie exactly on thresholds, where flooring is most easily wrong.
    rounded = np.where(rng.random(row_count) < 0.25, risk.round(2), risk)
    start = np.datetime64("2024-01-01T00:00:00", "us")
    return pa.table(
        {
            "y": replace_some(np.where(is_positive, "Yes", "No"), " yes", "Unknown", None),
            "p": replace_some(rounded, np.nan, None, np.inf, -999.0),
            "p.32": pa.array(replace_some(rounded, None), pa.float32()),
            "logit": np.log(risk / (1 - risk)),
            "points": replace_some((risk * 8).astype(int).tolist(), None),
            "flag": np.where(risk > 0.5, "Yes", "No"),
            "text score": replace_some([f"{value:.0%}" for value in risk], "error", "NA"),
            "sex": replace_some(np.array(["F", "M"])[patient % 2], None),
            "age": np.where(patient % 50 == 0, 999, 18 + patient % 70),
            "bmi": replace_some(rng.normal(27, 4, row_count), np.nan),
            "hospital": [f"H{code % 4}" for code in patient],
            "is_urgent": rng.random(row_count) < 0.5,
            "seen": start + rng.integers(86400 * 60, size=row_count).astype("timedelta64[s]"),
            "person": replace_some([f"K{code}" for code in patient], None, "NA"),
            "copies": rng.integers(4, size=row_count),
        }
    )


@pytest.fixture
def set_limits():
    """Change fields of the frozen `LIMITS` for one test."""
    original = dataclasses.asdict(limits.LIMITS)
    yield vars(limits.LIMITS).update
    vars(limits.LIMITS).update(original)


PLAIN = {"label": "y", "score": "p", "no_groups": True, "no_site": True, "no_time": True}
GROUPS = {"no_groups": False, "group": ["sex", "age", "bmi"], "site": "hospital", "no_site": False}
PATIENTS = {"id": "person", "unit": "patient", "no_groups": False, "group": ["age"]}
CASES = {
    "groups": GROUPS | {"score": ["p", "p.32", "flag"], "no_id": True},
    "scales": {
        "score": ["logit", "points", "text score"],
        "logits": ["logit"],
        "lower_is_positive": ["points"],
        "skip_unreadable": True,
        "no_id": True,
    },
    "filters": {
        "filter": ["sex=f", "age>=40", "bmi<30.5", "seen<=2024-02-10", "is_urgent!=true"],
        "no_id": True,
    },
    "counts": GROUPS | {"count": "copies", "bands": {"age": [50]}, "id": "person"},
    "combined": PATIENTS
    | {
        "score": ["p", "flag"],
        "score_roll_up": "mean",
        "filter": ["bmi<30.5", "seen<=2024-02-20"],
    },
    "repeats": {"id": "person", "score": ["p", "p.32"]},
    "maximum": PATIENTS | {"score": ["p", "points"], "lower_is_positive": ["points"]},
    "mean": PATIENTS | {"score": ["p", "p.32"], "score_roll_up": "mean", "filter": "bmi>24"},
}


def list_cells(predictions, thresholds):
    """Return the true and false positives at `thresholds`, overall and by group."""
    cohort = predictions.cohort
    masks = {"all": np.ones(len(cohort), bool)}
    for attribute, grouping in (cohort.groups | {"site": cohort.sites}).items():
        for code, name in enumerate(grouping.names if grouping else ()):
            masks[attribute, code, name] = grouping.codes == code
    sizes = cohort.design.get_row_counts(len(cohort))
    flags = [predictions.mark_flagged(threshold) for threshold in (-np.inf, np.inf, *thresholds)]
    return {
        key: [
            [sizes[mask & side & flag].sum() for flag in flags]
            for side in (cohort.labels, ~cohort.labels)
        ]
        for key, mask in masks.items()
    }


def assert_same_counts(actual, expected, thresholds):
    """Compare two results' counts at `thresholds`, and their row accounting."""
    assert actual.analysis.dataset.selection.bands == expected.analysis.dataset.selection.bands
    assert actual.models == expected.models
    for model in expected.models:
        first, second = actual[model].analysis, expected[model].analysis
        assert first.predictions.scale == second.predictions.scale
        assert list_cells(first.predictions, thresholds) == list_cells(
            second.predictions, thresholds
        )
        flows = [
            vars(flow) | {"exclusions": [(each.reason, each.count) for each in flow.exclusions]}
            for flow in (first.flow, second.flow)
        ]
        assert flows[0] == flows[1]
