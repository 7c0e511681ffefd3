"""Replays as HTML. The script only shows what is worked out here: it knows no rule of the game."""

import functools
import hashlib
import itertools
from collections.abc import Iterable
from typing import Any

import jinja2
import numpy as np

from llk_env.core import checks
from llk_env.core.types import EMPTY, HIDDEN, Array, Cell
from llk_env.core.wording import counted
from llk_env.drawing import colours
from llk_env.drawing.pictures import pictures_by_kind
from llk_env.drawing.text import draw_grid
from llk_env.replay.endings import mistake_in_words, opening_step
from llk_env.replay.rule_words import rules_in_words
from llk_env.replay.steps import Step, path_of
from llk_env.replay.svg_tiles import face_of, set_name


@functools.cache
def templates(*packages: str) -> jinja2.Environment:
    """Loads the templates of `packages`, which may use the replay's own."""
    loaders = [jinja2.PackageLoader(each) for each in (*packages, __package__)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters["hex"] = lambda colour: "#" + bytes(colour).hex()
    environment.globals |= {"colours": colours, "data_of": data_of, "faces_of": faces_of}
    environment.globals["counted"] = counted
    return environment


def _as_text(value: Any) -> Any:
    """Makes text printable, as a label may hold control codes or bytes that were no text."""
    return checks.printable(value) if type(value) is str else value


def page_of(replay: Any) -> str:
    return templates().get_template("game.html").render(replay=replay)


def fragment_of(replay: Any) -> str:
    """Writes a replay for a notebook. One that is not trusted shows the board as text."""
    at = opening_step(replay)
    board = replay.seen(replay.steps[at].before if at < len(replay.steps) else replay.last_board)
    labels = {kind: str(kind) for kind in np.unique(board[board > EMPTY]).tolist()} | replay.labels
    lines = draw_grid(board, labels).splitlines()
    return templates().get_template("notebook.html").render(replay=replay, at=at, lines=lines)


def faces_of(replays: Iterable[Any]) -> dict[str, dict[str, Any]]:
    """Describes each sort of tile that they have, by its id in the page."""
    faces: dict[str, dict[str, Any]] = {}
    for replay in replays:
        name = set_name(replay.labels, replay.pictures)
        pictures = pictures_by_kind(replay.pictures, replay.labels)
        for kind in np.unique(replay.board[replay.board > EMPTY]).tolist():
            if f"{name}-{kind}" not in faces:
                faces[f"{name}-{kind}"] = face_of(kind, replay.labels.get(kind), pictures.get(kind))
    return faces


def data_of(replay: Any) -> dict[str, Any]:
    """Describes a replay for the script.

    Cells are numbered row by row. Paths are [row, col, row, col, ...], and may use the ring.
    """
    data = {
        "title": replay.title,
        "rules": rules_in_words(replay.rules, replay.shuffles, replay.hidden),
        "outcome": replay.outcome,
        "verdict": replay.verdict,
        "opens_at": opening_step(replay),
        "shape": replay.board.shape,
        "faces": set_name(replay.labels, replay.pictures),
        "labels": replay.labels,
        "board": replay.board.ravel().tolist(),
        "steps": [_step_data(step) for step in replay.steps],
    }
    if replay.hidden:
        boards = [replay.board, *(step.after for step in replay.steps)]
        down = [replay.seen(board) == HIDDEN for board in boards]
        changes = (one != other for one, other in itertools.pairwise([False, *down]))
        data["turned"] = [np.flatnonzero(change).tolist() for change in changes]
    if (mistake := replay.mistake) and mistake.move:
        board = replay.steps[mistake.move - 1].before
        better = [_flat(path_of(board, pair, replay.rules)) for pair in mistake.better]
        data["mistake"] = {
            "at": mistake.move - 1,
            "better": better,
            "words": mistake_in_words(replay),
        }
    # The address names the game, so that a page that is written anew does not keep its place.
    game = repr([data["shape"], data["board"], data["steps"], data["rules"]])
    return data | {"id": hashlib.sha256(game.encode()).hexdigest()[:6]}


def _step_data(step: Step) -> dict[str, Any]:
    data = {
        "path": _flat(step.path),
        "falls": [] if step.shuffled else _falls(step.origins),
        "refused": [] if step.is_legal else _flat(step.pair or ()),
        "board": step.after.ravel().tolist() if step.shuffled else [],
        "note": step.note,
        "afterwards": _why_shuffled(step) if step.shuffled else "",
        "between": step.number is None,
    }
    return {key: value for key, value in data.items() if value}


def _why_shuffled(step: Step) -> str:
    cause = "The policy spent a shuffle" if step.number is None else "No pair was legal"
    return f"{cause}, so the tiles have just been shuffled."


def _falls(origins: Array) -> list[int]:
    """Lists the tiles that moved, as [from, to, from, to, ...]."""
    sources = origins.ravel()
    targets = np.flatnonzero((sources >= 0) & (sources != np.arange(sources.size)))
    return np.stack([sources[targets], targets], axis=1).ravel().tolist()


def _flat(cells: Iterable[Cell]) -> list[int]:
    return [int(number) for cell in cells for number in cell]
