"""Gzips the games of results folders in place: python tools/keep_results.py FOLDER [FOLDER ...]."""

import gzip
import sys
from pathlib import Path

from llk_env.core.writing import write_whole


def pack(folder: Path) -> None:
    for path in folder.glob("*.jsonl"):
        write_whole(path.with_suffix(".jsonl.gz"), gzip.compress(path.read_bytes(), mtime=0))
        path.unlink()
    (folder / ".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    for each in sys.argv[1:]:
        pack(Path(each))
