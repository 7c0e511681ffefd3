"""Runs calls in this process, in a pool of processes, or as Ray tasks."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any

from llk_agents import _ray_cluster
from llk_env.toolkit import checks, extras

Answers = Generator[tuple[Any, Any], None, None]
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_MOST_WORKERS = 1024


def answers(
    function: Callable[[Any], Any],
    questions: Iterable[Any],
    workers: int | None = None,
    ray_address: str | None = None,
) -> Answers:
    """Each question with its answer, in the order in which they finish. Closing it stops all work.

    Questions are drawn only a little ahead, so there may be no end to them.
    """
    count = checks.integer("workers", 1 if workers is None else workers, 1, _MOST_WORKERS)
    if ray_address is not None:
        yield from _on_ray(function, questions, ray_address, workers)
    elif count == 1:
        yield from ((question, function(question)) for question in questions)
    else:
        import loky

        pool = loky.ProcessPoolExecutor(
            count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        try:
            yield from _as_they_finish(
                lambda each: pool.submit(function, each), questions, 2 * count
            )
        except BrokenExecutor as error:
            raise OSError(f"a worker died: {str(error).strip().splitlines()[0]}") from None
        finally:
            pool.shutdown(kill_workers=True)


def _as_they_finish(
    submit: Callable[[Any], Future[Any]], questions: Iterable[Any], ahead: int
) -> Answers:
    waiting, running = iter(questions), dict[Future[Any], Any]()
    while running := running | {
        submit(each): each for each in islice(waiting, ahead - len(running))
    }:
        done = wait(running, return_when=FIRST_COMPLETED).done
        for future in sorted(done, key=lambda each: each.exception() is not None):  # failures last
            yield running.pop(future), future.result()


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    import psutil

    def watch(process: Any) -> None:
        try:
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def _on_ray(
    function: Callable[[Any], Any], questions: Iterable[Any], address: str, workers: int | None
) -> Answers:
    extras.require("rllib", "ray_address", "ray")
    with _ray_cluster.connected(address, 0):
        import ray

        task = ray.remote(num_cpus=1)(lambda question: function(question))  # so one torch thread
        ahead = workers or 2 * max(1, int(ray.cluster_resources().get("CPU", 1)))
        try:
            yield from _as_they_finish(lambda each: task.remote(each).future(), questions, ahead)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise OSError(f"a Ray worker died: {str(error).splitlines()[0]}") from None
