"""Threads that step parts of a batch.

Plain Python threads around kernels that release the GIL: numba's own threading layers clash
with torch's OpenMP, and do not survive a fork.
"""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any


class Workers:
    """Runs jobs side by side. Threads start on first use, and again in a forked child."""

    def __init__(self) -> None:
        self._process = 0
        self._inboxes: list[SimpleQueue[Any]] = []
        weakref.finalize(self, _dismiss, self._inboxes)

    def run(self, function: Callable[..., bool], jobs: Sequence[tuple[Any, ...]]) -> None:
        """The first job runs here. If it reports that all work is done, nobody is waited for:
        waking a sleeping thread takes as long as stepping a hundred boards."""
        if self._process != os.getpid():
            self._process = os.getpid()
            self._inboxes.clear()
        while len(self._inboxes) < len(jobs) - 1:
            self._inboxes.append(SimpleQueue())
            threading.Thread(target=_serve, args=(self._inboxes[-1],), daemon=True).start()
        results: SimpleQueue[BaseException | None] = SimpleQueue()
        for inbox, job in zip(self._inboxes, jobs[1:], strict=False):
            inbox.put((function, job, results))
        done = False
        try:
            done = function(*jobs[0])
        finally:
            errors = [] if done else [results.get() for _ in jobs[1:]]
        for error in filter(None, errors):
            raise error

    def close(self) -> None:
        _dismiss(self._inboxes)


def _dismiss(inboxes: list[SimpleQueue[Any]]) -> None:
    while inboxes:
        inboxes.pop().put(None)


def _serve(inbox: SimpleQueue[Any]) -> None:
    while task := inbox.get():
        function, job, results = task
        error = None
        try:
            function(*job)
        except Exception as raised:
            error = raised
        del task, job  # or the last step's arrays would live on here
        results.put(error)
