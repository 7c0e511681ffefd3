"""Keeps results in the repository, with one gzipped file of games for each folder.

python tools/keep_results.py FOLDER [FOLDER ...]    packs results folders in place
python tools/keep_results.py --baselines RUNS       ships the protocol's curves and results

RUNS holds `ppo/ID/seed-0` and so on. The package gets the games of `results/protocol`, less their
moves, which is enough for `llk report --baselines`.
"""

import argparse
import csv
import gzip
import json
import shutil
from pathlib import Path
from typing import Any

from llk_agents._evaluation import curves, folder
from llk_agents._evaluation.entrants import seed_folders
from llk_agents._evaluation.reports import BASELINES
from llk_agents._evaluation.results import without_moves
from llk_env.toolkit import write_whole

PROTOCOL = Path(__file__).parents[1] / "results" / "protocol"


def games_in(source: Path) -> list[dict[str, Any]]:
    return [line for _, line in folder.read_games(source, folder.read_description(source))]


def write_packed(target: Path, games: list[dict[str, Any]]) -> None:
    text = "".join(json.dumps(game, separators=(",", ":")) + "\n" for game in games)
    write_whole(target / "games.jsonl.gz", gzip.compress(text.encode(), mtime=0))


def pack(source: Path) -> None:
    write_packed(source, games_in(source))
    for path in [*source.glob("*.jsonl"), *source.glob(".lock")]:
        path.unlink()


def ship_baselines(runs: Path) -> None:
    for source in sorted(PROTOCOL.iterdir()):
        (target := BASELINES / source.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(source / folder.DESCRIPTION, target)
        write_packed(target, list(map(without_moves, games_in(source))))
    for method in ("ppo", "raw"):
        with (BASELINES / f"{method}.csv").open("w", newline="") as file:
            (writer := csv.writer(file, lineterminator="\n")).writerow(curves.COLUMNS)
            for each in sorted((runs / method).iterdir()):
                for seed, curve in zip(
                    seed_folders(each), curves.curves_of(str(each)), strict=True
                ):
                    writer.writerows(
                        (curve.env, seed, *row)
                        for row in zip(curve.steps, curve.rates, strict=True)
                    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--baselines", type=Path, metavar="RUNS")
    options = parser.parse_args()
    for each in options.folders:
        pack(each)
    if options.baselines:
        ship_baselines(options.baselines)
