"""Writing to a results folder: which stored games may be kept, and how new ones replace them."""

import contextlib
import copy
from collections.abc import Iterator, Sequence
from pathlib import Path

from llk_agents.evaluation.folders.description import (
    DESCRIPTION,
    Description,
    first_difference,
    read_description,
    write_description,
)
from llk_agents.evaluation.folders.game_files import (
    Entry,
    check_labels,
    files_by_stem,
    key_of,
    name_of,
    read_games,
    stem_of,
    text_of,
)
from llk_agents.evaluation.games import PolicyGames
from llk_agents.evaluation.labels import Labelled
from llk_agents.evaluation.player import Line
from llk_agents.evaluation.schedule import BLOCK
from llk_env.core.writing import locked, whole_file, write_whole

_LOCK = ".lock"
_OVERWRITE = "--overwrite (in Python, overwrite=True) to play it anew"
_NOT_THE_SAME = f", so they cannot be resumed. Use another label, or {_OVERWRITE}"
_EITHER = f"Use --resume (resume=True) if it is the same policy, or {_OVERWRITE}"


class ResultsFolder:
    """New games that will overwrite a policy's are listed under "replacements" until whole."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise ValueError(f"{path} is a file, not a folder")
        self._path = path

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Shards may share a folder."""
        self._path.mkdir(parents=True, exist_ok=True)
        with locked(self._path / _LOCK):
            yield

    def enter(
        self,
        description: Description,
        played: Sequence[PolicyGames],
        runs: Sequence[Labelled],
        resume: bool,
        overwrite: bool,
    ) -> None:
        """Enters the policies, or refuses and changes nothing. Each `about` becomes its entry."""

        def planned() -> tuple[Description, list[Entry]]:
            new = self._stored(description)
            entries = [
                self._enter(new, games.about, run.source.is_ours, resume, overwrite)
                for games, run in zip(played, runs, strict=True)
            ]
            return new, entries

        planned()  # first without the lock, which is a file too
        with self._turn():
            before = self._stored(description)
            self._description, entries = planned()
            if self._description != before or not (self._path / DESCRIPTION).exists():
                write_description(self._path, self._description)
            self._delete_dropped(before, self._description)
        for games, entry in zip(played, entries, strict=True):
            games.about = entry
            self.finish(entry, only_if_needed=True)  # in case a kill came just before it

    def _stored(self, description: Description) -> Description:
        path = self._path
        if not (path / DESCRIPTION).exists():
            if any(files_by_stem(path)):
                raise ValueError(f"{path} has games, but no {DESCRIPTION}; choose another folder")
            return description | {"policies": [], "replacements": []}
        stored = read_description(path)
        if difference := first_difference(stored, description):
            raise ValueError(f"{path} holds another evaluation: {difference}. Use another folder")
        return stored

    def _enter(
        self, description: Description, about: Entry, is_ours: bool, resume: bool, overwrite: bool
    ) -> Entry:
        """Changes the description's lists, and returns the entry that the games go to."""
        policies, replacements = description["policies"], description["replacements"]
        check_labels([*policies, about], self._path)
        old, pending = _find(policies, about), _find(replacements, about)
        if old is None:
            policies.append(entry := about | {"generation": 0})
            return entry
        latest = pending or old
        is_empty = not any(read_games(self._path, description, old, []))
        if not overwrite and not is_empty:
            self._check_is_same(latest, about, is_ours, resume)
            return latest
        if is_empty and not overwrite and about.items() <= latest.items():
            return latest  # another shard may be playing it
        entry = about | {"generation": latest.get("generation", 0) + 1}
        if pending:
            replacements.remove(pending)
        if is_empty:
            policies[policies.index(old)] = entry
        else:
            replacements.append(entry)
        return entry

    def _check_is_same(self, stored: Entry, about: Entry, is_ours: bool, resume: bool) -> None:
        held = f"{self._path} already has games of {name_of(about)}"
        if stored.get("policy") != about.get("policy"):
            raise ValueError(f"{held}, which was another policy{_NOT_THE_SAME}")
        if "policy" in about and stored.get("sha256") != about["sha256"]:
            raise ValueError(f"{held}, whose file or weights have changed since{_NOT_THE_SAME}")
        if not resume and not is_ours:
            raise ValueError(f"{held}, and cannot tell whether it has changed. {_EITHER}")
        if not resume and stored.get("release") != about["release"]:
            held += f" from llk-env {stored.get('release')}"
            raise ValueError(f"{held}, which may have played otherwise. {_EITHER}")

    def lines_of(self, entry: Entry, blocks: range) -> Iterator[Line]:
        with self._turn():
            for stored in read_games(self._path, self._description, entry, []):
                if stored.number // BLOCK in blocks:
                    yield stored.line

    def add(self, entry: Entry, lines: list[Line]) -> None:
        if lines:
            name = f"{stem_of(entry)}-{lines[0]['seed']:07}+{len(lines)}.jsonl"
            write_whole(self._path / name, b"".join(map(text_of, lines)))

    def finish(self, entry: Entry, only_if_needed: bool = False) -> None:
        """Once all its games are there, they become one file, and replace any earlier ones."""
        with self._turn():
            before = read_description(self._path)
            stem = stem_of(entry)
            files = files_by_stem(self._path).get(stem, [])
            target = self._path / f"{stem}.jsonl"
            is_pending = entry in before["replacements"]
            damages: list[str] = []
            games = read_games(self._path, before, entry, damages)
            texts = {each.number: text_of(each.line) for each in games}
            is_tidy = not (is_pending or damages or any("+" in path.name for path in files))
            if len(texts) < before["episodes"] or (only_if_needed and is_tidy):
                return
            with whole_file(target) as file:
                file.writelines(texts[number] for number in sorted(texts))
            after = copy.deepcopy(before)
            if is_pending:
                after["replacements"].remove(entry)
            for place, each in enumerate(before["policies"]):
                if each == entry or (is_pending and key_of(each) == key_of(entry)):
                    after["policies"][place] = {"generation": 0} | entry
            if after != before:
                write_description(self._path, after)
            for path in set(files) - {target}:
                path.unlink()
            self._delete_dropped(before, after)

    def _delete_dropped(self, before: Description, after: Description) -> None:
        """The files of the entries that are gone."""
        files = files_by_stem(self._path)
        for stem in _stems(before) - _stems(after):
            for path in files.get(stem, []):
                path.unlink()


def _stems(description: Description) -> set[str]:
    return {stem_of(each) for each in description["policies"] + description["replacements"]}


def _find(entries: list[Entry], about: Entry) -> Entry | None:
    return next((each for each in entries if key_of(each) == key_of(about)), None)
