"""An action for each cell: choose a tile, then its partner. The engine holds the choice."""

from typing import Any, cast

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from llk_env._core import checks
from llk_env._core.actions import action_cells, action_number, legal_table
from llk_env._core.types import Array, Info
from llk_env._engine.engine import Engine
from llk_env._envs.vector import LianLianKanVectorEnv
from llk_env._kernels.episode import FAULT, NOTHING, SELECT
from llk_env._wrappers.base import BatchWrapper, SingleWrapper

_COMPACT_KEYS = ("legal_actions", "legal_count", "_legal_actions", "_legal_count")


class _Clicks:
    """What follows from the chosen cell of each board. Pickles name this class."""

    def __init__(self, boards: Any) -> None:
        if not isinstance(boards, spaces.Box) or len(boards.shape) != 2:
            raise TypeError("TwoClick needs plain boards: apply it before the other wrappers")
        self.cells = boards.shape[0] * boards.shape[1]
        self.space = spaces.Box(-1, int(boards.high.max()), (2, *boards.shape), np.int8)

    def moves(self, legal: Array, chosen: Array, clicks: Array) -> Array:
        """For each click, the pair that it completes; or else a SELECT or a FAULT."""
        selects = (chosen == NOTHING) & (self.masks(legal, chosen)[range(len(clicks)), clicks] == 1)
        completes = (chosen != NOTHING) & (chosen != clicks)
        pairs = action_number(chosen.astype(np.int64), clicks, self.cells)
        return np.where(completes, pairs, np.where(selects, SELECT - clicks, FAULT))

    def masks(self, legal: Array, chosen: Array) -> Array:
        """Cells with a legal pair; once one is chosen, its partners. `legal` is padded with -1."""
        owners, actions = np.nonzero(legal >= 0)[0], legal[legal >= 0]
        first, second = (cells[actions] for cells in action_cells(self.cells))
        masks = np.zeros((len(legal), self.cells), np.int8)
        for cell, partner in ((first, second), (second, first)):
            offered = (chosen[owners] == NOTHING) | (chosen[owners] == partner)
            masks[owners[offered], cell[offered]] = 1
        return masks

    def observations(self, boards: Array, chosen: Array) -> Array:
        marks = (np.arange(self.cells) == chosen[:, None]).reshape(boards.shape)
        return np.stack([boards, marks], axis=1, dtype=np.int8)

    def hand_over(self, engine: Engine) -> None:
        """A pickle of release 1 holds the choice here."""
        if "chosen" in vars(self):
            engine.selected[:] = vars(self).pop("chosen")


def _with_masks(info: Info, masks: Array) -> Info:
    return {key: info[key] for key in info if key not in _COMPACT_KEYS} | {"action_mask": masks}


class BatchClickWrapper(BatchWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        if not isinstance(env.unwrapped, LianLianKanVectorEnv):
            raise TypeError(
                "TwoClick needs the native vector environment; in another, wrap each single one"
            )
        self._games = env.unwrapped
        self._clicks = _Clicks(env.single_observation_space)
        self.single_observation_space = self._clicks.space
        self.single_action_space = spaces.Discrete(self._clicks.cells)
        self.observation_space = batch_space(self._clicks.space, env.num_envs)
        self.action_space = batch_space(self.single_action_space, env.num_envs)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._clicks.hand_over(self._games._engine)

    def action_masks(self) -> Array:
        """Whether each cell may be clicked on each board."""
        games = self._games
        return self._clicks.masks(games.legal_actions(), games._engine.selected).view(np.bool_)

    def _view(self, boards: Array, info: Info) -> tuple[Array, Info]:
        present = info["_pairs_left"]
        info = _with_masks(info, self.action_masks().view(np.int8) * present[:, None])
        observations = self._clicks.observations(boards, self._games._engine.selected)
        return observations, info | {"_action_mask": present.copy()}

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        return self._view(*self.env.reset(seed=seed, options=options))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        clicks, games = checks.integers("actions", actions, (self.num_envs,)), self._games
        legal, playing = games.legal_actions(), ~games._ignores_actions()
        checks.within("actions", clicks, 0, self._clicks.cells - 1, playing)
        moves = self._clicks.moves(legal, games._engine.selected, np.where(playing, clicks, 0))
        with games._standing_in(playing & (moves < 0), moves):
            boards, rewards, terminated, truncated, info = self.env.step(np.maximum(moves, 0))
        if "final_obs" in info:  # a time limit may end a game on a first click
            self._show_ends(info, np.maximum(SELECT - moves, NOTHING))
        observations, info = self._view(boards, info)
        return observations, rewards, terminated, truncated, info

    def _show_ends(self, info: Info, chosen: Array) -> None:
        for index in np.flatnonzero(info["_final_obs"]):
            board = info["final_obs"][index][None]
            info["final_obs"][index] = self._clicks.observations(board, chosen[[index]])[0]
        masks = self._clicks.masks(legal_table(info["final_info"]), chosen)
        info["final_info"] = _with_masks(info["final_info"], masks)
        info["final_info"]["_action_mask"] = info["_final_info"].copy()


class SingleClickWrapper(SingleWrapper):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._game = env.unwrapped
        self._clicks = _Clicks(env.observation_space)
        self.observation_space = self._clicks.space
        self.action_space = spaces.Discrete(self._clicks.cells)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._clicks.hand_over(self._game._engine)

    def action_masks(self) -> Array:
        """Whether each cell may be clicked."""
        masks = self._clicks.masks(self._game.legal_actions()[None], self._game._engine.selected)
        return cast(Array, masks[0].view(np.bool_))

    def _view(self, board: Array, info: Info) -> tuple[Array, Info]:
        observation = self._clicks.observations(board[None], self._game._engine.selected)[0]
        return observation, _with_masks(info, self.action_masks().view(np.int8))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        return self._view(*self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> tuple[Array, Any, bool, bool, Info]:
        game = self._game
        game._require_start("step")
        click = np.array([checks.integer("action", action, 0, self._clicks.cells - 1)])
        move = int(self._clicks.moves(game.legal_actions()[None], game._engine.selected, click)[0])
        with game._standing_in(move if move < 0 else None):
            board, reward, terminated, truncated, info = self.env.step(max(move, 0))
        observation, info = self._view(board, info)
        return observation, reward, terminated, truncated, info
