"""The policies of an evaluation: their labels, and the runs under each."""

import dataclasses
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from llk_agents.policies.sources import Source
from llk_agents.runs.record import check_one_method, read_seeds
from llk_env import Setup
from llk_env.core import checks

Policies = Any  # one policy, a list of them, or a dict by label; `evaluate` says more


class Labelled(NamedTuple):
    """One policy, or one run of a method."""

    label: str
    run: int | None
    source: Source
    is_one_of_more: bool = False
    """Whether it was given alone with its seed, as when runs are added one at a time."""

    def identity(self, setup: Setup, wrappers: list[str]) -> dict[str, Any]:
        """This policy's entry in a results folder. `wrappers` names the evaluation's wrappers."""
        about = {"name": self.label, "run": self.run} | self.source.identity(setup)
        return about | {"wrappers": [] if self.source.is_ours else wrappers}


def by_label(policies: Policies, numbered: bool = True) -> dict[str, Any]:
    """The policies by label.

    One without a label gets its name, and if `numbered`, a name that repeats gets a number.
    """
    if isinstance(policies, Mapping):
        pairs = [(str(label), each) for label, each in policies.items()]
    else:
        is_list = isinstance(policies, Sequence) and not isinstance(policies, str)
        pairs = [(_name_of(each), each) for each in (policies if is_list else [policies])]
    if not pairs:
        raise ValueError(f"policies must hold at least one policy, got {checks.shown(policies)}")
    labelled = {}
    names = Counter(name for name, _ in pairs)
    for name, policy in pairs:
        label, copies = name, 1
        while label in labelled or (label != name and label in names):
            if not numbered:
                raise ValueError(f"two policies are named {name!r}; give each a label of its own")
            copies += 1
            label = f"{name} ({copies})"
        labelled[label] = policy
    return labelled


def _name_of(policy: Any) -> str:
    return os.fspath(policy) if isinstance(policy, str | os.PathLike) else Source.of(policy).name


def runs_in(policies: Policies, numbered: bool = True) -> list[Labelled]:
    return [run for each in by_label(policies, numbered).items() for run in _runs_of(*each)]


def _runs_of(label: str, given: Any) -> list[Labelled]:
    """The runs that a label stands for.

    A list, a dict by seed and a folder of seeds each hold several runs of one method.
    """
    runs = dict(enumerate(given)) if isinstance(given, list | tuple) else given
    if not isinstance(runs, Mapping):
        source = Source.of(given)
        seeds = read_seeds(Path(source.name)) if source.sort == "run" else {}
        if not seeds:
            return [Labelled(label, None, source)]
        check_one_method(source.name, list(seeds.values()))
        return [
            Labelled(
                label, seed, dataclasses.replace(Source.of(Path(run.name)), budget=source.budget)
            )
            for seed, run in seeds.items()
        ]
    if not runs:
        raise ValueError(f"{label!r} must hold at least one run")
    numbered = {checks.integer("a run's seed", run, 0): each for run, each in runs.items()}
    is_alone = isinstance(given, Mapping) and len(given) == 1
    sources = {run: Source.of(numbered[run]) for run in sorted(numbered)}
    check_one_method(repr(label), [each.run for each in sources.values() if each.run])
    return [Labelled(label, run, source, is_alone) for run, source in sources.items()]
