import pytest

from metrics.analyses.threshold_selection import parse_constraint
from metrics.dataset.threshold_grid import compute_slider_stops
from metrics.settings import FairnessRule, Goal, Practice, Settings
from metrics.views import distribution
from metrics.views.elements.axis import ThresholdAxis
from metrics.views.threshold_selection import choice as shown
from metrics.views.threshold_selection.goals import STARTING_POINTS, as_threshold, describe_goal
from metrics.views.threshold_selection.zones import build_zones_chart
from tests.support.analyses import (
    compute_stability,
    compute_zones,
    select_threshold,
    suggest_grey_zone,
)
from tests.support.builders import build_analysis, draw_binormal


@pytest.mark.parametrize(
    ("goal", "sentence"),
    [
        (
            STARTING_POINTS["Find 95% of cases"],
            "The fewest false alarms, with recall of at least 95%.",
        ),
        (
            STARTING_POINTS["At most 40 flags a week"],
            "The fewest misses, with at most 40 flags a week, "
            "given 500 people a week and a prevalence of 7%.",
        ),
        (
            Goal(
                objective="mcc",
                constraints=(parse_constraint("npv_low>=0.57"),),
                fairness_rules=(FairnessRule(attribute="Sex", measure="disparate_impact"),),
            ),
            "The highest MCC, with NPV of at least 57% at the lower end of its 95% interval "
            "and disparate impact by Sex within 0.8 to 1.25.",
        ),
    ],
)
def test_goals_read_as_sentences(goal, sentence):
    assert describe_goal(goal, Settings(practice=Practice(prevalence=0.07))) == sentence


def test_an_impossible_goal_is_said_plainly_and_stays_in_the_rationale():
    analysis = build_analysis([0, 0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4, 0.5])
    limits = tuple(map(parse_constraint, ["specificity>=.95", "recall>=.9"]))
    choice = select_threshold(analysis, Goal(constraints=limits))

    html = shown.build_answer_card(choice, None, analysis.predictions, analysis.settings).to_html()

    assert "This goal is impossible" in html
    assert "At 0.5 everything else holds, but you get recall of 50.0%." in html
    rationale = as_threshold(analysis, choice, choice.point).rationale
    assert rationale.endswith("does not achieve specificity of at least 95%.")


def test_a_fairness_rule_that_cannot_be_met_names_the_groups_and_the_gap():
    # Finding site B's positives means flagging every negative.
    analysis = build_analysis(
        [1, 1, 0, 0], [0.9, 0.1, 0.5, 0.5], counts=[60, 40, 50, 50], groups={"site": list("ABAB")}
    )
    goal = Goal(
        constraints=tuple(map(parse_constraint, ["recall>=.5", "specificity>=.5"])),
        fairness_rules=(FairnessRule(attribute="site", measure="equal_opportunity"),),
    )

    sentences = shown.describe_nearest(
        select_threshold(analysis, goal), analysis.predictions, analysis.settings
    )

    assert "a gap of 100.0 points in equal opportunity for B against A." in " ".join(sentences)


def test_a_column_name_stays_text():
    analysis = build_analysis(*draw_binormal(200), groups={"<b>site</b>": [0, 1] * 100})
    goal = Goal(fairness_rules=(FairnessRule(attribute="<b>site</b>", measure="equalized_odds"),))
    actual = select_threshold(analysis, goal), compute_stability(analysis, goal)

    for build in (shown.build_answer_card, shown.build_expectation_table):
        html = build(*actual, analysis.predictions, analysis.settings).to_html()

        assert "&lt;b&gt;site" in html
        assert "<b>" not in html


def test_charts_are_valid_vega_lite():
    analysis = build_analysis(*draw_binormal(200))
    axis = ThresholdAxis(compute_slider_stops(analysis.predictions))
    edges = distribution.select_bar_edges(axis, 200)
    bars = distribution.build_distribution_plot(
        axis, edges, analysis.predictions.ranking.compute_counts(edges)
    )

    for plot in (
        shown.build_stability_plot(compute_stability(analysis), axis),
        build_zones_chart(compute_zones(analysis, suggest_grey_zone(analysis)), axis, bars),
    ):
        assert plot.to_altair().to_dict()["layer"]
