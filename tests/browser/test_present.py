"""The presentation, in the app and from disk."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import download_file
from tests.support.presentation import count_cells, format_weekly_change

PROJECTOR = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 750, "has_touch": True, "is_mobile": True}


def expect_screen(reader, title):
    expect(reader.page.locator(".pr-screen:visible")).to_have_attribute("aria-label", title)


def iter_screens(reader):
    for step in reader.page.locator(".pr-step").all():
        step.click()
        expect_screen(reader, title := step.locator("span").last.inner_text())
        yield title


def assert_no_scrolling(reader):
    list_overflows = """boxes => boxes
        .filter(box => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth)
        .map(box => box.className)"""
    boxes = reader.page.locator("html, .pr-screen, [data-testid=stMain]")
    for title in iter_screens(reader):
        assert boxes.evaluate_all(list_overflows) == [], title


def check_drag(reader):
    assert reader.read_counts() == count_cells(0.2)
    with reader.hold_slider(0.2):
        for position in (0.3, 0.12):
            reader.move_pointer(position)
            expect(reader.slider).not_to_have_attribute("aria-valuetext", "0.2")
            expect(reader.page.locator(".tl-rule-words")).to_contain_text(f"is {position}")
            cells = count_cells(reader.threshold)
            assert reader.read_counts() == cells
    found = round(cells["tp"] / (cells["tp"] + cells["fn"]) * 151)
    expect(reader.page.get_by_test_id("headline-0")).to_contain_text(f"finds {found},")


def test_the_page_drags_and_its_later_screens_follow(open_app):
    app = open_app("present", **PROJECTOR)
    check_drag(app)
    threshold = app.threshold
    app.page.keyboard.press("PageDown")
    expect(app.page.locator(".pr-screen:visible")).to_contain_text(f"threshold of {threshold}.")
    assert_no_scrolling(app)
    assert app.go_to_page("Explore").read_counts() == count_cells(threshold)


def test_the_file_drags_without_a_request(open_from_disk, presentation):
    reader = open_from_disk(presentation, **PROJECTOR)
    check_drag(reader)
    assert_no_scrolling(reader)
    reader.page.keyboard.press("PageUp")
    expect(reader.page.get_by_text("These figures do not follow the slider.")).to_be_visible()


def test_the_file_fits_a_phone_on_its_side(open_from_disk, presentation):
    assert_no_scrolling(open_from_disk(presentation, width=667, height=375))


def test_the_trade_is_relative_to_the_previous_pin(open_from_disk, presentation):
    reader = open_from_disk(presentation, **PROJECTOR)
    trade = reader.page.get_by_test_id("trade").locator("p:visible")
    for name in ("Strict", "Screening", "Screening"):
        reader.page.get_by_role("button", name=name).click()
    found, alarms = (format_weekly_change(0.35, 0.08, cell) for cell in ("tp", "fp"))
    expect(trade).to_contain_text(
        f"Compared with Strict: {found} more found each week, for {alarms} more false alarms"
    )
    with reader.hold_slider(0.08):
        reader.move_pointer(0.3)
    found = format_weekly_change(0.08, 0.3, "tp")
    expect(trade).to_contain_text(f"Compared with Screening: {found} fewer found")


def test_arrow_keys_step_screens_unless_the_slider_has_focus(open_from_disk, presentation):
    reader = open_from_disk(presentation, **PROJECTOR)
    press = reader.page.keyboard.press
    with reader.hold_slider(0.2):
        reader.move_pointer(0.1)
    expect(reader.slider).not_to_be_focused()
    press("ArrowRight")
    expect_screen(reader, "Who is served less well")
    press("ArrowDown")
    expect(
        reader.page.get_by_test_id("headline-1").locator(".pr-choices > :visible")
    ).to_contain_text("By Age")
    for key in ("ArrowRight", "ArrowRight"):
        press(key)
        expect_screen(reader, "How sure we are")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowUp"):
        press(key)
    assert reader.threshold > 0.1

    reader.slider.focus()
    press("ArrowLeft")
    assert reader.threshold == 0.1
    press("PageDown")
    expect_screen(reader, "Who is served less well")
    press("PageUp")
    assert reader.threshold == 0.1


def test_the_file_works_by_touch_on_a_phone(open_from_disk, presentation):
    reader = open_from_disk(presentation, **PHONE)
    session = reader.page.context.new_cdp_session(reader.page)
    for kind, position in (("touchStart", 0.2), ("touchMove", 0.3), ("touchMove", 0.4)):
        x, y = reader.locate_share(position)
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(reader.slider).to_have_attribute("aria-valuetext", "0.4")
    assert reader.read_counts() == count_cells(0.4)
    reader.page.get_by_role("button", name="Strict").tap()
    assert reader.read_counts() == count_cells(0.35)
    reader.page.get_by_role("button", name="How sure we are").tap()
    expect_screen(reader, "How sure we are")
    assert_no_scrolling(reader)


@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
def test_every_screen_has_enough_contrast(open_from_disk, presentation, dark):
    reader = open_from_disk(presentation, dark=dark, **PROJECTOR)
    for title in iter_screens(reader):
        response = Axe().run(reader.page, options={"runOnly": ["wcag2a", "wcag2aa"]}).response
        assert [violation["id"] for violation in response["violations"]] == [], title
        # axe accepts 3:1 for large text, so the measured ratios are checked here.
        (rule,) = (rule for rule in response["passes"] if rule["id"] == "color-contrast")
        assert min(node["any"][0]["data"]["contrastRatio"] for node in rule["nodes"]) >= 4.5


def test_without_scripts_every_screen_shows_the_chosen_threshold(open_from_disk, presentation):
    reader = open_from_disk(presentation, java_script_enabled=False)
    assert reader.read_counts() == count_cells(0.2)
    expect(reader.page.locator(".pr-screen:visible")).to_have_count(3)


def test_a_pin_made_on_the_page_reaches_the_download(open_app, open_from_disk, tmp_path):
    app = open_app("present", **PROJECTOR).click("Set up")
    name = app.page.get_by_role("textbox", name="Name")
    name.press_sequentially("Safe first")
    name.press("ArrowRight")
    expect_screen(app, "What happens")
    path = download_file(app.click("Pin this threshold"), "Offline presentation", tmp_path)
    for reader in (app, open_from_disk(path)):
        expect(reader.page.locator(".pr-pin[aria-pressed=true]")).to_have_text("Safe first0.2")
        assert reader.read_counts() == count_cells(0.2)

    app.page.keyboard.press("Escape")
    check_drag(app.wait_until_idle())
    expect(app.wait_until_idle().page.get_by_test_id("headline-0")).to_contain_text("have diabetes")
    app.click("Set up")
    expect(app.page.get_by_role("textbox", name="Condition")).to_have_value("diabetes")
