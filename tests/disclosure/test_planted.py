"""Identifiers, scores and small groups are planted in the data, and looked for in every export."""

import re
from dataclasses import replace

import numpy as np
import pytest

from metrics.disclosure import build_export_data
from metrics.render import exports, model_card, report
from metrics.settings import Fairness, Goal, GreyZone, Pin, ReportOptions, Threshold
from metrics.views.threshold_selection.goals import as_threshold
from tests.support.analyses import select_threshold
from tests.support.exports import analyse_frame, find_exports_with, make_frame, render_exports

LOWEST, HIGHEST, THRESHOLD, PINNED, RULE_OUT = (
    0.00073519,
    0.99961437,
    0.47281963,
    0.6839157,
    0.2147893,
)
PLANTED = (LOWEST, HIGHEST, THRESHOLD, PINNED, RULE_OUT)
TRIO = "Zanzibar annexe"


def make_planted_frame():
    frame = make_frame()
    frame.loc[:4, "score"] = PLANTED
    frame["score_b"] = make_frame(seed=1)["score"]
    frame["patient"] = [f"MRN-QX{row // 2:05d}" for row in range(len(frame))]
    # Three people, though twelve rows.
    frame.loc[20:31, "patient"] = np.repeat(["MRN-QX77771", "MRN-QX77772", "MRN-QX77773"], 4)
    frame.loc[20:31, "site"] = TRIO
    frame.loc[436, "score"] = np.nan
    return frame


def analyse_planted(**report_options):
    return analyse_frame(
        make_planted_frame(),
        THRESHOLD,
        name="C:\\Wards\\Quillfeather_MRN-QX00007.csv",
        pins=(Pin(name="On a score", model="score", value=PINNED),),
        grey_zones={"score": GreyZone(rule_out=RULE_OUT, rule_in=0.8)},
        fairness=Fairness(references={"site": TRIO}),
        report=ReportOptions(**report_options),
    )


def find_long_numbers(text):
    return {float(number) for number in re.findall(r"\d+\.\d{6,}", text)}


@pytest.fixture(scope="module")
def exported():
    return render_exports(analyse_planted())


@pytest.mark.parametrize("secret", ["MRN-", "QX0", TRIO, "Quillfeather", "Wards", "Row 4"])
def test_no_identifier_small_group_file_name_or_row_number_is_exported(exported, secret):
    assert find_exports_with(secret, exported) == []


@pytest.mark.parametrize("score", PLANTED)
def test_no_planted_score_is_exported_whole_or_rounded(exported, score):
    for written in (repr(score), f"{score:.6g}", f"{score:.6f}", f"{score * 100:.4f}%"):
        assert find_exports_with(written, exported) == []


def test_nobody_elses_score_is_exported_either(exported):
    scores = set(make_planted_frame()[["score", "score_b"]].stack())
    assert [name for name, text in exported.items() if find_long_numbers(text) & scores] == []


def test_the_exports_say_what_is_withheld_and_why(exported):
    for name in ("report", "model card", "docx", "About.csv"):
        assert "groups of fewer than 10 people, whose names are withheld too" in exported[name]
    assert "A pinned threshold or grey zone is left out" in exported["report"]
    assert "roundest number that flags the same cases" in exported["report"]


def test_the_public_switch_gives_what_was_withheld():
    """This is also the positive control for the searches above."""
    exported = render_exports(analyse_planted(full_detail=True))
    for secret in (TRIO, repr(THRESHOLD), "Quillfeather"):
        assert {"report", "model card", "docx", "workbook", "word"} <= set(
            find_exports_with(secret, exported)
        )
    assert "report" in find_exports_with(repr(PINNED), exported)
    assert find_exports_with("Wards", exported) == find_exports_with("Row 4", exported) == []
    assert "Fairness by site" in exported["report"]


def test_switching_back_withholds_everything_again():
    public = analyse_planted(full_detail=True)
    assert TRIO in model_card.render_model_card(public)
    private = replace(public, settings=replace(public.settings, report=ReportOptions()))
    assert TRIO not in model_card.render_model_card(private)


@pytest.mark.parametrize("lower_is_positive", [False, True])
def test_unbounded_scores_give_away_neither_their_ends_nor_their_median(lower_is_positive):
    frame = make_frame(301)
    frame["score"] = (frame["score"] * 700 - 100).round(7)
    frame.loc[:1, "score"] = -8371.4429175, 91246.7718203
    analysis = analyse_frame(frame, select={"lower_is_positive": lower_is_positive})
    assert analysis.threshold.value in set(frame["score"])

    exported = render_exports(analysis)

    assert not find_long_numbers("".join(exported.values())) & set(frame["score"].abs())
    assert np.abs(build_export_data(analysis).grid.marks).max() <= 700
    assert (
        build_export_data(analysis).current.counts.to_dict() == analysis.compute_counts().to_dict()
    )


def test_a_searched_threshold_and_its_spread_name_no_score():
    frame, goal = make_frame(), Goal(objective="f1")
    analysis = analyse_frame(frame, goal=goal)
    choice = select_threshold(analysis)
    page = report.render_report(
        analyse_frame(frame, as_threshold(analysis, choice, choice.point), goal=goal)
    )

    assert not find_long_numbers(page) & set(frame["score"])
    assert re.search(r"could put it anywhere from 0\.\d\d? to 0\.\d\d?\.", page)


def test_a_threshold_fixed_in_advance_is_stated_as_it_was_fixed():
    frame = make_frame(40)
    frame.loc[0, "score"] = 0.4375
    fixed = Threshold(value=0.4375, origin="advance")
    assert build_export_data(analyse_frame(frame, fixed)).current.threshold == 0.4375
    assert build_export_data(analyse_frame(frame, 0.4375)).current.threshold != 0.4375


def test_a_filter_is_named_only_by_a_value_that_everyone_shares():
    def describe_filter(*values):
        analysis = analyse_frame(make_planted_frame(), select={"filters": {"site": values}})
        return exports.build_tables(analysis)["About"].set_index("Item")["Detail"]["Filtered on"]

    assert describe_filter("North") == "site is North"
    assert describe_filter("North", TRIO) == describe_filter(TRIO) == "site (values withheld)"
