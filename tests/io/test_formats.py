import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from metrics.errors import InputError
from metrics.io import prepare, read_table
from tests.support.datasets import load_dataset, summarize_dataset

FRAME = pd.DataFrame({"label": [1, 0, 1, 0], "score": [0.9, 0.29, 0.57, 0.1], "site": [*"abab"]})
EXPECTED = {**FRAME.to_dict("list"), "label": [True, False, True, False]}
CSV = FRAME.to_csv(index=False).encode()
RECORDS = FRAME.to_dict("records")

WRITERS = {
    "csv.gz": lambda path: path.write_bytes(gzip.compress(CSV)),
    "csv.bz2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "csv.xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "csv.zip": lambda path: FRAME.to_csv(path, index=False),
    "xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "ods": lambda path: FRAME.to_excel(path, engine="odf", startrow=2, startcol=1),
    "parquet": lambda path: FRAME.astype({"site": "category"}).to_parquet(path, row_group_size=3),
    "feather": FRAME.to_feather,
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "wrapped.json": lambda path: path.write_text(json.dumps({"n": 4, "out": {"rows": RECORDS}})),
    "lists.json": lambda path: path.write_text(json.dumps(FRAME.to_dict("list"))),
    **{
        f"{orient}.json": lambda path, orient=orient: FRAME.to_json(path, orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "dta": FRAME.to_stata,
    "118.dta": lambda path: FRAME.to_stata(path, version=118),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path):
    path = tmp_path / f"scores.{request.param}"
    WRITERS[request.param](path)
    return path


def test_every_format_gives_the_same_result_whatever_its_name(saved):
    assert summarize_dataset(load_dataset(saved)) == EXPECTED
    assert summarize_dataset(load_dataset(saved.read_bytes(), name="misnamed.csv")) == EXPECTED
    assert read_table(saved).get_rows([3, 0])["site"].tolist() == ["b", "a"]
    assert read_table(saved).get_rows([]).empty


def test_a_file_cut_short_gets_a_message(saved):
    data = saved.read_bytes()

    with pytest.raises(InputError):
        load_dataset(data[: len(data) // 2 - 3])


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.astype("category"),
        FRAME.set_index("site"),
        FRAME.assign(label=[1, "0", True, 0.0], extra=[[1], [2], {}, None]),
        FRAME.assign(score=[Decimal(str(score)) for score in FRAME["score"]]),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME).with_columns(pl.col("site").cast(pl.Categorical), extra=None),
    ],
)
def test_data_frames(frame):
    assert summarize_dataset(load_dataset(frame)) == EXPECTED


def test_a_frames_digest_follows_its_content():
    changed = FRAME.assign(site=[*"abaa"])

    assert read_table(FRAME).digest == read_table(FRAME.copy()).digest
    assert read_table(FRAME).digest != read_table(changed).digest


@pytest.mark.parametrize(
    ("dtype", "kind"),
    [(t, k) for t in ("float64", "float32", "float16") for k in ("parquet", "feather")]
    + [("float32", "stata"), ("float64", "csv")],
)
def test_a_score_of_k_hundredths_is_flagged_at_k_hundredths(dtype, kind):
    frame = pd.DataFrame({"label": np.arange(101) % 2, "score": np.arange(101) / 100})
    file = io.BytesIO()
    getattr(frame.astype({"score": dtype}), f"to_{kind}")(file)

    model = load_dataset(file.getvalue()).models["score"]

    assert model.scores.dtype == dtype
    assert [int(model.mark_flagged(k / 100).sum()) for k in range(101)] == list(range(101, 0, -1))


def build_workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_the_sheet_with_predictions_is_read_unless_another_is_chosen():
    header = ["label", "score"]
    data = build_workbook(Cover=[["Read me"]], Blank=[], A=[header, [1, 0.9]], B=[header, [0, 0.2]])

    assert (read_table(data).sheets, read_table(data).sheet) == (("Cover", "Blank", "A", "B"), "A")
    assert prepare(read_table(data, sheet="b")).models["score"].scores.tolist() == [0.2]
    with pytest.raises(InputError, match='"Cover", "Blank", "A", "B"'):
        read_table(data, sheet="C")


def test_a_spreadsheet_error_is_named_with_its_row():
    data = build_workbook(A=[[], ["label", "score"], [1, 0.9], [0, "#N/A"], [0, "#DIV/0!"]])

    with pytest.raises(InputError, match='Row 5 of "score" holds "#DIV/0!"'):
        load_dataset(data)


def test_a_merged_cell_applies_to_each_of_its_rows():
    rows = [["site", "label", "score"], ["a", 1, 0.9], [None, 0, 0.2], ["b", 0, 0.1]]

    assert summarize_dataset(load_dataset(build_workbook(A=rows, merge="A2:A3")))["site"] == [
        "a",
        "a",
        "b",
    ]


def test_merged_cells_of_an_opendocument_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.ods", engine="odf") as book:
        cover = pd.DataFrame({"note": "Read me", "line": range(9), "text": "x"})
        cover.set_index(["note", "line"]).to_excel(book, sheet_name="Cover")
        # pandas merges the repeats of an outer index.
        rows = FRAME.assign(site=[*"aaab"]).set_index(["site", "score"])
        rows.to_excel(book, sheet_name="Data", startrow=2)

    assert summarize_dataset(load_dataset(tmp_path / "a.ods")) == EXPECTED | {"site": [*"aaab"]}


def test_value_labels_name_groups_but_leave_a_scale_numeric(tmp_path):
    labels = {"sex": {1: "Male", 2: "Female"}, "score": {1: "Low", 9: "High"}}
    frame = pd.DataFrame({"label": [1, 0, 0], "score": [9, 4, 1], "sex": [1, 2, None]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)

    actual = summarize_dataset(load_dataset(tmp_path / "a.sav"))

    assert (actual["score"], actual["sex"]) == ([9, 4, 1], ["Male", "Female", "(missing)"])


def test_json_lines_are_numbered_by_line_and_nested_keys_are_joined():
    text = '{"label": true, "model": {"score": 0.9}}\n\n{"Label": false}\n'

    (exclusion,) = load_dataset(text).flows["model.score"].exclusions

    assert (exclusion.reason, exclusion.row_numbers.tolist()) == ("No score", [3])


def test_invalid_json_is_located():
    with pytest.raises(InputError, match="line 2"):
        load_dataset('[{"label": 1, "score": 0.9},\n{"label": 0, score: 0.1}]')


def test_parquet_with_nested_and_dated_columns(tmp_path):
    table = pa.Table.from_pandas(FRAME.assign(seen=pd.Timestamp("2024-01-01"), vector=[[1.0]] * 4))
    pq.write_table(table.append_column("meta", pa.array([{"a": 1}] * 4)), tmp_path / "a.parquet")

    assert summarize_dataset(load_dataset(tmp_path / "a.parquet")) == EXPECTED


def test_a_zip_of_several_files_lists_them():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.csv", CSV)
        archive.writestr("b.csv", CSV)

    with pytest.raises(InputError, match=r'"a\.csv", "b\.csv"'):
        read_table(file.getvalue())


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="holds no file"):
        read_table(tmp_path)


def test_reading_a_csv_file_loads_no_heavy_library():
    heavy = {"scipy.stats", "streamlit", "altair", "pyreadstat", "python_calamine"}
    code = (
        "import sys; from metrics.io import DEMOS, prepare; prepare(DEMOS['nhanes'].load_table()); "
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    root = Path(__file__).parents[2]

    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"[]"


@pytest.mark.parametrize("sites", [127, 128, 129, 300])
@pytest.mark.parametrize("kind", ["str", "category"])
def test_parquet_keeps_groups_that_first_appear_far_down(tmp_path, sites, kind):
    site = pd.Series([f"Site {row * sites // 200_000}" for row in range(200_000)], dtype=kind)
    pd.DataFrame({"site": site}).to_parquet(tmp_path / "sorted.parquet", row_group_size=50_000)

    assert (
        read_table(tmp_path / "sorted.parquet").count_levels("site")
        == site.value_counts().to_dict()
    )
