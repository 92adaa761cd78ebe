"""Drives the system's Firefox through Marionette. Playwright needs a newer release than the ESR."""

import shutil
from contextlib import contextmanager

from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from tests.support.browser import find_free_port

FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
# No background networking, telemetry or updates. Tests use files and 127.0.0.1, so need no DNS.
_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0} | dict.fromkeys(
    (
        "app.normandy.enabled",
        "app.update.auto",
        "browser.region.update.enabled",
        "browser.safebrowsing.malware.enabled",
        "browser.safebrowsing.phishing.enabled",
        "datareporting.healthreport.uploadEnabled",
        "datareporting.policy.dataSubmissionEnabled",
        "dom.push.connection.enabled",
        "extensions.systemAddon.update.enabled",
        "extensions.update.enabled",
        "media.gmp-manager.updateEnabled",
        "network.captive-portal-service.enabled",
        "network.connectivity-service.enabled",
        "network.prefetch-next",
        "toolkit.telemetry.enabled",
    ),
    False,
)
_TIMEOUT_SECONDS = 90


@contextmanager
def launch_firefox(directory):
    """Yield a `Firefox` with a 1280×720 viewport, whose profile and log are in `directory`."""
    client = Marionette(
        bin=FIREFOX,
        port=find_free_port(),
        headless=True,
        prefs=_PREFERENCES,
        workspace=str(directory),
        gecko_log=str(directory / "gecko.log"),
    )
    try:
        client.start_session()
        client.timeout.implicit = _TIMEOUT_SECONDS
        width, height = client.execute_script(
            "return [outerWidth - innerWidth, outerHeight - innerHeight]"
        )
        client.set_window_rect(width=1280 + width, height=720 + height)
        yield Firefox(client)
    finally:
        client.cleanup()


class Firefox:
    def __init__(self, client):
        self.client = client

    def find_element(self, selector):
        return self.client.find_element(By.CSS_SELECTOR, selector)

    def wait_for_text(self, selector, text):
        """Wait until a displayed element that matches `selector` contains `text`."""
        script = """const [selector, text] = arguments;
            return [...document.querySelectorAll(selector)]
                .some(each => each.checkVisibility() && each.innerText.includes(text))"""
        Wait(self.client, timeout=_TIMEOUT_SECONDS).until(
            lambda client: client.execute_script(script, [selector, text]),
            message=f"{selector} does not contain {text!r}",
        )

    def read_counts(self):
        return {
            cell: int(self.find_element(f"[data-testid=count-{cell}]").text.replace(",", ""))
            for cell in ("tp", "fp", "tn", "fn")
        }

    def list_requests(self):
        """Return the URL of every resource that the document has requested."""
        script = "return performance.getEntriesByType('resource').map(entry => entry.name)"
        return self.client.execute_script(script)

    def press_key(self, key):
        self.client.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    @contextmanager
    def drag_slider(self, start, end):
        """Drag between two positions from 0 to 1, and yield the threshold before the release."""
        slider = self.find_element("input[type=range][aria-label='Decision threshold']")
        # Offsets are from the centre, and the thumb is 28 pixels wide.
        offsets = [round((x - 0.5) * (slider.rect["width"] - 28)) for x in (start, end)]
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(offsets[0], 0, origin=slider).pointer_down()
        mouse.pointer_move(offsets[1], 0, duration=200, origin=slider).pause(100).perform()
        yield float(slider.get_attribute("aria-valuetext"))
        self.client.actions.release()
