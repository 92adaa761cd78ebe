"""The app on the counts that `explore` sends to its child process."""

import io
import pickle

import duckdb
import pytest
from streamlit.testing.v1 import AppTest

import metrics
from metrics.api.launcher import RequestUnpickler
from metrics.api.loading import load_analysis
from metrics.errors import InputError
from pages.runtime.workspace import Workspace
from tests.support.app import PAGES
from tests.support.lazy_tables import CASES, PLAIN, build_predictions


@pytest.fixture
def request_counts(set_limits):
    """The parent's result, and its table as the child receives it."""
    set_limits(count_rows=300)
    table = duckdb.connect().from_arrow(build_predictions(1500))
    result = metrics.analyse(table, **PLAIN | CASES["maximum"] | {"score": "p"}, threshold=0.314)
    return result, RequestUnpickler(io.BytesIO(pickle.dumps(result.table))).load()


def test_the_child_reopens_the_same_counts(request_counts):
    result, received = request_counts

    _, analysis = load_analysis([received], {"analysis": result.save()})

    assert analysis.compute_counts().to_dict() == result.counts
    assert analysis.dataset.notices == result.notices
    with pytest.raises(InputError, match="only counts"):
        load_analysis([received], {"analysis": result.save(), "no_groups": True})


@pytest.mark.parametrize("case", ["groups", "scales", "filters", "counts"])
def test_every_kind_of_selection_survives_the_request(case):
    table = duckdb.connect().from_arrow(build_predictions(600))
    result = metrics.analyse(table, **PLAIN | CASES[case], recalibrate="isotonic")

    received = pickle.loads(pickle.dumps(result.table))
    _, analysis = load_analysis([received], {"analysis": result.save()})

    assert list(analysis.dataset.models) == result.models
    assert analysis.compute_counts().to_dict() == result.counts


def test_the_data_page_shows_no_column_controls(request_counts):
    result, received = request_counts
    app = AppTest.from_file(str(PAGES / "data.py"), default_timeout=120)
    app.session_state.workspace = Workspace(
        received, result.analysis.dataset, result.analysis.settings
    )

    app.run()

    assert not app.exception
    assert "Outcome" not in [box.label for box in app.selectbox]
    assert any("open the table again" in caption.value for caption in app.caption)
