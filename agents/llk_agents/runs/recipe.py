"""Training recipes: one typed set of settings, read from TOML."""

import dataclasses
import os
import tomllib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llk_agents.networks.catalog import stored_name
from llk_agents.networks.shipped import weights_path
from llk_agents.runs.methods import Method, method_for, methods
from llk_agents.upgrades.runs import upgraded_recipe
from llk_env import DEFAULT_ID, Setup, Task
from llk_env.core import checks
from llk_env.core.reading import read_text
from llk_env.core.writing import plain
from llk_env.envs.used_boards import UsedBoards
from llk_env.tasks.ids import PRESETS, arguments_of_id, bare_id
from llk_env.tasks.naming import as_an_id, read_arguments, spelt_out

_VERSION = 1
_OWN_KEYS = {row.method: set(row.settings) for row in methods()}  # a method's table may hold these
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
_MAY_CHANGE_ON_RESUME = {"steps", "minutes", "threads", "device", "workers", "ray_address"}
_FRACTIONS = ("trace_decay", "exploration", "playout_share", "entropy", "learning_rate")


@dataclass(frozen=True)
class Recipe:
    """The settings of a training run. A setting that the method never reads gets a warning."""

    env: str = DEFAULT_ID
    env_arguments: dict[str, Any] = field(default_factory=dict)  # as for gym.make
    method: str = "ppo"  # "ppo", from rewards alone; "distilled" or "expert", by search
    backend: str = "sb3"  # which library runs PPO: "sb3" or "rllib"
    network: str = "pairs"  # for the method "ppo": "pairs", "raw" or "mlp"
    width: int = 32  # the length of a tile's vector
    start_from: str | None = None  # a run's folder, or a shipped network, to take weights from
    seed: int = 0
    steps: int | None = None  # the budget in environment steps; by default a million
    minutes: float | None = None  # the budget in time, in place of steps
    envs: int = 256  # boards played at once
    rollout_steps: int = 32  # steps of each board between updates
    batch_size: int = 512
    epochs: int = 1
    learning_rate: float = 0.004  # falls in a straight line to a twentieth of this
    trace_decay: float = 0.8  # lambda, of GAE or of the search's returns
    entropy: float = 0.003  # the weight of the entropy bonus
    clear_bonus: float = 2.0  # paid for a win, beside pair rewards that sum to 1
    playouts: int = 8  # random games that label a position at first
    playout_share: float = 0.03  # the share of the budget that is spent on such labels
    exploration: float = 0.05  # the chance of a random choice
    evaluations: int = 20  # times that the run plays the `valid` boards
    threads: int = 1  # for torch; these networks are too small to gain from many
    device: str = "auto"  # "auto" takes a CUDA GPU when there is one
    workers: int = 2  # for RLlib: processes that play
    ray_address: str | None = None  # a running cluster; by default a local one is started
    version: int = _VERSION  # of this format
    beam: int = 4  # the positions that the search keeps at each depth
    other_envs: tuple[str, ...] = ()  # more ids with the same rules, played in turn
    teacher: str | None = None  # with hidden tiles: a network for whole boards, which gives labels

    def __post_init__(self) -> None:
        checks.version("the recipe", self.version, _VERSION)
        if not isinstance(self.env_arguments, dict):
            raise TypeError(f"env_arguments must be a table, got {self.env_arguments!r}")
        # With a preset, a variant's id is only a name. So a run resumes without its module.
        if "preset" not in self.env_arguments:
            object.__setattr__(self, "env", _checked_id("env", self.env))
        if not isinstance(self.other_envs, list | tuple):
            raise TypeError(f"other_envs must be a list of ids, got {self.other_envs!r}")
        others = tuple(_checked_id("other_envs", each) for each in self.other_envs)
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
        for name in ("masks", "render_mode", *["preset"] * (bare_id(self.env) in PRESETS)):
            if name in self.env_arguments:
                raise ValueError(f"env_arguments cannot set {name}; training chooses it")
        self._check_boards()
        task = self.task
        for other in self.other_envs:
            rules = Task.from_id(other, **self.env_arguments).rules
            if self.method != "expert" or rules != task.rules:
                raise ValueError(f'other_envs needs method "expert", and the rules of {self.env}')
        if self.teacher and not task.hidden:
            raise ValueError("teacher is for games with hidden tiles")
        stored_name(row.network, task.hidden)
        self._check_size(task)
        unread = {key for keys in _OWN_KEYS.values() for key in keys} - set(row.settings)
        for key in sorted(unread | ({"width"} if row.network == "mlp" else set())):
            if getattr(self, key) != getattr(Recipe, key):
                message = f'{key} is set, but "{row.method}" with "{row.network}" never reads it'
                warnings.warn(message, stacklevel=4)

    def _check_boards(self) -> None:
        """Refuses to train on a set that is for reporting."""
        if (boards := read_arguments(self.env, self.env_arguments).get("boards")) is not None:
            used = (
                UsedBoards(sets=(boards,)) if isinstance(boards, str) else UsedBoards.of(self.setup)
            )
            used.check_none_is_for_reporting(Setup(**as_an_id(self.game)))

    def _check_size(self, task: Task) -> None:
        cells = task.shape[0] * task.shape[1]
        length = self.beam * cells // 2 if self.method == "expert" else self.rollout_steps
        if self.envs * length > _MOST_POSITIONS_A_ROUND:
            raise ValueError(
                f"a round would hold {self.envs * length:,} positions, and the limit is "
                f"{_MOST_POSITIONS_A_ROUND:,}; lower envs, rollout_steps or beam"
            )
        size = 4 * self.envs * cells * self.width
        checks.array_bytes("a step of this recipe", size, "lower envs or width")

    @property
    def setup(self) -> Setup:
        """The id with its arguments."""
        return Setup(self.env, **self.env_arguments)

    @property
    def game(self) -> dict[str, Any]:
        """The keywords of its `setup`, spelt out so that they need no module and no file."""
        return spelt_out(self.env, self.env_arguments)

    @property
    def task(self) -> Task:
        """The game that this recipe trains for."""
        return Task.from_id(self.env, **self.env_arguments)

    def weights_named(self, name: str) -> Path:
        """The weights that `start_from` or `teacher` names.

        A shipped name means the network that sees every tile, even in a game with hidden tiles.
        """
        return weights_path(name, dataclasses.replace(self.task, hidden=False))

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        return share_spent(vars(self), steps, seconds)

    def replace(self, **changes: Any) -> "Recipe":
        """A copy with some settings changed.

        Giving `steps` drops `minutes`, and the other way round.
        """
        _refuse_unknown(changes)
        if "steps" in changes or "minutes" in changes:
            changes = {"steps": None, "minutes": None, **changes}
        return dataclasses.replace(self, **changes)


def method_of(recipe: Recipe) -> Method:
    return method_for(recipe.method, recipe.network, recipe.backend)


def share_spent(recipe: Mapping[str, Any], steps: int, seconds: float) -> float:
    """The share of its budget that a run has spent, for the settings of a recipe."""
    if recipe["minutes"]:
        return seconds / 60 / recipe["minutes"]
    return steps / (recipe["steps"] or 10**6)


def what_it_trains(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's settings with their defaults, less those that may change when a run resumes."""
    settings = plain(dataclasses.asdict(Recipe()) | dict(recipe))
    settings["network"] = method_for(*map(settings.get, ("method", "network", "backend"))).network
    return {name: settings[name] for name in settings if name not in _MAY_CHANGE_ON_RESUME}


def _checked_id(name: str, env_id: Any) -> str:
    """Checks an id. A variant's keeps its "module:", so that another process can register it."""
    arguments_of_id(env_id, name)
    return str(env_id).removeprefix("llk_env:")


def _flattened(settings: dict[str, Any]) -> dict[str, Any]:
    """A recipe file's settings in one dict.

    A method's may stand in its own table, or at the top level.
    """
    for method in _OWN_KEYS.keys() & settings.keys():
        if not isinstance(table := settings.pop(method), dict):
            raise ValueError(f"{method} must be a table of that method's settings")
        if wrong := table.keys() - _OWN_KEYS[method] or table.keys() & settings.keys():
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
    path = Path(source)
    shipped = shipped_recipes()
    if not path.is_file():
        if path.stem not in shipped or path.parent not in (Path(), Path("configs")):
            raise ValueError(f"there is no recipe '{source}'; shipped are {', '.join(shipped)}")
        path = shipped[path.stem]
    text = read_text(path, encoding)
    try:
        settings = _flattened(tomllib.loads(text))
        _refuse_unknown(settings)
        if not settings:
            warnings.warn(f"{path} is empty, so every setting takes its default", stacklevel=2)
        return Recipe(**upgraded_recipe(settings))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None
