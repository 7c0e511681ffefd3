"""Reads results folders back, and joins their shards and policies. It plays no game."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from llk_agents.evaluation.folders.description import (
    DESCRIPTION,
    Description,
    first_difference,
    read_description,
    schedule_of,
)
from llk_agents.evaluation.folders.game_files import (
    Entry,
    Stored,
    check_labels,
    files_by_stem,
    key_of,
    read_games,
)
from llk_agents.evaluation.games import PolicyGames
from llk_agents.evaluation.results import Evaluation
from llk_env.core.reading import damage

Folder = str | os.PathLike[str]
REMEDY = "To play them, run the same evaluation again with --resume (in Python, resume=True)"


class Shards:
    """The folders of one evaluation."""

    def __init__(self, folder: Path, description: Description) -> None:
        self.folder, self.description, self.parts = folder, description, {folder: description}
        self.damages: list[str] = []

    def entries(self) -> list[Entry]:
        """The entries of all the folders' policies. It raises if two policies share a label."""
        joined: dict[tuple[str, int | None], Entry] = {}
        for folder, description in self.parts.items():
            for entry in description["policies"]:
                other = joined.setdefault(key_of(entry), entry)
                name = entry["name"]
                for key in ("sha256", "policy", "release", "wrappers"):
                    if other.get(key) != entry.get(key):
                        raise ValueError(
                            f"{folder} has games of another policy named {name!r}: its {key} "
                            "differs. Report these folders one by one"
                        )
            check_labels(list(joined.values()), folder)
        return list(joined.values())

    def games_of(self, entry: Entry) -> Iterator[Stored]:
        """Yields each of an entry's games once, even if two folders both hold it."""
        moves: dict[int, int] = {}
        for folder, description in self.parts.items():
            for own in (each for each in description["policies"] if key_of(each) == key_of(entry)):
                for stored in read_games(folder, description, own, self.damages):
                    digest = hash(repr([stored.line.get("actions"), stored.line["cleared"]]))
                    if stored.number not in moves:
                        moves[stored.number] = digest
                        yield stored
                    elif moves[stored.number] != digest:
                        raise ValueError(
                            f"{stored.place} is a game that another folder has with other moves"
                        )

    def load(self) -> Evaluation:
        schedule = schedule_of(self.description, self.folder)
        played = [PolicyGames(entry, schedule.first_seed) for entry in self.entries()]
        missing: dict[str, int] = {}
        for games in played:
            try:
                games.add(stored.line for stored in self.games_of(games.about))
            except (TypeError, OverflowError) as error:
                raise ValueError(damage(f"{self.folder}: {games.label!r}", error)) from None
            if absent := schedule.episodes - len(games):
                missing[games.label] = missing.get(games.label, 0) + absent
        for warning in self._warnings(missing):
            warnings.warn(warning, stacklevel=3)
        return Evaluation.of(schedule, played, missing)

    def _warnings(self, missing: dict[str, int]) -> Iterator[str]:
        yield from self.damages[:1]
        if missing:
            counts = ", ".join(f"{count:,} of {name!r}" for name, count in missing.items())
            yield f"games are missing from {', '.join(map(str, self.parts))}: {counts}. {REMEDY}"
        for folder, description in self.parts.items():
            for entry in description["replacements"]:
                yield (
                    f"{folder} still has the old games of {entry['name']!r}, "
                    f"as the new ones are unfinished. {REMEDY}"
                )


def _is_ours(folder: Path) -> bool:
    """Whether a folder's `results.json` is ours, since other programs use that name too.

    It does not parse the file, so that a damaged one of ours is still recognised.
    """
    path = folder / DESCRIPTION
    return path.is_file() and (any(files_by_stem(folder)) or b"boards_sha256" in path.read_bytes())


def evaluations_in(folders: Sequence[Folder]) -> list[Shards]:
    """The evaluations in some folders.

    If a folder holds no results, its subfolders are searched.
    """
    if not folders:
        raise ValueError("name at least one results folder")
    found: list[Shards] = []
    for given in map(Path, folders):
        paths = [given / DESCRIPTION] if _is_ours(given) else sorted(given.rglob(DESCRIPTION))
        ours = [path.parent for path in paths if _is_ours(path.parent)]
        for folder in ours or [given]:
            description = read_description(folder)
            alike = [each for each in found if not first_difference(each.description, description)]
            if alike:
                alike[0].parts[folder] = description
            else:
                found.append(Shards(folder, description))
    return found


def load_results(*folders: Folder) -> Evaluation:
    """Reads an evaluation from one or more results folders, and joins their shards and policies.

    It plays no game. If games are missing it warns, and counts them in the result's `missing`.
    """
    first, *others = evaluations_in(folders)
    if others:
        difference = first_difference(others[0].description, first.description)
        raise ValueError(f"{others[0].folder} cannot be joined with {first.folder}: {difference}")
    return first.load()
