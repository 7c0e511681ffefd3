"""The planning model and the solver."""

import time
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from llk_cli.benchmarks.timing import Bench, Row, rate_of
from llk_env import LianLianKanEnv, Setup, Task, apply_move, legal_moves, solve
from llk_env.planning import Model

_HARD_ID, _HARDEST_ID = "LianLianKan-Inward-8x12-v0", "LianLianKan-Inward-10x12-v0"
_HARD_CARTPOLE_STEPS = 100_000  # the solver's time for a hard deal
_UNTUNED_SEED = 10**6  # the weights of its ranking were chosen on the deals of lower seeds


def expand(bench: Bench) -> Iterator[Row]:
    """From boards on which random play has removed a third of the pairs."""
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


def solver(bench: Bench) -> Iterator[Row]:
    for env_id, limit, deals in (
        ("LianLianKan-8x18-v0", 10.0, 300),
        ("LianLianKan-Gravity-8x18-v0", 2.0, 300),
        (_HARDEST_ID, None, 60 if bench.quick else 200),
    ):
        first = bench.seed + _UNTUNED_SEED
        boards = Setup(env_id).deal(range(first, first + bench.size(deals)))
        rules = Task.from_id(env_id).rules
        solve(boards[0], rules, None, node_limit=1000)
        limit = limit or _HARD_CARTPOLE_STEPS / bench.cartpole()
        began = time.perf_counter()
        verdicts = Counter(solve(board, rules, limit).status for board in boards)
        seconds = (time.perf_counter() - began) / len(boards)
        yield {
            "env": env_id,
            "deals": len(boards),
            "limit_seconds": round(limit, 2),
            **{status: verdicts[status] for status in ("solved", "unsolvable", "unknown")},
            "mean_ms": round(1000 * seconds, 1),
            "mean_cartpole_steps": round(seconds * bench.cartpole()),
        }
