"""A real server and the system's Chromium, since only a browser can drag."""

import pytest
from playwright.sync_api import sync_playwright

import metrics
from tests.support.browser import CHROMIUM, App, launch_browser, require_browser, serve_app


@pytest.fixture(scope="session")
def browser():
    require_browser("Chromium", CHROMIUM)
    with sync_playwright() as playwright:
        # A name for the server on this machine, as a visitor on the network would type one.
        rules = "--host-resolver-rules=MAP lab.test 127.0.0.1"
        chromium = launch_browser(playwright, rules, "--no-proxy-server")
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def server(browser):
    with serve_app() as address:
        yield address


@pytest.fixture
def open_app(browser, server):
    """Opens a page as a new visitor. Any script error or outside request fails the test."""
    opened = []

    def open_page(path="", **options):
        opened.append(App(browser, server, **options).open(path))
        return opened[-1]

    yield open_page
    for app in opened:
        app.page.context.close()
    assert [problem for app in opened for problem in app.problems] == []


@pytest.fixture
def open_from_disk(browser):
    """Opens a file. Any script error, or any request but the one for the file, fails the test."""
    opened, requests = [], []

    def open_file(path, **options):
        opened.append(reader := App(browser, path.as_uri(), offline=True, **options))
        reader.page.on("request", lambda request: requests.append(request.url))
        # A request that the page's own policy blocks shows only here.
        reader.page.on("console", lambda message: reader.problems.append(message.text))
        reader.page.goto(reader.address)
        return reader

    yield open_file
    for reader in opened:
        reader.page.context.close()
    assert [problem for reader in opened for problem in reader.problems] == []
    assert requests == [reader.address for reader in opened]


@pytest.fixture(scope="session")
def presentation(tmp_path_factory):
    path = tmp_path_factory.mktemp("presentation") / "presentation.html"
    pins = ["Screening=0.08", "Balanced=0.2", "Strict=0.35"]
    metrics.analyse(demo="nhanes", pin=pins).export(path, present=True)
    return path
