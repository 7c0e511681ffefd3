"""Brings an environment's pickle to today's form, as `llk_agents.upgrades` does other formats."""

import contextlib
from typing import Any

import numpy as np

from llk_env.boards.crowding import is_crowded
from llk_env.boards.sets import keys_in
from llk_env.core import checks
from llk_env.core.seeds import LEVELS
from llk_env.core.types import Board
from llk_env.envs.setup import Setup
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.ids import SMALL_IDS

PICKLE_VERSION = 2


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """Checks a pickle's version, and fills in what version 1 lacks."""
    checks.version("the pickled environment", saved.get("version"), PICKLE_VERSION)
    if saved["version"] == PICKLE_VERSION:
        return saved
    own = saved["attributes"].get("_own_attributes", {})
    own |= {name: dict(enumerate(values)) for name, values in own.items()}
    setup = Setup(**saved["arguments"]) if saved["arguments"].get("levels") else None
    if setup and (levels := old_levels(setup)) is not None:
        saved["arguments"] = {"preset": setup.preset, **setup.with_boards(levels).arguments}
    return {"steps": 0, "max_pairs": 0, "chances": (), "has_indices": False, "used": None} | saved


def old_levels(setup: Setup) -> Board | None:
    """Deals a setup's levels as 0.5 and earlier did. None if they are today's.

    Those releases avoided only the sets of a small id, on a board of that id's size.
    """
    if not is_crowded(setup.sets.decks):
        return None
    own, deals = Setup(setup.preset), setup.replace(levels=None)
    is_small = setup.preset in SMALL_IDS and setup.task.shape == own.task.shape
    avoided = keys_in(own.sets, own.sets.names if is_small else ())
    levels, seed = deals.deal([]), LEVELS
    while missing := setup.arguments["levels"] - len(levels):
        dealt = deals.deal(range(seed, seed + missing))
        levels = np.concatenate([levels, dealt[~np.isin(canonical_keys(dealt), avoided)]])
        seed += missing
    with contextlib.suppress(ValueError):  # today the game may have no levels at all
        if np.array_equal(levels, setup.boards):
            return None
    return levels
