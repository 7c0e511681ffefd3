"""Flags that several commands share."""

import argparse
import os
import re
from pathlib import Path
from typing import Any

from llk_agents import POLICIES
from llk_env import DEFAULT_ID, ENV_IDS, HIDDEN_IDS, SUITE_IDS, Rules
from llk_env.toolkit import checked_id, checks
from llk_env.toolkit.command import FILE_ARGUMENTS, OPTIONS, Reading

POLICY_HELP = (
    f"{', '.join(POLICIES)}, search@N, a run's folder, package.module:name or file.py:name"
)

_RULES = tuple(vars(Rules()))
_FLAGS = tuple(name for name, option in OPTIONS.items() if option.flag_type)


def add_environment(parser: argparse.ArgumentParser, rules_only: bool = False) -> None:
    group = parser.add_argument_group("rules" if rules_only else "environment")
    group.add_argument("--env", metavar="ID", help=f"{', '.join(ENV_IDS + HIDDEN_IDS)} (the first)")
    if not rules_only:
        group.add_argument("--seed", type=int, metavar="N", help="for deals and policies")
    for name in _RULES if rules_only else _FLAGS:
        option, flag = OPTIONS[name], f"--{name.replace('_', '-')}"
        text = option.help + ("" if option.default is None else f" ({option.default})")
        if option.flag_type is bool:
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        elif option.flag_type:
            metavar = {"int": "N", "float": "X"}.get(option.flag_type.__name__, "NAME")
            group.add_argument(flag, type=option.flag_type, metavar=metavar, help=text)
    files = parser.add_argument_group("reading files")
    files.add_argument("--minus-one", choices=("empty", "wall"), help="what -1 means in a file")
    files.add_argument("--zero", choices=("empty", "kind"), help="what 0 means in a file (empty)")
    files.add_argument("--encoding", metavar="NAME", help="such as big5; by default it is detected")


def add_ids(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--env", action="append", metavar="ID", help="repeatable")


def env_ids(options: argparse.Namespace, default: tuple[str, ...] = SUITE_IDS) -> list[str]:
    return [checked_id("--env", each) for each in options.env or default]


def add_pool(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="processes that share the work")
    parser.add_argument("--ray-address", metavar="HOST:PORT", help="use this Ray cluster instead")


def add_storing(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="keep every game; a second run plays only the rest")
    add("--shard", type=_shard, metavar="I/N", help="play only part I of N, from 0")
    add("--device", metavar="NAME", help="for our networks: cpu (the default), cuda, ...")
    add_pool(parser)


def storing(options: argparse.Namespace) -> dict[str, Any]:
    return given(options, "out", "shard", "device", "workers", "ray_address")


def _shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)):
        raise argparse.ArgumentTypeError(f"must be like 0/4, got {text!r}")
    return int(match[1]), int(match[2])


def add_json(parser: argparse.ArgumentParser) -> None:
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
    return {"image_cell": options.images, "pictures": options.pictures}


def env_id(options: argparse.Namespace) -> str:
    return checked_id("--env", options.env or DEFAULT_ID)


def seed(options: argparse.Namespace) -> int:
    return checks.integer("--seed", options.seed or 0, 0)


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named flags that were used."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def reading(options: argparse.Namespace) -> Reading:
    return Reading(options.minus_one, options.zero, options.encoding)


def env_arguments(options: argparse.Namespace) -> dict[str, Any]:
    arguments = given(options, *_FLAGS)
    # The environment reads a file itself, unless flags say how.
    for name, names, read in FILE_ARGUMENTS:
        source = arguments.get(name)
        if source and source not in names and any(reading(options)) and os.path.exists(source):
            arguments[name] = read(source, reading(options))
    return arguments
