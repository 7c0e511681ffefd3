"""The training loop: budget, validation, checkpoints and logs, for any learner."""

import contextlib
import dataclasses
import json
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from llk_agents._batch_play import at_random, cleared
from llk_agents._learning import run_folder, weights
from llk_agents._learning.learner import Learner
from llk_agents._learning.logs import TensorBoardLog
from llk_agents._learning.networks import torch_threads
from llk_agents._learning.run_folder import CHECKPOINT, CURVE, LOGS, POLICY, Progress
from llk_agents._lookahead import Lookahead
from llk_agents._plots import Curve, plot_curves
from llk_agents._progress import progress_bar
from llk_agents._recipe import Recipe
from llk_agents._shipped import weights_path
from llk_env import LianLianKanVectorEnv
from llk_env._checks import Array
from llk_env._config import make_config

_CHECKPOINT_SECONDS = 20
_OWN_VALID_BOARDS, _OWN_VALID_SEED = 500, 2**51
_MAY_CHANGE_ON_RESUME = {"steps", "minutes", "threads", "device", "workers", "ray_address"}


def run(recipe: Recipe, folder: Path, resume: bool, overwrite: bool, show: bool) -> dict[str, Any]:
    if resume:
        _check_same_run(run_folder.read_recipe(folder), recipe)
    with run_folder.claim(folder, resume, overwrite), torch_threads(recipe.threads):
        tensors, progress = _starting_point(recipe, folder, resume)
        # A resumed run must not replay the boards that it began with.
        seed = int(np.random.SeedSequence([recipe.seed, progress.steps]).generate_state(1)[0])
        with contextlib.closing(_make_learner(recipe, seed)) as learner:
            if tensors:
                learner.restore(tensors)
            if overwrite:
                run_folder.clear(folder)
            run_folder.write_settings(folder, recipe, learner.device)
            _Run(learner, folder, progress).until_done(show)
    return {
        "folder": str(folder),
        "steps": progress.steps,
        "seconds": round(progress.seconds, 1),
        "valid_clear_rate": progress.best,
        "baselines": progress.baselines,
    }


def _check_same_run(old: Recipe, new: Recipe) -> None:
    given = json.loads(json.dumps(dataclasses.asdict(new), default=run_folder.plain))
    for name, value in dataclasses.asdict(old).items():
        if name not in _MAY_CHANGE_ON_RESUME and given[name] != value:
            raise ValueError(f"cannot resume with {name}={given[name]!r}: the run has {value!r}")


def _network_name(recipe: Recipe) -> str:
    return "lookahead" if recipe.method == "teach" else recipe.network


def _starting_point(
    recipe: Recipe, folder: Path, resume: bool
) -> tuple[dict[str, torch.Tensor], Progress]:
    if resume and (folder / CHECKPOINT).exists():
        tensors, description = weights.load(folder / CHECKPOINT)
        try:
            return tensors, Progress(**description["progress"])
        except (KeyError, TypeError) as error:
            raise weights.damaged(folder / CHECKPOINT, error) from None
    if recipe.start_from is None:
        return {}, Progress()
    config = make_config(recipe.arguments)
    tensors, description = weights.load(weights_path(recipe.start_from, config.shape, config.rules))
    theirs, ours = (
        (description["network"], description["width"]),
        (_network_name(recipe), recipe.width),
    )
    if theirs != ours:
        raise ValueError(f"start_from has the network and width {theirs}, but the recipe {ours}")
    return {f"network/{name}": tensor for name, tensor in tensors.items()}, Progress()


def _make_learner(recipe: Recipe, seed: int) -> Learner:
    # Each is imported only when chosen: SB3 and Ray take seconds to load.
    if recipe.backend == "rllib":
        from llk_agents._learning.rllib_learner import RllibLearner

        return RllibLearner(recipe, seed)
    if recipe.method == "teach":
        from llk_agents._learning.teaching import Teacher

        return Teacher(recipe, seed)
    from llk_agents._learning.ppo import PpoLearner

    return PpoLearner(recipe, seed)


def _validation_boards(recipe: Recipe) -> Array:
    """The id's `valid` set; where the arguments make it another game, fixed deals of that game."""
    if not {"kinds", "boards"} & set(recipe.env_arguments):
        with contextlib.suppress(ValueError):
            return make_config(recipe.arguments | {"boards": "valid", "deal": "shuffled"}).starts
    envs = LianLianKanVectorEnv(_OWN_VALID_BOARDS, masks="compact", **recipe.arguments)
    return envs.reset(seed=_OWN_VALID_SEED)[0]


class _Run:
    def __init__(self, learner: Learner, folder: Path, progress: Progress) -> None:
        self.learner, self.folder, self.progress = learner, folder, progress
        self.recipe = learner.recipe
        self._boards = _validation_boards(self.recipe)
        self._clock_start = time.monotonic() - progress.seconds
        self._log = TensorBoardLog(folder / LOGS)

    def _share_done(self) -> float:
        return min(self.recipe.progress(self.progress.steps, self.progress.seconds), 1.0)

    def until_done(self, show: bool) -> None:
        progress, evaluations = self.progress, self.recipe.evaluations
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        bar = progress_bar(1.0, "training", show, bar_format=layout, initial=self._share_done())
        with bar, _deferred_interrupt() as interrupted:
            if not progress.history:
                self._measure_baselines()
                self._evaluate()
            saved_at = progress.seconds
            while (before := self._share_done()) < 1:
                steps, figures = self.learner.advance(before)
                progress.steps += steps
                progress.seconds = time.monotonic() - self._clock_start
                self._log.write(progress.steps, figures)
                if int(self._share_done() * evaluations) > int(before * evaluations):
                    self._evaluate()
                elif interrupted.is_set() or progress.seconds - saved_at > _CHECKPOINT_SECONDS:
                    self._save_checkpoint()
                    saved_at = progress.seconds
                if interrupted.is_set():
                    raise KeyboardInterrupt
                bar.set_postfix_str(f"{progress.steps:,} steps, best {progress.best:.3f}", False)
                bar.update(self._share_done() - bar.n)

    def _clear_rate(self, policy: Any) -> float:
        return float(cleared(policy, self._boards, self.recipe.arguments).mean())

    def _measure_baselines(self) -> None:
        config = self.learner.config
        greedy = Lookahead(config.shape, config.rules).greedy_actions
        self.progress.baselines = {
            "random": self._clear_rate(at_random(np.random.default_rng(0))),
            "greedy": self._clear_rate(lambda observations, _: greedy(observations)),
        }

    def _evaluate(self) -> None:
        progress, recipe = self.progress, self.recipe
        rate = self._clear_rate(self.learner.network.best_actions)
        row = {"steps": progress.steps, "seconds": round(progress.seconds, 1)}
        row["valid_clear_rate"] = rate
        if rate >= progress.best:
            description = {
                "network": _network_name(recipe),
                "width": recipe.width,
                "shape": self.learner.config.shape,
                "rules": dataclasses.asdict(self.learner.config.rules),
                "env": recipe.env,
                **row,
            }
            weights.save(self.folder / POLICY, self.learner.network.state_dict(), description)
        progress.history.append(row)
        self._save_checkpoint()
        self._log.write(progress.steps, {"valid/clear_rate": rate})
        run_folder.write_history(self.folder, progress)
        curve = Curve(recipe.env, recipe.method, progress.history, progress.baselines)
        plot_curves([curve], self.folder / CURVE)

    def _save_checkpoint(self) -> None:
        description = {"progress": dataclasses.asdict(self.progress)}
        weights.save(self.folder / CHECKPOINT, self.learner.snapshot(), description)


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Lets the round in hand finish after a first Ctrl-C; a second stops at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: Any) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
