"""Any input gives either an InputError or a dataset that accounts for every row."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metrics.errors import InputError
from metrics.io import find_candidates, join_tables, prepare, read_table
from metrics.settings import Selection

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

ODD = ["", " ", "NA", "inf", "1e999", "1e308", "-1e308", "1,5", "1.000", "5%", "x", "-", "٣", "²"]
odd = st.sampled_from([*ODD, "Yes", "None", "Total", '"', "\n", "\0", "(missing)"]) | st.text(
    max_size=3
)
CELLS = {
    "label": st.sampled_from("01"),
    "score": st.floats(0, 1).map(repr),
    "prediction": st.sampled_from("01"),
    "patient": st.sampled_from("123"),
    "age": st.integers(0, 99).map(str),
    "site": st.sampled_from("ab"),
    "count": st.sampled_from("0123"),
}
selections = st.builds(
    Selection,
    positive=st.sampled_from([None, "1", "0"]),
    unit=st.sampled_from(["row", "row", "patient"]),
    score_roll_up=st.sampled_from(["max", "mean", "last"]),
    skip_unreadable=st.booleans(),
    lower_is_positive=st.booleans(),
    filters=st.sampled_from([{}, {}, {}, {"site": ("a",)}]),
)


@st.composite
def draw_grid(draw):
    extra = [name for name in list(CELLS)[2:] if draw(st.integers(0, 3))]
    names = draw(st.permutations(["label", "score", *extra]))
    rows = draw(st.lists(st.tuples(*map(CELLS.get, names)).map(list), min_size=1, max_size=8))
    for _ in range(draw(st.integers(0, 5))):
        draw(st.sampled_from(rows))[draw(st.integers(0, len(names) - 1))] = draw(odd)
    return [names, *rows]


def encode_csv(rows, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue().encode()


def check_sources(*sources, selection=None):
    try:
        table = join_tables([read_table(source) for source in sources])
        assert len(table.get_rows(range(len(table)))) == len(table)
        assert set(find_candidates(table)["scores"]) <= set(table.columns)
        dataset = prepare(table, selection)
    except InputError:
        return
    for name, model in dataset.models.items():
        flow = dataset.flows[name]
        assert flow.rows_read == flow.rows_used + sum(e.count for e in flow.exclusions)
        assert len(model.scores) == len(model.cohort) > 0
        assert np.isfinite(model.scores).all()
        assert all(
            0 <= g.codes.min() <= g.codes.max() < len(g.names) for g in model.cohort.groups.values()
        )
    assert prepare(table, dataset.selection).selection == dataset.selection


@quick
@given(draw_grid(), st.sampled_from(",;\t"), selections)
def test_messy_cells(rows, separator, selection):
    check_sources(encode_csv(rows, separator), selection=selection)


@quick
@given(
    draw_grid(),
    st.lists(st.tuples(st.integers(0, 200), st.binary(max_size=2) | odd.map(str.encode))),
)
def test_damaged_text(rows, edits):
    data = encode_csv(rows)
    for offset, insert in edits:
        data = data[:offset] + insert + data[offset + 1 :]
    check_sources(data)


@quick
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | odd,
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from([*CELLS, "data", "columns", "0"]), inner, max_size=3)
        ),
        max_leaves=12,
    )
)
def test_any_json(document):
    check_sources(json.dumps(document).encode())


@quick
@given(st.data(), selections)
def test_typed_columns(data, selection):
    kinds = [st.floats(), st.booleans(), st.integers(-(2**63), 2**63 - 1), st.integers(0, 1), odd]
    frame = {
        name: data.draw(
            st.lists(data.draw(st.sampled_from(kinds)) | st.none(), min_size=3, max_size=3)
        )
        for name in ("score", "patient", "age", "site")
    }
    check_sources(pd.DataFrame({"label": [1, 0, 1], **frame}), selection=selection)


@settings(quick, max_examples=50)
@given(draw_grid(), draw_grid())
def test_joins(first, second):
    keyed = [[[i or "row_id", *row] for i, row in enumerate(rows)] for rows in (first, second)]
    check_sources(*map(encode_csv, keyed))


@pytest.mark.parametrize(
    "text", [b"PAR1\x15", b"ARROW1", b"\x1f\x8b", b"[" * 10**5, b"\xef\xbb\xbf"]
)
def test_a_bare_signature_gets_a_message(text):
    with pytest.raises(InputError):
        read_table(text)
