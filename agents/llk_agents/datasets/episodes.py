"""Writes a policy's episodes as a Minari dataset."""

import itertools
import os
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any, TypedDict

import gymnasium as gym
import numpy as np

import llk_env
from llk_agents.datasets.games import PlayedGames
from llk_agents.evaluation.schedule import Start
from llk_env.core import extras
from llk_env.core.writing import plain

_EPISODES_PER_WRITE = 20
_ID = re.compile(r"(\w[-\w]+/)*\w[-\w]*-v\d+", re.ASCII)


class DatasetSummary(TypedDict):
    """What `collect` returns."""

    dataset_id: str
    path: str
    episodes: int
    steps: int
    clear_rate: float


def collect(
    policy: Any,
    env_id: str | None = None,
    *,
    dataset_id: str | None = None,
    episodes: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: bool = False,
    **arguments: Any,
) -> DatasetSummary:
    """Plays episodes into a Minari dataset, with their infos and masks. Returns a summary.

    The dataset appears only once it is whole. The other arguments are those of `evaluate`;
    by default there are 100 episodes, or one for each of `boards`.
    """
    extras.require("datasets", "collecting a dataset")
    from unittest import mock  # which loads asyncio

    import minari

    games = PlayedGames(policy, env_id, episodes, seed, arguments)
    env_id, schedule = games.setup.env_id, games.schedule
    # So that its spec is plain JSON, which needs no file of boards.
    env = gym.make(games.setup.preset, **plain(games.setup.arguments))
    label = re.sub(r"\W+", "-", Path(games.label).name, flags=re.ASCII).strip("-") or "policy"
    game = env_id.removesuffix("-v0")
    dataset_id = f"llk/{game}/{label}-v0" if dataset_id is None else dataset_id
    if not _ID.fullmatch(dataset_id):
        raise ValueError(f"dataset_id must look like namespace/name-v0, got {dataset_id!r}")
    root = minari.storage.get_dataset_path()
    target = root / dataset_id
    _check_free(target, overwrite)

    steps = wins = 0
    # Minari passes over hidden folders, so nothing here can be taken for a dataset.
    with tempfile.TemporaryDirectory(prefix=".collecting-", dir=root) as staging:
        with mock.patch.dict(os.environ, MINARI_DATASETS_PATH=staging), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`.*` is set to None")
            dataset = minari.create_dataset_from_buffers(
                dataset_id,
                [],
                env=env,
                algorithm_name=label,
                description=f"Play by {label} on {env_id}, from llk-env {llk_env.__version__}.",
            )
        buffers = (_episode(env, start, actions) for start, actions, _ in games.each(progress))
        while played := list(itertools.islice(buffers, _EPISODES_PER_WRITE)):
            dataset.storage.update_episodes(played)
            steps += sum(len(episode.rewards) for episode in played)
            wins += sum(episode.infos["is_success"][-1] for episode in played)
        _check_free(target, overwrite)
        namespace = dataset_id.rpartition("/")[0]
        if namespace and namespace not in minari.namespace.list_local_namespaces():
            minari.namespace.create_namespace(namespace)
        if target.exists():
            target.rename(Path(staging, ".replaced"))
        Path(staging, dataset_id).rename(target)
    return {
        "dataset_id": dataset_id,
        "path": str(target),
        "episodes": schedule.episodes,
        "steps": steps,
        "clear_rate": int(wins) / schedule.episodes,
    }


def _check_free(target: Path, overwrite: bool) -> None:
    if target.exists() and not (overwrite and (target / "data").is_dir()):
        raise ValueError(f"{target} already exists; use another --dataset-id, or --overwrite")


def _episode(env: gym.Env[Any, Any], start: Start, actions: list[int]) -> Any:
    from minari.data_collector import EpisodeBuffer

    first, first_info = env.reset(seed=start.seed, options=start.options)
    boards, rewards, terminations, truncations, infos = zip(*map(env.step, actions), strict=True)
    return EpisodeBuffer(
        seed=start.seed,
        options=start.options,
        observations=np.stack([first, *boards]),
        actions=np.array(actions),
        rewards=list(rewards),
        terminations=list(terminations),
        truncations=list(truncations),
        infos={key: np.array([info[key] for info in (first_info, *infos)]) for key in first_info},
    )
