"""Writing to a results folder: which stored games may be kept, and how new ones replace them."""

import contextlib
import copy
import uuid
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
from llk_agents.evaluation.lines import Line
from llk_agents.evaluation.schedule import BLOCK
from llk_env.core.writing import locked, patiently, whole_file, write_whole

_LOCK = ".lock"
_OVERWRITE = "--overwrite (in Python, overwrite=True) to play it anew"
_NOT_THE_SAME = f", so they cannot be resumed. Use another label, or {_OVERWRITE}"
_EITHER = f"Use --resume (resume=True) if it is the same policy, or {_OVERWRITE}"


class ResultsFolder:
    """A folder that is being played into. Several processes may share it.

    New games that will overwrite old ones are listed under "replacements" until they are complete.
    While a process plays an entry it holds a lock, so that no other takes the entry for unused.
    """

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise ValueError(f"{path} is a file, not a folder")
        self._path = path
        self._held = contextlib.ExitStack()

    def close(self) -> None:
        self._held.close()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        self._path.mkdir(parents=True, exist_ok=True)
        with locked(self._path / _LOCK):
            yield

    def _hold(self, entry: Entry) -> None:
        path = self._path / f".playing-{stem_of(entry)}-{uuid.uuid4().hex}"
        self._held.callback(_remove_lock, path)
        self._held.enter_context(locked(path))

    def _is_being_played(self, entry: Entry) -> bool:
        for path in self._path.glob(f".playing-{stem_of(entry)}-*"):
            try:
                with locked(path, wait=False):
                    pass
            except TimeoutError:
                return True
            _remove_lock(path)  # the process that held this lock was killed
        return False

    def enter(
        self,
        description: Description,
        played: Sequence[PolicyGames],
        runs: Sequence[Labelled],
        resume: bool,
        overwrite: bool,
    ) -> None:
        """Adds the policies to the folder's description, or raises and changes nothing.

        Afterwards each policy's `about` is its entry in the folder.
        """

        def planned() -> tuple[Description, list[Entry]]:
            new = self._stored(description)
            if overwrite:
                return new, self._overwrite(new, [games.about for games in played], runs)
            return new, [
                self._enter(new, games.about, run.source.is_ours, resume)
                for games, run in zip(played, runs, strict=True)
            ]

        if not (self._path / _LOCK).exists():
            planned()  # so that a refusal does not even leave the lock's file behind
        with self._turn():
            before = self._stored(description)
            self._description, entries = planned()
            if self._description != before or not (self._path / DESCRIPTION).exists():
                write_description(self._path, self._description)
            self._delete_dropped(before, self._description)
            for entry in entries:
                self._hold(entry)
        for games, entry in zip(played, entries, strict=True):
            games.about = entry
            # An earlier process may have been killed just before this step.
            self.finish(entry, only_if_needed=True)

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

    def _has_games(self, description: Description, entry: Entry) -> bool:
        return any(read_games(self._path, description, entry, []))

    def _enter(self, description: Description, about: Entry, is_ours: bool, resume: bool) -> Entry:
        """Changes the description's lists, and returns the entry that the games go to."""
        policies = description["policies"]
        old, pending = _find(policies, about), _find(description["replacements"], about)
        if (latest := pending or old) is None:
            check_labels([*policies, *description["replacements"], about], self._path)
            policies.append(entry := about | {"generation": 0})
            return entry
        if pending or self._has_games(description, latest):
            self._check_is_same(latest, about, is_ours, resume)
        elif self._is_being_played(latest):
            # Shards that start together need no `resume`, if a checksum shows them to be alike.
            self._check_is_same(latest, about, is_ours or bool(about["sha256"]), resume)
        else:  # the stored entry has no games, since its policy failed in its first block
            place = policies.index(latest)
            latest = policies[place] = about | {"generation": latest["generation"]}
        return latest

    def _overwrite(
        self, description: Description, abouts: list[Entry], runs: Sequence[Labelled]
    ) -> list[Entry]:
        """Adds the entries that will replace old ones.

        A new entry replaces all the runs of its label, unless it was given alone with its seed.
        """
        policies, replacements = description["policies"], description["replacements"]
        stored, entries = [*policies, *replacements], []
        for about, run in zip(abouts, runs, strict=True):
            entry = about | {"replaces_label": not run.is_one_of_more}
            doomed = [each for each in stored if _replaces(entry, each)]
            check_labels([*(each for each in stored if each not in doomed), about], self._path)
            if any(map(self._is_being_played, doomed)):
                raise ValueError(f"another process is playing {about['name']!r} into {self._path}")
            replacements[:] = [each for each in replacements if each not in doomed]
            entry["generation"] = max((each["generation"] + 1 for each in doomed), default=0)
            if any(each in policies for each in doomed):
                replacements.append(entry)
            else:
                policies.append(entry := _settled(entry))
            entries.append(entry)
        return entries

    def _check_is_same(self, stored: Entry, about: Entry, is_ours: bool, resume: bool) -> None:
        held = f"{self._path} already has games of {name_of(about)}"
        if stored["wrappers"] != about["wrappers"]:
            wrappers = ", ".join(stored["wrappers"]) or "no wrapper"
            raise ValueError(f"{held}, which were played under {wrappers}{_NOT_THE_SAME}")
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
        """If all of an entry's games are there, merges them into one file and drops any that they
        replace.
        """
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
                self._replace_if_complete(after, entry)
            elif entry in before["policies"]:
                after["policies"][before["policies"].index(entry)] = _settled(entry)
            if after != before:
                write_description(self._path, after)
            for path in set(files) - {target}:
                patiently(path.unlink)
            self._delete_dropped(before, after)

    def _replace_if_complete(self, description: Description, entry: Entry) -> None:
        """Replaces a label's old runs once all its new ones are complete, so no mean mixes them."""
        policies, replacements = description["policies"], description["replacements"]
        new = [each for each in replacements if _replaces(entry, each)]
        if all((self._path / f"{stem_of(each)}.jsonl").exists() for each in new):
            old = [place for place, each in enumerate(policies) if _replaces(entry, each)]
            kept = [each for place, each in enumerate(policies) if place not in old]
            first = min(old, default=len(kept))
            policies[:] = [*kept[:first], *map(_settled, new), *kept[first:]]
            replacements[:] = [each for each in replacements if each not in new]

    def _delete_dropped(self, before: Description, after: Description) -> None:
        """Deletes the files of the entries that are gone."""
        files = files_by_stem(self._path)
        for stem in _stems(before) - _stems(after):
            for path in files.get(stem, []):
                patiently(path.unlink)


def _replaces(new: Entry, old: Entry) -> bool:
    return bool(
        new["name"] == old["name"] and (new.get("replaces_label") or new["run"] == old["run"])
    )


def _settled(entry: Entry) -> Entry:
    return {
        key: value for key, value in entry.items() if key not in ("replaces_label", "in_any_file")
    }


def _remove_lock(path: Path) -> None:
    with contextlib.suppress(OSError):  # Windows keeps a file that is open
        path.unlink()


def _stems(description: Description) -> set[str]:
    return {stem_of(each) for each in description["policies"] + description["replacements"]}


def _find(entries: list[Entry], about: Entry) -> Entry | None:
    return next((each for each in entries if key_of(each) == key_of(about)), None)
