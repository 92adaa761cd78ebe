"""The switch for clinical terms, unlisted pages, and Explore on a projector."""

from playwright.sync_api import expect

from tests.support.exports import make_frame


def switch_terms(app):
    app.page.get_by_text("Clinical terms").click()
    return app.wait_until_idle()


def test_the_switch_renames_selected_options_and_downloads_for_one_visitor(open_app, tmp_path):
    app, other = open_app("curves").click("Metrics against the threshold", "tab"), open_app()
    selected = app.page.get_by_test_id("stMultiSelect")

    switch_terms(app)
    expect(selected).to_contain_text("SensitivityPPVSpecificity")
    switch_terms(app)
    expect(selected).to_contain_text("RecallPrecisionSpecificity")

    make_frame(200)[["y", "score"]].to_csv(path := tmp_path / "scores.csv", index=False)
    switch_terms(app).upload(path).go_to_page("Report")
    with app.page.expect_download() as download:
        app.click("Model card")
    assert "| Sensitivity" in download.value.path().read_text()
    expect(other.type_threshold(0.3).page.get_by_role("button", name="Recall")).to_be_visible()

    assert "Compare" not in app.list_titles()
    expect(app.click("More pages").page.get_by_text("Needs a second model.")).to_be_visible()
    app.page.get_by_role("link", name="Compare").click()
    expect(app.page.get_by_role("heading", name="Compare", level=1)).to_be_visible()


def test_the_gauges_of_the_demo_fit_a_projector(open_app):
    page = open_app(width=1280, height=720).page

    card = page.locator(".tl-gauge-card").bounding_box()

    assert card["y"] + card["height"] <= 720
    assert page.locator(".tl-gauge-grid").evaluate("e => e.scrollHeight <= e.clientHeight")
    expect(page.get_by_text("Clinical terms")).to_be_in_viewport(ratio=1)
