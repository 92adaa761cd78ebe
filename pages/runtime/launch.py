"""Entry point of the server process, which `metrics.api.launcher` starts.

The command passes a JSON request as the only argument. `Result.open` passes no argument, and
sends a pickled request on standard input.
"""

import json
import os
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any

lazy from streamlit.web import cli

from metrics import process
from metrics.api.launcher import LOOPBACK, ROOT, RequestUnpickler, find_free_port, open_browser
from metrics.errors import InputError
from metrics.render import console
from metrics.views.elements.vega import start_renderer

from .streamlit_internals import skip_component_scan
lazy from .startup import preload_data

_PARENT_POLL_SECONDS = 0.2
_LOCAL_HOSTS = ("localhost", LOOPBACK, "::1")
_LOOPBACK_BY_WILDCARD = {"0.0.0.0": LOOPBACK, "::": "::1"}
_CAUTION = (
    "Caution: anyone who can reach this address can open the app and see any file named here, "
    "row by row. There is no password and no encryption."
)
# Passed as flags, which override the environment and every config.toml.
_FORCED_SETTINGS = {
    "browser.gatherUsageStats": "false",
    "global.developmentMode": "false",
    # Streamlit's welcome message would look up this machine's public address.
    "logger.hideWelcomeMessage": "true",
    "logger.level": "warning",
    "server.enableAgentApi": "false",
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.headless": "true",
    "server.showEmailPrompt": "false",
}


def serve_command(
    paths: list[str],
    options: dict[str, Any],
    host: str,
    port: int | None,
    extra_hosts: list[str],
    base_path: str,
    browser: bool,
) -> int:
    """Load `paths` and serve them until interrupted, reporting to the terminal."""
    if options or paths:
        process.defer_unused_modules()
        sources = console.read_sources(paths)
        with console.show_progress() as progress:
            warnings = preload_data(sources, options, progress)
        for warning in warnings:
            console.print_message(f"Warning: {warning}")
    if extra_hosts or host not in _LOCAL_HOSTS:
        console.print_message(_CAUTION)

    def announce_url(url: str) -> None:
        message = f"Threshold Lab is open at {url}\nPress Ctrl+C to stop it.\n"
        console.write_text(message, sys.stdout)
        if browser:
            open_browser(url)

    serve_app(announce_url, port, host, extra_hosts, base_path)
    return 0


def serve_parent() -> None:
    """Serve the request on standard input, and respond with one JSON line: a URL or an error."""
    process.defer_unused_modules()
    sources, options, port = RequestUnpickler(sys.stdin.buffer).load()
    # The parent reads only the response, so any other output could fill the pipe.
    parent_pipe = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def send_response(**content: str) -> None:
        os.write(parent_pipe, json.dumps(content).encode() + b"\n")

    Thread(target=_exit_with_parent, daemon=True).start()
    try:
        preload_data(sources, options, None)
        serve_app(lambda url: send_response(url=url), port)
    except InputError as error:
        send_response(error=str(error))


def serve_app(
    on_ready: Callable[[str], None],
    port: int | None,
    host: str = LOOPBACK,
    extra_hosts: Sequence[str] = (),
    base_path: str = "",
) -> None:
    """Run Streamlit until interrupted. Call `on_ready` with the URL once the server listens."""
    port, address = find_free_port(host, port), _LOOPBACK_BY_WILDCARD.get(host, host)

    def wait_until_ready() -> None:
        while not _is_listening(address, port):
            time.sleep(0.05)
        url_host = f"[{address}]" if ":" in address else address
        on_ready(f"http://{url_host}:{port}{base_path and f'{base_path}/'}")

    # Rejecting every other Host header prevents DNS rebinding.
    own_host = socket.gethostname() if host in _LOOPBACK_BY_WILDCARD else host
    allowed_hosts = dict.fromkeys([*_LOCAL_HOSTS, own_host, *extra_hosts])
    settings = {"server.address": host, "server.port": port, "server.baseUrlPath": base_path}
    flags = [f"--{name}={value}" for name, value in (_FORCED_SETTINGS | settings).items()]
    flags += [f"--server.allowedHosts={name}" for name in allowed_hosts]
    # A .streamlit directory in the user's working directory belongs to another app.
    os.chdir(ROOT)
    skip_component_scan()
    Thread(target=wait_until_ready, daemon=True).start()
    try:
        cli.main(["run", str(ROOT / "app.py"), *flags], "streamlit", standalone_mode=False)
    except RuntimeError as error:
        # Click wraps KeyboardInterrupt in Abort, a RuntimeError.
        raise (error.__cause__ or error) from None


def _is_listening(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def _exit_with_parent() -> None:
    """Exit when standard input closes, which it does however the parent ends.

    This polls: on Windows, a blocked read of standard input deadlocks any thread that loads a
    native library, as importing SciPy does.
    """
    os.set_blocking(0, False)
    while True:
        with suppress(BlockingIOError):
            if not os.read(0, 1):
                os._exit(0)
        time.sleep(_PARENT_POLL_SECONDS)


if __name__ == "__main__":
    start_renderer()
    process.reduce_garbage_collection()
    if sys.argv[1:]:
        sys.exit(console.run_command(lambda: serve_command(**json.loads(sys.argv[1]))))
    serve_parent()
