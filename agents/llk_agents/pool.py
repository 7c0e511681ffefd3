"""Maps a function over tasks: in this process, in a pool of processes, or on a Ray cluster."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any

from llk_agents import ray_cluster
from llk_env.core import checks, extras

Results = Generator[tuple[Any, Any], None, None]
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_MOST_WORKERS = 1024


def worker_count(workers: int | None) -> int:
    return checks.integer("workers", 1 if workers is None else workers, 1, _MOST_WORKERS)


def map_unordered(
    function: Callable[[Any], Any],
    tasks: Iterable[Any],
    workers: int | None = None,
    ray_address: str | None = None,
    needs_gpu: bool = False,
) -> Results:
    """Runs a function on each task, and yields each task with its result as it finishes.

    Closing the generator stops all work.

    Tasks are drawn only a little ahead, so there may be no end to them.
    """
    count = worker_count(workers)
    if ray_address is not None:
        yield from _on_ray(function, tasks, ray_address, workers, needs_gpu)
    elif count == 1:
        yield from ((task, function(task)) for task in tasks)
    else:
        yield from _in_processes(function, tasks, count)


def _as_they_finish(
    submit: Callable[[Any], Future[Any]], tasks: Iterable[Any], ahead: int
) -> Results:
    waiting = iter(tasks)
    running: dict[Future[Any], Any] = {}
    while True:
        running |= {submit(task): task for task in islice(waiting, ahead - len(running))}
        if not running:
            return
        done = wait(running, return_when=FIRST_COMPLETED).done
        for future in sorted(done, key=lambda each: each.exception() is not None):  # failures last
            yield running.pop(future), future.result()


def _in_processes(function: Callable[[Any], Any], tasks: Iterable[Any], count: int) -> Results:
    import loky

    their_end, our_end = multiprocessing.Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(
        count, initializer=_serve, initargs=(their_end,), env=_ONE_THREAD
    )
    try:
        yield from _as_they_finish(lambda task: pool.submit(function, task), tasks, 2 * count)
        pool.shutdown()
    except BrokenExecutor as error:
        raise OSError(f"a worker died: {str(error).strip().splitlines()[0]}") from None
    finally:
        pool.shutdown(kill_workers=True)
        our_end.close()


def _serve(pipe: Any) -> None:
    """Sets a worker up to leave Ctrl-C to its parent, and to end when the parent's pipe closes."""

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            pipe.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def _on_ray(
    function: Callable[[Any], Any],
    tasks: Iterable[Any],
    address: str,
    workers: int | None,
    needs_gpu: bool,
) -> Results:
    extras.require("rllib", "ray_address", "ray")
    with ray_cluster.connected(address, 0):
        import ray

        resources = ray.cluster_resources()
        if needs_gpu and not resources.get("GPU"):
            raise ValueError(f"the device is a GPU, but Ray at {address} has none")
        # With one CPU, a task gets one torch thread.
        remote = ray.remote(num_cpus=1, num_gpus=int(needs_gpu))(lambda task: function(task))
        ahead = workers or 2 * max(1, int(resources.get("CPU", 1)))
        try:
            yield from _as_they_finish(lambda task: remote.remote(task).future(), tasks, ahead)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise OSError(f"a Ray worker died: {str(error).splitlines()[0]}") from None
