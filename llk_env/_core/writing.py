"""Writes files whole or not at all."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any


@contextlib.contextmanager
def whole_file(path: Path, text: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is written. Text is UTF-8.

    A kill or a full disk leaves the old file as it was.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        with (
            partial.open("w", encoding="utf-8", newline="") if text else partial.open("wb") as file
        ):
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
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
        probe_folder(path.parent)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"cannot write {path}: it is read-only")
