"""Runs a page without a browser, on a given table."""

from pathlib import Path

from streamlit.testing.v1 import AppTest

from app import NAVIGATION
from metrics.io import prepare, read_table
from metrics.settings import Settings
from pages.runtime.workspace import Workspace

PAGES = Path(__file__).resolve().parents[2] / "pages"
# The other pages are listed only for data that supports them, and have their own tests.
UNCONDITIONAL_PAGES = sorted(
    entry.name for entries in NAVIGATION.values() for entry in entries if not entry.is_supported
)


def run_page(name, frame=None, settings=None, **state):
    """Run the page `name` on `frame`. `state` presets widgets by key, such as the open tab."""
    app = AppTest.from_file(str(PAGES / f"{name}.py"), default_timeout=120)
    if frame is not None:
        table, settings = read_table(frame), settings or Settings()
        dataset = prepare(table, settings.selection)
        workspace = Workspace(table, dataset, settings)
        workspace.update_settings(selection=dataset.selection)
        app.session_state.workspace = workspace
    for key, value in state.items():
        app.session_state[key] = value
    app.run()
    assert [error.value for error in app.exception] == []
    return app


def iter_tabs(app):
    """Yield once for the open tab of `app`, and again after opening each of the others."""
    assert [error.value for error in app.exception] == []
    yield
    for node in app.main:
        if node.type == "tab_container" and node.key:
            for tab in list(node.children.values())[1:]:
                app.session_state[node.key] = tab.label
                assert [error.value for error in app.run().exception] == []
                yield
