"""`results.json`, which says what a results folder holds. Nothing in it is ever run."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import llk_env
from llk_agents.evaluation.results import game_arguments
from llk_agents.evaluation.schedule import MAX_EPISODES, Schedule, states_of_set
from llk_agents.evaluation.wrapping import are_all_ours
from llk_agents.policies.scripted import SCRIPTED
from llk_env import LAYOUTS, Setup
from llk_env.core import checks
from llk_env.core.reading import naming_damage, read_stored
from llk_env.core.writing import write_whole
from llk_env.tasks.arguments import ONLY_FOR_SHOW
from llk_env.tasks.ids import BOARD_SETS
from llk_env.tasks.task import as_arguments

DESCRIPTION = "results.json"
Description = dict[str, Any]
_VERSION = 2
_BOARDS_AT_ONCE = 2**14
# These settings must be equal for two folders to be joined, or for a command to resume in one.
_SETTINGS = {"env": str, "preset": str, "arguments": dict, "seed": int, "episodes": int}
_SETTINGS |= {"first_seed": int, "boards_sha256": str}


def describe(schedule: Schedule) -> Description:
    setup = schedule.setup
    description = {
        "version": _VERSION,
        "release": llk_env.__version__,
        "env": setup.env_id,
        "preset": setup.preset,
        "arguments": game_arguments(setup),
        "seed": schedule.seed,
        "first_seed": schedule.first_seed,
        "episodes": schedule.episodes,
        "wrappers": [],  # for the policies that list none of their own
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
        for name, allowed in (("boards", BOARD_SETS), ("layout", LAYOUTS)):
            if isinstance(arguments.get(name), str) and arguments[name] not in allowed:
                raise ValueError(f"its {name} names a file")
        symbols = {int(kind): each for kind, each in dict(description.get("symbols", {})).items()}
        setup = Setup(description["env"], **arguments, symbols=symbols or None)
        states = description["starts"] if _has_starts(description, setup) else None
        if not states and setup.set_name and "kinds" in arguments:
            # Until 0.4, a set's name meant the id's frozen set, whatever the `kinds`.
            states = states_of_set(setup.replace(kinds=None), description["episodes"])
        numbers = {key: description[key] for key in ("episodes", "seed", "first_seed")}
        return Schedule(setup, states=states, **numbers)


def _has_starts(description: Description, setup: Setup) -> bool:
    """Whether the description must hold the games' boards, because the solver chose them."""
    is_built = setup.replace(kinds=None).plays_built_set if setup.set_name else False
    return "starts" in description or is_built or setup.arguments.get("deal") == "solvable"


def write_description(folder: Path, description: Description) -> None:
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in description.items())
    write_whole(folder / DESCRIPTION, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise ValueError(f"{folder} is not a results folder: it has no {DESCRIPTION}")
    description = read_stored(path, _VERSION)
    with naming_damage(path):
        if description["version"] == 1:  # in version 1, game `i` was reset with `seed + i`
            description |= {"preset": description["env"], "first_seed": description["seed"]}
            description |= {"version": _VERSION, "replacements": []}
        check_types(description, _SETTINGS | {"policies": list, "replacements": list})
        checks.integer("episodes", description["episodes"], 1, MAX_EPISODES)
        for policy in description["policies"] + description["replacements"]:
            check_types(policy, {"name": str, "run": int | None})
            policy.setdefault("wrappers", _shared_wrappers(description, policy))
            check_types(policy, {"wrappers": list})
    for name in ONLY_FOR_SHOW:
        description["arguments"].pop(name, None)
    return description


def _shared_wrappers(description: Description, policy: dict[str, Any]) -> list[str]:
    """The wrappers of a policy in a folder of 0.4 or earlier.

    Such a folder has one list for all its policies. Built-in policies played without the wrappers
    if those were all ours.
    """
    wrappers = list(map(str, description["wrappers"]))
    name = str(policy.get("policy")).partition("@")[0]
    is_built_in = "trained_on" in policy or (name in SCRIPTED and policy.get("sha256") is None)
    return [] if is_built_in and are_all_ours(wrappers) else wrappers


def check_types(values: dict[str, Any], types: dict[str, Any]) -> None:
    for name, kind in types.items():
        if not isinstance(values[name], kind):
            raise TypeError(f"its {name} is {checks.shown(values[name])}")
