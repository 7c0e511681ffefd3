"""Flags that several commands share."""

import argparse
import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from llk_agents import POLICIES
from llk_agents.policies.user_code import look_for_modules_in
from llk_env import DEFAULT_ID, Rewards, Rules
from llk_env.board_files.formats import LabelledBoard, read_boards
from llk_env.board_files.labels import Reading
from llk_env.core import checks
from llk_env.tasks.arguments import OPTIONS
from llk_env.tasks.grids import arguments_in, with_files_read
from llk_env.tasks.ids import arguments_of_id, full_id

POLICY_HELP = (
    f"{', '.join(POLICIES)}, NAME@N, a run's folder, an SB3 zip, file.py:name or module:name"
)

# The environment's arguments, by what they change. A command offers those that change its result.
EVERY = tuple(name for name, option in OPTIONS.items() if option.flag_type)
RULES = tuple(vars(Rules()))
REWARDS = Rewards._fields
ILLEGAL = ("on_illegal", "max_illegal")


def all_but(*names: str) -> tuple[str, ...]:
    return tuple(name for name in EVERY if name not in names)


def add_game(
    parser: argparse.ArgumentParser, names: Collection[str], seed_help: str | None = None
) -> None:
    group = parser.add_argument_group("the game")
    ids = f"such as {DEFAULT_ID}, or Gravity-8x8 for short; your own as module:ID"
    group.add_argument("--env", type=full_id, metavar="ID", help=ids)
    if seed_help:
        group.add_argument("--seed", type=int, metavar="N", help=seed_help)
    for name in names:
        option = OPTIONS[name]
        flag = f"--{name.replace('_', '-')}"
        text = option.help + ("" if option.default is None else f" ({option.default})")
        if option.flag_type is bool:
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        elif option.flag_type:
            metavar = {"int": "N", "float": "X"}.get(option.flag_type.__name__, "NAME")
            group.add_argument(flag, type=option.flag_type, metavar=metavar, help=text)
    add = parser.add_argument_group("reading a board file").add_argument
    add("--minus-one", choices=("empty", "wall"), help="what -1 means")
    add("--zero", choices=("empty", "kind"), help="what 0 means (empty)")
    add("--mark", action="append", type=_mark, metavar="MARK=WHAT", help="'*=empty', wall or kind")
    add("--headings", action=argparse.BooleanOptionalAction, help="are rows or columns numbered")
    add("--encoding", metavar="NAME", help="such as gbk (UTF-8)")


def _mark(text: str) -> tuple[str, str]:
    mark, _, meaning = text.rpartition("=")
    if not mark or meaning not in ("empty", "wall", "kind"):
        raise argparse.ArgumentTypeError(f"must be like '*=empty', =wall or =kind; got {text!r}")
    return mark, meaning


def add_pool(parser: Any) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="processes that share the work")
    parser.add_argument("--ray-address", metavar="HOST:PORT", help="use this Ray cluster instead")


def add_json(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_pictures(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pictures", metavar="DIR", help="a folder of your own tile pictures")


def add_images(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--images", type=int, nargs="?", const=48, metavar="CELL", help="add pictures (48 pixels)")
    add_pictures(parser)


def images(options: argparse.Namespace) -> dict[str, Any]:
    if options.pictures and options.images is None:
        raise ValueError("--pictures gives the tiles for --images; add that too")
    return {"image_cell": options.images, **given(options, "pictures")}


def label_and_source(text: str) -> tuple[str | None, str]:
    """Splits LABEL=SOURCE. A path with = in it, such as runs/rate=0.1, has no label."""
    label, mark, source = text.partition("=")
    paths = text, text.rpartition(":")[0], text.rpartition("@")[0], f"{text}.zip"
    is_path = any("=" in each and os.path.exists(each) for each in paths)
    return (label, source) if mark and label and source and not is_path else (None, text)


def labelled(texts: Sequence[str]) -> list[str] | dict[str, Any]:
    """Groups policies by label, as the runs of one method. With no labels, it returns a list."""
    pairs = [label_and_source(text) for text in texts]
    if not any(label for label, _ in pairs):
        return list(texts)
    runs: dict[str, list[str]] = {}
    for label, source in pairs:
        if source in runs.setdefault(label or source, []):
            raise ValueError(
                f"{source} is named twice under one label; give each a label of its own"
            )
        runs[label or source].append(source)
    return {label: sources if len(sources) > 1 else sources[0] for label, sources in runs.items()}


def env_id(options: argparse.Namespace) -> str | None:
    """Checks the id of --env, and returns it; None if it was not given."""
    if options.env is not None:
        with contextlib.suppress(OSError):
            if ":" in options.env:
                look_for_modules_in(Path.cwd())
        arguments_of_id(options.env, "--env")
    return options.env


def seed(options: argparse.Namespace) -> int:
    return checks.integer("--seed", options.seed or 0, 0)


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named flags that were used."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def reading(options: argparse.Namespace) -> Reading:
    marks = dict(options.mark) if options.mark else None
    return Reading(options.minus_one, options.zero, options.encoding, marks, options.headings)


def add_level(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--level", type=int, metavar="N", help=f"{help}, counted from 1")


def one_board(path: str, options: argparse.Namespace) -> tuple[LabelledBoard, dict[str, Any]]:
    """Reads a file's board, or the one that --level names, and the game that the file names."""
    read = read_boards(path, reading(options))
    if options.level is None and len(read.boards) > 1:
        raise ValueError(f"{path} holds {len(read.boards):,} boards; choose one with --level")
    level = checks.integer(
        "--level", 1 if options.level is None else options.level, 1, len(read.boards)
    )
    return read.boards[level - 1], arguments_in(read, path)


def env_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """The game's arguments that were given as flags."""
    arguments = given(options, *EVERY)
    if reading(options) == Reading():  # then the environment can read a file itself
        return arguments
    return with_files_read(arguments, reading(options))
