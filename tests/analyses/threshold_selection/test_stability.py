import numpy as np
import pytest
from sklearn.metrics import roc_curve

from benchmarks.optimism import simulate_goal
from metrics.analyses.threshold_selection import parse_constraint
from metrics.analyses.threshold_selection.resampling import BUNDLES, draw_resamples
from metrics.settings import Goal, Methods
from tests.support.analyses import compute_stability, select_threshold
from tests.support.builders import build_analysis, draw_binormal


def draw_tables(analysis, cuts, attributes=(), resamples=2000):
    random = np.random.default_rng(0)
    return list(draw_resamples(analysis.predictions, np.array(cuts), attributes, resamples, random))


@pytest.mark.parametrize("name", ["Best Youden", "Best MCC", "A miss costs 5"])
def test_the_corrected_estimate_is_closer_to_the_truth(name):
    actual = simulate_goal(name, (100, 1), samples=150, resamples=100)

    assert abs(actual.corrected.mean()) < 0.6 * abs(actual.apparent.mean())
    assert np.abs(actual.corrected).mean() < np.abs(actual.apparent).mean()


@pytest.mark.parametrize("size", [300, 3000])
def test_agrees_with_a_plain_bootstrap_of_rows(size):
    y, s = draw_binormal(size)
    random, thresholds, optimism = np.random.default_rng(1), [], []
    for _ in range(600):
        rows = random.integers(size, size=size)
        fpr, tpr, cuts = roc_curve(y[rows], s[rows], drop_intermediate=False)
        at = np.argmax(tpr - fpr)
        t = random.uniform(cuts[at + 1], cuts[at])
        thresholds.append(t)
        optimism.append(tpr[at] - fpr[at] - np.mean(s[y] >= t) + np.mean(s[~y] >= t))
    analysis = build_analysis(y, s)

    actual = compute_stability(analysis)

    apparent = select_threshold(analysis).point.estimates["youden"].value
    assert apparent - actual.corrected["youden"].value == pytest.approx(
        np.mean(optimism), abs=0.15 / np.sqrt(size)
    )
    spread = np.repeat(list(actual.selection_counts), list(actual.selection_counts.values())).std()
    assert spread == pytest.approx(np.std(thresholds), rel=0.15)


def test_the_seed_fixes_the_result():
    first, again, other = (
        compute_stability(build_analysis(*draw_binormal(200), methods=Methods(seed=seed)))
        for seed in (1, 1, 2)
    )

    assert first == again
    assert first.selection_counts != other.selection_counts


def test_a_count_column_equals_repeated_rows():
    y, s, counts = [0, 0, 1, 0, 1, 1], [0.1, 0.4, 0.4, 0.7, 0.7, 0.1], [50, 30, 20, 10, 25, 5]

    counted = compute_stability(build_analysis(y, s, counts=counts))

    assert counted == compute_stability(build_analysis(np.repeat(y, counts), np.repeat(s, counts)))


@pytest.mark.parametrize("patients", [200, 3 * BUNDLES])
def test_patients_are_drawn_whole(patients):
    y, s = draw_binormal(patients)
    analysis = build_analysis(
        np.repeat(y, 5), np.repeat(s, 5), patients=np.arange(5 * patients) // 5
    )

    tp = np.concatenate([batch.overall.tp[:, 0] for batch in draw_tables(analysis, [0.5])])

    share = np.mean(y & (s >= 0.5))
    assert not (tp % 5).any()
    assert tp.std() == pytest.approx(5 * np.sqrt(patients * share * (1 - share)), rel=0.08)


def test_groups_add_up_to_everyone_in_each_resample():
    groups = {"a": np.arange(500) % 3, "b": np.arange(500) % 4}
    analysis = build_analysis(*draw_binormal(500), groups=groups)

    (batch,) = draw_tables(analysis, [1.0, 0.0], list(groups), resamples=50)

    for tables in batch.groups.values():
        assert np.array_equal(np.sum(tables.cells, axis=1), batch.overall.cells)


def test_a_limit_on_the_bound_is_kept_far_more_often():
    analysis = build_analysis(*draw_binormal(1500))

    (on_estimate,), (cautious,) = (
        compute_stability(
            analysis, Goal(objective="fewest_false_alarms", constraints=(parse_constraint(text),))
        ).hold_rates
        for text in ("recall>=0.9", "recall_low>=0.9")
    )

    assert 0.35 < on_estimate < 0.65
    assert cautious > 0.93
