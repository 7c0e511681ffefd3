"""The training methods. A new one is a row here, and the learner that it names."""

from typing import NamedTuple

from llk_agents.networks.catalog import pair_scorers
from llk_env.core import checks


class Method(NamedTuple):
    method: str  # this field and the next two are keys of a recipe
    network: str
    backend: str
    settings: tuple[str, ...]  # the keys of a recipe that not every method reads
    learner: str  # its class in `llk_agents.training`; as text, so that this loads no torch


_PPO = ("rollout_steps", "entropy", "clear_bonus")
_RLLIB = (*_PPO, "workers", "ray_address")
_DISTILLED = ("rollout_steps", "exploration", "playouts", "playout_share", "teacher")
_EXPERT = ("exploration", "beam", "other_envs")


def methods() -> list[Method]:
    return [
        *(Method("ppo", network, "sb3", _PPO, "ppo:PpoLearner") for network in pair_scorers()),
        Method("ppo", "pairs", "rllib", _RLLIB, "rllib_learner:RllibLearner"),
        Method("distilled", "tiles", "sb3", _DISTILLED, "distilled:DistilledLearner"),
        Method("expert", "pairings", "sb3", _EXPERT, "expert:ExpertLearner"),
    ]


def method_for(method: str, network: str, backend: str) -> Method:
    """The row for a recipe's keys.

    If a method has only one network, the default "pairs" means that one.
    """
    checks.choice("method", method, dict.fromkeys(row.method for row in methods()))
    rows = [row for row in methods() if row.method == method]
    wanted = rows[0].network if len(rows) == 1 and network == "pairs" else network
    for row in rows:
        if (row.network, row.backend) == (wanted, backend):
            return row
    fitting = (f'network "{row.network}" on backend "{row.backend}"' for row in rows)
    raise ValueError(
        f"network {checks.shown(network)} on backend {checks.shown(backend)} does not go with "
        f'method "{method}", which takes {" or ".join(fitting)}'
    )
