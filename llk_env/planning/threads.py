"""Shares long searches among threads. The kernels release the GIL."""

import collections
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from llk_env.core import checks

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_THREADS = 256
_AHEAD = 64  # items for each thread, so that one slow item leaves no other thread idle
_SECONDS_BETWEEN_LOOKS = 0.1  # an endless wait would not hear Ctrl-C on Windows


def checked_threads(threads: Any) -> int:
    return checks.integer("threads", threads, 1, _MOST_THREADS)


def in_order(
    work: Callable[[Item, Callable[[], bool]], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Yields `work(item, should_stop)` for each item. Closing it ends the work under way."""
    if threads == 1:
        yield from (work(item, bool) for item in items)
        return
    stop = threading.Event()
    pending: collections.deque[Future[Result]] = collections.deque()

    def oldest() -> Result:
        while not pending[0].done():
            wait([pending[0]], _SECONDS_BETWEEN_LOOKS)
        return pending.popleft().result()

    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item, stop.is_set))
            if len(pending) >= _AHEAD * threads:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
