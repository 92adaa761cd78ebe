import gzip
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from metrics.errors import InputError
from metrics.io import LIMITS, read_table
from tests.support.datasets import load_dataset


def test_a_gzip_bomb_is_refused_before_it_is_unpacked():
    twenty_gigabytes = gzip.compress(b"0" * 10**7) * 2000

    with pytest.raises(InputError, match="expands"):
        read_table(twenty_gigabytes)


def test_a_zip_bomb_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.csv", b"0" * (LIMITS.expansion_floor + 1))

    with pytest.raises(InputError, match="expands"):
        read_table(file.getvalue())


def test_a_sheet_with_a_stray_far_cell_is_refused():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "label", "x"
    book.save(file)

    with pytest.raises(InputError, match="XFD1048576"):
        read_table(file.getvalue())


@pytest.mark.parametrize("write", [pyarrow.parquet.write_table, pyarrow.feather.write_feather])
def test_too_many_rows_are_refused_from_the_metadata(write):
    file = io.BytesIO()
    write(pa.table({"label": pa.nulls(LIMITS.rows + 1)}), file)

    with pytest.raises(InputError, match=f"{LIMITS.rows:,} rows"):
        read_table(file.getvalue())


def test_too_many_lines_or_columns_are_refused():
    with pytest.raises(InputError, match=f"{LIMITS.rows:,} rows"):
        read_table(b"label,score" + b"\n" * (LIMITS.rows + 1000))
    with pytest.raises(InputError, match=f"limit is {LIMITS.columns:,}"):
        read_table(b"a," * LIMITS.columns + b"b\n")


def test_too_many_groups_are_refused():
    rows = "".join(f"{i % 2},.5,name {i}\n" for i in range(LIMITS.levels + 1))

    with pytest.raises(InputError, match=f"more than {LIMITS.levels} different values"):
        load_dataset("label,score,who\n" + rows, groups=("who",))
