"""The settings that belong to one training method. A TOML recipe has them in a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ppo:
    rollout_steps: int = 32  # steps of each board between updates
    entropy: float = 0.003  # the weight of the entropy bonus
    clear_bonus: float = 2.0  # paid for a win, beside pair rewards that sum to 1


@dataclass(frozen=True)
class Rllib(Ppo):
    workers: int = 2  # processes that play
    ray_address: str | None = None  # a running cluster; by default a local one is started


@dataclass(frozen=True)
class Distilled:
    rollout_steps: int = Ppo.rollout_steps
    exploration: float = 0.05  # the chance of a random move in its own games
    playouts: int = 8  # random games that label a position at first
    playout_share: float = 0.03  # the share of the budget that is spent on such labels
    teacher: str | None = None  # with hidden tiles: a network for whole boards, which gives labels


@dataclass(frozen=True)
class Expert:
    exploration: float = Distilled.exploration
    beam: int = 4  # the positions that its search keeps at each depth
    other_envs: tuple[str, ...] = ()  # more ids with the same rules, played in turn
