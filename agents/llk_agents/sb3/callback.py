"""Our protocol's validation, checkpoint and curve, for a model that the user trains."""

import contextlib
import math
import os
import uuid
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from llk_agents.evaluation.curve_files import CHANGES, validation_changes
from llk_agents.evaluation.evaluate import evaluate
from llk_agents.evaluation.results import Evaluation
from llk_agents.policies.sb3_training import counted_steps, training_games, weights_checksum
from llk_agents.runs.folder import is_run
from llk_agents.runs.zips import BEST, CURVE, LAST, RECORD_VERSION, STAMP, read_record
from llk_agents.sb3.run_files import Record, write_run
from llk_agents.sb3.settings import settings_of
from llk_env import Setup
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
        self._stamp = getattr(self.model, STAMP, None) or {"model": uuid.uuid4().hex}
        self._model_steps = 0 if self._is_untrained() else counted_steps(self.model)
        self._record = self._stored_record() or self._new_record()
        self._count_steps_between_runs()
        self._note_settings()
        self._goes_on = True
        self.best_mean_reward = max((rate for _, rate in self._record["curve"]), default=-math.inf)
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

    def _is_untrained(self) -> bool:
        """Whether a policy that does not count its own steps shows no trace of any training."""
        model: Any = self.model
        if hasattr(model.policy, "counted_steps") or hasattr(model, STAMP):
            return False
        buffer = getattr(model, "replay_buffer", None)
        optimizer = getattr(model.policy, "optimizer", None)
        return not (
            model._n_updates or (buffer and buffer.size()) or getattr(optimizer, "state", 0)
        )

    def _stored_record(self) -> Record | None:
        """Reads the folder's record, and refuses one that is not this model's."""
        if self._folder.is_file():
            raise ValueError(f"{self._folder} is a file, not a folder")
        record = read_record(self._folder / BEST) if (self._folder / BEST).exists() else None
        if record and record["model"] == self._stamp["model"]:
            return record
        has_files = any((self._folder / name).exists() for name in (BEST, LAST, CURVE))
        if has_files or is_run(self._folder):
            raise ValueError(
                f"{self._folder} holds another run; give each run a folder of its own. "
                f"To go on with that one, load its {LAST}"
            )
        return None

    def _new_record(self) -> Record:
        return {
            "version": RECORD_VERSION,
            "model": self._stamp["model"],
            "trained_on": self._stamp.get("trained_on", UsedBoards().as_json()),
            "method": None,
            "is_counted": self._model_steps is not None,
            "steps": self._model_steps or 0,
            "curve": [],
        }

    def _count_steps_between_runs(self) -> None:
        """Adds the steps that the model has trained since this run last saw it, if they are known.

        A run that goes on from older weights has still spent the steps that it took after them.
        """
        record, before, now = self._record, self._stamp.get("steps"), self._model_steps
        if not record["curve"]:
            return
        if before is not None and now is not None:
            record["steps"] = max(record["steps"] + max(now - before, 0), now)
        elif self._stamp.get("weights") != weights_checksum(self.model):
            record["is_counted"] = False

    def _note_settings(self) -> None:
        """Records the game, and what is trained. A setting that has changed since is added."""
        arguments = {name: self._options[name] for name in self._options.keys() & OPTIONS.keys()}
        game = spelt_out(self._env_id, arguments)
        self._record["game"] = as_an_id(game)
        now = settings_of(self.model, training_games(self.model)[0])
        first = self._record["method"] or now
        later = {
            f"later {name}": now.get(name) for name in first | now if _has_changed(name, first, now)
        }
        self._record["method"] = first | later

    def _on_step(self) -> bool:
        self._record["steps"] += self.model.n_envs
        if self._model_steps is not None:
            self._model_steps += self.model.n_envs
        return self._goes_on

    def _on_rollout_start(self) -> None:
        if self._record["steps"] // self._every > self._record["curve"][-1][0] // self._every:
            self._validate()

    def _on_training_end(self) -> None:
        # If one of its own callbacks has stopped the training, these weights were just validated.
        if self._goes_on and self._record["steps"] > self._record["curve"][-1][0]:
            self._validate(is_finished=True)
        else:
            self._note_boards()
            self._save(is_best=False, is_finished=True)
        for child in self._children:
            child.on_training_end()

    def _validate(self, is_finished: bool = False) -> None:
        """Plays the boards, keeps the model, and tells the callbacks."""
        used = self._note_boards()
        evaluation = self._evaluate()
        self._check_validation(evaluation, used)
        rate, steps, curve = (
            evaluation.results[0]["clear_rate"],
            self._record["steps"],
            self._record["curve"],
        )
        if curve and curve[-1][0] == steps:  # a run that goes on already has this point
            self._save(is_best=False, is_finished=is_finished)
            return
        curve.append([steps, rate])
        best_before, self.last_mean_reward = self.best_mean_reward, rate
        self.best_mean_reward = max(best_before, rate)
        self._save(rate >= best_before, is_finished)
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

    def _note_boards(self) -> UsedBoards:
        """Records the boards that the model has trained on, and refuses those for reporting."""
        used = UsedBoards.from_json(self._record["trained_on"]) | training_games(self.model)[1]
        used.check_none_is_for_reporting(Setup(**self._record["game"]))
        self._record["trained_on"] = used.as_json()
        return used

    def _check_validation(self, evaluation: Evaluation, used: UsedBoards) -> None:
        """Refuses training boards, and another game than the curve's, whose rates must be alike."""
        schedule, setup = evaluation.schedule, evaluation.schedule.setup
        # No level is in a set, so only lists of boards can meet `valid`.
        if not self._names_boards and UsedBoards(used.keys).hold_any(schedule.played.boards):
            raise ValueError(
                "this model trains on boards of the set 'valid', so they cannot choose its best "
                "weights. Give ValidCallback other boards=, or name boards='valid' all the same"
            )
        is_on_valid = setup.set_name == "valid"
        changes = validation_changes(setup.replace(boards=None) if is_on_valid else setup)
        game = {"env": evaluation.env, CHANGES: changes, "boards": schedule.episodes}
        if self._record.setdefault("validation", game) != game:
            raise ValueError(
                f"{self._folder} holds another run, which was validated on "
                f"{self._record['validation']}, and not on {game}; use a new folder"
            )

    def _save(self, is_best: bool, is_finished: bool) -> None:
        record = self._record
        record["is_finished"] = is_finished
        if is_best:
            record["checkpoint_steps"] = record["steps"]
        stamp = {name: record[name] for name in ("model", "game", "trained_on")}
        stamp |= {"steps": self._model_steps, "weights": weights_checksum(self.model)}
        setattr(self.model, STAMP, stamp)
        write_run(self._folder, record, self.model, is_best)


def _has_changed(name: str, first: dict[str, Any], now: dict[str, Any]) -> bool:
    return not name.startswith("later ") and first.get(name) != now.get(name)
