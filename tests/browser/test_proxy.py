"""The app behind nginx, in several tabs, and across a restart of the server."""

import json
import os
import shutil
import sys
from contextlib import contextmanager

import pytest

from tests.support.browser import ROOT, App, find_free_port, run_process
from tests.support.samples import count_demo_cells

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{proxy_port};
        location /lab/ {{
            proxy_pass http://127.0.0.1:{app_port};
            proxy_http_version 1.1;
            proxy_set_header Host $host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection "upgrade";
        }}
    }}
}}
"""


def serve_app(port, *flags):
    command = [sys.executable, "-m", "metrics.cli", f"--port={port}", "--no-browser", *flags]
    return run_process(command, port, cwd=ROOT)


@contextmanager
def run_nginx(directory, app_port):
    if (nginx := shutil.which("nginx")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed.")
    port = find_free_port()
    config = directory / "nginx.conf"
    config.write_text(NGINX_CONFIG.format(proxy_port=port, app_port=app_port))
    with run_process([nginx, "-p", directory, "-c", config], port):
        yield port


def reload_threshold(page):
    page.reload()
    slider = page.get_by_role("slider", name="Decision threshold")
    return float(slider.get_attribute("aria-valuetext"))


def test_app_works_behind_nginx_on_another_port_under_a_base_path(browser, tmp_path):
    (tmp_path / "mine.csv").write_text("y,score\n1,0.9\n1,0.8\n0,0.1\n0,0.3\n")
    port = find_free_port()
    with (
        run_nginx(tmp_path, port) as proxy_port,
        serve_app(port, "--allow-host=lab.test", "--base-path=/lab"),
    ):
        app = App(browser, f"http://lab.test:{proxy_port}/lab").open()
        assert app.read_counts() == count_demo_cells(0.2)
        app.upload(tmp_path / "mine.csv").open("report")
        with app.page.expect_download() as download:
            app.click("Saved analysis")
        settings = json.loads(download.value.path().read_text())["settings"]
        assert settings["selection"]["label"] == "y"
        app.page.context.close()
    assert app.problems == []


def test_reload_restores_its_own_tab_even_after_a_restart(browser):
    port = find_free_port()
    with serve_app(port):
        app = App(browser, f"http://127.0.0.1:{port}").open().type_threshold(0.3)
        first_tab = app.page
        app.page = second_tab = first_tab.context.new_page()
        assert app.open().threshold == 0.3
        app.type_threshold(0.6)
        assert reload_threshold(first_tab) == 0.3
        assert reload_threshold(second_tab) == 0.6
        second_tab.close()
        app.page = first_tab
    with serve_app(port):
        first_tab.locator("[aria-valuetext='0.2']").wait_for()
        app.wait_until_idle().type_threshold(0.45)
        assert reload_threshold(first_tab) == 0.45
        first_tab.context.close()
