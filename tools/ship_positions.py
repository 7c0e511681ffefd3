"""Builds the sets of positions that ship. A set that is there already stays, as it may not change.

python tools/ship_positions.py
"""

import os
from pathlib import Path

from llk_env import Setup
from llk_env.positions.sets import FOLDER, POSITION_SETS, SHIPPED_IDS, build_set

for env_id in SHIPPED_IDS:
    for name in POSITION_SETS:
        path = Path(str(FOLDER), f"{env_id}-{name}.npz")
        if not path.exists():
            build_set(Setup(env_id, boards=name), os.cpu_count() or 1).save(path)
            print(f"wrote {path}")
