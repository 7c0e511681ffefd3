"""Training recipes: one typed set of settings, read from TOML."""

import dataclasses
import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llk_env import ENV_IDS, _checks
from llk_env._config import make_config
from llk_env._files.encoding import read_text
from llk_env._registry import DEFAULT_ID

_VERSION = 1
_CHOICES = {
    "env": ENV_IDS,
    "method": ("ppo", "teach"),
    "backend": ("sb3", "rllib"),
    "network": ("pairs", "mlp"),
    "device": ("auto", "cpu", "cuda"),
}
_INTEGERS = {
    "seed": (0, 2**32 - 1),
    "steps": (1, None),
    "envs": (1, 2**20),
    "rollout_steps": (1, 2**20),
    "batch_size": (2, None),
    "epochs": (1, 1000),
    "width": (1, 1024),
    "playouts": (1, 10**6),
    "evaluations": (1, 10**4),
    "threads": (1, 256),
    "workers": (0, 10**4),
}
_FRACTIONS = ("trace_decay", "exploration", "playout_share", "entropy", "learning_rate")


@dataclass(frozen=True)
class Recipe:
    """The settings of a training run. A TOML recipe has the same keys."""

    __module__ = "llk_agents"

    env: str = DEFAULT_ID
    env_arguments: dict[str, Any] = field(default_factory=dict)  # as for gym.make
    method: str = "ppo"  # "ppo", from rewards alone, or "teach", by search
    backend: str = "sb3"  # which library runs PPO: "sb3" or "rllib"
    network: str = "pairs"  # or "mlp", the stock MlpPolicy
    width: int = 32  # of a tile's vector
    start_from: str | None = None  # a run's folder, or "ppo" or "distilled", to take weights from
    seed: int = 0
    steps: int | None = None  # the budget in environment steps,
    minutes: float | None = None  # or in time; with neither, a million steps
    envs: int = 256  # boards played at once
    rollout_steps: int = 32  # steps of each board between updates
    batch_size: int = 512
    epochs: int = 1
    learning_rate: float = 0.004  # falls in a straight line to a twentieth of this
    trace_decay: float = 0.8  # lambda, of GAE or of the teacher's returns
    entropy: float = 0.003  # ppo: the weight of the entropy bonus
    clear_bonus: float = 2.0  # ppo: paid for a win, beside pair rewards that sum to 1
    playouts: int = 8  # teach: random games that label a position
    playout_share: float = 0.03  # teach: the share of the budget spent on such labels
    exploration: float = 0.05  # teach: the chance of a random pair in the network's own games
    evaluations: int = 20  # times that the run plays the `valid` boards
    threads: int = 1  # for torch; these networks are too small to gain from many
    device: str = "auto"  # "auto" takes a GPU when there is one
    workers: int = 2  # rllib: processes that play
    ray_address: str | None = None  # rllib: a running cluster; by default a local one is started
    version: int = _VERSION  # of this format

    def __post_init__(self) -> None:
        if self.version != _VERSION:
            raise ValueError(f"version is {self.version!r}, but this release reads {_VERSION}")
        for name, allowed in _CHOICES.items():
            _checks.choice(name, getattr(self, name), allowed)
        for name, limits in _INTEGERS.items():
            if name != "steps" or self.steps is not None:
                _checks.integer(name, getattr(self, name), *limits)
        for name in _FRACTIONS:
            if not 0 <= _checks.real(name, getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, got {getattr(self, name)}")
        _checks.real("clear_bonus", self.clear_bonus)
        for name in ("minutes", "learning_rate"):
            if getattr(self, name) is not None and _checks.real(name, getattr(self, name)) <= 0:
                raise ValueError(f"{name} must be more than 0, got {getattr(self, name)}")
        for name in ("start_from", "ray_address"):
            if not isinstance(getattr(self, name), str | None):
                raise TypeError(f"{name} must be text, got {getattr(self, name)!r}")
        self._check_combinations()

    def _check_combinations(self) -> None:
        if self.steps is not None and self.minutes is not None:
            raise ValueError("give steps or minutes, not both")
        if self.method == "teach" and self.backend != "sb3":
            raise ValueError('backend "rllib" runs only method "ppo"')
        if self.network == "mlp" and (self.method, self.backend) != ("ppo", "sb3"):
            raise ValueError('network "mlp" goes only with method "ppo" and backend "sb3"')
        if self.ray_address and self.backend != "rllib":
            raise ValueError('ray_address needs backend "rllib"')
        if self.envs * self.rollout_steps < 2:
            raise ValueError("envs times rollout_steps must be at least 2")
        if not isinstance(self.env_arguments, dict):
            raise TypeError(f"env_arguments must be a table, got {self.env_arguments!r}")
        for name in ("preset", "masks", "render_mode"):
            if name in self.env_arguments:
                raise ValueError(f"env_arguments cannot set {name}; training chooses it")
        boards = self.env_arguments.get("boards")
        if isinstance(boards, str) and boards in ("test", "hard"):
            raise ValueError(f"boards={boards!r} is for reporting results; never train on it")
        make_config(self.arguments)

    @property
    def arguments(self) -> Any:
        """The keyword arguments of the environment that this recipe trains for."""
        return {"preset": self.env, **self.env_arguments}

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        return seconds / 60 / self.minutes if self.minutes else steps / (self.steps or 10**6)

    def replace(self, **changes: Any) -> "Recipe":
        """A copy with some settings changed. A budget of one sort drops that of the other."""
        _refuse_unknown(changes)
        if "steps" in changes or "minutes" in changes:
            changes = {"steps": None, "minutes": None, **changes}
        return dataclasses.replace(self, **changes)


def _refuse_unknown(settings: dict[str, Any]) -> None:
    known = [each.name for each in dataclasses.fields(Recipe)]
    for key in settings:
        if key not in known:
            hint = _checks.suggestion(key, known) or f"; the keys are {', '.join(known)}"
            raise ValueError(f"unknown key {key!r}{hint}")


def shipped_recipes() -> dict[str, Path]:
    installed = Path(__file__).parent / "configs"
    folder = installed if installed.is_dir() else Path(__file__).parents[2] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_recipe(source: str | os.PathLike[str]) -> Recipe:
    """Reads a TOML file, or a shipped recipe by its name, such as "ppo-gravity-8x8"."""
    path, shipped = Path(source), shipped_recipes()
    if not path.is_file():
        if path.stem not in shipped or path.parent not in (Path(), Path("configs")):
            raise ValueError(
                f"there is no recipe {str(source)!r}; shipped are {', '.join(shipped)}"
            )
        path = shipped[path.stem]
    text = read_text(path)
    try:
        settings = tomllib.loads(text)
        _refuse_unknown(settings)
        return Recipe(**settings)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None
