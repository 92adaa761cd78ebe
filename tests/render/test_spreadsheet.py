import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from metrics import InputError
from metrics.render.spreadsheet import to_csv, to_excel

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1+1}", "<r>a</r>"]


def read_csv(frame):
    return list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"), newline="")))


def read_excel(frame):
    return openpyxl.load_workbook(io.BytesIO(to_excel({"Cases": frame}))).active


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_csv_marks_formulas_as_text_in_values_and_headers(dtype):
    rows = read_csv(pd.DataFrame({"=1+1": pd.Series(FORMULAS[:6], dtype=dtype)}))

    assert rows == [["'" + text] for text in ("=1+1", *FORMULAS[:6])]


def test_csv_leaves_numbers_and_ordinary_text_alone():
    frame = pd.DataFrame(
        {"n": [-1.5, np.nan, 2.0], "as text": ["-1.5", "-2e-3", None], "é": ["a=b", 'x,"y"', "01"]},
        index=[9, 4, 4],
    )

    assert read_csv(frame) == [
        ["n", "as text", "é"],
        ["-1.5", "-1.5", "a=b"],
        ["", "-2e-3", 'x,"y"'],
        ["2.0", "", "01"],
    ]


def test_an_empty_table_keeps_its_header():
    assert read_csv(pd.DataFrame({"a": pd.Series([], dtype="str")})) == [["a"]]


def test_excel_stores_formulas_as_the_text_that_was_typed():
    column = read_excel(pd.DataFrame({"=1+1": FORMULAS}))["A"]

    assert [cell.value for cell in column] == ["=1+1", *FORMULAS]
    assert {cell.data_type for cell in column} == {"s"}


def test_excel_keeps_numbers_dates_and_long_identifiers():
    frame = pd.DataFrame(
        {
            "negative": [-1.5],
            "narrow": np.array([0.7], dtype=np.float32),
            "missing": [np.nan],
            "infinite": [np.inf],
            "identifier": [1234567890123456789],
            "flag": [True],
            "seen": [pd.Timestamp("2020-01-02 03:04")],
        }
    )

    values = [cell.value for cell in read_excel(frame)[2]]

    assert values == [-1.5, 0.7, None, "inf", "1234567890123456789", True, frame["seen"][0]]


def test_sheet_names_are_made_acceptable_and_distinct():
    sheets = dict.fromkeys(["a/b", "A:B", "x" * 40, "''"], pd.DataFrame({"n": [1]}))

    book = openpyxl.load_workbook(io.BytesIO(to_excel(sheets)))

    assert book.sheetnames == ["a b", "A B (2)", "x" * 31, "Sheet"]


def test_a_table_too_long_for_excel_is_refused():
    with pytest.raises(InputError, match="CSV"):
        to_excel({"Cases": pd.DataFrame({"n": np.zeros(2**20)})})
