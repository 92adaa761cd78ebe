"""Files as Spark, R, Weka, NumPy and the statistics packages write them."""

import io
import json
import os
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metrics import InputError
from metrics.errors import AmbiguousInputError
from metrics.io import join_tables, read_table

FRAME = pd.DataFrame(
    {"label": [1, 0, 1, 0], "score": [0.9, 0.2, 0.6, 0.4], "site": ["A/1", "A/1", "B", "B"]}
)
EXPECTED = {"label": ["1", "0", "1", "0"], "score": ["0.9", "0.2", "0.6", "0.4"]}
EXPECTED_WITH_SITE = {**EXPECTED, "site": FRAME["site"].tolist()}
PROBABILITIES = [[0.1, 0.9], [1.0, 0.0]]


def read_cells(source, **options):
    table = read_table(source.encode() if isinstance(source, str) else source, **options)
    return {n: [table.get_column(n).get_text(i) for i in range(len(table))] for n in table.columns}


def write_parquet(table):
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "cells",
    [
        PROBABILITIES,
        list(np.array(PROBABILITIES, dtype=np.float32)),
        ["[0.1, 0.9]", "[1.0, 0.0]"],
        ["[0.1 0.9]", "[1.e+00 0.e+00 ]"],
        ["[0.1,0.9]", "(2,[0],[1.0])"],
        ["DenseVector([0.1, 0.9])", "tensor([1., 0.], device='cuda:0')"],
        ["[np.float32(0.1), np.float32(0.9)]", "c(1, 0)"],
        [
            {"type": 1, "size": None, "indices": None, "values": [0.1, 0.9]},
            {"type": 0, "size": 2, "indices": [0], "values": [1.0]},
        ],
    ],
)
def test_list_cells_parse_as_vectors(cells):
    frame = pd.DataFrame({"p": [*cells, None]})
    for source in (frame, frame.to_parquet()):
        vectors = read_table(source).get_column("p").vectors
        np.testing.assert_array_equal(vectors, [*PROBABILITIES, [np.nan, np.nan]])


@pytest.mark.parametrize("cells", [["[1, 2]", "[1]"], ["[1, 2]", "(none)"], ["0.5", "0.1"]])
def test_other_cells_are_not_vectors(cells):
    assert read_table(pd.DataFrame({"p": cells})).get_column("p").vectors is None


def test_nested_columns_are_flattened_alike_in_parquet_and_json():
    records = [
        {
            "model": {"output": {"score": score}},
            "classes": sorted(
                [{"label": "NEG", "score": 1 - score}, {"label": "POS", "score": score}],
                key=lambda record: -record["score"],
            ),
            "top": [{"label": "POS", "score": score}],
        }
        for score in (0.25, 0.75)
    ]
    expected = {
        "model.output.score": ["0.25", "0.75"],
        "classes.NEG": ["0.75", "0.25"],
        "classes.POS": ["0.25", "0.75"],
        "top.label": ["POS", "POS"],
        "top.score": ["0.25", "0.75"],
    }
    assert read_cells(json.dumps(records)) == expected
    assert read_cells(write_parquet(pa.Table.from_pylist(records))) == expected
    assert read_cells(pd.DataFrame(records)) == expected


def test_declared_order_survives_each_format(tmp_path):
    order = ("Low", "Medium", "High")
    frame = pd.DataFrame({"grade": pd.Categorical(["High", "Low", "Medium"], order, ordered=True)})
    polars_frame = pl.DataFrame({"grade": pl.Series(["High", "Low"], dtype=pl.Enum(order))})
    codes = pd.DataFrame({"grade": [3.0, 1.0, 9.0]})
    pyreadstat.write_sav(
        codes,
        tmp_path / "a.sav",
        variable_value_labels={"grade": {3: "High", 1: "Low", 2: "Medium"}},
        missing_ranges={"grade": [9]},
    )
    for source in (frame, frame.to_parquet(), polars_frame, tmp_path / "a.sav"):
        assert read_table(source).get_column("grade").metadata.declared_order == order
    assert read_cells(tmp_path / "a.sav") == {"grade": ["High", "Low", ""]}
    assert (
        not read_table(frame.astype(str).astype("category"))
        .get_column("grade")
        .metadata.declared_order
    )


@pytest.mark.parametrize("writer", ["pandas", "polars", "duckdb", "duckdb csv"])
def test_partitioned_directory_is_read_whole(tmp_path, writer):
    directory = tmp_path / "predictions"
    if writer == "pandas":
        FRAME.to_parquet(directory, partition_cols=["site"])
    elif writer == "polars":
        pl.from_pandas(FRAME).write_parquet(directory, partition_by="site")
    else:
        kind = "csv" if "csv" in writer else "parquet"
        connection = duckdb.connect().register("predictions", pa.table(FRAME))
        connection.sql(f"COPY predictions TO '{directory}' (FORMAT {kind}, PARTITION_BY site)")
    (directory / "_SUCCESS").touch()
    archive = Path(shutil.make_archive(tmp_path / "archive", "zip", tmp_path, "predictions"))

    assert read_cells(directory) == read_cells(archive) == EXPECTED_WITH_SITE
    rows = read_table(directory).get_rows([3, 0, 2])
    assert rows["score"].astype(float).tolist() == [0.4, 0.9, 0.6]
    assert rows["site"].tolist() == ["B", "A/1", "B"]
    part = read_table(next((directory / "site=B").iterdir()))
    assert any("one part" in notice.export_text for notice in part.notices)


def test_parts_may_be_empty_or_differ_in_type(tmp_path):
    parts = [{"label": [1], "score": [None]}, {"label": [0], "score": [0.5]}]
    parts += [{"label": [], "score": []}, {"label": [1000], "score": [1]}]
    for index, part in enumerate(parts):
        pq.write_table(pa.table(part), tmp_path / f"part-{index:05}.parquet")
    assert read_cells(tmp_path) == {"label": ["1", "0", "1000"], "score": ["", "0.5", "1"]}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["train.parquet", "test.parquet"], "not the parts of one table"),
        (["train-0-of-1.parquet", "test-0-of-1.parquet"], "not the parts of one table"),
        (["old/part-0.parquet", "new/part-0.parquet"], "not the parts of one table"),
        (["part-0.parquet", "_delta_log/0.json"], "Delta Lake"),
        (["part-0.parquet", "_temporary/part-1.parquet"], "has not finished"),
    ],
)
def test_unrelated_files_are_never_pooled(tmp_path, names, cause):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        FRAME.to_parquet(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path)


@pytest.mark.parametrize("is_directory", [False, True])
def test_parquet_rewritten_after_loading_is_detected(tmp_path, is_directory):
    FRAME.to_parquet(path := tmp_path / "part-0.parquet")
    os.utime(path, (0, 0))
    table = read_table(tmp_path if is_directory else path)
    FRAME[::-1].reset_index(drop=True).to_parquet(path)
    with pytest.raises(InputError, match="has changed since it was loaded"):
        table.get_rows([0])


def test_numpy_files():
    labels, scores = FRAME["label"].to_numpy(), FRAME["score"].to_numpy()
    matrix = np.asfortranarray(np.column_stack([1 - scores, scores]))
    np.savez(file := io.BytesIO(), label=labels, score=scores, p=matrix, classes=["no", "yes"])
    table = read_table(file.getvalue())
    assert read_cells(file.getvalue()).items() > EXPECTED.items()
    np.testing.assert_array_equal(table.get_column("p").vectors, matrix)

    np.save(file := io.BytesIO(), np.column_stack([labels, scores]))
    assert list(read_cells(file.getvalue()).values()) == list(EXPECTED.values())
    np.save(file := io.BytesIO(), FRAME[["label", "score"]].to_records(index=False))
    assert read_cells(file.getvalue()) == EXPECTED


def test_numpy_objects_and_second_tables_are_refused():
    np.save(file := io.BytesIO(), np.array([{"score": 1}]), allow_pickle=True)
    with pytest.raises(InputError, match="Python objects"):
        read_table(file.getvalue())
    np.savez(file := io.BytesIO(), y_train=[0, 1, 1], p_train=[0, 1, 1], y=[0, 1], p=[0, 1])
    with pytest.raises(InputError, match="with the same n"):
        read_table(file.getvalue())


@pytest.mark.parametrize(
    ("separator", "quote"), [(" ", '"'), (" ", ""), ("\t", '"'), ("\t", ""), (",", '"'), (";", "")]
)
def test_r_row_names(separator, quote):
    text = "'label'|'score'\n'1'|1|0.9\n'2'|0|0.2\n'5'|1|0.6\n'7'|0|0.4\n"
    cells = read_cells(text.replace("|", separator).replace("'", quote))
    assert cells == {"Column 1": ["1", "2", "5", "7"], **EXPECTED}


def test_unquoted_decimal_commas_are_not_row_names():
    with pytest.raises(InputError, match="more cells"):
        read_table(b"id,label,score\n1,1,0,9\n2,0,0,2\n3,1,0,6\n")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text('a",\\', max_size=6), min_size=3, max_size=3))
def test_backslash_and_doubled_quotes_give_the_same_cells(texts):
    texts = ['a "quoted" word', *texts]
    for escape in (lambda t: t.replace('"', '""'), lambda t: json.dumps(t)[1:-1]):
        rows = [f'1,"{escape(text)}",0.5\n' for text in texts]
        assert read_cells("label,note,score\n" + "".join(rows))["note"] == texts


@pytest.mark.parametrize(
    "listing",
    [
        "inst#,actual,predicted,error,distribution,\n"
        "1,2:'very sick',2:very sick,,0.1,*0.9\n2,2:very sick,1:well,+,*1,0\n",
        "    inst#     actual  predicted error distribution\n"
        "        1 2:very sick 2:very sick       0.1,*0.9 \n"
        "        2 2:very sick     1:well   +   *1,0 \n",
        " inst#,    actual, predicted, error, probability distribution\n"
        "     1 2:very sick 2:very sick          0.1   *0.9  \n"
        "     2 2:very sick     1:well      +  *1      0    \n",
    ],
)
def test_weka_distribution_inside_a_full_report(listing):
    text = f"J48 tree\n=== Predictions on test data ===\n\n{listing}\n=== Summary ===\n12 3 | a\n"
    table = read_table(text.encode())
    assert table.count_levels("actual") == {"2:very sick": 2}
    assert table.count_levels("predicted") == {"1:well": 1, "2:very sick": 1}
    assert table.get_column("distribution").vectors.tolist() == PROBABILITIES
    assert table.get_row_numbers(np.arange(2)).tolist() == [5, 6]


def test_weka_plain_confidence_with_attributes():
    text = " inst#  actual  predicted error prediction (id,sex)\n"
    text += " 1  1:?  1:a      0.7 (17,F)\n 2  1:a  2:b  +  1 (18,M)\n"
    cells = read_cells(text)
    assert [cells[name] for name in ("actual", "error", "prediction", "sex")] == [
        ["?", "1:a"],
        ["", "+"],
        ["0.7", "1"],
        ["F", "M"],
    ]
    both = f"=== Predictions on training data ===\n{text}=== Predictions on test data ===\n{text}"
    with pytest.raises(InputError, match="Save one of them"):
        read_table(both.encode())


def test_explicit_header_row_and_encoding():
    text = "outcome,score\nисход,риск\n1,0.5\n"
    cells = read_cells(text.encode("cp1251"), header_row=2, encoding="windows-1251")
    assert cells == {"исход": ["1"], "риск": ["0.5"]}
    assert read_cells("1,0.5\n", header_row=0) == {"Column 1": ["1"], "Column 2": ["0.5"]}
    with pytest.raises(InputError, match="header row is set to 9"):
        read_cells(text, header_row=9)
    for encoding in ("ascii", "no such encoding"):
        with pytest.raises(InputError, match=f"not text in the encoding '{encoding}'"):
            read_cells(text, encoding=encoding)


def test_joining_by_order_is_asked_and_checked():
    def read_tables(*texts):
        return [
            read_table(text.encode(), name=f"{name}.csv")
            for name, text in zip("ab", texts, strict=True)
        ]

    tables = read_tables("label,score\n1,0.9\n0,0.2\n", "score\n0.7\n0.1\n")
    with pytest.raises(AmbiguousInputError) as question:
        join_tables(tables)
    assert [reading.changes for reading in question.value.readings] == [{"join_by_order": True}]
    joined = join_tables(tables, by_order=True)
    assert joined.joined_names == ({"label": "label", "score": "score (a)"}, {"score": "score (b)"})
    assert joined.get_column("score (b)").numbers.values.tolist() == [0.7, 0.1]
    with pytest.raises(InputError, match="equally many rows"):
        join_tables(read_tables("label\n1\n0\n", "score\n0.7\n"), by_order=True)
    with pytest.raises(InputError, match='disagree on "label"'):
        join_tables(
            read_tables("label,score\n1,.9\n0,.2\n", "label,risk\n0,.1\n1,.8\n"), by_order=True
        )


def test_kaggle_files_keep_both_target_columns():
    solution = read_table(b"id,target\n1,1\n2,0\n", name="solution.csv")
    submission = read_table(b"id,target\n2,0.2\n1,0.9\n", name="submission.csv")
    joined = join_tables([solution, submission])
    assert joined.get_column("target (solution)").numbers.values.tolist() == [1, 0]
    assert joined.get_column("target (submission)").numbers.values.tolist() == [0.9, 0.2]
