"""Reads users' files, within a size limit, and the JSON files of our own formats."""

import codecs
import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import webencodings

from llk_env.core import checks

MAX_TEXT_BYTES = 2**20
UNREADABLE = (OSError, ValueError, LookupError, TypeError, RecursionError)  # from a damaged file
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_NAME_IT = "name its encoding, as in --encoding gbk (in Python, encoding=), or save it as UTF-8"


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file name, got {type(path).__name__}")
    if os.path.isdir(path):  # Windows would only say that permission is denied
        raise ValueError(f"{path}: cannot be read: it is a directory")
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise MissingFileError(f"{path}: no such file") from None
    except OSError as error:
        raise ValueError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > limit:
        raise ValueError(f"{path}: larger than the limit of {limit // 2**20} MiB")
    return data


class MissingFileError(ValueError, FileNotFoundError):
    """A missing file, which is caught both as bad input and as Python's usual error."""


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    return text_of(path, read_bytes(path, MAX_TEXT_BYTES), encoding)


def text_of(path: str | os.PathLike[str], data: bytes, encoding: str | None) -> str:
    """Decodes a file as UTF-8, unless a byte-order mark or the user names another encoding.

    Newlines are made plain.
    """
    name = encoding or "utf-8"
    try:
        codec = webencodings.Encoding(name, codecs.lookup(name))
        text: str = webencodings.decode(data, codec, errors="strict")[0]
    except (LookupError, UnicodeError):
        raise ValueError(f"{path}: cannot be read as {name}; if it is text, {_NAME_IT}") from None
    if _CONTROL.search(text):
        raise ValueError(f"{path}: looks like a binary file; if it is text, {_NAME_IT}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_stored(path: Any, newest: int = 1) -> dict[str, Any]:
    """Reads a JSON file of ours, in any version of its format up to the `newest`."""
    with naming_damage(path):
        content = json.loads(path.read_bytes())
        version = content["version"]
    checks.version(path, version, newest)
    return content


def cause_of(error: Exception) -> str:
    return f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]


def damage(place: object, error: Exception) -> str:
    return f"{place} is damaged: {cause_of(error)}"


@contextlib.contextmanager
def naming_damage(place: object, *more: type[Exception]) -> Iterator[None]:
    """Turns any error in the use of a stored file's contents into one that names the file."""
    errors: tuple[type[Exception], ...] = (*UNREADABLE, *more)
    try:
        yield
    except errors as error:
        raise ValueError(damage(place, error)) from None
