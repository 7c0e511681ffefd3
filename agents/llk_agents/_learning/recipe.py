"""Training recipes: one typed set of settings, read from TOML."""

import dataclasses
import os
import tomllib
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from llk_agents._catalog import METHODS, Method, method_for, stored_name
from llk_agents._settings import Distilled, Expert, Ppo, Rllib
from llk_env import DEFAULT_ID, Setup, Task
from llk_env.toolkit import board_sets, check_fits, checked_id, checks, read_text
from llk_env.unpickling import pickled_as

_VERSION = 1
_OWN_KEYS = {row.method: vars(row.settings()) for row in METHODS}  # a method's table may hold these
_INTEGERS = {
    "seed": (0, 2**32 - 1),
    "steps": (1, None),
    "envs": (1, 2**20),
    "rollout_steps": (1, 2**20),
    "batch_size": (2, None),
    "epochs": (1, 1000),
    "width": (1, 1024),
    "playouts": (1, 10**6),
    "beam": (1, 10**4),
    "evaluations": (1, 10**4),
    "threads": (1, 256),
    "workers": (0, 10**4),
}
_MOST_POSITIONS_A_ROUND = 2**24
_BYTES_PER_UNIT = 32  # for a cell's share of a network's activations, by unit of width
_FRACTIONS = ("trace_decay", "exploration", "playout_share", "entropy", "learning_rate")


@pickled_as("llk_agents")
@dataclass(frozen=True)
class Recipe:
    """The settings of a training run. One that its method never reads gets a warning."""

    env: str = DEFAULT_ID
    env_arguments: dict[str, Any] = field(default_factory=dict)  # as for gym.make
    method: str = "ppo"  # "ppo", from rewards alone; "distilled" or "expert", by search
    backend: str = "sb3"  # which library runs PPO: "sb3" or "rllib"
    network: str = "pairs"  # for "ppo": on designed features, "raw" or "mlp"; others have their own
    width: int = 32  # of a tile's vector
    start_from: str | None = None  # a run's folder, or a shipped network, to take weights from
    seed: int = 0
    steps: int | None = None  # the budget in environment steps,
    minutes: float | None = None  # or in time; with neither, a million steps
    envs: int = 256  # boards played at once
    rollout_steps: int = Ppo.rollout_steps
    batch_size: int = 512
    epochs: int = 1
    learning_rate: float = 0.004  # falls in a straight line to a twentieth of this
    trace_decay: float = 0.8  # lambda, of GAE or of the search's returns
    entropy: float = Ppo.entropy
    clear_bonus: float = Ppo.clear_bonus
    playouts: int = Distilled.playouts
    playout_share: float = Distilled.playout_share
    exploration: float = Distilled.exploration
    evaluations: int = 20  # times that the run plays the `valid` boards
    threads: int = 1  # for torch; these networks are too small to gain from many
    device: str = "auto"  # "auto" takes a CUDA GPU when there is one
    workers: int = Rllib.workers
    ray_address: str | None = Rllib.ray_address
    version: int = _VERSION  # of this format
    beam: int = Expert.beam
    other_envs: tuple[str, ...] = Expert.other_envs
    teacher: str | None = Distilled.teacher

    def __post_init__(self) -> None:
        if self.version != _VERSION:
            raise ValueError(f"version is {self.version!r}, but this release reads {_VERSION}")
        object.__setattr__(self, "env", checked_id("env", self.env))
        if not isinstance(self.other_envs, list | tuple):
            raise TypeError(f"other_envs must be a list of ids, got {self.other_envs!r}")
        others = tuple(checked_id("other_envs", each) for each in self.other_envs)
        object.__setattr__(self, "other_envs", others)
        for name, limits in _INTEGERS.items():
            if name != "steps" or self.steps is not None:
                checks.integer(name, getattr(self, name), *limits)
        for name in _FRACTIONS:
            if not 0 <= checks.real(name, getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, got {getattr(self, name)}")
        checks.real("clear_bonus", self.clear_bonus)
        for name in ("minutes", "learning_rate"):
            if getattr(self, name) is not None and checks.real(name, getattr(self, name)) <= 0:
                raise ValueError(f"{name} must be more than 0, got {getattr(self, name)}")
        for name in ("start_from", "ray_address", "device", "teacher"):
            if not isinstance(getattr(self, name), str | None):
                raise TypeError(f"{name} must be text, got {getattr(self, name)!r}")
        self._check_combinations()

    def _check_combinations(self) -> None:
        if self.steps is not None and self.minutes is not None:
            raise ValueError("give steps or minutes, not both")
        row = method_of(self)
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
        if board_sets.is_for_reporting(boards):
            raise ValueError(f"boards={boards!r} is for reporting results; never train on it")
        task = self.task
        for other in self.other_envs:
            if (
                self.method != "expert"
                or Task.from_id(other, **self.env_arguments).rules != task.rules
            ):
                raise ValueError(f'other_envs needs method "expert", and the rules of {self.env}')
        if self.teacher and not task.hidden:
            raise ValueError("teacher is for games with hidden tiles")
        stored_name(row.network, task.hidden)
        self._check_size(task)
        unread = {key for keys in _OWN_KEYS.values() for key in keys} - vars(row.settings()).keys()
        for key in sorted(unread | ({"width"} if row.network == "mlp" else set())):
            if getattr(self, key) != getattr(Recipe, key):
                message = f'{key} is set, but "{row.method}" with "{row.network}" never reads it'
                warnings.warn(message, stacklevel=4)

    def _check_size(self, task: Task) -> None:
        cells = task.shape[0] * task.shape[1]
        length = self.beam * cells // 2 if self.method == "expert" else self.rollout_steps
        if self.envs * length > _MOST_POSITIONS_A_ROUND:
            raise ValueError(
                f"a round would hold {self.envs * length:,} positions, and the limit is "
                f"{_MOST_POSITIONS_A_ROUND:,}; lower envs, rollout_steps or beam"
            )
        at_once = max(self.envs, min(self.batch_size, self.envs * length))
        size = at_once * (_BYTES_PER_UNIT * cells * self.width + 8 * task.action_count)
        size += (
            self.envs * length * (4 * task.action_count if self.network == "mlp" else 10 * cells)
        )
        check_fits(size, "a round of this recipe", "lower envs, batch_size or width")

    @property
    def task(self) -> Task:
        """The game that this recipe trains for."""
        return Task.from_id(self.env, **self.env_arguments)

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


def method_of(recipe: Recipe) -> Method:
    return method_for(recipe.method, recipe.network, recipe.backend)


def own_settings(recipe: Recipe) -> Any:
    """Those of the recipe's method, in that method's own class."""
    kind = method_of(recipe).settings
    return kind(**{key: getattr(recipe, key) for key in vars(kind())})


def setup_of(recipe: Recipe) -> Setup:
    return Setup(recipe.env, **recipe.env_arguments)


def _flattened(settings: dict[str, Any]) -> dict[str, Any]:
    """A method's settings may stand in its table, or among the others."""
    for method in _OWN_KEYS.keys() & settings.keys():
        if not isinstance(table := settings.pop(method), dict):
            raise ValueError(f"{method} must be a table of that method's settings")
        if wrong := table.keys() - _OWN_KEYS[method].keys() or table.keys() & settings.keys():
            raise ValueError(f"{min(wrong)} belongs above [{method}], and only once")
        settings |= table
    return settings


def _refuse_unknown(settings: dict[str, Any]) -> None:
    known = [each.name for each in dataclasses.fields(Recipe)]
    for key in settings:
        if key not in known:
            hint = checks.suggestion(key, known) or f"; the keys are {', '.join(known)}"
            raise ValueError(f"unknown key {key!r}{hint}")


def shipped_recipes() -> dict[str, Path]:
    installed = Path(__file__).parents[1] / "configs"
    folder = installed if installed.is_dir() else Path(__file__).parents[3] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_recipe(source: str | os.PathLike[str], *, encoding: str | None = None) -> Recipe:
    """Reads a TOML file, or a shipped recipe by its name, such as "ppo-gravity-8x8"."""
    path, shipped = Path(source), shipped_recipes()
    if not path.is_file():
        if path.stem not in shipped or path.parent not in (Path(), Path("configs")):
            raise ValueError(
                f"there is no recipe {str(source)!r}; shipped are {', '.join(shipped)}"
            )
        path = shipped[path.stem]
    text = read_text(path, encoding)
    try:
        settings = _flattened(tomllib.loads(text))
        _refuse_unknown(settings)
        if not settings:
            warnings.warn(f"{path} is empty, so every setting takes its default", stacklevel=2)
        return Recipe(**settings)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


class TrainingSummary(TypedDict):
    """What `train` returns."""

    folder: str
    steps: int
    seconds: float
    valid_clear_rate: float
    """That of the best weights, which are the ones that play."""
    baselines: dict[str, float]
    """The clear rates of `random` and `greedy` on the same boards."""
