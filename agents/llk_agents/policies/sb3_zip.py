"""Finds and reads the zips of stable-baselines3."""

import inspect
import json
import os
import pickle
import zipfile
from pathlib import Path
from typing import Any

from llk_env.core import checks, extras
from llk_env.core.reading import naming_damage

BEST, CURVE = "best.zip", "curve.csv"  # the files of a `ValidCallback`
RECORD, SCALER = "llk_record.json", "vecnormalize.pkl"  # what it adds to SB3's members of that zip
RECORD_VERSION = 1


def zip_named(text: str) -> str | None:
    """The file that `PPO.load(text)` reads, or the best model in a `ValidCallback`'s folder."""
    for path in (text, f"{text}.zip"):
        if os.path.isfile(path) and (path.lower().endswith(".zip") or zipfile.is_zipfile(path)):
            return path
    best = os.path.join(text, BEST)
    return best if text and os.path.isfile(best) else None


def read_record(path: Path) -> dict[str, Any] | None:
    """What a `ValidCallback` noted in a zip, if it wrote that zip. This runs none of its code."""
    if (data := _member(path, RECORD)) is None:
        return None
    with naming_damage(path):
        record = dict(json.loads(data))
    checks.version(str(path), record.get("version"), RECORD_VERSION)
    return record


def _member(path: Path, name: str) -> bytes | None:
    try:
        with zipfile.ZipFile(path) as archive:
            if "data" not in archive.namelist():
                raise zipfile.BadZipFile("it holds no model")
            return archive.read(name) if name in archive.namelist() else None
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path} is no zip of stable-baselines3: {error}") from None


class SavedModel:
    """The parts of a saved model that playing needs.

    The algorithm is not built, since a zip does not say which one wrote it.
    """

    env = None

    def __init__(self, path: Path) -> None:
        self.record = read_record(path)
        extras.require("train", "a zip of stable-baselines3")
        import torch
        from stable_baselines3.common.save_util import load_from_zip_file

        data, parameters, _ = load_from_zip_file(path, device="cpu")
        if not data or "policy_class" not in data or "policy" not in parameters:
            raise ValueError(f"{path} is no zip of stable-baselines3: it holds no policy")
        vars(self).update(data)
        self._parameters = parameters
        self._scaler = pickle.loads(saved) if (saved := _member(path, SCALER)) else None
        policy_class, options = data["policy_class"], dict(data["policy_kwargs"])
        if "lr_schedule" in inspect.signature(policy_class).parameters:
            options["lr_schedule"] = lambda _: 0.0
        with torch.random.fork_rng([]):  # its first weights are random, and are not used
            self.policy = policy_class(data["observation_space"], data["action_space"], **options)
        self.policy.load_state_dict(parameters["policy"])
        self.predict = self.policy.predict

    def get_parameters(self) -> dict[str, Any]:
        return self._parameters

    def get_vec_normalize_env(self) -> Any:
        return self._scaler
