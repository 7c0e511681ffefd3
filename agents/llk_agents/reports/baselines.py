"""Our runs of the learning protocol, which ship with the package."""

from collections.abc import Sequence
from pathlib import Path

from llk_agents.evaluation.loading import Folder, evaluations_in
from llk_agents.evaluation.results import Evaluation
from llk_env import ENV_IDS, HIDDEN_IDS

BASELINES = Path(__file__).parents[1] / "baselines"


def stored_evaluations(folders: Sequence[Folder], baselines: bool) -> list[Evaluation]:
    """In the order of their ids. Our runs join those that were played on the same boards."""
    found = evaluations_in(folders) if folders or not baselines else []
    evaluations = [shards.load() for shards in found]
    for ours in (shards.load() for shards in evaluations_in([BASELINES])) if baselines else ():
        alike = [
            at
            for at, each in enumerate(evaluations)
            if (each.env, each.arguments) == (ours.env, ours.arguments)
        ]
        for at in alike:
            own = evaluations[at]
            games = own.games | {
                label: runs for label, runs in ours.games.items() if label not in own.games
            }
            evaluations[at] = Evaluation.of(
                own.schedule, [run for runs in games.values() for run in runs], own.missing
            )
        if not alike and (not folders or any(each.env == ours.env for each in evaluations)):
            evaluations.append(ours)
    order = {env_id: place for place, env_id in enumerate(ENV_IDS + HIDDEN_IDS)}
    return sorted(
        (each for each in evaluations if each.results), key=lambda each: order.get(each.env, -1)
    )
