"""Works out which game a call names. Arguments come from three places, and the later wins:

    the id  <  a file of boards or layouts  <  the call

Gymnasium merges an id's arguments with the call's before we see them. So `register` keeps an id's
apart, as a dict under the key "registered".
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from llk_env.core import checks
from llk_env.core.types import EMPTY
from llk_env.core.writing import plain
from llk_env.tasks.arguments import ONLY_FOR_SHOW, checked_arguments, rules_of, with_defaults
from llk_env.tasks.grids import Boards, with_files_read
from llk_env.tasks.ids import PRESETS, arguments_of_id, bare_id
from llk_env.tasks.padding import padded_stack

NO_SETS = (
    "this game has boards of its own, which do not say how to deal more, so it has no sets such as "
    "valid. Pass other boards as boards=, or register the game with layout= in their place"
)
_DEALING = ("deal", "layout", "levels")
Arguments = dict[str, Any]


def read_arguments(env_id: str, arguments: Mapping[str, Any]) -> Arguments:
    """Checks the id's arguments and the call's, reads their files, and joins them.

    None lifts one of the id's. Where a "preset" is given, the id is only a name, and need not be
    registered.
    """
    own, asked = _layers(env_id, arguments)
    if "boards" in asked:
        is_set = isinstance(asked["boards"], str)
        if is_set and not isinstance(own.get("boards", ""), str) and "layout" not in asked:
            raise ValueError(NO_SETS)
        replaced = [*_replaced_by(asked["boards"])]
        if (
            not is_set
            and np.greater(
                _size_of(asked["boards"]), [own.get("rows", 0), own.get("cols", 0)]
            ).any()
        ):
            replaced += ["rows", "cols"]  # the size follows larger boards, as it does on our ids
        own = {name: own[name] for name in own if name not in replaced}
    given = own | asked
    for name in _replaced_by(given["boards"]) if "boards" in given else ():
        if name in given and (name != "deal" or given[name] != "shuffled"):
            raise ValueError(
                f"boards replaces dealing, so it cannot go with {name}={checks.shown(given[name])}."
                " If your id has one of the two, lift it with None"
            )
    return _with_boards_stacked(given)


def _replaced_by(boards: Any) -> tuple[str, ...]:
    """The arguments that `boards` replaces. A layout stays beside a set, as it says whose set."""
    return ("deal", "levels") if isinstance(boards, str) else _DEALING


def _layers(env_id: str, arguments: Mapping[str, Any]) -> tuple[Arguments, Arguments]:
    """Reads the id's arguments, less any that the call lifts, and the call's."""
    asked = dict(arguments)
    own = {} if asked.get("preset") else arguments_of_id(env_id)
    own |= asked.pop("registered", None) or {}
    kept = {name: own[name] for name in own if name == "preset" or asked.get(name, 0) is not None}
    return checked_arguments(with_files_read(kept)), checked_arguments(with_files_read(asked))


def _size_of(boards: Boards) -> tuple[int, ...]:
    """The rows and columns that hold every board."""
    sizes = {board.shape for board in boards} if isinstance(boards, list) else {boards.shape[1:]}
    return tuple(map(max, zip(*sizes, strict=True)))


def _with_boards_stacked(given: Arguments) -> Arguments:
    """Pads the boards to the size that `rows` and `cols` give, or else to the largest of them."""
    if isinstance(boards := given.get("boards", ""), str):
        return given
    rows, cols = _size_of(boards)
    shape = given.get("rows", rows), given.get("cols", cols)
    return given | {"boards": padded_stack(boards, shape, rules_of(with_defaults(given)))}


def spelt_out(env_id: str, arguments: Mapping[str, Any]) -> Arguments:
    """Writes a call as plain keywords of `Setup`, which need no module of the user's, and no file.

    What changes no game is left out.
    """
    own, asked = (
        {name: each for name, each in layer.items() if name not in ONLY_FOR_SHOW}
        for layer in _layers(env_id, arguments)
    )
    preset = asked.pop("preset", own.pop("preset", None))
    name = preset if bare_id(env_id) in PRESETS else bare_id(env_id)
    return plain({"env_id": name, "preset": preset, "registered": own, **asked})


def as_an_id(call: Mapping[str, Any]) -> Arguments:
    """Turns a `spelt_out` call into keywords of `Setup` that act as a registered id would.

    The call's own `boards` and `levels` are left out. Only their size stays, if they were dealt
    as the id deals, with a tile in every cell.
    """
    asked = dict(call)
    names = {name: asked.pop(name) for name in ("env_id", "preset")}
    own, boards = asked.pop("registered", {}), asked.pop("boards", "")
    asked.pop("levels", None)
    if not isinstance(boards, str) and with_defaults(names | own)["layout"] == "full":
        sizes = {np.shape(board) if np.min(board) > EMPTY else None for board in boards}
        if len(sizes) == 1 and (size := sizes.pop()):
            asked = {"rows": size[0], "cols": size[1]} | asked
    return names | {"registered": own | asked}
