"""The user's own tile faces: a file of symbols, or a folder of pictures."""

import os
import re
from pathlib import Path
from typing import Any

from llk_env.core.reading import read_bytes, read_text
from llk_env.core.types import MAX_KINDS

_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp")
_MAX_PICTURE_BYTES = 20 * 2**20


def symbols_in(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """Reads symbols that spaces, commas, semicolons or lines part. They may stand in quotes."""
    words = read_text(path, encoding).replace(",", " ").split()
    # A mark that stands alone is a symbol itself.
    parts = (part for word in words for part in (re.split("[;；，、]", word) if word[1:] else word))
    return [re.sub(r'^"(.+)"$', r"\1", part) for part in parts if part]


def read_pictures(source: Any) -> dict[str, bytes] | None:
    """Reads a folder's pictures, in the order of their names. Such a dict is returned as it is."""
    if source is None or isinstance(source, dict):
        return source
    if not isinstance(source, str | os.PathLike) or not Path(source).is_dir():
        raise ValueError(f"pictures must be a folder, got {str(source)!r}")
    paths = [path for path in Path(source).glob("[!.]*") if path.suffix.lower() in _SUFFIXES]
    if not paths:
        raise ValueError(f"pictures: {source} holds no {', '.join(_SUFFIXES)} file")
    # Numbers in names count as numbers: 2.png comes before 10.png.
    paths.sort(key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()))
    return {path.name: read_bytes(path, _MAX_PICTURE_BYTES) for path in paths[:MAX_KINDS]}
