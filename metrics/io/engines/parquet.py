"""Open Parquet data that is past the limits for memory as a lazy table."""

import atexit
import glob
import importlib.util
import shutil
import tempfile
from pathlib import Path
from typing import Any

lazy import duckdb
lazy import polars as pl

from ...errors import InputError
from ..limits import SizeLimitError
from ..readers.dispatch import is_parquet_file, list_part_files
from ..text import quote_text
from .table import LazyTable
lazy from .frame import translate_engine_errors

# DuckDB spills to disk past this. By default it would take 80% of the machine's memory.
_DUCKDB_MEMORY_LIMIT = "2GB"


def open_large_parquet(path: Path, error: SizeLimitError) -> LazyTable:
    """Return the Parquet file or directory at `path`. For another format, raise `error`."""
    files = list(list_part_files(path, path.name).values()) if path.is_dir() else [path]
    if not all(map(is_parquet_file, files)):
        raise error
    if importlib.util.find_spec("duckdb"):
        engine, scan_files = "DuckDB", _scan_with_duckdb
    elif importlib.util.find_spec("polars"):
        engine, scan_files = "Polars", _scan_with_polars
    else:
        raise InputError(
            f"{quote_text(path.name)} is too large to load into memory. To count its rows in "
            'place, install DuckDB: pip install "duckdb>=2".'
        )
    with translate_engine_errors(engine):
        # Directories above `path`, such as run=3, are no part of the table.
        is_partitioned = any("=" in str(file.relative_to(path).parent) for file in files)
        native = scan_files(files, is_partitioned)
    return LazyTable(native, path.name)


def _scan_with_duckdb(files: list[Path], is_partitioned: bool) -> Any:
    # Spilled rows hold identifiers, so they go to a private directory, not the working one.
    spill_directory = tempfile.mkdtemp(prefix="thresholdlab-")
    atexit.register(shutil.rmtree, spill_directory, ignore_errors=True)
    settings: dict[str, Any] = {
        "memory_limit": _DUCKDB_MEMORY_LIMIT,
        "temp_directory": spill_directory,
        "autoinstall_known_extensions": False,
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    patterns = [glob.escape(str(file)) for file in files]
    return connection.read_parquet(patterns, hive_partitioning=is_partitioned, union_by_name=True)


def _scan_with_polars(files: list[Path], is_partitioned: bool) -> Any:
    return pl.scan_parquet(files, hive_partitioning=is_partitioned, glob=False)
