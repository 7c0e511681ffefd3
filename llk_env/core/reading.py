"""Reads users' files, within a size limit."""

import codecs
import os
import re
from pathlib import Path

import webencodings

MAX_TEXT_BYTES = 2**20
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_NAME_IT = "name its encoding, as in --encoding gbk (in Python, encoding=), or save it as UTF-8"


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file name, got {type(path).__name__}")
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
    """Caught as bad input, and as the usual error for a missing file."""


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    return text_of(path, read_bytes(path, MAX_TEXT_BYTES), encoding)


def text_of(path: str | os.PathLike[str], data: bytes, encoding: str | None) -> str:
    """In UTF-8, unless a byte-order mark or the user names another. Newlines are made plain."""
    name = encoding or "utf-8"
    try:
        codec = webencodings.Encoding(name, codecs.lookup(name))
        text: str = webencodings.decode(data, codec, errors="strict")[0]
    except (LookupError, UnicodeError):
        raise ValueError(f"{path}: cannot be read as {name}; if it is text, {_NAME_IT}") from None
    if _CONTROL.search(text):
        raise ValueError(f"{path}: looks like a binary file; if it is text, {_NAME_IT}")
    return text.replace("\r\n", "\n").replace("\r", "\n")
