"""Our runs of the learning protocol, which ship with the package."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from llk_agents.evaluation.folders.loading import Folder, evaluations_in
from llk_agents.evaluation.results import Evaluation
from llk_env import ENV_IDS, HIDDEN_IDS

BASELINES = Path(__file__).parents[1] / "baselines"


def stored_evaluations(folders: Sequence[Folder], baselines: bool) -> list[Evaluation]:
    """Loads folders in the order of their ids. Our runs join those on the same boards."""
    found = evaluations_in(folders) if folders or not baselines else []
    evaluations = [shards.load() for shards in found]
    if baselines:
        ids = {each.env for each in evaluations}
        shipped = [shards.load() for shards in evaluations_in([BASELINES])]
        warn_of_no_baselines(ids, [each.env for each in shipped])
        for ours in shipped:
            if any(_is_alike(each, ours) for each in evaluations):
                evaluations = [_joined(each, ours) for each in evaluations]
            elif ours.env in ids or not folders:
                evaluations.append(ours)
    order = {env_id: place for place, env_id in enumerate(ENV_IDS + HIDDEN_IDS)}
    evaluations.sort(key=lambda each: order.get(each.env, -1))
    return [each for each in evaluations if each.results]


def warn_of_no_baselines(games: Iterable[str], ours: Sequence[str]) -> None:
    """Says which games have baselines, if any of these has none."""
    if lacking := ", ".join(sorted(set(games) - set(ours))):
        known = ", ".join(dict.fromkeys(ours))
        warnings.warn(f"there are no baselines for {lacking}; only {known} have them", stacklevel=3)


def _is_alike(one: Evaluation, other: Evaluation) -> bool:
    return (one.env, one.arguments) == (other.env, other.arguments)


def _joined(own: Evaluation, ours: Evaluation) -> Evaluation:
    if not _is_alike(own, ours):
        return own
    methods = own.games | ours.games | own.games  # the user's come first, and keep their labels
    played = [run for runs in methods.values() for run in runs]
    return Evaluation.of(own.schedule, played, own.missing)
