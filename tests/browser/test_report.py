"""The Report page, and the report that it writes, opened from disk."""

import json
import shutil
import subprocess
import sys

import docx
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from metrics.api.saved import document
from metrics.dataset.analysis import Analysis
from metrics.io import DEMOS, prepare
from metrics.render import report
from tests.support.browser import ROOT, download_file

SHARES = ("accuracy", "precision", "recall", "specificity", "npv", "f1")


def read_results(app):
    metrics = {name: app.page.get_by_test_id(f"metric-{name}").inner_text() for name in SHARES}
    return app.read_counts(), metrics


def evaluate_demo(threshold):
    run = "import sys; from metrics.cli.main import main; sys.exit(main())"
    options = ["--demo=nhanes", f"--threshold=Logistic model={threshold}", "--format=json"]
    output = subprocess.check_output([sys.executable, "-c", run, "evaluate", *options], cwd=ROOT)
    model = json.loads(output)["models"]["Logistic model"]
    return model["counts"], {name: f"{model['metrics'][name]['value']:.1%}" for name in SHARES}


@pytest.fixture(scope="module")
def nhanes_report(tmp_path_factory):
    demo, path = DEMOS["nhanes"], tmp_path_factory.mktemp("report") / "report.html"
    analysis = Analysis(prepare(demo.load_table(), demo.settings.selection), demo.settings)
    path.write_text(report.render_report(analysis), encoding="utf-8")
    return path


def test_the_report_drags_offline_to_the_numbers_of_the_app_and_the_json(
    open_app, open_from_disk, tmp_path
):
    app = open_app().type_threshold(0.3)
    expected = read_results(app)
    reader = open_from_disk(download_file(app.go_to_page("Report"), "Report", tmp_path))
    assert (reader.threshold, read_results(reader)) == (0.3, expected)

    # Off screen, the metrics would wait until the pointer rests. The slider stays in view.
    reader.page.get_by_test_id("metric-f1").scroll_into_view_if_needed()
    with reader.hold_slider(0.3):
        reader.move_pointer(0.12)
        assert reader.threshold == 0.12
        reader.page.evaluate("() => new Promise(requestAnimationFrame)")
        dragged = read_results(reader)
    assert (
        dragged
        == read_results(app.go_to_page("Explore").type_threshold(0.12))
        == evaluate_demo(0.12)
    )
    assert dragged != expected

    reader.page.get_by_role("button", name="Back to the chosen threshold, 0.3").click()
    assert (reader.threshold, read_results(reader)) == (0.3, expected)


def test_the_page_puts_its_choices_in_each_download(open_app, tmp_path):
    app = open_app("report")
    app.page.get_by_label("Why this threshold").fill("Agreed *in* the protocol")
    app.page.get_by_text("Fixed before seeing this data").click()
    preview = app.wait_until_idle().page.frame_locator("iframe")
    expect(preview.locator("#calibration")).to_have_count(1)
    app.click("Calibration and net benefit").click("Letter", role="radio")
    expect(preview.locator(".rp-decision")).to_contain_text(
        "Stated as fixed in advanceAgreed *in* the"
    )
    expect(preview.locator("#calibration")).to_have_count(0)
    app.page.get_by_label("Title").fill("Spring review")

    html = download_file(app, "Report", tmp_path).read_text("utf-8")
    assert "<h1>Spring review</h1>" in html
    assert "@page{size:letter}" in html
    assert "Withheld: " in download_file(app, "Model card", tmp_path).read_text("utf-8")
    assert "Sweep" in openpyxl.load_workbook(download_file(app, "All tables", tmp_path)).sheetnames
    settings = document.loads(download_file(app, "Saved analysis", tmp_path).read_bytes()).settings
    assert (settings.report.title, settings.report.paper) == ("Spring review", "letter")

    app.page.get_by_text("This data is public or de-identified").click()
    assert "Withheld: " not in download_file(
        app.wait_until_idle(), "Model card", tmp_path
    ).read_text("utf-8")


def test_a_table_is_copied_for_word_and_a_chart_and_the_paper_are_saved(open_app, tmp_path):
    app = open_app("report", permissions=["clipboard-read"]).click("Tables", role="tab")
    app.page.frame_locator("iframe").get_by_role("button", name="Copy for Word").click()
    copied = app.page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    assert "<table" in copied
    assert "62.41% (CI: 58.71% - 65.97%)" in copied
    assert "Copy for Word" not in copied

    sweep = pd.read_csv(download_file(app.select_option("Table", "Sweep"), "CSV", tmp_path))
    assert sweep.set_index("threshold").loc[0.2, "tp"] == 425

    app.click("Charts", role="tab").select_option("Chart", "ROC curve")
    assert b"ROC curve" in download_file(app, "SVG", tmp_path).read_bytes()
    assert download_file(app, "PNG", tmp_path).read_bytes().startswith(b"\x89PNG")

    paper = docx.Document(download_file(app, "Word", tmp_path))
    assert any("flagged 425 of the 681 adults" in paragraph.text for paragraph in paper.paragraphs)


def test_without_scripts_the_report_shows_the_chosen_threshold(open_from_disk, nhanes_report):
    reader = open_from_disk(nhanes_report, java_script_enabled=False)
    expect(reader.page.locator("#results .tl-tp .tl-count")).to_have_text("425")
    expect(reader.page.locator("#curves svg").first).to_be_visible()


def test_the_slider_and_the_figures_that_follow_it_are_on_the_first_screen(
    open_from_disk, nhanes_report
):
    reader = open_from_disk(nhanes_report, width=1280, height=720)
    tiles = reader.page.locator("#summary .rp-tiles:visible")
    expect(reader.slider).to_be_in_viewport(ratio=1)
    expect(tiles).to_be_in_viewport(ratio=1)
    with reader.hold_slider(0.2):
        reader.move_pointer(0.1)
    # 609 of 681 positives score 0.1 or more.
    expect(tiles).to_contain_text("89.4%of positives are found")


def test_a_phone_does_not_scroll_sideways(open_from_disk, nhanes_report):
    page = open_from_disk(nhanes_report, width=420).page
    assert page.evaluate("document.documentElement.scrollWidth") == 420


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Reading a PDF needs Poppler.")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_it_prints_the_chosen_threshold_on_pages_with_content(
    open_from_disk, nhanes_report, tmp_path, paper
):
    reader = open_from_disk(nhanes_report, dark=True)
    with reader.hold_slider(0.2):
        reader.move_pointer(0.4)
    reader.page.pdf(path=tmp_path / "report.pdf", format=paper)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"])
    pages = [[line.strip() for line in p.splitlines() if line] for p in text.decode().split("\f")]

    assert "Summary" in pages[0]
    assert pages[1][0] == "Results"
    assert b"2,939" in text
    assert b"0.4 or higher" not in text
    for lines in pages[:-1]:
        assert len(lines) > 5
        # The last line is the page's number.
        assert lines[-2] not in report.list_section_titles().values()

    # The width of A4 inside the margins.
    reader.page.set_viewport_size({"width": 688, "height": 900})
    reader.page.emulate_media(media="print")
    too_wide = """cards => cards.filter(card => card.scrollWidth > card.clientWidth + 1)
        .map(card => card.innerText.slice(0, 40))"""
    assert reader.page.locator(".tl-card, .tl-scroll, .rp").evaluate_all(too_wide) == []
