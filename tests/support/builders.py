"""Builders of predictions and analyses, and synthetic data for them."""

import numpy as np
import pandas as pd

from metrics.core.cohort import Cohort, Grouping
from metrics.core.design import Design
from metrics.dataset.analysis import Analysis
from metrics.dataset.dataset import Dataset
from metrics.dataset.predictions import Predictions
from metrics.io import prepare, read_table
from metrics.settings import Fairness, Methods, Selection, Settings, Threshold


def build_design(counts=None, patients=None):
    columns = {"counts": counts, "clusters": patients}
    return Design(**{name: np.array(c) for name, c in columns.items() if c is not None})


def build_predictions(labels, scores, scale="probability", lower_is_positive=False, **design):
    """Return `Predictions` from lists. Other keywords go to `build_design`."""
    scores = np.asarray(scores)
    return Predictions(
        name="score",
        cohort=Cohort(labels=np.asarray(labels, dtype=bool), design=build_design(**design)),
        scores=scores if scores.dtype.kind == "f" else scores.astype(float),
        scale=scale,
        lower_is_positive=lower_is_positive,
    )


def build_analysis(
    y, s, *, counts=None, patients=None, groups=None, lower=False, scale=None, **settings
):
    """Return an `Analysis` of labels `y` and scores `s`, without reading a table."""
    scores = np.asarray(s) if isinstance(s, np.ndarray) else np.array(s, dtype=float)
    attributes = {}
    for attribute, values in (groups or {}).items():
        names, codes = np.unique(values, return_inverse=True)
        attributes[attribute] = Grouping(codes, tuple(map(str, names)))
    cohort = Cohort(
        labels=np.array(y, dtype=bool),
        design=build_design(counts, patients),
        groups=attributes,
    )
    scale = scale or ("probability" if scores.min() >= 0 and scores.max() <= 1 else "other")
    model = Predictions(
        name="score", cohort=cohort, scores=scores, scale=scale, lower_is_positive=lower
    )
    dataset = Dataset(
        name="test",
        digest="",
        selection=Selection(),
        cohort=cohort,
        models={"score": model},
        flows={},
    )
    return Analysis(dataset, Settings(**settings))


def draw_binormal(size, seed=0):
    """Return labels at a prevalence of 0.3, and normal scores whose means differ by 1.2."""
    random = np.random.default_rng(seed)
    labels = random.random(size) < 0.3
    return labels, random.normal(size=size) + 1.2 * labels


def analyse_pair(frame, thresholds=(0.5, 0.5), areas="score", **selection):
    """Return an `Analysis` of `frame`, with the label "y" and the scores "a" and "b"."""
    columns = Selection(
        **{"label": "y", "positive": "1", "scores": ("a", "b"), "id": ""} | selection
    )
    dataset = prepare(read_table(frame.to_csv(index=False).encode(), name="two.csv"), columns)
    by_model = {model: Threshold(value=t) for model, t in zip("ab", thresholds, strict=True)}
    return Analysis(dataset, Settings(thresholds=by_model, methods=Methods(areas=areas)))


def make_pair_frame():
    """Return synthetic scores of two correlated models, of which "a" has the higher AUROC."""
    random = np.random.default_rng(2)
    y = (random.random(1500) < 0.3).astype(int)
    common, own = random.normal(size=(2, 1500))
    a, b = (1 / (1 + np.exp(1 - x)) for x in (2 * y + common, 1.4 * y + 0.7 * common + 0.7 * own))
    return pd.DataFrame({"y": y, "a": a, "b": b, "sex": random.choice(["F", "M"], 1500)})


def analyse_groups(frame, threshold=0.5, fairness=None, **selection):
    """Return an `Analysis` of `frame`, with the label "y", the score "s" and the group "g"."""
    columns = {"label": "y", "positive": "1", "scores": ("s",), "groups": ("g",), "id": ""}
    table = read_table(frame.to_csv(index=False).encode(), name="synthetic.csv")
    settings = Settings(
        thresholds={"s": Threshold(value=threshold)}, fairness=fairness or Fairness()
    )
    return Analysis(prepare(table, Selection(**columns | selection)), settings)


def analyse_tables(tables, **fairness):
    """Return an `Analysis` from `tables`, which maps each group name to (tp, fp, tn, fn)."""
    cells = ((1, 0.9), (0, 0.9), (0, 0.1), (1, 0.1))
    rows = [
        (*cell, name)
        for name, table in tables.items()
        for cell, count in zip(cells, table, strict=True)
        for _ in range(count)
    ]
    return analyse_groups(pd.DataFrame(rows, columns=["y", "s", "g"]), 0.5, Fairness(**fairness))


def make_group_frame():
    """Return synthetic rows in three groups, of which "c" is scored too low."""
    random = np.random.default_rng(1)
    g = random.choice(["a", "b", "c"], 3000, p=[0.5, 0.3, 0.2])
    y = (random.random(3000) < 0.4).astype(int)
    s = 1 / (1 + np.exp(1 - 2 * y + (g == "c") - random.normal(size=3000)))
    return pd.DataFrame({"y": y, "s": s.round(5), "g": g, "h": random.choice(["x", "z"], 3000)})


def make_visits_frame():
    """Return 400 synthetic rows, two per patient, with one patient in both parts of the split."""
    y, s = draw_binormal(400)
    rows = np.arange(400)
    parts = np.where(rows < 300, "develop", "test")
    return pd.DataFrame({"y": y * 1, "s": s, "patient": (rows + 1) // 2, "part": parts})


def make_selection(**fields):
    return Selection(label="y", positive="1", scores=("s",), **fields)
