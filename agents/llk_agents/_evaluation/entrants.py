"""The policies of an evaluation: their labels, their runs, and what identifies them."""

import contextlib
import hashlib
import importlib.util
import inspect
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import llk_env
from llk_agents._policies.loading import POLICIES, is_users, stored_weights
from llk_agents._policies.protocol import BatchPolicy, Policy, is_policy
from llk_env import Setup
from llk_env.toolkit import checks

Named = str | os.PathLike[str] | Policy | BatchPolicy
Runs = Sequence[Named] | Mapping[int, Named]
Policies = Named | Sequence[Named] | Mapping[str, Named | Runs]


class Entrant(NamedTuple):
    """One policy, or one run of a method."""

    label: str
    run: int | None
    source: Any  # a name for `make_policy`, or the policy itself

    @property
    def is_named(self) -> bool:
        return isinstance(self.source, str | os.PathLike)


def seed_folders(folder: Any) -> dict[int, Path]:
    """The runs that `--seeds` left in a folder, by seed; none if it is anything else."""
    if not isinstance(folder, str | os.PathLike) or os.path.exists(
        os.path.join(folder, "policy.json")
    ):
        return {}
    matches = (re.fullmatch(r"seed-(\d+)", path.name) for path in Path(folder).glob("seed-*"))
    return dict(sorted((int(each[1]), Path(folder, each[0])) for each in matches if each))


def label_policies(policies: Any) -> list[tuple[str, Any]]:
    if isinstance(policies, Mapping):
        labelled = [(str(label), each) for label, each in policies.items()]
    else:
        many = isinstance(policies, Sequence) and not isinstance(policies, str)
        labelled = [
            (
                getattr(each, "__name__", type(each).__name__) if is_policy(each) else str(each),
                _checked(each),
            )
            for each in (policies if many else [policies])
        ]
    if not labelled:
        raise ValueError(f"policies must hold at least one policy, got {checks.shown(policies)}")
    return labelled


def _checked(source: Any) -> Any:
    if not (is_policy(source) or isinstance(source, str | os.PathLike)):
        raise TypeError(
            f"a policy must be a name, a callable or have act_batch; got {checks.shown(source)}"
        )
    return source


def entrants_of(label: str, given: Any) -> list[Entrant]:
    """A list, a dict by seed and a folder of seeds each stand for the runs of one method."""
    runs = dict(enumerate(given)) if isinstance(given, list | tuple) else given
    is_built_in = isinstance(given, str) and given.partition("@")[0] in POLICIES
    if not isinstance(runs, Mapping) and (is_built_in or not (runs := seed_folders(given))):
        return [Entrant(label, None, _checked(given))]
    if not runs:
        raise ValueError(f"{label!r} must hold at least one run")
    return [
        Entrant(label, checks.integer("a run's seed", run, 0), _checked(each))
        for run, each in runs.items()
    ]


def identity_of(entrant: Entrant, setup: Setup) -> dict[str, Any]:
    """What a results folder says of it. `sha256` is of its weights, or else of its code."""
    source, about = entrant.source, {"name": entrant.label, "run": entrant.run}
    about |= {"release": llk_env.__version__, "sha256": None}
    if not entrant.is_named:
        return about | {"sha256": _digest_of_object(source)}
    if is_users(source):
        module, _, attribute = os.fspath(source).rpartition(":")
        with contextlib.suppress(OSError, ImportError, AttributeError, TypeError, ValueError):
            path = module if module.endswith(".py") else _file_of(module)
            about["sha256"] = hashlib.sha256(Path(path).read_bytes()).hexdigest()
        return about | {"policy": attribute}
    text = os.fspath(source)
    budget = text[text.rfind("@") :] if "@" in text and not os.path.exists(text) else ""
    about["policy"] = text if text.removesuffix(budget) in POLICIES else f"a run{budget}"
    if path := stored_weights(source, setup.task):
        with contextlib.suppress(ValueError, KeyError, TypeError):  # loading it names the damage
            made = json.loads(path.read_bytes())
            others = made.get("recipe", {}).get("other_envs", ())
            about["sha256"], about["training_steps"] = (
                made["sha256"],
                made.get("progress", made)["steps"],
            )
            about["trained_on"] = setup.env_id if setup.env_id in others else made["env"]
    return about


def _file_of(module: str) -> Any:
    local = Path(*module.split(".")).with_suffix(".py")
    return local if local.is_file() else getattr(importlib.util.find_spec(module), "origin", None)


def _digest_of_object(policy: Any) -> str:
    """Of its source, where that can be found, and of the weights of any torch module in it."""
    digest = hashlib.sha256()
    with contextlib.suppress(OSError, TypeError):
        digest.update(
            inspect.getsource(policy if inspect.isroutine(policy) else type(policy)).encode()
        )
    for part in (policy, *getattr(policy, "__dict__", {}).values()):
        for tensor in part.state_dict().values() if hasattr(part, "named_parameters") else ():
            digest.update(tensor.detach().cpu().double().numpy().tobytes())
    return digest.hexdigest()
