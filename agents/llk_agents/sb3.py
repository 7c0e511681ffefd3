"""For your own MaskablePPO code: the batched environment, our network, and a lean buffer."""

from llk_env.toolkit import extras

extras.require("train", "llk_agents.sb3")

from llk_agents._learning.pair_policy import LegalPairBuffer, LegalPairPolicy  # noqa: E402
from llk_agents._learning.sb3_env import BatchVecEnv  # noqa: E402

__all__ = ["CompactRolloutBuffer", "LianLianKanVecEnv", "PairPolicy"]


class LianLianKanVecEnv(BatchVecEnv):
    """Behaves as `DummyVecEnv` over `Monitor`ed environments does; `MaskablePPO` takes it as is.

    The arguments after `num_envs` are those of `gym.make_vec`, such as `threads` or `gravity`.
    `wrappers` are those of `llk_env.wrappers`, the innermost first. `batch` is the native
    vector environment beneath them.
    """


class PairPolicy(LegalPairPolicy):
    """A policy for `MaskablePPO` that scores only the legal pairs, on boards of any size.

    Its `policy_kwargs` are `width`; `network`, "pairs" or "raw"; and `rules`, which by default are
    the environment's. Masks may be dense, or come from `CompactRolloutBuffer`.
    """


class CompactRolloutBuffer(LegalPairBuffer):
    """The `rollout_buffer_class` for `PairPolicy`: it keeps only the legal actions' numbers."""
