"""Pictures and sentences that a reader takes at face value."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metrics import analyse
from metrics.api.inputs import build_ranking
from metrics.core.counts import Counts
from metrics.dataset.predictions import ScoreScale
from metrics.settings import Settings
from metrics.views import distribution, glossary, wording
from metrics.views.elements.axis import ThresholdAxis
from metrics.views.elements.names import abbreviate_names
from metrics.views.elements.plot import encode_series_colour
from metrics.views.live.slider import build_slider
from tests.support.exports import ParsedPage, make_frame

EDGES = np.arange(11) / 10


def draw_histogram(y, score):
    counts = build_ranking(y, score).compute_counts(EDGES)
    plot = distribution.build_distribution_plot(ThresholdAxis(EDGES), EDGES, counts)
    spec = plot.chart.to_dict()
    tables = (spec["datasets"][layer["data"]["name"]] for layer in spec["layer"])
    heights = [np.array([bar["y"] for bar in json.loads(table)]) for table in tables]
    return plot, counts, heights


def test_the_flagged_side_of_the_demo_histogram_shows_its_precision():
    predictions = analyse(demo="nhanes").analysis.predictions

    plot, _, (above, below) = draw_histogram(predictions.cohort.labels, predictions.scores)

    assert above[2:].sum() / -below[2:].sum() == pytest.approx(425 / 901, rel=1e-4)
    assert "on one scale" in plot.caption


@pytest.mark.parametrize("rare", ["Positive", "Negative"])
def test_an_outcome_that_would_vanish_is_magnified_by_the_stated_factor(rare):
    y = (np.arange(3010) < 10) == (rare == "Positive")
    score = np.arange(3010) % 10 / 10 + 0.05

    plot, counts, (above, below) = draw_histogram(y, score)
    backdrop = distribution.to_backdrop(plot)
    scale = ScoreScale(name="m", scale="probability")
    slider = build_slider(scale, ThresholdAxis(EDGES), EDGES, counts, backdrop)

    assert sorted([above.sum(), -below.sum()]) == pytest.approx([10 * 100 / 300, 10], rel=1e-4)
    assert f"{rare}s are magnified 100 times" in plot.caption
    assert f"{rare}, magnified ×100" in slider.to_html()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ((9, 40, 950, 1), "when the condition is rare: flagging nobody scores 99.0% but finds"),
        (
            (950, 1, 9, 40),
            "when the condition is common: flagging everybody scores 99.0% but clears",
        ),
        ((20, 30, 25, 25), "here: flagging nobody scores 55.0% but finds"),
    ],
)
def test_the_accuracy_note_says_what_the_trivial_rule_fails_to_do(cells, expected):
    text = wording.explain_accuracy(Counts.from_cells(*cells))

    assert text == f"Accuracy misleads {expected} no one."


def test_a_model_that_beats_the_majority_class_has_no_accuracy_note():
    assert wording.explain_accuracy(Counts.from_cells(354, 38, 80, 12)) == ""


def test_the_terminal_has_the_accuracy_note():
    assert "flagging nobody scores 84.9%" in repr(analyse(demo="nhanes"))


def test_coverage_by_patient_names_the_total_of_the_four_counts():
    frame = make_frame(300).round(1).assign(patient=np.arange(300) // 2)
    result = analyse(frame, id="patient", unit="patient", group="site")

    assert sum(result.counts.values()) == 150
    for html in (result._repr_html_(), result.report()):
        assert "150 patients from 300 rows (100.00%)" in ParsedPage(html).text


def test_a_two_by_two_table_is_not_asked_for_scores_but_a_column_of_predictions_is():
    table = pd.DataFrame({"y": [1, 0, 0, 1], "prediction": [1, 1, 0, 0], "count": [40, 9, 80, 7]})
    rows = table.loc[table.index.repeat(table["count"]), ["y", "prediction"]]

    assert [notice.kind for notice in analyse(table).notices if notice.warning] == []
    assert [notice.kind for notice in analyse(rows).notices if notice.warning] == ["hard_labels"]


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("AUC", ["PR AUC", "AUROC"]),
        ("C statistic", ["AUROC"]),
        ("c-statistic", ["AUROC"]),
        ("grey zone", ["Grey zone"]),
        ("Gray Zone", ["Grey zone"]),
        ("cutoff", ["Threshold"]),
        ("TPR", ["Recall"]),
        ("CO2", ["CO₂e"]),
        ("LR+", ["LR+"]),
        ("greenhouse", ["CO₂e"]),
        ("(", []),
    ],
)
def test_the_glossary_finds_a_term_by_a_synonym_or_else_by_its_meaning(search, expected):
    html = glossary.build_glossary(Settings(), search).to_html()

    assert re.findall("<dt>([^<]+)", html) == expected


LONG_NAMES = [
    f"gradient_boosting_sepsis_{version}_trained_on_all_wards_{suffix}"
    for version, suffix in (("v1", "raw"), ("v2", "raw"), ("v2", "calibrated"))
]


def test_long_names_keep_the_parts_that_differ():
    labels = abbreviate_names([*LONG_NAMES, "NEWS"])

    assert list(labels.values()) == [
        "gradient_…v1_trained_…",
        "gradient_…v2_…raw",
        "gradient_…v2_…calibrated",
        "NEWS",
    ]


@given(st.sets(st.text("aB1_ é…\n", max_size=30), max_size=5), st.text("xY_", max_size=30))
def test_labels_are_distinct_and_short_names_are_unchanged(suffixes, prefix):
    labels = abbreviate_names([prefix + suffix for suffix in suffixes])

    assert len(set(labels.values())) == len(suffixes)
    assert all(label == name for name, label in labels.items() if len(name) <= 22)


def test_a_legend_abbreviates_only_long_names():
    legend = encode_series_colour(LONG_NAMES).to_dict()["legend"]

    labels = json.JSONDecoder().raw_decode(legend["labelExpr"])[0]
    assert len({label[:26] for label in labels}) == 3
    assert "labelExpr" not in encode_series_colour(["a", "b"]).to_dict()["legend"]
