"""Estimated counts must not give a few people's outcomes to a reader who knows the weights."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.views.registry import get_export_data
from metrics.views.results import WITHHELD

OPTIONS = {"label": "y", "score": "risk", "weight": "w", "threshold": 0.5}


def draw_survey(row_count, weights, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.random(row_count).round(3)
    labels = (rng.random(row_count) < 0.2 + 0.6 * risk).astype(int)
    return pd.DataFrame({"y": labels, "risk": risk, "w": np.resize(weights, row_count)})


def draw_distinct_weights(row_count):
    return np.random.default_rng(1).uniform(1, 50, row_count)


def get_exported_tp(result, model="risk"):
    return result.tables()["Confusion matrix"].set_index("Model").loc[model].iloc[0]


def list_published_groups(result):
    figures = get_export_data(result.analysis).attributes[0].parts["errors"].figures
    return figures.names if figures else ()


def test_a_small_survey_whose_recall_names_the_positives_exports_no_figure():
    frame = draw_survey(28, draw_distinct_weights(28))
    result, flagged = metrics.analyse(frame, **OPTIONS), frame[frame.risk >= 0.5]
    precision, positives = result.metrics["precision"].value, tuple(flagged.index[flagged.y == 1])
    weights, total = flagged.w.to_dict(), flagged.w.sum()
    # An exhaustive search shows that the unprotected figure is disclosive.
    solutions = [
        rows
        for rows in combinations(weights, len(positives))
        if abs(sum(map(weights.get, rows)) / total - precision) < 1e-12
    ]
    assert solutions == [positives]

    assert get_exported_tp(result) == WITHHELD
    assert get_export_data(result.analysis).estimates == {}
    assert "share one of the sampling weights" in result.report()


def test_a_large_survey_with_distinct_weights_is_exported():
    result = metrics.analyse(draw_survey(1000, draw_distinct_weights(1000)), **OPTIONS)

    assert get_exported_tp(result) != WITHHELD


def test_a_few_misses_among_many_distinct_weights_withhold_the_counts_alone():
    frame = draw_survey(1000, draw_distinct_weights(1000))
    frame.loc[frame.index[(frame.risk < 0.5) & (frame.y == 1)][3:], "y"] = 0

    result = metrics.analyse(frame, **OPTIONS)

    assert get_exported_tp(result) == WITHHELD
    assert "auroc" in get_export_data(result.analysis).estimates
    assert len(get_export_data(result.analysis).grid.stops) == 0


@pytest.mark.parametrize("seed", range(8))
def test_every_published_block_has_ten_people_at_each_of_a_few_weights(seed):
    rng = np.random.default_rng([seed, 1])
    frame = draw_survey(900, rng.choice([1.0, 3.7, 11.3], 900, p=[0.55, 0.3, 0.15]), seed)
    frame["ward"] = rng.choice(list("abcd"), 900, p=[0.45, 0.3, 0.15, 0.1])

    published = list_published_groups(metrics.analyse(frame, **OPTIONS, group="ward"))

    assert published
    rows = frame.ward.where(frame.ward.isin(published), "pooled")
    for row, is_flagged in product(rows.unique(), [False, True]):
        block = frame[(rows == row) & ((frame.risk >= 0.5) == is_flagged)]
        assert block.w.value_counts().min() >= 10


def test_a_second_model_is_withheld_when_the_difference_of_two_sums_can_be_decoded():
    frame = draw_survey(1000, draw_distinct_weights(1000))
    frame["other"] = frame.risk.mask(frame.index < 60, 1 - frame.risk)
    options = OPTIONS | {"score": ["risk", "other"]}

    weighted = metrics.analyse(frame, **options)
    unweighted = metrics.analyse(frame.drop(columns="w"), **(options | {"weight": None}))

    assert get_exported_tp(unweighted, "other") != WITHHELD
    assert get_exported_tp(weighted, "other") == WITHHELD
    assert get_exported_tp(weighted) != WITHHELD
