"""Opens this app and the baseline app in Chromium, with a timing script in the page."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

from tests.support.browser import (
    ROOT,
    App,
    build_streamlit_command,
    find_free_port,
    launch_browser,
    run_process,
)

from .inputs import Case

_HERE = Path(__file__).parent
_DRAG_SECONDS = 1.25
# A new window keeps both cores busy for a second with Chromium's own pages.
_NEW_WINDOW_MS = 1500


class TimedApp(App):
    def __init__(self, browser: Any, address: str) -> None:
        super().__init__(browser, address)
        self.page.add_init_script(path=_HERE / "stopwatch.js")
        self.page.wait_for_timeout(_NEW_WINDOW_MS)

    def time_opening(self) -> float:
        """Open the app, and return seconds from the first response until the last paint."""
        answered = "performance.getEntriesByType('navigation')[0].responseStart"
        return self.open().page.evaluate(f"stopwatch.painted - {answered}") / 1000

    def time_settling(self) -> float:
        """Return seconds from the last mouse release until the last paint."""
        return self.wait_until_idle().page.evaluate("stopwatch.painted - stopwatch.released") / 1000

    def time_drag(self, start: float, end: float) -> tuple[float, float, int]:
        """Return updates per second, p95 pointer-to-paint seconds, and messages sent."""
        self.slider.scroll_into_view_if_needed()
        trajectory = [*self.locate_share(start), *self.locate_share(end), _DRAG_SECONDS]
        updates, sent = self.page.evaluate("way => stopwatch.drag(...way)", trajectory)
        timestamps, delay = np.array(updates).T / 1000
        return (len(timestamps) - 1) / np.ptp(timestamps), np.quantile(delay, 0.95), sent


@dataclass(frozen=True)
class Started:
    app: TimedApp
    pid: int
    # Seconds until the first page had settled: from the command, and from the first answer.
    from_command: float
    first_visit: float


@contextmanager
def _start_server(command: list[str], port: int) -> Iterator[Started]:
    """Start the browser, then run `command`, and request the page once `port` listens."""
    with (
        sync_playwright() as driver,
        launch_browser(driver, "--enable-gpu-benchmarking") as browser,
    ):
        app, start_time = TimedApp(browser, f"http://127.0.0.1:{port}"), time.time()
        with run_process(command, port, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
            first_visit = app.time_opening()
            settled = app.page.evaluate("performance.timeOrigin + stopwatch.painted") / 1000
            yield Started(app, process.pid, settled - start_time, first_visit)


def _start_command(*arguments: str) -> AbstractContextManager[Started]:
    port = find_free_port()
    command = [sys.executable, "-m", "metrics.cli", *arguments]
    return _start_server([*command, "--no-browser", f"--port={port}"], port)


def start_product(case: Case) -> AbstractContextManager[Started]:
    return _start_command(str(case.get_file("parquet")), *case.flags)


def start_demo() -> AbstractContextManager[Started]:
    return _start_command()


def start_empty_app() -> AbstractContextManager[Started]:
    port = find_free_port()
    return _start_server(build_streamlit_command(_HERE / "empty_app.py", port), port)


def time_plain_app(case: Case) -> tuple[float, float]:
    """Return the baseline app's seconds to last paint, from launch and from slider release."""
    port, file = find_free_port(), str(case.get_file("parquet"))
    with _start_server(
        build_streamlit_command(_HERE / "plain_app.py", port, "--", file), port
    ) as plain:
        track, durations = plain.app.page.locator("[data-orientation=horizontal]").last, []
        for x in (140, 210, 175, 245, 105):
            track.click(position={"x": x, "y": track.bounding_box()["height"] / 2})
            durations.append(plain.app.time_settling())
        return plain.from_command, float(np.median(durations))
