"""The files of games in a results folder: JSON Lines, which may be gzipped.

A policy's entry in `results.json` gives the stem of its files' names. Each block is a file until
the last is played, and then they become one. An entry's `generation` counts how often it was
overwritten. If it says `in_any_file`, its games may also be in files of other names.
"""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from llk_agents.evaluation.folders.description import Description, check_types
from llk_agents.evaluation.lines import REQUIRED_TYPES, Line
from llk_env.core.reading import UNREADABLE, damage

Entry = dict[str, Any]
_OUR_NAME = re.compile(r"(.*-[0-9a-f]{8})(-\d+\+\d+)?\.jsonl(\.gz)?")
_LONGEST_LINE = 2**28


class Stored(NamedTuple):
    number: int
    line: Line
    place: str  # for messages


def key_of(entry: Entry) -> tuple[str, int | None]:
    return entry["name"], entry["run"]


def name_of(entry: Entry) -> str:
    """How an error message names a policy's entry."""
    return repr(entry["name"]) + ("" if entry["run"] is None else f" (run {entry['run']})")


def check_labels(entries: list[Entry], folder: Path) -> None:
    methods = {entry["name"] for entry in entries if entry["run"] is not None}
    for entry in entries:
        if entry["run"] is None and entry["name"] in methods:
            raise ValueError(
                f"{folder}: {entry['name']!r} cannot be both one policy and a method's runs; "
                "use another label"
            )


def stem_of(entry: Entry) -> str:
    name = re.sub(r"[^A-Za-z0-9@]+", "-", entry["name"])[-40:].strip("-")
    parts = [*key_of(entry), entry["generation"]] if entry.get("generation") else key_of(entry)
    return f"{name or 'policy'}-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:8]}"


def text_of(line: Line) -> bytes:
    return json.dumps(line, separators=(",", ":")).encode() + b"\n"


def files_by_stem(folder: Path) -> dict[str | None, list[Path]]:
    """The folder's files of games, by the stem of their names.

    A file with a foreign name is under None.
    """
    files: dict[str | None, list[Path]] = {}
    for path in sorted([*folder.glob("[!.]*.jsonl"), *folder.glob("[!.]*.jsonl.gz")]):
        found = _OUR_NAME.fullmatch(path.name)
        files.setdefault(found and found[1], []).append(path)
    return files


def read_games(
    folder: Path, description: Description, entry: Entry, damages: list[str]
) -> Iterator[Stored]:
    """Yields each of an entry's games once.

    A line or file that cannot be read is skipped, and a message about it is added to `damages`.
    """
    files = files_by_stem(folder)
    seen: set[int] = set()
    others = files.get(None, []) if entry.get("in_any_file") else []
    shared = list(filter(_holds_games, others))
    for path in files.get(stem_of(entry), []) + shared:
        # This is a gzipped copy of a file that is also here.
        if path.suffix == ".gz" and path.with_suffix("").exists():
            continue
        in_this_file = set[int]()
        for place, line in _lines_of(path, damages):
            number = line["seed"] - description["first_seed"]
            is_its = (line["policy"], line.get("run")) == key_of(entry)
            if not is_its and path in shared:
                continue
            game = f"game {number} of {line['policy']!r}"
            if not (is_its and 0 <= number < description["episodes"]):
                damages.append(f"{place} is damaged: {game} is no part of this evaluation")
            elif number in in_this_file:
                damages.append(f"{place} is damaged: {game} is repeated")
            # After a kill, a game may be both in its block's file and in the merged file.
            elif number not in seen:
                seen.add(number)
                yield Stored(number, line, place)
            in_this_file.add(number)


def _holds_games(path: Path) -> bool:
    damages: list[str] = []
    return next(_lines_of(path, damages), None) is not None and not damages


def _lines_of(path: Path, damages: list[str]) -> Iterator[tuple[str, Line]]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for number, text in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
                place = f"{path}, line {number},"
                try:
                    if text.strip():
                        check_types(line := json.loads(text), REQUIRED_TYPES)
                        yield place, line
                except UNREADABLE as error:
                    damages.append(damage(place, error))
    except (OSError, EOFError, zlib.error) as error:
        damages.append(damage(path, error))
