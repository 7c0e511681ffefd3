"""Adds finished runs of the protocol to our baselines.

python tools/ship_baseline.py runs/ppo/ID/seed-0 [RUN ...]

Each run plays the test boards, into `results/protocol`. The package gets its curve, and the games
less their moves, which is enough for `llk report --baselines`.
"""

import csv
import gzip
import json
import shutil
import sys
from pathlib import Path
from typing import Any

from keep_results import pack

from llk_agents import evaluate
from llk_agents.evaluation.folders.description import DESCRIPTION
from llk_agents.reports import curves
from llk_agents.reports.baselines import BASELINES
from llk_agents.runs.seeds import seed_of

PROTOCOL = Path(__file__).parents[1] / "results" / "protocol"


def ship_games(run: Path, method: str, env: str, seed: int) -> None:
    source, target = PROTOCOL / env, BASELINES / env
    evaluate(["random", "first"], env, boards="test", out=source, resume=True)
    evaluate({f"protocol {method}": {seed: run}}, env, boards="test", out=source, overwrite=True)
    pack(source)
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    shutil.copy(source / DESCRIPTION, target)
    for path in source.glob("*.jsonl.gz"):
        games = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        lines = (json.dumps({key: game[key] for key in game if key != "actions"}) for game in games)
        (target / path.name).write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def ship_curve(run: Path, method: str, env: str, seed: int) -> None:
    path, (curve,) = BASELINES / f"{method}.csv", curves.read_curves([run])
    kept = csv.reader(path.read_text().splitlines()[1:] if path.exists() else [])
    rows: list[Any] = [row for row in kept if row[:2] != [env, str(seed)]]
    rows += [[env, str(seed), *point] for point in zip(curve.steps, curve.rates, strict=True)]
    with path.open("w", newline="") as file:
        by_run = sorted(rows, key=lambda row: row[:2])
        csv.writer(file, lineterminator="\n").writerows([curves.COLUMNS, *by_run])


if __name__ == "__main__":
    for run in map(Path, sys.argv[1:]):
        method, env, _ = run.resolve().parts[-3:]
        if (seed := seed_of(run.resolve())) is None:
            raise ValueError(f"{run} is not a folder such as seed-0")
        for ship in (ship_games, ship_curve):
            ship(run, method, env, seed)
