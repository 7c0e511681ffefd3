"""Folders of the user's own tile pictures."""

import os
import re
from pathlib import Path
from typing import Any

from llk_env.core.reading import read_bytes
from llk_env.core.types import MAX_KINDS

_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp")
_MAX_PICTURE_BYTES = 20 * 2**20


def read_pictures(source: Any) -> dict[str, bytes] | None:
    """The files of a folder by name, in order from kind 1. Such a dict is returned as it is."""
    if source is None or isinstance(source, dict):
        return source
    if not isinstance(source, str | os.PathLike) or not Path(source).is_dir():
        raise ValueError(f"pictures must be a folder, got {str(source)!r}")
    paths = [
        path
        for path in Path(source).iterdir()
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
    ]
    if not paths:
        raise ValueError(f"pictures: {source} holds no {', '.join(_SUFFIXES)} file")
    # Numbers in names count as numbers: 2.png comes before 10.png.
    paths.sort(key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()))
    return {path.name: read_bytes(path, _MAX_PICTURE_BYTES) for path in paths[:MAX_KINDS]}
