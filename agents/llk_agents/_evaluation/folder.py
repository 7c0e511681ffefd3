"""A results folder: `results.json` describes it, and `*.jsonl` files hold the games.

Each file appears whole or not at all, and nothing in a folder is ever run or unpickled.
"""

import gzip
import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

import llk_env
from llk_agents._evaluation.blocks import Job, is_our_wrapper, layers_over
from llk_agents._evaluation.episodes import MAX_EPISODES, Schedule, wrapped
from llk_agents._evaluation.scoring import Line
from llk_env import Setup
from llk_env.toolkit import checks, write_whole

DESCRIPTION, _LOCK = "results.json", ".lock"
_VERSION = 1
_BOARDS_AT_ONCE, _LONGEST_LINE = 2**14, 2**28
Description = dict[str, Any]
Key = tuple[str, int | None]  # a policy's name, and its run
# What must agree between folders that are joined, and with a command that goes on in one.
SETTINGS = ("env", "arguments", "seed", "episodes", "wrappers", "blunders", "boards_sha256")
_NUMBER = int | float
_DESCRIBED = dict(zip(SETTINGS, (str, dict, int, int, list, bool, str), strict=True))
_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("seed", "steps", "illegal_moves", "pairs_left"), int),
    **dict.fromkeys(("return", "ms_per_move", "cleared_share", "seconds"), _NUMBER),
    **{"policy": str, "cleared": bool, "board_index": int | None, "track": str | None},
    "nodes": _NUMBER | None,
}


def plain(value: Any) -> Any:
    """A value as JSON gives it back: arrays become lists, and paths text."""

    def convert(each: Any) -> Any:
        return os.fspath(each) if isinstance(each, os.PathLike) else each.tolist()

    return json.loads(json.dumps(value, default=convert))


def boards_checksum(setup: Setup, schedule: Schedule) -> str:
    """Of the boards that the games start from."""
    digest = hashlib.sha256(setup.boards[: schedule.episodes].tobytes())
    for starts in () if schedule.indexed else schedule.groups(_BOARDS_AT_ONCE):
        digest.update(setup.deal([start.seed for start in starts]).tobytes())
    return digest.hexdigest()


def describe(job: Job) -> Description:
    setup, schedule, bare = job.setup, job.schedule, job.setup.make()
    layers = layers_over(bare, wrapped(bare, job.wrappers))
    description = {
        "version": _VERSION,
        "release": llk_env.__version__,
        "env": setup.env_id,
        "arguments": plain(setup.changes),
        "seed": schedule.seed,
        "episodes": schedule.episodes,
        "wrappers": [_wrapper_name(layer) for layer in layers],
        "blunders": bool(job.blunders),
    }
    states = []
    # A better solver keeps other deals, so no seed would rebuild these boards in a later release.
    for (start,) in schedule.groups(1) if setup.arguments.get("deal") == "solvable" else ():
        bare.reset(seed=start.seed, options=start.options)
        states.append(bare.get_wrapper_attr("get_state")())
    bare.reset(seed=0)
    description["task"] = bare.get_wrapper_attr("get_state")()["config"] | {
        "hidden": setup.task.hidden
    }
    if not states:
        return description | {"boards_sha256": boards_checksum(setup, schedule)}
    starts = [{"board": each["board"], "rng": each["rng"]} for each in states]
    return description | {"boards_sha256": starts_checksum(starts), "starts": starts}


def starts_checksum(starts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(starts).encode()).hexdigest()


def _wrapper_name(layer: Any) -> str:
    """Ours have their options and no module; the dot in another's name tells it apart."""
    kind = type(layer)
    if not is_our_wrapper(layer):
        return f"{kind.__module__}.{kind.__qualname__}"
    options = layer.spec.additional_wrappers[-1].kwargs
    return f"{kind.__name__}({', '.join(f'{key}={value!r}' for key, value in options.items())})"


def first_difference(one: Description, other: Description) -> str | None:
    for key in SETTINGS:
        if one[key] != other[key]:
            return f"{key} is {checks.shown(one[key])} there, and {checks.shown(other[key])} here"
    return None


def key_of(policy: dict[str, Any]) -> Key:
    return policy["name"], policy["run"]


def with_policies(known: list[Any], more: list[Any], where: Path) -> list[Any]:
    """A name may stand for only one policy."""
    joined = {key_of(each): each for each in known}
    for policy in more:
        other, name = joined.setdefault(key_of(policy), policy), policy["name"]
        for key in ("sha256", "policy", "release"):
            if other.get(key) != policy.get(key):
                raise ValueError(
                    f"{where} has games of another policy named {name!r}: its {key} differs. "
                    "Use another name, or another folder"
                )
        if (name, None) in joined and sum(key[0] == name for key in joined) > 1:
            raise ValueError(f"{where}: {name!r} cannot be both one policy and a method's runs")
    return list(joined.values())


def prepare(folder: Path, description: Description, policies: list[Any]) -> None:
    """Makes the folder, or checks that it holds this evaluation. Enters any new policies."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / _LOCK):  # shards may start at once
        if (folder / DESCRIPTION).exists():
            stored = read_description(folder)
            if difference := first_difference(stored, description):
                raise ValueError(f"{folder} holds another evaluation: {difference}")
        elif _game_files(folder):
            raise ValueError(f"{folder} has games, but no {DESCRIPTION}; choose another folder")
        else:
            stored = description | {"policies": []}
        joined = with_policies(stored["policies"], policies, folder)
        if joined != stored["policies"]:
            content = stored | {"policies": joined}
            lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
            write_whole(folder / DESCRIPTION, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def write_games(folder: Path, lines: list[Line]) -> None:
    """Of one policy. The file's name says which games it holds."""
    first = lines[0]
    name = re.sub(r"[^A-Za-z0-9@]+", "-", first["policy"])[-40:].strip("-")
    digest = hashlib.sha256(json.dumps([first["policy"], first.get("run")]).encode()).hexdigest()
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    write_whole(
        folder / f"{name or 'policy'}-{digest[:8]}-{first['seed']:07}+{len(lines)}.jsonl",
        text.encode(),
    )


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise ValueError(f"{folder} is not a results folder: it has no {DESCRIPTION}")
    try:
        description = json.loads(path.read_bytes())
        if (version := description["version"]) == _VERSION:
            _check_types(description, _DESCRIBED | {"policies": list})
            checks.integer("episodes", description["episodes"], 1, MAX_EPISODES)
            for policy in description["policies"]:
                _check_types(policy, {"name": str, "run": int | None})
            return description
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise _damaged(str(path), error) from None
    raise ValueError(
        f"{path} has format version {version!r}, but this release reads {_VERSION}; upgrade llk-env"
    )


def _game_files(folder: Path) -> list[Path]:
    """A gzipped copy beside its original is passed over."""
    zipped = (path for path in folder.glob("[!.]*.jsonl.gz") if not path.with_suffix("").exists())
    return sorted([*folder.glob("[!.]*.jsonl"), *zipped])


def read_games(folder: Path, description: Description) -> Iterator[tuple[str, Line]]:
    """Each stored game with its place, for messages. None comes twice."""
    seen = {key_of(policy): set[int]() for policy in description["policies"]}
    for path in _game_files(folder):
        place = str(path)
        try:
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                for number, text in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
                    place = f"{path}, line {number},"
                    if text.strip():
                        yield place, _checked_game(json.loads(text), description, seen, folder)
        except (
            ValueError,
            KeyError,
            TypeError,
            RecursionError,
            OSError,
            EOFError,
            zlib.error,
        ) as error:
            raise _damaged(place, error) from None


def _checked_game(
    line: Line, description: Description, seen: dict[Key, set[int]], folder: Path
) -> Line:
    _check_types(line, _FIELDS)
    key, number = (line["policy"], line.get("run")), line["seed"] - description["seed"]
    if key not in seen:  # another process may have entered it since
        seen |= {
            key_of(each): set()
            for each in read_description(folder)["policies"]
            if key_of(each) not in seen
        }
    if key not in seen or not 0 <= number < description["episodes"]:
        raise ValueError(f"game {number} of {key[0]!r} is no part of this evaluation")
    if number in seen[key]:
        raise ValueError(f"game {number} of {key[0]!r} is repeated")
    seen[key].add(number)
    return line


def _check_types(values: dict[str, Any], types: dict[str, Any]) -> None:
    for name, kind in types.items():
        if not isinstance(values[name], kind):
            raise TypeError(f"its {name} is {checks.shown(values[name])}")


def _damaged(place: str, error: Exception) -> ValueError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else error
    return ValueError(f"{place} is damaged: {cause}")
