import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from benchmarks import verdicts
from metrics.analyses.fairness.measures import MEASURES
from metrics.settings import Fairness
from tests.support.analyses import compute_overview
from tests.support.builders import analyse_groups, analyse_tables, make_group_frame


def test_the_worst_attribute_and_gap_come_first():
    actual = compute_overview(analyse_groups(make_group_frame(), groups=("h", "g")))

    assert [summary.attribute for summary in actual.attributes] == ["g", "h"]
    assert {(finding.attribute, finding.group) for finding in actual.findings} == {("g", "c")}
    assert actual.findings[0] == next(iter(actual.attributes[0].worst.values()))
    assert actual.comparisons == 5 * (2 + 1)


def test_intervals_are_bonferroni_over_every_comparison():
    actual = compute_overview(analyse_tables({"a": (400, 100, 400, 100), "b": (100, 50, 200, 150)}))

    gap = actual.attributes[0].worst["equal_opportunity"].estimate
    expected = confint_proportions_2indep(400, 500, 100, 250, method="newcomb", alpha=0.05 / 5)
    assert (gap.low, gap.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "explained"),
    [((80, 180, 720, 20), 1), ((100, 20, 480, 400), 0)],
    ids=["same error rates", "same prevalence"],
)
def test_base_rates_explain_a_gap_only_when_they_do(table, explained):
    (summary,) = compute_overview(
        analyse_tables({"a": (800, 200, 800, 200), "b": table})
    ).attributes

    assert summary.worst["demographic_parity"].verdict == "outside"
    assert summary.worst["demographic_parity"].explained == pytest.approx(explained)


def test_a_single_group_is_not_called_fair():
    (summary,) = compute_overview(analyse_tables({"a": (400, 100, 400, 100)})).attributes

    assert (summary.verdict, summary.worst) == ("uncertain", {})
    assert "Fewer than two" in summary.flag_ratio.estimate.reason


def test_no_group_columns_give_an_empty_overview():
    actual = compute_overview(analyse_groups(make_group_frame(), groups=()))

    assert (actual.attributes, actual.findings) == ((), ())


@pytest.mark.parametrize("measure", MEASURES)
def test_wrong_verdicts_are_rare_with_the_true_gap_on_the_edge(measure):
    errors = list(verdicts.measure_edge_errors(measure, samples=2000))

    assert max(map(max, errors)) < 0.05
    # Both verdicts occur, so the error rate is not low merely because all are "uncertain".
    assert all(max(column) > 0.005 for column in zip(*errors, strict=True))


@pytest.mark.parametrize("most_favoured", [False, True])
@pytest.mark.parametrize("tolerances", [{}, verdicts.TINY_TOLERANCES], ids=["default", "tiny"])
@pytest.mark.parametrize("sizes", ["30 each", "5 to 5,000"])
def test_thirty_identical_groups_rarely_give_a_finding(sizes, tolerances, most_favoured):
    fairness = Fairness(most_favoured=most_favoured, tolerances=tolerances)

    assert (
        verdicts.measure_false_findings(verdicts.build_thirty_groups()[sizes], 1000, fairness)
        < 0.05
    )
