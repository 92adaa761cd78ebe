from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, matthews_corrcoef, roc_curve
from statsmodels.stats.proportion import proportion_confint

from metrics import METRICS, InputError
from metrics.analyses.fairness.gaps import Audit
from metrics.analyses.fairness.groups import split_by_attribute
from metrics.analyses.fairness.measures import MEASURES
from metrics.analyses.fairness.ranges import check_rules
from metrics.analyses.threshold_selection import OBJECTIVES, parse_constraint
from metrics.core.counts import Counts
from metrics.settings import Constraint, Fairness, FairnessRule, Goal, Methods, Practice
from tests.support.analyses import compute_stability, select_threshold
from tests.support.builders import build_analysis, draw_binormal

FIVE = ([0, 0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4, 0.5])


def make_goal(objective, *limits, **more):
    return Goal(objective=objective, constraints=tuple(map(parse_constraint, limits)), **more)


@pytest.mark.parametrize("name", ["adnex", "asah", "compas", "readmission"])
def test_youden_matches_proc(reference, name):
    data = reference(name)
    for column, expected in data.expected["scores"].items():
        scores = data.table[column].to_numpy(float)

        point = select_threshold(build_analysis(data.labels, scores)).point

        assert point.estimates["youden"].value == pytest.approx(expected["youden"]["j"], abs=1e-9)
        (midpoint,) = expected["youden"]["proc_midpoints"]
        assert np.array_equal(scores >= point.threshold, scores >= midpoint)


@pytest.mark.parametrize(("objective", "best"), [("accuracy", 0.5), ("f1", 2 / 3)])
def test_a_search_cannot_split_a_tie(objective, best):
    point = select_threshold(build_analysis([1, 0], [0.5, 0.5]), make_goal(objective)).point

    assert point.estimates[objective].value == pytest.approx(best)


def test_specificity_floor():
    choice = select_threshold(build_analysis(*FIVE), make_goal("fewest_misses", "specificity>=.95"))

    assert choice.feasible
    assert (choice.point.threshold, choice.point.estimates["recall"].value) == (0.5, 0.5)


def test_an_impossible_goal_gives_the_nearest_and_each_compromise():
    choice = select_threshold(
        build_analysis(*FIVE), make_goal("fewest_misses", "specificity>=.95", "recall>=.9")
    )

    assert not choice.feasible
    assert [check.holds for check in choice.point.checks] == [False, True]
    assert choice.compromises[0].estimates["specificity"].value == pytest.approx(2 / 3)
    assert choice.compromises[1].estimates["recall"].value == 0.5


def test_flagging_nobody_and_everybody_are_candidates():
    analysis = build_analysis([1, 0, 0, 0], [0.1, 0.6, 0.7, 0.8])

    assert select_threshold(analysis, make_goal("accuracy")).point.counts == {
        "tp": 0,
        "fp": 0,
        "tn": 3,
        "fn": 1,
    }
    assert select_threshold(analysis, make_goal("fewest_misses")).point.threshold == 0


def test_the_threshold_is_the_roundest_between_two_scores():
    assert select_threshold(build_analysis([0, 1], [0.28731, 0.31944])).point.threshold == 0.3


def test_a_yes_no_model_has_one_operating_point():
    analysis = build_analysis([1, 1, 0], [1, 0, 0], scale="binary")

    choice = select_threshold(analysis, make_goal("fewest_false_alarms", "recall>=1"))

    assert (choice.feasible, choice.candidates, choice.point.threshold) == (False, 1, 0.5)


@pytest.mark.parametrize("goal", [make_goal("youden"), make_goal("accuracy", "specificity>=0.5")])
def test_one_class_gives_a_reason_and_no_threshold(goal):
    analysis = build_analysis([1, 1], [0.2, 0.7])

    choice = select_threshold(analysis, goal)

    assert (choice.point, choice.feasible, compute_stability(analysis, goal)) == (
        None,
        False,
        None,
    )
    assert "no negative cases" in choice.reason


@pytest.mark.parametrize(("name", "score"), [("f1", f1_score), ("mcc", matthews_corrcoef)])
def test_best_value_matches_scikit_learn_at_every_score(name, score):
    y, s = draw_binormal(80)

    actual = select_threshold(build_analysis(y, s), make_goal(name)).point.estimates[name].value

    assert actual == pytest.approx(max(score(y, s >= t) for t in s))


def test_cost_and_workload_use_the_local_prevalence():
    y, s = draw_binormal(500)
    fpr, tpr, _ = roc_curve(y, s, drop_intermediate=False)
    allowed = 400 * (0.05 * tpr + 0.95 * fpr) <= 40
    analysis = build_analysis(y, s, practice=Practice(prevalence=0.05, weekly_volume=400))

    point = select_threshold(analysis, make_goal("cost", "flags_per_week<=40", miss_cost=20)).point

    costs = 100 * (20 * 0.05 * (1 - tpr) + 0.95 * fpr)
    assert point.estimates["cost"].value == pytest.approx(costs[allowed].min())


def test_a_bound_is_exact_among_more_candidates_than_one_batch():
    y, s = draw_binormal(120_000)
    fpr, tpr, _ = roc_curve(y, s, drop_intermediate=False)
    low, _ = proportion_confint(np.rint(tpr * y.sum()), y.sum(), 1e-4, method="wilson")
    analysis = build_analysis(y, s, methods=Methods(level=0.9999))

    point = select_threshold(analysis, make_goal("fewest_false_alarms", "recall_low>=0.95")).point

    assert point.counts["fp"] == round(fpr[low >= 0.95].min() * (~y).sum())


def test_unknown_names_list_the_known():
    analysis = build_analysis(*FIVE, groups={"sex": list("aabbb")})
    with pytest.raises(InputError, match="youden"):
        select_threshold(analysis, Goal(objective="prevalence"))
    for attribute, measure, known in [("sex", "x", "equal_opp"), ("x", "equalized_odds", "sex")]:
        rule = FairnessRule(attribute=attribute, measure=measure)
        with pytest.raises(InputError, match=known):
            select_threshold(analysis, Goal(fairness_rules=(rule,)))


def test_a_rule_with_no_group_to_judge_never_passes():
    analysis = build_analysis(*FIVE, groups={"sex": list("aabbb")})
    rule = FairnessRule(attribute="sex", measure="equal_opportunity")

    choice = select_threshold(analysis, Goal(fairness_rules=(rule,)))

    assert not choice.feasible
    assert "sex: No group is large enough" in choice.reason


def test_a_group_too_small_to_judge_is_named():
    analysis = build_analysis(*draw_binormal(400), groups={"site": ["tiny"] * 4 + ["a", "b"] * 198})
    rule = FairnessRule(attribute="site", measure="equal_opportunity")

    (check,) = select_threshold(analysis, Goal(fairness_rules=(rule,))).point.checks

    assert (check.holds, check.not_judged) == (True, ("tiny",))


def test_a_new_tolerance_invalidates_the_cache():
    y, s = draw_binormal(600)
    site = np.arange(600) % 2
    analysis = build_analysis(y, s + site, groups={"site": site})
    goal = Goal(fairness_rules=(FairnessRule(attribute="site", measure="demographic_parity"),))
    lax = replace(analysis.settings, fairness=Fairness(tolerances={"demographic_parity": 0.9}))

    strict = select_threshold(analysis, goal).point

    assert select_threshold(replace(analysis, settings=lax), goal).point.counts != strict.counts


@pytest.mark.parametrize("on_bound", [False, True])
def test_a_rule_is_exact_when_it_excludes_more_candidates_than_one_batch(on_bound):
    y, s = draw_binormal(50_000)
    site = np.arange(len(y)) % 2
    analysis = build_analysis(y, s + site, groups={"site": site})
    rule = FairnessRule(attribute="site", measure="demographic_parity", on_bound=on_bound)
    scores = np.sort(s + site)
    audit = Audit(
        split_by_attribute(analysis.predictions, "site"), scores, Fairness(), analysis.methods
    )
    allowed = check_rules(audit, [rule.measure], on_bound=on_bound)
    youden = METRICS["youden"].compute_value(
        analysis.predictions.ranking.compute_counts(scores), analysis.methods
    )

    point = select_threshold(analysis, Goal(fairness_rules=(rule,))).point

    assert (youden > youden[allowed].max()).sum() > 32_768
    assert point.estimates["youden"].value == pytest.approx(youden[allowed].max(), abs=1e-12)


def compute_brute_force_losses(analysis, goal):
    """Return the loss of each table that satisfies `goal`, evaluating one threshold at a time."""
    predictions, methods = analysis.predictions, analysis.methods
    y, s, w = predictions.cohort.labels, predictions.scores, predictions.cohort.design.counts
    losses = {}
    for t in [*np.unique(s), -99 if predictions.lower_is_positive else 99]:
        flagged = s <= t if predictions.lower_is_positive else s >= t
        cells = flagged & y, flagged & ~y, ~flagged & ~y, ~flagged & y
        _, fp, _, fn = table = tuple(int(w[cell].sum()) for cell in cells)
        met = True
        for limit in goal.constraints:
            actual = (
                METRICS[limit.metric]
                .compute_estimate(predictions.ranking.compute_counts(t), methods)
                .get_estimate()
            )
            if limit.relation == ">=":
                met &= (actual.low if limit.on_bound else actual.value) >= limit.limit - 1e-12
            else:
                met &= (actual.high if limit.on_bound else actual.value) <= limit.limit + 1e-12
        for rule in goal.fairness_rules:
            audit = Audit(
                split_by_attribute(predictions, "g"), t, analysis.settings.fairness, methods
            )
            met &= bool(check_rules(audit, [rule.measure], on_bound=rule.on_bound))
        count_losses = {"fewest_misses": fn, "fewest_false_alarms": fp, "cost": 10 * fn + fp}
        count_losses["fewest_alerts"] = table[0] + fp
        if (loss := count_losses.get(goal.objective)) is None:
            metric = METRICS[goal.objective]
            loss = metric.compute_value(Counts.from_cells(*table), methods) * (-1) ** (
                metric.better == "higher"
            )
        if met:
            losses[table] = np.inf if np.isnan(loss) else float(loss)
    return losses


constraints = st.builds(
    Constraint,
    metric=st.sampled_from(["recall", "specificity", "precision", "flag_rate", "mcc", "dor"]),
    relation=st.sampled_from([">=", "<="]),
    limit=st.sampled_from([0.1, 0.25, 0.5, 0.75, 0.9]),
    on_bound=st.booleans(),
)
rules = st.builds(
    FairnessRule,
    attribute=st.just("g"),
    measure=st.sampled_from(list(MEASURES)),
    on_bound=st.booleans(),
)
goals = st.builds(
    Goal,
    objective=st.sampled_from(OBJECTIVES),
    constraints=st.lists(constraints, max_size=2).map(tuple),
    fairness_rules=st.lists(rules, max_size=1).map(tuple),
)


@settings(max_examples=250)
@given(goals, st.integers(0, 10**6))
def test_search_equals_brute_force(goal, seed):
    random = np.random.default_rng(seed)
    size = random.choice([1, 4, 15, 60, 150])
    y = random.random(size) < 0.5
    scores = (random.integers(0, 7, size) + 2 * y) / 10
    analysis = build_analysis(
        y,
        scores.astype(random.choice(["float16", "float32", "float64"])),
        counts=random.integers(1, random.choice([2, 30]), size),
        patients=random.integers(0, size, size) if seed % 3 == 0 else None,
        groups={"g": random.integers(0, 3, size)},
        lower=seed % 2 == 0,
        fairness=Fairness(most_favoured=seed % 5 == 0, tolerances=dict.fromkeys(MEASURES, 0.4)),
    )

    choice, losses = select_threshold(analysis, goal), compute_brute_force_losses(analysis, goal)

    if choice.feasible:
        assert losses[tuple(choice.point.counts.values())] == pytest.approx(min(losses.values()))
        assert all(check.holds for check in choice.point.checks)
    else:
        assert not losses or "undefined at every threshold" in choice.reason
        assert choice.reason or not all(check.holds for check in choice.point.checks)
    for row, point in choice.compromises.items():
        assert all(check.holds for at, check in enumerate(point.checks) if at != row)
    assert (compute_stability(analysis, goal, resamples=20) is None) == (choice.point is None)
