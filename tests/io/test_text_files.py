import hashlib
import random

import numpy as np
import pytest

from metrics.errors import InputError
from metrics.io import prepare, read_table
from tests.support.datasets import get_notice_text, load_dataset, summarize_dataset

CLEAN = "label,score,site\n1,0.9,Zürich\n0,0.25,Genève\n1,0.5,Zürich\n0,0.125,St Gallen\n"
EXPECTED = {
    "label": [True, False, True, False],
    "score": [0.9, 0.25, 0.5, 0.125],
    "site": ["Zürich", "Genève", "Zürich", "St Gallen"],
}
LINES = CLEAN.splitlines()


def join_lines(*rows):
    return "\n".join(rows) + "\n"


RESAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("St Gallen", '"St Gallen"').replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": join_lines(*('"' + line.replace(",", '","') + '"' for line in LINES)),
    "space before quotes": join_lines(*('"' + line.replace(",", '", "') + '"' for line in LINES)),
    "stray spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace(LINES[0], "LABEL ,Score, Site"),
    "title": "Results, March\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "export details": "Exported by,Jo\nRows,4\n\n" + CLEAN,
    "two header rows": "Truth,Model,\n" + CLEAN,
    "units": join_lines(LINES[0], ",-,", *LINES[1:]),
    "empty rows": join_lines(*LINES[:2], "", "  ", ",,", *LINES[2:], ",,", ""),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in data": join_lines(LINES[0], *(line + "," for line in LINES[1:])),
    "trailing separator once": CLEAN.replace("Genève", "Genève,"),
    "total": CLEAN + "Total,1.775,\n",
    "row count": CLEAN + "\n(4 rows affected)\n",
    "named count": CLEAN + "\nTotal rows: 4\n",
    "record count": CLEAN + "4 rows selected.\n",
    "header again": join_lines(*LINES[:3], LINES[0], *LINES[3:]),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "markdown": join_lines(
        *("| " + x.replace(",", " | ") + " |" for x in [LINES[0], "---,--:,---", *LINES[1:]])
    ),
    "index column": join_lines("," + LINES[0], *(f"{i},{x}" for i, x in enumerate(LINES[1:]))),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "full-width digits": CLEAN.replace("0.25", "０.２５"),
    "exponent": CLEAN.replace("0.25", "2.5E-01"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
}


@pytest.mark.parametrize("change", RESAVED)
def test_a_resaved_file_gives_the_same_result(change):
    dataset = load_dataset(RESAVED[change])

    assert summarize_dataset(dataset) == EXPECTED
    assert [flow.rows_read for flow in dataset.flows.values()] == [4]


@pytest.mark.parametrize("value", ["≥65", "Bië Sîsâ", "Москва", "東京", "👩‍🔬 ✅", "£5 – Women’s"])
def test_utf8_is_never_taken_for_another_encoding(value):
    table = read_table(f"{value},label,score\n{value}!,1,0.5\n".encode())

    assert table.columns[0] == value
    assert table.count_levels(value) == {f"{value}!": 1}


def test_skipped_rows_are_reported():
    text = get_notice_text(load_dataset("Results\n\n" + CLEAN + "Total,1.775,\n"), "read")

    assert "row 1, above the column names" in text
    assert "row 8: a total" in text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (",,\n,,\n", "is empty"),
        ("label,score\n", "no rows"),
        ("label\n1\n0\n", "one column"),
        ("1,0.9\n0,0.2\n", "instead of column names"),
        ("label,score\n1,0,9\n0,0,2\n", "Row 2 has more cells"),
        (CLEAN + "1,0.3,Bern, BE\n", "Row 6 has more cells"),
        (CLEAN.replace("Genève", '"Genève'), "Row 3 has a quotation mark"),
        (CLEAN + '1,0.3,"Bern\n', "Row 6 has a quotation mark"),
        (CLEAN.encode("utf-16-le"), "CSV UTF-8"),
        (b"%PDF-1.7 ...", "PDF"),
        ("<html><table></table></html>", "web page"),
    ],
)
def test_an_unusable_file_gets_a_message_that_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(text)


def test_a_short_row_is_kept_and_questioned():
    dataset = load_dataset(CLEAN + "1,0.7")

    assert summarize_dataset(dataset)["site"][-1] == "(missing)"
    assert "fewer cells than column names in row 6" in get_notice_text(dataset, "read")


def test_floats_parse_as_python_parses_them():
    rng = random.Random(0)
    texts = [repr(rng.random() * 10 ** rng.randint(-30, 3)) for _ in range(2000)]

    dataset = load_dataset(
        join_lines("label,score", *(f"{i % 2},{text}" for i, text in enumerate(texts)))
    )

    assert dataset.models["score"].scores.tolist() == [float(text) for text in texts]


@pytest.mark.parametrize("unused", [0, 40])
@pytest.mark.parametrize("note", ["plain", '"two\nlines"'])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_rows_are_numbered_as_in_a_spreadsheet(unused, note, newline):
    names, cells = "".join(f"x{i}," for i in range(unused)), "7," * unused
    rows = ["Title", names + "label,score,note", f"{cells}1,0.9,{note}", "", f"{cells}0,,b"]
    table = read_table(newline.join([*rows, f"{cells}0,0.1"]).encode())

    selected = table.get_rows([2, 0, 1])
    (exclusion,) = prepare(table).flows["score"].exclusions

    assert selected.index.tolist() == [6, 3, 5]
    assert selected["score"].tolist() == ["0.1", "0.9", ""]
    assert tuple(selected.columns) == table.columns
    assert exclusion.row_numbers.tolist() == [5]
    assert table.get_rows([]).empty


def test_names_and_values_stay_as_typed():
    names = ["<b>x</b>", "**a.b**", "c[0]", "it's", "![i](u)"]
    table = read_table(join_lines(",".join(names), ",".join(name + "!" for name in names)).encode())

    assert table.columns == tuple(names)
    assert [table.count_levels(name) for name in names] == [{name + "!": 1} for name in names]


def test_repeated_column_names_are_told_apart():
    assert list(load_dataset("label,score,score\n1,.9,.8\n0,.1,.2\n").models) == [
        "score",
        "score (2)",
    ]


def test_large_files_that_differ_in_one_row_differ_in_digest_and_result():
    rows = ["1,0.75", "0,0.25"] * 100_000
    first = join_lines("label,score", *rows).encode()
    rows[123_457] = "1,0.25"
    second = join_lines("label,score", *rows).encode()

    a, b = prepare(read_table(first)), prepare(read_table(second))

    assert [a.digest, b.digest] == [hashlib.sha256(data).hexdigest() for data in (first, second)]
    assert np.flatnonzero(a.cohort.labels != b.cohort.labels).tolist() == [123_457]


def test_progress_runs_from_start_to_end():
    reading, preparing = [], []

    table = read_table(CLEAN.encode(), progress=lambda fraction, text: reading.append(fraction))
    prepare(table, progress=lambda fraction, text: preparing.append(fraction))

    for steps in (reading, preparing):
        assert steps == sorted(steps)
        assert (steps[0], steps[-1]) == (0, 1)


def test_an_uneven_row_deep_in_a_large_file_keeps_its_number():
    rows = ["1,0.7512345678901,a", "0,0.2512345678901,b"] * 150_000
    rows[290_000] = "1"

    (exclusion,) = (
        prepare(read_table(join_lines("label,score,site", *rows).encode()))
        .flows["score"]
        .exclusions
    )

    assert exclusion.row_numbers.tolist() == [290_002]
