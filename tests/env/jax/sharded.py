"""Run by a test, since the number of devices is fixed when JAX starts."""

import contextlib

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from llk_env.jax import make

jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_disable_most_optimizations", True)
mesh, split = jax.make_mesh((2,), ("games",)), PartitionSpec("games")
keys = jax.random.split(jax.random.key(0), 4)

for arguments in ({"gravity": "inward", "shuffles": 1, "hidden": True}, {"levels": 3}):
    env = make(rows=4, cols=4, **arguments)
    pool = env.deal_pool(jax.random.key(1), 3) if "levels" in arguments else None

    def play(key, env=env, pool=pool):
        def step(state, _):
            state = env.step(state, state.legal_actions.max())
            return state if pool is None else env.autoreset(state, pool), env.action_mask(state)

        state, masks = jax.lax.scan(step, env.reset(key), length=9)
        return state.observation, masks

    plain = jax.jit(jax.vmap(play))(keys)
    sharded = jax.device_put(keys, NamedSharding(mesh, split))
    mapped = jax.shard_map(jax.vmap(play), mesh=mesh, in_specs=split, out_specs=split)
    for way in (mapped, jax.vmap(play)):
        with jax.set_mesh(mesh) if pool is None else contextlib.nullcontext():
            results = jax.jit(way)(sharded)
        assert len(results[0].sharding.device_set) == 2
        assert all(map(np.array_equal, results, plain))
