"""Uncommitted input is applied before the next action, under CPU and network throttling."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.samples import count_demo_cells

DELAY_MESSAGES = """() => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        const copy = data.slice();
        setTimeout(() => send.call(this, copy), 150);
    };
}"""


def type_text(app, label, text):
    field = app.page.get_by_label(label, exact=True)
    field.focus()
    field.select_text()
    app.page.keyboard.type(text)
    return field


def download_analysis(app, press):
    with app.page.expect_download() as download:
        press(app.page.get_by_role("button", name="Saved analysis"))
    return json.loads(download.value.path().read_text())["settings"]


@pytest.mark.parametrize("gesture", ["click", "tap"])
def test_actions_see_uncommitted_text(open_app, gesture):
    app = open_app("choose", has_touch=gesture == "tap")
    page = app.page
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    page.evaluate(DELAY_MESSAGES)

    def press(locator):
        getattr(locator, gesture)()

    def press_button(name):
        press(page.get_by_role("button", name=name))
        app.wait_until_idle()

    def navigate_to(title):
        press(page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True))
        page.get_by_role("heading", name=title, level=1).wait_for()
        app.wait_until_idle()

    press_button("Add a limit")
    type_text(app, "Limit", "99")
    press_button("everywhere")
    cells = count_demo_cells(app.threshold)
    assert cells["tp"] / (cells["tp"] + cells["fn"]) >= 0.99

    app.click("Compare pins", "tab")
    type_text(app, "Exact threshold", "0.35")
    press_button("Pin this threshold")

    type_text(app, "Exact threshold", "0.3333")
    navigate_to("Explore")
    assert (app.threshold, app.read_counts()) == (0.3333, count_demo_cells(0.3333))

    navigate_to("Choose")
    app.click("Lock and test", "tab")
    type_text(app, "Exact threshold", "0.41")
    press(page.get_by_text("Fixed before seeing this data"))
    expect(page.get_by_role("checkbox", name="Fixed before")).to_be_checked()
    assert app.wait_until_idle().threshold == 0.41
    expect(page.get_by_role("checkbox", name="Fixed before")).to_be_checked()
    type_text(app, "Exact threshold", "0.42")
    press_button("Lock the threshold")

    navigate_to("Report")
    type_text(app, "Title", "Typed first")
    press(page.get_by_text("This data is public"))
    press(page.get_by_role("button", name="Summary", exact=True))
    type_text(app, "Notes", "Typed last")
    settings = download_analysis(app, press)
    threshold = settings["thresholds"]["Logistic model"]
    assert (threshold["value"], threshold["locked"]) == (0.42, True)
    assert [pin["value"] for pin in settings["pins"]] == [0.35]
    report = settings["report"]
    assert (report["title"], report["notes"]) == ("Typed first", "Typed last")
    assert report["full_detail"]
    assert "summary" not in report["sections"]


def test_threshold_box_parses_commas_and_steps_by_one_stop(open_app):
    app = open_app()
    box = type_text(app, "Exact threshold", "0,25")
    box.press("Enter")
    assert app.threshold == 0.25
    box.press("ArrowUp")
    assert (app.threshold, box.input_value()) == (0.251, "0.251")

    for text, message in (("1,000", "ambiguous"), ("0.2x", "not a number")):
        type_text(app, "Exact threshold", text).press("Enter")
        assert message in box.evaluate("box => box.validationMessage")
        assert (app.threshold, box.input_value()) == (0.251, "0.251")

    app.go_to_page("In practice")
    prevalence = type_text(app, "Local prevalence (%)", "2,5")
    prevalence.press("Enter")
    app.wait_until_idle()
    assert prevalence.input_value() == "2.5"
    volume = app.page.get_by_label("Seen each week", exact=True)
    volume.fill("")
    volume.press("Enter")
    expect(volume).to_have_value("500")

    # History navigation is not a click, so it cannot be held.
    type_text(app, "Exact threshold", "0.3333")
    app.page.go_back()
    app.page.get_by_role("heading", name="Explore", level=1).wait_for()
    assert app.wait_until_idle().read_counts() == count_demo_cells(0.3333)


def test_a_widget_that_mounts_after_a_second_run_keeps_its_setting(open_app):
    app, held_routes = open_app("glossary"), []
    app.page.route("**/Radio.*.js", lambda route: held_routes.append(route))
    app.page.get_by_role("button", name="95% intervals").click()
    field = app.page.get_by_label("β in F-beta")
    field.fill("2")
    field.press("Enter")
    app.page.wait_for_timeout(3000)
    app.page.locator("[data-test-script-state=notRunning]").wait_for(state="attached")

    (route,) = held_routes
    route.continue_()

    expect(app.wait_until_idle().page.get_by_role("radio", name="95%")).to_be_checked()
    app.page.keyboard.press("Escape")
    expect(app.wait_until_idle().page.locator(".st-key-intervals").first).to_contain_text("95%")
