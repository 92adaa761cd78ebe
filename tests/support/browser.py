"""Starts the app and drives it with Playwright, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
TIMEOUT_MS = 90_000
expect.set_options(timeout=30_000)


def require_browser(name, path):
    """Skip the test if `path` is None, or in CI fail it."""
    if path is None:
        if os.environ.get("CI"):
            pytest.fail(f"CI must run the browser tests, but {name} is not installed.")
        pytest.skip(f"{name} is not installed.")


def launch_browser(playwright, *flags):
    quiet = ("background-networking", "component-update", "sync", "gpu", "quic")
    flags = [*flags, "--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
    return playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def download_file(app, name, directory):
    with app.page.expect_download() as started:
        app.page.get_by_test_id("stDownloadButton").get_by_role("button", name=name).click()
    started.value.save_as(path := directory / started.value.suggested_filename)
    return path


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_process(command, port, **options):
    """Run `command`, yield the process once `port` accepts connections, then kill it."""
    process = subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, **options})
    try:
        deadline = time.monotonic() + 240
        while True:
            assert process.poll() is None, "The server stopped."
            assert time.monotonic() < deadline, "The server did not start."
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield process
    finally:
        process.kill()
        process.wait()


def build_streamlit_command(script, port, *flags):
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
    return [*command, "--server.headless=true", *flags]


@contextmanager
def serve_app(script=ROOT / "app.py", *flags, **options):
    port = find_free_port()
    with run_process(build_streamlit_command(script, port, *flags), port, **options):
        yield f"http://127.0.0.1:{port}"


class App:
    def __init__(self, browser, address, width=1440, height=900, dark=False, **options):
        context = browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme="dark" if dark else "light",
            **options,
        )
        context.set_default_timeout(TIMEOUT_MS)
        self.address, self.page, self.problems = address, context.new_page(), []
        self.sent, self.received = [], []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", self._check_request)
        self.page.on("websocket", self._record_frames)

    def _check_request(self, request):
        if not request.url.startswith((self.address, "blob:", "data:")):
            self.problems.append(f"Request to {request.url}")

    def _record_frames(self, websocket):
        websocket.on("framesent", lambda frame: self.sent.append(len(frame)))
        websocket.on("framereceived", lambda frame: self.received.append(len(frame)))

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.page.locator("h1, [data-testid=stException]").first.wait_for()
        return self.wait_until_idle()

    def wait_until_idle(self):
        """Wait until the script is idle, with no traffic for longer than the key debounce."""
        # A skeleton stands in for a widget whose script the browser is still fetching.
        idle = self.page.locator(
            "[data-test-script-state=notRunning]:not(:has([data-testid=stSkeleton]))"
        )
        while True:
            idle.wait_for(state="attached")
            traffic = len(self.sent), len(self.received)
            self.page.wait_for_timeout(400)
            if traffic == (len(self.sent), len(self.received)) and idle.count():
                break
        assert self.page.get_by_test_id("stException").all_inner_texts() == []
        return self

    def list_titles(self):
        """Return the page titles in the sidebar."""
        links = self.page.get_by_test_id("stSidebarNavLink").all_inner_texts()
        return [link.splitlines()[-1] for link in links]

    def go_to_page(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        return self.wait_until_idle()

    def iter_views(self):
        """Open each page and tab, ending on the home page, and yield its name."""
        home, *others = self.list_titles()
        for title in [*others, home]:
            tabs = self.go_to_page(title).page.get_by_role("tab").all_inner_texts()
            yield title
            for tab in tabs[1:]:
                self.click(tab, "tab")
                yield f"{title}: {tab}"
            if tabs:
                self.click(tabs[0], "tab")

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.wait_until_idle()

    def select_option(self, label, option):
        """Select `option` in the select box named `label`."""
        box = self.page.get_by_role("combobox", name=label)
        # Scrolling closes an open list, so it must be over first. A section that is still
        # opening moves the box after the first scroll.
        for _ in range(2):
            box.hover()
            self.wait_until_idle()
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.wait_until_idle()

    def upload(self, *paths):
        self.go_to_page("Data").page.locator("input[type=file]").first.set_input_files(paths)
        self.page.wait_for_timeout(500)
        return self.wait_until_idle()

    @property
    def slider(self):
        return self.page.get_by_role("slider", name="Decision threshold")

    @property
    def threshold(self):
        return float(self.slider.get_attribute("aria-valuetext").rstrip("%"))

    def read_counts(self):
        return {
            cell: int(self.page.get_by_test_id(f"count-{cell}").inner_text().replace(",", ""))
            for cell in ("tp", "fp", "tn", "fn")
        }

    def locate_share(self, share):
        """Return the viewport x and y of `share`, a position from 0 to 1 along the slider."""
        box, thumb = self.slider.bounding_box(), 28
        return box["x"] + thumb / 2 + share * (box["width"] - thumb), box["y"] + box["height"] / 2

    def move_pointer(self, share):
        self.page.mouse.move(*self.locate_share(share))

    @contextmanager
    def hold_slider(self, share):
        """Hold the mouse button down at `share`. Drag with `move_pointer`."""
        self.slider.scroll_into_view_if_needed()
        self.move_pointer(share)
        self.page.mouse.down()
        yield
        self.page.mouse.up()

    def type_threshold(self, value):
        box = self.page.get_by_label("Exact threshold")
        box.fill(str(value))
        box.press("Enter")
        return self.wait_until_idle()
