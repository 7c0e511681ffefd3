"""The Gymnasium vector environment: many boards, stepped by one compiled call."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from llk_env import _checks, _states
from llk_env._base import METADATA, GameHost
from llk_env._checks import Array
from llk_env._config import Arguments
from llk_env._drawing.scene import Scene
from llk_env._kernels import episode
from llk_env._kernels.episode import HOLD, RUNNING, UNDEALT, Games, Outcome
from llk_env._kernels.jit import specialised
from llk_env._reports import Info, Reporter
from llk_env._states import State
from llk_env._workers import Workers

_AUTORESET = {
    AutoresetMode.NEXT_STEP: episode.NEXT_STEP,
    AutoresetMode.SAME_STEP: episode.SAME_STEP,
    AutoresetMode.DISABLED: episode.DISABLED,
}
_MOST_THREADS = 256


class LianLianKanVectorEnv(GameHost, VectorEnv[Array, Array, Array]):
    """`num_envs` games that behave as `SyncVectorEnv` over `LianLianKanEnv` does, only faster.

    It takes the arguments of `LianLianKanEnv`, and:

    - `autoreset_mode`: an `AutoresetMode`, or its name or value.
    - `threads`: how many threads share a step. The results do not depend on it.

    The options of `reset` are `reset_mask`, and `board` or `board_index`, given once for all
    boards or once for each.
    """

    __module__ = "llk_env"
    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _TRANSIENT = (*GameHost._TRANSIENT, "_step_kernel", "_workers", "_shares", "_reporter")

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        **arguments: Unpack[Arguments],
    ) -> None:
        self.num_envs = _checks.integer("num_envs", num_envs, 1)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._threads = min(_checks.integer("threads", threads, 1, _MOST_THREADS), self.num_envs)
        self._host(arguments, self.num_envs)
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._overrides: Array | None = None  # for the next step: HOLD, FAULT or 0 for none
        self._last_moves: tuple[Array, Array] | None = None

    def _host(self, arguments: Arguments, count: int) -> None:
        super()._host(arguments, count)
        self._reporter = Reporter(self._engine)
        self._workers = Workers()
        self._shares: list[tuple[Games, bool]] = []
        self._step_kernel: Any = None

    def reset(  # type: ignore[override]
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, Info]:
        seeds, checked = self._seeds(seed), self._checked_options(options)
        chosen = None
        if checked.get("reset_mask") is not None:
            chosen = _checks.flags("reset_mask", checked["reset_mask"], self.num_envs)
            if not chosen.any():
                raise ValueError("reset_mask must choose at least one board")
            if not chosen.all():
                self._require_start("reset with a reset_mask")
        indices = list(range(self.num_envs)) if chosen is None else np.flatnonzero(chosen).tolist()
        self._engine.reset(indices, [seeds[index] for index in indices], checked)
        if seed is not None and np.ndim(seed) == 0:  # type: ignore[arg-type]
            super().reset(seed=seeds[0])
        return self._fresh_view(chosen)

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            first = _checks.integer("seed", seed, 0)
            return list(range(first, first + self.num_envs))
        if len(seed) != self.num_envs:
            raise ValueError(f"seed must be one integer or {self.num_envs}, got {len(seed)}")
        return [None if each is None else _checks.integer("seed", each, 0) for each in seed]

    def _fresh_view(self, chosen: Array | None = None) -> tuple[Array, Info]:
        self._started, self._overrides, self._last_moves = True, None, None
        report = self._reporter.current()
        if self.render_mode == "human":
            self.render()
        return report.observation, self._reporter.info(report, chosen)

    def hold(self, boards: ArrayLike) -> None:
        """Keeps the boards marked True still for the next step only.

        Their actions are ignored, they are not reset, and they report no reward and no end.
        """
        self._overrides = np.where(_checks.flags("hold", boards, self.num_envs), HOLD, 0)

    def _override_next_actions(self, boards: Array, stand_ins: Array) -> None:
        self._overrides = np.where(
            boards, stand_ins, 0 if self._overrides is None else self._overrides
        )

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, Info]:
        self._require_start("step")
        checked = self._checked_actions(actions)
        before = self._engine.games.boards.cells.copy() if self.render_mode else None
        if self._engine.deals_itself:
            result = self._advance(checked)
        else:
            with self._engine.rolled_back_on_error():
                result = self._advance(checked)
        self._overrides = None
        if before is not None:
            self._last_moves = before.reshape(-1, *self._shape), checked.copy()
            if self.render_mode == "human":
                self.render()
        return result

    def _checked_actions(self, actions: ArrayLike) -> Array:
        array = checked_batch(actions, self.num_envs)
        # Seen as unsigned, a negative action is a huge one, so one comparison covers both ends.
        unsigned = array.view(np.uint64)
        if unsigned.max() >= self._action_count:
            wrong = (unsigned >= self._action_count) & ~self._ignores_actions()
            refuse_actions(np.asarray(actions), wrong, self._action_count)
            array = np.where(unsigned >= self._action_count, 0, array)
        self._check_none_waits()
        return (
            array if self._overrides is None else np.where(self._overrides, self._overrides, array)
        )

    def _check_none_waits(self) -> None:
        if self.autoreset_mode is not AutoresetMode.DISABLED:
            return
        if (waiting := (self._engine.status != RUNNING) & (self._overrides != HOLD)).any():
            raise ValueError(
                f"board {waiting.argmax()} has ended and autoreset is disabled; "
                "reset it with options={'reset_mask': ...}, or hold() it"
            )

    def _ignores_actions(self) -> Array:
        """For each board, whether the next step ignores its action: it is held, or has ended."""
        ignores: Array = (self._engine.status != RUNNING) | (self._overrides == HOLD)
        return ignores

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        engine, reporter, count = self._engine, self._reporter, self.num_envs
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        outcome = Outcome(np.empty(count), np.empty(count, bool), np.empty(count, bool))
        report = reporter.blank()
        final = reporter.blank_final() if same_step else report
        tally = np.zeros(2, np.int64)
        shared = tally, actions, _AUTORESET[self.autoreset_mode], outcome, report, final
        if not self._shares or self._shares[0][0] is not engine.games:
            self._shares = self._divide(engine.games)
            self._step_kernel = specialised(episode.step_batch, *self._shares[0], *shared)
        self._workers.run(self._step_kernel, [share + shared for share in self._shares])
        if not engine.deals_itself:
            for index in np.flatnonzero(engine.status == UNDEALT).tolist():
                engine.deal([index])
                episode.describe(engine.games, index, index + 1, report)

        info = reporter.info(report)
        if same_step and (ended := outcome.terminated | outcome.truncated).any():
            info |= reporter.final_info(final, ended)
        return report.observation, *outcome, info

    def _divide(self, games: Games) -> list[tuple[Games, bool]]:
        """The games for each thread, with scratch space of its own, and whether it waits."""
        spaces = (np.empty_like(games.boards.scratch) for _ in range(self._threads - 1))
        copies = (games._replace(boards=games.boards._replace(scratch=each)) for each in spaces)
        return [(games, True), *((each, False) for each in copies)]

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
        return _states.save(self._engine)

    def set_state(self, states: Sequence[State | None]) -> tuple[Array, Info]:
        """Gives each board a state, or None to keep its own. Returns observations and infos."""
        if not isinstance(states, Sequence) or isinstance(states, str):
            raise TypeError(f"states must be a list of states, got {type(states).__name__}")
        if len(states) != self.num_envs:
            raise ValueError(f"states must hold {self.num_envs} states, got {len(states)}")
        given = {index: state for index, state in enumerate(states) if state is not None}
        if len(given) < self.num_envs:
            self._require_start("set_state with None for a board")
        _states.restore(self._engine, list(given), list(given.values()))
        return self._fresh_view()

    def render(self) -> tuple[Any, ...] | None:
        """A frame or a text for each board. "human" shows the first boards in one window."""
        if self.render_mode is None:
            return None
        self._require_start("render")
        scenes = map(self._scene, range(self.num_envs))
        return tuple(self._renderer.render(self.render_mode, scenes, self.metadata["render_fps"]))

    def _scene(self, index: int) -> Scene:
        move = None
        if self._last_moves is not None:
            before, action = (part[index] for part in self._last_moves)
            if action >= 0 and (before > 0).sum() == (self._engine.board(index) > 0).sum() + 2:
                move = before, self.decode(action)
        return Scene.of(self._engine, index, move)

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_workers"):  # also called on an instance whose arguments were refused
            self._workers.close()
            self._renderer.close()


def checked_batch(actions: ArrayLike, count: int) -> Array:
    """One integer for each board, as the contiguous int64 array that kernels take."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise ValueError(f"actions must have shape ({count},)") from None
    if array.dtype.kind not in "iu":
        raise TypeError(f"actions must be integers, got {array.dtype}")
    if array.shape != (count,):
        raise ValueError(f"actions must have shape ({count},), got {array.shape}")
    return array.astype(np.int64)


def refuse_actions(actions: Array, wrong: Array, action_count: int) -> None:
    if wrong.any():
        index = wrong.argmax()
        raise ValueError(
            f"actions[{index}] must be from 0 to {action_count - 1}, got {actions[index]}"
        )


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    names = {name: each for each in AutoresetMode for name in (each.value, each.name.lower())}
    if isinstance(mode, AutoresetMode):
        return mode
    return names[_checks.choice("autoreset_mode", mode, names)]
