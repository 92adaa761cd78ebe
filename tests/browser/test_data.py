"""Uploading files on the Data page."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from metrics.api.saved import document
from metrics.dataset.analysis import Analysis
from metrics.io import prepare, read_table
from metrics.settings import Selection, Settings, Threshold

CARD = {"tp": 354, "fp": 38, "tn": 80, "fn": 12}
SMALL = "y,score\n1,0.9\n1,0.5\n1,0.3\n0,0.6\n0,0.2\n0,0.1\n"
SMALL_COUNTS = {"tp": 2, "fp": 1, "tn": 2, "fn": 1}


@pytest.fixture
def write_file(tmp_path):
    def write_file(content, name="mine.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write_file


def test_bad_files_are_explained_and_lose_nothing(open_app, write_file):
    app = open_app().upload(write_file(SMALL))
    for content, advice in (
        ("y,score\n1,0.9\n1,0.2\n", "no negative cases"),
        ("y,score\n", "no rows"),
        ("y,ward\n1,north\n0,south\n", "Choose a column that holds a score"),
        ("y,score\n1,0.9\n0,high\n0,0.1\n1,0.7\n", "Row 3"),
    ):
        app.upload(write_file(content, "bad.csv"))
        expect(app.page.get_by_test_id("stAlertContentError").first).to_contain_text(advice)
        assert app.go_to_page("Explore").read_counts() == SMALL_COUNTS


def test_a_good_file_loads_straight_after_an_unreadable_one(open_app, write_file):
    app = open_app().upload(write_file("%PDF-1.7", "letter.pdf"))
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("a PDF document")

    app.page.locator("input[type=file]").set_input_files(write_file(SMALL))

    expect(app.page.get_by_text("mine.csv is ready")).to_be_visible()
    assert app.go_to_page("Explore").read_counts() == SMALL_COUNTS


def test_a_workbook_asks_for_its_positive_class_and_offers_its_sheets(open_app, tmp_path):
    rows = pd.DataFrame({"Outcome": ["Sepsis", "Flu", "Flu", "Flu"], "Risk": [0.9, 0.7, 0.2, None]})
    with pd.ExcelWriter(tmp_path / "audit.xlsx") as book:
        rows.to_excel(book, sheet_name="March", index=False, startrow=2)
        rows.assign(Outcome=[1, 1, 0, 0]).to_excel(book, sheet_name="April", index=False)
    app = open_app().upload(tmp_path / "audit.xlsx")
    expect(app.page.get_by_text("is the positive class")).to_be_visible()
    app.select_option("Positive class", "Sepsis")
    expect(app.page.locator(".tl-step-out")).to_contain_text("No scoreRow 7")
    assert app.click("Explore it").read_counts() == {"tp": 1, "fp": 1, "tn": 1, "fn": 0}
    app.go_to_page("Data").select_option("Sheet", "April")
    assert app.go_to_page("Explore").read_counts() == {"tp": 2, "fp": 0, "tn": 1, "fn": 0}


def test_typed_counts_and_pasted_cells(open_app):
    app = open_app("data").click("Type a 2×2 table", "tab")
    for cell, count in CARD.items():
        app.page.get_by_role("spinbutton", name=f"({cell.upper()})").fill(str(count))
    assert app.click("Load these counts").go_to_page("Explore").read_counts() == CARD
    app.go_to_page("Data").click("Paste", "tab")
    app.page.get_by_role("textbox", name="Cells copied").fill(SMALL.replace(",", "\t"))
    assert app.click("Load the pasted table").go_to_page("Explore").read_counts() == SMALL_COUNTS


def test_documents_roll_up_to_the_card_and_back(open_app):
    app = (
        open_app("data").click("Demos", "tab").click("Documents and patients").go_to_page("Explore")
    )
    assert app.read_counts() == CARD
    coverage = app.page.locator(".tl-matrix-card .tl-aside")
    expect(coverage).to_contain_text("484 patients from 768 rows (100.00%)")
    assert sum(app.click("Rows", "radio").read_counts().values()) == 768
    expect(app.page.get_by_text("768 rows from 484 patients")).to_be_visible()


def test_filters_and_band_edges(open_app):
    app = open_app("data")
    app.page.get_by_text("Bands for numeric groups").click()
    edges = app.page.get_by_role("textbox", name="Edges for Age")
    edges.fill("50")
    edges.press("Enter")
    app.wait_until_idle().page.get_by_text("Filter to a cohort").click()
    app.select_option("Filter on", "Sex").select_option(
        "Keep rows whose Sex is", "Female"
    ).page.keyboard.press("Escape")
    app.go_to_page("Explore").select_option("Compare groups by", "Age")
    assert app.page.locator(".tl-group-name").count() == 2
    demo = pd.read_csv("data/nhanes_diabetes.csv")
    assert sum(app.read_counts().values()) == (demo["Sex"] == "Female").sum()


def test_a_section_opens_while_its_setting_is_in_use(open_app, write_file):
    app = open_app().upload(write_file(SMALL))
    lower = app.page.get_by_role("combobox", name="Lower means positive")
    expect(lower).to_have_count(0)

    app.page.get_by_text("How to read the scores").click()
    app.select_option("Lower means positive", "score").page.keyboard.press("Escape")

    assert app.go_to_page("Explore").read_counts() == {"tp": 2, "fp": 2, "tn": 1, "fn": 1}
    app.go_to_page("Data")
    expect(lower).to_be_visible()


def test_two_large_files_that_differ_in_one_row(open_app, write_file):
    rows = [f"{i % 2},{i % 997 / 1000}" for i in range(150_000)]
    app = open_app().upload(write_file("\n".join(["y,score", *rows])))
    before = app.go_to_page("Explore").read_counts()
    assert rows[76_001] == "1,0.229"
    rows[76_001] = "1,0.929"
    after = (
        app.upload(write_file("\n".join(["y,score", *rows]))).go_to_page("Explore").read_counts()
    )
    assert after == before | {"tp": before["tp"] + 1, "fn": before["fn"] - 1}


def test_another_model_joins_on_a_row_identifier(open_app, write_file):
    app = open_app().upload(write_file("id,y,score\n1,1,0.9\n2,0,0.2\n3,1,0.4\n"))
    app.click("Add a model", "tab")
    other = write_file("id,new_score\n3,0.8\n2,0.1\n1,0.7\n", "other.csv")
    app.page.locator("input[type=file]").set_input_files(other)
    expect(app.page.get_by_text("Joined 2 files")).to_be_visible()
    app.go_to_page("Explore").select_option("Model", "new_score")
    assert app.read_counts() == {"tp": 2, "fp": 0, "tn": 1, "fn": 0}


def test_a_saved_analysis_waits_for_its_data_and_says_when_that_differs(open_app, write_file):
    dataset = prepare(read_table(write_file(SMALL)), Selection())
    settings = Settings(thresholds={"score": Threshold(value=0.25)})
    analysis = write_file(document.dumps(Analysis(dataset, settings)), "analysis.json")
    app = open_app("data").click("Open a saved analysis", "tab")
    app.page.locator("input[type=file]").set_input_files(analysis)
    expect(app.page.get_by_text("waiting for its data")).to_be_visible()
    app.click("Upload", "tab").upload(write_file(SMALL + "0,0.26\n", "next.csv"))
    expect(app.page.get_by_text("not the data that the analysis was saved with")).to_be_visible()
    assert app.go_to_page("Explore").read_counts() == {"tp": 3, "fp": 2, "tn": 2, "fn": 0}


def test_names_appear_as_typed_on_every_page(open_app, tmp_path):
    model, attribute = "risk.v2[0] <b>*a*</b>", 'site "x" `y` $z$'
    groups = ["<img src=x onerror=alert(1)>", "![i](x.png) a -> b", "[l](www.a.example) :red[r]"]
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    scores = (random.random((2, 300)) + y * 0.4) / 1.4
    columns = {
        "y": y,
        model: scores[0],
        "risk _b_": scores[1],
        attribute: random.choice(groups, 300),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "a_b_*c*.csv", index=False)
    app = open_app().upload(tmp_path / "a_b_*c*.csv")
    counts_by_file = {}
    for title in app.list_titles():
        main = app.go_to_page(title).page.get_by_test_id("stMain")
        counts_by_file[title] = main.text_content().replace("\N{WORD JOINER}", "")
        assert "a_b_*c*.csv" in counts_by_file[title]
        assert main.locator("img[src^=x], b:text-is('*a*'), em:text-is('a'), .katex").count() == 0
        assert main.locator("a[href*='a.example']").count() == 0
    assert counts_by_file.keys() >= {"Explore", "Cases", "Choose", "Present", "Report"}
    for title in ("Explore", "Fairness"):
        assert all(name in counts_by_file[title] for name in (model, attribute, *groups))
    assert model in counts_by_file["Compare"]
