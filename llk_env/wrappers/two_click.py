"""An action for each cell: choose a tile, then its partner. The game holds the choice."""

from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env.core import checks
from llk_env.core.actions import action_cells, action_number, offered_actions
from llk_env.core.types import ILLEGAL_ACTION, NO_OP_ACTION, Array, Info
from llk_env.wrappers.base import Seen, Shell, SingleWrapper, Step, View, spaces_of

_NONE = -1
_COMPACT_KEYS = ("legal_actions", "legal_count", "_legal_actions", "_legal_count")


class ClickView(View):
    def __init__(self, env: Any) -> None:
        boards = spaces_of(env)[0]
        self.game = env.unwrapped
        if not hasattr(self.game, "select"):
            raise TypeError("TwoClick needs our own vector environment; in another, wrap each one")
        if not isinstance(boards, spaces.Box) or boards.shape != self.game.task.shape:
            raise TypeError("TwoClick needs plain boards: apply it before the other wrappers")
        self.cells = boards.low.size
        bounds = (int(boards.low.min()), int(boards.high.max()))
        self.space = spaces.Box(*bounds, (2, *boards.shape), np.int8)
        self.space.shows_selection = True  # which the wrappers above look for
        self.action_space = spaces.Discrete(self.cells)
        self.game.warns_of_masks = False

    def action_masks(self, shell: Shell) -> Array:
        return self.masks(shell.inner_observation()[1], self.game.selection()).view(np.bool_)

    def masks(self, info: Info, chosen: Array) -> Array:
        """The cells with a legal pair; once one is chosen, its partners. Shape (..., cells)."""
        legal = np.atleast_2d(offered_actions(info))
        each_chosen = chosen.reshape(-1)
        owners = np.nonzero(legal >= 0)[0]
        actions = legal[legal >= 0]
        first, second = (cells[actions] for cells in action_cells(self.cells))
        masks = np.zeros((len(legal), self.cells), np.int8)
        for cell, partner in ((first, second), (second, first)):
            offered = (each_chosen[owners] == _NONE) | (each_chosen[owners] == partner)
            masks[owners[offered], cell[offered]] = 1
        return masks.reshape(*chosen.shape, self.cells)

    def _with_choice(self, board: Array, info: Info, chosen: Array) -> Seen:
        marks = (np.arange(self.cells) == chosen[..., None]).reshape(board.shape)
        kept = {key: info[key] for key in info if key not in _COMPACT_KEYS}
        observation = np.stack([board, marks], axis=-3, dtype=np.int8)
        return observation, kept | {"action_mask": self.masks(info, chosen)}

    def show(self, observation: Any, info: Info) -> Seen:
        return self._with_choice(observation, info, self.game.selection())

    def show_ended(self, observation: Any, info: Info, index: int) -> Seen:
        """Shows an ended game with its chosen cell, as a time limit may end it on a click."""
        return self._with_choice(observation, info, self._first_clicks[index])

    def step(self, shell: Shell, action: Any, acting: Array | bool) -> Step:
        info = shell.inner_observation()[1]
        chosen = self.game.selection()
        if chosen.ndim:
            clicks = checks.integers("actions", action, chosen.shape)
            checks.within("actions", clicks, 0, self.cells - 1, acting)
        else:
            clicks = np.array(checks.integer("action", action, 0, self.cells - 1))
        clicks = np.where(acting, clicks, 0)
        allowed = np.take_along_axis(self.masks(info, chosen), clicks[..., None], -1)[..., 0] == 1
        selects = (chosen == _NONE) & allowed & acting
        completes = (chosen != _NONE) & (chosen != clicks)
        others = np.where(selects, NO_OP_ACTION, ILLEGAL_ACTION)
        moves = np.where(completes, action_number(chosen, clicks, self.cells), others)
        self._first_clicks = np.where(selects, clicks, _NONE)
        self.game.select(np.where(selects, clicks, chosen))  # first, for a recorder beneath
        revision = self.game.revision
        try:
            return shell.env.step(moves if moves.ndim else int(moves))
        finally:
            if self.game.revision == revision:  # the step never reached the game
                self.game.select(chosen)


class TwoClick(SingleWrapper):
    """An action is a cell number, `row * cols + col`: first a tile, then its partner.

    The observation has shape (2, rows, cols): the board, and a 1 on the chosen cell. The mask
    offers the tiles that have a legal pair, and then the chosen tile's partners. A first click
    pays 0. A click outside the mask counts as an illegal pair, and clears the choice.

    Wrappers beneath it see a step for every click: `NO_OP_ACTION` for a first one, and
    `ILLEGAL_ACTION` for one that names no pair.
    """

    __module__ = "llk_env.wrappers"  # the path that pickles and specs store
    view_class = ClickView

    def __init__(self, env: Any) -> None:
        super().__init__(env)
