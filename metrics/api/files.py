"""Read small files and write results, raising `InputError` on failure."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError


def read_file(path: Any, max_bytes: int = -1) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(max_bytes)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f'Cannot read "{path}": {_describe_error(error)}. Check its name.'
        ) from None


def write_file(path: Any, content: str | bytes) -> None:
    """Write `content` to `path`. If that fails, an existing file is left as it was."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        _write_atomically(Path(path).expanduser(), data)
    except (OSError, ValueError) as error:
        raise InputError(
            f'Cannot write "{path}": {_describe_error(error)}. Choose another place.'
        ) from None


def _write_atomically(path: Path, data: bytes) -> None:
    status = None
    with suppress(FileNotFoundError):
        status = path.stat()
    target = Path(os.path.realpath(path))
    is_redirected = _is_open_on(sys.__stdout__, path) or _is_open_on(sys.__stderr__, path)
    # A device, a pipe or a redirected stream cannot be replaced by another file.
    if status and (is_redirected or not target.is_file()):
        path.write_bytes(data)
        return
    if status:
        # Renaming needs no permission on the file, so check that it may be written.
        os.close(os.open(target, os.O_WRONLY))
    temporary = target.with_name(f".thresholdlab-{secrets.token_hex(8)}.tmp")
    # The mode is set at creation, so that a private file's content is never readable by others.
    mode = 0o600 if status else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if status:
            # Only root can change the owner, and Windows has no chown.
            for owner in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError, AttributeError):
                    os.chown(temporary, *owner)
            # This also copies access control lists, and the old times, which `touch` renews.
            shutil.copystat(target, temporary)
            temporary.touch()
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _is_open_on(stream: Any, path: Path) -> bool:
    """Return whether `stream` is redirected from or to the regular file at `path`."""
    with suppress(OSError, ValueError, AttributeError):
        return os.path.samestat(os.fstat(stream.fileno()), path.stat()) and path.is_file()
    return False


def check_target(path: Any, inputs: Iterable[Any]) -> None:
    """Raise if `path` is one of `inputs` under any name, or its directory does not exist."""
    target = Path(path).expanduser()
    for source in inputs:
        if isinstance(source, str | os.PathLike) and _is_same_file(
            target, Path(source).expanduser()
        ):
            raise InputError(f'Writing "{path}" would overwrite "{source}". Choose another name.')
        if _is_open_on(source, target):
            raise InputError(f'Writing "{path}" would overwrite the input. Choose another name.')
    if not os.path.isdir(target.parent):  # noqa: PTH112 (Path.is_dir raises on odd names)
        raise InputError(f'There is no folder "{target.parent}" to write in. Create it first.')


def _is_same_file(first: Path, second: Path) -> bool:
    with suppress(OSError, ValueError):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _describe_error(error: Exception) -> str:
    return (getattr(error, "strerror", None) or "it is not a file name").lower()
