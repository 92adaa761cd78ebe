import pytest
from hypothesis import given
from hypothesis import strategies as st

from metrics import InputError
from metrics.analyses import cases
from metrics.core.counts import CELLS
from metrics.dataset.analysis import Analysis
from metrics.io import prepare, read_table
from metrics.settings import Selection, Settings
from tests.support.builders import build_predictions

VISITS = """patient,outcome,score,site,note
a,1,0.2,x,first
b,0,0.9,x,
a,0,0.4,x,second
,1,0.1,x,no identifier
c,1,,x,no score
c,1,0.3,x,scored
a,1,0.8,y,other site
"""


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=1, max_size=30),
    st.integers(-1, 7),
    st.sampled_from(CELLS),
    st.sampled_from(["confident", "nearest"]),
    st.booleans(),
)
def test_a_cell_equals_filtering_and_sorting_the_rows(rows, threshold, cell, order, lower):
    def get_cell(label, score):
        flagged = score <= threshold if lower else score >= threshold
        return ("t" if flagged == label else "f") + ("p" if flagged else "n")

    expected = [i for i, row in enumerate(rows) if get_cell(*row) == cell]
    expected.sort(key=lambda i: abs(rows[i][1] - threshold), reverse=order == "confident")
    predictions = build_predictions(*zip(*rows, strict=True), "other", lower)

    assert cases.find_cell_entries(predictions, threshold, cell, order).tolist() == expected


@pytest.mark.parametrize(("cell", "order"), [("misses", "nearest"), ("fn", "random")])
def test_an_unknown_cell_or_order_is_refused(cell, order):
    with pytest.raises(InputError):
        cases.find_cell_entries(build_predictions([1], [0.5]), 0.5, cell, order)


@pytest.mark.parametrize(
    ("unit", "notes", "scores"),
    [
        ("row", ["no identifier", "first", "scored"], [0.1, 0.2, 0.3]),
        ("patient", ["no identifier", "scored", "first", "second"], [0.1, 0.3, 0.4, 0.4]),
    ],
)
def test_misses_bring_the_rows_that_they_were_judged_on(tmp_path, unit, notes, scores):
    path = tmp_path / "visits.csv"
    path.write_text(VISITS)
    table = read_table(path)
    selection = Selection(id="patient", unit=unit, filters={"site": ("x",)})
    analysis = Analysis(prepare(table, selection), Settings())

    actual = cases.get_case_rows(
        analysis.dataset,
        analysis.model,
        table,
        cases.find_cell_entries(analysis.predictions, 0.5, "fn"),
    )

    assert actual.rows["note"].tolist() == notes
    assert actual.scores.tolist() == scores
    assert [VISITS.splitlines()[row - 1].split(",")[-1] for row in actual.rows.index] == notes
