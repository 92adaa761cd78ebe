"""Fixtures shared by all tests. Helpers that need no fixture are in tests/support."""

import gc
import json
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pandas as pd
import pytest
from cachetools import LRUCache, cached
from hypothesis import settings

from metrics.views.elements import vega
from tests.support.cli import CommandResult
from tests.support.samples import make_predictions
lazy from metrics.cli.main import main

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"

# Deterministic examples, and no deadline, which would fail under CPU load.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # Hypothesis looks for references to its generator, and cannot see frozen objects.
    config.addinivalue_line("filterwarnings", "ignore:It looks like `register_random`")


def pytest_collection_finish():
    # Otherwise each full garbage collection traverses every object of the imported libraries.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def cached_chart_rendering():
    """Render each distinct chart once. The image depends only on the call's arguments."""
    memoize = cached(LRUCache(512), key=lambda _, *request: json.dumps(request), lock=Lock())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vega._Worker, "request_image", memoize(vega._Worker.request_image))
        yield


class ReferenceSet(NamedTuple):
    path: Path
    table: pd.DataFrame
    expected: dict

    @property
    def labels(self):
        """True for each row of the positive class."""
        columns = self.expected["columns"]
        return (self.table[columns["label"]].astype(str) == columns["positive_label"]).to_numpy()


@pytest.fixture(scope="session")
def reference():
    """A loader of the reference sets adnex, asah, compas and readmission, by name."""
    if not REFERENCE.is_dir():
        pytest.skip("The reference data, ../shared/reference, is not distributed with the project.")

    @cache
    def load_reference(name):
        path = REFERENCE / f"{name}.csv"
        expected = json.loads(path.with_suffix(".expected.json").read_text())
        return ReferenceSet(path, pd.read_csv(path), expected)

    return load_reference


@pytest.fixture
def run_cli(capfd, monkeypatch, tmp_path):
    """A function that runs the command line in this process, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run_command(*arguments):
        status = main(list(map(str, arguments)))
        return CommandResult(status, *capfd.readouterr())

    return run_command


@pytest.fixture
def run_evaluate(run_cli):
    """A function that runs `evaluate`, asserts exit status 0 and returns the parsed JSON."""

    def run_command(*arguments):
        result = run_cli("evaluate", *arguments, "--format", "json")
        assert result.status == 0, result.err
        return result.json

    return run_command


@pytest.fixture
def frame():
    return make_predictions()


@pytest.fixture
def scores_path(frame, tmp_path):
    frame.to_csv(path := tmp_path / "scores.csv", index=False)
    return path


@pytest.fixture
def write_file(tmp_path):
    def write_text(text, name="small.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_text
