"""Keeps the features of the boards that PPO acted on until it learns from them.

They do not depend on the weights, and take several times longer to make than to copy.
"""

import numpy as np

from llk_agents.networks.features.tiles import CONTEXT_BAGS, PairBags, TileBags
from llk_env.core.types import Array
from llk_env.kernels.jit import helper, kernel
from llk_env.kernels.primitives import start_of, widened

_MOST_ITEMS = 2**26  # under 256 MiB; the boards after that are described again


class FeatureMemo:
    def __init__(self) -> None:
        empty = [np.zeros(1, np.int32) for _ in TileBags._fields + PairBags._fields]
        self._bags = _split([np.zeros(1, np.int16), *empty[1:]])
        self.forget()

    def forget(self) -> None:
        self._places: dict[bytes, int] = {}
        self._count = 0

    def recall(self, keys: list[bytes], tiles: TileBags, pairs: PairBags) -> bool:
        """Fills the bags, if it has every one of those boards."""
        try:
            places = np.array([self._places[key] for key in keys], np.int64)
        except KeyError:
            return False
        _append_boards(*self._bags, places, tiles, pairs, 0)
        return True

    def keep(self, keys: list[bytes], tiles: TileBags, pairs: PairBags) -> None:
        needed = np.add(_lengths(*self._bags, self._count), _lengths(tiles, pairs, len(keys)))
        if needed.sum() > _MOST_ITEMS:
            return
        self._bags = _split(list(map(_with_room, self._bags[0] + self._bags[1], needed)))
        _append_boards(tiles, pairs, np.arange(len(keys)), *self._bags, self._count)
        self._places.update(zip(keys, range(self._count, self._count + len(keys)), strict=True))
        self._count += len(keys)


def keys_of(boards: Array, actions: Array) -> list[bytes]:
    """Each board with its actions, however far those are padded with -1."""
    rows = np.hstack([boards.reshape(len(boards), -1), actions.astype("<i4").view(np.int8)])
    data, size = rows.tobytes(), rows.shape[1]
    return [data[at : at + size].rstrip(b"\xff") for at in range(0, len(data), size)]


def _split(arrays: list[Array]) -> tuple[TileBags, PairBags]:
    return TileBags(*arrays[: len(TileBags._fields)]), PairBags(*arrays[len(TileBags._fields) :])


def _with_room(array: Array, length: int) -> Array:
    if length <= len(array):
        return array
    larger = np.empty(2 * length, array.dtype)
    larger[: len(array)] = array
    return larger


def _lengths(tiles: TileBags, pairs: PairBags, boards: int) -> list[int]:
    """How much of each array the first so many boards fill."""
    groups, moves = tiles.board_offsets[boards], pairs.board_offsets[boards]
    count, contexts = tiles.group_offsets[groups], moves * CONTEXT_BAGS
    return [
        *(tiles.offsets[count], count + 1, groups + 1, boards + 1),
        *(pairs.context_offsets[contexts], contexts + 1),
        *(pairs.rest_offsets[moves], moves + 1, boards + 1),
    ]


@helper
def _append_lists(source: Array, span: tuple[int, int], target: Array, at: int) -> tuple[int, int]:
    """Copies offsets. Returns the span of the items that those lists hold."""
    first, end = span
    _copy(source, (first + 1, end + 1), target, at + 1, widened(target[at] - source[first]))
    return widened(source[first]), widened(source[end])


@helper
def _copy(source: Array, span: tuple[int, int], target: Array, at: int, shift: int) -> None:
    old, new = start_of(source), start_of(target)
    for index in range(span[1] - span[0]):
        new[at + index] = old[span[0] + index] + shift


@kernel
def _append_boards(
    tiles: TileBags, pairs: PairBags, places: Array, to: TileBags, to_pairs: PairBags, count: int
) -> None:
    """Copies the bags of the boards at some places, to stand after the first `count` of `to`."""
    to.offsets[0] = to.group_offsets[0] = to.board_offsets[0] = 0
    to_pairs.context_offsets[0] = to_pairs.rest_offsets[0] = to_pairs.board_offsets[0] = 0
    unchanged = widened(0)
    for index in range(len(places)):
        board, row = (places[index], places[index] + 1), count + index
        group, move = widened(to.board_offsets[row]), widened(to_pairs.board_offsets[row])
        tile, context = widened(to.group_offsets[group]), move * CONTEXT_BAGS

        groups = _append_lists(tiles.board_offsets, board, to.board_offsets, row)
        own = _append_lists(tiles.group_offsets, groups, to.group_offsets, group)
        items = _append_lists(tiles.offsets, own, to.offsets, tile)
        _copy(tiles.items, items, to.items, widened(to.offsets[tile]), unchanged)

        moves = _append_lists(pairs.board_offsets, board, to_pairs.board_offsets, row)
        items = _append_lists(pairs.rest_offsets, moves, to_pairs.rest_offsets, move)
        at = widened(to_pairs.rest_offsets[move])
        _copy(pairs.rest_items, items, to_pairs.rest_items, at, unchanged)

        contexts = moves[0] * CONTEXT_BAGS, moves[1] * CONTEXT_BAGS
        items = _append_lists(pairs.context_offsets, contexts, to_pairs.context_offsets, context)
        at = widened(to_pairs.context_offsets[context])
        _copy(pairs.context_items, items, to_pairs.context_items, at, tile - own[0])
