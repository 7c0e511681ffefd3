"""`results.json`, which says what a results folder holds. Nothing in it is ever run."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import llk_env
from llk_agents.evaluation.results import game_arguments
from llk_agents.evaluation.schedule import MAX_EPISODES, Schedule
from llk_agents.upgrades.results import VERSION, upgraded_description
from llk_env import LAYOUTS, Setup
from llk_env.core import checks
from llk_env.core.reading import naming_damage, read_stored
from llk_env.core.writing import write_whole
from llk_env.tasks.arguments import ONLY_FOR_SHOW
from llk_env.tasks.ids import BOARD_SETS, PRESETS
from llk_env.tasks.task import as_arguments

DESCRIPTION = "results.json"
Description = dict[str, Any]
_BOARDS_AT_ONCE = 2**14
# These settings must be equal for two folders to be joined, or for a command to resume in one.
_SETTINGS = {"env": str, "preset": str, "arguments": dict, "seed": int, "episodes": int}
_SETTINGS |= {"first_seed": int, "boards_sha256": str}


def describe(schedule: Schedule) -> Description:
    setup = schedule.setup
    description = {
        "version": VERSION,
        "release": llk_env.__version__,
        "env": setup.env_id,
        "preset": setup.preset,
        "arguments": game_arguments(setup),
        "seed": schedule.seed,
        "first_seed": schedule.first_seed,
        "episodes": schedule.episodes,
        "task": task_of(setup),
    }
    if symbols := schedule.bare_game().faces["symbols"]:
        description["symbols"] = symbols
    if schedule.states:
        description["starts"] = schedule.states
    description["boards_sha256"] = boards_checksum(schedule)
    return description | {"policies": [], "replacements": []}


def task_of(setup: Setup) -> dict[str, Any]:
    return as_arguments(setup.task) | {"hidden": setup.task.hidden}


def boards_checksum(schedule: Schedule) -> str:
    """A checksum of the boards that the games start from."""
    if schedule.states and "rng" in schedule.states[0]:
        return hashlib.sha256(json.dumps(schedule.states).encode()).hexdigest()
    setup = schedule.played
    digest = hashlib.sha256(setup.boards[: schedule.episodes].tobytes())
    if not setup.board_count:
        seeds = range(schedule.first_seed, schedule.first_seed + schedule.episodes)
        for first in range(0, len(seeds), _BOARDS_AT_ONCE):
            digest.update(setup.deal(seeds[first : first + _BOARDS_AT_ONCE]).tobytes())
    return digest.hexdigest()


def first_difference(one: Description, other: Description) -> str | None:
    for key in _SETTINGS:
        if one[key] != other[key]:
            return f"{key} is {checks.shown(one[key])} there, and {checks.shown(other[key])} here"
    return None


def with_stored_deals(schedule: Schedule, folder: Path) -> Schedule:
    """The schedule with the deals of an existing folder.

    A later release might deal other boards, but a folder keeps those that it began with.
    """
    if (folder / DESCRIPTION).exists():
        stored = schedule_of(read_description(folder), folder)
        if _request(stored) == _request(schedule):
            return dataclasses.replace(schedule, first_seed=stored.first_seed, states=stored.states)
    return schedule.with_solvable_deals()


def _request(schedule: Schedule) -> tuple[Any, ...]:
    setup = schedule.setup
    return setup.env_id, setup.preset, game_arguments(setup), schedule.seed, schedule.episodes


def schedule_of(description: Description, folder: Path) -> Schedule:
    """The schedule that a description stands for.

    Making it imports no module of the user's, and reads no file that the description names.
    """
    arguments = description["arguments"] | {"preset": description["preset"]}
    with naming_damage(folder / DESCRIPTION):
        symbols = {int(kind): each for kind, each in dict(description.get("symbols", {})).items()}
        setup = Setup(description["env"], **arguments, symbols=symbols or None)
        is_chosen = setup.plays_built_set or setup.arguments.get("deal") == "solvable"
        states = description["starts"] if is_chosen else description.get("starts")
        numbers = {key: description[key] for key in ("episodes", "seed", "first_seed")}
        return Schedule(setup, states=states, **numbers)


def write_description(folder: Path, description: Description) -> None:
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in description.items())
    write_whole(folder / DESCRIPTION, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise ValueError(f"{folder} is not a results folder: it has no {DESCRIPTION}")
    description = read_stored(path, VERSION)
    with naming_damage(path, AttributeError):
        checks.integer("episodes", description["episodes"], 1, MAX_EPISODES)
        for name, allowed in (("boards", BOARD_SETS), ("layout", LAYOUTS)):
            if (
                isinstance(named := description["arguments"].get(name), str)
                and named not in allowed
            ):
                raise ValueError(f"its {name} names a file")
        description = upgraded_description(description)
        check_types(description, _SETTINGS | {"policies": list, "replacements": list})
        checks.choice("its preset", description["preset"], PRESETS)
        for name in description["arguments"].keys() & {*ONLY_FOR_SHOW, "registered"}:
            raise ValueError(f"its arguments hold {name}")
        for policy in description["policies"] + description["replacements"]:
            check_types(
                policy, {"name": str, "run": int | None, "wrappers": list, "generation": int}
            )
    return description


def check_types(values: dict[str, Any], types: dict[str, Any]) -> None:
    for name, kind in types.items():
        if not isinstance(values[name], kind):
            raise TypeError(f"its {name} is {checks.shown(values[name])}")
