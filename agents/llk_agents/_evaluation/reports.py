"""What a report adds to stored evaluations: our baselines, and means over several ids."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from llk_agents._evaluation.results import Evaluation, add_result, games_by_result, wins_of
from llk_agents._evaluation.statistics import interquartile_mean, mean_over_ids
from llk_agents._evaluation.stored import load_all
from llk_env import ENV_IDS, HIDDEN_IDS
from llk_env.toolkit import Array

BASELINES = Path(__file__).parents[1] / "baselines"
_NO_PART_OF_THE_GAME = {"masks", "render_mode", "symbols", "pictures"}


def short_name(env_id: str) -> str:
    return env_id.removeprefix("llk_env:").removeprefix("LianLianKan-").removesuffix("-v0")


def method_name(label: str, env_id: str) -> str:
    """Runs are often kept in a folder for each id. This makes their labels the same."""
    for name in (env_id, short_name(env_id)):
        if label != (
            general := "/".join(
                "ID" if each == name else each for each in label.rstrip("/").split("/")
            )
        ):
            return general
    return label.replace(env_id, "ID")


def _game(evaluation: Evaluation) -> tuple[str, dict[str, Any]]:
    arguments = evaluation.arguments.items()
    return evaluation.env, {key: each for key, each in arguments if key not in _NO_PART_OF_THE_GAME}


def stored_evaluations(folders: Sequence[Any], baselines: bool) -> list[Evaluation]:
    """In the order of their ids. Our runs join those that were played on the same boards."""
    evaluations = load_all(folders) if folders or not baselines else []
    for ours in load_all([BASELINES]) if baselines else ():
        alike = [each for each in evaluations if _game(each) == _game(ours)]
        for evaluation in alike:
            labels = {result["policy"] for result in evaluation.results}
            for result, episodes in games_by_result(ours):
                if result["policy"] not in labels:
                    add_result(evaluation, episodes, result)
        if not alike and (not folders or any(each.env == ours.env for each in evaluations)):
            evaluations.append(ours)
    order = {env_id: place for place, env_id in enumerate(ENV_IDS + HIDDEN_IDS)}
    return sorted(
        (each for each in evaluations if each.results), key=lambda each: order.get(each.env, -1)
    )


def over_ids(evaluations: Sequence[Evaluation]) -> list[dict[str, Any]]:
    """For each method that played every id, if there are several ids and each comes once."""
    if len(evaluations) < 2 or len({each.env for each in evaluations}) < len(evaluations):
        return []
    methods: dict[str, list[Array]] = {}
    for evaluation in evaluations:
        for result, episodes in games_by_result(evaluation):
            name = method_name(result["policy"], evaluation.env)
            methods.setdefault(name, []).append(wins_of(episodes))
    rows = []
    for name, wins in methods.items():
        if len(wins) == len(evaluations):
            (mean, mean_ci), (iqm, iqm_ci) = mean_over_ids(wins), interquartile_mean(wins)
            about = {"policy": name, "ids": len(wins), "runs": min(map(len, wins))}
            rows.append(
                about | {"mean": mean, "mean_ci": [*mean_ci], "iqm": iqm, "iqm_ci": [*iqm_ci]}
            )
    return rows
