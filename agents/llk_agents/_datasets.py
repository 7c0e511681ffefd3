"""Writes a policy's episodes as a Minari dataset."""

import contextlib
import copy
import os
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import llk_env
from llk_agents._episodes import Start, make_env, play, starts
from llk_agents._policies import Policy, make_policy
from llk_agents._progress import progress_bar
from llk_env import _extras
from llk_env._registry import DEFAULT_ID

_DEFAULT_EPISODES = 100
_EPISODES_PER_WRITE = 20
_ID = re.compile(r"(\w[-\w]+/)*\w[-\w]*-v\d+", re.ASCII)
_ROOT = "MINARI_DATASETS_PATH"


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
) -> dict[str, Any]:
    """Plays episodes into a Minari dataset, with their infos and masks. Returns a summary.

    The dataset appears only once it is whole. The other arguments are those of `evaluate`;
    by default there are 100 episodes, or one for each of `boards`.
    """
    _extras.require("datasets", "collecting a dataset")
    import minari

    env = _storable(env_id, arguments)
    label = re.sub(r"\W+", "-", Path(policy).name, flags=re.ASCII).strip("-") or "policy"
    game = env_id.removeprefix("llk_env:").removesuffix("-v0")
    dataset_id = f"llk/{game}/{label}-v0" if dataset_id is None else dataset_id
    if not _ID.fullmatch(dataset_id):
        raise ValueError(f"dataset_id must look like namespace/name-v0, got {dataset_id!r}")
    plan = starts(env.unwrapped, episodes, seed, _DEFAULT_EPISODES)  # type: ignore[arg-type]
    player = make_policy(policy, env, seed)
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
        pending = []
        with progress_bar(len(plan), label, progress, unit="game", iterable=plan) as bar:
            for start in bar:
                pending.append(episode := _episode(env, player, label, start))
                steps, wins = steps + len(episode.rewards), wins + episode.infos["is_success"][-1]
                if len(pending) == _EPISODES_PER_WRITE or start is plan[-1]:
                    dataset.storage.update_episodes(pending)
                    pending = []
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
        "episodes": len(plan),
        "steps": steps,
        "clear_rate": int(wins) / len(plan),
    }


def _storable(env_id: str, arguments: dict[str, Any]) -> gym.Env[Any, Any]:
    """An environment whose spec is plain JSON that needs no other file."""
    game: Any = make_env(env_id, arguments).unwrapped
    resolved = {
        name: game._config.arguments[name] for name in arguments if name in game._config.arguments
    }
    plain = {name: np.asarray(value).tolist() for name, value in resolved.items()}
    return make_env(env_id, plain)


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


def _episode(env: gym.Env[Any, Any], policy: Policy, label: str, start: Start) -> Any:
    from minari.data_collector import EpisodeBuffer

    def on_copies(observation: Any, info: dict[str, Any]) -> int:
        return policy(observation.copy(), copy.deepcopy(info))  # it may write into them

    first = env.reset(seed=start.seed, options=start.options)
    steps = list(play(env, on_copies, label, start, first))
    infos = [first[1], *(step.info for step in steps)]
    return EpisodeBuffer(
        seed=start.seed,
        options=start.options,
        observations=np.stack([first[0], *(step.observation for step in steps)]),
        actions=np.array([step.action for step in steps]),
        rewards=[step.reward for step in steps],
        terminations=[step.terminated for step in steps],
        truncations=[step.truncated for step in steps],
        infos={key: np.array([info[key] for info in infos]) for key in infos[0]},
    )
