import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from metrics import METRICS, InputError, Methods
from metrics.analyses import net_benefit, workload
from metrics.analyses.study_size import compute_study_size
from metrics.core.counts import CELLS, Counts
from metrics.settings import Practice
from tests.support.builders import build_predictions

METHODS = Methods()
CARD = Counts.from_cells(354, 38, 80, 12)
cells = st.integers(0, 200)
prevalences = st.none() | st.floats(1e-5, 0.999)


def project_counts(counts, prevalence=None):
    return workload.project_workload(
        counts, Practice(prevalence=prevalence, weekly_volume=500), METHODS
    )


def test_the_cards_precision_is_a_quarter_at_ten_percent_prevalence():
    actual = project_counts(CARD, 0.1)

    hits, alarms = 50 * 354 / 366, 450 * 38 / 118
    assert actual.precision.value == pytest.approx(0.25, abs=0.001)
    assert actual.needed_to_evaluate.value == pytest.approx((hits + alarms) / hits)
    weekly = [actual.weekly[name].value for name in ("flags", *CELLS)]
    assert weekly == pytest.approx([hits + alarms, hits, alarms, 450 - alarms, 50 - hits])
    assert actual.crowd.to_dict() == {"tp": 97, "fp": 290, "tn": 610, "fn": 3}


def test_local_intervals_follow_mercaldos_logit_formula():
    recall, specificity, prevalence = 354 / 366, 80 / 118, 0.1
    centre = np.log(specificity * (1 - prevalence) / ((1 - recall) * prevalence))
    error = np.sqrt(recall / (1 - recall) / 366 + (1 - specificity) / specificity / 118)
    expected = 1 / (1 + np.exp(-centre + np.array([1.959964, -1.959964]) * error))

    actual = project_counts(CARD, prevalence).npv

    assert (actual.low, actual.high) == pytest.approx(expected)


def test_the_datas_own_prevalence_repeats_the_results_table():
    assert (
        project_counts(CARD).precision.get_estimate()
        == METRICS["precision"].compute_estimate(CARD, METHODS).get_estimate()
    )
    assert project_counts(CARD, 366 / 484).precision.value == pytest.approx(354 / 392)


def test_flagging_nobody_is_more_accurate_than_a_model_with_one_percent_precision():
    actual = project_counts(Counts.from_cells(10, 990, 999_000, 0))

    standing = workload.compare_with_baselines(actual)

    assert (standing.against_nobody, standing.against_everyone) == ("worse", "better")
    assert actual.crowd_size == 1_000_000


@given(cells, cells, st.integers(1, 200), cells, st.integers(1, 99))
def test_standing_agrees_with_net_benefit(tp, fp, tn, fn, percent):
    counts = Counts.from_cells(tp, fp, tn, fn)
    curve = net_benefit.compute_decision_curve(counts, percent / 100, METHODS)

    standing = workload.compare_with_baselines(project_counts(counts), percent / 100)

    signs = {"better": 1, "unclear": 1, "same": 0, "worse": -1}
    assert signs[standing.against_nobody.item()] == np.sign(curve.model.value.round(12))
    assert signs[standing.against_everyone.item()] == np.sign(curve.over_everyone.value.round(12))


@given(st.integers(1, 200), cells, st.integers(1, 200), cells, prevalences)
def test_projected_and_weekly_counts_sum_to_their_totals(tp, fp, tn, fn, prevalence):
    actual = project_counts(Counts.from_cells(tp, fp, tn, fn), prevalence)

    assert actual.crowd.total == actual.crowd_size
    assert min(actual.crowd.cells) >= 0
    assert sum(actual.weekly[cell].value for cell in CELLS) == pytest.approx(500)
    for estimate in (
        *actual.weekly.values(),
        actual.precision,
        actual.npv,
        actual.needed_to_evaluate,
    ):
        assert estimate.low <= estimate.value <= estimate.high


@given(*[st.integers(0, 2)] * 3, st.integers(1, 2), st.permutations(range(4)), prevalences)
def test_whatever_is_undefined_says_why(a, b, c, d, order, prevalence):
    actual = project_counts(Counts.from_cells(*np.array([a, b, c, d])[order]), prevalence)

    for estimate in (
        *actual.weekly.values(),
        actual.precision,
        actual.npv,
        actual.needed_to_evaluate,
    ):
        assert np.isfinite(estimate.value) != bool(estimate.get_estimate().reason)


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_copied_rows_count_once_for_each_patient(prevalence):
    labels, flags = np.repeat([1, 0, 0, 1], [30, 10, 50, 10]), np.repeat([1, 0], [40, 60])
    copied = build_predictions(labels.repeat(4), flags.repeat(4), patients=np.arange(100).repeat(4))

    actual = project_counts(copied.ranking.compute_counts(0.5), prevalence)

    once = project_counts(Counts.from_cells(30, 10, 50, 10), prevalence)
    assert actual.precision.low == pytest.approx(once.precision.low)
    for name, estimate in actual.weekly.items():
        assert estimate.high == pytest.approx(once.weekly[name].high)


@pytest.mark.parametrize("size", [50, 2000])
@pytest.mark.parametrize("prevalence", [0.01, 0.3])
def test_local_ranges_cover_the_truth(size, prevalence):
    shares = np.array([0.24, 0.14, 0.56, 0.06])
    truth = project_counts(Counts.from_cells(*shares), prevalence)

    actual = project_counts(
        Counts.from_cells(*np.random.default_rng(0).multinomial(size, shares, 5000).T), prevalence
    )

    pairs = [(actual.precision, truth.precision), (actual.npv, truth.npv)]
    pairs.append((actual.accuracy, truth.accuracy))
    for estimate, true in pairs + [
        (actual.weekly[name], truth.weekly[name]) for name in truth.weekly
    ]:
        assert np.mean((estimate.low <= true.value) & (true.value <= estimate.high)) > 0.92


@pytest.mark.parametrize("tp", [50, 90, 100])
@pytest.mark.parametrize("margin", [0.02, 0.1])
def test_study_size_is_the_first_whose_wilson_interval_is_narrow_enough(tp, margin):
    sizes = np.arange(1, 5000)
    low, high = proportion_confint(sizes * tp / 100, sizes, method="wilson")
    needed = sizes[np.argmax(high - low <= 2 * margin)]

    size = compute_study_size(
        Counts.from_cells(tp, 10, 90, 100 - tp),
        Practice(prevalence=0.1),
        "recall",
        margin,
        METHODS,
    )

    assert (size.denominator.value, size.total.value) == (needed, needed * 10)
    assert size.total.low <= size.total.value <= size.total.high


@pytest.mark.parametrize(("metric", "margin"), [("f1", 0.05), ("recall", 0), ("recall", 5)])
def test_a_study_that_cannot_be_sized_is_refused(metric, margin):
    with pytest.raises(InputError):
        compute_study_size(CARD, Practice(), metric, margin, METHODS)


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_worthwhile_miss_costs_end_at_the_break_even_point_with_a_baseline(prevalence):
    actual = workload.project_workload(CARD, Practice(prevalence=prevalence), METHODS)
    lowest, highest = workload.find_worthwhile_miss_costs(actual)

    costs = np.array([lowest * 0.99, lowest * 1.01, highest * 0.99, highest * 1.01])
    against = workload.compare_with_baselines(actual, 1 / (1 + costs))

    assert against.against_nobody.tolist() == ["unclear", "better", "better", "better"]
    assert against.against_everyone.tolist() == ["better", "better", "better", "unclear"]
