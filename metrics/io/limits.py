"""Size limits on input."""

from dataclasses import dataclass

from ..errors import InputError

_SIZE_ADVICE = "Export fewer rows or columns, or name a Parquet file or directory."


@dataclass(frozen=True)
class Limits:
    rows: int = 50_000_000
    columns: int = 5_000
    # After decompression.
    file_bytes: int = 8 * 10**9
    # Workbooks and JSON pass through Python objects, which take many times the file's size.
    document_bytes: int = 10**9
    sheet_cells: int = 50_000_000
    # A compressed file may grow by this factor, or to `expansion_floor` bytes if that is more.
    expansion: int = 100
    expansion_floor: int = 100 * 10**6
    # Files and subdirectories of a partitioned table.
    directory_entries: int = 50_000
    # Rows of a text file with more or fewer cells than the rest.
    uneven_rows: int = 1_000_000
    # Distinct values of a label, group or filter column.
    levels: int = 500
    models: int = 50
    total_count: int = 10**12
    # Rows of counts that come back from the engine of a lazy table, and rows sampled for inference.
    count_rows: int = 1_000_000
    sample_rows: int = 20_000


LIMITS = Limits()


class SizeLimitError(InputError):
    """The table is too large to load into memory."""


def check_shape(row_count: int = 0, column_count: int = 0) -> None:
    if row_count > LIMITS.rows:
        raise SizeLimitError(f"The table has more than {LIMITS.rows:,} rows. {_SIZE_ADVICE}")
    if column_count > LIMITS.columns:
        raise InputError(
            f"The table has {column_count:,} columns, and the limit is {LIMITS.columns:,}. "
            "Export only the outcome, score, group and identifier columns."
        )


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise SizeLimitError(
            f"The file holds more than the limit of {limit / 1e9:g} GB. {_SIZE_ADVICE}"
        )


def check_expansion(compressed_size: int, size: int) -> None:
    if size > max(LIMITS.expansion_floor, LIMITS.expansion * compressed_size):
        raise InputError(
            f"The file expands to more than {LIMITS.expansion} times its size, which is past the "
            "limit. If it is a real table, save it as an uncompressed CSV file."
        )
    check_size(size, LIMITS.file_bytes)
