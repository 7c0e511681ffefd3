"""Writes files whole or not at all, and lets processes take turns at a folder."""

import contextlib
import json
import os
import shutil
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import filelock

_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # in seconds


def patiently(change: Callable[..., object], *arguments: Any) -> None:
    """Replaces, moves or deletes a file. Windows refuses that while another process reads it."""
    for seconds in _WAITS:
        with contextlib.suppress(PermissionError):
            change(*arguments)
            return
        time.sleep(seconds)
    change(*arguments)


def write_if_free(path: Path, write: Callable[[], object]) -> None:
    """Writes a file, or warns if it is held, as a spreadsheet on Windows may hold it for long."""
    try:
        write()
    except PermissionError:
        warnings.warn(f"{path} could not be brought up to date", stacklevel=2)


def is_stream(path: Path) -> bool:
    """Whether a path is a pipe or a device, or a name such as /dev/stdout."""
    is_descriptor = path.is_symlink() and path.absolute().parts[1] in ("dev", "proc")
    return is_descriptor or (path.exists() and not path.is_file())


@contextlib.contextmanager
def whole_file(path: Path, text: bool = False) -> Iterator[IO[Any]]:
    """Opens a file that takes the place of `path` once it is written. Text is UTF-8.

    A kill or a full disk leaves the old file as it was. A link or a pipe is written through.
    """
    how: dict[str, Any] = {"encoding": "utf-8", "newline": ""} if text else {}
    if is_stream(path):
        with path.open("a" if text else "ab", **how) as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("x" if text else "xb", **how) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(OSError):  # it is new, or this file system has no modes
            shutil.copymode(target, partial)
        patiently(partial.replace, target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)


def write_json(path: Path, content: Any) -> None:
    write_whole(path, (json.dumps(plain(content), indent=1) + "\n").encode())


def plain(value: Any) -> Any:
    """A value as JSON gives it back: arrays become lists, and paths text."""

    def convert(each: Any) -> Any:
        return os.fspath(each) if isinstance(each, os.PathLike) else each.tolist()

    return json.loads(json.dumps(value, default=convert))


@contextlib.contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Holds a lock that ends with its process. Where the file system has none, it goes without.

    Unless it may `wait`, it raises `TimeoutError` if another process holds the lock.
    """
    # A lock that is only a file's presence would outlive a killed process, and block for ever.
    lock = filelock.FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=wait)
    except filelock.Timeout:
        raise
    except (OSError, NotImplementedError):
        pass
    try:
        yield
    finally:
        lock.release()


def probe_folder(folder: Path) -> None:
    """Raises OSError unless a file can be made there. On Windows, `tempfile` would retry."""
    probe = folder / f".probe-{uuid.uuid4().hex}"
    probe.open("xb").close()
    probe.unlink()
