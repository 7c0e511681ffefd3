"""Where a policy comes from: a built-in name, a run, a zip, the user's code, or an object."""

import contextlib
import dataclasses
import functools
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import llk_env
from llk_agents.networks.catalog import SHIPPED_TRACKS
from llk_agents.networks.shipped import read_description, weights_path
from llk_agents.policies.learned import Learned, id_learned
from llk_agents.policies.protocol import check_is_policy, is_policy, loading
from llk_agents.policies.sb3_model import is_model
from llk_agents.policies.sb3_training import counted_steps, only_for_playing, run_of
from llk_agents.policies.sb3_zip import SavedModel
from llk_agents.policies.scripted import SCRIPTED
from llk_agents.policies.user_code import UserCode
from llk_agents.runs.claims import settle
from llk_agents.runs.folder import POLICY, training_steps
from llk_agents.runs.record import Run, read_run
from llk_agents.runs.zips import zip_named
from llk_env import Setup, Task
from llk_env.core import checks
from llk_env.core.types import MAX_NODES

POLICIES = (*SCRIPTED, *SHIPPED_TRACKS, "search")
A_RUN = "a run"  # the name that a results folder gives the policy of any run
_WITH_BUDGET = ("rollout", "solver", "search", *SHIPPED_TRACKS)


def check_is_not_shadowed(name: str) -> None:
    """Refuses a built-in name that is also the name of the user's own run or zip.

    They would take the figures of our policy for those of theirs.
    """
    is_run = name in SHIPPED_TRACKS and _is_run(name)
    if is_run or zip_named(name):
        raise ValueError(
            f"{name!r} names both a policy that we ship and {A_RUN if is_run else 'a zip'} here. "
            f"Write ./{name} for yours; for ours, work in another folder"
        )


@dataclass(frozen=True)
class Source:
    sort: Literal["built in", "run", "zip", "code", "object"]
    name: str  # without any "@N"
    budget: int | None = None  # the N of "@N"
    found: Any = None  # the object; or, once it is loaded, what the code names
    code: UserCode | None = None

    @classmethod
    def of(cls, given: Any) -> "Source":
        if isinstance(given, Source):
            return given
        if is_model(given) or is_policy(given):
            return cls("object", getattr(given, "__name__", type(given).__name__), found=given)
        if not isinstance(given, str | os.PathLike):
            raise TypeError(
                "a policy must be a name, a callable, an SB3 model or have act_batch; "
                f"got {checks.shown(given)}"
            )
        text = os.fspath(given)
        if isinstance(given, str) and text in POLICIES:
            check_is_not_shadowed(text)
            return cls("built in", text)
        if stored := cls._stored(text):
            return stored
        base, _, digits = text.rpartition("@")
        if base in _WITH_BUDGET:
            check_is_not_shadowed(base)
        if searcher := cls("built in", base) if base in _WITH_BUDGET else cls._stored(base):
            nodes = int(digits) if re.fullmatch(r"[0-9](_?[0-9]){0,20}", digits) else digits
            budget = checks.integer(f"the N of {base}@N", nodes, 1, MAX_NODES)
            return dataclasses.replace(searcher, budget=budget)
        if ":" in text:
            return cls("code", text, code=UserCode(text))
        raise ValueError(
            f"unknown policy {text!r}{checks.suggestion(text, POLICIES)}: use "
            f"{', '.join(POLICIES)}, a run's folder, an SB3 zip, "
            "package.module:name or file.py:name"
        )

    @classmethod
    def _stored(cls, text: str) -> "Source | None":
        """The run, the folder of seeds or the zip at a path, if there is one."""
        if _is_run(text):
            settle(Path(text))
        if not _holds_a_run(text) and (path := zip_named(text)):
            return cls("zip", path)
        return cls("run", text) if _is_run(text) else None

    def __getstate__(self) -> dict[str, Any]:
        found = only_for_playing(self.found) if is_model(self.found) else self.found
        return {key: each for key, each in vars(self).items() if key != "run"} | {"found": found}

    @functools.cached_property
    def run(self) -> Run | None:
        """The record of its training, if it has one."""
        if self.sort in ("run", "zip"):
            return read_run(Path(self.name))
        return run_of(self.found, self.name) if is_model(self.found) else None

    @property
    def is_ours(self) -> bool:
        """Whether it is a built-in policy or a run of `llk train`.

        Only for those can we tell whether the policy has changed, as a user's own may read any file
        or array.
        """
        return self.sort in ("built in", "run")

    def loaded(self) -> "Source":
        """The same source, with the user's code run or the zip read."""
        if self.sort == "zip" and self.found is None:
            return dataclasses.replace(self, found=SavedModel(Path(self.name)))
        if self.code is None or self.found is not None:
            return self
        with loading(self.name):
            found = self.code.load()
        if not is_model(found):
            check_is_policy(self.name, found)
        return dataclasses.replace(self, found=found)

    @property
    def model(self) -> Any:
        """Its model of stable-baselines3, if it has one and has been loaded."""
        return self.found if self.sort == "zip" or is_model(self.found) else None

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
            return weights_path("distilled", whole)
        return weights_path(self.name, task)

    def learned(self, env_id: str, task: Task) -> Learned | None:
        """The game that a loaded source's network learned, or None if it has no network."""
        if self.model:
            return Learned.of_model(self.model)
        path = self.weights(task)
        return Learned.of_weights(read_description(path), env_id, task) if path else None

    def identity(self, setup: Setup) -> dict[str, Any]:
        """What a results folder says of it. `sha256` is that of its weights or its file."""
        about: dict[str, Any] = {"release": llk_env.__version__, "sha256": None}
        if self.code:
            about |= {"policy": self.code.attribute, "sha256": self.code.sha256()}
        elif self.sort == "zip":
            digest = hashlib.sha256(Path(self.name).read_bytes()).hexdigest()
            about |= {
                "policy": f"a zip@{self.budget}" if self.budget else "a zip",
                "sha256": digest,
            }
        elif self.is_ours:
            name = A_RUN if self.sort == "run" else self.name
            about["policy"] = f"{name}@{self.budget}" if self.budget else name
        if self.sort == "zip" and self.run and self.run.curve:
            about |= _steps(self.run.steps, self.run.checkpoint_steps)
        elif self.model:
            about |= _steps(counted := counted_steps(self.model), counted)
        elif self.sort == "object":
            stated = getattr(self.found, "training_steps", None)
            about |= _steps(stated, getattr(self.found, "checkpoint_steps", stated))
        elif path := self.weights(setup.task):
            about |= _about_weights(path, setup.env_id, self.sort == "run")
        learned = self.learned(setup.env_id, setup.task)
        return about | ({"other_rules": not learned.fits(setup.task)} if learned else {})


def _is_run(text: str) -> bool:
    return os.path.isdir(text) or (text.endswith(".json") and os.path.isfile(text))


def _holds_a_run(text: str) -> bool:
    return Path(text, POLICY).is_file() or any(Path(text).glob("seed-*"))


def _steps(in_all: Any, of_checkpoint: Any) -> dict[str, int]:
    is_known = isinstance(in_all, int) and isinstance(of_checkpoint, int)
    return {"training_steps": in_all, "checkpoint_steps": of_checkpoint} if is_known else {}


def _about_weights(path: Path, env_id: str, is_run: bool) -> dict[str, Any]:
    made = read_description(path)
    steps = _steps(*training_steps(path))
    if not is_run:  # tables show the checkpoint only of the user's own runs
        steps.pop("checkpoint_steps", None)
    return {"sha256": made["sha256"], "trained_on": id_learned(made, env_id), **steps}
