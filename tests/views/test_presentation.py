"""The presentation's text, on each kind of data."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.cli.main import main
from metrics.errors import InputError
from metrics.render.presentation import render_presentation
from metrics.render.report import render_report
from metrics.settings import Pin, Practice, ReportOptions, Settings, Threshold
from tests.support.app import run_page
from tests.support.exports import ParsedPage, analyse_frame, make_cell_frame, make_frame
from tests.support.sites import expand_tables


def read_text(analysis):
    return ParsedPage(render_presentation(analysis)).text


def analyse_steps(threshold, pin, **options):
    """At 0.8 and 0.5 the model flags 40 and 64 of 100 positives, and 30 and 200 negatives."""
    scores = [0.9, 0.6, 0.3, 0.1]
    score = np.repeat(scores * 2, [40, 24, 16, 20, 30, 170, 200, 500])
    frame = pd.DataFrame({"y": np.arange(1000) < 100, "score": score})
    return analyse_frame(
        frame, threshold, pins=(Pin(name="Old", model="score", value=pin),), **options
    )


@pytest.mark.parametrize(
    ("threshold", "pin", "practice", "expected"),
    [
        (0.5, 0.8, {}, "12 more found each week, for 85 more false alarms"),
        (0.8, 0.5, {}, "12 fewer found each week, for 85 fewer false alarms"),
        (0.5, 0.4, {}, "no more found each week, for no more false alarms"),
        # 0.24 * 0.01 * 900 and 170 / 900 * 0.99 * 900.
        (
            0.5,
            0.8,
            {"prevalence": 0.01, "weekly_volume": 900},
            "2.2 more found each week, for 168 ",
        ),
        # 0.24 * 0.0001 * 500 * 52 and 170 / 900 * 0.9999 * 500 * 52.
        (0.5, 0.8, {"prevalence": 0.0001}, "0.6 more found each year, for 4,911 more false alarms"),
    ],
)
def test_the_trade_is_stated_in_local_units(threshold, pin, practice, expected):
    report = ReportOptions(full_detail=True)
    text = read_text(analyse_steps(threshold, pin, practice=Practice(**practice), report=report))
    assert f"Compared with Old: {expected}" in text


def test_a_local_prevalence_changes_the_crowd_but_not_the_counts():
    practice = Practice(condition="sepsis", units="patients", prevalence=0.05)
    text = read_text(analyse_steps(0.5, 0.8, practice=practice))
    assert "Of 1,000 patients, 50 have sepsis: the model finds 32, misses 18 and raises 211" in text
    assert "Of the 1,000 in the data64Found36Missed200False alarm700Correctly cleared" in text
    assert "Projected to a local prevalence of 5%." in text


def test_a_rare_outcome_scales_the_crowd():
    text = read_text(analyse_steps(0.5, 0.8, practice=Practice(prevalence=0.0001)))
    assert "Of 100,000 people, 10 have the condition: the model finds 6, misses 4" in text
    assert "Each figure stands for 100 people." in text


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            (20, 60, 20, 180),
            "finds 25% of people with the condition in the East group, against 90%",
        ),
        ((400, 10, 40, 50), "flags 44% of people without the condition in the East group, against"),
    ],
)
def test_the_second_screen_names_the_group_with_more_errors(cells, expected):
    frame = make_cell_frame({"East": cells, "West": (180, 20, 40, 360)})
    assert expected in read_text(analyse_frame(frame.rename(columns={"site": "ward"}), 0.5))


def test_a_withheld_group_has_no_error_rate():
    groups = {"East": (37, 4, 20, 80), "North": (20, 20, 20, 20), "West": (180, 20, 40, 360)}
    frame = make_cell_frame(groups).rename(columns={"site": "ward"})
    assert "EastWithheldWithheld40%" in read_text(analyse_frame(frame, 0.5))


def test_the_file_has_only_the_stops_of_the_report():
    analysis = analyse_frame(make_frame(), 0.4)
    (panel,) = ParsedPage(render_presentation(analysis)).panels
    assert panel["stops"] == ParsedPage(render_report(analysis)).panels[0]["stops"]


def test_withheld_counts_leave_only_the_cause():
    page = ParsedPage(render_presentation(analyse_frame(make_frame(), 0.97)))
    assert "fewer than 10 people lie on one side" in page.text
    assert not [name for name, attributes in page.elements if "count-tp" in attributes.values()]
    assert page.panels[0]["words"] == []


def test_stays_are_counted_once_each():
    frame = pd.DataFrame({"stay": np.repeat(range(60), 2), "hour": [0, 1] * 60})
    frame["event"] = np.where(frame["stay"] < 20, 5, np.nan)
    frame["score"] = np.where(frame["stay"] % 2, 0.1, 0.9)
    result = metrics.analyse(frame, id="stay", time="hour", event_time="event", score="score")
    text = read_text(result.analysis)
    assert "Of the 60 in the data10Found10Missed20False alarm20Correctly cleared" in text
    assert "A flagged stay can raise several alerts." in text


def test_a_locked_threshold_is_a_button_in_the_file():
    assert "Locked0.5Old0.8" in read_text(analyse_steps(Threshold(value=0.5, locked=True), 0.8))


def test_user_text_is_escaped():
    markup = "</script><img src=x>"
    analysis = analyse_frame(
        make_frame().assign(ward=[markup, "B"] * 300),
        0.4,
        pins=(Pin(name=markup, model="score", value=0.6),),
        practice=Practice(condition=markup, units=markup),
    )
    page = ParsedPage(render_presentation(analysis))
    assert page.text.count(markup) > 5
    assert (
        page.find_elements("img") == ParsedPage(page.panels[0]["html"]).find_elements("img") == []
    )


@pytest.mark.parametrize(
    ("demo", "expected"),
    [
        ("card", "354Found12Missed38False alarm80Correctly cleared"),
        ("card", "For the model's yes/no answers, with 95% intervals"),
        ("review", "Estimated for all 4,521, from a weighted sample"),
    ],
)
def test_typed_and_weighted_counts(demo, expected):
    assert expected in ParsedPage(metrics.analyse(demo=demo).presentation()).text


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_lock_disables_the_pins_in_the_app(is_locked):
    threshold = Threshold(value=0.5, locked=is_locked)
    settings = analyse_steps(threshold, 0.8).settings
    app = run_page(
        "present", make_frame()[["y", "score"]], replace(settings, selection=Settings().selection)
    )
    markup = b"".join(element.proto.SerializeToString() for element in app.get("bidi_component"))
    (button,) = re.findall(rb'<button class=\\"pr-pin[^>]*>', markup.replace(rb"\u003c", b"<"))
    assert (b" disabled" in button) == is_locked


def test_the_command_says_when_the_counts_are_withheld(tmp_path, capsys):
    make_frame().to_csv(source := tmp_path / "scores.csv", index=False)
    main(["report", str(source), "--threshold=0.97", "--present", f"-o{tmp_path / 'talk.html'}"])
    assert "The presentation has no figures." in capsys.readouterr().out


def test_the_command_writes_html_only(tmp_path, capsys):
    path = tmp_path / "talk.html"
    assert main(["report", "--demo=card", "--present", "-o", str(path)]) == 0
    assert "Wrote the presentation" in capsys.readouterr().out
    assert path.read_text("utf-8") == metrics.analyse(demo="card").presentation()
    with pytest.raises(InputError, match=r"with \.html"):
        metrics.analyse(demo="card").export(tmp_path / "talk.md", present=True)


def test_a_typed_table_counts_units_and_not_rows():
    result = metrics.analyse(demo="card")
    expected = f"The data484 {result.analysis.settings.practice.units}, 366 with"
    assert expected in ParsedPage(result.presentation()).text


def test_the_second_screen_has_the_lowest_and_highest_sites():
    # Recall rises from 20% to 80%, and the false alarm rate is 25 of 100.
    tables = {f"H{tp}": (tp, 25, 75, 100 - tp) for tp in range(80, 10, -10)}
    text = read_text(metrics.analyse(expand_tables(tables), threshold=0.5).analysis)
    assert "By hospital: the model finds from 20% to 80% of people" in text
    assert "H2020%25%H3030%25%H4040%25%H6060%25%H7070%25%H8080%25%" in text
    assert "the 3 lowest and the 3 highest of 7 sites" in text


def test_a_withheld_site_is_only_in_the_app():
    tables = {f"H{tp}": (tp, 25, 75, 100 - tp) for tp in range(30, 80, 10)}
    frame = expand_tables(tables | {"Clinic": (2, 25, 75, 18)})
    text = read_text(metrics.analyse(frame, threshold=0.5).analysis)
    assert "Clinic" not in text
    assert "Withheld to protect small counts" in text
    panels = run_page("present", frame).get("bidi_component")
    assert b"from 10% to 70%" in b"".join(panel.proto.SerializeToString() for panel in panels)
