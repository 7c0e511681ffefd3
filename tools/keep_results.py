"""Packs results folders in place, with one gzipped file of games for each.

python tools/keep_results.py FOLDER [FOLDER ...]
"""

import gzip
import json
import sys
from pathlib import Path
from typing import Any

from llk_agents._evaluation import folder
from llk_env.toolkit import write_whole


def games_in(source: Path) -> list[dict[str, Any]]:
    return [line for _, line in folder.read_games(source, folder.read_description(source))]


def write_packed(target: Path, games: list[dict[str, Any]]) -> None:
    text = "".join(json.dumps(game, separators=(",", ":")) + "\n" for game in games)
    write_whole(target / "games.jsonl.gz", gzip.compress(text.encode(), mtime=0))


def pack(source: Path) -> None:
    write_packed(source, games_in(source))
    for path in [*source.glob("*.jsonl"), *source.glob(".lock")]:
        path.unlink()


if __name__ == "__main__":
    for each in sys.argv[1:]:
        pack(Path(each))
