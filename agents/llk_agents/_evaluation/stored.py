"""Reads results folders back, and replays their games."""

import hashlib
import os
import warnings
from collections.abc import Iterator, Sequence
from math import isclose
from pathlib import Path
from typing import Any

from llk_agents._evaluation import folder as files
from llk_agents._evaluation.episodes import Schedule
from llk_agents._evaluation.folder import DESCRIPTION, Description, Key
from llk_agents._evaluation.results import Evaluation, Games, evaluation_of, without_moves
from llk_agents._evaluation.scoring import Line
from llk_env import LAYOUTS, LianLianKanEnv, Setup
from llk_env.toolkit import board_sets

Folder = str | os.PathLike[str]
Parts = dict[Path, Description]  # the folders of one evaluation
_ONLY_FOR_SHOW = {"masks": None, "render_mode": None, "symbols": None, "pictures": None}


def _evaluations_in(folders: Sequence[Folder]) -> list[Parts]:
    """A folder that holds no results itself stands for all that lie beneath it."""
    if not folders:
        raise ValueError("name at least one results folder")
    groups: list[Parts] = []
    for given in map(Path, folders):
        beneath = [] if (given / DESCRIPTION).exists() else sorted(given.rglob(DESCRIPTION))
        for folder in [path.parent for path in beneath] or [given]:
            description = files.read_description(folder)
            for parts in groups:
                if not files.first_difference(next(iter(parts.values())), description):
                    parts[folder] = description
                    break
            else:
                groups.append({folder: description})
    return groups


def _policies(parts: Parts) -> list[Any]:
    policies: list[Any] = []
    for folder, description in parts.items():
        policies = files.with_policies(policies, description["policies"], folder)
    return policies


def _games(parts: Parts) -> Iterator[tuple[str, Line]]:
    """Each game once, though two folders may both hold it."""
    seen = {files.key_of(policy): dict[int, bytes]() for policy in _policies(parts)}
    for folder, description in parts.items():
        for place, line in files.read_games(folder, description):
            games = seen.get((line["policy"], line.get("run")))
            moves = hashlib.sha1(repr([line.get("actions"), line["cleared"]]).encode()).digest()
            if games is not None and line["seed"] not in games:
                games[line["seed"]] = moves
                yield place, line
            elif games is not None and games[line["seed"]] != moves:
                raise ValueError(f"{place} is a game that another folder has with other moves")


def _load(parts: Parts) -> Evaluation:
    description, policies = next(iter(parts.values())), _policies(parts)
    rows: dict[Key, list[Line]] = {files.key_of(policy): [] for policy in policies}
    for _, line in _games(parts):
        rows[line["policy"], line.get("run")].append(without_moves(line))
    missing: dict[str, int] = {}
    methods: dict[str, list[Games]] = {}
    for policy, lines in zip(policies, rows.values(), strict=True):
        methods.setdefault(policy["name"], []).append(Games(policy, lines))
        if absent := description["episodes"] - len(lines):
            missing[policy["name"]] = missing.get(policy["name"], 0) + absent
    if missing:
        counts = ", ".join(f"{count:,} of {name!r}" for name, count in missing.items())
        warnings.warn(
            f"games are missing from {', '.join(map(str, parts))}: {counts}", stacklevel=4
        )
    return evaluation_of(description["env"], description["arguments"], [*methods.values()], missing)


def load_all(folders: Sequence[Folder]) -> list[Evaluation]:
    return [_load(parts) for parts in _evaluations_in(folders)]


def load_results(*folders: Folder) -> Evaluation:
    """The evaluation in results folders, whose shards and policies it joins. It plays no game.

    Games that are missing get a warning, and are counted in the result's `missing`.
    """
    first, *others = _evaluations_in(folders)
    for other in others:
        (here, one), (there, another) = next(iter(first.items())), next(iter(other.items()))
        difference = files.first_difference(another, one)
        raise ValueError(f"{there} cannot be joined with {here}: {difference}")
    return _load(first)


def verify(*folders: Folder) -> int:
    """Replays every stored game on its own board, and returns how many there were.

    A ValueError names the first game that is missing, repeated, or whose moves do not give its
    outcome. It cannot prove who chose the moves, at what cost, or a return under other wrappers
    than ours. Give all the shards of an evaluation together.
    """
    count = 0
    for parts in _evaluations_in(folders):
        (folder, description), *_ = parts.items()
        replay = _Replay(folder, description)
        played = {files.key_of(policy): set[int]() for policy in _policies(parts)}
        for place, line in _games(parts):
            number = line["seed"] - description["seed"]
            try:
                replay.check(number, line)
            except (ValueError, TypeError, KeyError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise ValueError(
                    f"{place} game {number} of {line['policy']!r}, does not agree: {cause}"
                ) from None
            played[line["policy"], line.get("run")].add(number)
        for (name, run), numbers in played.items():
            if absent := sorted(set(range(description["episodes"])) - numbers):
                which = f"{name!r}" + ("" if run is None else f", run {run},")
                raise ValueError(
                    f"{folder}: game {absent[0]} of {which} is missing, of {len(absent):,} in all"
                )
            count += len(numbers)
    return count


class _Replay:
    def __init__(self, folder: Path, description: Description) -> None:
        arguments, self._starts = (
            description["arguments"] | _ONLY_FOR_SHOW,
            description.get("starts"),
        )
        self._is_bare = not any(
            "." in name.partition("(")[0] for name in map(str, description["wrappers"])
        )
        try:
            for name, allowed in (("boards", board_sets.BOARD_SETS), ("layout", LAYOUTS)):
                if isinstance(arguments.get(name), str) and arguments[name] not in allowed:
                    raise ValueError(f"its {name} names a file")
            setup = Setup(description["env"], **arguments)
            self._schedule = Schedule.of(setup, description["episodes"], description["seed"], 0)
            if arguments.get("deal") == "solvable":
                setup, checksum = (
                    setup.replace(deal=None, levels=None),
                    files.starts_checksum(description["starts"]),
                )
            else:
                self._starts, checksum = None, files.boards_checksum(setup, self._schedule)
            if checksum != description["boards_sha256"]:
                raise ValueError("its arguments and seed give other boards than its checksum's")
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(f"{folder / DESCRIPTION} is damaged: {error}") from None
        self._env = LianLianKanEnv(preset=setup.env_id, **setup.arguments)

    def check(self, number: int, line: Line) -> None:
        env, start = self._env, self._schedule.start(number)
        _, info = env.reset(seed=start.seed, options=None if self._starts else start.options)
        if self._starts:
            _, info = env.set_state(env.get_state() | self._starts[number])
        actions, shuffles = list(line["actions"]), list(line.get("shuffles", ()))
        pairs, paid, illegal, is_over = info["pairs_left"], 0.0, 0, False
        for step, action in enumerate(actions):
            if is_over:
                raise ValueError(f"it goes on after its end, at step {step}")
            while shuffles and shuffles[0] == step:
                del shuffles[0]
                env.shuffle()
            _, reward, terminated, truncated, info = env.step(action)
            paid, illegal, is_over = (
                paid + reward,
                illegal + info["illegal"],
                terminated or truncated,
            )
        if shuffles or (self._is_bare and not is_over):
            raise ValueError("its moves stop before the game's end, or before a shuffle")
        outcome = {"board_index": start.board_index, "cleared": info["is_success"]}
        outcome |= {
            "pairs_left": info["pairs_left"],
            "cleared_share": 1 - info["pairs_left"] / pairs,
        }
        if self._is_bare:  # other wrappers may change rewards, repeat actions or end a game early
            outcome |= {"return": paid, "steps": len(actions), "illegal_moves": illegal}
        for key, value in outcome.items():
            if line[key] != value and not (
                type(value) is float and isclose(line[key], value, abs_tol=1e-9)
            ):
                raise ValueError(f"it states {key}={line[key]!r}, but its moves give {value!r}")
