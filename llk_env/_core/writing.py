"""Writes files whole or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any


def _is_stream(path: Path) -> bool:
    """A pipe or a device; or a name such as /dev/stdout, whatever that leads to."""
    is_descriptor = path.is_symlink() and path.absolute().parts[1] in ("dev", "proc")
    return is_descriptor or (path.exists() and not path.is_file())


@contextlib.contextmanager
def whole_file(path: Path, text: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is written. Text is UTF-8.

    A kill or a full disk leaves the old file as it was. A link or a pipe is written through.
    """
    how: dict[str, Any] = {"encoding": "utf-8", "newline": ""} if text else {}
    if _is_stream(path):
        with path.open("a" if text else "ab", **how) as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("x" if text else "xb", **how) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)


def probe_folder(folder: Path) -> None:
    """Raises OSError unless a file can be made there. On Windows, `tempfile` would retry."""
    probe = folder / f".probe-{uuid.uuid4().hex}"
    probe.open("xb").close()
    probe.unlink()


def check_writable(path: Path) -> None:
    """Finds out before long work that its result could not be saved."""
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    try:
        if not _is_stream(path):
            probe_folder(path.resolve().parent)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"cannot write {path}: it is read-only")
