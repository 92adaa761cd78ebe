"""Worksheets with headings, totals, formulas and filters."""

import io

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from metrics import InputError
from metrics.io import read_table
from tests.support.datasets import load_dataset

ROWS = [[1, "Yes", 0.9], [2, "No", 0.2], [3, "Yes", 0.6], [4, "No", 0.4]]
HEADER = ["Case", "Outcome", "Score"]


def build_workbook(rows, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


def build_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


@pytest.mark.parametrize("build", [build_workbook, build_csv])
@pytest.mark.parametrize(
    "top",
    [
        [["Validation"], ["Site:", "All", "Model:", "v2", "Owner:", "Audit"], []],
        [["Site:", "All", "Model:", "v2", "Risk:", "Sepsis"]],
        [["Site", "All", "Model", "v2", "Year", 2026], []],
    ],
)
def test_metadata_above_the_header(build, top):
    table = read_table(build([*top, ["Case", "Sepsis", "Alert"], *ROWS]))
    assert (table.columns, len(table)) == (("Case", "Sepsis", "Alert"), 4)
    assert table.header_row == len(top) + 1


def test_two_row_header():
    rows = [["Case", "Outcome", "Old", "", "New", ""], ["", "", "score", "flag", "score", "flag"]]
    rows += [[*row, 1, 0.5, 0] for row in ROWS]

    def merge_cells(sheet):
        for cell_range in ("A1:A2", "B1:B2", "C1:D1", "E1:F1"):
            sheet.merge_cells(cell_range)

    for data in (build_csv(rows), build_workbook(rows, merge_cells)):
        table = read_table(data)
        assert table.columns == (
            "Case",
            "Outcome",
            "Old score",
            "Old flag",
            "New score",
            "New flag",
        )
        assert table.get_column("Old score").numbers.values.tolist() == [0.9, 0.2, 0.6, 0.4]
        assert read_table(data, header_row=table.header_row).columns == table.columns


def test_pandas_two_level_columns():
    names = [
        ("truth", "label"),
        ("old", "score"),
        ("old", "flag"),
        ("new", "score"),
        ("new", "flag"),
    ]
    frame = pd.DataFrame(
        [[1, 0.9, 1, 0.8, 1], [0, 0.2, 0, 0.1, 0]], columns=pd.MultiIndex.from_tuples(names)
    )
    frame.to_excel(file := io.BytesIO())
    for data in (file.getvalue(), frame.to_csv().encode()):
        assert read_table(data).get_column("new score").numbers.values.tolist() == [0.8, 0.1]


@pytest.mark.parametrize("build", [build_workbook, build_csv])
@pytest.mark.parametrize(
    "footer",
    [
        ["Total", "2 Yes", 2.1],
        ["Total (n=4)", "-", 2.1],
        [5, "TOTAL", 2.1],
        ["Total patients", 4, ""],
    ],
)
def test_total_footer_is_skipped(build, footer):
    table = read_table(build([HEADER, *ROWS, footer]))
    assert len(table) == 4
    assert "total" in table.notices[0].export_text


def test_a_category_called_average_is_data():
    rows = [["Average", 1, 0.5], *[["High", 0, 0.1]] * 20, ["Average", 1, 0.7]]
    assert len(read_table(build_csv([["Grade", "Outcome", "Score"], *rows]))) == 22


def test_formulas_without_results_are_refused():
    rows = [HEADER, *([case, outcome, f"=A{case + 1}/10"] for case, outcome, _ in ROWS)]
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    for data in (build_workbook(rows), file.getvalue()):
        with pytest.raises(InputError, match='formulas in "Score" have no saved result'):
            read_table(data)


def test_formulas_outside_the_outcome_and_score_only_warn():
    rows = [[*HEADER, "Check"], *([*row, "=1+1"] for row in ROWS), ["Total", None, "=SUM(C2:C5)"]]
    table = read_table(build_workbook(rows))
    assert len(table) == 4
    assert '"Check" have no saved result' in table.notices[-1].text


def test_error_value_is_no_outcome():
    dataset = load_dataset(build_workbook([HEADER, *ROWS, [5, "#VALUE!", 0.9]]), positive="Yes")
    flow = dataset.flows["Score"]
    assert (flow.rows_used, flow.exclusions[0].row_numbers.tolist()) == (4, [6])


def test_hidden_rows_are_included_with_a_warning():
    def hide_row(sheet):
        sheet.auto_filter.ref = "A1:C5"
        sheet.row_dimensions[3].hidden = True

    table = read_table(build_workbook([HEADER, *ROWS], hide_row))
    (notice,) = table.notices
    assert len(table) == 4
    assert notice.warning
    assert "1 row that the sheet hides (row 3)" in notice.text
    assert "hidden" in notice.export_text


def test_stray_cell_is_named_but_distant_formatting_is_harmless():
    def format_cell(sheet):
        sheet["AU1000000"].number_format = "0.00"

    with pytest.raises(InputError, match="reaches cell AU1000000"):
        read_table(build_workbook([HEADER, *ROWS], lambda sheet: sheet.cell(1_000_000, 47, "x")))
    assert len(read_table(build_workbook([HEADER, *ROWS], format_cell))) == 4
