"""Loads a zip of stable-baselines3 for playing."""

import inspect
import pickle
import warnings
from pathlib import Path
from typing import Any

from llk_agents.policies.user_code import look_for_modules_in
from llk_agents.runs.zips import SCALER, member_of
from llk_env.core import extras


class SavedModel:
    """The parts of a saved model that playing needs.

    The algorithm is not built, since a zip does not say which one wrote it.
    """

    env = None

    def __init__(self, path: Path) -> None:
        scaler = member_of(path, SCALER)
        extras.require("train", "a zip of stable-baselines3")
        import torch

        data, weights = _loaded(path)
        vars(self).update(data)
        self._scaler = pickle.loads(scaler) if scaler else None
        policy_class, options = data["policy_class"], dict(data["policy_kwargs"])
        if "lr_schedule" in inspect.signature(policy_class).parameters:
            options["lr_schedule"] = lambda _: 0.0
        with torch.random.fork_rng([]):  # its first weights are random, and are not used
            self.policy = policy_class(data["observation_space"], data["action_space"], **options)
        self.policy.load_state_dict(weights)
        self.predict = self.policy.predict

    def get_vec_normalize_env(self) -> Any:
        return self._scaler


def _loaded(path: Path) -> tuple[dict[str, Any], Any]:
    """Unpickles a zip's attributes, and reads its policy's weights."""
    from stable_baselines3.common.save_util import load_from_zip_file

    look_for_modules_in(Path.cwd())
    advice = "Work in the folder of the code that trained it, or install that code"
    # SB3 raises for a missing module, but only warns of a class that its module lacks.
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Could not deserialize object policy_")
        try:
            data, parameters, _ = load_from_zip_file(path, device="cpu")
        except (ImportError, UserWarning) as error:
            cause = str(error).rpartition("Exception: ")[2]
            raise ValueError(f"{path} needs code that is not here: {cause}. {advice}") from None
    if not data or "policy_class" not in data or "policy" not in parameters:
        raise ValueError(f"{path} is no zip of stable-baselines3: it holds no policy")
    return data, parameters["policy"]
