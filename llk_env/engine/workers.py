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

    def run(self, function: Callable[..., None], jobs: Sequence[tuple[Any, ...]]) -> None:
        """Runs the first job here, and hands the others to threads, without waiting for them.

        The first must itself see that all work is done. The others only help, since waking a
        sleeping thread takes as long as stepping a hundred boards.
        """
        if self._process != os.getpid():
            self._inboxes.clear()
            self._process = os.getpid()
        while len(self._inboxes) < len(jobs) - 1:
            inbox: SimpleQueue[Any] = SimpleQueue()
            threading.Thread(target=_serve, args=(inbox,), daemon=True).start()
            self._inboxes.append(inbox)
        for inbox, job in zip(self._inboxes, jobs[1:], strict=False):
            inbox.put((function, job))
        function(*jobs[0])

    def close(self) -> None:
        _dismiss(self._inboxes)


def _dismiss(inboxes: list[SimpleQueue[Any]]) -> None:
    while inboxes:
        inboxes.pop().put(None)


def _serve(inbox: SimpleQueue[Any]) -> None:
    while task := inbox.get():
        task[0](*task[1])
        del task  # or the last step's arrays would live on here
