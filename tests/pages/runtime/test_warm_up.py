"""The server answers during the warm-up, and scripts wait for it."""

import asyncio
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Thread

import pytest

import app
from metrics import process
from pages.runtime import panels, server, warm_up
from tests.support.browser import ROOT


@pytest.fixture
def can_finish(monkeypatch):
    """Block the warm-up until this event is set."""
    event = Event()
    monkeypatch.setattr(panels, "prepare_first_page", lambda: event.wait(30))
    monkeypatch.setattr(process, "defer_unused_modules", lambda: None)
    thresholds = gc.get_threshold()
    yield event
    event.set()
    gc.set_threshold(*thresholds)


def test_the_server_starts_before_the_warm_up_ends_and_a_script_after(can_finish, monkeypatch):
    has_run = Event()
    monkeypatch.setattr(app.st, "set_page_config", lambda *_, **__: has_run.set())
    monkeypatch.setattr(app.st, "logo", lambda *_, **__: None)
    monkeypatch.setattr(app, "run_navigation", lambda _: None)

    async def run_script():
        async with server.lifespan(None):
            Thread(target=app.main).start()
            assert not has_run.wait(0.2)
            can_finish.set()
            assert has_run.wait(30)

    # Playwright's fixtures may hold this thread's event loop.
    with ThreadPoolExecutor(1) as executor:
        executor.submit(asyncio.run, run_script()).result()


def test_interpreter_settings_are_restored_after_the_warm_up(can_finish):
    interval = sys.getswitchinterval()
    gc.set_threshold(1_000_000)
    can_finish.set()
    warm_up.start_warm_up()
    warm_up.wait_for_warm_up()
    assert gc.get_threshold()[0] < 1_000_000
    assert sys.getswitchinterval() == pytest.approx(interval, abs=1e-5)


def test_importing_the_app_leaves_the_libraries_to_the_warm_up():
    command = [sys.executable, "-c", "import sys, app; print(*sys.modules)"]
    modules = subprocess.check_output(command, cwd=ROOT, text=True).split()
    assert not {"numpy", "pandas", "scipy", "altair"}.intersection(modules)
