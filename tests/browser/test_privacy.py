"""Nothing leaves the machine, and no visitor sees another's data."""

import http.client
import os
import sys

import psutil
import pytest

from tests.support.browser import ROOT, App, find_free_port, run_process

# Replaces Streamlit's IP address lookups with a stub that records each call.
WITHOUT_LOOK_UPS = """
import sys, pathlib
from streamlit import net_util
from streamlit.web import cli
marker = pathlib.Path(sys.argv.pop())
net_util.get_external_ip = net_util.get_internal_ip = marker.touch
cli.main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def plain_start(tmp_path_factory):
    """`streamlit run` from another directory, for a user who has never configured Streamlit."""
    home, port = tmp_path_factory.mktemp("home"), find_free_port()
    command = [sys.executable, "-c", WITHOUT_LOOK_UPS, "run", str(ROOT / "app.py")]
    command += [f"--server.port={port}", str(home / "looked-up")]
    with run_process(command, port, cwd=home, env=os.environ | {"HOME": str(home)}) as process:
        yield process, port
    assert not (home / "looked-up").exists()


def get_status(port, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    return connection.getresponse().status


def test_it_listens_on_loopback_only_and_calls_nobody(plain_start, browser):
    process, port = plain_start
    # A direct link to a cold server must still get the navigation.
    app = App(browser, f"http://127.0.0.1:{port}").open("glossary").go_to_page("Explore")
    connections = psutil.Process(process.pid).net_connections()
    app.page.context.close()
    assert {
        end.ip for connection in connections for end in (connection.laddr, connection.raddr) if end
    } == {"127.0.0.1"}
    assert app.problems == []


def test_other_sites_and_unknown_names_are_turned_away(plain_start):
    _, port = plain_start
    socket = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Key": "dGhlIHNhbXBsZSBub25jZQ==",
    }
    assert get_status(port) == 200
    assert get_status(port, "/_stcore/stream", Origin=f"http://127.0.0.1:{port}", **socket) == 101
    assert get_status(port, "/_stcore/stream", Origin="http://other.invalid", **socket) == 403
    assert get_status(port, Origin="http://localhost:1") == 403
    assert get_status(port, Host="other.invalid") == 403


def test_five_visitors_each_keep_their_own_data_through_a_reload(open_app, tmp_path):
    apps = []
    for size in range(1, 6):
        (tmp_path / "mine.csv").write_text("y,score\n" + "1,0.9\n" * size + "0,0.1\n0,0.3\n")
        apps.append(
            open_app().upload(tmp_path / "mine.csv").go_to_page("Explore").type_threshold(size / 10)
        )
    for size, app in enumerate(apps, 1):
        app.page.reload()
        app.slider.wait_for()
        assert (app.wait_until_idle().read_counts()["tp"], app.threshold) == (size, size / 10)
        (key,) = (c for c in app.page.context.cookies() if c["name"].startswith("thresholdlab"))
        assert key["httpOnly"]
        assert "?" not in app.page.url
    assert sum(open_app().read_counts().values()) > 4000


def test_a_typed_threshold_is_not_a_stop_for_the_next_visitor(open_app):
    def read_stops(app):
        return app.slider.get_attribute("data-values").strip("[]").split(",")

    assert "0.31234" in read_stops(open_app().type_threshold(0.31234))
    assert "0.31234" not in read_stops(open_app())
