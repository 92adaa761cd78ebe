"""Formats, markup, the packed panel, axes and curves."""

import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from metrics.analyses.fairness.measures import MEASURES
from metrics.api.inputs import build_ranking
from metrics.core.downsampling import select_curve_thresholds
from metrics.core.registry import ALL_METRICS
from metrics.dataset.analysis import Analysis
from metrics.io import DEMOS, prepare
from metrics.render import live_panel
from metrics.settings import Methods, Settings
from metrics.views import curves, glossary
from metrics.views.distribution import build_distribution_plot, select_bar_edges
from metrics.views.elements import formats
from metrics.views.elements.axis import ThresholdAxis
from metrics.views.elements.markup import div, span
from metrics.views.results import build_results_table


def test_only_none_and_all_read_as_0_and_100_percent():
    shares = [0, 1e-6, 0.1234, 1 - 1e-6, 1, np.nan]
    assert list(formats.format_percent(shares)) == [
        "0.0%",
        "<0.1%",
        "12.3%",
        ">99.9%",
        "100.0%",
        "–",
    ]


def test_numbers_give_plain_strings():
    texts = [
        formats.format_points(-0.005),
        formats.format_points(-1e-9),
        formats.format_ratio(np.inf),
        formats.format_count(1e9),
    ]
    assert texts == ["−0.5", "0.0", "∞", "1,000,000,000"]
    assert [formats.format_threshold(x) for x in (0.29, 1e-10, 5.0)] == ["0.29", "1e-10", "5"]


def test_text_stays_text_in_content_attributes_and_the_packed_table():
    nasty = '"><img src=x></script>'
    content = div("", nasty, span("", np.array([nasty, "b"], dtype=object)), title=nasty)
    assert "<img" not in content.to_html()
    packed = live_panel.pack_panel(content, np.array([0.1, 0.2]))
    assert "<" not in packed
    assert "<img" not in json.loads(packed)["html"]


def test_adjacent_texts_and_arrays_share_one_text_node():
    low, high = np.array([["1", "2"], ["3", "4"]], dtype=object)
    packed = live_panel.pack_panel(span("", low, ' "<to>" ', high), np.array([0.1, 0.2]))
    element = ElementTree.fromstring(json.loads(packed)["html"])
    assert (element.text, list(element)) == ('1 "<to>" 3', [])
    assert json.loads(element.get("data-live")) == {"text": [0, ' "<to>" ', 1]}


@pytest.mark.parametrize("slots", [3, 70])
def test_the_packed_table_holds_each_value_at_its_stop(slots):
    values = np.arange(slots * 1001).astype(str).astype(object).reshape(slots, 1001)
    packed = json.loads(
        live_panel.pack_panel(div("", [span("", row) for row in values]), np.arange(1001.0))
    )
    codes = np.frombuffer(base64.b64decode(packed["codes"]), f"<u{packed['width']}")
    assert (np.array(packed["words"], dtype=object)[codes].reshape(1001, slots) == values.T).all()


def test_ticks_are_round():
    assert list(ThresholdAxis(np.arange(1001) / 1000).select_ticks(6)) == [0, 0.2, 0.4, 0.6, 0.8, 1]
    assert list(ThresholdAxis(np.arange(-422, 343) / 100).select_ticks()) == [
        -4,
        -3,
        -2,
        -1,
        0,
        1,
        2,
        3,
    ]


def get_layer_data(plot, layer=-1):
    spec = plot.to_altair().to_dict()
    return json.loads(spec["datasets"][spec["layer"][layer]["data"]["name"]])


@pytest.mark.parametrize(("prevalence", "digits"), [(0.3, 9), (0.002, 9), (0.3, 1)])
def test_thinned_curves_keep_their_area(prevalence, digits):
    random = np.random.default_rng(0)
    y = random.random(200_000) < prevalence
    score = random.normal(y * 2.0).round(digits)
    ranking = build_ranking(y, score)
    series = {"m": ranking.compute_oriented_counts(select_curve_thresholds(ranking))}
    assert len(series["m"].tp) < 800
    for kind, exact in (("roc", roc_auc_score), ("pr", average_precision_score)):
        points = get_layer_data(curves.build_curve_plot(kind, series, Methods()))
        x, up = np.array([(p["x"], p["y"]) for p in points if p["y"] is not None]).T
        assert np.trapezoid(up, x) == pytest.approx(exact(y, score), abs=0.004)


@pytest.mark.parametrize("lower", [False, True])
def test_bars_have_the_shape_of_a_histogram(lower):
    random = np.random.default_rng(1)
    y, score, edges = random.random(500) < 0.4, random.beta(2, 3, 500), np.arange(11) / 10
    counts = build_ranking(y, score, lower_is_positive=lower).compute_counts(edges)
    bars = get_layer_data(
        build_distribution_plot(ThresholdAxis(edges), edges, counts, lower_is_positive=lower), 0
    )
    expected, negatives = (np.histogram(score[mask], edges)[0] for mask in (y, ~y))
    assert [bar["y"] for bar in bars] == pytest.approx(expected / negatives.max(), abs=1e-5)


def test_the_documents_demo_opens_on_the_cards_figures():
    demo = DEMOS["documents"]
    analysis = Analysis(prepare(demo.load_table(), demo.settings.selection), demo.settings)
    row = build_results_table(analysis).iloc[0]
    assert row["Doc Coverage"] == "768 (100.00%)"
    assert (row["F1 Score"][:6], row["MCC"][:6]) == ("93.40%", "0.7060")


def test_the_glossary_has_every_term_and_finds_other_names():
    listed = {
        term.label
        for terms in glossary.list_glossary_sections(Settings()).values()
        for term in terms
    }
    known = {term.label for term in (*ALL_METRICS.values(), *MEASURES.values())}
    assert known | {"Coverage", "CO₂e"} <= listed
    assert re.findall(
        "<dt>([^<]+)", glossary.build_glossary(Settings(), " Sensitiv").to_html()
    ) == ["Recall"]


@pytest.mark.parametrize("marks", [2, 11, 961, 962, 1001])
def test_the_last_bar_is_no_sliver(marks):
    widths = np.diff(select_bar_edges(ThresholdAxis(np.arange(float(marks))), 900))
    assert widths.sum() == marks - 1
    assert widths[0] <= widths[-1] < 2 * widths[0]
