"""Documents stay short with many models, and still name the best."""

import io

import docx
import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.render.exports import build_plots
from metrics.views.registry import get_export_data
from metrics.views.report.summary import collect_answers
from tests.support.exports import render_word_with_specs

NAMES = [f"model_{index:02}" for index in range(14)]


@pytest.fixture(scope="module")
def result():
    """The model in view is the second best. The last is the best, and the rest get worse."""
    random = np.random.default_rng(0)
    labels = random.random(3000) < 0.4
    separations = [1.6, *np.linspace(1.2, 0.1, 12), 2.5]
    scores = {
        name: 1 / (1 + np.exp(separation / 2 - separation * labels - random.normal(size=3000)))
        for name, separation in zip(NAMES, separations, strict=True)
    }
    return metrics.analyse(pd.DataFrame({"label": labels, **scores}), label="label", score=NAMES)


def test_summary_names_a_better_model_that_comes_last(result):
    answer = collect_answers(get_export_data(result.analysis))["Is another model better?"]
    assert answer.startswith(
        "By AUROC, model_00 ranks cases worse than 1 of 13 other models: model_13. "
        "By AUROC, model_00 ranks cases better than 12 of 13 other models: "
    )


def test_curves_show_the_model_in_view_and_the_nine_best(result):
    plot = build_plots(result.analysis)["roc_by_model"]
    drawn = [name for name in NAMES if name in plot.svg]
    assert drawn == [*NAMES[:9], NAMES[-1]]
    assert drawn == [name for name in NAMES if name in " ".join(plot.subtitle)]
    assert plot.title == "ROC curve of 10 of 14 models"


def test_report_gives_each_model_one_row_of_results_and_one_of_differences(result):
    html = result.change(section=["results", "comparison"]).report()
    assert html.count('<th scope="row">model_13</th>') == 2
    assert html.count('aria-label="Paired differences"') == 1
    assert html.count('aria-label="Results"') == 1


def test_word_report_has_no_table_for_each_pair(result):
    content, _ = render_word_with_specs(result.change(section=["comparison"]).analysis)
    tables = docx.Document(io.BytesIO(content)).tables
    differences = [table for table in tables if table.cell(0, 0).text == "model_00 minus"]
    assert len(tables) < len(NAMES) / 2
    assert [cell.text for cell in differences[0].column_cells(0)[1:]] == NAMES[1:]
