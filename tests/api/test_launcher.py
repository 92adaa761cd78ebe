"""The child process behind `result.open()`."""

import sys

import psutil
import pytest

from metrics.api import launcher

# Replaces the slow steps, and records whether standard input blocks while modules are imported.
STUB_CHILD = """
import os, time
from pages.runtime import launch
def serve(on_ready, port):
    deadline = time.monotonic() + 5
    while os.get_blocking(0) and time.monotonic() < deadline:
        time.sleep(0.01)
    on_ready(f"blocking={os.get_blocking(0)}")
    time.sleep(600)
launch.preload_data, launch.serve_app = lambda *_: None, serve
launch.serve_parent()
"""


def replace_server(monkeypatch, code):
    _, environment = launcher.build_server_command()
    command = [sys.executable, "-c", code]
    monkeypatch.setattr(launcher, "build_server_command", lambda: (command, environment))


def test_child_never_blocks_on_standard_input_and_exits_when_it_closes(monkeypatch):
    replace_server(monkeypatch, STUB_CHILD)
    with launcher.start_app([], {}, port=0, browser=False) as app:
        assert app.url == "blocking=False"
        app.process.stdin.close()
        assert app.process.wait(timeout=30) == 0


@pytest.mark.parametrize("byte_count", [1, 10**7], ids=["blocked on read", "blocked on write"])
def test_parent_times_out_and_stops_the_child(monkeypatch, byte_count):
    replace_server(monkeypatch, "import time; time.sleep(20)")
    monkeypatch.setattr(launcher, "STARTUP_TIMEOUT_SECONDS", 0.2)
    children_before = set(psutil.Process().children())
    with pytest.raises(TimeoutError, match=r"did not start within 0\.2 seconds"):
        launcher.start_app([bytes(byte_count)], {}, port=0, browser=False)
    assert set(psutil.Process().children()) <= children_before
