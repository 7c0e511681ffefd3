"""Checks, before any work, that a result can be written and that writing it destroys nothing."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from llk_env.core.writing import is_stream, probe_folder

_DESCRIPTIONS = ("results.json", "run.json", "best.zip")
_STORED = ("*.json", "*.jsonl", "*.gz", "*.safetensors", "*.zip", "progress.csv", "curve.csv")


def check_target(target: Path, overwrite: bool, arguments: Mapping[str, Any]) -> None:
    """Checks the one file that a job will write. `arguments` are the environment's."""
    check_writable(target)
    check_is_no_input(target, arguments.values(), arguments.get("pictures"))
    check_is_not_stored(target)
    if target.is_file() and not overwrite:
        raise ValueError(f"{target} already exists; choose another name, or --overwrite")


def check_writable(path: Path) -> None:
    """Finds out before long work that its result could not be saved."""
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    try:
        if not is_stream(path):
            probe_folder(path.resolve().parent)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"cannot write {path}: it is read-only")


def is_same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()


def check_is_no_input(target: Path, inputs: Iterable[Any], pictures: Any = None) -> None:
    """Refuses a target that is one of the inputs, or that is read as a part of an input folder.

    Inputs that name no file are passed over. `pictures` is a folder of tile pictures, if any.
    """
    for source in (*inputs, pictures):
        if not (isinstance(source, str | os.PathLike) and os.path.exists(source)):
            continue
        is_inside = target.is_file() and Path(source).resolve() in target.resolve().parents
        is_read = source is pictures or _is_stored_file(target)
        if is_same_file(Path(source), target) or (is_inside and is_read):
            raise ValueError(f"{target} is also an input, which this would destroy; choose another")


def check_is_not_stored(target: Path, new_folder: Path | None = None) -> None:
    """Refuses a target that is a file of a training run or of a results folder.

    `new_folder` is a folder that is about to become one of those.
    """
    path = target.resolve()
    is_in_new = new_folder is not None and new_folder.resolve() == path.parent
    is_in_old = path.exists() and any(path.with_name(name).is_file() for name in _DESCRIPTIONS)
    if (is_in_new or is_in_old) and _is_stored_file(path):
        raise ValueError(
            f"{target} would destroy a file of the run or the results in its folder; "
            "choose another name"
        )


def _is_stored_file(path: Path) -> bool:
    return any(map(Path(path.name.lower()).match, _STORED))
