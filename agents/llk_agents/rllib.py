"""For your own RLlib code: a masked module with our network, and an environment creator."""

from typing import Any

from llk_env.core import extras

extras.require("rllib", "llk_agents.rllib")

import torch
from gymnasium.vector import VectorWrapper
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from llk_agents.networks.base import dense_logits, with_counts
from llk_agents.networks.on_tiles import PairsNetwork
from llk_env import DEFAULT_ID, Rules, Setup, offered_actions
from llk_env.wrappers import DictObservation

__all__ = ["PairModule", "make_env"]


def _boards(seen: dict[str, Tensor]) -> Any:
    boards = seen["observations"].to("cpu", torch.int8).numpy()
    if "hidden_counts" not in seen:
        return boards
    return with_counts(boards, seen["hidden_counts"].to("cpu", torch.int64).numpy())


class PairModule(TorchRLModule, ValueFunctionAPI):
    """Scores the legal pairs in the observations of `make_env`.

    Its `model_config` may hold `width` and `rules`.

    `rules` is a dict of the fields of `Rules`.
    """

    def setup(self) -> None:
        settings = self.model_config or {}
        rules = Rules(**settings.get("rules", {}))
        hidden = "hidden_counts" in self.observation_space.spaces
        self.network = PairsNetwork(rules, settings.get("width", 32), hidden)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        return {Columns.ACTION_DIST_INPUTS: self._forward_train(batch)[Columns.ACTION_DIST_INPUTS]}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        seen = batch[Columns.OBS]
        legal = offered_actions({"action_mask": seen["action_mask"].cpu().numpy()})
        logits, values = self.network.logits_and_values(_boards(seen), legal)
        actions = torch.from_numpy(legal).to(logits.device)
        return {
            Columns.ACTION_DIST_INPUTS: dense_logits(actions, logits, int(self.action_space.n)),
            Columns.EMBEDDINGS: values,  # RLlib hands these back to `compute_values`
        }

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        if embeddings is not None:
            return embeddings
        return self.network.logits_and_values(_boards(batch[Columns.OBS]), None)[1]


class _SpreadSeeds(VectorWrapper):
    """Moves seeds apart, since RLlib's consecutive ones would give its workers the same boards."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        return self.env.reset(seed=None if seed is None else seed * self.num_envs, options=options)


def make_env(config: dict[str, Any]) -> Any:
    """Makes an environment for RLlib. Give this function to `ray.tune.register_env`.

    `config` holds "id" and the environment's arguments. With RLlib's
    `gym_env_vectorize_mode="vector_entry_point"` it makes the native batch.
    """
    arguments = dict(config)
    env_id = arguments.pop("id", DEFAULT_ID)
    count = arguments.pop("num_envs", None)
    if count is None:
        return DictObservation(Setup(env_id, **arguments).make())
    return _SpreadSeeds(DictObservation(Setup(env_id).make_vec(count, **arguments)))  # type: ignore[arg-type]
