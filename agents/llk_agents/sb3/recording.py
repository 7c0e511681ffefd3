"""Keeps the record of a run up to date while its model trains."""

import uuid
from pathlib import Path
from typing import Any

from llk_agents.policies.sb3_training import (
    counted_steps,
    observations_scaled,
    training_games,
    weights_checksum,
)
from llk_agents.runs.folder import is_run
from llk_agents.runs.zips import (
    BEST,
    CURVE,
    LAST,
    RECORD_VERSION,
    SCALER,
    STAMP,
    member_of,
    read_record,
)
from llk_agents.sb3.run_files import Record, write_run
from llk_agents.sb3.settings import settings_of
from llk_env import Setup
from llk_env.envs.used_boards import UsedBoards

_CHANGED = " after going on"  # ends the name of a setting that a later `learn` had otherwise
_CHOSEN = "boards chosen while training"


class Recording:
    """One `learn` of a run. The folder keeps the `record`, and the model keeps a stamp.

    The stamp names the runs that the model has been in, and says how far it had come when the last
    of them saw it.
    """

    def __init__(self, model: Any, folder: Path, game: dict[str, Any]) -> None:
        self._model, self._folder = model, folder
        self._stamp: dict[str, Any] = getattr(model, STAMP, {})
        self._runs = [*self._stamp.get("earlier", ()), *filter(None, [self._stamp.get("model")])]
        self._model_steps = 0 if self._is_untrained() else counted_steps(model)
        self.record: Record = self._stored_record() or self._new_record()
        self.record["game"] = game
        self._check_scale()
        if self.record["curve"]:
            self._count_steps_since()
        self._settings = settings_of(model, training_games(model)[0])
        self._first_step = self.steps

    @property
    def steps(self) -> int:
        return self.record["steps"]

    def add_steps(self, count: int) -> None:
        self.record["steps"] += count
        if self._model_steps is not None:
            self._model_steps += count

    def _is_untrained(self) -> bool:
        """Whether a policy that does not count its own steps shows no trace of any training."""
        model, policy = self._model, self._model.policy
        if hasattr(policy, "counted_steps") or self._stamp:
            return False
        buffer = getattr(model, "replay_buffer", None)
        # Orthogonal first weights come with biases of 0, so any others were loaded.
        bias = getattr(getattr(policy, "action_net", None), "bias", None)
        is_loaded = getattr(policy, "ortho_init", False) and bias is not None and bias.any()
        has_moments = getattr(getattr(policy, "optimizer", None), "state", None)
        return not (model._n_updates or (buffer and buffer.size()) or has_moments or is_loaded)

    def _stored_record(self) -> Record | None:
        """Reads the folder's record, and refuses one of a run that this model was never in."""
        folder = self._folder
        if folder.is_file():
            raise ValueError(f"{folder} is a file, not a folder")
        record = read_record(folder / BEST) if (folder / BEST).exists() else None
        if record and record["model"] in self._runs:
            return record
        if any((folder / name).exists() for name in (BEST, LAST, CURVE)) or is_run(folder):
            raise ValueError(
                f"{folder} holds another run; give each run a folder of its own. "
                f"To go on with that one, load its {LAST}"
            )
        return None

    def _new_record(self) -> Record:
        return {
            "version": RECORD_VERSION,
            "model": uuid.uuid4().hex,
            "trained_on": UsedBoards().as_json(),
            "method": None,
            "is_counted": self._model_steps is not None,
            "steps": self._model_steps or 0,
            "curve": [],
        }

    def _check_scale(self) -> None:
        """Refuses to go on without the `VecNormalize` that the model has learned under."""
        had_one = self.record["curve"] and member_of(self._folder / BEST, SCALER)
        has_lost_it = had_one and not self._model.get_vec_normalize_env()
        if has_lost_it or observations_scaled(self._model) < self._stamp.get("scaled", 0):
            raise ValueError(
                "this model learned under a VecNormalize, whose scale its environment lacks. Load "
                f"it with env=VecNormalize.load(FOLDER + '/{SCALER}', envs), from its run's folder"
            )

    def _count_steps_since(self) -> None:
        """Adds the steps that the model has trained since this run last saw it, if they are known.

        A run that goes on from older weights has still spent the steps that it took after them.
        """
        before, now = self._stamp.get("steps"), self._model_steps
        if before is not None and now is not None:
            self.record["steps"] = max(self.steps + max(now - before, 0), now)
        elif self._stamp.get("weights") != weights_checksum(self._model):
            self.record["is_counted"] = False

    def note_boards(self, more: UsedBoards | None = None) -> UsedBoards:
        """Records the boards that have shaped the model, and refuses any that are for reporting."""
        used = UsedBoards.from_json(self.record["trained_on"]) | training_games(self._model)[1]
        if "trained_on" in self._stamp:
            used |= UsedBoards.from_json(self._stamp["trained_on"]).inherited()
        used |= more or UsedBoards()
        used.check_none_is_for_reporting(Setup(**self.record["game"]))
        self.record["trained_on"] = used.as_json()
        return used

    def save(self, is_best: bool, is_finished: bool) -> None:
        """Stamps the model, and writes it with the record."""
        record = self.record
        record["is_finished"], record["method"] = is_finished, self._method()
        if is_best:
            record["checkpoint_steps"] = self.steps
        stamp = {name: record[name] for name in ("model", "game", "method", "trained_on")}
        stamp["earlier"] = [each for each in self._runs if each != record["model"]]
        stamp |= {"steps": self._model_steps, "weights": weights_checksum(self._model)}
        setattr(self._model, STAMP, stamp | {"scaled": observations_scaled(self._model)})
        write_run(self._folder, record, self._model, is_best)

    def _method(self) -> dict[str, Any]:
        """The run's first settings, and any others with which it has since trained."""
        now = self._settings
        method = (self.record["method"] or now) | {
            _CHOSEN: self.record["trained_on"]["were_chosen"]
        }
        names = [name for name in method | now if name != _CHOSEN and not name.endswith(_CHANGED)]
        changed = {
            name + _CHANGED: now.get(name) for name in names if method.get(name) != now.get(name)
        }
        return method | changed if self.steps > self._first_step else method
