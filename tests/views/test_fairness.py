import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from metrics.analyses.fairness.measures import MEASURES
from metrics.settings import Fairness
from metrics.views.elements.axis import ThresholdAxis
from metrics.views.fairness import gap_curves
from metrics.views.fairness.gauges import build_gauges
from metrics.views.fairness.overview import build_fairness_overview as overview_panel
from metrics.views.fairness.overview import build_findings
from metrics.views.fairness.sentences import describe_gap
from metrics.views.fairness.what_if import describe_what_if
from tests.support.analyses import build_audit, compute_overview, compute_survey, equalise_rate
from tests.support.builders import analyse_groups, analyse_tables, make_group_frame

STOPS = np.arange(21) / 20


def strip_tags(html):
    return unescape(re.sub("<[^>]*>", "", html))


def test_a_finding_is_one_sentence_that_mentions_base_rates():
    actual = compute_overview(analyse_tables({"a": (800, 200, 800, 200), "b": (80, 180, 720, 20)}))

    assert describe_gap(actual.attributes[0].worst["demographic_parity"]) == (
        "In the b group, 26.0% are flagged, against 50.0% in the a group: 24.0 points fewer; their "
        "different base rates (10.0% against 50.0% positive) explain all or nearly all of that."
    )


def test_a_ratio_to_nobody_is_omitted_from_the_sentence():
    actual = compute_overview(analyse_tables({"a": (0, 0, 500, 500), "b": (100, 100, 100, 100)}))

    assert describe_gap(actual.findings[0]) == (
        "In the b group, 50.0% are flagged, against 0.0% in the a group."
    )


@pytest.mark.parametrize("most_favoured", [False, True])
@pytest.mark.parametrize("stop", [0, 6, 12, 20])
def test_the_live_overview_at_a_stop_is_the_overview_there(stop, most_favoured):
    fairness = Fairness(most_favoured=most_favoured)
    analysis = analyse_groups(make_group_frame(), STOPS[stop], fairness, groups=("h", "g"))
    expected, live = compute_overview(analysis), compute_survey(analysis, STOPS)

    listed, panel = build_findings(live).to_html(stop), overview_panel(live).to_html(stop)

    visible_items = re.findall(r'<li data-shown="yes"><div>(.*?)</div>', listed)
    assert list(map(strip_tags, visible_items)) == list(map(describe_gap, expected.findings))
    rows = re.findall(r'<div class="tl-clip" title="(\w)"', panel)
    assert rows == [summary.attribute for summary in expected.attributes]


def test_the_short_list_does_not_say_one_thing_twice():
    actual = compute_survey(
        analyse_tables({"a": (800, 200, 800, 200), "b": (200, 200, 800, 800)}), [0.5]
    )

    every, distinct = (
        actual.find_worst(distinct=d)[0].rate.ravel().tolist() for d in (False, True)
    )

    assert len(every) == 5
    assert sorted(distinct) == ["flag_rate", "precision", "recall"]


def test_the_overview_gives_no_within_verdict_while_a_group_cannot_be_judged():
    large = {"a": (4000, 1000, 4000, 1000), "b": (3000, 800, 3000, 800)}

    alone, with_six = (
        overview_panel(compute_survey(analyse_tables(large | small), [0.5])).to_html()
        for small in ({}, {"c": (2, 1, 2, 1)})
    )

    assert alone.count('data-verdict="within"') == len(MEASURES)
    assert "Every gap is within" in alone
    assert 'data-verdict="within"' not in with_six
    assert "some need more data" in with_six


def test_gauge_pages_cover_every_group():
    frame = make_group_frame()
    audit = build_audit(analyse_groups(frame.assign(g=[f"g{k % 50}" for k in frame.index])), [0.5])

    first, second = (
        set(re.findall(r'title="(g\d+)"', build_gauges(audit, max_count=40, skip=skip).to_html()))
        for skip in (0, 40)
    )

    assert first | second == set(audit.groups.names)
    assert first & second == {audit.groups.names[audit.reference]}


def test_a_gauge_draws_the_gap_beside_its_tolerance():
    audit = build_audit(
        analyse_tables({"a": (800, 200, 800, 200), "b": (250, 100, 400, 250)}), [0.5]
    )

    html = build_gauges(audit, ["equal_opportunity"]).to_html()

    # On an axis from -50 to 50 points: a gap of 30, whose Newcombe limits are 24.9 and 35.0.
    *_, band, bar, tick = re.findall(r'x1="(\d+)%" x2="(\d+)%"', html)
    assert (band, bar, tick) == (("40", "60"), ("75", "85"), ("80", "80"))


def test_the_gauges_name_the_most_favoured_group_of_each_measure():
    tables = {"a": (50, 300, 600, 50), "b": (90, 10, 390, 10)}
    audit = build_audit(analyse_tables(tables, most_favoured=True), [0.5])

    html = build_gauges(audit, ["demographic_parity", "equal_opportunity"]).to_html()

    assert re.findall(r"against (\w)<", html) == ["a", "b"]


def test_users_names_stay_text():
    frame = make_group_frame()
    named = frame.assign(g=frame.g.replace({"c": "<img src=x>"}))

    html = overview_panel(compute_survey(analyse_groups(named), [0.5])).to_html()

    assert "<img" not in html
    assert "In the <img src=x> group, " in strip_tags(html)


@pytest.mark.parametrize("measure", MEASURES)
def test_thirty_groups_share_a_few_lines_and_a_band(measure):
    frame = make_group_frame()
    many = frame.assign(g=np.where(frame.g == "c", "c", (frame.index % 29).astype(str)))
    audit = build_audit(analyse_groups(many, 0.5, Fairness(references={"g": "0"})), STOPS)
    group_names = gap_curves.select_furthest_groups(audit)

    plot = gap_curves.build_gap_plot(audit, measure, ThresholdAxis(STOPS), STOPS, group_names)

    assert (len(group_names), "c" in group_names, "0" in group_names) == (6, True, False)
    assert "Grey spans the other groups" in plot.caption
    assert plot.to_altair().to_dict()["layer"]
    assert "e+" not in strip_tags(plot.svg)


def test_the_what_if_headline_counts_the_cost():
    rows = [(1, 0.9, "a"), (1, 0.6, "a"), (1, 0.3, "b"), (1, 0.1, "b"), (0, 0.4, "b")]

    actual = equalise_rate(analyse_groups(pd.DataFrame(rows, columns=["y", "s", "g"])), "recall")

    assert describe_what_if(actual) == (
        "Bringing every group's recall near 50.0% would mean no change in missed positives and "
        "1 more false alarm."
    )
