"""Starts the app's server process, which imports this package only as `metrics`.

The caller may know the package as `thresholdlab.metrics`, so requests use `RequestUnpickler`.
"""

import errno
import json
import os
import pickle
import re
import socket
import subprocess
import sys
import webbrowser
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any, Self

from ..errors import InputError
lazy from ..io.readers.typed import convert_frame

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK, DEFAULT_PORT = "127.0.0.1", 8501
# Covers reading the data, which takes minutes for the largest tables.
STARTUP_TIMEOUT_SECONDS = 300
_SERVER_ARGUMENTS = ("-m", "pages.runtime.launch")
# A child exits when its pipe closes, so these references keep the pipes from being collected.
_children: list[subprocess.Popen[bytes]] = []


def build_server_command(*arguments: str) -> tuple[list[str], dict[str, str]]:
    """Return the command line and the environment of a server process."""
    search_path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    # -P keeps the working directory, which may hold another metrics.py, off sys.path.
    command = [sys.executable, "-P", *_SERVER_ARGUMENTS, *arguments]
    return command, os.environ | {"PYTHONPATH": search_path}


class RequestUnpickler(pickle.Unpickler):
    """Finds the classes of a request, such as a lazy table's counts, in this process's package."""

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(module.removeprefix("thresholdlab."), name)


def parse_base_path(path: str) -> str:
    """Return `path` with one leading slash and no trailing slash, or "" for the root."""
    normalized = f"/{path.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", normalized, re.ASCII):
        raise InputError(f"--base-path must be a URL path such as /lab; got {path!r}.")
    return normalized


def find_free_port(host: str, port: int | None) -> int:
    """Return `port` if it is free or, for None, the first free port from `DEFAULT_PORT` up."""
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"--port must be between 0 and 65535; got {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in range(DEFAULT_PORT, DEFAULT_PORT + 100) if port is None else [port]:
        try:
            with socket.create_server((host, candidate), family=family) as probe:
                return probe.getsockname()[1]
        except (OSError, TypeError) as error:
            if getattr(error, "errno", None) not in (errno.EADDRINUSE, errno.EACCES):
                raise InputError(f"{host} is not an address of this machine (--host).") from None
    raise InputError(f"Port {port or DEFAULT_PORT} is not free. Choose another (--port).")


@dataclass(frozen=True, repr=False)
class RunningApp:
    """The app in a child process. It ends on `close`, after a `with` block, or with Python."""

    url: str
    process: subprocess.Popen[bytes]

    def close(self) -> None:
        _stop_process(self.process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Threshold Lab is {f'open at {self.url}' if self._is_open() else 'closed'}"

    def _repr_html_(self) -> str | None:
        link = f'<a href="{self.url}" target="_blank" rel="noopener">{self.url}</a>'
        return f"Threshold Lab is open at {link}" if self._is_open() else None

    def _is_open(self) -> bool:
        return self.process.poll() is None


def start_app(
    sources: Sequence[Any], options: Mapping[str, Any], *, port: int | None, browser: bool
) -> RunningApp:
    """Start a server process and wait for its URL. `sources` go through a pipe, not the disk."""
    sources = [convert_frame(item) if hasattr(item, "shape") else item for item in sources]
    command, environment = build_server_command()
    # A new session keeps a notebook cell's interrupt from reaching the child.
    child = subprocess.Popen(
        command, env=environment, stdin=PIPE, stdout=PIPE, start_new_session=True
    )
    _children.append(child)
    # Pipes have no portable timeout. Killing the child ends the thread's blocked write or read.
    executor = ThreadPoolExecutor(1)
    try:
        future = executor.submit(_exchange_messages, child, (sources, dict(options), port))
        try:
            response = future.result(STARTUP_TIMEOUT_SECONDS)
        except TimeoutError:
            raise TimeoutError(
                f"The app did not start within {STARTUP_TIMEOUT_SECONDS} seconds and was stopped. "
                "Run `thresholdlab FILE` in a terminal, which shows progress and has no timeout."
            ) from None
        if "url" not in response:
            raise InputError(response.get("error", "The app stopped before it could open."))
    except BaseException:
        _stop_process(child)
        raise
    finally:
        executor.shutdown(wait=False)
    if browser:
        open_browser(response["url"])
    return RunningApp(response["url"], child)


def _exchange_messages(child: subprocess.Popen[bytes], request: object) -> dict[str, str]:
    """Send `request` to the child and return its response, which is empty if the child exited."""
    assert child.stdin is not None
    assert child.stdout is not None
    # Windows reports a closed pipe as EINVAL.
    with suppress(OSError):
        pickle.dump(request, child.stdin, pickle.HIGHEST_PROTOCOL)
        child.stdin.flush()
    return json.loads(child.stdout.readline() or "{}")


def open_browser(url: str) -> None:
    # Without a desktop, a text browser would take over the terminal.
    has_desktop = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if has_desktop or sys.platform != "linux":
        webbrowser.open(url)


def _stop_process(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    with suppress(OSError), child:
        pass
    if child in _children:
        _children.remove(child)
