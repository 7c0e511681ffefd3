"""The Gymnasium environment for one board."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from llk_env.core import checks
from llk_env.core.types import Array, Board, Cell, Info
from llk_env.engine.resets import checked_options, reset_boards
from llk_env.engine.states import State, restore_states, save_states
from llk_env.envs.base import FIXED, METADATA, BaseEnv
from llk_env.kernels.episode import HOLD, LOST, RUNNING, TRUNCATED, WON, step_single
from llk_env.kernels.jit import specialised
from llk_env.tasks.arguments import OPTIONS

_INT8 = np.dtype(np.int8)
_THE_BOARD = np.zeros(1, np.int64)


class LianLianKanEnv(BaseEnv, gym.Env[Array, Any]):
    """Remove pairs of equal tiles that a path with few turns joins, until the board is clear.

    ## Actions
    `Discrete`, one for each unordered pair of cells, in the order of
    `np.triu_indices(rows * cols, 1)`. `encode` and `decode` convert. Few are legal at a time:
    see `info["action_mask"]` or `action_masks()`. For wrappers, `step` also takes `NO_OP_ACTION`
    and `ILLEGAL_ACTION`, which lie outside the space.

    ## Observations
    The board, `int8`, shape `(rows, cols)`: 0 is empty, 1 to `kinds` are tiles, -1 is a wall.
    With `hidden=True`, a tile is -2 unless a neighbour is empty or of its kind.

    ## Start
    A deal with at least one legal pair. `reset(options={"board": board})` starts from a position
    of your own, and `options={"board_index": i}` from one of `boards` or `levels`.
    `set_boards` and `set_board_weights` choose where later games start.

    ## Rewards
    `pair_reward` (1) for a pair, plus `clear_bonus` (0) if it wins or `stuck_reward` (0) if it
    loses. `illegal_reward` (-1) for an illegal pair, which leaves the board alone.

    ## End
    `terminated` when the board is clear, or at a dead end that no shuffle can mend. `truncated`
    at `max_illegal` illegal pairs. After the end the mask is empty and steps change nothing.

    ## Info
    `action_mask` (`int8`), `pairs_left`, `shuffles_left`, `illegal`, `is_success`. With
    `masks="compact"`, `legal_actions` (padded with -1) and `legal_count` replace `action_mask`.
    With `boards` or `levels`, `board_index` says which is being played; -1 for an own position.
    With `hidden=True`, `hidden_counts[k]` is the number of face-down tiles of kind `k`.

    ## Arguments
    - `preset`: the id that gives the defaults.
    - `rows`, `cols`: each at most 60, at most 1,024 cells.
    - `kinds`: up to 127; by default a quarter of the tiles, at most 42.
    - `max_turns`, `border`, `gravity`: as in `Rules`.
    - `layout`: one of `LAYOUTS`, a file, or an array of 1 (tile), 0 (empty) and -1 (wall).
    - `deal`: "shuffled" (uniform, may be unwinnable), "solvable" (uniform among the boards that
      the solver wins) or "constructed" (winnable, fast at any size, easier).
    - `boards`: draw from these instead of dealing: the name of a set, arrays or a file.
      Boards of several sizes are padded to the largest, or to `rows` and `cols`.
    - `levels`: draw from this many fixed deals.
    - `shuffles`: how many an episode may spend.
    - `hidden`: lay the tiles inside the heap face down. It changes only what is observed.
    - `pair_reward`, `clear_bonus`, `stuck_reward`, `illegal_reward`: see Rewards.
    - `on_illegal` ("continue" or "terminate"), `max_illegal` (100).
    - `masks`: "dense", "compact" or "both".
    - `render_mode`: "ansi", "rgb_array" or "human".
    - `symbols`, `pictures`: your own tile faces, for text and for frames.
    """

    __module__ = "llk_env"  # the path that pickles store
    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        self.metadata = dict(self.metadata)
        self._set_up({**arguments, "render_mode": render_mode}, 1)
        self.observation_space, self.action_space = self._spaces()
        self._last_move: tuple[Array, int] | None = None

    def _set_up(self, arguments: Mapping[str, Any], count: int) -> None:
        super()._set_up(arguments, count)
        masks = self._masks
        self._mask_width = 0 if masks == "compact" else self._action_count
        self._plain = masks == "dense"
        self._arrange_infos()
        examples = self._engine.games, HOLD, np.empty(self._shape, _INT8), np.empty(1, _INT8)
        self._step_kernel = specialised(step_single, *examples)

    def _arrange_infos(self) -> None:
        self._indexed = self._engine.has_indices

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Refuses the game's arguments, which would otherwise be set on a wrapper, to no effect."""
        if name in OPTIONS and name != "render_mode":
            raise AttributeError(FIXED.format(name))
        return super().set_wrapper_attr(name, value, force=force)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Board, Info]:
        """Starts an episode. `options` may hold a "board" or a "board_index"."""
        if seed is not None:
            seed = checks.integer("seed", seed, 0)
        seeds = [self._implied_seed() if seed is None else seed]
        reset_boards(self._engine, _THE_BOARD, seeds, checked_options(options))
        super().reset(seed=seed)
        self._started, self._has_new_generator = True, False
        return self._fresh_view()

    def step(self, action: Any) -> tuple[Board, float, bool, bool, Info]:
        """Tries to remove a pair."""
        if not self._started:
            self._require_start("step")
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < self._action_count:
            action = self._checked_action(action)
        self.revision += 1
        if self.render_mode is None:
            return self._advance(action)
        self._last_move = self._engine.board(0), action
        result = self._advance(action)
        if self.render_mode == "human":
            self.render()
        return result

    def _advance(self, action: int) -> tuple[Board, float, bool, bool, Info]:
        observation, mask = np.empty(self._shape, _INT8), np.empty(self._mask_width, _INT8)
        reward, illegal, status, pairs_left, shuffles_left, board_index = self._step_kernel(
            self._engine.games, action, observation, mask
        )
        info = {
            "action_mask": mask,
            "pairs_left": pairs_left,
            "shuffles_left": shuffles_left,
            "illegal": illegal,
            "is_success": status == WON,
        }
        if self._indexed:
            info["board_index"] = board_index
        if self._task.hidden:
            info["hidden_counts"] = self._engine.hide(observation[None])[0]
        if not self._plain:
            self._add_compact_mask(info)
        if illegal and status == TRUNCATED and action >= 0:
            self._warn_of_masks()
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
        self.revision += 1
        if self.render_mode == "human":
            self.render()
        return self.observe()

    def observe(self) -> tuple[Board, Info]:
        """The present observation and info."""
        self._require_start("observe")
        observation, _, _, _, info = self._advance(HOLD)
        return observation, info

    def legal_actions(self) -> Array:
        """The legal actions, in rising order."""
        self._require_start("legal_actions")
        return self._legal_actions_of(0)

    def action_masks(self) -> Array:
        """One `bool` for each action: whether it is legal."""
        self._require_start("action_masks")
        mask = np.empty(self._action_count, _INT8)
        self._step_kernel(self._engine.games, HOLD, np.empty(self._shape, _INT8), mask)
        return mask.view(np.bool_)

    def hint(self) -> list[Cell] | None:
        """The path of the first legal pair, or None after the end."""
        self._require_start("hint")
        return self._hint_of(0)

    def shuffle(self) -> tuple[Board, Info]:
        """Spends a shuffle. ValueError if none is left, or the episode is over."""
        self._require_start("shuffle")
        if self._engine.status[0] != RUNNING:
            raise ValueError("cannot shuffle: the episode is over")
        if not self._engine.episodes["shuffles_left"][0]:
            raise ValueError(f"no shuffle is left (shuffles={self.task.shuffles})")
        self._engine.shuffle(0)
        return self._fresh_view()

    def get_state(self) -> State:
        """The position, counters and generator, as plain values that JSON can hold."""
        self._require_start("get_state")
        return save_states(self._engine)[0]

    def set_state(self, state: State) -> tuple[Board, Info]:
        """Goes on from a state of the same task. Returns its observation and info."""
        restore_states(self._engine, {0: state})
        self._started = True
        return self._fresh_view()

    def render(self) -> Any:
        """A text or a frame, as `render_mode` says."""
        if self.render_mode is None:
            gym.logger.warn("render() draws nothing without render_mode=")
            return None
        self._require_start("render")
        scene = self._scene(0, *(self._last_move or (None, HOLD)))
        return self._renderer.render(self.render_mode, [scene], self.metadata["render_fps"])[0]

    def close(self) -> None:
        self._renderer.close()
