"""The exports agree with the analysis, keep users' text as text, and handle degenerate data."""

import csv
import io
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sklearn.metrics import brier_score_loss, confusion_matrix, recall_score, roc_auc_score

from metrics.dataset.analysis import Analysis
from metrics.errors import InputError
from metrics.io import DEMOS, prepare
from metrics.render import exports, model_card, report, spreadsheet
from metrics.settings import GreyZone, Pin, Practice, ReportOptions, RunCost, Threshold
from tests.support.exports import (
    ParsedPage,
    analyse_frame,
    find_exports_with,
    make_frame,
    render_exports,
    replace_report_options,
)
from tests.support.samples import DEGENERATE_CASES


def parse_markdown(card):
    body = card.split("\n---\n", 1)[1]
    return ParsedPage(MarkdownIt().enable(["table", "strikethrough"]).render(body))


def test_a_threshold_of_point_eight_is_used_everywhere():
    frame = make_frame(3000)
    analysis = analyse_frame(frame, 0.5)
    report.render_report(analysis)
    moved = replace(analysis.settings, thresholds={"score": Threshold(value=0.8)})
    analysis = replace(analysis, settings=moved)
    tn, fp, fn, tp = confusion_matrix(frame["y"], frame["score"] >= 0.8).ravel().tolist()

    exported, tables = render_exports(analysis), exports.build_tables(analysis)

    assert find_exports_with("0.5 or higher", exported) == []
    assert find_exports_with("is 0.8 or higher", exported) == [
        *("report", "model card", "docx", "workbook", "word", "About.csv")
    ]
    assert tables["Confusion matrix"].iloc[0, 1:].tolist() == [tp, fn, fp, tn]
    assert tables["Results"]["Recall"][0] == pytest.approx(tp / (tp + fn))
    assert tables["Flags by site"]["Flagged"].astype(int).sum() == tp + fp
    assert tables["Sweep"].set_index("threshold").loc[0.8, ["tp", "fp"]].tolist() == [tp, fp]
    page = ParsedPage(exported["report"])
    assert f"Found{tp:,}" in page.text
    markers = [e["style"] for e in page.find_elements("div") if "tl-marker" in e.get("class", "")]
    assert f"--x:{fp / (fp + tn):.3f};--y:{tp / (tp + fn):.3f}" in markers
    assert "--x:0.8" in markers


def test_the_model_card_has_the_published_results_and_the_hubs_front_matter():
    demo = DEMOS["card"]
    settings = replace(demo.settings, costs={"Prediction": RunCost(minutes=3, kwh=2)})
    card = model_card.render_model_card(
        Analysis(prepare(demo.load_table(), settings.selection), settings)
    )

    assert (
        "| 89.67% (CI: 86.64% - 92.08%) | 90.31% (CI: 86.97% - 92.86%) "
        "| 96.72% (CI: 94.36% - 98.11%) | 67.80% (CI: 58.92% - 75.55%) "
        "| 86.96% (CI: 78.57% - 92.38%) | 93.40% (CI: " in card
    )
    assert card.startswith("---\n")
    assert '- type: matthews_correlation\n      name: "MCC"\n      value: 0.7060\n' in card
    assert "| 3.00 | 2.00 | 0.414 |" in card
    assert {"Fairness", "Cost", "Definitions"} & set(re.findall(r"^## (.*)", card, re.M)) == {
        "Cost",
        "Definitions",
    }
    assert "No threshold has been chosen" not in card


def test_a_formula_stays_text_in_csv_and_excel():
    frame = make_frame(1500).replace({"North": "=1+1"}).rename(columns={"score": "=2+2"})
    tables = exports.build_tables(analyse_frame(frame, select={"scores": ("=2+2",)}))

    book = openpyxl.load_workbook(io.BytesIO(spreadsheet.to_excel(tables)))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert len(book.sheetnames) == len(tables)
    assert {"=1+1", "=2+2"} <= {cell.value for cell in cells}
    assert [cell.value for cell in cells if cell.data_type == "f"] == []

    files = (io.StringIO(spreadsheet.to_csv(t).decode("utf-8-sig")) for t in tables.values())
    values = {value for file in files for row in csv.reader(file) for value in row}
    assert {"'=1+1", "'=2+2"} <= values
    assert [value for value in values if value.startswith(("=", "+", "@"))] == []


ODD = '</script><img src=x> "a" & **b** [c](d) | `e` ~~f~~'


@pytest.mark.parametrize("full_detail", [False, True])
def test_html_and_markdown_in_names_stay_text(full_detail):
    names = {"y": f"y {ODD}", "score": f"m {ODD}", "site": f"g {ODD}"}
    frame = make_frame(1500).replace({"North": f"n {ODD}"}).rename(columns=names)
    frame["other"] = make_frame(1500, seed=1)["score"]
    model = names["score"]
    analysis = analyse_frame(
        frame,
        Threshold(value=0.5, rationale=f"r {ODD}"),
        select={"label": names["y"], "scores": (model, "other"), "groups": (names["site"],)},
        pins=(Pin(name=f"p {ODD}", model=model, value=0.7),),
        practice=Practice(condition=f"c {ODD}", units=f"u {ODD}"),
        costs={model: RunCost(kwh=1)},
        report=ReportOptions(title=f"t {ODD}", notes=f"12. {ODD}\n---", full_detail=full_detail),
    )
    exported = render_exports(analysis)
    page, card = ParsedPage(exported["report"]), parse_markdown(exported["model card"])

    for parsed in (
        page,
        card,
        ParsedPage(exported["word"]),
        *(ParsedPage(p["html"]) for p in page.panels),
    ):
        assert parsed.find_elements("img", "code", "s", "ol") == []
    assert len(page.find_elements("script")) == len(page.panels) + 1
    assert card.find_elements("a", "hr") == []
    assert [start for start in "ymgnrpcut" if f"{start} {ODD}" not in page.text] == []
    assert [start for start in (*"ymgnr", "12.") if f"{start} {ODD}" not in card.text] == []
    assert json.loads(re.search(r"^- name: (.*)", exported["model card"], re.M)[1]) == model
    for name in exported:
        if name.endswith(".svg"):
            assert not ElementTree.fromstring(exported[name]).findall(".//{*}img")


@pytest.mark.parametrize(
    ("case", "full_detail"),
    [
        *((case, False) for case in DEGENERATE_CASES),
        ("only positives", True),
        ("constant scores", True),
    ],
)
def test_degenerate_data_gives_every_export(case, full_detail):
    columns, settings = DEGENERATE_CASES[case]
    frame = pd.DataFrame(columns).rename(columns={"sex": "site"})
    lower = bool(settings and settings.selection.lower_is_positive)
    analysis = analyse_frame(
        frame,
        settings and settings.thresholds.get("score"),
        select={"lower_is_positive": lower},
        report=ReportOptions(full_detail=full_detail),
    )
    exported = render_exports(analysis)
    for text in (ParsedPage(exported["report"]).text, exported["model card"], exported["word"]):
        assert not re.search(r"\b(nan|inf)\b", text)
    sections = re.findall(r'<section class="rp-section" id="(\w+)"', exported["report"])
    assert sorted(sections) == sorted(report.list_section_titles(analysis))
    assert sections[:2] == ["summary", "results"]
    assert not re.search(r"\b(nan|inf)\b", ParsedPage(exported["presentation"]).text)


@pytest.mark.parametrize(
    ("change", "threshold", "expected"),
    [
        ({"y": 1}, 0.5, "No negative cases"),
        ({"y": 0}, 0.5, "No positive cases"),
        ({"score": 0.3}, 0.5, "the chosen threshold alone"),
        ({}, 2.0, "0.0%of everyone is flagged"),
        ({}, -1.0, "100.0%of everyone is flagged"),
    ],
)
def test_a_degenerate_sample_large_enough_to_share_is_explained(change, threshold, expected):
    analysis = analyse_frame(make_frame().assign(**change), threshold)
    assert expected in ParsedPage(render_exports(analysis)["report"]).text


def test_only_the_chosen_sections_and_their_data_are_written():
    analysis = replace_report_options(
        analyse_frame(make_frame()), sections=("methods", "flow"), paper="letter"
    )
    html = report.render_report(analysis)
    page = ParsedPage(html)

    assert [section["id"] for section in page.find_elements("section") if "id" in section] == [
        "flow",
        "methods",
    ]
    assert page.panels == []
    assert "North" not in html
    assert "@page{size:letter}" in html
    with pytest.raises(InputError, match="Choose from: outcomes, summary"):
        report.render_report(replace_report_options(analysis, sections=("sumary",)))


def test_the_report_tells_how_the_threshold_came_about():
    def render_summary(**fields):
        analysis = analyse_frame(make_frame(), Threshold(value=0.3, **fields))
        return ParsedPage(
            report.render_report(replace_report_options(analysis, sections=("summary",)))
        ).text

    assert "Chosen on this data" in render_summary()
    assert "not been tested on new data" in render_summary()
    assert "Chosen on other data" in render_summary(independence="separate")
    fixed = render_summary(origin="advance", rationale="Agreed in the protocol")
    assert "Stated as fixed in advanceAgreed in the protocol" in fixed
    assert "not been tested on new data" not in fixed


def test_models_that_left_out_different_rows_each_get_their_own_flow():
    frame = make_frame().assign(score_b=make_frame(seed=1)["score"])
    frame.loc[:99, "score"] = frame.loc[:19, "score_b"] = None
    analysis = replace_report_options(analyse_frame(frame), sections=("flow", "limitations"))
    text = ParsedPage(report.render_report(analysis)).text

    assert "−100No score500Used" in text
    assert "−20No score580Used" in text
    assert "The figures rest on 83.3% of the rows read" in text


def test_every_chart_is_valid_and_saves_as_svg_and_png():
    frame = make_frame().assign(score_b=make_frame(seed=1)["score"])
    zone = {"score": GreyZone(rule_out=0.2, rule_in=0.8)}
    plots = exports.build_plots(
        analyse_frame(frame, grey_zones=zone, costs={"score": RunCost(kwh=1)})
    )

    assert {"pr", "roc", "calibration", "decision", "zones", "cost", "roc_by_model"} <= plots.keys()
    for plot in plots.values():
        plot.to_altair().to_dict(validate=True)
        assert plot.title in "".join(ElementTree.fromstring(plot.render_image("svg")).itertext())
    assert plots["roc"].render_image("png").startswith(b"\x89PNG")


def test_pins_stand_beside_the_threshold_and_a_lone_red_gauge_is_not_denied():
    demo = DEMOS["nhanes"]
    settings = replace(
        demo.settings,
        model="Boosted model",
        thresholds={"Boosted model": Threshold(value=0.0935)},
        pins=(Pin(name="Cautious", model="Boosted model", value=0.05),),
    )
    text = ParsedPage(
        report.render_report(Analysis(prepare(demo.load_table(), settings.selection), settings))
    ).text

    assert "This threshold0.0935Cautious0.05" in text
    assert "Ethnicity. A gap lies outside tolerance, but" in text


def test_no_workbook_cell_holds_a_number_as_text():
    frame = make_frame(1500).assign(score_b=make_frame(1500, seed=1)["score"])
    frame.loc[:14, "site"] = "Small"
    analysis = analyse_frame(frame, 0.4, costs={"score": RunCost(minutes=3, kwh=2)})
    book = openpyxl.load_workbook(io.BytesIO(spreadsheet.to_excel(exports.build_tables(analysis))))

    texts = [
        (sheet.title, value)
        for sheet in book
        for row in sheet.iter_rows(values_only=True)
        for value in row
        if isinstance(value, str) and sheet.title != "Definitions"
    ]
    assert [pair for pair in texts if re.match(r"[-+−<>]?[\d.,]+(%| |$)", pair[1])] == []
    values = {row[0]: row[1] for row in book["All metrics"].iter_rows(values_only=True)}
    # Every digit of this sum over people could be solved for their outcomes.
    assert values["Brier score"] == round(brier_score_loss(frame["y"], frame["score"]), 4)


@pytest.mark.parametrize("full_detail", [False, True])
def test_an_exported_curve_states_its_rule_area_operating_point_and_coarsening(full_detail):
    frame = make_frame()
    analysis = analyse_frame(frame, 0.4, report=ReportOptions(full_detail=full_detail))
    svg = exports.build_plots(analysis)["roc"].render_image("svg")
    text = "".join(ElementTree.fromstring(svg).itertext())

    assert "Flagged when score is 0.4 or higher" in text
    assert f"AUROC {roc_auc_score(frame['y'], frame['score']):.3f}" in text
    assert f"Recall {recall_score(frame['y'], frame['score'] >= 0.4):.1%}" in text
    assert ("Coarsened" in text) != full_detail


def test_sections_without_content_are_omitted():
    frame = make_frame().drop(columns="site")
    analysis = analyse_frame(frame.assign(score=(frame["score"] * 500).round()))
    exported = render_exports(analysis)

    sections = re.findall(r'<section class="rp-section" id="(\w+)"', exported["report"])
    assert "curves" in sections
    assert not {"calibration", "fairness", "comparison", "cost"} & set(sections)
    assert not re.search(r"^## (Fairness|Cost)", exported["model card"], re.M)
    assert not re.search(r">(Subgroups|Cost|Model comparison)<", exported["docx"])
    for name in ("report", "model card", "docx"):
        assert "Fairness was not assessed" in exported[name]
