"""The JAX environment, on one core or on an accelerator."""

import os
import time
from collections.abc import Iterator

from llk_cli.benchmarks.timing import Bench, Row, rate_of
from llk_env import Setup

_STEPS = 64  # in one compiled scan
_POOL_PER_BOARD = 4  # more deals than the games that end in a scan


def jax_steps(bench: Bench) -> Iterator[Row]:
    import jax

    device = jax.devices()[0]
    on_cpu = device.platform == "cpu"
    name = "cpu, one core" if on_cpu and hasattr(os, "sched_setaffinity") else device.device_kind
    for setup in bench.games("Inward-8x12"):
        for boards in (bench.size(1024),) if on_cpu else (1024, 16_384, 131_072):
            try:
                rates = _measure(bench, setup, boards)
            except ValueError as error:  # JAX refuses some arguments
                rates = {"skipped": str(error)}
            yield {"env": setup.env_id, "device": name, "boards": boards, **rates}


def _measure(bench: Bench, setup: Setup, boards: int) -> Row:
    import jax

    from llk_env.jax import JaxState, make

    env = make(**setup.as_arguments())
    key = jax.random.key(bench.seed)

    def rollout(states: JaxState, key: jax.Array) -> JaxState:
        pool = env.deal_pool(key, _POOL_PER_BOARD * boards)
        step = jax.vmap(lambda one: env.autoreset(env.step(one, one.legal_actions.max()), pool))
        return jax.lax.scan(lambda all_, _: (step(all_), None), states, length=_STEPS)[0]

    states = jax.jit(env.deal_pool, static_argnums=1)(key, boards)
    began = time.perf_counter()
    compiled = jax.jit(rollout).lower(states, key).compile()
    seconds = round(time.perf_counter() - began, 1)
    timing = rate_of(lambda: jax.block_until_ready(compiled(states, key)), 1, boards * _STEPS)
    return bench.beside_cartpole(timing) | {"compile_seconds": seconds}
