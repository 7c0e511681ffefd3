"""Labelling every move, beside asking the solver about each of the same moves."""

import statistics
from collections.abc import Iterator

from llk_cli.benchmarks.timing import Bench, Row, rate_of
from llk_env import Positions, label_positions
from llk_env.planning import Model

_POSITIONS = {"Gravity-8x8-v0": 40_000, "Inward-8x12-v0": 4000, "v0": 20_000}
_ROUNDS = 3


def labels(bench: Bench) -> Iterator[Row]:
    for name, count in list(_POSITIONS.items())[: 1 if bench.quick else None]:
        yield _row(bench, f"LianLianKan-{name}", bench.size(count))


def _row(bench: Bench, env_id: str, count: int) -> Row:
    """Times the walk with all its work, and `verdicts` on children that are already made."""

    def label(threads: int) -> Positions:
        return label_positions(env_id, count, bench.seed, decisive=False, threads=threads)

    found = label(2)
    children = Model(found.rules).expand(found.boards).board
    Model(found.rules).verdicts(children[:1])
    timings = (
        rate_of(lambda: label(1), 1, count),
        rate_of(lambda: label(2), 1, count),
        rate_of(lambda: Model(found.rules).verdicts(children), 1, count),
        rate_of(lambda: Model(found.rules, threads=2).verdicts(children), 1, count),
        bench.cartpole,
    )
    rounds = [[timing() for timing in timings] for _ in range(1 if bench.quick else _ROUNDS)]
    walk, walk_on_two, ask, ask_on_two, cartpole = map(statistics.median, zip(*rounds, strict=True))
    return {
        "env": env_id,
        "positions": count,
        "moves": len(children),
        "positions_per_second": round(walk),
        "cartpole_steps": round(cartpole / walk, 1),
        "times_verdicts": round(walk / ask, 2),
        "gain_from_two_threads": round(walk_on_two / walk, 2),
        "that_of_verdicts": round(ask_on_two / ask, 2),
    }
