"""Reads users' files within a size limit, whichever way their text was encoded."""

import codecs
import io
import os
import re
from pathlib import Path

MAX_TEXT_BYTES = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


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
    """The text of a file, in the encoding that the user names, if any."""
    if encoding is None:
        return _detected(path, data)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().lstrip("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"{path}: cannot be read as {encoding}: {error}") from None


def _detected(path: str | os.PathLike[str], data: bytes) -> str:
    """The text of a file, with plain newlines."""
    encodings = [name for mark, name in _MARKS if data.startswith(mark)][:1]
    if not encodings and b"\0" in data:  # UTF-16 without its mark, or no text at all
        little = data[1::2].count(0) >= data[::2].count(0)
        mostly_ascii = data.count(0) * 8 >= len(data)
        encodings = ["utf-16-le" if little else "utf-16-be"] if mostly_ascii else ["ascii"]
    for encoding in encodings or ["utf-8", "gb18030", "cp1252"]:
        try:
            text = data.decode(encoding).rstrip("\x1a")  # the end-of-file mark of old editors
        except UnicodeDecodeError:
            continue
        if not _CONTROL.search(text):
            return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    raise ValueError(f"{path}: a binary file, not text; save it as CSV or plain text")
