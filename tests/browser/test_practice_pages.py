import io

import openpyxl
import pandas as pd
from playwright.sync_api import expect

from tests.support.browser import ROOT

NHANES = pd.read_csv(ROOT / "data" / "nhanes_diabetes.csv")
SCORES, DIABETIC = NHANES["Logistic model"], NHANES["Diabetes"] == "Yes"


def read_number(app, test_id):
    text = app.page.get_by_test_id(test_id).inner_text()
    return float(text.replace(",", "").replace("−", "-").rstrip("%"))


def enter_value(app, label, value):
    box = app.page.get_by_label(label, exact=True)
    box.fill(value)
    box.press("Enter")
    app.wait_until_idle()


def test_net_benefit_follows_the_drag_before_release(open_app):
    app = open_app("calibration")

    with app.hold_slider(0.2):
        app.move_pointer(0.6)
        threshold, displayed = app.threshold, read_number(app, "metric-net_benefit")

    flagged = SCORES.ge(threshold)
    price = threshold / (1 - threshold)
    assert threshold != 0.2
    assert displayed == round((flagged & DIABETIC).mean() - price * (flagged & ~DIABETIC).mean(), 3)


def test_the_local_picture_follows_the_drag_before_release(open_app):
    app = open_app("in_practice")
    enter_value(app, "Condition", "<b>sugar</b> *trouble*")
    enter_value(app, "Local prevalence (%)", "10")
    enter_value(app, "Seen each week", "20000")
    shapes = app.page.locator("[data-cell=tp], [data-testid=curve-lr_positive]")
    before = [shape.evaluate("each => each.outerHTML") for shape in shapes.all()]

    with app.hold_slider(0.2):
        app.move_pointer(0.6)
        recall = SCORES[DIABETIC].ge(app.threshold).mean()
        assert read_number(app, "week-tp") == round(2000 * recall)
        expect(app.page.get_by_test_id("sentences").locator("p")).to_contain_text(
            ["100 have <b>sugar</b> *trouble*.", f"The model finds {round(100 * recall)} and"]
        )
        after = [shape.evaluate("each => each.outerHTML") for shape in shapes.all()]
        assert [old != new for old, new in zip(before, after, strict=True)] == [True, True]


def test_downloads_hold_the_whole_cell_at_the_threshold_just_set(open_app):
    app = open_app("cases").type_threshold(0.3)
    expected = sorted(SCORES[DIABETIC & SCORES.lt(0.3)])

    files = {}
    for kind in ("CSV", "Excel"):
        with app.page.expect_download() as download:
            app.page.get_by_role("button", name=f"Download {kind}").click()
        files[kind] = io.BytesIO(download.value.path().read_bytes())

    rows = pd.read_csv(files["CSV"])
    assert app.read_counts()["fn"] == len(expected)
    assert rows["Logistic model"].tolist() == expected
    assert SCORES[rows["Row"] - 2].tolist() == expected
    columns = openpyxl.load_workbook(files["Excel"])["Missed"].iter_cols(values_only=True)
    assert {name: cells for name, *cells in columns}["Logistic model"] == expected


def test_the_local_setting_is_the_same_on_choose_and_in_practice(open_app):
    app = open_app("choose")
    app.page.get_by_text("At most 40 flags a week").click()
    enter_value(app.wait_until_idle(), "Seen each week", "300")
    enter_value(app, "Local prevalence (%)", "5")

    for title in ("In practice", "Choose"):
        page = app.go_to_page(title).page
        expect(page.get_by_label("Seen each week", exact=True)).to_have_value("300")
        expect(page.get_by_label("Local prevalence (%)", exact=True)).to_have_value("5")
