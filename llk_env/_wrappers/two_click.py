"""An action for each cell: choose a tile, then its partner."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from llk_env import _checks
from llk_env._base import action_cells, action_number
from llk_env._checks import Array
from llk_env._kernels.episode import FAULT, HOLD
from llk_env._vector import LianLianKanVectorEnv, checked_batch, refuse_actions
from llk_env._wrappers.base import BatchWrapper, Info, SingleWrapper

_NOTHING = -1
_COMPACT_KEYS = ("legal_actions", "legal_count", "_legal_actions", "_legal_count")


class _Clicks:
    """The chosen cell of each board of a batch, and what follows from it."""

    def __init__(self, boards: Any, count: int) -> None:
        if not isinstance(boards, spaces.Box) or len(boards.shape) != 2:
            raise TypeError("TwoClick needs plain boards: apply it before the other wrappers")
        self.cells = boards.shape[0] * boards.shape[1]
        self.space = spaces.Box(-1, int(boards.high.max()), (2, *boards.shape), np.int8)
        self.chosen = np.full(count, _NOTHING)

    def pairs(self, clicks: Array) -> Array:
        """The pair that each click completes. A click on the chosen cell completes none."""
        complete = (self.chosen != _NOTHING) & (self.chosen != clicks)
        return np.where(complete, action_number(self.chosen, clicks, self.cells), _NOTHING)

    def masks(self, legal: Array) -> Array:
        """Cells with a legal pair; once one is chosen, its partners. `legal` is padded with -1."""
        owners, actions = np.nonzero(legal >= 0)[0], legal[legal >= 0]
        first, second = (cells[actions] for cells in action_cells(self.cells))
        chosen = self.chosen[owners]
        masks = np.zeros((len(legal), self.cells), np.int8)
        for cell, partner in ((first, second), (second, first)):
            offered = (chosen == _NOTHING) | (chosen == partner)
            masks[owners[offered], cell[offered]] = 1
        return masks

    def observations(self, boards: Array) -> Array:
        marks = (np.arange(self.cells) == self.chosen[:, None]).reshape(boards.shape)
        return np.stack([boards, marks], axis=1, dtype=np.int8)


def _with_masks(info: Info, masks: Array) -> Info:
    return {key: info[key] for key in info if key not in _COMPACT_KEYS} | {"action_mask": masks}


class VectorTwoClick(BatchWrapper):
    """`TwoClick` for the native vector environment, which holds still a board in mid-move."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        if not isinstance(env.unwrapped, LianLianKanVectorEnv):
            raise TypeError(
                "TwoClick needs the native vector environment; in another, wrap each single one"
            )
        self._games = env.unwrapped
        self._clicks = _Clicks(env.single_observation_space, env.num_envs)
        self.single_observation_space = self._clicks.space
        self.single_action_space = spaces.Discrete(self._clicks.cells)
        self.observation_space = batch_space(self._clicks.space, env.num_envs)
        self.action_space = batch_space(self.single_action_space, env.num_envs)

    def action_masks(self) -> Array:
        return self._clicks.masks(self._games.legal_actions()).view(np.bool_)

    def _view(self, boards: Array, info: Info) -> tuple[Array, Info]:
        present = info["_pairs_left"]
        info = _with_masks(info, self.action_masks().view(np.int8) * present[:, None])
        return self._clicks.observations(boards), info | {"_action_mask": present.copy()}

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        boards, info = self.env.reset(seed=seed, options=options)
        self._clicks.chosen[info["_pairs_left"]] = _NOTHING
        return self._view(boards, info)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        clicks, games = checked_batch(actions, self.num_envs), self._games
        legal, chosen = games.legal_actions(), self._clicks.chosen
        playing = ~games._ignores_actions()
        outside = (clicks < 0) | (clicks >= self._clicks.cells)
        refuse_actions(clicks, playing & outside, self._clicks.cells)
        games._check_none_waits()
        clicks = np.where(playing, clicks, 0)
        pairs = self._clicks.pairs(clicks)
        selects = playing & (chosen == _NOTHING)
        selects &= self._clicks.masks(legal)[np.arange(self.num_envs), clicks] == 1
        games._override_next_actions(playing & (pairs == _NOTHING), np.where(selects, HOLD, FAULT))
        boards, rewards, terminated, truncated, info = self.env.step(np.maximum(pairs, 0))
        chosen[playing] = np.where(selects, clicks, _NOTHING)[playing]
        if games.autoreset_mode is AutoresetMode.SAME_STEP and "final_obs" in info:
            for index in np.flatnonzero(info["_final_obs"]):
                board = info["final_obs"][index]
                info["final_obs"][index] = np.stack([board, np.zeros_like(board)])
            empty = np.zeros((self.num_envs, self._clicks.cells), np.int8)
            info["final_info"] = _with_masks(info["final_info"], empty)
            info["final_info"]["_action_mask"] = info["_final_info"].copy()
        observations, info = self._view(boards, info)
        return observations, rewards, terminated, truncated, info


class TwoClick(SingleWrapper):
    """An action is a cell number, `row * cols + col`: first a tile, then its partner.

    The observation has shape (2, rows, cols): the board, and a 1 on the chosen cell. The mask
    offers the tiles that have a legal pair, and then the chosen tile's partners. A first click
    pays 0. A click outside the mask counts as an illegal pair, and clears the choice.
    """

    vector_form = VectorTwoClick

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._game = env.unwrapped
        self._clicks = _Clicks(env.observation_space, 1)
        self.observation_space = self._clicks.space
        self.action_space = spaces.Discrete(self._clicks.cells)

    def action_masks(self) -> Array:
        masks: Array = self._clicks.masks(self._game.legal_actions()[None])[0].view(np.bool_)
        return masks

    def _view(self, board: Array, info: Info) -> tuple[Array, Info]:
        masks = self.action_masks().view(np.int8)
        return self._clicks.observations(board[None])[0], _with_masks(info, masks)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        board, info = self.env.reset(seed=seed, options=options)
        self._clicks.chosen[0] = _NOTHING
        return self._view(board, info)

    def step(self, action: Any) -> tuple[Array, Any, bool, bool, Info]:
        self._game._require_start("step")
        click = _checks.integer("action", action, 0, self._clicks.cells - 1)
        pair = int(self._clicks.pairs(np.array([click]))[0])
        selects = self._clicks.chosen[0] == _NOTHING and self.action_masks()[click]
        if pair == _NOTHING:
            self._game._override_next_action(HOLD if selects else FAULT)
        board, reward, terminated, truncated, info = self.env.step(max(pair, 0))
        self._clicks.chosen[0] = click if selects else _NOTHING
        observation, info = self._view(board, info)
        return observation, reward, terminated, truncated, info
