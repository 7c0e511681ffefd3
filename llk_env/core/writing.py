"""Writes files whole or not at all, and lets processes take turns at a folder."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import filelock


def is_stream(path: Path) -> bool:
    """A pipe or a device; or a name such as /dev/stdout, whatever that leads to."""
    is_descriptor = path.is_symlink() and path.absolute().parts[1] in ("dev", "proc")
    return is_descriptor or (path.exists() and not path.is_file())


@contextlib.contextmanager
def whole_file(path: Path, text: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is written. Text is UTF-8.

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
        partial.replace(target)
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
