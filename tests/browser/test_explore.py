"""Dragging the slider, and known races between browser and server state."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.samples import count_demo_cells


def test_everything_follows_while_the_mouse_is_down_without_asking_the_server(open_app):
    app = open_app()
    gauge, point = (
        app.page.locator(selector).last for selector in (".tl-gauge", ".tl-overlay > .tl-point")
    )
    sent, readings = len(app.sent), []
    with app.hold_slider(0.2):
        for share in (0.0, 0.05, 0.137, 0.29, 0.57, 0.7):
            app.move_pointer(share)
            assert app.threshold == pytest.approx(share, abs=0.002)
            cells = app.read_counts()
            assert cells == count_demo_cells(app.threshold)
            recall = cells["tp"] / (cells["tp"] + cells["fn"])
            expect(app.page.get_by_test_id("metric-recall")).to_have_text(f"{recall:.1%}")
            readings.append((gauge.inner_text(), point.get_attribute("style")))
        app.page.wait_for_timeout(400)
        assert len(app.sent) == sent
    assert all(len(set(part)) >= 5 for part in zip(*readings, strict=True))


def test_a_drag_lays_out_only_the_boxes_that_change(open_app):
    app = open_app()
    browser = app.page.context.browser
    with app.hold_slider(0.2):
        # The first move removes the chip that says where the threshold came from.
        app.move_pointer(0.21)
        app.wait_until_idle()
        browser.start_tracing(page=app.page, categories=["devtools.timeline"])
        app.move_pointer(0.22)
        app.wait_until_idle()
        events = json.loads(browser.stop_tracing())["traceEvents"]
    layouts = [event["args"]["endData"] for event in events if event["name"] == "Layout"]
    roots = {root["nodeName"] for layout in layouts for root in layout["layoutRoots"]}
    assert roots
    assert "#document" not in roots


def test_explore_fits_the_window(open_app):
    main = open_app().page.get_by_test_id("stMain")
    assert main.evaluate(
        "e => [e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight]"
    ) == [0, 0]


def test_the_threshold_survives_other_pages_and_models(open_app):
    app = open_app().type_threshold(0.12345)
    assert app.read_counts() == count_demo_cells(0.12345)
    assert app.go_to_page("Curves").threshold == 0.12345
    app.go_to_page("Glossary").go_to_page("Explore").select_option("Model", "Boosted model")
    assert app.read_counts() == count_demo_cells(0.2, "Boosted model")
    assert app.select_option("Model", "Logistic model").read_counts() == count_demo_cells(0.12345)


def test_a_late_rerun_does_not_pull_the_thumb_back(open_app):
    app = open_app()
    # Delay WebSocket sends, so that the server's response arrives during the next drag.
    app.page.evaluate("""() => {
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (data) {
            const copy = data.slice();
            setTimeout(() => send.call(this, copy), 500);
        };
    }""")
    received = len(app.received)
    with app.hold_slider(0.2):
        app.move_pointer(0.3)
    app.page.wait_for_timeout(100)
    with app.hold_slider(0.3):
        app.move_pointer(0.6)
        app.page.wait_for_timeout(600)
        app.wait_until_idle()
        assert len(app.received) > received
        assert app.threshold == pytest.approx(0.6, abs=0.002)


def test_returning_to_a_value_after_python_moved_it_is_reported(open_app):
    app = open_app().type_threshold(0.3)
    app.go_to_page("Data").click("Demos", "tab").click("Diabetes in US adults").go_to_page(
        "Explore"
    )
    assert app.threshold == 0.2
    app.type_threshold(0.3)
    assert app.open().threshold == 0.3


def test_a_release_does_not_resend_the_table(open_app):
    app = open_app()
    assert max(app.received) > 200_000
    app.received.clear()
    with app.hold_slider(0.2):
        app.move_pointer(0.4)
    app.wait_until_idle()
    assert 0 < sum(app.received) < 30_000


def test_arrow_keys_step_at_once_and_report_once(open_app):
    app = open_app()
    app.slider.focus()
    sent = len(app.sent)
    app.slider.evaluate("""slider => {
        const press = () => new KeyboardEvent("keydown", {key: "ArrowRight"});
        for (let i = 0; i < 10; i++) slider.dispatchEvent(press());
    }""")
    assert app.threshold == 0.21
    assert len(app.wait_until_idle().sent) == sent + 1
    app.page.keyboard.press("ArrowLeft")
    assert app.read_counts() == count_demo_cells(0.209)
    app.page.keyboard.press("End")
    assert app.threshold == 1


def test_a_finger_drags_and_a_tap_explains(open_app):
    app = open_app(width=820, height=1180, has_touch=True)
    box = app.slider.bounding_box()
    touch = app.page.context.new_cdp_session(app.page)
    for kind, share in (("touchStart", 0.21), ("touchMove", 0.3), ("touchMove", 0.5)):
        at = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [at]})
    expect(app.slider).to_have_attribute("aria-valuetext", re.compile(r"0\.(5|49|50)"))
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    app.page.get_by_role("button", name="Specificity").tap()
    expect(app.page.get_by_role("tooltip")).to_contain_text("really are negative")


def test_the_confidence_level_is_a_setting(open_app):
    app = open_app()
    recall = app.page.locator(".tl-metric", has_text="sensitivity").locator(".tl-range")
    before = recall.inner_text()
    app.page.get_by_test_id("stMain").get_by_test_id("stPopoverButton").click()
    app.page.get_by_text("99%", exact=True).click()
    expect(recall).not_to_have_text(before)
    assert float(recall.inner_text().split("%")[0]) < float(before.split("%")[0])


def test_pointing_at_a_curve_reads_the_threshold_and_a_click_sets_it(open_app):
    app = open_app("curves")
    roc = app.page.locator(".tl-area").nth(1)
    roc.hover(position={"x": 60, "y": 130})
    read = float(roc.locator(".tl-reading strong").inner_text())
    assert read != app.threshold
    roc.click(position={"x": 60, "y": 130})
    assert app.wait_until_idle().go_to_page("Explore").read_counts() == count_demo_cells(read)
