"""The game as pure JAX functions, which work under `jit`, `vmap` and `scan`. Needs the `jax` extra.

```python
env = make("LianLianKan-v0", gravity="down")
state = env.reset(jax.random.key(0))
state = env.step(state, state.legal_actions.max())
```
"""

from llk_env.core import extras

extras.require("jax", "llk_env.jax")

from llk_env.jax.env import JaxEnv, JaxState, make

__all__ = ["JaxEnv", "JaxState", "make"]
