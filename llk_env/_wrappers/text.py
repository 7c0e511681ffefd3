"""The wrappers whose observations are text, and whose actions are replies."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from llk_env._core import checks
from llk_env._core.types import Array, Info
from llk_env._envs.single import LianLianKanEnv
from llk_env._envs.vector import LianLianKanVectorEnv
from llk_env._kernels.episode import FAULT
from llk_env._wrappers.base import BatchWrapper, SingleWrapper, final_infos
from llk_env._wrappers.narrator import Narrator, Score, Verdict


class SingleTextWrapper(SingleWrapper):
    def __init__(self, env: Any, list_legal: bool = False) -> None:
        super().__init__(env, list_legal=list_legal)
        self._narrator = Narrator(env, env.observation_space, env.action_space, list_legal)
        self.observation_space, self.action_space = self._narrator.space, self._narrator.replies

    @property
    def instructions(self) -> str:
        """This task's rules and the form of an answer, for a prompt."""
        return self._narrator.instructions()

    def score(self, replies: Sequence[str]) -> list[Score]:
        """What each reply would get in the present position. The game is left as it is."""
        return self._narrator.score(0, replies)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        beneath, info = self.env.reset(seed=seed, options=options)
        self._narrator.note(0)
        return self._narrator.observation(beneath, self._narrator.current(0)), info | {"reason": ""}

    def step(self, action: str | None) -> tuple[Any, Any, bool, bool, Info]:
        narrator, game = self._narrator, cast(LianLianKanEnv, self.unwrapped)
        game._require_start("step")
        verdict, shuffles = narrator.judge(0, action), narrator.shuffles_left()[0]
        with game._standing_in(FAULT if verdict.action == FAULT else None):
            beneath, reward, terminated, truncated, info = self.env.step(max(verdict.action, 0))
        narrator.note(
            0, verdict if info["illegal"] else None, bool(info["shuffles_left"] < shuffles)
        )
        info = info | {"reason": verdict.reason if info["illegal"] else ""}
        return (
            narrator.observation(beneath, narrator.current(0)),
            reward,
            terminated,
            truncated,
            info,
        )


class BatchTextWrapper(BatchWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], list_legal: bool = False) -> None:
        super().__init__(env)
        seen, actions = env.single_observation_space, env.single_action_space
        self._narrator = narrator = Narrator(env, seen, actions, list_legal)
        self.single_observation_space, self.single_action_space = narrator.space, narrator.replies
        self.observation_space = batch_space(narrator.space, env.num_envs)
        self.action_space = batch_space(narrator.replies, env.num_envs)

    @property
    def instructions(self) -> str:
        """This task's rules and the form of an answer, for a prompt."""
        return self._narrator.instructions()

    def score(self, replies: Sequence[str], index: int) -> list[Score]:
        """What each reply would get on the board `index`. The game is left as it is."""
        return self._narrator.score(checks.integer("index", index, 0, self.num_envs - 1), replies)

    def _seen(self, beneath: Any, info: Info, reasons: Array) -> tuple[Any, Info]:
        texts = tuple(map(self._narrator.current, range(self.num_envs)))
        return self._narrator.observation(beneath, texts), _with_reasons(info, reasons)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        beneath, info = self.env.reset(seed=seed, options=options)
        for index in np.flatnonzero(info["_pairs_left"]).tolist():
            self._narrator.note(index)
        return self._seen(beneath, info, np.full(self.num_envs, "", object))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        narrator, games = self._narrator, cast(LianLianKanVectorEnv, self.unwrapped)
        games._require_start("step")
        if isinstance(actions, str) or len(actions) != self.num_envs:
            raise ValueError(f"actions must be a list of {self.num_envs} replies")
        playing, shuffles = ~games._ignores_actions(), narrator.shuffles_left()
        verdicts = [
            narrator.judge(index, reply) if playing[index] else Verdict(0)
            for index, reply in enumerate(actions)
        ]
        moves = np.array([each.action for each in verdicts])
        with games._standing_in(moves == FAULT, moves):
            beneath, rewards, terminated, truncated, info = self.env.step(np.maximum(moves, 0))
        reasons, finals = (
            np.array([each.reason for each in verdicts], object),
            dict(final_infos(info)),
        )
        if finals:
            info["final_info"] = _with_reasons(info["final_info"], reasons)
        for index, verdict in enumerate(verdicts):
            left = int(
                finals[index]["shuffles_left"] if index in finals else info["shuffles_left"][index]
            )
            narrator.note(index, verdict, bool(playing[index] and left < shuffles[index]))
            if index in finals:
                is_over = not _has_legal(finals[index])
                text = narrator.text(index, games._final_boards[index], left, is_over)
                info["final_obs"][index] = narrator.observation(info["final_obs"][index], text)
                narrator.note(index)
                reasons[index] = ""
        observations, info = self._seen(beneath, info, reasons)
        return observations, rewards, terminated, truncated, info


def _has_legal(info: Info) -> bool:
    return bool(info["legal_count"] if "legal_count" in info else info["action_mask"].any())


def _with_reasons(info: Info, reasons: Array) -> Info:
    present = info["_pairs_left"]
    return info | {"reason": np.where(present, reasons, cast(Any, None)), "_reason": present.copy()}
