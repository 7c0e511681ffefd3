"""Builds and verifies the frozen board sets: the first deals, from fixed seeds, that pass a test.

A better solver would keep other deals, so a set that has shipped is verified, not built again.
"""

import contextlib
import functools
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from llk_agents.evaluation.evaluate import evaluate
from llk_agents.pool import map_unordered
from llk_env import EMPTY, Setup, Solution, Task, load_boards, solve
from llk_env.boards import frozen as board_sets
from llk_env.core.progress import progress_bar
from llk_env.core.reading import read_stored
from llk_env.core.seeds import FROZEN_SETS, named_seed
from llk_env.core.types import Array
from llk_env.core.writing import write_whole
from llk_env.planning import Model
from llk_env.planning.symmetry import canonical_keys

_PLANS_VERSION = 1
_CHUNK = 25  # deals for a worker at a time
_NO_HARD_SET = (
    "with its shuffles greedy clears nearly every winnable deal, and the rare loss is down to "
    "how a shuffle fell, not to the board. For a harder task use boards='test' with shuffles=0"
)
Plans = dict[str, list[list[int]]]  # by set: a winning list of actions for each board
_Deal = tuple[int, Array, Solution]  # its seed's offset, its board, and the solver's answer


class Design(NamedTuple):
    sizes: dict[str, int]
    node_limit: int


_USUAL = Design({"valid": 1000, "test": 1000, "hard": 1000, "unfiltered": 1000}, 1_000_000)
_NO_HARD = Design({"valid": 1000, "test": 1000, "unfiltered": 1000}, 2_000_000)
_DESIGNS = {
    "LianLianKan-Inward-8x12-v0": _NO_HARD,
    "LianLianKan-Inward-10x12-v0": Design(
        {"valid": 200, "test": 500, "open": 100, "unfiltered": 1000}, 2_000_000
    ),
    "LianLianKan-Gravity-4x4-v0": _NO_HARD,
    "LianLianKan-Inward-4x6-v0": _NO_HARD,
    "LianLianKan-Inward-6x6-v0": _NO_HARD,
}


def shipped_sets(env_id: str) -> dict[str, Any] | None:
    path = board_sets.FOLDER / f"{env_id}.json"
    return json.loads(path.read_bytes()) if path.is_file() else None


def build_sets(env_id: str, progress: bool = False, **pool: Any) -> tuple[dict[str, Any], Plans]:
    """The id's file of sets, and the solver's plans. `pool` is for `map_unordered`."""
    design = _DESIGNS.get(env_id, _USUAL)
    seen: set[int] = set()
    sets, plans = {}, {}
    for name in design.sizes:
        sets[name], wins = _build_set(env_id, name, design, seen, progress, pool)
        if any(wins) and name != "unfiltered":
            plans[name] = wins
    return {"version": board_sets.VERSION, "id": env_id, "sets": sets}, plans


def write_sets(content: dict[str, Any], path: Path) -> None:
    write_whole(path, (json.dumps(content, separators=(",", ":")) + "\n").encode())


def write_plans(env_id: str, plans: Plans, path: Path) -> None:
    write_sets({"version": _PLANS_VERSION, "id": env_id, "plans": plans}, path)


def verify_sets(env_id: str, plans_file: Path) -> int:
    """Deals each set again and checks its checksum. Replays the plans, if any, and counts them."""
    for name, entry in (shipped_sets(env_id) or {})["sets"].items():
        if "unavailable" not in entry:
            load_boards(env_id, name)
    if not plans_file.exists():
        return 0
    model = Model(Task.from_id(env_id).rules)
    replayed = 0
    content = read_stored(plans_file, _PLANS_VERSION)
    try:
        for name, plans in content["plans"].items():
            boards = load_boards(env_id, name)
            for actions in itertools.zip_longest(*plans):
                going = [row for row, action in enumerate(actions) if action is not None]
                boards[going] = model.step(boards[going], [actions[row] for row in going])
            if (boards > EMPTY).any():
                raise ValueError(f"a plan leaves tiles on a {name!r} board")
            replayed += len(plans)
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise ValueError(f"{plans_file} does not win the boards of {env_id}: {error}") from None
    return replayed


def _build_set(
    env_id: str, name: str, design: Design, seen: set[int], progress: bool, pool: dict[str, Any]
) -> tuple[dict[str, Any], list[list[int]]]:
    task = Task.from_id(env_id)
    if name == "hard" and task.shuffles:
        return {"unavailable": _NO_HARD_SET}, []
    first_seed = named_seed(FROZEN_SETS, f"{env_id}/{name}".encode())
    wanted = "unknown" if name == "open" else "solved"
    dropped = {status: 0 for status in board_sets.VERDICTS.values() if status != wanted}
    kept: dict[int, tuple[Array, Solution]] = {}
    decide = functools.partial(_decided, env_id, first_seed, name == "hard", design.node_limit)
    with (
        progress_bar(design.sizes[name], f"{env_id} {name}", progress) as bar,
        contextlib.closing(map_unordered(decide, itertools.count(), **pool)) as chunks,
    ):
        for offset, board, solution in _in_order(chunks):
            if solution.status != wanted and name != "unfiltered":
                dropped[solution.status] += 1
            elif (key := int(canonical_keys(board[None])[0])) not in seen:
                seen.add(key)
                kept[offset] = board, solution
                bar.update()
            if len(kept) == design.sizes[name]:
                break
    boards, solutions = zip(*kept.values(), strict=True)
    entry: dict[str, Any] = {"sha256": board_sets.checksum(np.stack(boards)), "dropped": dropped}
    entry |= {"first_seed": first_seed, "offsets": list(kept)}
    if name == "unfiltered":
        del entry["dropped"]
        entry["verdicts"] = "".join(board_sets.MARKS[each.status] for each in solutions)
    return entry, [list(itertools.starmap(task.encode, each.moves)) for each in solutions]


def _in_order(chunks: Iterator[tuple[int, list[_Deal]]]) -> Iterator[_Deal]:
    early, due = {}, 0
    for number, deals in chunks:
        early[number] = deals
        while due in early:
            yield from early.pop(due)
            due += 1


def _decided(
    env_id: str, first_seed: int, greedy_must_lose: bool, node_limit: int, chunk: int
) -> list[_Deal]:
    setup = Setup(env_id)
    offsets = range(chunk * _CHUNK, (chunk + 1) * _CHUNK)
    boards = setup.deal([first_seed + offset for offset in offsets])
    games = evaluate("greedy", env_id, boards=boards).episodes if greedy_must_lose else None
    return [
        (offset, board, solve(board, setup.task.rules, None, node_limit=node_limit))
        for index, (offset, board) in enumerate(zip(offsets, boards, strict=True))
        if not (games and games[index]["cleared"])
    ]
