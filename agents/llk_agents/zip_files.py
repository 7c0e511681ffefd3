"""Reads and writes a zip as a dict of its members. Nothing in it is run."""

import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path


def members_of(source: Path | io.BytesIO, only: Collection[str] | None = None) -> dict[str, bytes]:
    """Reads every member of a zip, or those of some names that it has."""
    with zipfile.ZipFile(source) as archive:
        names = (name for name in archive.namelist() if only is None or name in only)
        return {name: archive.read(name) for name in names}


def zipped(members: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()
