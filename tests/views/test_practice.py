import re

import numpy as np
import pandas as pd
import pytest

from metrics import Methods
from metrics.analyses import net_benefit
from metrics.analyses.calibration import summary as calibration
from metrics.analyses.workload import project_workload
from metrics.core.counts import Counts
from metrics.settings import Practice
from metrics.views import net_benefit as decision
from metrics.views.calibration import build_calibration_plot, describe_calibration
from metrics.views.cases import convert_numeric_columns
from metrics.views.icon_array import build_icon_array
from metrics.views.prevalence import build_prevalence_plot
from metrics.views.workload import (
    ONE_CLASS,
    build_study_card,
    build_workload_panel,
    describe_workload,
)
from tests.support.builders import build_predictions

METHODS = Methods()
CARD = Counts.from_cells(354, 38, 80, 12)


def extract_text(content):
    return re.sub(r"<[^>]*>", "", content.to_html())


def describe_counts(counts, **practice):
    local = Practice(**practice)
    return " ".join(
        "".join(sentence)
        for sentence in describe_workload(project_workload(counts, local, METHODS), local)
    )


def test_sentences_use_the_users_words():
    assert describe_counts(Counts.from_cells(150, 102, 700, 48), condition="diabetes") == (
        "Of 1,000 people, 198 have diabetes. The model finds 150 and misses 48. "
        "Of the other 802, it wrongly flags 102 and clears 700."
    )


def test_rounding_never_turns_a_few_misses_into_none():
    assert "misses fewer than 1." in describe_counts(CARD, prevalence=0.01)
    assert "misses 0." in describe_counts(Counts.from_cells(10, 5, 50, 0))


def test_a_model_that_loses_to_flagging_nobody_is_told_so():
    page = extract_text(
        build_workload_panel(Counts.from_cells(10, 990, 999_000, 0), Practice(), METHODS)
    )

    assert "flagging nobody would score higher than the model" in page
    assert "But flagging nobody finds no one with the condition" in page
    assert "Each figure stands for 1,000 people." in page


def test_the_cards_precision_is_set_beside_the_local_one():
    page = extract_text(
        build_workload_panel(CARD, Practice(prevalence=0.1), METHODS, np.array(0.5))
    )

    assert "Precision of 90.3% in this data, at a prevalence of 75.6%, becomes 25.0%" in page


def test_one_class_says_nothing_about_another_prevalence():
    assert ONE_CLASS in extract_text(
        build_workload_panel(Counts.from_cells(3, 0, 0, 1), Practice(prevalence=0.1), METHODS)
    )


def test_the_users_words_stay_text():
    local = Practice(condition="<b>flu</b>", units='"<i>"')

    html = (
        build_workload_panel(CARD, local, METHODS).to_html()
        + build_study_card(CARD, local, 0.05, METHODS).to_html()
    )

    assert "&lt;b&gt;flu" in html
    assert "<b>" not in html
    assert "<i>" not in html


def test_each_shape_of_the_icon_array_covers_its_count():
    html = build_icon_array(Counts.from_cells(150, 102, 700, 48), 1000, "").to_html()

    covered = [
        (cell, int(y) // 14 * 50 + x // 10)
        for cell, strips in re.findall(r'data-cell="(..)">(.*?)</g>', html)
        for left, right, y in re.findall(r'x1="(\d+)" x2="(\d+)" y1="(\d+)"', strips)
        for x in range(int(left), int(right), 10)
    ]
    cells = ["tp"] * 150 + ["fn"] * 48 + ["fp"] * 102 + ["tn"] * 700
    assert covered == [(cell, index) for index, cell in enumerate(cells)]


@pytest.mark.parametrize(
    ("risk", "expected"),
    [
        (0.2, "one miss as equal to 4 false alarms"),
        (0.5, "a miss and a false alarm as equally bad"),
        (0.9, "one false alarm as equal to 9 misses"),
        (0.0, "false alarms as harmless"),
    ],
)
def test_a_threshold_is_described_as_a_cost_ratio(risk, expected):
    assert decision.describe_exchange_rate(np.array(risk)) == expected


@pytest.mark.parametrize(
    ("size", "shift", "slope", "expected"),
    [
        (20_000, 0, 1, "about right.*neither"),
        (20_000, 1, 1, "too low"),
        (20_000, -1, 0.5, "too high.*are too extreme"),
        (20_000, 0, 2, "are too cautious"),
        (20_000, 0, -1, "wrong way"),
        (30, 0, 1, "too little data"),
    ],
)
def test_the_verdict_names_the_fault_that_was_planted(size, shift, slope, expected):
    random = np.random.default_rng(0)
    log_odds = random.normal(0, 1.5, size)
    labels = random.logistic(size=size) < shift + slope * log_odds

    summary = calibration.compute_calibration_summary(
        build_predictions(labels, 1 / (1 + np.exp(-log_odds))), METHODS
    )

    assert re.search(expected, describe_calibration(summary))


def test_errors_that_cancel_out_are_not_called_good_calibration():
    random = np.random.default_rng(0)
    risks = random.uniform(0.1, 0.9, 50_000)
    labels = random.random(50_000) < risks + 0.08 * np.cos(risks * 5 * np.pi - np.pi / 2)

    assert "some ranges" in describe_calibration(
        calibration.compute_calibration_summary(build_predictions(labels, risks), METHODS)
    )


@pytest.mark.parametrize("groups", [1, 2, 5])
def test_charts_overlay_any_number_of_series(groups):
    random, grid = np.random.default_rng(0), np.arange(101) / 100
    risks = {f"a.b [{i}]": random.beta(1 + i, 6, 300) for i in range(groups)}
    series = {
        name: build_predictions(random.random(300) < values, values)
        for name, values in risks.items()
    }
    curves = {
        name: net_benefit.compute_decision_curve(values.ranking.compute_counts(grid), grid, METHODS)
        for name, values in series.items()
    }
    figures = {
        name: calibration.compute_calibration_plot(values, METHODS)
        for name, values in series.items()
    }

    for plot in (
        build_calibration_plot(figures, METHODS),
        decision.build_decision_plot(curves, METHODS),
    ):
        assert plot.to_altair().to_dict()["layer"]
        assert all((name in plot.svg) == (groups > 1) for name in series)


def test_the_prevalence_chart_zooms_in_on_a_rare_condition():
    plot = build_prevalence_plot(CARD, 0.004, METHODS)

    assert plot.to_altair().to_dict()["layer"]
    assert plot.x.high == 0.05


def test_only_plain_numbers_become_numbers_in_a_workbook():
    frame = pd.DataFrame(
        {"id": ["1", "2"], "code": ["007", "8"], "long": ["1" * 18, "2"], "change": ["-1.5", ""]}
    )

    typed = convert_numeric_columns(frame, keep_as_text="id")

    assert typed.iloc[0].tolist() == ["1", "007", "1" * 18, -1.5]
    assert np.isnan(typed["change"][1])
