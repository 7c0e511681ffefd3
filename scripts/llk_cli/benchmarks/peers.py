"""What users would pick instead, where it is installed: on one core, with the same batch size.

The games differ, so this shows what users are used to, not equal work.
"""

import importlib.metadata
import importlib.util
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import llk_env
from llk_cli.benchmarks.stepping import batch_row
from llk_cli.benchmarks.timing import Bench, Row, Timing, rate_of

_BOARDS = 1024
_SCAN_STEPS = 64


def peers(bench: Bench) -> Iterator[Row]:
    boards = bench.size(_BOARDS)
    ours = [(bench.setup, "dense"), *((each, "compact") for each in bench.games("Inward-8x12"))]
    for setup, masks in ours:
        row = batch_row(bench, setup, boards, masks, 1)
        rates = {key: row[key] for key in row if "second" in key or "times" in key}
        about = {"library": f"llk-env {llk_env.__version__}", "game": f"{setup.env_id}, {masks}"}
        yield {**about, "boards": boards, **rates}
    for library, (timing_of, games) in _PEERS.items():
        if importlib.util.find_spec(library) is None:
            yield {"library": library, "skipped": "it is not installed"}
            continue
        for game in games:
            about = {"library": f"{library} {importlib.metadata.version(library)}", "game": game}
            try:
                rates = bench.beside_cartpole(timing_of(bench, game, boards))
            except Exception as error:  # another release of theirs may lack the game
                rates = {"skipped": repr(error)[:100]}
            yield {**about, "boards": boards, **rates}


def _random_steps(bench: Bench, envs: Any, actions: int, boards: int, steps: int) -> Timing:
    chosen = np.random.default_rng(bench.seed).integers(0, actions, (steps, boards), np.int32)
    envs.reset()
    return rate_of(lambda: all(envs.step(each) for each in chosen), 1, chosen.size)


def _envpool(bench: Bench, game: str, boards: int) -> Timing:
    import envpool

    envs = envpool.make_gymnasium(game, num_envs=boards, num_threads=1, seed=bench.seed)
    return _random_steps(bench, envs, envs.action_space.n, boards, bench.size(20))


def _minigrid(bench: Bench, game: str, boards: int) -> Timing:
    envs: Any = gym.make_vec(f"minigrid:{game}", boards, vectorization_mode="sync")
    return _random_steps(bench, envs, envs.single_action_space.n, boards, 2)


def _pgx(bench: Bench, game: str, boards: int) -> Timing:
    """Times Pgx as we time JAX: a compiled scan of legal moves, with new games included."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(game)
    step = jax.vmap(auto_reset(env.step, env.init))

    def play(states: Any, keys: Any) -> Any:
        return step(states, states.legal_action_mask.argmax(axis=1), keys), None

    keys = jax.random.split(jax.random.PRNGKey(bench.seed), (_SCAN_STEPS, boards))
    states = jax.vmap(env.init)(keys[0])
    rollout = jax.jit(lambda each: jax.lax.scan(play, each, keys))
    return rate_of(lambda: jax.block_until_ready(rollout(states)), 1, boards * _SCAN_STEPS)


_PEERS = {
    "pgx": (_pgx, ("connect_four", "othello", "2048")),
    "envpool": (_envpool, ("CartPole-v1", "MiniGrid-Empty-8x8-v0", "Game2048-v1", "Sokoban-v0")),
    "minigrid": (_minigrid, ("MiniGrid-Empty-8x8-v0",)),
}
