"""Imports the libraries and draws the first page while the browser loads Streamlit's frontend."""

import sys
from contextlib import suppress
from importlib import import_module
from threading import Thread

from metrics import process
from metrics.views.elements.vega import start_renderer

# The server needs the GIL several times for each 64 kB of a file, and by default waits 5 ms for it.
_SWITCH_INTERVAL_SECONDS = 0.0005
_thread: Thread | None = None


def _prepare_app() -> None:
    initial_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    # The page raises the same error, and shows it.
    with suppress(Exception):
        process.defer_unused_modules()
        for module in ("pandas", "scipy.special", "pages.components.page"):
            import_module(module)
        import_module("pages.runtime.panels").prepare_first_page()
    sys.setswitchinterval(initial_interval)
    process.restore_garbage_collection()


def start_warm_up() -> None:
    global _thread
    start_renderer()
    _thread = Thread(target=_prepare_app, name="warm-up", daemon=True)
    _thread.start()


def wait_for_warm_up() -> None:
    """Call before a script run: concurrent imports can expose a partially initialised module."""
    if _thread is not None:
        _thread.join()
