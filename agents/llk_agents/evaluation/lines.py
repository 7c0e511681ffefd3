"""The fields of a game: as an `Episode` in memory, and as a line of a results folder."""

from typing import Any, NotRequired, TypedDict, get_type_hints

# As "return" is a keyword, that key cannot be declared in a class.
_Return = TypedDict("_Return", {"return": float})


class Outcome(_Return):
    """How a game went. Its "return" is the sum of its rewards."""

    cleared: bool
    steps: int
    illegal_moves: int
    pairs_left: int
    ms_per_move: float
    cleared_share: float
    """The share of the pairs that were removed."""
    seconds: float
    """The time spent in the policy. A call of `act_batch` is shared among its games."""


class _Game(Outcome):
    policy: str
    seed: int
    """`reset(seed=seed)` deals its board again; with `boards`, give `board_index` too."""
    board_index: int | None
    nodes: float | None
    """The positions that the policy made, if it counts them."""
    blunder_move: NotRequired[int | None]
    """The step that lost the game, from 1, as in `Replay.mistake.move`. It is 0 for a lost deal."""
    run: NotRequired[int]
    """Which of a method's runs played it."""


class Episode(_Game):
    """One game of one policy."""

    game: int
    """Its number in the evaluation, from 0."""


class _StoredGame(_Game):
    track: str | None
    actions: NotRequired[list[int]]  # the baselines that we ship have none
    shuffles: NotRequired[list[int]]  # the steps before which the policy spent a shuffle
    replies: NotRequired[list[str]]  # under `Text`


Line = dict[str, Any]  # with the fields of a `_StoredGame`
LINE_KEYS = _StoredGame.__annotations__.keys()
# JSON does not tell a whole float from an integer.
REQUIRED_TYPES = {
    key: kind | int if isinstance(0.0, kind) else kind
    for key, kind in get_type_hints(_StoredGame).items()
    if key in _StoredGame.__required_keys__
}
