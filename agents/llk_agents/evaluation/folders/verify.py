"""Replays stored games, and checks all that follows from their moves."""

from math import isclose
from typing import Any

from llk_agents.evaluation.folders.description import (
    DESCRIPTION,
    boards_checksum,
    schedule_of,
    task_of,
)
from llk_agents.evaluation.folders.game_files import Entry, name_of
from llk_agents.evaluation.folders.loading import REMEDY, Folder, Shards, evaluations_in
from llk_agents.evaluation.games import replay_of
from llk_agents.evaluation.lines import LINE_KEYS, Line
from llk_agents.evaluation.wrapping import are_all_ours
from llk_agents.networks.catalog import SHIPPED_TRACKS
from llk_agents.policies.scripted import SCRIPTED
from llk_agents.tracks import ALWAYS_LOOKED_AT, NO_LOOKAHEAD, ONE_MOVE, SEARCH, TRACKS
from llk_env.core.reading import cause_of
from llk_env.prompts.narration import judge

_WRAPPED = "under wrappers that are not ours"


class Verified(int):
    """The number of games that were replayed."""

    unchecked: list[str]
    """The claims that replaying the moves cannot check, such as who chose them."""


def verify(*folders: Folder) -> Verified:
    """Replays every stored game on its own board, and returns how many there were.

    A ValueError names the first game that is missing, repeated or damaged, or that states
    something other than its moves give. The result's `unchecked` lists what moves cannot show.
    Give all the shards of an evaluation together.
    """
    count, unchecked = 0, ["who chose the moves, and how long that took"]
    for shards in evaluations_in(folders):
        checker = _Checker(shards)
        count += sum(map(checker.check_policy, shards.entries()))
        unchecked += checker.unchecked
    verified = Verified(count)
    verified.unchecked = list(dict.fromkeys(unchecked))
    return verified


class _Checker:
    def __init__(self, shards: Shards) -> None:
        description, self._shards = shards.description, shards
        self.unchecked: list[str] = []
        self._schedule = schedule_of(description, shards.folder)
        self._task = self._schedule.setup.task
        self._game = self._schedule.bare_game()
        for folder, each in shards.parts.items():
            if each.get("task") != task_of(self._schedule.setup):
                raise ValueError(
                    f"{folder / DESCRIPTION} is damaged: its task and arguments differ"
                )
        if boards_checksum(self._schedule) != description["boards_sha256"]:
            raise ValueError(
                f"{shards.folder / DESCRIPTION} is damaged: its arguments and seed give other "
                "boards than its checksum's"
            )
        if self._schedule.states and (name := self._schedule.setup.set_name):
            self._skip(f"that the boards stored with the games are this game's {name!r} set")
        if self._task.hidden:
            self._skip("that no policy saw a hidden tile")

    def _skip(self, what: str) -> None:
        if what not in self.unchecked:
            self.unchecked.append(what)

    def check_policy(self, entry: Entry) -> int:
        """Checks every game of one policy, and returns how many there are."""
        name = entry["name"]
        played: set[int] = set()
        self._entry = entry
        wrappers = list(map(str, entry["wrappers"]))
        self._text = next((each for each in wrappers if each.startswith("Text(")), "")
        # Wrappers other than ours may change rewards, repeat actions or end a game early.
        self._is_bare = are_all_ours(wrappers)
        if not self._is_bare:
            self._skip(f"each return, number of steps and count of illegal moves, {_WRAPPED}")
        self._track = _known_track(entry)
        self._is_ours = "trained_on" in entry or self._track is not None
        if self._track is None:
            self._skip(f"the track of {name!r}")
        for number, line, place in self._shards.games_of(entry):
            if not played and self._track is None and line["track"] in TRACKS:
                # An unknown track must at least be the same in all the policy's games.
                self._track = line["track"]
            try:
                self._check_game(number, line)
            except (ValueError, TypeError, KeyError) as error:
                game = f"{place} game {number} of {name!r}"
                raise ValueError(f"{game}, does not agree: {cause_of(error)}") from None
            played.add(number)
        if damages := self._shards.damages:
            raise ValueError(f"{damages[0]}. Those games are lost. {REMEDY}")
        if absent := sorted(set(range(self._schedule.episodes)) - played):
            raise ValueError(
                f"{self._shards.folder}: game {absent[0]} of {name_of(entry)} is missing, "
                f"of {len(absent):,} in all. {REMEDY}"
            )
        return len(played)

    def _check_game(self, number: int, line: Line) -> None:
        if unknown := line.keys() - LINE_KEYS:
            raise ValueError(f"it states {min(unknown)}, which no game has")
        derived = self._played_again(number, line) | {"track": self._track}
        derived["ms_per_move"] = 1000 * line["seconds"] / max(line["steps"], 1)
        if line.get("blunder_move") is not None:
            proof = replay_of(self._schedule, self._game, number, line).proof
            if proof.losing_move is None and proof.first_lost is not None:
                self._skip("a blunder_move that the solver could not decide")
            else:
                derived["blunder_move"] = proof.losing_move
        for key, value in derived.items():
            rounding = 2e-6 if key == "ms_per_move" else 1e-9
            is_close = type(value) is float and isclose(line[key], value, abs_tol=rounding)
            if line[key] != value and not is_close:
                raise ValueError(f"it states {key}={line[key]!r}, but its moves give {value!r}")

    def _played_again(self, number: int, line: Line) -> dict[str, Any]:
        """Plays a stored game's moves again, and returns the fields that follow from them."""
        game = self._game
        actions = list(line["actions"])
        shuffles = list(line.get("shuffles", ()))
        self._schedule.begin(game, number)
        board, info = game.observe()
        limit = self._schedule.setup.arguments.get("max_episode_steps")
        pairs, paid, illegal, is_over = info["pairs_left"], 0.0, 0, False
        choices = []
        replies = self._replies_of(line)
        for step, action in enumerate(actions):
            if is_over:
                raise ValueError(f"it goes on after its end, at step {step}")
            while shuffles and shuffles[0] == step:
                del shuffles[0]
                board, info = game.shuffle()
            if replies and self._action_in(replies[step], board) != action:
                raise ValueError(f"the reply at step {step + 1} does not name the move played")
            if self._track == ONE_MOVE:
                choices.append(len(game.legal_actions()))
            board, reward, terminated, truncated, info = game.step(action)
            paid, illegal = paid + reward, illegal + info["illegal"]
            is_over = terminated or truncated or step + 1 == limit
        if shuffles or (self._is_bare and not is_over):
            raise ValueError("its moves stop before the game's end, or before a shuffle")
        derived = {
            "board_index": self._schedule.board_index(number),
            "cleared": info["is_success"],
            "pairs_left": info["pairs_left"],
            "cleared_share": 1 - info["pairs_left"] / pairs,
        }
        if self._is_bare:
            derived |= {"return": paid, "steps": len(actions), "illegal_moves": illegal}
        return derived | self._nodes_of(line, choices)

    def _nodes_of(self, line: Line, choices: list[int]) -> dict[str, Any]:
        """The nodes that a game must state, where they can be known.

        Our policies make no node if they do not look ahead, and one for each legal pair if they
        look one move ahead.
        """
        if self._is_ours and self._track == NO_LOOKAHEAD:
            return {"nodes": 0} if line["nodes"] else {}
        is_plain_game = self._is_bare and not self._task.hidden
        is_counted = self._is_ours and self._track == ONE_MOVE and is_plain_game
        if is_counted and (line["nodes"] == sum(choices) or max(choices) <= ALWAYS_LOOKED_AT):
            return {"nodes": sum(choices)}
        if line["nodes"] is not None or self._is_ours:
            self._skip(f"the nodes of {self._entry['name']!r}")
        if (line["nodes"] or 0) < 0 or line["seconds"] < 0:
            raise ValueError("it states a cost below 0")
        return {}

    def _replies_of(self, line: Line) -> list[str]:
        """The replies that can be checked against the moves."""
        if not self._is_bare or self._entry.get("replies_by_another_rule"):
            if "replies" in line:
                self._skip(
                    f"the replies {_WRAPPED}, or that were read by another rule than today's"
                )
            return []
        expected = len(line["actions"]) if self._text else 0
        if len(replies := list(line.get("replies", ()))) != expected:
            raise ValueError(f"it has {len(replies)} replies, where its moves need {expected}")
        return replies

    def _action_in(self, reply: str, board: Any) -> int:
        strict, thinking = "strict=True" in self._text, "thinking=True" in self._text
        return judge(reply, board, self._task, strict, thinking).action


def _known_track(entry: Entry) -> str | None:
    """The track of a built-in policy, or of a search with a run's network.

    For others it is None.
    """
    name, at, _ = str(entry.get("policy")).partition("@")
    if "trained_on" in entry:
        return SEARCH if at or name == "search" else SHIPPED_TRACKS.get(name)
    return SCRIPTED[name].track if name in SCRIPTED and entry.get("sha256") is None else None
