"""The host and origin checks, in process, around a stub of Streamlit."""

import asyncio
import re
from pathlib import Path

import pytest
import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse

from metrics.api import launcher
from metrics.errors import InputError
from pages.runtime import server, streamlit_internals


@pytest.fixture(autouse=True)
def config(monkeypatch):
    options = {
        "server.allowedHosts": ["lab.test", "::1", "*.ward.test"],
        "server.port": 8501,
        "server.baseUrlPath": "",
    }
    monkeypatch.setattr(st, "get_option", options.get)
    return options


def send_request(path="/", response=None, **headers):
    """Return the status, the response headers and the Host that reached the stub."""
    messages, hosts = [], []

    async def handle_request(scope, receive, send):
        hosts.append(Headers(scope=scope)["host"])
        await (response or PlainTextResponse(""))(scope, receive, send)

    async def record_message(message):
        messages.append(message)

    raw = Headers({name.replace("_", "-"): value for name, value in headers.items()}).raw
    scope = {"type": "http", "scheme": "http", "path": path, "headers": raw}
    (middleware,) = server.MIDDLEWARE
    asyncio.run(middleware.cls(handle_request)(scope, None, record_message))
    return messages[0]["status"], Headers(raw=messages[0]["headers"]), hosts


@pytest.mark.parametrize("host", ["lab.test", "LAB.test.:80", "[::1]:8501", "a.ward.test"])
def test_allowed_hosts_pass(host):
    assert send_request(host=host)[0] == 200


@pytest.mark.parametrize(
    "host", ["", "other.test", "award.test", "x@lab.test", "lab.test/x", "lab.test:x", "[::1"]
)
def test_other_hosts_are_rejected(host):
    assert send_request(host=host)[0] == 403


@pytest.mark.parametrize("headers", [{}, {"x_forwarded_port": "8443"}])
def test_port_removed_by_a_proxy_is_restored(headers):
    status, _, hosts = send_request(host="lab.test", origin="https://lab.test:8443", **headers)
    assert (status, hosts) == (200, ["lab.test:8443"])


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "null"},
        {"origin": "http://other.test:8443"},
        {"origin": "http://a.ward.test"},
        {"origin": "http://lab.test:1", "host": "lab.test:8501"},
        {"origin": "http://lab.test", "host": "lab.test:8501"},
        {"origin": "http://lab.test:1", "x_forwarded_port": "8443"},
        {"origin": "http://lab.test:1", "sec_fetch_site": "same-site"},
    ],
)
def test_other_origins_are_rejected(headers):
    assert send_request(**{"host": "lab.test"} | headers)[0] == 403


def test_server_on_the_default_port_rejects_other_ports(config):
    config["server.port"] = 80
    assert send_request(host="lab.test", origin="http://lab.test:1")[0] == 403


def test_redirects_are_relative():
    redirect = RedirectResponse("http://lab.test/lab/?a=1")
    assert send_request("/lab", redirect, host="lab.test")[1]["location"] == "/lab/?a=1"


def test_undeclared_base_path_is_an_error_and_not_a_redirect_loop(config):
    assert [send_request(path, host="lab.test")[0] for path in ("/lab/", "/data/")] == [404, 200]
    config["server.baseUrlPath"] = "/lab"
    assert send_request("/lab/", host="lab.test")[0] == 200


def test_base_path_is_normalized_and_validated():
    paths = ("", "/", "lab", "/tools/lab/")
    assert list(map(launcher.parse_base_path, paths)) == ["", "", "/lab", "/tools/lab"]
    for path in ("http://lab.test/lab", "/a b", "/../a"):
        with pytest.raises(InputError, match="--base-path"):
            launcher.parse_base_path(path)


def test_private_streamlit_modules_are_confined_to_an_adapter_that_degrades(monkeypatch):
    pattern = re.compile(r"streamlit\.(runtime|web\.server|elements|proto)")
    sources = Path(server.__file__).parents[1].rglob("*.py")
    users = [path.name for path in sources if pattern.search(path.read_text("utf-8"))]
    assert users == ["streamlit_internals.py"]
    monkeypatch.delattr("streamlit.runtime.scriptrunner.get_script_run_ctx")
    assert streamlit_internals.release_upload(object()) is None
