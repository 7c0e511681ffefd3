"""For your own RLlib code: a masked module with our network, and an environment creator."""

from typing import Any

from llk_env.toolkit import extras

extras.require("rllib", "llk_agents.rllib")

from llk_agents._learning.rllib_module import MaskedPairModule, create_env  # noqa: E402

__all__ = ["PairModule", "make_env"]


class PairModule(MaskedPairModule):
    """For the observations of `make_env`. Its `model_config` may hold `width` and `rules`.

    `rules` is a dict of the fields of `Rules`.
    """


def make_env(config: dict[str, Any]) -> Any:
    """The creator to give `ray.tune.register_env`.

    `config` holds "id" and the environment's arguments. With RLlib's
    `gym_env_vectorize_mode="vector_entry_point"` it makes the native batch.
    """
    return create_env(config)
