"""The games of one policy, kept in memory with their moves."""

from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from llk_agents.evaluation.lines import LINE_KEYS, Episode, Line
from llk_agents.evaluation.schedule import Schedule
from llk_env import LianLianKanEnv, Replay


class PolicyGames:
    """The games of one policy or run. `about` is its entry in a results folder."""

    def __init__(self, about: dict[str, Any], first_seed: int, blunders: bool = True) -> None:
        self.about, self.label, self._first_seed = about, about["name"], first_seed
        self._left_out = LINE_KEYS - Episode.__annotations__.keys()
        if not blunders:
            self._left_out.add("blunder_move")
        self.track: str | None = None
        # This dict and the next two are keyed by the game's number.
        self.episodes: dict[int, Episode] = {}
        self._actions: dict[int, array[int]] = {}
        self._shuffles: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return len(self.episodes)

    def has(self, line: Line) -> bool:
        return line["seed"] - self._first_seed in self.episodes

    def has_all(self, numbers: range) -> bool:
        return all(number in self.episodes for number in numbers)

    def add(self, lines: Iterable[Line]) -> None:
        for line in lines:
            number, self.track = line["seed"] - self._first_seed, line["track"]
            episode: Any = {"policy": self.label, "game": number}
            episode |= {key: line[key] for key in line if key not in self._left_out}
            self.episodes[number] = episode
            if "actions" in line:  # our shipped baselines have none
                self._actions[number] = array("i", line["actions"])
            if "shuffles" in line:
                self._shuffles[number] = line["shuffles"]

    def moves_of(self, number: int) -> Line | None:
        if number not in self._actions:
            return None
        return {"actions": list(self._actions[number]), "shuffles": self._shuffles.get(number, [])}


def replay_of(
    schedule: Schedule, game: LianLianKanEnv, number: int, moves: Line, title: str = ""
) -> Replay:
    """A stored game as a `Replay`. `game` is the schedule's `bare_game`, which this resets."""
    schedule.begin(game, number)
    shown = {"labels": game.faces["symbols"], "pictures": game.faces["pictures"], "title": title}
    shown["hidden"] = schedule.setup.task.hidden
    return Replay.of_game(game, moves["actions"], moves.get("shuffles", ()), **shown)


def with_blunders(lines: Iterable[Line], schedule: Schedule) -> Iterator[Line]:
    game = schedule.bare_game()
    for line in lines:
        if line["cleared"] or "blunder_move" in line:
            yield line | {"blunder_move": line.get("blunder_move")}
        else:
            replay = replay_of(schedule, game, line["seed"] - schedule.first_seed, line)
            yield line | {"blunder_move": replay.proof.losing_move}
