"""Keeps a table, a plot or a page from being written over a run or a results folder."""

from pathlib import Path

from llk_agents.tables import Rows, write_csv
from llk_env.core.writing import whole_file

_DESCRIPTIONS = ("results.json", "run.json")
_PARTS = ("*.json", "*.jsonl", "*.jsonl.gz", "*.safetensors", "progress.csv")


def check_not_stored(path: Path, folder: Path | None = None) -> None:
    """`folder` is one that is about to become a run or a results folder."""
    target = path.resolve()
    is_new = folder is not None and folder.resolve() == target.parent
    is_inside = is_new or any(target.with_name(name).is_file() for name in _DESCRIPTIONS)
    is_part = any(map(Path(target.name.lower()).match, _PARTS))
    if is_inside and is_part and (is_new or target.exists()):
        raise ValueError(
            f"{path} would destroy a file of the run or the results in its folder; "
            "choose another name"
        )


def save_csv(path: Path, rows: Rows) -> None:
    check_not_stored(path)
    with whole_file(path, text=True) as file:
        write_csv(file, rows)
