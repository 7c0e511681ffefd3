"""The training loop: budget, validation, checkpoints and logs, for any learner."""

import contextlib
import dataclasses
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from llk_agents.evaluation.evaluate import evaluate
from llk_agents.networks import weights
from llk_agents.networks.base import torch_threads
from llk_agents.networks.catalog import split_name
from llk_agents.policies.network import NetworkPolicy
from llk_agents.policies.sources import Source
from llk_agents.reports.curves import curve_of
from llk_agents.reports.plots import draw_curves
from llk_agents.runs import folder as run_folder
from llk_agents.runs.folder import CHECKPOINT, CURVE, HISTORY, LOGS, POLICY, Progress
from llk_agents.runs.recipe import Recipe, method_of
from llk_agents.runs.record import Run, read_run
from llk_agents.training.learner import Learner
from llk_agents.training.validation import validation_boards
from llk_env.core.progress import progress_bar
from llk_env.core.reading import naming_damage
from llk_env.core.types import Array
from llk_env.core.writing import write_if_free
from llk_env.envs.used_boards import UsedBoards

_CHECKPOINT_SECONDS = 20
_BASELINES = ("random", "first", "greedy")


def run(recipe: Recipe, folder: Path, show: bool) -> Progress:
    """Begins a run in a folder that has been claimed, or goes on with the one that is there."""
    goes_on = run_folder.has_begun(folder)
    if goes_on:
        tensors, progress = _checkpoint(folder)
    else:
        tensors, progress = _first_weights(recipe), _first_progress(recipe)
    if goes_on and recipe.progress(progress.steps, progress.seconds) >= 1:
        return progress
    boards = validation_boards(recipe.setup)
    # A resumed run must not replay the boards that it began with.
    seed = int(np.random.SeedSequence([recipe.seed, progress.steps]).generate_state(1)[0])
    learner_class = pkgutil.resolve_name(f"{__package__}.{method_of(recipe).learner}")
    with torch_threads(recipe.threads), contextlib.closing(learner_class(recipe, seed)) as learner:
        if tensors:
            learner.restore(tensors)
        run_folder.write_settings(folder, recipe, learner.device)
        training = _Run(learner, boards, progress)
        if goes_on:
            training.go_on(folder)
        else:
            training.begin(folder)
        training.until_done(folder, show)
    return progress


def _checkpoint(folder: Path) -> tuple[dict[str, Tensor], Progress]:
    """Loads the checkpoint. The best weights must be whole too, or worse would replace them."""
    for name in (CHECKPOINT, POLICY):
        if not (folder / name).exists():
            raise ValueError(
                f"cannot resume: {folder / name} is missing. Restore it, or train in a new folder"
            )
    weights.load(folder / POLICY)
    tensors, description = weights.load(folder / CHECKPOINT)
    with naming_damage(folder / CHECKPOINT):
        return tensors, Progress.of(description)


def _first_progress(recipe: Recipe) -> Progress:
    """Begins with the training steps and boards of the networks that a run learns from."""
    sources = {
        recipe.weights_named(name).resolve() for name in (recipe.start_from, recipe.teacher) if name
    }
    counts = [run_folder.training_steps(path)[0] for path in sources]
    boards = UsedBoards()
    for run in filter(None, map(read_run, sources)):
        boards |= run.trained_on.inherited()
    steps = None if None in counts else sum(filter(None, counts))
    return Progress(inherited_steps=steps, inherited_boards=boards.as_json())


def _first_weights(recipe: Recipe) -> dict[str, Tensor]:
    if recipe.start_from is None:
        return {}
    tensors, description = weights.load(recipe.weights_named(recipe.start_from))
    network, is_for_hidden = split_name(description["network"])
    if (network, description["width"]) != (method_of(recipe).network, recipe.width) or (
        is_for_hidden and not recipe.task.hidden
    ):
        theirs = description["network"], description["width"]
        ours = method_of(recipe).network, recipe.width
        raise ValueError(f"start_from has the network and width {theirs}, but the recipe {ours}")
    return {f"network/{name}": tensor for name, tensor in tensors.items()}


class _Run:
    def __init__(self, learner: Learner, boards: Array | None, progress: Progress) -> None:
        """Sets a learner up to be validated on `boards`."""
        self.learner, self.progress, self.recipe = learner, progress, learner.recipe
        self._boards = boards
        self._clock_start = time.monotonic() - progress.seconds

    def _share_done(self) -> float:
        return min(self.recipe.progress(self.progress.steps, self.progress.seconds), 1.0)

    def begin(self, folder: Path) -> None:
        self._score_baselines()
        self._evaluate(folder)

    def go_on(self, folder: Path) -> None:
        """Scores the best weights again, since they may be newer than the checkpoint's rate."""
        self._score_baselines()
        best = weights.load_network(folder / POLICY, self.learner.task, self.learner.device)
        self.progress.best_rate = self._clear_rate(NetworkPolicy(best, self.learner.task.rules))

    def _score_baselines(self) -> None:
        rates = {name: self._clear_rate(Source("built in", name)) for name in _BASELINES}
        self.progress.baselines = {name: rate for name, rate in rates.items() if rate is not None}

    def until_done(self, folder: Path, show: bool) -> None:
        progress, evaluations = self.progress, self.recipe.evaluations
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        bar = progress_bar(1.0, "training", show, bar_format=layout, initial=self._share_done())
        with bar, _deferred_interrupt() as interrupted, SummaryWriter(folder / LOGS) as log:
            if not progress.steps and progress.best_rate is not None:
                log.add_scalar("valid/clear_rate", progress.best_rate, 0)
            saved_at = progress.seconds
            while (before := self._share_done()) < 1:
                steps, figures = self.learner.advance(before)
                progress.steps += steps
                progress.seconds = time.monotonic() - self._clock_start
                if int(self._share_done() * evaluations) > int(before * evaluations):
                    figures |= self._evaluate(folder)
                elif interrupted.is_set() or progress.seconds - saved_at > _CHECKPOINT_SECONDS:
                    self._save_checkpoint(folder)
                    saved_at = progress.seconds
                for name, value in figures.items():
                    log.add_scalar(name, value, progress.steps)
                if interrupted.is_set():
                    raise KeyboardInterrupt
                best = "" if progress.best_rate is None else f", best {progress.best_rate:.3f}"
                bar.set_postfix_str(f"{progress.steps:,} steps{best}", False)
                bar.update(self._share_done() - bar.n)

    def _clear_rate(self, policy: Any) -> float | None:
        if self._boards is None:
            return None
        game = self.learner.setup.with_boards(self._boards)
        return evaluate(policy, **game.as_arguments()).results[0]["clear_rate"]

    def _evaluate(self, folder: Path) -> dict[str, float]:
        """Keeps the weights if they are the best so far. Returns the figures to log."""
        progress, learner = self.progress, self.learner
        rate = self._clear_rate(NetworkPolicy(learner.network, learner.task.rules))
        row = {"steps": progress.steps, "seconds": round(progress.seconds, 1)}
        if rate is not None:
            progress.history.append(row := row | {"valid_clear_rate": rate})
        if rate is None or rate >= (progress.best_rate or 0):
            progress.best_rate = rate
            description = {
                "network": learner.network_name,
                "width": self.recipe.width,
                "shape": learner.task.shape,
                "rules": dataclasses.asdict(learner.task.rules),
                "env": learner.setup.env_id,
                **row,
            }
            weights.save(folder / POLICY, learner.network.state_dict(), description)
        self._save_checkpoint(folder)
        if rate is None:
            return {}
        curve = curve_of(read_run(folder) or Run(str(folder)), self.recipe.method)
        write_if_free(folder / HISTORY, lambda: run_folder.write_history(folder, progress))
        write_if_free(folder / CURVE, lambda: draw_curves([curve], folder / CURVE))
        return {"valid/clear_rate": rate}

    def _save_checkpoint(self, folder: Path) -> None:
        description = {"progress": dataclasses.asdict(self.progress)}
        weights.save(folder / CHECKPOINT, self.learner.snapshot(), description)


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Lets the round in hand finish after a first Ctrl-C; a second stops at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: Any) -> None:
        interrupted.set()
        print("\nStopping after this round. Ctrl-C again stops at once.", file=sys.stderr)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
