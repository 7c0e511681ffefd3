"""Our protocol's validation, checkpoint and curve, for a model that the user trains."""

import contextlib
import math
import os
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from llk_agents.evaluation.curve_files import CHANGES, validation_changes
from llk_agents.evaluation.evaluate import evaluate
from llk_agents.evaluation.results import Evaluation
from llk_agents.sb3.recording import Recording
from llk_env.boards.sets import is_for_reporting
from llk_env.core import checks
from llk_env.envs.used_boards import UsedBoards
from llk_env.tasks.arguments import OPTIONS
from llk_env.tasks.naming import as_an_id, spelt_out

_ABOUT_STORING = ("out", "resume", "overwrite", "shard")


class ValidCallback(BaseCallback):
    """Makes a training a run: it plays the `valid` boards, and keeps the best model and the curve.

    It plays at the start, after the first update past each multiple of `every` steps, and at the
    end. It writes `best.zip`, `last.zip` and `curve.csv` into `folder`, and changes nothing of the
    training. A later `learn` of the same model, or of one loaded from these zips, goes on with the
    run. Another model's folder is refused.

    Args:
        folder: One for each run, such as `runs/mine/seed-0`.
        env_id: The game, which is one of our ids or one that you have registered.
        every: The steps between two validations.
        verbose: With 1, it prints each clear rate.
        callback_on_new_best: Called when the clear rate is the highest so far.
        callback_after_eval: Called after each validation. As under SB3's `EvalCallback`, either
            of the two can stop the training. To them, `best_mean_reward` is the best clear rate.
        **options: For `evaluate`, such as `wrappers`, `episodes` or the game's arguments.
    """

    __module__ = "llk_agents.sb3"

    def __init__(
        self,
        folder: str | os.PathLike[str],
        env_id: str,
        every: int = 100_000,
        verbose: int = 0,
        *,
        callback_on_new_best: BaseCallback | None = None,
        callback_after_eval: BaseCallback | None = None,
        **options: Any,
    ) -> None:
        super().__init__(verbose)
        if is_for_reporting(boards := options.get("boards")):
            raise ValueError(
                f"boards={boards!r} is for reporting results; never choose a model on it"
            )
        for name in options.keys() & _ABOUT_STORING:
            raise TypeError(f"ValidCallback keeps no games, so it does not take {name}")
        self._folder, self._env_id = Path(folder), env_id
        self._every = checks.integer("every", every, 1)
        self._names_boards = "boards" in options or options.get("levels") is not None
        self._options: dict[str, Any] = (
            options if self._names_boards else {"boards": "valid"} | options
        )
        self._on_new_best, self._after_eval = callback_on_new_best, callback_after_eval
        self._children = [each for each in (callback_on_new_best, callback_after_eval) if each]
        for child in self._children:
            if not isinstance(child, BaseCallback):
                raise TypeError(f"a callback must be a BaseCallback, got {checks.shown(child)}")
            child.parent = self  # type: ignore[assignment]
        self.best_mean_reward = self.last_mean_reward = -math.inf

    def _init_callback(self) -> None:
        for child in self._children:
            child.init_callback(self.model)

    def update_child_locals(self, locals_: dict[str, Any]) -> None:
        for child in self._children:
            child.update_locals(locals_)

    def _on_training_start(self) -> None:
        if self.parent is not None:
            raise TypeError(
                f"ValidCallback cannot go inside {type(self.parent).__name__}, which would not "
                "tell it when an update or the training ends. Pass it to learn, and set its every="
            )
        arguments = {name: self._options[name] for name in self._options.keys() & OPTIONS.keys()}
        game = as_an_id(spelt_out(self._env_id, arguments))
        self._run = Recording(self.model, self._folder, game)
        self._curve: list[list[Any]] = self._run.record["curve"]
        self._goes_on = True
        self.best_mean_reward = max((rate for _, rate in self._curve), default=-math.inf)
        for child in self._children:
            child.on_training_start(self.locals, self.globals)
        # The folder comes first, so that a seed which is killed at once still shows as unfinished.
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            self._validate()
        except Exception:
            with contextlib.suppress(OSError):  # it stays if it holds anything
                self._folder.rmdir()
            raise

    def _on_step(self) -> bool:
        self._run.add_steps(self.model.n_envs)
        return self._goes_on

    def _on_rollout_start(self) -> None:
        if self._run.steps // self._every > self._curve[-1][0] // self._every:
            self._validate()

    def _on_training_end(self) -> None:
        # If one of its own callbacks has stopped the training, these weights were just validated.
        if self._goes_on and self._run.steps > self._curve[-1][0]:
            self._validate(is_finished=True)
        else:
            self._run.note_boards()
            self._run.save(is_best=False, is_finished=True)
        for child in self._children:
            child.on_training_end()

    def _validate(self, is_finished: bool = False) -> None:
        """Plays the boards, keeps the model, and tells the callbacks."""
        used = self._run.note_boards()
        evaluation = self._evaluate()
        self._check_validation(evaluation, used)
        rate, steps = evaluation.results[0]["clear_rate"], self._run.steps
        if self._curve and self._curve[-1][0] == steps:  # a run that goes on already has this point
            self._run.save(is_best=False, is_finished=is_finished)
            return
        self._curve.append([steps, rate])
        best_before, self.last_mean_reward = self.best_mean_reward, rate
        self.best_mean_reward = max(best_before, rate)
        self._run.save(rate >= best_before, is_finished)
        self.logger.record("valid/clear_rate", rate)
        self.logger.record("time/total_timesteps", self.model.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.model.num_timesteps)
        if self.verbose:
            print(f"{steps:,} steps: cleared {rate:.3f} of the validation boards")
        for child in (self._on_new_best if rate > best_before else None, self._after_eval):
            if child and not child.on_step():
                self._goes_on = False

    def _evaluate(self) -> Evaluation:
        was_training = self.model.policy.training
        try:
            return evaluate(self.model, self._env_id, **self._options)
        finally:
            self.model.policy.set_training_mode(was_training)

    def _check_validation(self, evaluation: Evaluation, used: UsedBoards) -> None:
        """Refuses training boards, and another game than the curve's, whose rates must be alike."""
        schedule, setup = evaluation.schedule, evaluation.schedule.setup
        # No level is in a set, so only lists of boards can meet `valid`.
        if not self._names_boards and UsedBoards(used.keys).hold_any(schedule.played.boards):
            raise ValueError(
                "this model trains on boards of the set 'valid', so they cannot choose its best "
                "weights. Give ValidCallback other boards=, or name boards='valid' all the same"
            )
        if "boards" in setup.arguments and not setup.set_name:  # these choose its weights too
            self._run.note_boards(UsedBoards.of(setup).inherited())
        is_on_valid = setup.set_name == "valid"
        changes = validation_changes(setup.replace(boards=None) if is_on_valid else setup)
        game = {"env": evaluation.env, CHANGES: changes, "boards": schedule.episodes}
        if (earlier := self._run.record.setdefault("validation", game)) != game:
            raise ValueError(
                f"{self._folder} holds another run, which was validated on {earlier}, and not on "
                f"{game}; use a new folder"
            )
