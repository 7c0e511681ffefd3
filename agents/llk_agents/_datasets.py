"""Writes a policy's episodes as a Minari dataset."""

import contextlib
import os
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import gymnasium as gym
import numpy as np

import llk_env
from llk_agents._evaluation.blocks import Job, policy_for
from llk_agents._evaluation.entrants import Entrant
from llk_agents._evaluation.episodes import Schedule, Start, play_games
from llk_agents._evaluation.players import RecordingPlayer
from llk_agents._progress import progress_bar
from llk_env import DEFAULT_ID, Setup
from llk_env.toolkit import extras

_DEFAULT_EPISODES = 100
_EPISODES_PER_WRITE = 20
_ID = re.compile(r"(\w[-\w]+/)*\w[-\w]*-v\d+", re.ASCII)
_ROOT = "MINARI_DATASETS_PATH"


class DatasetSummary(TypedDict):
    """What `collect` returns."""

    dataset_id: str
    path: str
    episodes: int
    steps: int
    clear_rate: float


def collect(
    policy: str | os.PathLike[str],
    env_id: str = DEFAULT_ID,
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
    import minari

    env = _storable(setup := Setup(env_id, **arguments))
    label = re.sub(r"\W+", "-", Path(policy).name, flags=re.ASCII).strip("-") or "policy"
    game = env_id.removeprefix("llk_env:").removesuffix("-v0")
    dataset_id = f"llk/{game}/{label}-v0" if dataset_id is None else dataset_id
    if not _ID.fullmatch(dataset_id):
        raise ValueError(f"dataset_id must look like namespace/name-v0, got {dataset_id!r}")
    schedule = Schedule.of(setup, episodes, seed, _DEFAULT_EPISODES)
    player = RecordingPlayer(
        env, policy_for(Entrant(label, None, policy), Job(setup, schedule), env), label
    )
    root = minari.storage.get_dataset_path()
    target = root / dataset_id
    _check_free(target, overwrite)

    steps = wins = 0
    # Minari passes over hidden folders, so nothing here can be taken for a dataset.
    with tempfile.TemporaryDirectory(prefix=".collecting-", dir=root) as staging:
        with _minari_root(staging), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`.*` is set to None")
            dataset = minari.create_dataset_from_buffers(
                dataset_id,
                [],
                env=env,
                algorithm_name=label,
                description=f"Play by {label} on {env_id}, from llk-env {llk_env.__version__}.",
            )
        with progress_bar(schedule.episodes, label, progress, unit="game") as bar:
            for starts in schedule.groups(_EPISODES_PER_WRITE):
                played = [_episode(player, start) for start in starts]
                dataset.storage.update_episodes(played)
                steps += sum(len(episode.rewards) for episode in played)
                wins += sum(episode.infos["is_success"][-1] for episode in played)
                bar.update(len(played))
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


def _storable(setup: Setup) -> gym.Env[Any, Any]:
    """An environment whose spec is plain JSON that needs no file of boards."""
    plain = {name: np.asarray(value).tolist() for name, value in setup.arguments.items()}
    return gym.make(setup.env_id, **plain)


def _check_free(target: Path, overwrite: bool) -> None:
    if target.exists() and not (overwrite and (target / "data").is_dir()):
        raise ValueError(f"{target} already exists; use another --dataset-id, or --overwrite")


@contextlib.contextmanager
def _minari_root(folder: str) -> Iterator[None]:
    before = os.environ.get(_ROOT)
    os.environ[_ROOT] = folder
    try:
        yield
    finally:
        del os.environ[_ROOT]
        if before is not None:
            os.environ[_ROOT] = before


def _episode(player: RecordingPlayer, start: Start) -> Any:
    from minari.data_collector import EpisodeBuffer

    first = player.reset([start])
    turns = list(play_games(player, first))
    infos = [first[1], *(turn.info for turn in turns)]
    return EpisodeBuffer(
        seed=start.seed,
        options=start.options,
        observations=np.stack([first[0], *(turn.observation for turn in turns)]),
        actions=np.array([turn.action for turn in turns]),
        rewards=[turn.reward for turn in turns],
        terminations=[turn.terminated for turn in turns],
        truncations=[turn.truncated for turn in turns],
        infos={key: np.array([info[key] for info in infos]) for key in infos[0]},
    )
