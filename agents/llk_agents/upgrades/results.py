"""Upgrades `results.json`, the description of a results folder."""

from typing import Any

from llk_env import Setup
from llk_env.core import checks
from llk_env.envs.upgrades import old_levels
from llk_env.tasks.arguments import ONLY_FOR_SHOW
from llk_env.tasks.ids import PRESETS

VERSION = 3
Stored = dict[str, Any]
_SCRIPTED = ("random", "first", "greedy", "rollout", "solver")


def upgraded_description(description: Stored) -> Stored:
    """Upgrades a description of version 1 or 2. Its games keep the boards that they played."""
    if description["version"] == VERSION:
        return description
    if description["version"] == 1:  # game `i` was reset with `seed + i`
        description |= {"preset": description["env"], "first_seed": description["seed"]}
        description |= {"replacements": []}
    checks.choice("its preset", description["preset"], PRESETS)  # so that no module is imported
    for name in ONLY_FOR_SHOW:
        description["arguments"].pop(name, None)
    for policy in description["policies"] + description["replacements"]:
        _upgrade_entry(policy, description["wrappers"])
        if policy.get("trained_on", description["env"]) != description["env"]:
            policy["other_rules"] = True  # the ids are all that those releases compared
    if "starts" not in description and (starts := _starts_of(description)):
        description["starts"] = starts
    return {key: description[key] for key in description if key != "wrappers"} | {
        "version": VERSION
    }


def _upgrade_entry(policy: Stored, shared_wrappers: list[str]) -> None:
    name = str(policy.get("policy")).partition("@")[0]
    # Until 0.4 a folder had one list of wrappers. Built-in policies played without ours.
    wrappers = list(map(str, shared_wrappers))
    is_built_in = "trained_on" in policy or (name in _SCRIPTED and policy.get("sha256") is None)
    are_ours = not any("." in each.partition("(")[0] for each in wrappers)
    policy.setdefault("wrappers", [] if is_built_in and are_ours else wrappers)
    if "generation" not in policy:  # version 1 did not tie a policy to the names of its files
        policy |= {"generation": 0, "in_any_file": True}
    if name == "a run" and "training_steps" in policy and "checkpoint_steps" not in policy:
        policy |= {"checkpoint_steps": policy["training_steps"], "steps_of_run": None}
    if policy.get("release") == "0.3.0" and any(
        "strict=True" in each for each in policy["wrappers"]
    ):
        policy["replies_by_another_rule"] = True


def _starts_of(description: Stored) -> list[Stored]:
    """The boards of the games, where the same arguments give other boards today."""
    arguments, count = description["arguments"], description["episodes"]
    if isinstance(name := arguments.get("boards"), str) and "kinds" in arguments:
        # Until 0.4, a set's name meant the id's own set, whatever the `kinds`.
        sets = Setup(description["preset"], **arguments | {"kinds": None}).sets
        starts = [{"board": board} for board in sets.boards(name, count).tolist()]
        if name == "unfiltered":
            for start, verdict in zip(starts, sets.verdicts(count), strict=True):
                start["verdict"] = verdict
        return starts
    if "levels" in arguments:
        levels = old_levels(Setup(description["preset"], **arguments | {"levels": count}))
        return [] if levels is None else [{"board": board} for board in levels.tolist()]
    return []
