"""The presentation in Firefox, in the app and from disk."""

import pytest
from marionette_driver.keys import Keys

from tests.support.browser import require_browser
from tests.support.firefox import FIREFOX, launch_firefox
from tests.support.presentation import count_cells, format_weekly_change

LIST_OVERFLOWS = """return [...document.querySelectorAll("html, .pr-screen, [data-testid=stMain]")]
    .filter(box => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth)
    .map(box => box.className)"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    require_browser("Firefox", FIREFOX)
    with launch_firefox(tmp_path_factory.mktemp("firefox")) as instance:
        yield instance


def check_presentation(firefox):
    """Drag the slider, step through the screens with both kinds of key, and step back."""
    assert firefox.read_counts() == count_cells(0.2)
    with firefox.drag_slider(0.2, 0.4) as threshold:
        assert threshold == pytest.approx(0.4, abs=0.002)
        assert firefox.read_counts() == count_cells(threshold)
    firefox.client.execute_async_script("setTimeout(arguments[0], 50)")
    for key, text in (
        (Keys.ARROW_RIGHT, "of the whole group"),
        (Keys.PAGE_DOWN, f"At a threshold of {threshold}, with 95% intervals"),
        (Keys.PAGE_UP, "of the whole group"),
        (Keys.ARROW_LEFT, f"is {threshold} or higher"),
    ):
        firefox.press_key(key)
        firefox.wait_for_text(".pr-screen", text)
        assert firefox.client.execute_script(LIST_OVERFLOWS) == []


def test_the_page_drags_with_no_outside_request(firefox, server):
    firefox.client.navigate(f"{server}/present")
    firefox.find_element("[data-test-script-state=notRunning] .pr-bar")
    check_presentation(firefox)
    assert {url.startswith(server) for url in firefox.list_requests()} == {True}


def test_the_file_drags_with_no_request(firefox, presentation):
    firefox.client.navigate(presentation.as_uri())
    check_presentation(firefox)
    for name in ("Strict", "Screening"):
        firefox.find_element(f".pr-pin[title={name}]").click()
    found, alarms = (format_weekly_change(0.35, 0.08, cell) for cell in ("tp", "fp"))
    firefox.wait_for_text(".pr-trades", f"{found} more found each week, for {alarms} more false")
    assert firefox.list_requests() == []
