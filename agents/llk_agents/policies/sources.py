"""Where a policy comes from: a built-in name, a run, a zip, the user's code, or an object."""

import contextlib
import dataclasses
import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import llk_env
from llk_agents.networks.shipped import NETWORKS, weights_path
from llk_agents.policies.protocol import check_is_policy, is_policy, loading
from llk_agents.policies.sb3_model import is_model, steps_in_zip
from llk_agents.policies.scripted import SCRIPTED
from llk_agents.policies.user_code import UserCode
from llk_agents.runs.claims import settle
from llk_agents.runs.folder import read_progress
from llk_env import Rules, Setup, Task
from llk_env.core import checks
from llk_env.core.reading import UNREADABLE
from llk_env.core.types import MAX_NODES

POLICIES = (*SCRIPTED, *NETWORKS, "search")
A_RUN = "a run"  # what a results folder calls one
_WITH_BUDGET = ("rollout", "solver", "search")


def check_is_no_run(name: str) -> None:
    """Or the user would take the figures of a network that we ship for those of their own."""
    if name in NETWORKS and _is_run(name):
        raise ValueError(
            f"{name!r} names both a network that we ship and a run's folder here. "
            f"Write ./{name} for yours; for ours, work in another folder"
        )


@dataclass(frozen=True)
class Source:
    sort: Literal["built in", "run", "zip", "code", "object"]
    name: str  # without any "@N"
    budget: int | None = None  # that N
    found: Any = None  # the object; or, once it is loaded, what the code names
    code: UserCode | None = None

    @classmethod
    def of(cls, given: Any) -> "Source":
        if is_model(given) or is_policy(given):
            return cls("object", getattr(given, "__name__", type(given).__name__), found=given)
        if not isinstance(given, str | os.PathLike):
            raise TypeError(
                "a policy must be a name, a callable, an SB3 model or have act_batch; "
                f"got {checks.shown(given)}"
            )
        text = os.fspath(given)
        if isinstance(given, str) and text in POLICIES:
            check_is_no_run(text)
            return cls("built in", text)
        if _is_run(text):
            settle(Path(text))
            return cls("run", text)
        for path in (text, f"{text}.zip"):  # as `model.save` adds it
            if path.lower().endswith(".zip") and os.path.isfile(path):
                return cls("zip", path)
        base, _, digits = text.rpartition("@")
        if base in _WITH_BUDGET or _is_run(base):
            nodes = int(digits) if re.fullmatch(r"[0-9](_?[0-9]){0,20}", digits) else digits
            budget = checks.integer(f"the N of {base}@N", nodes, 1, MAX_NODES)
            return cls("built in" if base in _WITH_BUDGET else "run", base, budget)
        if ":" in text:
            return cls("code", text, code=UserCode(text))
        raise ValueError(
            f"unknown policy {text!r}{checks.suggestion(text, POLICIES)}: use "
            f"{', '.join(POLICIES)}, a run's folder, an SB3 zip, "
            "package.module:name or file.py:name"
        )

    @property
    def is_ours(self) -> bool:
        """Then we can tell whether it has changed. A user's may read any file or array."""
        return self.sort in ("built in", "run")

    def loaded(self) -> "Source":
        """With the user's code run."""
        if self.code is None or self.found is not None:
            return self
        with loading(self.name):
            found = self.code.load()
        if not is_model(found):
            check_is_policy(self.name, found)
        return dataclasses.replace(self, found=found)

    def imports(self) -> contextlib.AbstractContextManager[None]:
        return self.code.imports() if self.code else contextlib.nullcontext()

    def weights(self, task: Task) -> Path | None:
        """The description of its network, if it has one of ours."""
        if self.sort == "run":
            return weights_path(os.path.join(".", self.name), task)
        if self.sort != "built in" or self.name in SCRIPTED:
            return None
        if self.name == "search":
            whole = dataclasses.replace(task, hidden=False)
            return weights_path("distilled", whole, any_rules=True)
        return weights_path(self.name, task)

    def identity(self, setup: Setup) -> dict[str, Any]:
        """What a results folder says of it. `sha256` is of its weights or its file."""
        about: dict[str, Any] = {"release": llk_env.__version__, "sha256": None}
        if self.code:
            return about | {"policy": self.code.attribute, "sha256": self.code.sha256()}
        if self.sort == "zip":
            digest = hashlib.sha256(Path(self.name).read_bytes()).hexdigest()
            steps = steps_in_zip(Path(self.name))
            return about | {"policy": "a zip", "sha256": digest} | _steps(steps, steps)
        if self.sort == "object":
            own = "num_timesteps" if is_model(self.found) else "training_steps"
            stated = getattr(self.found, own, None)
            return about | _steps(stated, getattr(self.found, "checkpoint_steps", stated))
        name = A_RUN if self.sort == "run" else self.name
        about["policy"] = f"{name}@{self.budget}" if self.budget else name
        if path := self.weights(setup.task):
            with contextlib.suppress(*UNREADABLE):  # loading it names the damage
                about |= _about_weights(path, setup, self.sort == "run")
        return about


def _is_run(text: str) -> bool:
    return os.path.isdir(text) or (text.endswith(".json") and os.path.isfile(text))


def _steps(in_all: Any, of_checkpoint: Any) -> dict[str, int]:
    is_known = isinstance(in_all, int) and isinstance(of_checkpoint, int)
    return {"training_steps": in_all, "checkpoint_steps": of_checkpoint} if is_known else {}


def _about_weights(path: Path, setup: Setup, is_run: bool) -> dict[str, Any]:
    made = json.loads(path.read_bytes())
    has_played = setup.env_id in made.get("recipe", {}).get("other_envs", ())
    about = {"sha256": made["sha256"], "trained_on": setup.env_id if has_played else made["env"]}
    is_same_size = has_played or tuple(made["shape"]) == setup.task.shape
    is_same_game = is_same_size and Rules(**made["rules"]) == setup.task.rules
    if about["trained_on"] == setup.env_id and not is_same_game:
        about["other_rules"] = True
    if not is_run:
        return about | {"training_steps": made["progress"]["steps"]}
    progress = read_progress(path.parent)
    return about | _steps(progress.steps if progress else made["steps"], made["steps"])
