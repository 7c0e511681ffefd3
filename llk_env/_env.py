"""The Gymnasium environment for one board."""

from typing import Any, Unpack, cast

import gymnasium as gym
import numpy as np

from llk_env import _checks, _states
from llk_env._base import METADATA, GameHost, action_number
from llk_env._checks import Array, Cell, Move
from llk_env._config import Arguments
from llk_env._drawing.scene import Scene
from llk_env._kernels.episode import HOLD, LOST, RUNNING, SHUFFLE, TRUNCATED, WON, step_single
from llk_env._kernels.jit import specialised
from llk_env._paths import find_path
from llk_env._states import State
from llk_env._storage import moves_of

Info = dict[str, Any]
_INT8 = np.dtype(np.int8)


class LianLianKanEnv(GameHost, gym.Env[Array, Any]):
    """Remove pairs of equal tiles that a path with few turns joins, until the board is clear.

    ## Actions
    `Discrete`, one for each unordered pair of cells, in the order of
    `np.triu_indices(rows * cols, 1)`. `encode` and `decode` convert. Few are legal at a time:
    see `info["action_mask"]` or `action_masks()`.

    ## Observations
    The board, `int8`, shape `(rows, cols)`: 0 is empty, 1 to `kinds` are tiles, -1 is a wall.

    ## Start
    A deal with at least one legal pair. `reset(options={"board": board})` starts from a position
    of your own, and `options={"board_index": i}` from one of `boards`.

    ## Rewards
    `pair_reward` (1) for a pair, plus `clear_bonus` (0) if it wins or `stuck_reward` (0) if it
    loses. `illegal_reward` (-1) for an illegal pair, which leaves the board alone.

    ## End
    `terminated` when the board is clear, or at a dead end that no shuffle can mend. `truncated`
    at `max_illegal` illegal pairs. After the end the mask is empty and steps change nothing.

    ## Info
    `action_mask` (`int8`), `pairs_left`, `shuffles_left`, `illegal`, `is_success`. With
    `masks="compact"`, `legal_actions` (padded with -1) and `legal_count` replace `action_mask`.

    ## Arguments
    - `preset`: the id that gives the defaults and the frozen board sets.
    - `rows`, `cols`: each at most 60, at most 1,024 cells.
    - `kinds`: up to 127; by default a quarter of the tiles, at most 42.
    - `max_turns`, `border`, `gravity`: as in `Rules`.
    - `layout`: one of `LAYOUTS`, a file, or an array of 1 (tile), 0 (empty) and -1 (wall).
    - `deal`: "shuffled" (uniform, may be unwinnable), "solvable" (uniform among the boards that
      the solver wins) or "constructed" (winnable, fast at any size, easier).
    - `boards`: "valid", "test", "hard", arrays or a file, drawn from instead of dealing.
    - `shuffles`: how many an episode may spend.
    - `pair_reward`, `clear_bonus`, `stuck_reward`, `illegal_reward`: see Rewards.
    - `on_illegal` ("continue" or "terminate"), `max_illegal` (100).
    - `masks`: "dense", "compact" or "both".
    - `render_mode`: "ansi", "rgb_array" or "human".
    - `symbols`, `pictures`: your own tile faces, for text and for frames.
    """

    __module__ = "llk_env"
    metadata = METADATA
    _TRANSIENT = (*GameHost._TRANSIENT, "_step_kernel")

    def __init__(self, render_mode: str | None = None, **arguments: Unpack[Arguments]) -> None:  # type: ignore[misc]
        self.metadata = dict(self.metadata)
        self._host(cast(Arguments, {**arguments, "render_mode": render_mode}), 1)
        self.observation_space, self.action_space = self._spaces()
        self._last_move: tuple[Array, int] | None = None
        self._override: int | None = None

    def _host(self, arguments: Arguments, count: int) -> None:
        super()._host(arguments, count)
        self._mask_width = 0 if self._config.masks == "compact" else self._action_count
        self._plain = self._config.masks == "dense"
        examples = self._engine.games, HOLD, np.empty(self._shape, _INT8), np.empty(1, _INT8)
        self._step_kernel = specialised(step_single, *examples)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        if seed is not None:
            seed = _checks.integer("seed", seed, 0)
        self._engine.reset([0], [seed], self._checked_options(options))
        super().reset(seed=seed)
        self._started = True
        return self._fresh_view()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if not self._started:
            self._require_start("step")
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < self._action_count:
            action = _checks.integer("action", action, 0, self._action_count - 1)
        if self._override is not None:
            action, self._override = self._override, None
        if self.render_mode is None:
            return self._advance(action)
        before = self._engine.board(0)
        result = self._advance(action)
        self._last_move = None if np.array_equal(before, result[0]) else (before, action)
        if self.render_mode == "human":
            self.render()
        return result

    def _override_next_action(self, stand_in: int) -> None:
        """Makes the next step a HOLD or a FAULT, while it still passes through every wrapper."""
        self._override = stand_in

    def _advance(self, action: int) -> tuple[Array, float, bool, bool, Info]:
        observation, mask = np.empty(self._shape, _INT8), np.empty(self._mask_width, _INT8)
        reward, illegal, status, pairs_left, shuffles_left = self._step_kernel(
            self._engine.games, action, observation, mask
        )
        info = {
            "action_mask": mask,
            "pairs_left": pairs_left,
            "shuffles_left": shuffles_left,
            "illegal": illegal,
            "is_success": status == WON,
        }
        if not self._plain:
            self._add_compact_mask(info)
        return observation, reward, status in (WON, LOST), status == TRUNCATED, info

    def _add_compact_mask(self, info: Info) -> None:
        legal = self.legal_actions()
        info["legal_actions"] = np.full(self._engine.max_pairs, -1, np.int32)
        info["legal_actions"][: len(legal)] = legal
        info["legal_count"] = len(legal)
        if not self._mask_width:
            del info["action_mask"]

    def _fresh_view(self) -> tuple[Array, Info]:
        """The observation and info of a position that no move led to."""
        self._last_move = None
        observation, _, _, _, info = self._advance(HOLD)
        if self.render_mode == "human":
            self.render()
        return observation, info

    def legal_actions(self) -> Array:
        """The legal actions, in rising order."""
        self._require_start("legal_actions")
        pairs = self._engine.legal_pairs(0)
        actions: Array = action_number(pairs >> 16, pairs & 0xFFFF, self._shape[0] * self._shape[1])
        return actions

    def action_masks(self) -> Array:
        """One `bool` for each action: whether it is legal."""
        self._require_start("action_masks")
        mask = np.empty(self._action_count, _INT8)
        self._step_kernel(self._engine.games, HOLD, np.empty(self._shape, _INT8), mask)
        return mask.view(np.bool_)

    def hint(self) -> list[Cell] | None:
        """The path of the first legal pair, or None after the end."""
        self._require_start("hint")
        moves: list[Move] = moves_of(self._engine.legal_pairs(0)[:1], self._shape[1])
        return find_path(self._engine.board(0), *moves[0], self.rules) if moves else None

    def shuffle(self) -> tuple[Array, Info]:
        """Spends a shuffle. ValueError if none is left, or the episode is over."""
        self._require_start("shuffle")
        if self._engine.status[0] != RUNNING:
            raise ValueError("cannot shuffle: the episode is over")
        if not self._engine.games.episodes["shuffles_left"][0]:
            raise ValueError(f"no shuffle is left (shuffles={self._config.shuffles})")
        self._engine.order([0], SHUFFLE)
        return self._fresh_view()

    def get_state(self) -> State:
        """The position, counters and generator, as plain values that JSON can hold."""
        self._require_start("get_state")
        return _states.save(self._engine)[0]

    def set_state(self, state: State) -> tuple[Array, Info]:
        """Goes on from a state of the same configuration. Returns its observation and info."""
        _states.restore(self._engine, [0], [state])
        self._started = True
        return self._fresh_view()

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn("render() draws nothing without render_mode=")
            return None
        self._require_start("render")
        move = self._last_move and (self._last_move[0], self.decode(self._last_move[1]))
        scene = Scene.of(self._engine, 0, move)
        return self._renderer.render(self.render_mode, [scene], self.metadata["render_fps"])[0]

    def close(self) -> None:
        self._renderer.close()
