"""Plays the protocol's runs on the test boards.

python tools/score_protocol.py RUNS results/protocol

RUNS holds `ppo/ID/seed-0`, `raw/ID/seed-0` and so on. Games that are stored are not played again.
"""

import sys
from pathlib import Path
from typing import Any

from llk_agents import evaluate

if __name__ == "__main__":
    runs, results = map(Path, sys.argv[1:])
    for folder in sorted((runs / "ppo").iterdir()):
        policies: dict[str, Any] = {"first": "first", "random": "random"}
        policies |= {f"protocol {name}": runs / name / folder.name for name in ("ppo", "raw")}
        evaluate(policies, folder.name, boards="test", out=results / folder.name, progress=True)
