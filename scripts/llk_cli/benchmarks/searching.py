"""The planning model and the solver."""

import functools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from llk_cli.benchmarks.timing import Bench, Row, rate_of
from llk_env import LianLianKanEnv, Setup, Task, apply_move, legal_moves, load_boards, solve
from llk_env.core.types import Array
from llk_env.planning import UNDECIDED, Model

_HARD_ID, _HARDEST_ID = "LianLianKan-Inward-8x12-v0", "LianLianKan-Inward-10x12-v0"
_HARD_CARTPOLE_STEPS = 100_000  # the solver's time for a hard deal
_NODES_FOR_A_DEAL = 200_000
_UNTUNED_SEED = 10**6  # the weights that order its moves were chosen on the deals of lower seeds


def expand(bench: Bench) -> Iterator[Row]:
    """Times `expand` on boards from which random play has removed a third of the pairs."""
    model = Model(Task.from_id(_HARD_ID).rules)
    generator = np.random.default_rng(bench.seed)
    boards = Setup(_HARD_ID).deal(range(bench.seed, bench.seed + 3000))
    for _ in range(16):
        children = model.expand(boards)
        alive = children.rows(generator.permutation(np.flatnonzero(children.legal_count)))
        boards = alive.board[np.unique(alive.parent, return_index=True)[1]]
    boards = boards[:1024]
    timing = rate_of(lambda: model.expand(boards), bench.size(40), len(model.expand(boards).action))
    yield {"env": _HARD_ID, "boards": len(boards), **bench.beside_cartpole(timing, "children")}


def calls(bench: Bench) -> Iterator[Row]:
    env = LianLianKanEnv(preset=_HARD_ID)
    board, _ = env.reset(seed=bench.seed)
    rules = env.rules
    state = env.get_state()
    model = Model(rules)
    a, b = legal_moves(board, rules)[0]
    work: dict[str, Callable[[], object]] = {
        "legal_moves": lambda: legal_moves(board, rules),
        "apply_move": lambda: apply_move(board, a, b, rules),
        "set_state": lambda: env.set_state(state),
        "expand": lambda: model.expand(board[None]),
    }
    for name, call in work.items():
        yield {"call": name, **bench.in_cartpole_steps(rate_of(call, bench.size(4000)))}


def verdicts(bench: Bench) -> Iterator[Row]:
    """Times `verdicts` on every position of one random game from each `valid` board."""
    for name in ("Gravity-6x6-v0", "Gravity-8x8-v0", "v0"):
        env_id = f"LianLianKan-{name}"
        model = Model(Task.from_id(env_id).rules)
        boards = load_boards(env_id, "valid")[: bench.size(1000)]
        positions = _random_games(model, boards, bench.seed)
        found = model.verdicts(positions)
        timing = rate_of(functools.partial(model.verdicts, positions), 1, len(positions))
        counts = {"positions": len(positions), "undecided": int((found == UNDECIDED).sum())}
        yield {"env": env_id, **counts, **bench.in_cartpole_steps(timing)}


def _random_games(model: Model, boards: Array, seed: int) -> Array:
    generator, positions = np.random.default_rng(seed), []
    while len(boards):
        positions.append(boards)
        legal, counts = model.legal(boards)
        going = np.flatnonzero(counts)
        boards = model.step(boards[going], legal[going, generator.integers(counts[going])])
    return np.concatenate(positions)


def solver(bench: Bench) -> Iterator[Row]:
    """Times `solve` on new uniform deals."""
    for name in ("8x18", "Gravity-8x18", "Inward-8x12"):
        limits: dict[str, Any] = {"time_limit": None, "node_limit": _NODES_FOR_A_DEAL}
        yield _solved(bench, f"LianLianKan-{name}-v0", bench.size(1000), limits)
    limits = {"time_limit": round(_HARD_CARTPOLE_STEPS / bench.cartpole(), 2)}
    yield _solved(bench, _HARDEST_ID, 3 if bench.quick else 500, limits)


def _solved(bench: Bench, env_id: str, deals: int, limits: dict[str, Any]) -> Row:
    first = bench.seed + _UNTUNED_SEED
    boards, rules = Setup(env_id).deal(range(first, first + deals)), Task.from_id(env_id).rules
    solve(boards[0], rules, None, node_limit=1000)
    before, began = bench.cartpole(), time.perf_counter()
    statuses = Counter(solve(board, rules, **limits).status for board in boards)
    seconds = (time.perf_counter() - began) / deals
    return {
        "env": env_id,
        "deals": deals,
        "limit": f"{limits['time_limit']} s"
        if limits["time_limit"]
        else f"{_NODES_FOR_A_DEAL:,} nodes",
        **{status: statuses[status] for status in ("solved", "unsolvable", "unknown")},
        "mean_ms": round(1000 * seconds, 2),
        "mean_cartpole_steps": round(seconds * (before + bench.cartpole()) / 2),
    }
