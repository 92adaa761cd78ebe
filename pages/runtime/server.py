"""Middleware that validates each request, and the server's startup and background tasks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import session_store
from .streamlit_internals import skip_repl_check
from .warm_up import start_warm_up, wait_for_warm_up

_PAGE_NAMES = {script.stem for script in Path(__file__).parents[1].glob("*.py")}
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Blocks every request from the browser to another origin.
_CONTENT_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; frame-ancestors 'self'"
)


class HostOriginMiddleware:
    """Rejects other origins and unknown host names, and gives each browser its visitor key."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not _is_host_allowed(host) or (origin is not None and not _is_same_origin(request)):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            message = "Threshold Lab answers only its own pages, at a name in server.allowedHosts."
            return await PlainTextResponse(message, 403)(scope, receive, send)
        if scope["type"] == "http" and _is_unknown_directory(path := scope["path"]):
            advice = f"No page at {path}. To serve the app there, start it with --base-path {path}"
            return await PlainTextResponse(advice, 404)(scope, receive, send)
        if origin is not None:
            # If the two differ, Streamlit looks up this machine's public address to compare.
            MutableHeaders(scope=scope)["host"] = urlsplit(origin).netloc

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _CONTENT_POLICY
                # An absolute redirect lacks the port and scheme of a reverse proxy.
                if (location := urlsplit(headers.get("location", ""))).netloc == host:
                    headers["location"] = location._replace(scheme="", netloc="").geturl()
                is_page = "text/html" in request.headers.get("accept", "")
                if is_page and session_store.get_visitor_key(request.cookies) is None:
                    cookie = session_store.create_cookie(secure=scope["scheme"] == "https")
                    headers.append("Set-Cookie", cookie)
            await send(message)

        return await self.app(scope, receive, send_with_headers)


def _parse_authority(authority: str) -> tuple[str, int | None]:
    """Split "name[:port]" into its parts. The name is empty if `authority` is malformed."""
    with suppress(ValueError):
        parts = urlsplit(f"//{authority}")
        if parts.netloc == authority and "@" not in authority:
            return (parts.hostname or "").rstrip("."), parts.port
    return "", None


def _is_host_allowed(host: str) -> bool:
    """Match `host` against `server.allowedHosts`: names, "*.domain", or "*" or empty for any."""
    name, _ = _parse_authority(host)
    patterns = [entry.strip().lower().rstrip(".") for entry in st.get_option("server.allowedHosts")]
    return bool(name) and any(
        pattern in (name, "*") or (pattern.startswith("*.") and name.endswith(pattern[1:]))
        for pattern in patterns or ["*"]
    )


def _is_same_origin(request: HTTPConnection) -> bool:
    """Compare the Origin header with Host, from which a reverse proxy may have removed the port."""
    headers = request.headers
    scheme, _, authority = headers["origin"].partition("://")
    if scheme not in _DEFAULT_PORTS:
        return False
    if authority == headers["host"]:
        return True
    origin_name, origin_port = _parse_authority(authority)
    if _parse_authority(headers["host"]) != (origin_name, None):
        return False
    # On a default port, a direct request has no port in Host either.
    if st.get_option("server.port") in _DEFAULT_PORTS.values():
        return False
    # The proxy or the browser may know the port, and a page can set neither header.
    port = str(origin_port or _DEFAULT_PORTS[scheme])
    is_same_port = headers.get("x-forwarded-port", port) == port
    return is_same_port and headers.get("sec-fetch-site", "same-origin") == "same-origin"


def _is_unknown_directory(path: str) -> bool:
    """Streamlit redirects "/lab/" to "/lab", which a proxy for "/lab/" redirects back forever."""
    name = path.strip("/").removeprefix(st.get_option("server.baseUrlPath").strip("/")).strip("/")
    return path.endswith("/") and bool(name) and name not in _PAGE_NAMES


MIDDLEWARE = [Middleware(HostOriginMiddleware)]


async def _expire_sessions() -> None:
    while True:
        await asyncio.sleep(60)
        session_store.SESSION_STORE.remove_expired()


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    skip_repl_check()
    start_warm_up()
    expiry_task = asyncio.create_task(_expire_sessions())
    yield
    expiry_task.cancel()
    # The interpreter must not finalise in the middle of an import.
    wait_for_warm_up()
