"""The policies of an evaluation: their labels, their runs, and the game that they learned."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from llk_agents.policies.sb3_zip import BEST
from llk_agents.policies.sources import Source
from llk_agents.runs.folder import is_run, read_game
from llk_agents.runs.seeds import check_one_method, numbered_folders, seed_folders
from llk_env import DEFAULT_ID, Setup
from llk_env.core import checks
from llk_env.core.writing import plain
from llk_env.tasks.arguments import without_dealing

Policies = Any  # one policy, a list of them, or a dict by label; `evaluate` says more


class Labelled(NamedTuple):
    """One policy, or one run of a method."""

    label: str
    run: int | None
    source: Source
    is_one_of_more: bool = False
    """Whether it was given alone with its seed, as when runs are added one at a time."""

    def identity(self, setup: Setup, wrappers: list[str]) -> dict[str, Any]:
        """This policy's entry in a results folder. `wrappers` names the evaluation's wrappers."""
        about = {"name": self.label, "run": self.run} | self.source.identity(setup)
        return about | {"wrappers": [] if self.source.is_ours else wrappers}


def by_label(policies: Policies, numbered: bool = True) -> dict[str, Any]:
    """The policies by label.

    One without a label gets its name, and if `numbered`, a name that repeats gets a number.
    """
    if isinstance(policies, Mapping):
        pairs = [(str(label), each) for label, each in policies.items()]
    else:
        is_list = isinstance(policies, Sequence) and not isinstance(policies, str)
        pairs = [(_name_of(each), each) for each in (policies if is_list else [policies])]
    if not pairs:
        raise ValueError(f"policies must hold at least one policy, got {checks.shown(policies)}")
    labelled = {}
    names = Counter(name for name, _ in pairs)
    for name, policy in pairs:
        label, copies = name, 1
        while label in labelled or (label != name and label in names):
            if not numbered:
                raise ValueError(f"two policies are named {name!r}; give each a label of its own")
            copies += 1
            label = f"{name} ({copies})"
        labelled[label] = policy
    return labelled


def _name_of(policy: Any) -> str:
    return os.fspath(policy) if isinstance(policy, str | os.PathLike) else Source.of(policy).name


def runs_in(policies: Policies, numbered: bool = True) -> list[Labelled]:
    return [run for each in by_label(policies, numbered).items() for run in _runs_of(*each)]


def _runs_of(label: str, given: Any) -> list[Labelled]:
    """The runs that a label stands for.

    A list, a dict by seed and a folder of seeds each hold several runs of one method.
    """
    runs = dict(enumerate(given)) if isinstance(given, list | tuple) else given
    if not isinstance(runs, Mapping):
        source = Source.of(given)
        seeds = seed_folders(Path(source.name)) if source.sort == "run" else {}
        if not seeds:
            zips = _zips_in(source)
            return [Labelled(label, *each) for each in zips.items()] or [
                Labelled(label, None, source)
            ]
        check_one_method(Path(source.name))
        sources = {seed: Source("run", str(path), source.budget) for seed, path in seeds.items()}
        return [Labelled(label, seed, sources[seed]) for seed in seeds]
    if not runs:
        raise ValueError(f"{label!r} must hold at least one run")
    numbered = {checks.integer("a run's seed", run, 0): each for run, each in runs.items()}
    is_alone = isinstance(given, Mapping) and len(given) == 1
    return [Labelled(label, run, Source.of(numbered[run]), is_alone) for run in sorted(numbered)]


def _zips_in(source: Source) -> dict[int, Source]:
    """The best models that `ValidCallback` has kept in a folder's `seed-0`, `seed-1` and so on."""
    folders = (
        numbered_folders(Path(source.name)) if source.sort == "run" and not source.budget else {}
    )
    paths = {seed: folder / BEST for seed, folder in folders.items()}
    return {seed: Source("zip", str(path)) for seed, path in paths.items() if path.is_file()}


def setup_for(policies: Sequence[Labelled], env_id: str | None, arguments: dict[str, Any]) -> Setup:
    """The game to play.

    Without an id, it is the game of the training runs among the policies, or the default game if
    there are none.
    """
    folders = [Path(each.source.name) for each in policies if each.source.sort == "run"]
    games = [read_game(folder) for folder in folders if is_run(folder)]
    if env_id is not None or not games:
        return Setup(DEFAULT_ID if env_id is None else env_id, **arguments)
    setups = [Setup(**_without_training_boards(game, arguments) | arguments) for game in games]
    played = [(each.env_id, plain(each.changes)) for each in setups]
    if any(each != played[0] for each in played):
        names = ", ".join(dict.fromkeys(each.env_id for each in setups))
        raise ValueError(
            f"these runs were trained on different games ({names}, with their own arguments); "
            "say which to play with --env (in Python, env_id)"
        )
    return setups[0]


def _without_training_boards(game: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """A run's game, less the boards that it trained on.

    A run is scored on those only if the user names them.
    """
    if arguments.get("boards") is not None:
        return without_dealing(game, arguments["boards"])
    if not isinstance(game.get("boards"), str | None):
        raise ValueError(
            "this run was trained on boards of your own, so say which boards it should play, "
            "with --boards (in Python, boards=): a file of other boards, or a set such as test"
        )
    return game | {"boards": None, "levels": None}
