"""Our protocol's validation, checkpoint and curve, for a model that the user trains."""

import csv
import io
import json
import os
import pickle
import re
import uuid
import zipfile
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from llk_agents.evaluation.curve_files import CHANGES, COLUMNS, validation_changes
from llk_agents.evaluation.evaluate import evaluate
from llk_agents.evaluation.results import Evaluation
from llk_agents.policies.sb3_training import STAMP, counted_steps, updates
from llk_agents.policies.sb3_zip import BEST, CURVE, RECORD, RECORD_VERSION, SCALER, read_record
from llk_agents.runs.folder import is_run
from llk_env.boards.sets import is_for_reporting
from llk_env.core import checks
from llk_env.core.writing import write_if_free, write_whole

_ABOUT_STORING = ("out", "resume", "overwrite", "shard")


class ValidCallback(BaseCallback):
    """Plays the `valid` boards during training, and keeps the best model and the learning curve.

    It plays at the start, after the first update past each multiple of `every` steps, and at the
    end. It writes `best.zip` and `curve.csv` into `folder`, and changes nothing of the training.
    A later `learn` of the same model goes on with the curve. Another model's folder is refused.

    Args:
        folder: One for each run, such as `runs/mine/seed-0`.
        env_id: The game, which is one of our ids or one that you have registered.
        every: The steps between two validations.
        verbose: With 1, it prints each clear rate.
        **options: For `evaluate`, such as `wrappers`, `episodes` or the game's arguments.
    """

    __module__ = "llk_agents.sb3"

    def __init__(
        self,
        folder: str | os.PathLike[str],
        env_id: str,
        every: int = 100_000,
        verbose: int = 0,
        **options: Any,
    ) -> None:
        super().__init__(verbose)
        self._folder, self._env_id = Path(folder), env_id
        self._every = checks.integer("every", every, 1)
        self._options: dict[str, Any] = {"boards": "valid"} | options
        if is_for_reporting(boards := self._options["boards"]):
            raise ValueError(
                f"boards={boards!r} is for reporting results; never choose a model on it"
            )
        for name in options.keys() & _ABOUT_STORING:
            raise TypeError(f"ValidCallback keeps no games, so it does not take {name}")

    def _on_training_start(self) -> None:
        stamp = getattr(self.model, STAMP, None) or {
            "model": uuid.uuid4().hex,
            "steps": 0,
            "is_whole": counted_steps(self.model) is not None,
        }
        self._record = self._stored_record(stamp["model"])
        evaluation = self._evaluate()  # which refuses bad options before anything is written
        self._check_game(evaluation)
        # `learn` sets `num_timesteps` back to 0, unless it is told not to.
        last = max((steps for steps, _ in self._record["curve"]), default=-1)
        self._offset = (
            max(stamp["steps"], last, self.model.num_timesteps) - self.model.num_timesteps
        )
        self._stamp = stamp
        setattr(self.model, STAMP, stamp)
        if self._count_steps() > last:
            self._keep(evaluation)

    def _stored_record(self, model: str) -> dict[str, Any]:
        best = self._folder / BEST
        if self._folder.is_file():
            raise ValueError(f"{self._folder} is a file, not a folder")
        record = read_record(best) if best.exists() else None
        if record and record["model"] == model:
            return record
        if best.exists() or (self._folder / CURVE).exists() or is_run(self._folder):
            raise ValueError(f"{self._folder} holds another run; give each run a folder of its own")
        return {"version": RECORD_VERSION, "model": model, "curve": []}

    def _check_game(self, evaluation: Evaluation) -> None:
        """The rates of one curve must all be measured alike."""
        setup = evaluation.schedule.setup
        is_on_valid = str(setup.arguments["boards"]) == "valid"
        changes = validation_changes(setup.replace(boards=None) if is_on_valid else setup)
        game = {"env": evaluation.env, CHANGES: changes, "boards": evaluation.schedule.episodes}
        if self._record.setdefault("game", game) != game:
            raise ValueError(
                f"{self._folder} holds another run, which was validated on {self._record['game']}, "
                f"and not on {game}; use a new folder"
            )

    def _count_steps(self) -> int:
        steps: int = self._offset + self.model.num_timesteps
        self._stamp |= {"steps": steps, "num_timesteps": self.model.num_timesteps}
        return steps

    def _on_step(self) -> bool:
        self._count_steps()  # so that a `learn` that is interrupted still counts
        return True

    def _on_rollout_start(self) -> None:
        if self._count_steps() // self._every > self._record["curve"][-1][0] // self._every:
            self._keep(self._evaluate())

    def _on_training_end(self) -> None:
        if self._count_steps() > self._record["curve"][-1][0]:
            self._keep(self._evaluate())

    def _evaluate(self) -> Evaluation:
        was_training = self.model.policy.training
        try:
            return evaluate(self.model, self._env_id, **self._options)
        finally:
            self.model.policy.set_training_mode(was_training)

    def _keep(self, evaluation: Evaluation) -> None:
        rate, steps, record = evaluation.results[0]["clear_rate"], self._count_steps(), self._record
        self._stamp["updates"] = updates(self.model)
        self.logger.record("valid/clear_rate", rate)
        if self.verbose:
            print(f"{steps:,} steps: cleared {rate:.3f} of the validation boards")
        known_steps = steps if self._stamp["is_whole"] else None
        if is_best := all(rate >= earlier for _, earlier in record["curve"]):
            record["checkpoint_steps"] = known_steps
        record["training_steps"] = known_steps
        record["curve"].append([steps, rate])
        self._folder.mkdir(parents=True, exist_ok=True)
        self._write_zip(self._members_of_model() if is_best else _members(self._folder / BEST))
        write_if_free(self._folder / CURVE, self._write_curve)

    def _members_of_model(self) -> dict[str, bytes]:
        self.model.save(saved := io.BytesIO())
        scaler = self.model.get_vec_normalize_env()
        return _members(saved) | ({SCALER: pickle.dumps(scaler)} if scaler else {})

    def _write_zip(self, members: dict[str, bytes]) -> None:
        """The zip carries the record, so that it knows its run's steps wherever it is copied."""
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, data in (members | {RECORD: json.dumps(self._record).encode()}).items():
                archive.writestr(name, data)
        write_whole(self._folder / BEST, content.getvalue())

    def _write_curve(self) -> None:
        numbered = re.fullmatch(r"seed-(\d+)", self._folder.name)
        seed = (
            self.model.seed if self.model.seed is not None else int(numbered[1]) if numbered else 0
        )
        game = self._record["game"]
        more = {CHANGES: game[CHANGES]} if game[CHANGES] else {}
        writer = csv.writer(text := io.StringIO())
        writer.writerow([*COLUMNS, *more])
        writer.writerows([game["env"], seed, *row, *more.values()] for row in self._record["curve"])
        write_whole(self._folder / CURVE, text.getvalue().encode())


def _members(source: Path | io.BytesIO) -> dict[str, bytes]:
    with zipfile.ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
