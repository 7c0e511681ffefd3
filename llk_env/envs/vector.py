"""The Gymnasium vector environment: many boards, stepped by one compiled call."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.types import ILLEGAL_ACTION, MAX_BOARDS, MAX_COUNT, NO_OP_ACTION, Array, Info
from llk_env.drawing.scene import Scene
from llk_env.engine.deals import deal_anew
from llk_env.engine.resets import checked_options, reset_boards
from llk_env.engine.states import State, restore_states, save_states
from llk_env.engine.workers import Workers
from llk_env.envs.attributes import PerBoardAccess
from llk_env.envs.base import METADATA, BaseEnv
from llk_env.envs.infos import Reporter
from llk_env.kernels import batch
from llk_env.kernels.episode import HOLD, RUNNING, UNDEALT, Games
from llk_env.kernels.jit import specialised
from llk_env.kernels.storage import for_another_thread

_AUTORESET = {
    AutoresetMode.NEXT_STEP: batch.NEXT_STEP,
    AutoresetMode.SAME_STEP: batch.SAME_STEP,
    AutoresetMode.DISABLED: batch.DISABLED,
}
_MOST_THREADS = 256


class LianLianKanVectorEnv(PerBoardAccess, VectorEnv[Array, Array, Array]):
    """`num_envs` games that behave as `SyncVectorEnv` over `LianLianKanEnv` does, only faster.

    It takes the arguments of `LianLianKanEnv`, and:

    - `autoreset_mode`: an `AutoresetMode`, or its name or value.
    - `threads`: how many threads share a step. The results do not depend on it.
    - `max_episode_steps`: truncates an episode after this many steps, as `TimeLimit` does.

    The options of `reset` are `reset_mask`, and `board` or `board_index`, given once for all
    boards or once for each. After a same-step reset, `final_boards` has the last observation of
    each board that ended.
    """

    __module__ = "llk_env"  # the path that pickles store
    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    final_boards: Array
    _TRANSIENT = (*BaseEnv._TRANSIENT, "_workers", "_shares", "_reporter", "final_boards")

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        self.num_envs = checks.integer("num_envs", num_envs, 1, MAX_BOARDS)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._threads = min(checks.integer("threads", threads, 1, _MOST_THREADS), self.num_envs)
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways to say "no limit"
            self._max_steps = checks.integer("max_episode_steps", max_episode_steps, 1, MAX_COUNT)
        self._set_up(arguments, self.num_envs)
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._overrides: Array | None = None  # for the next step: HOLD for a held board, else 0
        self._last_moves: tuple[Array, Array] | None = None

    def _set_up(self, arguments: Mapping[str, Any], count: int) -> None:
        super()._set_up(arguments, count)
        self._batch_shape = (count,)
        self._arrange_infos()
        self._workers = Workers()
        self._shares: list[tuple[Games, bool]] = []
        self._step_kernel: Any = None

    @property
    def time_limit(self) -> int | None:
        """The `max_episode_steps` that it was made with."""
        return self._max_steps

    def _arrange_infos(self) -> None:
        self._reporter = Reporter(self._engine, self._masks)

    def reset(  # type: ignore[override]
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, Info]:
        """Starts episodes. With one seed, board `i` gets `seed + i`."""
        seeds = self._seeds(seed)
        checked = checked_options(options)
        chosen = None
        if checked.get("reset_mask") is not None:
            chosen = checks.flags("reset_mask", checked["reset_mask"], self.num_envs)
            if not chosen.any():
                raise ValueError("reset_mask must choose at least one board")
            if not chosen.all():
                self._require_start("reset with a reset_mask")
        indices = np.arange(self.num_envs) if chosen is None else np.flatnonzero(chosen)
        reset_boards(self._engine, indices, [seeds[index] for index in indices.tolist()], checked)
        self._has_new_generator = False
        if seed is not None and seeds[0] is not None:
            super().reset(seed=seeds[0])
            if seeds != list(range(seeds[0], seeds[0] + self.num_envs)):
                self._np_random_seed = -1  # Gymnasium's mark for "no one seed gives these boards"
        return self._fresh_view(chosen)

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is not None and checks.as_array("seed", seed).ndim == 0:
            first = checks.integer("seed", seed, 0)
            return list(range(first, first + self.num_envs))
        if seed is not None and len(seed) != self.num_envs:
            raise ValueError(f"seed must be one integer or {self.num_envs}, got {len(seed)}")
        implied = self._implied_seed()
        unseeded = [None] * self.num_envs if implied is None else self._seeds(implied)
        if seed is None:
            return list(unseeded)
        return [
            other if each is None else checks.integer("seed", each, 0)
            for each, other in zip(seed, unseeded, strict=True)
        ]

    def _fresh_view(self, chosen: Array | None = None) -> tuple[Array, Info]:
        self._started, self._overrides = True, None
        if self._last_moves is not None:
            self._last_moves[1][slice(None) if chosen is None else chosen] = HOLD
        self.revision += 1
        report = self._reporter.current()
        if self.render_mode == "human":
            self.render()
        return report.observation, self._reporter.info(report, chosen)

    def observe(self) -> tuple[Array, Info]:
        """The present observations and infos."""
        self._require_start("observe")
        report = self._reporter.current()
        return report.observation, self._reporter.info(report)

    def hold(self, boards: ArrayLike) -> None:
        """Keeps the boards marked True still for the next step only.

        Their actions are ignored, they are not reset, and they report no reward and no end.
        """
        self._overrides = np.where(checks.flags("hold", boards, self.num_envs), HOLD, 0)

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, Info]:
        """Takes an action on each board."""
        self._require_start("step")
        checked = self._checked_actions(actions)
        self.revision += 1
        before = self._engine.boards() if self.render_mode else None
        shown = np.where(self.acting(), checked, HOLD) if self.render_mode else checked
        if self._engine.deals_itself:
            result = self._advance(checked)
        else:
            with self._engine.rolled_back_on_error():
                result = self._advance(checked)
        self._overrides = None
        if before is not None:
            shown[result[4].get("_final_obs", [])] = HOLD  # no move led to a new game's board
            self._last_moves = before, shown
            if self.render_mode == "human":
                self.render()
        return result

    def _checked_actions(self, actions: ArrayLike) -> Array:
        array = checks.integers("actions", actions, (self.num_envs,))
        # Seen as unsigned, a negative action is a huge one, so one comparison covers both ends.
        unsigned = array.view(np.uint64)
        if unsigned.max() >= self._action_count:
            plain = (array != ILLEGAL_ACTION) & (array != NO_OP_ACTION)
            checks.within("actions", array, 0, self._action_count - 1, plain & self.acting())
            array = np.where(plain & (unsigned >= self._action_count), 0, array)
        self._check_none_waits()
        if self._overrides is None:
            return array
        return np.where(self._overrides, self._overrides, array)

    def _check_none_waits(self) -> None:
        if self.autoreset_mode is not AutoresetMode.DISABLED:
            return
        if (waiting := self._ended() & (self._overrides != HOLD)).any():
            raise ValueError(
                f"board {waiting.argmax()} has ended and autoreset is disabled; "
                "reset it with options={'reset_mask': ...}, or hold() it"
            )

    def _ended(self) -> Array:
        ended = self._engine.status != RUNNING
        return ended | (self._engine.steps >= self._max_steps) if self._max_steps else ended

    def acting(self) -> Array:
        """For each board, whether the next step will use its action.

        A held or ended board's is ignored.
        """
        return ~(self._ended() | (self._overrides == HOLD))

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        engine, reporter, count = self._engine, self._reporter, self.num_envs
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        outcome = batch.Outcome(np.empty(count), np.empty(count, bool), np.empty(count, bool))
        report = reporter.blank()
        final = reporter.blank_final() if same_step else report
        tally = np.zeros(batch.TALLY_SIZE, np.int64)
        mode = _AUTORESET[self.autoreset_mode]
        shared = engine.drawn_from, tally, actions, mode, outcome, report, final
        if not self._shares or self._shares[0][0] is not engine.games:
            self._shares = self._divide(engine.games)
            self._step_kernel = specialised(batch.step_batch, *self._shares[0], *shared)
        self._workers.run(self._step_kernel, [share + shared for share in self._shares])
        if not engine.deals_itself:
            for index in np.flatnonzero(engine.status == UNDEALT).tolist():
                deal_anew(engine, np.array([index]))
                batch.describe(engine.games, index, index + 1, report)

        if np.count_nonzero(outcome.truncated):
            self._check_why_truncated(actions, outcome.truncated, final.illegal)

        info = reporter.info(report)
        if same_step and (ended := outcome.terminated | outcome.truncated).any():
            info |= reporter.final_info(final, ended)
            self.final_boards = final.observation
        return report.observation, *outcome, info

    def _check_why_truncated(self, actions: Array, truncated: Array, illegal: Array) -> None:
        """Warns if illegal moves have ended a game.

        A same-step reset wipes their count, so only a longer time limit rules the clock out.
        """
        is_count = self._max_steps is None or self._max_steps >= self._task.max_illegal
        if is_count and (truncated & illegal & (actions >= 0)).any():
            self._warn_of_masks()

    def _divide(self, games: Games) -> list[tuple[Games, bool]]:
        """The games for each thread, with scratch space of its own, and whether it leads."""
        others = (for_another_thread(games.storage) for _ in range(self._threads - 1))
        return [(games, True), *((games._replace(storage=each), False) for each in others)]

    def action_masks(self) -> Array:
        """Whether each action is legal on each board: `bool`, shape (num_envs, actions)."""
        self._require_start("action_masks")
        return self._reporter.current("dense").action_mask.view(np.bool_)

    def legal_actions(self) -> Array:
        """Each board's legal actions, in rising order and padded with -1."""
        self._require_start("legal_actions")
        return self._reporter.current("compact").legal_actions

    def get_state(self) -> list[State]:
        """A state for each board, as `LianLianKanEnv.get_state` gives it."""
        self._require_start("get_state")
        return save_states(self._engine)

    def set_state(self, states: Sequence[State | None]) -> tuple[Array, Info]:
        """Gives each board a state, or None to keep its own. Returns observations and infos."""
        if not isinstance(states, Sequence) or isinstance(states, str):
            raise TypeError(f"states must be a list of states, got {type(states).__name__}")
        if len(states) != self.num_envs:
            raise ValueError(f"states must hold {self.num_envs} states, got {len(states)}")
        given = {index: state for index, state in enumerate(states) if state is not None}
        if len(given) < self.num_envs:
            self._require_start("set_state with None for a board")
        restore_states(self._engine, given)
        return self._fresh_view()

    def render(self) -> tuple[Any, ...] | None:
        """A frame or a text for each board. "human" shows the first boards in one window."""
        if self.render_mode is None:
            return None
        self._require_start("render")
        scenes = map(self._scene_now, range(self.num_envs))
        return tuple(self._renderer.render(self.render_mode, scenes, self.metadata["render_fps"]))

    def _scene_now(self, index: int) -> Scene:
        if self._last_moves is None:
            return self._scene(index, None, HOLD)
        return self._scene(index, self._last_moves[0][index], self._last_moves[1][index])

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_workers"):  # also called on an instance whose arguments were refused
            self._workers.close()
            self._renderer.close()


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    names = {name: each for each in AutoresetMode for name in (each.value, each.name.lower())}
    if isinstance(mode, AutoresetMode):
        return mode
    return names[checks.choice("autoreset_mode", mode, names)]
