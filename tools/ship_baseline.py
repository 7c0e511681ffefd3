"""Adds finished runs of the protocol to our baselines.

python tools/ship_baseline.py runs/ppo/ID/seed-0 [RUN ...]

Each run plays the test boards, into `results/protocol`. The package gets its curve, and the games
less their moves, which is enough for `llk report --baselines`.
"""

import csv
import shutil
import sys
from pathlib import Path
from typing import Any

from keep_results import games_in, pack, write_packed

from llk_agents import evaluate
from llk_agents._evaluation import curves, folder
from llk_agents._evaluation.reports import BASELINES
from llk_agents._evaluation.results import without_moves

PROTOCOL = Path(__file__).parents[1] / "results" / "protocol"


def ship_games(run: Path, method: str, env: str, seed: int) -> None:
    policies: dict[str, Any] = {"random": "random", "first": "first"}
    policies[f"protocol {method}"] = {seed: run}
    evaluate(policies, env, boards="test", out=(source := PROTOCOL / env))
    pack(source)
    (target := BASELINES / env).mkdir(parents=True, exist_ok=True)
    shutil.copy(source / folder.DESCRIPTION, target)
    write_packed(target, list(map(without_moves, games_in(source))))


def ship_curve(run: Path, method: str, env: str, seed: int) -> None:
    path, (curve,) = BASELINES / f"{method}.csv", curves.curves_of(str(run))
    kept = csv.reader(path.read_text().splitlines()[1:] if path.exists() else [])
    rows: list[Any] = [row for row in kept if row[:2] != [env, str(seed)]]
    rows += [[env, str(seed), *point] for point in zip(curve.steps, curve.rates, strict=True)]
    with path.open("w", newline="") as file:
        by_run = sorted(rows, key=lambda row: row[:2])
        csv.writer(file, lineterminator="\n").writerows([curves.COLUMNS, *by_run])


if __name__ == "__main__":
    for run in map(Path, sys.argv[1:]):
        method, env, name = run.resolve().parts[-3:]
        for ship in (ship_games, ship_curve):
            ship(run, method, env, int(name.removeprefix("seed-")))
