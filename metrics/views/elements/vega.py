"""Renders Vega-Lite specifications in child processes, with no network access.

vl-convert holds the GIL, so in this process it would stall the caller and every other visitor.
"""

import atexit
import mmap
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any
lazy import resource

from ...errors import InputError

# vl-convert embeds V8, which reserves 64 GiB of address space as it starts, and aborts the process
# if that fails. The remainder is for its threads and code.
_ADDRESS_SPACE_GIB = 66
# vl-convert also aborts the process on text with a character that XML forbids.
_NON_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# The second alternative consumes other escapes, such as a literal backslash.
_NON_XML_ESCAPE = re.compile(r"(\\(?:u00[01][0-9a-f]|ufff[ef]|[bf]))|\\.")
# Strings under these keys are JSON or expressions, in which such a character is escaped.
_ESCAPED_KEYS = ("datasets", "labelExpr")
# Each process takes about 130 MB, and most of a second to start.
MAX_PROCESS_COUNT = min(2, os.process_cpu_count() or 1)
_WARM_UP_SPEC = {"mark": "line", "encoding": {"x": {"datum": 0, "title": "x"}}}

type _Request = tuple[Future[bytes], str, dict[str, Any]]


class _Worker:
    """A process of `vega_worker.py`, and a thread that feeds it from `requests`."""

    def __init__(self, requests: SimpleQueue[_Request]) -> None:
        self._start_process()
        atexit.register(self.stop_process)
        Thread(target=self._serve_requests, args=[requests], name="vega", daemon=True).start()

    def _serve_requests(self, requests: SimpleQueue[_Request]) -> None:
        # Start V8 and load the fonts before taking a chart that another worker could render sooner.
        # Any error recurs with that chart.
        with suppress(Exception):
            self._exchange_messages("svg", _WARM_UP_SPEC)
        while True:
            self._resolve_future(*requests.get())

    def _resolve_future(self, future: Future[bytes], kind: str, spec: dict[str, Any]) -> None:
        try:
            future.set_result(self.request_image(kind, spec))
        except Exception as error:
            future.set_exception(error)

    def request_image(self, kind: str, spec: dict[str, Any]) -> bytes:
        if self._process.poll() is not None:
            self._start_process()
        return self._exchange_messages(kind, spec)

    def _start_process(self) -> None:
        # `multiprocessing` would import the caller's main script again.
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("vega_worker.py"), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Interrupting a notebook's cell must not end the renderer.
            start_new_session=True,
        )

    def stop_process(self) -> None:
        self._process.kill()
        self._process.wait()

    def _exchange_messages(self, kind: str, spec: dict[str, Any]) -> bytes:
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            process.stdin.write(pickle.dumps((kind, spec)))
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            self.stop_process()
            message = f"The chart renderer exited with status {process.returncode}."
            raise RuntimeError(message) from None
        if isinstance(reply, Exception):
            raise reply
        return reply


class _Pool:
    def __init__(self) -> None:
        self.requests: SimpleQueue[_Request] = SimpleQueue()
        self._workers: list[_Worker] = []
        self._lock = Lock()

    def start_workers(self, worker_count: int) -> None:
        """Start workers until there are at least `worker_count`."""
        with self._lock:
            while len(self._workers) < worker_count:
                self._workers.append(_Worker(self.requests))


@cache
def _get_pool(pid: int) -> _Pool:
    """Return the pool of the process `pid`. A forked child cannot share its parent's."""
    return _Pool()


def start_renderer(process_count: int = 1) -> None:
    """Start `process_count` processes ahead of the first chart, without waiting for them."""
    # The first chart raises the same error.
    with suppress(InputError):
        _check_address_space()
        _get_pool(os.getpid()).start_workers(process_count)


def submit_chart(kind: str, spec: dict[str, Any]) -> Future[bytes]:
    """Start to render `spec`, and return the future image. `kind` is "svg" or "png"."""
    _check_address_space()
    pool, future = _get_pool(os.getpid()), Future[bytes]()
    pool.requests.put((future, kind, _clean_text(spec)))
    # A PNG takes five times as long as an SVG, so only a queue of those repays a late start.
    has_backlog = kind == "png" and pool.requests.qsize() > 1
    pool.start_workers(MAX_PROCESS_COUNT if has_backlog else 1)
    return future


def _clean_text(node: Any, is_escaped: bool = False) -> Any:
    """Return a copy of `node` with a space for each character that XML forbids."""
    match node:
        case dict():
            return {k: _clean_text(v, is_escaped or k in _ESCAPED_KEYS) for k, v in node.items()}
        case list() | tuple():
            return [_clean_text(item, is_escaped) for item in node]
        case str():
            if is_escaped:
                node = _NON_XML_ESCAPE.sub(lambda match: " " if match[1] else match[0], node)
            return _NON_XML_CHARACTER.sub(" ", node)
    return node


@cache
def _check_address_space() -> None:
    """Raise `InputError` if RLIMIT_AS leaves too little for V8. Only a success is cached."""
    if sys.platform != "linux":
        return

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return
    try:
        mmap.mmap(-1, _ADDRESS_SPACE_GIB << 30, flags=mmap.MAP_PRIVATE, prot=0).close()
    except OSError:
        raise InputError(
            f"Charts cannot be drawn under this virtual memory limit (ulimit -v) of "
            f"{limit / 2**30:.1f} GiB. The renderer reserves {_ADDRESS_SPACE_GIB} GiB of address "
            "space, though it uses little memory. Raise the limit, or write the report as .md or "
            ".xlsx, which have no charts."
        ) from None
