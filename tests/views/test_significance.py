"""An interpretation never contradicts the p-value in its row without an explanation."""

import pandas as pd
import pytest
from scipy.stats import binomtest

from metrics import METRICS, Estimate
from metrics.cli.main import main
from metrics.views.comparison.head_to_head import build_differences_card, interpret_difference
from metrics.views.comparison.significance import format_p_value
from metrics.views.elements.markup import Writer
from tests.support.analyses import compare_models
from tests.support.builders import analyse_pair


def make_frame(gained_count, lost_count):
    """Return positives that only "a" or only "b" flags, plus 100 rows on which they agree."""
    rows = [(1, 0.9, 0.1)] * gained_count + [(1, 0.1, 0.9)] * lost_count
    return pd.DataFrame(rows + [(1, 0.8, 0.8), (0, 0.2, 0.2)] * 50, columns=["y", "a", "b"])


@pytest.mark.parametrize(
    ("gained_count", "lost_count", "expected"),
    [(9, 2, "Borderline"), (20, 4, "a is better"), (5, 4, "No clear difference")],
)
def test_a_reading_needs_both_the_interval_and_the_test(gained_count, lost_count, expected):
    comparison = compare_models(analyse_pair(make_frame(gained_count, lost_count)), "a", "b")
    recall = comparison.differences["recall"]

    assert recall.p == pytest.approx(binomtest(lost_count, gained_count + lost_count).pvalue)
    assert interpret_difference(recall, METRICS["recall"], ("a", "b"))[1] == expected
    card = Writer(0).write_node(build_differences_card(comparison))
    assert ("Recall is borderline" in card) == (expected == "Borderline")
    # With 9 gained and 2 lost, the lower limit for accuracy is just above 0.
    assert ">0.0 to" not in card


def test_the_terminal_explains_a_borderline_difference(tmp_path, capsys):
    make_frame(9, 2).to_csv(path := tmp_path / "scores.csv", index=False)

    main(["evaluate", str(path), "--label", "y", "--score", "a", "b", "--threshold", "0.5"])

    assert "Recall is borderline" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("p", "level", "expected"),
    [
        (0.04996, 0.95, "0.04996"),
        (0.0504, 0.95, "0.050"),
        (0.0005, 0.95, "<0.001"),
        (0.0005, 0.9999, "0.001"),
    ],
)
def test_rounding_keeps_p_on_its_side_of_the_significance_level(p, level, expected):
    difference = Estimate(value=1, low=0, high=2, level=level, method="", p=p)

    assert format_p_value(difference) == expected
