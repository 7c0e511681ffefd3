"""Registers a game of the user's own."""

from typing import Any

from llk_env.core import checks
from llk_env.core.types import DEFAULT_ID
from llk_env.core.writing import plain
from llk_env.envs.setup import Setup
from llk_env.tasks.arguments import ONLY_FOR_SHOW
from llk_env.tasks.ids import PRESETS, add_to_gymnasium


def register(env_id: str, **arguments: Any) -> None:
    """Gives a choice of the environment's arguments an id, which then works wherever ours do.

    ```python
    llk_env.register("Fruit-v0", rows=6, cols=8, gravity="left")
    ```

    The arguments are checked now, and a file of layouts or boards is read now. `gym.make` and
    `gym.make_vec` take the id, and the latter gives the native batch.
    """
    if not isinstance(env_id, str):
        raise TypeError(f"env_id must be text, got {checks.shown(env_id)}")
    if env_id in PRESETS:
        raise ValueError(f"{env_id} is one of our ids, and never changes; choose another name")
    if ":" in env_id:
        raise ValueError(f"env_id is {env_id!r}; register only the name, without a module")
    setup = Setup(DEFAULT_ID, **arguments)
    (setup.replace(boards=None) if setup.set_name else setup).make().close()  # it reads any faces
    own = dict(setup.arguments)
    steps = own.pop("max_episode_steps", None)
    shown = {name: own.pop(name) for name in ONLY_FOR_SHOW if name in own}  # Gymnasium reads these
    # Gymnasium can save a spec only if it holds plain values.
    add_to_gymnasium(env_id, {"preset": setup.preset, "registered": plain(own), **shown}, steps)
