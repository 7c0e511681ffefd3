"""The record of a run, which is the same for `llk train` and for a `ValidCallback`.

`llk train` keeps it in `run.json` and the checkpoint. A callback keeps it inside its zips, so that
it changes together with the weights, and goes wherever they are copied. Reading it runs no code.
"""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llk_agents.runs import folder as run_folder
from llk_agents.runs.recipe import what_it_trains
from llk_agents.runs.seeds import numbered_folders, seed_folders, unfinished_seeds
from llk_agents.runs.zips import BEST, LAST, read_record, read_stamp
from llk_env import Setup
from llk_env.core import checks
from llk_env.core.reading import naming_damage
from llk_env.core.writing import plain
from llk_env.envs.used_boards import UsedBoards
from llk_env.tasks.ids import bare_id

_RESUME = "Finish it with: llk train --out {} --resume"
_OF_THE_GAME = ("env", "env_arguments")  # the keys of a recipe


@dataclass(frozen=True)
class Run:
    """What is known of one training. None stands for what nobody recorded."""

    name: str
    game: dict[str, Any] | None = None
    """The keywords of its `Setup`, as `spelt_out` writes them."""
    settings: dict[str, Any] | None = None
    """What was trained: the algorithm, the network, and all else that changes the learning."""
    used: UsedBoards = field(default_factory=UsedBoards)
    """The boards that it trained on, beyond those of a `game` that it trains in."""
    is_finished: bool | None = None
    steps: int | None = None
    checkpoint_steps: int | None = None
    """The step at which the weights that play were saved."""
    curve: Sequence[Sequence[float]] = ()
    """Each validation's steps and clear rate. If `steps` is unknown, so is where they start."""
    validation: dict[str, Any] | None = None
    """What the curve was measured on, if that is not simply its game's `valid`."""
    baselines: dict[str, float] = field(default_factory=dict)
    trains_in_game: bool = False
    """Whether `game` is where it trained. A callback's is where it was validated."""
    way_on: str = "It holds no model; train it, or remove its folder"
    """How to finish it, as a sentence for an error."""

    @functools.cached_property
    def trained_on(self) -> UsedBoards:
        """All the boards and levels that are known to have shaped its weights."""
        has_own = self.game and self.trains_in_game
        return self.used | UsedBoards.of(Setup(**self.game or {})) if has_own else self.used

    @property
    def method(self) -> dict[str, Any] | None:
        """Its settings with its game, in a form that is equal however that game was named."""
        if self.settings is None or self.game is None:
            return None
        game = {f"the game's {key}": each for key, each in plain(Setup(**self.game).values).items()}
        return {key: self.settings[key] for key in self.settings if key not in _OF_THE_GAME} | game


def read_run(path: Path) -> Run | None:
    """Reads the record in a run's folder, or that of a zip or of weights. None if there is none."""
    if path.is_file() and path.suffix != ".json":
        return _of_zip(path)
    folder = path if path.is_dir() else path.parent
    if run_folder.is_run(folder):
        return _of_folder(folder)
    return _of_zip(path / BEST) if (path / BEST).is_file() else None


def read_seeds(folder: Path) -> dict[int, Run]:
    """Reads the run of each seed in a folder of seeds. It is empty for any other folder."""
    if (folder / run_folder.POLICY).exists():
        return {}
    runs = {}
    trained, unfinished = seed_folders(folder), unfinished_seeds(folder)
    for seed, path in sorted((numbered_folders(folder) | trained).items()):
        run = read_run(path) if path.is_dir() else None
        if seed in trained:
            way_on = _RESUME.format(folder)
            changes: dict[str, Any] = {"is_finished": seed not in unfinished, "way_on": way_on}
            runs[seed] = dataclasses.replace(run or Run(str(path)), **changes)
        elif run:
            runs[seed] = dataclasses.replace(run, name=str(path))
        elif path.is_dir():  # it was killed before its first write
            runs[seed] = Run(str(path), is_finished=False)
    return runs


def of_settings(name: str, settings: Mapping[str, Any]) -> Run:
    """The record of a run of `llk train`, as far as its `run.json` tells it."""
    return Run(name, _game_in(settings), what_it_trains(settings["recipe"]), trains_in_game=True)


def _of_folder(folder: Path) -> Run:
    settings, progress = run_folder.read_settings(folder), run_folder.read_progress(folder)
    weights = folder / run_folder.POLICY
    steps, checkpoint = run_folder.training_steps(weights) if weights.exists() else (None, None)
    progress = progress or run_folder.Progress()
    before = run_folder.steps_before(progress, settings["recipe"]) or 0
    return dataclasses.replace(
        of_settings(str(folder), settings),
        used=UsedBoards.from_json(progress.inherited_boards or UsedBoards().as_json()),
        is_finished=run_folder.is_finished(folder),
        steps=steps,
        checkpoint_steps=checkpoint,
        curve=[(before + row["steps"], row["valid_clear_rate"]) for row in progress.history],
        baselines=progress.baselines,
        way_on=_RESUME.format(folder),
    )


def _of_zip(path: Path) -> Run | None:
    if (record := read_record(path)) is None:
        stamp = read_stamp(path)
        with naming_damage(path):
            return of_stamp(str(path), stamp)
    with naming_damage(path):
        return Run(
            str(path),
            _game_in(record),
            record["method"],
            UsedBoards.from_json(record["trained_on"]),
            record["is_finished"],
            record["steps"] if record["is_counted"] else None,
            record["checkpoint_steps"] if record["is_counted"] else None,
            [(steps, rate) for steps, rate in record["curve"]],
            record["validation"],
            way_on=f"Load its {LAST}, and let that learn with a ValidCallback on the same folder",
        )


def of_stamp(name: str, stamp: Mapping[str, Any]) -> Run | None:
    """What a model knows of a run that it was in. It may have trained on, so that is not much."""
    if "game" not in stamp:
        return None
    return Run(name, _game_in(stamp), stamp["method"], UsedBoards.from_json(stamp["trained_on"]))


def _game_in(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored game, less any module before its id, since no file may make us import one."""
    game = stored["game"]
    return {**game, "env_id": bare_id(str(game["env_id"])), "preset": game["preset"]}


def first_difference(one: Run, other: Run, *free: str) -> str | None:
    """Names the first setting in which two runs differ, if any. Those in `free` may differ."""
    ours, theirs = one.method, other.method
    if ours is None or theirs is None:
        return None
    for name in ours | theirs:
        if name not in free and ours.get(name) != theirs.get(name):
            own = f"{name}={checks.shown(ours[name])}" if name in ours else f"no {name}"
            others = checks.shown(theirs[name]) if name in theirs else "none"
            return f"{own}, where {other.name} has {others}"
    return None


def check_one_method(label: str, runs: Sequence[Run]) -> None:
    """Refuses to average runs if one is unfinished, or was trained in another way."""
    for run in runs:
        if run.is_finished is False:
            raise ValueError(
                f"{run.name} is unfinished, so it cannot count as a run. {run.way_on}; "
                "or name the finished seeds' folders"
            )
    first, *others = [run for run in runs if run.settings is not None] or [Run("")]
    for run in others:
        if difference := first_difference(run, first, "seed"):
            raise ValueError(
                f"{label} holds more than one method, so give each a label of its own. "
                f"{run.name} was trained with {difference}"
            )
