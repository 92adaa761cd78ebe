"""From a slice to its cases, in a browser."""

import pandas as pd
from playwright.sync_api import expect


def test_a_slice_opens_its_false_alarms_and_the_toolbar_leaves_the_pager_free(open_app):
    app = open_app("where_it_fails").click("See false alarms")

    expect(app.page.get_by_text("Listing only cases where Age is")).to_be_visible()
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Download CSV").click()
    rows = pd.read_csv(download.value.path())
    assert rows["Age"].min() > 50
    assert 100 < len(rows) < app.read_counts()["fp"]

    app.page.get_by_test_id("stDataFrame").hover()
    toolbar = app.page.get_by_test_id("stElementToolbar").bounding_box()
    arrow = app.page.get_by_role("button", name="Next").bounding_box()
    assert toolbar["y"] + toolbar["height"] < arrow["y"]
    expect(app.click("Next").page.get_by_text("Rows 101 to 200")).to_be_visible()
