"""Detect the format of a path, an upload or a data frame, and read it into a `Table`."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import zipfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from ...errors import Hint, InputError, Message
from ..limits import LIMITS, check_expansion, check_size
from ..review_list import expand_review_list
from ..source import Progress, ignore_progress
from ..table import Contents, Table, make_read_notice
from ..text import quote_text
from . import typed
from .decoding import to_utf8
from .delimited import read_delimited
from .directories import concatenate_parts, select_parts, warn_if_part
from .numpy_files import read_numpy
from .parquet import read_parquet
from .records import read_json
from .workbooks import read_workbook

# By content, since exports are often misnamed.
_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_PARQUET = b"PAR1\x15"
_STATISTICAL = {
    rb"\$FL[23]": "read_sav",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00": "read_dta",
    rb"\x00{12}\xc2\xea\x81\x60": "read_sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "read_xport",
}
_NOT_TABLES = {
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"SQLite format": "a database",
    rb"\x80[\x04\x05]\x95": "a Python pickle",
    rb"RD[AX][23]\n|X\n\x00\x00": "an R data file",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "an archive of a kind that cannot be opened here",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "a web page or XML document",
    rb"version https://git-lfs": "a Git LFS pointer",
}
_JSON = re.compile(rb'\s*(\{\s*["\'}/]|\[\s*([{\[]|\]\s*$))')


@dataclass(frozen=True)
class _ReadOptions:
    sheet: str | None
    header_row: int | None
    encoding: str | None


def read_table(
    source: Any,
    *,
    name: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Table:
    """Read a table from a file, a directory of part files, bytes or a data frame.

    Parameters
    ----------
    source : path, bytes or DataFrame
        The format is detected from the content. A pandas or polars frame is accepted.
    name : str, optional
        The table's name in messages and reports. The default is the file's name.
    sheet : str, optional
        The sheet of a workbook. The default is the first with an outcome and a score.
    header_row : int, optional
        The 1-based row of the column names in a sheet or delimited text; 0 for none.
    encoding : str, optional
        The encoding of a text file.
    progress : callable, optional
        Called with the fraction done and a description.

    Returns
    -------
    Table

    Raises
    ------
    InputError
        If `source` cannot be read as a table.
    """
    if header_row is not None and header_row < 0:
        raise InputError(f"`header_row` must be 0 or more; got {header_row}.")
    progress = progress or ignore_progress
    is_path = isinstance(source, str | os.PathLike)
    is_frame = hasattr(source, "columns") and hasattr(source, "shape")
    if not (is_path or is_frame or isinstance(source, bytes | bytearray | memoryview)):
        type_name = type(source).__name__
        raise InputError(f"`source` must be a path, bytes or a DataFrame; got {type_name}.")
    name = name or (Path(source).name if is_path else "Data frame" if is_frame else "Pasted table")

    options = _ReadOptions(sheet, header_row, encoding)
    progress(0.0, f"Opening {name}")
    data = b"" if is_frame else _open_source(Path(source) if is_path else bytes(source))
    progress(0.3, f"Reading {name}")
    try:
        if is_frame:
            contents = typed.read_arrow(typed.convert_frame(source))
            digest = typed.compute_digest(contents)
        elif isinstance(data, Path) and data.is_dir():
            contents, digest = _read_directory(data, name, options)
        else:
            with ThreadPoolExecutor(1) as pool:
                hashing = pool.submit(_compute_digest, data)
                contents = _parse_content(data, name, options)
                digest = hashing.result()
            if is_path:
                contents.notices.extend(warn_if_part(Path(source)))
    except InputError:
        raise
    except MemoryError as error:
        advice = "Export fewer columns, or use Parquet."
        raise InputError(f"There is not enough memory for {quote_text(name)}. {advice}") from error
    except BaseException as error:
        # Each parser fails in its own way on a damaged file, and a Rust panic is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{quote_text(name)} could not be read: it is damaged, incomplete or not a table. "
            "Export it again, or save it as CSV."
        ) from error
    table = expand_review_list(Table(contents, name=name, digest=digest), contents)
    progress(1.0, f"Read {len(table):,} rows")
    return table


def _open_source(source: Path | bytes) -> Path | bytes:
    """Return the bytes of `source`, or the path of a directory or Parquet file."""
    if isinstance(source, Path):
        quoted_path = quote_text(str(source))
        try:
            path = source.expanduser()
            if path.is_dir():
                return path
            check_size(path.stat().st_size, LIMITS.file_bytes)
            if path.is_char_device():
                raise InputError(f"{quoted_path} is a device. Name a file.")
            with path.open("rb", buffering=0) as file:
                if file.seekable():
                    is_parquet = file.read(len(_PARQUET)) == _PARQUET
                    file.seek(0)
                    if is_parquet:
                        return path
                source = file.readall()
        except InputError:
            raise
        except FileNotFoundError as error:
            advice = "Check its name and directory."
            raise InputError(f"There is no file {quoted_path}. {advice}") from error
        except (OSError, ValueError, RuntimeError) as error:
            advice = "Check that you may read it, and close it in Excel."
            raise InputError(f"{quoted_path} cannot be opened. {advice}") from error
    check_size(len(source), LIMITS.file_bytes)
    return source


def is_parquet_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_PARQUET)) == _PARQUET


def list_part_files(directory: Path, name: str) -> dict[PurePath, Path]:
    """Return the data files of the table in `directory`, by relative path."""
    entries = list(islice(directory.rglob("*"), LIMITS.directory_entries + 1))
    if len(entries) > LIMITS.directory_entries:
        raise InputError(
            f"{quote_text(name)} holds more than {LIMITS.directory_entries:,} files. Name the "
            "directory of one table, or export it in fewer parts."
        )
    entries = [path for path in entries if path.is_file() or path.name == "_temporary"]
    paths = select_parts(name, (path.relative_to(directory) for path in entries))
    return {path: directory / path for path in paths}


def _read_directory(directory: Path, name: str, options: _ReadOptions) -> tuple[Contents, str]:
    """Return the table in the part files of `directory`, and a digest of their paths and bytes."""
    files = list_part_files(directory, name)
    check_size(sum(file.stat().st_size for file in files.values()), LIMITS.file_bytes)
    contents = _parse_parts(files, options)
    # File names hold a random job identifier; directory names hold partition values.
    digests = (f"{path.parent.as_posix()} {_compute_digest(file)}" for path, file in files.items())
    return contents, _compute_digest("\n".join(digests).encode())


def _compute_digest(data: Path | bytes) -> str:
    if isinstance(data, bytes):
        return hashlib.sha256(data).hexdigest()
    with data.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _parse_content(
    data: Path | bytes, name: str, options: _ReadOptions, is_nested: bool = False
) -> Contents:
    if isinstance(data, Path) or data.startswith(_PARQUET):
        return read_parquet(data)
    if data.startswith(b"\x93NUMPY"):
        return read_numpy(data, name)
    if not data or data.isspace():
        raise InputError(f"{quote_text(name)} is empty. Check that the export finished.")
    if data.startswith((b"ARROW1", b"FEA1")):
        return typed.read_feather(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(io.BytesIO(data), options.sheet, options.header_row)
    if reader := _match_signature(data, _STATISTICAL):
        return typed.read_statistical(io.BytesIO(data), reader)
    if kind := _match_signature(data, _NOT_TABLES):
        raise InputError(f"{quote_text(name)} is {kind}. Save the table as CSV, Excel or Parquet.")

    file = io.BytesIO(data)
    if data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(file)
        unpacked_size = sum(member.file_size for member in archive.infolist())
        check_expansion(len(data), unpacked_size)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            check_size(unpacked_size, LIMITS.document_bytes)
            return read_workbook(io.BytesIO(data), options.sheet, options.header_row)
        if all(member.endswith(".npy") for member in archive.namelist()):
            return read_numpy(data, name)
        if not is_nested:
            return _parse_archive(archive, name, options)
    elif codec := _match_signature(data, _COMPRESSED):
        if not is_nested:
            decompressed = _decompress_stream(codec.open(file), file)
            return _parse_content(decompressed, name, options, is_nested=True)
    else:
        text, encoding = to_utf8(data, options.encoding)
        is_json = _JSON.match(text) or (
            re.search(r"\.(nd)?jsonl?$", name.lower()) and re.match(rb"\s*[\[{/#`]", text)
        )
        contents = read_json(text) if is_json else read_delimited(text, options.header_row)
        if encoding != "utf_8" and not options.encoding:
            message = Message(
                t"Read the text as {encoding}. If letters look wrong, name the encoding"
                t'{Hint("encoding")} or save the file as "CSV UTF-8".'
            )
            contents.notices.insert(0, make_read_notice(message))
        return replace(contents, encoding=encoding)
    raise InputError(f"{quote_text(name)} is compressed twice. Unpack it first.")


def _match_signature(data: bytes, signatures: dict[bytes, Any]) -> Any:
    return next((kind for start, kind in signatures.items() if re.match(start, data[:200])), None)


def _parse_parts(
    files: Mapping[PurePath, Path | bytes], options: _ReadOptions, is_nested: bool = False
) -> Contents:
    parts = {}
    for path, file in files.items():
        data = _open_source(file)
        if isinstance(data, Path):
            parts[path] = read_parquet(data, keep_open=False)
        # Spark writes an empty file for a partition without rows.
        elif data or len(files) == 1:
            parts[path] = _parse_content(data, path.name, options, is_nested)
    return concatenate_parts(parts)


def _parse_archive(archive: zipfile.ZipFile, name: str, options: _ReadOptions) -> Contents:
    members = {PurePosixPath(m.filename): m for m in archive.infolist() if not m.is_dir()}
    paths = list(members) if len(members) == 1 else select_parts(name, members)
    if any(members[path].flag_bits & 1 for path in paths):
        raise InputError("The zip file has a password. Unpack it first.")
    files: dict[PurePath, bytes] = {path: archive.read(members[path]) for path in paths}
    if len(paths) == 1 and "=" not in str(paths[0].parent):
        return _parse_content(files[paths[0]], paths[0].name, options, is_nested=True)
    return _parse_parts(files, options, is_nested=True)


def _decompress_stream(stream: IO[bytes], compressed: IO[bytes]) -> bytes:
    """Decompress `stream`, checking the expansion ratio after each block."""
    output = io.BytesIO()
    while block := stream.read(1 << 22):
        output.write(block)
        check_expansion(compressed.tell(), output.tell())
    return output.getvalue()
